"""The words that the models of several categories share."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from typing import ClassVar, Self

from slopewise.document.inline import Text
from slopewise.document.text import joined, say
from slopewise.inference.units import Scaled
from slopewise.wording.binomial import LogisticWords
from slopewise.wording.outcome import CheckWords
from slopewise.wording.phrases import few
from slopewise.wording.vocabulary import Vocabulary


class CategoryWords(LogisticWords):
    measures: ClassVar[Mapping[str, Text]] = {"nagelkerke_r_squared": say("Nagelkerke's *R*²")}
    checks: ClassVar[Mapping[str, CheckWords]] = {
        "calibration": LogisticWords.checks["calibration"]._replace(
            fault="the probabilities of “{term}” miss: where the model predicts {predicted}, the "
            "rows average {observed}",
            sound="The predicted probabilities agree with what was observed.",
        ),
    }

    def __init__(self, words: Vocabulary, scaled: Scaled) -> None:
        assert scaled.fit.categories is not None
        self.labels, self.variable = (
            scaled.fit.categories.labels,
            words.name(words.design.outcome.node),
        )
        self.category: str | None = None
        super().__init__(words, scaled)

    def of_category(self, category: int | None) -> Self:
        own = copy(self)
        own.category = None if category is None else self.labels[category]
        return own

    @property
    def plain_name(self) -> Text:
        return (f"probability of “{self.category}”",) if self.category else self.through_the_link

    @property
    def topic(self) -> str:
        return self.variable

    @property
    def through_the_link(self) -> Text:
        """What one eta gives."""
        raise NotImplementedError

    @property
    def every_response(self) -> Text:
        return (f"probability of each category of {self.variable}",)

    @property
    def fitted_values(self) -> Text:
        return ("the probabilities of the categories observed",)

    @property
    def unused(self) -> Text:
        """The categories that were declared, and that no row has."""
        declared = self.scaled.fit.design.outcome.declared
        absent = [f"“{label}”" for label in declared if label not in self.labels]
        return say("The model leaves out {x}, which no row has.", x=few(absent)) if absent else ()

    def goodness(self, subject: str, brief: bool = False) -> Text:
        fitted = self.scaled.fit.df_model
        return joined([super().goodness(subject, True) if fitted else None, self.definition])
