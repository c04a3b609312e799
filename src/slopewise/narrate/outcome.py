"""How to speak of the outcome: in its units, in SDs, in percentages or in odds."""

from __future__ import annotations

import math
from dataclasses import replace

from slopewise.analysis.dials import dial_of
from slopewise.analysis.standardize import Scaled
from slopewise.core.estimates import Estimate
from slopewise.document.nodes import Number, Style, Text
from slopewise.document.numbers import with_limits
from slopewise.document.text import joined, say
from slopewise.formula.evaluate import Scope
from slopewise.narrate.phrases import bracketed, confidence, shifted
from slopewise.narrate.vocabulary import Vocabulary


def event_name(words: Vocabulary) -> str:
    """What a logistic model gives the probability of."""
    outcome = words.design.outcome
    if outcome.levels is None:
        return f"a success ({words.name(outcome.node.children[0])})"
    return f"{words.name(outcome.node)} = {outcome.levels.labels[1]}"


class OutcomeWords:
    """Phrases for estimates on the scale of one model's coefficients."""

    def __init__(self, words: Vocabulary, scaled: Scaled) -> None:
        self.words, self.node, self.linear = words, words.design.outcome.node, scaled.fit.linear
        self.spread = None
        """Either "SD" or "MAD", if the outcome is in standard units."""
        if scaled.outcome.spread:
            self.spread = "MAD" if scaled.method == "median_mad" else "SD"
        centre = "its median" if scaled.method == "median_mad" else "its mean"
        self._origin = centre if scaled.centred and self.linear else "zero"
        self.odds = not self.linear and not self.spread
        dial = dial_of(self.node, Scope(words.design.learned, None)) if self.linear else None
        self.log = dial if dial and dial.logged else None
        self.name = words.name(self.node)
        if not self.linear:
            self.name = event_name(words) if self.odds else f"propensity for {event_name(words)}"

    @property
    def relative(self) -> bool:
        """Whether differences are spoken of as ratios."""
        return self.odds or (self.log is not None and not self.spread)

    @property
    def unlogged_name(self) -> Text:
        assert self.log is not None
        return shifted(self.words.name(self.log.node), self.log.plus)

    def ratio(self, estimate: Estimate) -> Estimate:
        slope = self.log.line.slope if self.log else 1.0
        return estimate.through(lambda value: math.exp(min(value / slope, 700)))

    def difference(self, estimate: Estimate, tested: bool = True) -> Text:
        """The object of "goes with": "a predicted score 1.38 points higher (95% CI ...)"."""
        if self.odds:
            ratio = self.ratio(estimate)
            template = "{ratio} times the odds of {event}"
            return say(template, ratio=_ratios(ratio)[0], event=self.name) + _ratio_interval(
                ratio, tested
            )
        name = self.unlogged_name if self.relative else self.name
        template = "a predicted {name} {change}" if self.linear else "a {name} that is {change}"
        return say(template, name=name, change=self.change(estimate, tested))

    def change(self, estimate: Estimate, tested: bool = True, brief: bool = False) -> Text:
        """As in "1.38 points higher (95% CI ...)", or the same in percent or odds.

        An interval that spans no difference is spelt out, unless the phrase is to be `brief`.
        """
        if self.odds:
            ratio = self.ratio(estimate)
            size = say("{ratio} times the odds", ratio=_ratios(ratio)[0])
            return size + _ratio_interval(ratio, tested, brief)
        if self.relative:
            estimate = self.ratio(estimate).through(lambda ratio: ratio - 1)
        return self._signed(estimate, tested, brief)

    def shift(self, estimate: Estimate) -> Text:
        """How a difference or ratio itself changes: "0.22 points lower (95% CI ...)"."""
        if self.relative:
            ratio = self.ratio(estimate)
            return say("multiplied by {ratio}", ratio=_ratios(ratio)[0]) + _ratio_interval(
                ratio, True
            )
        return self._signed(estimate, True, False)

    @property
    def comparison(self) -> Text:
        """What a move's coefficient is."""
        if self.odds:
            return say("the odds ratio for {event}", event=self.name)
        if self.relative:
            return say("the ratio of predicted {name}", name=self.unlogged_name)
        return say("the difference in predicted {name}", name=self.name)

    @property
    def predicted(self) -> Text:
        if self.odds:
            return say("the log-odds of {event}", event=self.name)
        unit = f" (in {self.spread}s from {self._origin})" if self.spread else ""
        return say("the predicted {name}{unit}", name=self.name, unit=unit)

    def in_plain_units(self, value: float) -> Text:
        """A prediction on the scale of the original coefficients, as people would say it."""
        if not self.linear:
            return (Number(1 / (1 + math.exp(min(-value, 700))), "percent"),)
        if self.log:
            return self.words.value(self.log.node, self.log.solve(value))
        return self.words.value(self.node, value)

    @property
    def plain_name(self) -> Text:
        """What `in_plain_units` is a value of."""
        if not self.linear:
            return say("probability of {event}", event=event_name(self.words))
        return (self.words.name(self.log.node if self.log else self.node),)

    def _signed(self, estimate: Estimate, tested: bool, brief: bool) -> Text:
        """A size and a direction. The interval is in that direction too, unless it holds both."""
        ways = "lower", "higher"
        style: Style = "percent" if self.relative else "fixed" if self.spread else "estimate"
        numbers = with_limits(estimate.value, estimate.low, estimate.high, style)
        size, low, high = (replace(number, value=abs(number.value)) for number in numbers)
        unit = None if self.relative else self.spread or self.words.unit_of_change(self.node)
        main = joined([size, unit, ways[estimate.value >= 0]])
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


def _ratios(ratio: Estimate) -> tuple[Number, Number, Number]:
    return with_limits(ratio.value, ratio.low, ratio.high, "ratio")


def _ratio_interval(ratio: Estimate, tested: bool, brief: bool = False) -> Text:
    p = p_phrase(ratio) if tested else ()
    if math.isnan(ratio.low):
        return bracketed(p)
    ci = confidence(ratio.level)
    ends = joined(_ratios(ratio)[1:], " to ")
    if tested and not brief and ratio.low < 1 < ratio.high:
        return _uncertain(p, ci, say("{ends} times", ends=ends))
    return bracketed(joined([joined([ci, ends]), p], ", "))


def _uncertain(p: Text, ci: str, ends: Text) -> Text:
    template = "{p}, but the direction is uncertain: the {ci} allows anything from {ends}"
    return say(template, p=bracketed(p), ci=ci, ends=ends)
