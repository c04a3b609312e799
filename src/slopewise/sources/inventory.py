"""Summarise every column of a source in one pass, to show how it was read."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import field, replace

import numpy as np

from slopewise.core.data import Chunk, Coded, Source, Values, Variable, merge_each
from slopewise.core.errors import SlopewiseError
from slopewise.core.frozen import frozen

MOST_LEVELS = 1000
"""Past this many, levels are no longer counted, which bounds the memory used."""


@frozen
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
        counts, finite = self.counts, self.finite + later.finite
        if len(counts) <= MOST_LEVELS:
            counts = Counter(counts) + Counter(later.counts)
        mean, squares = self.mean if self.finite else later.mean, self.squares + later.squares
        if self.finite and later.finite:
            gap = later.mean - self.mean
            mean += gap * later.finite / finite
            squares += gap * gap * self.finite * later.finite / finite
        low, high = float(np.fmin(self.low, later.low)), float(np.fmax(self.high, later.high))
        missing, infinite = self.missing + later.missing, self.infinite + later.infinite
        return Contents(missing, infinite, finite, mean, squares, low, high, counts)

    @property
    def sd(self) -> float:
        return math.sqrt(self.squares / (self.finite - 1)) if self.finite > 1 else math.nan


@frozen
class Inventory:
    rows: int
    variables: Mapping[str, Variable]
    contents: Mapping[str, Contents]
    unreadable: Mapping[str, str]
    """The error for each column that no model could use."""

    def merge(self, later: Inventory) -> Inventory:
        contents = merge_each(self.contents, later.contents)
        return replace(self, rows=self.rows + later.rows, contents=contents)


def inventory(source: Source, names: Sequence[str]) -> Inventory:
    source.expect(names)
    blank = unfilled(source, names)

    def summarise(chunk: Chunk) -> Inventory:
        contents = {name: Contents.of(values) for name, values in chunk.columns.items()}
        return replace(blank, rows=chunk.size, contents=contents)

    return source.fold(list(blank.variables), summarise, Inventory.merge)


def unfilled(source: Source, names: Sequence[str]) -> Inventory:
    """The types of some columns, with none of their rows."""
    variables, unreadable = {}, {}
    for name in names:
        try:
            variables[name] = source.variable(name)
        except SlopewiseError as error:
            unreadable[name] = str(error)
    if unreadable and not variables:
        raise SlopewiseError(next(iter(unreadable.values())))
    return Inventory(0, variables, {}, unreadable)
