"""How to speak of the outcome: in its units, in SDs, in percentages or in ratios."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import ClassVar, NamedTuple

from slopewise.core.estimates import Estimate
from slopewise.document.inline import Cell, Style, Text
from slopewise.document.text import joined, say
from slopewise.inference.conditions import Held
from slopewise.inference.dials import Dial
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.models.kinds import HOMES
from slopewise.wording.amounts import Amount
from slopewise.wording.phrases import at_averages, both
from slopewise.wording.vocabulary import Vocabulary

FOR_TWO_VALUES = both("glm()", "--family binomial")
FOR_COUNTS = say("the family {a:code} or {b:code}", a="poisson", b="negative_binomial")
FOR_CATEGORIES = say(
    "For a rating, see the family {a:code}, and for unordered codes {b:code}.",
    a="ordinal",
    b="multinomial",
)


class CheckWords(NamedTuple):
    """The templates of one check."""

    topic: str
    measure: str
    fault: str
    sound: str
    harm: str = ""
    remedy: str = ""


class OutcomeWords(ABC):
    """What a family supplies, so that no sentence needs to know which family it is about."""

    r_family: ClassVar[str] = ""
    link_scale: ClassVar[str] = ""
    """What coefficients are in, where that is not the outcome's own scale."""
    ratio_name: ClassVar[str] = "ratio"
    ratio_symbol: ClassVar[str] = ""
    response: ClassVar[str] = ""
    responses: ClassVar[str] = ""
    """What the mean outcome is called under a curved link."""
    response_style: ClassVar[Style] = "estimate"
    change_column: ClassVar[str] = ""
    change_unit: ClassVar[str] = ""
    change_times: ClassVar[float] = 1.0
    """The column and unit for changes in the mean outcome, and how many of that unit make 1."""
    at_zero: ClassVar[str] = "zero"
    """The mean outcome where eta is 0."""
    whose: ClassVar[str] = ""
    """What stands before R²."""
    accounted: ClassVar[str] = "accounted for"
    measures: ClassVar[Mapping[str, Text]] = {}
    """The further fit statistics that a paper gives."""
    independent: ClassVar[str] = ""
    """What overdispersed counts vary more than."""
    across_models: ClassVar[str] = ""
    """A trap in reading a coefficient across models."""
    checks: ClassVar[Mapping[str, CheckWords]]

    name: str
    log: Dial | None = None
    """The logarithm that the formula takes of the outcome, if any."""

    def __init__(self, words: Vocabulary, scaled: Scaled) -> None:
        self.words, self.scaled, self.node = words, scaled, words.design.outcome.node
        self.spread = None
        """Either "SD" or "MAD", if the outcome is in standard units."""
        if scaled.outcome.spread:
            self.spread = "MAD" if scaled.method == "median_mad" else "SD"

    @property
    def ratios(self) -> bool:
        """Whether coefficients are the logarithms of ratios, by the link."""
        return bool(self.link_scale) and not self.spread

    @property
    def relative(self) -> bool:
        """Whether differences are spoken of as ratios."""
        return self.ratios or (self.log is not None and not self.spread)

    @property
    def ratio_column(self) -> str:
        return self.ratio_name.replace(" ", "_")

    def ratio(self, estimate: Estimate) -> Estimate:
        slope = self.log.line.slope if self.log else 1.0
        return estimate.through(lambda value: math.exp(min(value / slope, 700)))

    @property
    def modelled(self) -> str:
        """The outcome, or what about it is modelled."""
        return self.words.name(self.node)

    @property
    def topic(self) -> str:
        """What a regression is of."""
        return self.modelled

    @property
    def changing(self) -> Text:
        """What a difference is in."""
        return (self.name,)

    @property
    @abstractmethod
    def differing(self) -> Text:
        """The subject and verb that an amount completes: "score is"."""

    @abstractmethod
    def amount(self, estimate: Estimate) -> Amount:
        """A difference in eta: in the outcome's units, in percent or as a ratio."""

    def claim(self, estimate: Estimate, place: Cell = None, tested: bool = True) -> Text:
        """As in "score is 1.38 points higher (95% CI ...)"."""
        return joined([self.differing, self.amount(estimate).told(place, tested)])

    def shift(self, estimate: Estimate) -> Amount:
        """How a difference or ratio itself changes."""
        return Amount.times(self.ratio(estimate)) if self.relative else self.amount(estimate)

    def mean_amount(self, estimate: Estimate) -> Amount:
        """A change in the mean outcome itself."""
        return self.amount(estimate)

    def rate(self, estimate: Estimate) -> Amount:
        """A derivative of the mean outcome, which no percentage describes."""
        return (
            self.mean_amount(estimate)
            if self.log is None or self.spread
            else Amount.signed(estimate, None, "estimate")
        )

    def responses_phrase(self, before: float, after: float) -> Text:
        """Two mean outcomes, where the change that has been told does not show them."""
        return ()

    @property
    @abstractmethod
    def predicted(self) -> Text:
        """What eta is, in the model's units."""

    @property
    @abstractmethod
    def scale(self) -> Text:
        """What differences and slopes are measured in."""

    @property
    def coefficients(self) -> Text:
        """What the coefficients are, where a reader could not assume it."""
        return ()

    @abstractmethod
    def plain(self, value: float) -> float:
        """What `in_plain_units` shows. Words of direction follow this."""

    @abstractmethod
    def in_plain_units(self, value: float) -> Text:
        """A prediction on the scale of the original coefficients, as people would say it."""

    @property
    @abstractmethod
    def plain_name(self) -> Text:
        """What `in_plain_units` is a value of."""

    @property
    @abstractmethod
    def subject(self) -> str:
        """What varies with a predictor, in a sentence."""

    @property
    @abstractmethod
    def link_subject(self) -> str:
        """What a predictor's slope is straight in."""

    @property
    @abstractmethod
    def explained(self) -> Text:
        """What R² is a share of."""

    @abstractmethod
    def goodness(self, subject: str, brief: bool = False) -> Text:
        """How much the model accounts for."""

    @abstractmethod
    def left_out(self, found: Mapping[str, float]) -> Text:
        """How large the errors are when each row is predicted from the others."""

    @property
    def definition(self) -> Text:
        """What was modelled, if the outcome's name does not say."""
        return ()

    def from_eta(self, eta: float) -> list[Text]:
        """The lines of arithmetic that lead on from eta."""
        return []

    def from_etas(self, etas: Sequence[float], chances: Sequence[float]) -> list[Text]:
        """The same, from several etas to the probability of each category."""
        return []

    @property
    def setting(self) -> Text:
        """Among which rows the findings compare, if not among all."""
        return ()

    @property
    def about_groups(self) -> list[Text]:
        """What the groups themselves do."""
        return []

    @property
    def usual_group(self) -> Text:
        """Whom an intercept is for."""
        return ()

    @property
    def for_which_group(self) -> Text:
        """Where the groups' effects stand in a prediction for an imagined case."""
        return ()

    @classmethod
    def estimated(cls, fit: Fit, reported: bool = False) -> Text:
        """How the model was fitted and tested, where a reader could not assume it.

        A Method section has it `reported`: in the past, and after naming the estimator.
        """
        return ()

    def about_predictions(self, looked_up: Sequence[str], unseen: int, single: bool) -> Text:
        """Which groups some predictions are for."""
        return ()

    def of_category(self, category: int | None) -> OutcomeWords:
        """The words for the probability of one of several categories."""
        return self

    @property
    def every_response(self) -> Text:
        """What a prediction gives. With several categories, that is more than `plain_name`."""
        return self.plain_name

    @property
    def own_response(self) -> str:
        """What the link makes of eta, among sentences that have named the outcome."""
        return self.response

    @property
    def fitted_values(self) -> Text:
        return (f"{self.responses} of ", self.modelled)

    @property
    def etas(self) -> Sequence[str]:
        """A name for each, if there are several."""
        return ()

    @property
    def about_thresholds(self) -> Text:
        return ()

    @property
    def held_fixed(self) -> Text:
        """What the model estimated, and a refit takes as known."""
        return ()

    @property
    def original_units(self) -> Text:
        """The opening that `in_plain_units` needs among sentences in SDs."""
        return ("in original units",) if self.spread and not self.link_scale else ()

    def at_averages(self, held: Held, every: bool = False) -> Text:
        return at_averages(self.words, held, self.link_scale or ("logs" if self.log else ""), every)

    def impossible(self, values: Iterable[float]) -> Text:
        """A flag for plain predictions below zero, where the outcome never is."""
        spread = self.scaled.fit.spreads.get((self.log.node if self.log else self.node).text)
        if spread and spread.low >= 0 and any(value < 0 for value in values):
            template = (
                "The model predicts below zero here, though {name} is never negative in the data."
            )
            return say(template, name=self.plain_name)
        return ()

    @property
    def averaging(self) -> str | None:
        return f"The averaging is on the {self.link_scale}." if self.link_scale else None


def lexicon(fit: Fit) -> type[OutcomeWords]:
    found: type[OutcomeWords] = import_module(
        f"slopewise.wording.{HOMES[fit.specification.family]}"
    ).WORDS
    return _in_groups(fit.structure, found) if fit.structure else found


@cache
def _in_groups(structure: str, family: type[OutcomeWords]) -> type[OutcomeWords]:
    own = import_module(f"slopewise.wording.grouped.{structure}").WORDS
    return type(family.__name__, (own, family), {"checks": {**family.checks, **own.checks}})


def outcome_words(words: Vocabulary, scaled: Scaled) -> OutcomeWords:
    return lexicon(scaled.fit)(words, scaled)
