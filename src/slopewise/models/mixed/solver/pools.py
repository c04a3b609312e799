"""Sums by group, with the groups on the last axis."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.groups import GroupSums, distinct_keys

Columns: TypeAlias = Floats | Sequence[Floats]
_SHORTEST_RUNS = 8
_MANY_GROUPS = 32_768


@dataclass(frozen=True, eq=False)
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

    def mergeable(self, left: Columns, right: Columns) -> Floats | _Some:
        """As `products`, at a cost that follows the rows even where the groups are far more."""
        if self.size <= max(_MANY_GROUPS, len(self.codes)):
            return self.products(left, right)
        present, codes = distinct_keys(self.codes)
        sums = Pool.of(codes, len(present)).products(left, right).reshape(-1, len(present))
        return _Some(GroupSums(((present, sums),)), (len(left), len(right), self.size))


@dataclass(frozen=True)
class _Some:
    """The sums of some of the groups. As an array, it has zeros for the others."""

    sums: GroupSums
    shape: tuple[int, ...]

    def merge(self, other: Floats | _Some) -> Floats | _Some:
        if isinstance(other, _Some):
            return _Some(self.sums.merge(other.sums), self.shape)
        return other + self

    def __array__(self, *_: Any, **__: Any) -> Floats:
        present, sums = self.sums.totals()
        whole = np.zeros(self.shape)
        whole.reshape(len(sums), -1)[:, present] = sums
        return whole
