"""Groups of rows, of which there may be far more than a factor could have levels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field, replace
from functools import cached_property, partial
from itertools import compress, count, repeat
from typing import Any

import numpy as np

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.data import Coded, Values, Variable, merge_each
from slopewise.core.frozen import frozen
from slopewise.core.groups import GroupKeys, SumsByCode, lots, require_exact
from slopewise.core.rows import Rows, Selection
from slopewise.formula.levels import date_label, english_order, level_label

_LONG_RUN = 1_000_000


@frozen(eq=False)
class Numbers:
    """Distinct numbers in ascending order, and the place of any number among them."""

    values: Floats

    @cached_property
    def _table(self) -> Ints | None:
        """Whole numbers that lie close together are looked up, which is far quicker."""
        steps = self.values - self.values[0]
        if not steps[-1] < 8 * len(steps) + 10_000 or (self.values % 1).any():
            return None
        table = np.full(int(steps[-1]) + 3, -1)
        table[steps.astype(np.intp) + 1] = np.arange(len(steps))
        return table

    def places(self, values: Floats) -> Ints:
        if self._table is None:
            places = np.searchsorted(self.values, values).clip(max=len(self.values) - 1)
            return np.where(self.values.take(places) == values, places, -1)
        shifted = values - (self.values[0] - 1)
        with np.errstate(invalid="ignore"):
            steps = shifted.astype(np.intp)
        found: Ints = self._table.take(steps, mode="clip")
        found[steps != shifted] = -1
        return found


@frozen(eq=False)
class Members:
    """The values that one column has in the rows fitted, in the order of a factor's levels."""

    variable: Variable
    values: Numbers | dict[str, int]
    _last: list[Any] = field(default_factory=lambda: [((), np.array([-1]))])

    @classmethod
    def of(cls, variable: Variable, seen: _Seen) -> Members:
        if not seen.texts:
            return cls(variable, Numbers(seen.distinct()))
        (first, met), *others = seen.texts
        if first.levels is variable.levels and not others:
            places = dict(zip(compress(first.levels, met.tolist()), count()))
            lookup = np.append(np.where(met, met.cumsum() - 1, -1), -1)
            return cls(variable, places, [(first.levels, lookup)])
        if (numbers := seen.labels).keys() <= set(variable.levels or ()):
            order = [label for label in variable.levels or () if label in numbers]
        else:
            order = sorted(numbers, key=english_order)
            order = [
                order[i] for i in np.argsort([numbers[label] for label in order], kind="stable")
            ]
        return cls(variable, dict(zip(order, range(len(order)), strict=True)))

    def __len__(self) -> int:
        return len(self.values.values if isinstance(self.values, Numbers) else self.values)

    @property
    def labels(self) -> list[str]:
        if not isinstance(self.values, Numbers):
            return list(self.values)
        spell = date_label if self.variable.kind == "date" else level_label
        return list(map(spell, self.values.values.tolist()))

    def places(self, column: Values) -> Ints:
        if isinstance(self.values, Numbers):
            assert not isinstance(column, Coded)
            return self.values.places(column)
        assert isinstance(column, Coded)
        levels, lookup = self._last[0]
        # Slabs of one column usually share their tuple of levels.
        if levels is not column.levels:
            known = map(self.values.get, column.levels, repeat(-1))
            lookup = np.append(np.fromiter(known, np.intp, len(column.levels)), -1)
            self._last[0] = column.levels, lookup
        places: Ints = lookup.take(column.codes)
        return places


@frozen(eq=False)
class Grouping:
    """The combinations of some columns' values that have rows."""

    name: str
    members: Sequence[Members]
    cells: Numbers | None = None
    """Which of all the combinations are groups, unless every one is."""

    def __len__(self) -> int:
        return len(self.members[0]) if self.cells is None else len(self.cells.values)

    @property
    def variables(self) -> list[str]:
        return [each.variable.name for each in self.members]

    def _cells(self, rows: Rows) -> Ints:
        cells, *others = (each.places(rows.column(each.variable.name)) for each in self.members)
        for each, places in zip(self.members[1:], others, strict=True):
            cells = np.where((cells < 0) | (places < 0), -1, cells * len(each) + places)
        return cells

    def codes(self, rows: Rows) -> Ints:
        """Each row's group, or -1 if its values are those of none."""
        cells = self._cells(rows)
        return cells if self.cells is None else self.cells.places(cells.astype(float))

    @cached_property
    def labels(self) -> list[str]:
        if self.cells is None:
            return self.members[0].labels
        places = np.unravel_index(self.cells.values.astype(np.intp), [*map(len, self.members)])
        own = [
            np.array(each.labels, object)[at] for each, at in zip(self.members, places, strict=True)
        ]
        return list(map(":".join, zip(*own, strict=True)))


@frozen
class _Seen:
    numbers: tuple[Floats, ...]
    texts: tuple[tuple[Coded, Flags], ...] = ()
    """Columns with no rows, and which of their levels were met."""

    @classmethod
    def of(cls, column: Values, name: str) -> _Seen:
        if not isinstance(column, Coded):
            distinct = _distinct(column)
            require_exact(distinct, name)
            return cls((distinct,))
        met = np.zeros(len(column.levels), bool)
        met[column.codes] = True
        return cls((), ((replace(column, codes=column.codes[:0].copy()), met),))

    def merge(self, other: _Seen) -> _Seen:
        both = _Seen(self.numbers + other.numbers, self.texts + other.texts)
        if len(both.texts) == 2 and self.texts[0][0].levels is other.texts[0][0].levels:
            return _Seen((), ((self.texts[0][0], self.texts[0][1] | other.texts[0][1]),))
        # Compacting only once the backlog matches the first part keeps the total work linear.
        sizes = [*map(len, both.numbers), *(len(met) for _, met in both.texts)]
        return both._compacted() if sum(sizes[1:]) >= sizes[0] else both

    def _compacted(self) -> _Seen:
        if self.numbers:
            return _Seen((self.distinct(),))
        labels = self.labels
        column = Coded(np.empty(0, np.intp), tuple(labels), np.array([*labels.values()]))
        return _Seen((), ((column, np.ones(len(labels), bool)),))

    @property
    def labels(self) -> dict[str, float]:
        """With the number behind each, or NaN."""
        found: dict[str, float] = {}
        for column, met in self.texts:
            numbers = np.full(len(met), np.nan) if column.numbers is None else column.numbers
            found.update(
                zip(compress(column.levels, met.tolist()), numbers[met].tolist(), strict=True)
            )
        return found

    def distinct(self) -> Floats:
        return _distinct(np.concatenate(self.numbers))


def _distinct(values: Floats) -> Floats:
    """In ascending order. Whole numbers that lie close together need no sorting."""
    low = values.min()
    if (span := values.max() - low) < 8 * len(values) and low % 1 == 0:
        shifted = values - low
        if ((steps := shifted.astype(np.intp)) == shifted).all():
            seen = np.zeros(int(span) + 1, bool)
            seen[steps] = True
            found: Floats = np.flatnonzero(seen) + low
            return found
    return np.unique(values + 0.0)


def find_groupings(wanted: dict[str, Sequence[Variable]], rows: Selection) -> dict[str, Grouping]:
    """Each takes the columns whose combinations make its groups."""
    variables = {variable.name: variable for own in wanted.values() for variable in own}
    seen = rows.fold(partial(_values, list(variables)), merge_each, _LONG_RUN)[0]
    members = {name: Members.of(variable, seen[name]) for name, variable in variables.items()}
    found = {name: Grouping(name, [members[v.name] for v in own]) for name, own in wanted.items()}
    if crossed := [each for each in found.values() if len(each.members) > 1]:
        seen = rows.fold(partial(_combinations, crossed), merge_each, _LONG_RUN)[0]
        found |= {g.name: replace(g, cells=Numbers(seen[g.name].distinct())) for g in crossed}
    return found


def cases_in(groupings: Sequence[Grouping], rows: Selection) -> list[Floats]:
    counts = rows.fold(partial(_counts, groupings), merge_each, _LONG_RUN // 8)[0]
    return [counts[each.name].totals()[0] for each in groupings]


def _values(names: Sequence[str], rows: Rows) -> dict[str, _Seen]:
    return {name: _Seen.of(rows.column(name), name) for name in names}


def _combinations(groupings: Sequence[Grouping], rows: Rows) -> dict[str, _Seen]:
    return {each.name: _Seen.of(each._cells(rows).astype(float), each.name) for each in groupings}


def _counts(groupings: Sequence[Grouping], rows: Rows) -> dict[str, SumsByCode]:
    cases = np.ones(rows.size) if (copies := rows.copies) is None else copies
    return {
        each.name: SumsByCode.of(each.codes(rows), cases[None], len(each)) for each in groupings
    }


def keys_of(groups: Grouping | GroupKeys, rows: Rows) -> Ints:
    return (
        groups.codes(rows) if isinstance(groups, Grouping) else groups.of(rows.column(groups.name))
    )


def nested(rows: Selection, pairs: Sequence[tuple[Grouping, Grouping | GroupKeys]]) -> list[bool]:
    """For each pair, whether every group of the first lies within one of the second."""
    sums = rows.fold(partial(_lots, pairs), merge_each, _LONG_RUN // 8)[0]
    tables = (each.totals() for each in sums.values())
    return [bool((n * squares - total**2 <= 1e-12 * n**2).all()) for n, total, squares in tables]


def _lots(
    pairs: Sequence[tuple[Grouping, Grouping | GroupKeys]], rows: Rows
) -> dict[int, SumsByCode]:
    """A number for each outer group, which varies within an inner one unless that lies in one."""
    found = {}
    for i, (inner, outer) in enumerate(pairs):
        found[i] = SumsByCode.of(
            inner.codes(rows), lots(keys_of(outer, rows)) ** np.arange(3)[:, None], len(inner)
        )
    return found
