"""Sums by group, with the groups on the last axis."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.frozen import frozen

Columns: TypeAlias = Floats | Sequence[Floats]
_SHORTEST_RUNS = 8
_SMALL_TABLE = 2**19


@frozen(eq=False)
class Pool:
    """Which of `size` groups each of some things belongs to."""

    codes: Ints
    size: int
    starts: Ints | None = None
    """Where each group begins, if the things come in order and in long runs."""

    @classmethod
    def of(cls, codes: Ints, size: int) -> Pool:
        codes = codes.astype(np.intp, copy=False)
        changes = codes[1:] != codes[:-1]
        if (np.count_nonzero(changes) + 1) * _SHORTEST_RUNS <= len(codes):
            starts = np.append(0, np.flatnonzero(changes) + 1)
            if (np.diff(codes[starts]) > 0).all():
                return cls(codes, size, starts)
        return cls(codes, size)

    def spread(self, values: Floats) -> Floats:
        """For each thing, its group's values."""
        return values.take(self.codes, axis=-1)

    def sums(self, values: Floats) -> Floats:
        sums = np.zeros((*values.shape[:-1], self.size), values.dtype)
        if self.starts is not None:
            sums[..., self.codes[self.starts]] = np.add.reduceat(values, self.starts, axis=-1)
        elif values.size:
            rows = values.reshape(-1, len(self.codes))
            for out, row in zip(sums.reshape(-1, self.size), rows, strict=True):
                np.add.at(out, self.codes, row)
        return sums

    def products(self, left: Columns, right: Columns) -> Floats:
        """Each group's `left · right'`."""
        products, both = (
            np.empty((len(left), len(right), self.size)),
            np.empty((len(self.codes), 2)),
        )
        every = product(range(len(left)), range(len(right)))
        cells = [(i, j) for i, j in every if i <= j or left is not right]
        if len(cells) % 2:
            i, j = cells.pop()
            products[i, j] = self.sums(left[i] * right[j])
        # Adding by group holds the GIL, and as a complex number two sums cost little more than one.
        for first, second in zip(cells[::2], cells[1::2], strict=True):
            for (i, j), out in zip((first, second), both.T, strict=True):
                np.multiply(left[i], right[j], out=out)
            sums = self.sums(both.view(complex)[:, 0])
            products[first], products[second] = sums.real, sums.imag
        for i, j in cells if left is right else ():
            products[j, i] = products[i, j]
        return products

    def mergeable(self, left: Columns, right: Columns) -> Floats | _Waiting:
        """As `products`, at a cost that follows the rows even where their table is far larger."""
        waiting = _Waiting((len(left), len(right), self.size), None, ((self.codes, left, right),))
        return self.products(left, right) if waiting.worth_a_table else waiting


@frozen
class _Waiting:
    """Rows that are not yet in the table of their products. As an array, it is the whole table."""

    shape: tuple[int, int, int]
    table: Floats | None
    parts: tuple[tuple[Ints, Columns, Columns], ...]

    @property
    def worth_a_table(self) -> bool:
        held = sum(len(codes) for codes, _, _ in self.parts) * sum(self.shape[:2])
        return math.prod(self.shape) <= max(held, _SMALL_TABLE)

    def merge(self, other: Floats | _Waiting) -> _Waiting:
        later = other if isinstance(other, _Waiting) else _Waiting(self.shape, other, ())
        tables = [table for table in (self.table, later.table) if table is not None]
        both = _Waiting(
            self.shape, reduce(np.add, tables) if tables else None, self.parts + later.parts
        )
        return _Waiting(self.shape, np.asarray(both), ()) if both.worth_a_table else both

    def __array__(self, *_: Any, **__: Any) -> Floats:
        if not self.parts:
            assert self.table is not None
            return self.table
        codes, *sides = zip(*self.parts, strict=True)
        left, right = ([*map(np.concatenate, zip(*side, strict=True))] for side in sides)
        table = Pool.of(np.concatenate(codes), self.shape[-1]).products(left, right)
        return table if self.table is None else np.add(table, self.table, out=table)
