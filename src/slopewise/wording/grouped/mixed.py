"""The words of a mixed model: how much the groups differ, and which group a prediction is for."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from slopewise.core.estimates import Estimate
from slopewise.document.inline import Number, Text
from slopewise.document.text import joined, say, series
from slopewise.formula.design import Column
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.models.goodness import overall_test
from slopewise.models.mixed.contract import PartEstimates
from slopewise.models.mixed.simpler import simpler_formula
from slopewise.wording.outcome import CheckWords, OutcomeWords
from slopewise.wording.phrases import few, plural, sentence, test_phrase, typed_formula

_MOST, _MOST_TOLD = 1.959964, 4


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
            "The model takes the groups' effects to be normal, so it overstates how most differ.",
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
    def estimated(cls, fit: Fit) -> Text:
        if not fit.link.straight:
            return say("The likelihood is Laplace's approximation, and tests are Wald's.")
        how = "REML" if fit.specification.reml else "maximum likelihood"
        return say("The fit is by {how}, with Satterthwaite's degrees of freedom.", how=how)

    @property
    def _sizes(self) -> Text:
        groupings = self.words.design.groupings.values()
        return series(
            say("{groups} of {name}", groups=plural(len(each), "group"), name=name)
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
        template = "The rows fell in {sizes}. The random effects were {parts}."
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
        found, opening = fit.statistics(1.0), say("The rows fall in {sizes}.", sizes=self._sizes)
        if not fit.df_model:
            return joined([opening, super().definition])
        claim = say(
            "The predictors account for {own:percent} of {what} (marginal *R*² {own:=bounded}, "
            "{test}), and with the groups for {both:percent} (conditional *R*²).",
            own=found["marginal_r_squared"],
            both=found["conditional_r_squared"],
            what=self.explained,
            test=test_phrase(overall_test(fit)),
        )
        return joined([opening, super().definition, claim])

    @property
    def setting(self) -> Text:
        return say("for a typical {x}", x=series(self._names)) if self.link_scale else ()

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
                "In {rows} the group is new, and counts as {usual} one.",
                rows=plural(unseen, "row"),
                usual=usual,
            ),
        ]
        return joined(part for part in parts if isinstance(part, tuple))

    @property
    def about_groups(self) -> list[Text]:
        """Always in the data's own units."""
        fit = self.scaled.fit
        assert fit.mixed is not None
        plain = type(self)(self.words, Scaled(fit))
        claims = [
            plain._spread(own, j) for own in fit.mixed.parts for j in range(len(own.part.columns))
        ]
        more = say("For the rest, see {call:code}.", call="variances()") * (
            len(claims) > _MOST_TOLD
        )
        icc = say(
            "Groups account for {icc:percent} of the variance that the predictors leave "
            "(ICC {icc:=bounded}).",
            icc=fit.statistics(1.0)["icc"],
        )
        units = "These figures are in original units." * self.scaled.standardized
        return [joined([*claims[:_MOST_TOLD], more, icc, units]), *filter(None, [self._singular])]

    def _spread(self, own: PartEstimates, j: int) -> Text:
        """What most groups' values of one column lie between."""
        fit, column, sd = self.scaled.fit, own.part.columns[j], math.sqrt(own.covariance[j, j])
        group, design = self.words.group(own.part.grouping), self.words.design
        if not sd:
            return say(
                "The {x} do not differ between groups of {group}.",
                x=self._effect(column),
                group=group,
            )
        parts = (p for p in design.random if p.grouping is own.part.grouping)
        slopes = [c for part in parts for c in part.columns if c.variables]
        if not column.variables:
            zero = slopes and say(
                "where {x} {verb} 0",
                x=few([*map(self.words.term, slopes)]),
                verb="is" if len(slopes) == 1 else "are",
            )
            return sentence(zero or None, self._levels(group, sd))
        within = [c for c in design.columns if {*column.variables} <= {*c.variables}]
        template = (
            "The slope of {x} varies by {group} with an SD of {sd}, so about 95% of them lie "
        )
        if [c.name for c in within] != [column.name]:
            template += "within {reach} of the average."
        else:
            template += "between {low} and {high}."
        mean = (
            fit.basis.values[design.names.index(column.name)] if column.name in design.names else 0
        )
        low, high = mean + _MOST * sd * np.array([-1, 1])
        template = template[:-1] + f" (in {self.link_scale})." if self.link_scale else template
        return say(
            template,
            x=self.words.term(column),
            group=group,
            sd=sd,
            reach=_MOST * sd,
            low=low,
            high=high,
        )

    def _levels(self, group: str, sd: float) -> Text:
        if self.relative:
            ratio = self.ratio(Estimate(_MOST * sd)).value
            template = (
                "groups of {group} differ with an SD of {sd} on the log scale, so for about 95% of "
                "them {what} between {low:ratio} and {high:ratio} times a typical group's"
            )
            low, high = sorted([ratio, 1 / ratio])
            return say(template, group=group, sd=sd, what=self.differing, low=low, high=high)
        template = (
            "groups of {group} differ in {y} with an SD of {sd}, so about 95% of them lie within "
            "{reach} of the average"
        )
        size, reach = (
            self.words.amount(self.node, each) if self.words.unit(self.node) else Number(each)
            for each in (sd, _MOST * sd)
        )
        return say(template, group=group, y=self.name, sd=size, reach=reach)

    @property
    def _singular(self) -> Text:
        if (formula := simpler_formula(self.scaled.fit)) is None:
            return ()
        template = (
            "The fit is singular: a variance is zero, or some effects correlate perfectly. That is "
            "a result, and the tests allow for it. A simpler formula is {formula}."
        )
        return say(template, formula=typed_formula(formula))


WORDS = MixedWords
