"""The words of an ordinal model: the odds of a higher category, wherever the scale is cut."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from slopewise.document.inline import Text
from slopewise.document.text import joined, say
from slopewise.wording.categories.shared import CategoryWords
from slopewise.wording.outcome import CheckWords

_MOST_NAMED = 7


class OrdinalWords(CategoryWords):
    r_family = "ordinal"
    checks: ClassVar[Mapping[str, CheckWords]] = {
        **CategoryWords.checks,
        "proportional_odds": CheckWords(
            "Proportional odds",
            "Change across cuts",
            "the odds ratios of {subject} differ from one cut of the scale to another",
            "The odds ratios of {subject} show no clear change between the cuts of the scale.",
            "One slope then blends patterns that differ, and the probabilities may be off.",
            "compare the family 'multinomial', which gives each category slopes of its own",
        ),
    }

    @property
    def modelled(self) -> str:
        return f"a higher category of {self.variable}"

    @property
    def _above(self) -> str:
        """The categories above the cut that the model's own line is for."""
        fit = self.scaled.fit
        intercepts = np.array([cut.basis.values[0] for cut in fit.cuts()])
        return self.etas[int(np.abs(intercepts - fit.basis.values[0]).argmin())]

    @property
    def etas(self) -> Sequence[str]:
        return [f"above “{label}”" for label in self.labels[:-1]]

    @property
    def through_the_link(self) -> Text:
        return (f"probability of {self.variable} {self._above}",)

    @property
    def own_response(self) -> str:
        return f"probability of lying {self._above}"

    def responses_phrase(self, before: float, after: float) -> Text:
        event = f"that {self.variable} is {self._above}"
        return joined([super().responses_phrase(before, after), event], ", ")

    def from_etas(self, etas: Sequence[float], chances: Sequence[float]) -> list[Text]:
        above = [sum(chances[k:]) for k in range(len(chances) + 1)]
        cut = "probability {name} = 1 / (1 + exp({minus:exact})) = {p:exact}"
        own = "probability of “{name}” = {a:exact} - {b:exact} = {p:exact}"
        return [
            ("At each cut, the intercept is minus the threshold.",),
            *(
                say(cut, name=n, minus=-eta, p=p)
                for n, eta, p in zip(self.etas, etas, above[1:], strict=False)
            ),
            *(
                say(own, name=n, a=above[k], b=above[k + 1], p=chances[k])
                for k, n in enumerate(self.labels)
            ),
        ]

    @property
    def definition(self) -> Text:
        labels = self.labels
        shown = labels if len(labels) <= _MOST_NAMED else [*labels[:3], "…", *labels[-2:]]
        way = ", and a positive slope means higher" * bool(self.scaled.fit.df_model)
        template = "From lowest to highest, {name} runs {order}" + way + "."
        return joined([say(template, name=self.variable, order=" < ".join(shown)), self.unused])

    @property
    def about_thresholds(self) -> Text:
        if self.spread:
            return (
                "Each threshold is the latent score, in SDs, at which the next category begins.",
            )
        terms = "β × *z*" if self.scaled.standardized else "*b* × *x*"
        template = (
            "The log-odds of lying at or below a threshold are that threshold minus the sum of "
        )
        return say(template + terms + ".")


WORDS = OrdinalWords
