"""Summarise every column of a source in one pass, to show how it was read."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from slopewise.core.data import Chunk, Coded, Source, Values, Variable
from slopewise.core.errors import SlopewiseError

MOST_LEVELS = 1000
"""Past this many, levels are no longer counted, which bounds the memory used."""


@dataclass(frozen=True)
class Contents:
    """What some rows of one column hold. The moments and range are of the finite numbers."""

    missing: int = 0
    infinite: int = 0
    finite: int = 0
    mean: float = math.nan
    squares: float = 0.0
    low: float = math.nan
    high: float = math.nan
    counts: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, values: Values) -> Contents:
        if isinstance(values, Coded):
            tally = np.bincount(values.codes + 1, minlength=len(values.levels) + 1).tolist()
            counts = {level: n for level, n in zip(values.levels, tally[1:], strict=True) if n}
            return cls(tally[0], counts=counts)
        finite, missing = values[np.isfinite(values)], int(np.isnan(values).sum())
        infinite = len(values) - len(finite) - missing
        if not len(finite):
            return cls(missing, infinite)
        with np.errstate(over="ignore", invalid="ignore"):
            mean = float(finite.mean())
            squares = float(np.square(finite - mean).sum())
        low, high = float(finite.min()), float(finite.max())
        return cls(missing, infinite, len(finite), mean, squares, low, high)

    def merge(self, later: Contents) -> Contents:
        counts = self.counts
        if len(counts) <= MOST_LEVELS:
            counts = Counter(counts) + Counter(later.counts)
        merged = replace(
            self if self.finite else later,
            missing=self.missing + later.missing,
            infinite=self.infinite + later.infinite,
            counts=counts,
        )
        if not (self.finite and later.finite):
            return merged
        finite, gap = self.finite + later.finite, later.mean - self.mean
        return replace(
            merged,
            finite=finite,
            mean=self.mean + gap * later.finite / finite,
            squares=self.squares + later.squares + gap * gap * self.finite * later.finite / finite,
            low=min(self.low, later.low),
            high=max(self.high, later.high),
        )

    @property
    def sd(self) -> float:
        return math.sqrt(self.squares / (self.finite - 1)) if self.finite > 1 else math.nan


@dataclass(frozen=True)
class Inventory:
    rows: int
    variables: Mapping[str, Variable]
    contents: Mapping[str, Contents]
    unreadable: Mapping[str, str]
    """The error for each column that no model could use."""


def inventory(source: Source) -> Inventory:
    source.expect(source.names)
    variables, unreadable = {}, {}
    for name in source.names:
        try:
            variables[name] = source.variable(name)
        except SlopewiseError as error:
            unreadable[name] = str(error)
    if unreadable and not variables:
        raise SlopewiseError(next(iter(unreadable.values())))
    rows, contents = source.fold(list(variables), _summarise, _merge)
    return Inventory(rows, variables, contents, unreadable)


_Summary = tuple[int, dict[str, Contents]]


def _summarise(chunk: Chunk) -> _Summary:
    return chunk.size, {name: Contents.of(values) for name, values in chunk.columns.items()}


def _merge(earlier: _Summary, later: _Summary) -> _Summary:
    merged = {name: contents.merge(later[1][name]) for name, contents in earlier[1].items()}
    return earlier[0] + later[0], merged
