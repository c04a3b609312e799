"""The words of a mixed model: how much the groups differ, and which group a prediction is for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import ClassVar

from slopewise.document.inline import Text
from slopewise.document.text import joined, say, series
from slopewise.formula.design import Column
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.models.goodness import overall_test
from slopewise.models.mixed.simpler import simpler_formula
from slopewise.wording.grouped.spreads import spreads
from slopewise.wording.outcome import CheckWords, OutcomeWords
from slopewise.wording.phrases import few, plural, sentence, test_phrase, typed_formula

_MOST_TOLD = 4


class MixedWords(OutcomeWords):
    whose, accounted = "marginal ", "accounted for"
    measures: ClassVar[Mapping[str, Text]] = {
        "conditional_r_squared": say("conditional *R*²"),
        "icc": ("ICC",),
    }
    checks: ClassVar[Mapping[str, CheckWords]] = {
        "group_outliers": CheckWords(
            "Unusual groups",
            "Largest effect",
            "{places} stands apart from the other groups (studentised effect {statistic:fixed})",
            "No group of {term} stands clearly apart from the others.",
            "It may make the groups seem to differ more than most do.",
            "look at that group in the figure 'caterpillar', and check its data",
        ),
        "group_influence": CheckWords(
            "Influential groups",
            "Largest Cook's distance",
            "the coefficients lean on {places} (Cook's distance {statistic:fixed})",
            "No single group of {term} moves the coefficients much.",
            "",
            "fit the model without that group too, and report both",
        ),
    }

    @property
    def _names(self) -> list[str]:
        return list(map(self.words.group, self.words.design.groupings.values()))

    @classmethod
    def estimated(cls, fit: Fit, reported: bool = False) -> Text:
        if not fit.link.straight:
            if reported:
                return ("The likelihood was Laplace's approximation, and tests were Wald tests.",)
            return ("The fit is by Laplace's approximation, with Wald tests.",)
        if reported:
            return ("Degrees of freedom were Satterthwaite's.",)
        how = "REML" if fit.specification.reml else "maximum likelihood"
        return say("The fit is by {how}, with Satterthwaite's degrees of freedom.", how=how)

    @property
    def _sizes(self) -> Text:
        groupings = self.words.design.groupings.values()
        return series(
            say("{name} ({groups})", groups=plural(len(each), "group"), name=name)
            for name, each in zip(self._names, groupings, strict=True)
        )

    @property
    def definition(self) -> Text:
        parts = [
            say(
                "{x} by {group}",
                x=few(list(map(self._effect, part.columns)), 8),
                group=self.words.group(part.grouping),
            )
            for part in self.words.design.random
        ]
        template = "The rows were grouped by {sizes}. The random effects were {parts}."
        return joined(
            [super().definition, say(template, sizes=self._sizes, parts=joined(parts, "; "))]
        )

    def _effect(self, column: Column) -> str:
        return f"slopes of {self.words.term(column)}" if column.variables else "intercepts"

    @property
    def explained(self) -> Text:
        if self.link_scale:
            return (f"the variance on the scale of the {self.link_scale}",)
        return say("the variance in {name}", name=self.name)

    def goodness(self, subject: str, brief: bool = False) -> Text:
        fit = self.scaled.fit
        found, opening = (
            fit.statistics(1.0),
            say("The rows are grouped by {sizes}.", sizes=self._sizes),
        )
        if not fit.df_model:
            return joined([opening, super().definition])
        claim = say(
            "The predictors account for {own:percent} of {what} (marginal *R*² {own:=bounded}, "
            "{test}). Together with the groups, they account for {both:percent} (conditional "
            "*R*² {both:=bounded}).",
            own=found["marginal_r_squared"],
            both=found["conditional_r_squared"],
            what=self.explained,
            test=test_phrase(overall_test(fit)),
        )
        return joined([opening, super().definition, claim])

    @property
    def setting(self) -> Text:
        return self.usual_group if self.link_scale else ()

    @property
    def usual_group(self) -> Text:
        template = "for a typical {x}" if self.link_scale else "for the average {x}"
        return say(template, x=series(self._names))

    @property
    def for_which_group(self) -> Text:
        if not self.link_scale:
            return say("Predictions are for the average {x}.", x=series(self._names))
        template = (
            "The {responses} are for a typical {x}, with effects of zero, and not averages over "
            "groups."
        )
        return say(template, responses=self.responses, x=series(self._names))

    def about_predictions(self, looked_up: Sequence[str], unseen: int, single: bool) -> Text:
        pairs = list(zip(self._names, self.words.design.groupings, strict=True))
        own, rest = ([n for n, g in pairs if (g in looked_up) == side] for side in (True, False))
        usual = "a typical" if self.link_scale else "a new" if single else "the average"
        parts = [
            own and say("They are for each row's own {x}.", x=series(own)),
            rest and say("They are for {usual} {x}.", usual=usual, x=series(rest)),
            unseen
            and say(
                "In {rows} the group is new, and the prediction is for {usual} one.",
                rows=plural(unseen, "row"),
                usual=usual,
            ),
        ]
        return joined(part for part in parts if isinstance(part, tuple))

    @property
    def about_groups(self) -> list[Text]:
        """Always in the data's own units."""
        claims = spreads(type(self)(self.words, Scaled(self.scaled.fit)))
        more = (
            say("For the rest, see {call:code}.", call="variances()") if claims[_MOST_TOLD:] else ()
        )
        units = "These figures are in original units." * self.scaled.standardized
        return [
            joined([self._shares, *claims[:_MOST_TOLD], more, units]),
            *filter(None, [self._singular]),
        ]

    @property
    def _shares(self) -> Text:
        """The ICC and, where each grouping has only intercepts, its parts."""
        fit, words = self.scaled.fit, self.words
        assert fit.mixed is not None
        parts, icc = fit.mixed.parts, fit.statistics(1.0)["icc"]
        sloped = any(column.variables for own in parts for column in own.part.columns)
        each: Text = ()
        if len(parts) > 1 and icc and not sloped:
            total = sum(float(own.covariance[0, 0]) for own in parts)
            each = series(
                say(
                    "{share:percent} for {x}",
                    share=icc * float(own.covariance[0, 0]) / total,
                    x=words.group(own.part.grouping),
                )
                for own in parts
            )
        claim = say(
            "differences between groups account for {icc:percent} of {what} (ICC {icc:=bounded})",
            icc=icc,
            what="the variance that the predictors leave" if fit.df_model else "the variance",
        )
        return sentence(
            "averaged over the rows" * sloped,
            f"on the scale of the {self.link_scale}" * bool(self.link_scale),
            joined([claim, each], ": "),
        )

    @property
    def _singular(self) -> Text:
        fit = self.scaled.fit
        if (formula := simpler_formula(fit)) is None:
            return ()
        assert fit.mixed is not None
        groups = defaultdict[str, dict[str, None]](dict)
        for own in (own for own in fit.mixed.parts if own.singular):
            tied = own.covariance.diagonal().all()
            cause = (
                "some effects correlate perfectly" if tied else "a variance is estimated as zero"
            )
            groups[cause][self.words.group(own.part.grouping)] = None
        causes = [say("{cause} (for {x})", cause=cause, x=series(x)) for cause, x in groups.items()]
        template = (
            "The fit is singular: {causes}. That is no error, but these data cannot show all that "
            "the formula asks. A simpler one is {formula}."
        )
        return say(template, causes=series(causes), formula=typed_formula(formula))


WORDS = MixedWords
