"""Sums by group, with the groups on the last axis."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.groups import GroupSums, distinct_keys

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

    def sums(self, values: Floats, zeros: Floats | None = None) -> Floats:
        sums = np.zeros((*values.shape[:-1], self.size)) if zeros is None else zeros
        if self.starts is not None:
            sums[..., self.codes[self.starts]] = np.add.reduceat(values, self.starts, axis=-1)
        elif values.size:
            rows = values.reshape(-1, len(self.codes))
            for out, row in zip(sums.reshape(-1, self.size), rows, strict=True):
                np.add.at(out, self.codes, row)
        return sums

    def products(self, left: Floats, right: Floats) -> Floats:
        """Each group's `left · right'`."""
        products = np.zeros((len(left), len(right), self.size))
        for row, zeros in zip(left, products, strict=True):
            self.sums(row * right, zeros)
        return products

    def mergeable(self, left: Floats, right: Floats) -> Floats | _Some:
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
