"""How to speak of the outcome: in its units, in SDs, in percentages or in ratios."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import ClassVar, NamedTuple

from slopewise.core.estimates import Estimate
from slopewise.document.inline import Number, Style, Text
from slopewise.document.numbers import with_limits
from slopewise.document.text import joined, say
from slopewise.inference.dials import Dial
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.models.kinds import HOMES
from slopewise.wording.phrases import both, bracketed, confidence
from slopewise.wording.vocabulary import Vocabulary

FOR_TWO_VALUES = both("glm()", "--family binomial")


class CheckWords(NamedTuple):
    """The templates of one check."""

    topic: str
    measure: str
    fault: str
    sound: str
    harm: str = ""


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
    def changing(self) -> Text:
        """What a difference is in."""
        return (self.name,)

    @abstractmethod
    def difference(self, estimate: Estimate, tested: bool = True) -> Text:
        """The object of "goes with": "a predicted score 1.38 points higher (95% CI ...)"."""

    @abstractmethod
    def change(self, estimate: Estimate, tested: bool = True, brief: bool = False) -> Text:
        """As in "1.38 points higher (95% CI ...)", or the same in percent or as a ratio.

        An interval that spans no difference is spelt out, unless the phrase is to be `brief`.
        """

    def shift(self, estimate: Estimate) -> Text:
        """How a difference or ratio itself changes: "0.22 points lower (95% CI ...)"."""
        if not self.relative:
            return self.change(estimate)
        ratio = self.ratio(estimate)
        return say("multiplied by {ratio}", ratio=ratio_numbers(ratio)[0]) + ratio_interval(
            ratio, True
        )

    def mean_change(self, estimate: Estimate, tested: bool) -> Text:
        """A change in the mean outcome itself."""
        return self.change(estimate, tested, brief=True)

    def responses_phrase(self, before: float, after: float) -> Text:
        """Two mean outcomes, where the change that has been told does not show them."""
        return ()

    @property
    @abstractmethod
    def comparison(self) -> Text:
        """What a move's coefficient is."""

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
    def goodness(self, subject: str) -> Text:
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

    @property
    def averaging(self) -> str | None:
        return f"The averaging is on the {self.link_scale}." if self.link_scale else None


def lexicon(fit: Fit) -> type[OutcomeWords]:
    found: type[OutcomeWords] = import_module(
        f"slopewise.wording.{HOMES[fit.specification.family]}"
    ).WORDS
    return found


def outcome_words(words: Vocabulary, scaled: Scaled) -> OutcomeWords:
    return lexicon(scaled.fit)(words, scaled)


def signed(estimate: Estimate, unit: str | None, style: Style, tested: bool, brief: bool) -> Text:
    """A size and a direction. The interval is in that direction too, unless it holds both."""
    ways = "lower", "higher"
    numbers = with_limits(estimate.value, estimate.low, estimate.high, style)
    size, low, high = (replace(number, value=abs(number.value)) for number in numbers)
    main = joined([size, unit, ways[bool(estimate.value >= 0)]])
    p = p_phrase(estimate) if tested else ()
    if math.isnan(estimate.low) or estimate.low == estimate.high:
        return main + bracketed(p)
    ci = confidence(estimate.level)
    if not estimate.spans_zero:
        ends = joined([low, high][:: 1 if estimate.value >= 0 else -1], " to ")
    else:
        ends = joined([low, ways[0], "to", high, ways[1]])
        if tested and not brief:
            return main + _uncertain(p, ci, ends)
    return main + bracketed(joined([joined([ci, ends]), p], ", "))


def p_phrase(estimate: Estimate) -> Text:
    return () if math.isnan(estimate.p_value) else say("*p* {p:=p}", p=estimate.p_value)


def _uncertain(p: Text, ci: str, ends: Text) -> Text:
    template = "{p}, but the direction is uncertain: the {ci} allows anything from {ends}"
    return say(template, p=bracketed(p), ci=ci, ends=ends)


def ratio_numbers(ratio: Estimate) -> tuple[Number, Number, Number]:
    return with_limits(ratio.value, ratio.low, ratio.high, "ratio")


def ratio_interval(ratio: Estimate, tested: bool, brief: bool = False) -> Text:
    p = p_phrase(ratio) if tested else ()
    if math.isnan(ratio.low):
        return bracketed(p)
    ci = confidence(ratio.level)
    ends = joined(ratio_numbers(ratio)[1:], " to ")
    if tested and not brief and ratio.low < 1 < ratio.high:
        return _uncertain(p, ci, say("{ends} times", ends=ends))
    return bracketed(joined([joined([ci, ends]), p], ", "))
