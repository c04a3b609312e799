"""The words of a negative binomial model: those of counts, and theta."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import ClassVar

from slopewise.document.inline import Text
from slopewise.document.text import joined, say
from slopewise.wording.counts.poisson import CountWords
from slopewise.wording.outcome import CheckWords


class NegativeBinomialWords(CountWords):
    r_family, independent = "negative binomial", "negative binomial counts"
    measures: ClassVar[Mapping[str, Text]] = {"theta": ("θ",)}
    checks: ClassVar[Mapping[str, CheckWords]] = {
        **CountWords.checks,
        "zeros": CountWords.checks["zeros"]._replace(
            remedy="model whether a count is above zero and how large it then is, one at a time"
        ),
    }

    @property
    def definition(self) -> Text:
        fit = self.scaled.fit
        if math.isinf(theta := fit.statistics(1.0)["theta"]):
            return (
                "The counts vary no more than Poisson counts would, so theta is infinite and this "
                "is the Poisson fit.",
            )
        mean = fit.spreads[self.node.text].mean
        return say(
            "Theta is {theta}: at the mean count, {mean:value}, the variance is {times:ratio} "
            "times that of Poisson counts.",
            theta=theta,
            mean=mean,
            times=1 + mean / theta,
        )

    def goodness(self, subject: str, brief: bool = False) -> Text:
        return joined([super().goodness(subject, brief), self.definition])

    @property
    def held_fixed(self) -> Text:
        return ("Theta is held at its estimate.",)


WORDS = NegativeBinomialWords
