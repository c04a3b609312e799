"""What some columns hold in each group of others."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.core.data import Chunk, Coded, Source, Variable, merge_each
from slopewise.core.errors import SlopewiseError, listed
from slopewise.core.frozen import frozen
from slopewise.core.rows import Rows, Screen, as_floats
from slopewise.formula.levels import Levels, categorised
from slopewise.sources.inventory import Contents, Inventory, unfilled

MOST_GROUPS = 1000
_Labels = tuple[str, ...]


@frozen
class Breakdown:
    by: Sequence[str]
    groups: Mapping[_Labels, Inventory]
    """In the order that a model gives the levels, with the last column of `by` varying fastest."""
    ungrouped: int
    """The rows that lack a value of `by`."""


@frozen
class _Split:
    groups: Mapping[_Labels, Inventory]
    levels: Mapping[str, Levels]
    ungrouped: int

    def merge(self, later: _Split) -> _Split:
        groups = dict(self.groups)
        for labels, own in later.groups.items():
            groups[labels] = groups[labels].merge(own) if labels in groups else own
        _require_few(len(groups), list(self.levels))
        return _Split(
            groups, merge_each(self.levels, later.levels), self.ungrouped + later.ungrouped
        )


def break_down(source: Source, names: Sequence[str], by: Sequence[str]) -> Breakdown:
    source.expect([*names, *by])
    source = source.with_codes(by)
    keys, blank = [source.variable(name) for name in by], unfilled(source, names)
    for key in (key for key in keys if key.problem):
        raise SlopewiseError(key.problem)
    found = source.fold([*blank.variables, *by], partial(_split, keys, blank), _Split.merge)
    if not found.groups:
        raise SlopewiseError(f"No row has a value of {listed(by)}, so there are no groups.")
    orders = [found.levels[key.name].ordered(key.levels) for key in keys]
    ordered = sorted(found.groups, key=lambda labels: [*map(Levels.find, orders, labels)])
    return Breakdown(by, {labels: found.groups[labels] for labels in ordered}, found.ungrouped)


def _split(keys: Sequence[Variable], blank: Inventory, chunk: Chunk) -> _Split:
    kept, tally = Screen(tuple(key.name for key in keys))(chunk)
    rows = Rows.throughout(chunk) if kept is None else Rows.throughout(chunk).where(kept)
    coded = {key.name: _categories(rows, key) for key in keys}
    cells = np.zeros(rows.size, np.intp)
    for column in coded.values():
        cells = np.unique(cells * len(column.levels) + column.codes, return_inverse=True)[1]
    counts, order = np.bincount(cells), np.argsort(cells, kind="stable")
    _require_few(len(counts), list(coded))
    groups = {}
    for own in np.split(order, np.cumsum(counts))[:-1]:
        labels = tuple(column.levels[column.codes[own[0]]] for column in coded.values())
        members = Rows(chunk, rows.positions[own], len(own))
        contents = {name: Contents.of(members.column(name)) for name in blank.variables}
        groups[labels] = replace(blank, rows=len(own), contents=contents)
    levels = {name: Levels.of(column, name, None) for name, column in coded.items()}
    return _Split(groups, levels, tally.incomplete)


def _categories(rows: Rows, key: Variable) -> Coded:
    if isinstance(values := rows.column(key.name), Coded):
        return values
    if np.isinf(values).any():
        raise SlopewiseError(f"{listed([key.name])} holds an infinite value, which names no group.")
    _require_few(len(np.unique(values)), [key.name])
    return categorised(as_floats(values), key.name, key.kind == "date")


def _require_few(groups: int, by: Sequence[str]) -> None:
    if groups > MOST_GROUPS:
        raise SlopewiseError(
            f"There are more than {MOST_GROUPS:,} groups of {listed(by)}, which is the limit for "
            "a description. Choose a column with fewer values."
        )
