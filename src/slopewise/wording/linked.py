"""The words that families with a curved link share: ratios, and mean outcomes beside them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from slopewise.core.estimates import Estimate
from slopewise.document.inline import Number, Text
from slopewise.document.text import joined, say
from slopewise.inference.units import Scaled
from slopewise.models.goodness import overall_test, r_squared
from slopewise.wording.amounts import Amount
from slopewise.wording.outcome import (
    CheckWords,
    OutcomeWords,
)
from slopewise.wording.phrases import test_phrase
from slopewise.wording.vocabulary import Vocabulary


class LinkedWords(OutcomeWords):
    multiplied: ClassVar[str]
    """What a ratio multiplies, with its verb."""
    accounted = "removed"
    checks: ClassVar[Mapping[str, CheckWords]] = {
        "calibration": CheckWords(
            "Calibration",
            "Hosmer-Lemeshow",
            "the {responses} miss: where the model predicts {predicted}, the rows average "
            "{observed}",
            "The predicted {responses} agree with what was observed.",
        ),
        "binned_residuals": CheckWords(
            "Calibration",
            "Binned residuals outside",
            "the mean residual lies beyond two standard errors in {outside:count} of {bins:count} "
            "bins of the predicted {response}, where 1 in 20 is expected",
            "The mean residuals stay near zero across the predicted {responses}.",
        ),
        "overdispersion": CheckWords(
            "Dispersion",
            "Pearson's χ²",
            "the counts vary {size:ratio} times as much as {independent} would",
            "The counts vary no more than {independent} would, as far as the data show.",
            "The standard errors are too small.",
        ),
    }

    def __init__(self, words: Vocabulary, scaled: Scaled) -> None:
        super().__init__(words, scaled)
        self.name = f"propensity for {self.modelled}" if self.spread else self.modelled

    @property
    def differing(self) -> Text:
        if self.spread:
            return say("the {name} is", name=self.name)
        return say(self.multiplied, name=self.name)

    def amount(self, estimate: Estimate) -> Amount:
        if self.spread:
            return Amount.signed(estimate, self.spread, "fixed")
        return Amount.times(self.ratio(estimate))

    def mean_amount(self, estimate: Estimate) -> Amount:
        unit = self.change_unit or self.words.unit(self.node)
        return Amount.signed(estimate.times(self.change_times), unit, "estimate")

    @property
    def predicted(self) -> Text:
        return (
            f"the predicted {self.name} (in SDs from zero)" if self.spread else self.link_subject,
        )

    @property
    def scale(self) -> Text:
        template = "SDs of the {name} (one SD is {size:value})"
        return (
            say(template, name=self.name, size=self.scaled.outcome.scale)
            if self.spread
            else (self.link_subject,)
        )

    @property
    def coefficients(self) -> Text:
        return (f"{'latent SDs' if self.spread else self.link_scale} for ", self.modelled)

    def plain(self, value: float) -> float:
        return float(self.scaled.fit.link.mean(np.array(value)))

    def in_plain_units(self, value: float) -> Text:
        # No prediction reaches the ceiling, though it may round to it.
        below = min(self.plain(value), self.scaled.fit.distribution.ceiling - 1e-9)
        return (Number(below, self.response_style),)

    @property
    def plain_name(self) -> Text:
        return (f"{self.response} of ", self.modelled)

    @property
    def link_subject(self) -> str:
        return f"the {self.link_scale} of {self.modelled}"

    @property
    def explained(self) -> Text:
        # With rows of many trials, the printed null deviance is that of the rows.
        return (
            "the deviance among single trials" if self.scaled.fit.trials else "the null deviance",
        )

    def goodness(self, subject: str, brief: bool = False) -> Text:
        fit = self.scaled.fit
        modelled = say("{subject} gives the {what}.", subject=subject, what=self.plain_name)
        if not fit.df_model or math.isnan(r_squared(fit)):
            return modelled
        share, test = r_squared(fit), test_phrase(overall_test(fit))
        kind = "Wald" if fit.robust else "quasi-likelihood" if fit.quasi else "likelihood ratio"
        measures = [
            say("{whose}*R*² {r2:=bounded}", whose=self.whose, r2=share),
            test and joined(["penalised" * fit.specification.firth, kind, test]),
        ]
        opening = "{subject} removes" if brief else "{modelled} Its predictors remove"
        return say(
            opening + " {share:percent} of {what} ({measures}).",
            subject=subject,
            modelled=modelled,
            share=max(share, 0),
            what=self.explained,
            measures=joined(measures, "; "),
        )
