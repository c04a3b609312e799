"""Each group's rows, fetched for many groups in one pass so that their fits need no more."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.data import Chunk, Coded, Merge, Summary, Values
from slopewise.core.groups import GroupKeys
from slopewise.core.rows import SLAB_ROWS, Rows, Selection, Tally, on_common_levels
from slopewise.models.groups.roster import Roster
from slopewise.models.passes.sample import Sample

_FEW_LEVELS = 100
_HELD_CELLS = 8_000_000
"""About how many values are in memory at once. A larger group is read again for each pass."""


def one_group(sample: Sample, by: str, key: int) -> Sample:
    screen = replace(sample.selection.screen, only=(GroupKeys(by), key))
    return replace(sample, selection=replace(sample.selection, screen=screen))


@dataclass(eq=False, kw_only=True)
class _Held(Selection):
    """A selection whose rows have been screened and kept."""

    rows: Chunk

    def fold(
        self,
        summarise: Callable[[Rows], Summary],
        merge: Merge[Summary],
        most: int = SLAB_ROWS,
        guarded: Collection[str] = (),
    ) -> tuple[Summary, Tally]:
        pieces = Rows.of(self.rows, None, most, self.screen.frequencies)
        with np.errstate(all="ignore"):
            return reduce(merge, map(summarise, pieces)), Tally(self.rows.size)


def each_group(sample: Sample, roster: Roster) -> Iterator[Sample]:
    """Each group's rows in turn. One pass fetches those of as many groups as there is room for."""
    selection, by = sample.selection, roster.by.name
    room = 0 if selection.source.remote else _HELD_CELLS // len(selection.screen.names)
    sizes = roster.n if not selection.screen.counted else _sizes(selection, roster)
    start, ends = 0, np.cumsum(sizes)
    while start < len(sizes):
        stop = int(np.searchsorted(ends, ends[start] - sizes[start] + room, "right"))
        held = _fetched(selection, by, roster.keys[start:stop]) if stop > start else {}
        for key in roster.keys[start : (start := max(stop, start + 1))].tolist():
            own = one_group(sample, by, key)
            if held:
                kept = _Held(selection.source, own.selection.screen, rows=held[key])
                own = replace(own, selection=kept)
            yield own


def _sizes(selection: Selection, roster: Roster) -> Floats:
    """The rows of each group, where they are fewer than its cases."""
    screen = replace(selection.screen, counted=False)
    return Roster.counted(replace(selection, screen=screen), roster.by).n


def _fetched(selection: Selection, by: str, wanted: Ints) -> dict[int, Chunk]:
    wanted = np.sort(wanted)
    pick = partial(_picked, GroupKeys(by), selection.screen.names, wanted)
    places, pieces = zip(*selection.fold(pick, list.__add__, 4 * SLAB_ROWS)[0], strict=True)
    every = np.concatenate(places)
    order = np.argsort(every, kind="stable")
    whole = Chunk({name: _joined([p[name] for p in pieces]) for name in pieces[0]}, len(order))
    ends = np.bincount(every, minlength=len(wanted)).cumsum()
    groups = (Rows(whole, own, len(own)) for own in np.split(order, ends[:-1]))
    return {
        key: Chunk({name: _own_levels(rows.column(name)) for name in whole.columns}, rows.size)
        for key, rows in zip(wanted.tolist(), groups, strict=True)
    }


def _picked(
    group_keys: GroupKeys, names: Sequence[str], wanted: Ints, rows: Rows
) -> list[tuple[Ints, Mapping[str, Values]]]:
    """The rows of the wanted groups, and each one's place among those."""
    keys = group_keys.of(rows.column(group_keys.name))
    places = wanted.searchsorted(keys)
    if not (chosen := wanted.take(places, mode="clip") == keys).all():
        rows, places = rows.where(chosen), places[chosen]
    columns = {name: _own_levels(rows.column(name)) for name in names}
    # Small whole numbers are sorted several times as quickly.
    return [(places.astype(np.min_scalar_type(len(wanted))), columns)]


def _own_levels(values: Values) -> Values:
    """Without the levels of other rows, where those are many, since each costs time in a pass."""
    if not isinstance(values, Coded) or len(values.levels) <= _FEW_LEVELS:
        return values
    used, codes = np.unique(values.codes, return_inverse=True)
    numbers = None if values.numbers is None else values.numbers[used]
    return Coded(codes, tuple(values.levels[code] for code in used.tolist()), numbers)


def _joined(pieces: Sequence[Any]) -> Values:
    """Pieces of one column with no missing values, whose levels may differ."""
    if not isinstance(pieces[0], Coded):
        return np.concatenate(pieces)
    common = on_common_levels(pieces)
    return replace(common[0], codes=np.concatenate([piece.codes for piece in common]))
