"""Which groups there are, in what order, and how large."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.data import Coded, Values, Variable
from slopewise.core.frozen import frozen
from slopewise.core.groups import GroupKeys, GroupSums
from slopewise.core.rows import Rows, Selection, Tally
from slopewise.formula.levels import date_label, english_order


@frozen
class SumsByGroup:
    sums: GroupSums
    levels: tuple[tuple[str, ...], ...]
    """Those that the keys were made from, unless they are the bits of numbers."""

    @classmethod
    def of(cls, sums: GroupSums, column: Values) -> SumsByGroup:
        return cls(sums, (column.levels,) if isinstance(column, Coded) else ())

    def merge(self, other: SumsByGroup) -> SumsByGroup:
        new = (levels for levels in other.levels if all(levels is not old for old in self.levels))
        return SumsByGroup(self.sums.merge(other.sums), (*self.levels, *new))


@frozen(eq=False)
class Roster:
    """The groups that have rows, in the order that tables show them."""

    by: Variable
    groups: list[Any]
    keys: Ints
    order: Ints
    """Where each stands among the keys in ascending order."""
    n: Floats
    tally: Tally

    @classmethod
    def of(cls, by: Variable, found: SumsByGroup, tally: Tally) -> Roster:
        """The first of each group's sums counts its cases."""
        keys, sums = found.sums.totals()
        if found.levels:
            hashed = GroupKeys(by.name).hashed
            labels = {
                key: level
                for levels in found.levels
                for key, level in zip(hashed(levels).tolist(), levels, strict=True)
            }
            names = [labels[key] for key in keys.tolist()]
            declared = {level: place for place, level in enumerate(by.levels or ())}
            ranks: list[Any] = [declared[n] if declared else english_order(n) for n in names]
            order = np.array(sorted(range(len(names)), key=ranks.__getitem__))
            groups: list[Any] = [names[place] for place in order]
        else:
            order = np.argsort(numbers := keys.view(np.float64))
            groups = numbers[order].tolist()
            if by.kind == "date":
                groups = list(map(date_label, groups))
            elif all(value.is_integer() for value in groups):
                groups = list(map(int, groups))
        return cls(by, groups, keys[order], order, sums[0][order], tally)

    @classmethod
    def counted(cls, selection: Selection, by: Variable) -> Roster:
        return cls.of(by, *selection.fold(partial(_count, GroupKeys(by.name)), SumsByGroup.merge))


def _count(keys: GroupKeys, rows: Rows) -> SumsByGroup:
    column, copies = rows.column(keys.name), rows.copies
    sums = GroupSums.of(keys.of(column), [np.ones(rows.size) if copies is None else copies])
    return SumsByGroup.of(sums, column)
