"""A difference or ratio in words: its size, its direction and its interval."""

from __future__ import annotations

import math
from dataclasses import replace

from slopewise.core.estimates import Estimate
from slopewise.core.frozen import frozen
from slopewise.document.inline import Cell, Number, Style, Text
from slopewise.document.numbers import decimals, with_limits
from slopewise.document.text import joined, say
from slopewise.wording.phrases import bracketed, confidence

_WAYS = "lower", "higher"


@frozen
class Amount:
    estimate: Estimate
    """On a scale where no difference is 0."""
    size: Text
    way: str
    ends: Text

    @classmethod
    def signed(
        cls, estimate: Estimate, unit: str | None, style: Style, places: int | None = None
    ) -> Amount:
        """The interval runs in the estimate's direction, unless it holds both."""
        value, *limits = with_limits(estimate.value, estimate.low, estimate.high, style)
        size, low, high = (
            replace(n, value=abs(n.value), places=n.places if places is None else places)
            for n in (value, *limits)
        )
        ends = joined([low, high][:: 1 if estimate.value >= 0 else -1], " to ")
        if estimate.spans_zero:
            ends = joined([low, _WAYS[0], "to", high, _WAYS[1]])
        if not value.value:
            return cls(estimate, (), "no different", ends)
        return cls(estimate, joined([size, unit]), _WAYS[bool(value.value > 0)], ends)

    @classmethod
    def times(cls, ratio: Estimate, way: str = "times as high") -> Amount:
        size, *ends = with_limits(ratio.value, ratio.low, ratio.high, "ratio")
        return cls(ratio.through(lambda r: r - 1), (size,), way, joined(ends, " to "))

    def bracket(self, tested: bool = True, named: bool = True) -> Text:
        """A *p* shares the bracket only if it belongs with the interval."""
        found = self.estimate
        interval = joined([confidence(found.level) if named else None, self.ends])
        p = p_phrase(found) if tested and not (found.robust or found.torn) else ()
        return bracketed(joined([interval if found.low < found.high else None, p], ", "))

    @property
    def doubt(self) -> str:
        if self.estimate.torn:
            return ", though its test and interval disagree"
        return ", but the direction is uncertain" if self.estimate.uncertain else ""

    def item(self, place: Text, named: bool) -> Text:
        """As one of a list, which has no room for tests."""
        bracket = self.bracket(False, named)
        if self.estimate.spans_zero:
            bracket = (*bracket[:-1], ", uncertain)")
        return joined([self.size, self.way, place]) + bracket

    def told(self, place: Cell = None, tested: bool = True, brief: bool = False) -> Text:
        """As in "1.38 points higher (95% CI ...)". Doubt is spelt out, unless `brief`."""
        doubt = "" if brief else self.doubt
        return (*joined([self.size, self.way, place]), doubt, *self.bracket(tested))


def told_apart(before: Number, after: Number) -> tuple[Number, Number]:
    """With one more decimal, where rounding would hide their gap or blow it up."""
    gap = abs(after.value - before.value) * (100 if before.style == "percent" else 1)
    places = max(decimals(before), decimals(after))
    if not 0 < gap < 10.0**-places:
        return before, after
    return replace(before, places=places + 1), replace(after, places=places + 1)


def p_phrase(estimate: Estimate) -> Text:
    return () if math.isnan(estimate.p_value) else say("*p* {p:=p}", p=estimate.p_value)
