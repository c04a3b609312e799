"""The words of a linear model: units of the outcome, or percentages if it is logged."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import ClassVar

from slopewise.core.estimates import Estimate
from slopewise.document.inline import Text
from slopewise.document.text import as_parts, joined, say
from slopewise.formula.evaluate import Scope
from slopewise.inference.dials import dial_of
from slopewise.inference.units import Scaled
from slopewise.models.goodness import adjusted_r_squared, overall_test, r_squared
from slopewise.wording.amounts import Amount
from slopewise.wording.outcome import CheckWords, OutcomeWords
from slopewise.wording.phrases import shifted, test_phrase
from slopewise.wording.vocabulary import Vocabulary

_MOST_PERCENT = 9
"""Beyond 900% more, a ratio is easier to grasp."""
_SHAPE = "skewness {skew:fixed}, excess kurtosis {kurtosis:fixed}"
_NORMALITY = CheckWords(
    "Normality",
    "",
    f"the residuals are {{shape}} ({_SHAPE})",
    f"The residuals show no clear departure from normality ({_SHAPE}).",
)


class LinearWords(OutcomeWords):
    checks: ClassVar[Mapping[str, CheckWords]] = {
        "breusch_pagan": CheckWords(
            "Equal variance",
            "Breusch-Pagan",
            "the residual variance changes with the predictors (over the rows, its SD is "
            "{size:percent} of its mean)",
            "The residual variance shows no clear change with the predictors.",
            "That biases no slope, but the standard errors and tests may be wrong.",
        ),
        "shapiro_wilk": _NORMALITY._replace(measure="Shapiro-Wilk"),
        "jarque_bera": _NORMALITY._replace(measure="Jarque-Bera"),
        "skewness": _NORMALITY._replace(measure="Skewness"),
        "kurtosis": _NORMALITY._replace(measure="Excess kurtosis"),
        "durbin_watson": CheckWords(
            "Independence",
            "Durbin-Watson",
            "neighbouring rows have similar residuals (correlation {size:bounded})",
            "Neighbouring rows do not have similar residuals. This tests only the order of the "
            "rows, and cannot see other dependence.",
            "If the rows are in order of time or of group, the standard errors are probably too "
            "small. If their order means nothing, neither does this.",
        ),
    }

    def __init__(self, words: Vocabulary, scaled: Scaled) -> None:
        super().__init__(words, scaled)
        dial = dial_of(self.node, Scope(words.design.learned, None))
        self.name, self.log = words.name(self.node), dial if dial.logged else None

    @property
    def changing(self) -> Text:
        if self.log and self.relative:
            return shifted(self.words.name(self.log.node), self.log.plus)
        return (self.name,)

    @property
    def differing(self) -> Text:
        return (*self.changing, " is")

    def amount(self, estimate: Estimate) -> Amount:
        if self.relative:
            shares = self.ratio(estimate).through(lambda ratio: ratio - 1)
            if shares.value < _MOST_PERCENT:
                return Amount.signed(shares, None, "percent")
            return Amount.times(self.ratio(estimate))
        unit = self.words.unit(self.node) and self.words.unit_of_change(self.node)
        return Amount.signed(estimate, self.spread or unit, "fixed" if self.spread else "estimate")

    @property
    def predicted(self) -> Text:
        centre = "its median" if self.scaled.method == "median_mad" else "its mean"
        unit = f" (in {self.spread}s from {centre if self.scaled.centred else 'zero'})"
        return say("the predicted {name}{unit}", name=self.name, unit=self.spread and unit)

    @property
    def scale(self) -> Text:
        if not self.spread:
            return (f"{self.words.unit_of_change(self.node)} of {self.name}",)
        template = "{unit}s of {name} (one {unit} is {size:value})"
        return say(template, unit=self.spread, name=self.name, size=self.scaled.outcome.scale)

    def plain(self, value: float) -> float:
        if self.log:
            return self.log.solve(value)
        return 0.0 if abs(value) < 1e-12 * self.scaled.fit.spreads[self.node.text].sd else value

    def in_plain_units(self, value: float) -> Text:
        return self.words.value(self.log.node if self.log else self.node, self.plain(value))

    @property
    def plain_name(self) -> Text:
        return (self.words.name(self.log.node if self.log else self.node),)

    @property
    def subject(self) -> str:
        return self.name

    @property
    def link_subject(self) -> str:
        return self.name

    @property
    def explained(self) -> Text:
        design = self.words.design
        what = "variance in" if design.intercept else "variation about zero in"
        return (f"the {what} ", self.name, " beyond the offset" * bool(design.offsets))

    def _size(self, size: float) -> Text:
        """A size in the model's units."""
        if self.spread:
            return say("{size:fixed} {unit}", size=size, unit=self.spread)
        return self.words.amount(self.node, size) + (" on the log scale",) * self.relative

    def goodness(self, subject: str, brief: bool = False) -> Text:
        fit = self.scaled.fit
        if math.isnan(fit.deviance):
            return say(
                "Without the correlations, *R*², standard errors and tests cannot be determined."
            )
        share, adjusted, miss = r_squared(fit), adjusted_r_squared(fit), as_parts(None)
        if fit.sigma > 0 and not (fit.weighted or brief):
            miss = say(
                "A typical residual is {size}.",
                size=self._size(fit.sigma / self.scaled.outcome.scale),
            )
        if math.isnan(share) or not fit.df_model:
            return miss
        figures = [
            say("*R*² {r2:=bounded}", r2=share),
            () if math.isnan(adjusted) else say("adjusted {r2:bounded}", r2=adjusted),
            test_phrase(overall_test(fit)),
        ]
        account = say(
            "{subject} accounts for {share:percent} of {what} ({measures}).",
            subject=subject,
            share=share,
            what=self.explained,
            measures=joined(figures, ", "),
        )
        return joined([account, miss])

    def left_out(self, found: Mapping[str, float]) -> Text:
        return say(
            "the typical (root-mean-square) error is {size}.", size=self._size(found["loo_rmse"])
        )


WORDS = LinearWords
