"""The words of a multinomial model: the odds of each category against the reference."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import ClassVar

from slopewise.document.inline import Number, Text
from slopewise.document.text import joined, say
from slopewise.wording.amounts import told_apart
from slopewise.wording.binomial import LogisticWords
from slopewise.wording.categories.shared import CategoryWords
from slopewise.wording.outcome import CheckWords


class MultinomialWords(CategoryWords):
    # What one eta gives is a ratio of two probabilities.
    r_family, responses = "multinomial", "ratios"
    checks: ClassVar[Mapping[str, CheckWords]] = {
        **CategoryWords.checks,
        "events": LogisticWords.checks["events"]._replace(
            measure="Rarest category for each slope",
            fault="the rarest category occurs {rarer} for its {slopes}, and about 10 for each "
            "slope are advisable",
            sound="There are enough cases of the rarest category.",
            remedy="merge rare categories",
        ),
    }

    @property
    def modelled(self) -> str:
        level = self.scaled.fit.level
        own = f"“{level}”" if level else f"each category of {self.variable}"
        return f"{own} rather than “{self.labels[0]}”"

    @property
    def subject(self) -> str:
        return super().subject if self.scaled.fit.level else self.variable

    @property
    def etas(self) -> Sequence[str]:
        return self.labels[1:]

    @property
    def through_the_link(self) -> Text:
        if level := self.scaled.fit.level:
            return (f"ratio of the probabilities of “{level}” and “{self.labels[0]}”",)
        return self.every_response

    @property
    def own_response(self) -> str:
        return "probability ratio"

    def in_plain_units(self, value: float) -> Text:
        return (Number(self.plain(value)),)

    def responses_phrase(self, before: float, after: float) -> Text:
        old, new = told_apart(Number(before), Number(after))
        return say("odds of {new} instead of {old}", old=old, new=new)

    def from_etas(self, etas: Sequence[float], chances: Sequence[float]) -> list[Text]:
        odds = [math.exp(min(eta, 700)) for eta in (0, *etas)]
        parts = joined([say("exp({eta:exact})", eta=eta) for eta in etas], " + ")
        own = "probability of “{name}” = {odds:exact} / {total:exact} = {p:exact}"
        return [
            say("total odds = 1 + {parts} = {total:exact}", parts=parts, total=sum(odds)),
            *(
                say(own, name=n, odds=o, total=sum(odds), p=p)
                for n, o, p in zip(self.labels, odds, chances, strict=True)
            ),
        ]

    @property
    def definition(self) -> Text:
        template = "The coefficients compare each category of {name} with “{first}”."
        return joined([say(template, name=self.variable, first=self.labels[0]), self.unused])


WORDS = MultinomialWords
