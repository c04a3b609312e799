"""Sums by group, mergeable when the groups are not known in advance."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from slopewise.core.arrays import Floats, Ints


@dataclass(frozen=True)
class GroupSums:
    parts: tuple[tuple[Ints, Floats], ...]
    """Keys, and a matrix with one column of sums for each key. A key may recur in later parts."""

    @classmethod
    def of(cls, keys: Ints, matrix: Iterable[Floats]) -> GroupSums:
        distinct, group = np.unique(keys, return_inverse=True)
        sums = np.array([np.bincount(group, row, len(distinct)) for row in matrix], float)
        return cls(((distinct, sums),))

    def merge(self, other: GroupSums) -> GroupSums:
        merged = GroupSums(self.parts + other.parts)
        # Compacting only once the backlog matches the first part keeps the total work linear.
        backlog = sum(len(keys) for keys, _ in merged.parts[1:])
        return merged._compacted() if backlog >= len(merged.parts[0][0]) else merged

    def _compacted(self) -> GroupSums:
        keys, sums = zip(*self.parts, strict=True)
        return GroupSums.of(np.concatenate(keys), np.concatenate(sums, axis=1))

    def totals(self) -> tuple[Ints, Floats]:
        """Each key once, in ascending order, with its sums."""
        return (self if len(self.parts) == 1 else self._compacted()).parts[0]
