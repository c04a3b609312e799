"""Keys for groups and rows, and sums by key that merge when the keys are not known in advance."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from hashlib import blake2b

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.data import Coded, Values
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen


def require_exact(values: Floats, name: str) -> None:
    """Refuse numbers as names of groups where float64 may have merged some of them."""
    sizes = np.abs(values)
    if ((sizes >= 2**53) & (sizes < np.inf)).any():
        raise SlopewiseError(
            f"{quoted(name)} holds numbers too long to tell apart (past 2^53), so it cannot name "
            "groups. Give it shorter codes, or put a letter in front of each."
        )


class GroupKeys:
    """Gives each row a 64-bit key for its group that is the same in every chunk and process."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._last: tuple[tuple[str, ...], Ints] = (), np.empty(0, np.int64)

    def of(self, values: Values) -> Ints:
        if isinstance(values, Coded):
            return np.append(self.hashed(values.levels), 0).take(values.codes)
        require_exact(values, self.name)
        return (values + 0.0).view(np.int64)  # Adding zero turns -0.0 into 0.0.

    def hashed(self, levels: tuple[str, ...]) -> Ints:
        last, keys = self._last
        # Slabs of one column usually share their tuple of levels.
        if last is not levels:
            spelt = (level.encode(errors="surrogatepass") for level in levels)
            keys = np.frombuffer(
                b"".join(blake2b(s, digest_size=8).digest() for s in spelt), np.int64
            )
            self._last = levels, keys
        return keys


def distinct_keys(keys: Ints, limit: tuple[int, str] | None = None) -> tuple[Ints, Ints]:
    """Each key once, in ascending order, and each row's position among them."""
    distinct, group = np.unique(keys, return_inverse=True)
    if limit and len(distinct) > limit[0]:
        raise SlopewiseError(limit[1])
    return distinct, group


@frozen
class GroupSums:
    parts: tuple[tuple[Ints, Floats], ...]
    """Keys, and a matrix with one column of sums for each key. A key may recur in later parts."""
    limit: tuple[int, str] | None = None
    """The most groups that there may be, and the error if there are more."""

    @classmethod
    def of(
        cls, keys: Ints, matrix: Iterable[Floats], limit: tuple[int, str] | None = None
    ) -> GroupSums:
        distinct, group = distinct_keys(keys, limit)
        sums = np.array([np.bincount(group, row, len(distinct)) for row in matrix], float)
        return cls(((distinct, sums),), limit)

    def merge(self, other: GroupSums) -> GroupSums:
        merged = GroupSums(self.parts + other.parts, self.limit)
        # Compacting only once the backlog matches the first part keeps the total work linear.
        backlog = sum(len(keys) for keys, _ in merged.parts[1:])
        return merged._compacted() if backlog >= len(merged.parts[0][0]) else merged

    def _compacted(self) -> GroupSums:
        keys, sums = zip(*self.parts, strict=True)
        return GroupSums.of(np.concatenate(keys), np.concatenate(sums, axis=1), self.limit)

    def totals(self) -> tuple[Ints, Floats]:
        """Each key once, in ascending order, with its sums."""
        return (self if len(self.parts) == 1 else self._compacted()).parts[0]


@frozen
class SumsByCode:
    """Sums for groups that are numbered in advance. Rows wait until they are worth a table."""

    size: int
    table: Floats | None
    waiting: tuple[tuple[Ints, Floats], ...]

    @classmethod
    def of(cls, codes: Ints, matrix: Floats, size: int) -> SumsByCode:
        return cls(size, None, ((codes, matrix),))._settled()

    def merge(self, other: SumsByCode) -> SumsByCode:
        tables = [table for table in (self.table, other.table) if table is not None]
        table = reduce(np.add, tables) if tables else None
        return SumsByCode(self.size, table, self.waiting + other.waiting)._settled()

    def _settled(self) -> SumsByCode:
        few = sum(len(codes) for codes, _ in self.waiting) < 2 * self.size
        return self if few else SumsByCode(self.size, self.totals(), ())

    def totals(self) -> Floats:
        if not self.waiting:
            assert self.table is not None
            return self.table
        width = len(self.waiting[0][1])
        sums = np.zeros((width, self.size)) if self.table is None else self.table.copy()
        for place, own in enumerate(sums):
            for codes, matrix in self.waiting:
                np.add.at(own, codes, matrix[place])
        return sums


def mixed(keys: Ints) -> Ints:
    """Another 64-bit key for each, with no pattern that data could share."""
    bits = keys.view(np.uint64) + np.uint64(1)
    for _ in range(3):
        bits ^= bits >> np.uint64(32)
        bits *= np.uint64(0x9E3779B97F4A7C15)
    return bits.view(np.int64)


def lots(keys: Ints) -> Floats:
    """A number from 0 to 1 for each key."""
    return (mixed(keys).view(np.uint64) >> np.uint64(11)).view(np.int64) / 2.0**53
