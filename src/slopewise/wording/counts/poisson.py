"""The words of a model of counts: rate ratios, and expected counts."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import ClassVar

from slopewise.document.inline import Number, Text
from slopewise.document.text import say
from slopewise.wording.amounts import told_apart
from slopewise.wording.linked import LinkedWords
from slopewise.wording.outcome import CheckWords


class CountWords(LinkedWords):
    r_family, link_scale, multiplied = "Poisson", "log counts", "the expected count of {name} is"
    ratio_name, ratio_symbol = "rate ratio", "RR"
    response, responses, change_column = "count", "counts", "counts"
    at_zero, whose, independent = "a count of 1", "deviance ", "independent events"
    checks: ClassVar[Mapping[str, CheckWords]] = {
        **LinkedWords.checks,
        "zeros": CheckWords(
            "Zeros",
            "Excess of zeros",
            "{seen:percent} of the counts are zero, where the model expects {expected:percent}",
            "There are no more zeros than the model expects, as far as the data show.",
            "Predicted counts may be right on average, but not the chance of any one count.",
            "compare the family 'negative_binomial', which allows more zeros",
        ),
    }

    @property
    def subject(self) -> str:
        return f"the expected count of {self.modelled}"

    @property
    def link_subject(self) -> str:
        return f"the log of {self.subject}"

    def responses_phrase(self, before: float, after: float) -> Text:
        old, new = told_apart(Number(before), Number(after))
        return say("an expected count of {new} instead of {old}", old=old, new=new)

    def left_out(self, found: Mapping[str, float]) -> Text:
        template = (
            "the typical (root-mean-square) error in the count from {rmse} to {loo_rmse}. These "
            "are one-step approximations."
        )
        return say(template, **found)

    def from_eta(self, eta: float) -> list[Text]:
        template = "expected count = exp({eta:exact}) = {count:exact}"
        return [say(template, eta=eta, count=math.exp(min(eta, 700)))]


WORDS = CountWords
