"""The words of a logistic model: the event, its odds and its probability."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import ClassVar

from slopewise.document.inline import Number, Text
from slopewise.document.numbers import decimals
from slopewise.document.text import say
from slopewise.wording.linked import LinkedWords
from slopewise.wording.outcome import CheckWords


class LogisticWords(LinkedWords):
    r_family, link_scale, multiplied = "binomial", "log-odds", "the odds of {name} are"
    ratio_name, ratio_symbol = "odds ratio", "OR"
    response, responses, response_style = "probability", "probabilities", "percent"
    change_column, change_unit, change_times = "points", "percentage points", 100
    at_zero, whose, independent = "a probability of 50%", "McFadden's ", "independent trials"
    across_models = "Log-odds tend to grow as predictors are added, even with no confounding."
    measures: ClassVar[Mapping[str, Text]] = {
        "nagelkerke_r_squared": say("Nagelkerke's *R*²"),
        "auc": ("AUC",),
    }
    checks: ClassVar[Mapping[str, CheckWords]] = {
        **LinkedWords.checks,
        "events": CheckWords(
            "Events",
            "Rarer outcome for each slope",
            "the rarer outcome occurs {rarer} for {slopes}, and about 10 for each slope are "
            "advisable",
            "There are enough cases of the rarer outcome.",
            "The odds ratios are probably too extreme.",
        ),
    }

    @property
    def modelled(self) -> str:
        outcome = self.words.design.outcome
        if outcome.levels is None:
            return f"an event ({self.words.name(outcome.node.children[0])})"
        if outcome.node.children and outcome.levels.labels[1] == "TRUE":
            return self.words.name(outcome.node)
        return f"{self.words.name(outcome.node)} = {outcome.levels.labels[1]}"

    @property
    def subject(self) -> str:
        return f"the chance of {self.modelled}"

    @property
    def definition(self) -> Text:
        outcome = self.words.design.outcome
        if outcome.levels is None:
            return say("Events are counted by {x}.", x=self.words.name(outcome.node.children[0]))
        return say("The event is {event}.", event=self.modelled)

    def responses_phrase(self, before: float, after: float) -> Text:
        """The difference is that of the printed probabilities, so that it is seen to add up."""
        places = min(max(1, decimals(Number(abs(after - before), "percent")) - 1), 3)
        points = round(100 * after, places) - round(100 * before, places)
        gap = say(
            ", {points} percentage points {way}",
            points=Number(abs(points), places=places),
            way="higher" if points > 0 else "lower",
        )
        return say(
            "a probability of {after} instead of {before}{gap}",
            before=Number(before, "percent", places=places),
            after=Number(after, "percent", places=places),
            gap=gap if points else (),
        )

    def left_out(self, found: Mapping[str, float]) -> Text:
        template = (
            "the Brier score (the mean squared error of the probabilities) from {brier} to "
            "{loo_brier}. These are one-step approximations."
        )
        return say(template, **found)

    def from_eta(self, eta: float) -> list[Text]:
        odds = math.exp(min(eta, 700))
        template = "probability of {event} = {odds:exact} / (1 + {odds:exact}) = {p:exact}"
        return [
            say("odds = exp({eta:exact}) = {odds:exact}", eta=eta, odds=odds),
            say(template, event=self.modelled, odds=odds, p=odds / (1 + odds)),
        ]


WORDS = LogisticWords
