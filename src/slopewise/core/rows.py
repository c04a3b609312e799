"""Which rows a model uses, and the fold over them that every pass shares."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import accumulate

import numpy as np

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.data import Chunk, Coded, Key, Lineage, Merge, Source, Summary, Values
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.core.groups import GroupKeys
from slopewise.core.limits import LARGEST_WEIGHT

SLAB_ROWS = 32_768


def is_missing(values: Values) -> Flags:
    return values.codes < 0 if isinstance(values, Coded) else np.isnan(values)


def as_floats(values: Values) -> Floats:
    """A column's numbers, or the numbers behind its levels."""
    if not isinstance(values, Coded):
        return values
    assert values.numbers is not None
    return np.append(values.numbers, np.nan).take(values.codes)


def on_common_levels(columns: Sequence[Coded]) -> list[Coded]:
    """The same categories, as positions in one tuple of levels."""
    first = columns[0]
    if all(column.levels == first.levels for column in columns):
        return list(columns)
    levels = tuple({level: None for column in columns for level in column.levels})
    positions = {level: position for position, level in enumerate(levels)}
    lookups = [np.array([*map(positions.get, column.levels), -1]) for column in columns]
    numbers = None
    if all(column.numbers is not None for column in columns if column.levels):
        numbers = np.empty(len(levels))
        for column, lookup in zip(columns, lookups, strict=True):
            numbers[lookup[:-1]] = column.numbers if column.levels else ()
    return [
        Coded(lookup.take(column.codes), levels, numbers)
        for column, lookup in zip(columns, lookups, strict=True)
    ]


@frozen
class Rows:
    """Some rows of a chunk, in order. A column is cut out only when it is asked for."""

    chunk: Chunk
    index: slice | Ints
    size: int
    frequencies: str | None = None
    """The column that says how many identical cases each row stands for."""

    @classmethod
    def of(
        cls,
        chunk: Chunk,
        kept: Flags | None = None,
        most: int = SLAB_ROWS,
        frequencies: str | None = None,
    ) -> list[Rows]:
        """The kept rows of a chunk, in pieces of nearly equal size."""
        index = None if kept is None else np.flatnonzero(kept)
        total = chunk.size if index is None else len(index)
        if not total:
            return []
        step = -(-total // -(-total // most))
        spans = [slice(start, min(start + step, total)) for start in range(0, total, step)]
        return [
            cls(chunk, span if index is None else index[span], span.stop - span.start, frequencies)
            for span in spans
        ]

    @classmethod
    def throughout(cls, chunk: Chunk) -> Rows:
        return cls(chunk, slice(0, chunk.size), chunk.size)

    @property
    def copies(self) -> Floats | None:
        """How many cases each row stands for, or None if each is one."""
        return as_floats(self.column(self.frequencies)) if self.frequencies else None

    @property
    def cases(self) -> int:
        return self.size if (copies := self.copies) is None else int(copies.sum())

    @property
    def positions(self) -> Ints:
        """Where each row stands in its chunk."""
        index = self.index
        return np.arange(index.start, index.stop) if isinstance(index, slice) else index

    def every(self, step: int) -> Rows:
        index = self.positions[::step]
        return replace(self, index=index, size=len(index))

    def where(self, wanted: Flags) -> Rows:
        index = np.flatnonzero(wanted)
        if not isinstance(self.index, slice):
            index = self.index.take(index)
        elif self.index.start:
            index += self.index.start
        return replace(self, index=index, size=len(index))

    def cut(self, names: Iterable[str]) -> Chunk:
        """Some columns of these rows, as a chunk that still knows where they came from."""
        chunk = self.chunk
        if self.size == chunk.size:
            return replace(chunk, columns={name: chunk.columns[name] for name in names})
        kept = chunk.lineage.kept[self.index] if chunk.lineage else self.positions
        column = self._filtering() if self.size > SLAB_ROWS else self.column
        columns = {name: column(name) for name in names}
        lineage = Lineage(chunk.span, kept, chunk.copies)
        return replace(chunk, columns=columns, size=self.size, lineage=lineage)

    def _filtering(self) -> Callable[[str], Values]:
        """As `column`. On long runs of numbers, Polars' filter takes a fifth of NumPy's time."""
        import polars as pl

        flags = np.zeros(self.chunk.size, bool)
        flags[self.index] = True
        wanted = pl.Series(flags)

        def column(name: str) -> Values:
            if isinstance(values := self.chunk.columns[name], Coded):
                return self.column(name)
            return pl.Series(values).filter(wanted).to_numpy()

        return column

    def column(self, name: str) -> Values:
        values = self.chunk.columns[name]
        if isinstance(values, Coded):
            return Coded(values.codes[self.index], values.levels, values.numbers)
        return values[self.index]

    def fill(self, name: str, out: Floats) -> None:
        """Write a numeric column into `out`, with no copy between."""
        values = as_floats(self.chunk.columns[name])
        if isinstance(self.index, slice):
            out[:] = values[self.index]
        else:
            # No index needs wrapping, but that mode is the quickest and writes straight to `out`.
            values.take(self.index, out=out, mode="wrap")

    def place(self, row: int) -> str:
        return self.chunk.place(int(self.positions[row]))


@frozen
class Tally:
    """How many rows there were, and why some were not used."""

    total: int
    incomplete: int = 0
    missing: Mapping[str, int] = field(default_factory=dict)
    """By variable. A row may be counted under several."""
    weightless: int = 0
    alone: int = 0

    @property
    def used(self) -> int:
        return self.total - self.incomplete - self.weightless - self.alone

    def merge(self, other: Tally) -> Tally:
        return Tally(
            self.total + other.total,
            self.incomplete + other.incomplete,
            Counter(self.missing) + Counter(other.missing),
            self.weightless + other.weightless,
            self.alone + other.alone,
        )


_Partial = tuple[list[Summary], Tally]
"""The summary of some chunks, unless none of their rows is used, and their tally."""


@frozen
class Screen:
    """The rule for using a row: complete in `names`, and of positive weight."""

    names: tuple[str, ...]
    weights: str | None = None
    trials: Callable[[Rows], Floats] | None = None
    """Counts the trials of a binomial row, since a row with none has no weight either."""
    only: tuple[GroupKeys, int] | None = None
    """The one group to look at. The others' rows are not even counted."""
    counted: bool = False
    """Whether the weights are counts of identical cases."""
    alone: Callable[[Rows], Flags] | None = None
    """Finds the rows that an absorbed effect would fit exactly, and that so say nothing."""

    @property
    def frequencies(self) -> str | None:
        return self.weights if self.counted else None

    def __call__(self, chunk: Chunk) -> tuple[Flags | None, Tally]:
        """Which rows are used, or None if all are."""
        dropped, inside = np.zeros(chunk.size, bool), None
        if self.only:
            keys, wanted = self.only
            inside = keys.of(chunk.columns[keys.name]) == wanted
            dropped = ~inside
        missing, others = {}, int(np.count_nonzero(dropped))
        for name in self.names:
            absent = is_missing(chunk.columns[name])
            if inside is not None:
                absent &= inside
            if count := int(np.count_nonzero(absent)):
                missing[name] = count
                dropped |= absent
        incomplete = int(np.count_nonzero(dropped))
        if self.weights:
            weights = as_floats(chunk.columns[self.weights])
            if (wrong := ((weights < 0) | (weights > LARGEST_WEIGHT)) & ~dropped).any():
                row = int(wrong.argmax())
                raise SlopewiseError(
                    f"The weights {quoted(self.weights)} hold {weights[row]:g} in "
                    f"{chunk.place(row)}. Weights cannot be negative, infinite or over "
                    f"{LARGEST_WEIGHT:g}."
                )
            dropped |= weights == 0
        if self.trials:
            dropped |= self.trials(Rows.throughout(chunk)) == 0
        unused = int(np.count_nonzero(dropped))
        if self.alone:
            dropped |= self.alone(Rows.throughout(chunk))
        alone = int(np.count_nonzero(dropped)) - unused
        tally = Tally(chunk.size - others, incomplete - others, missing, unused - incomplete, alone)
        return (~dropped if unused + alone else None), tally


@dataclass(eq=False)
class Selection:
    """The rows of a source that pass a screen."""

    source: Source
    screen: Screen
    whole: bool | None = field(default=None, init=False)
    """Whether every row passes, once a pass has shown it. Screening can then be skipped."""

    @classmethod
    def unscreened(cls, source: Source, names: Sequence[str]) -> Selection:
        selection = cls(source, Screen(tuple(names)))
        selection.whole = True
        return selection

    def fold(
        self,
        summarise: Callable[[Rows], Summary],
        merge: Merge[Summary],
        most: int = SLAB_ROWS,
        guarded: Collection[str] = (),
    ) -> tuple[Summary, Tally]:
        """Summarise the rows used, at most `most` at a time, and merge earlier with later.

        `summarise` raises an error on a missing value in a `guarded` column, so those columns
        need no screening until it has.
        """
        screen, whole = self.screen, self.whole
        others = tuple(name for name in screen.names if name not in guarded)
        lenient, hopeful = replace(screen, names=others), bool(guarded) and whole is None

        def summarised(chunk: Chunk, kept: Flags | None, tally: Tally) -> _Partial[Summary]:
            pieces = Rows.of(chunk, kept, most, screen.frequencies)
            # Values that are not finite are looked for and named, so NumPy need not warn of them.
            with np.errstate(all="ignore"):
                return ([reduce(merge, map(summarise, pieces))] if pieces else []), tally

        def of_chunk(chunk: Chunk) -> _Partial[Summary]:
            nonlocal hopeful
            if hopeful:
                with suppress(SlopewiseError):
                    if lenient(chunk)[0] is None:
                        return summarised(chunk, None, Tally(chunk.size))
                hopeful = False  # Threads may race here, since either way gives the same.
            return summarised(chunk, *((None, Tally(chunk.size)) if whole else screen(chunk)))

        def joined(first: _Partial[Summary], second: _Partial[Summary]) -> _Partial[Summary]:
            both = first[0] + second[0]
            return ([reduce(merge, both)] if both else []), first[1].merge(second[1])

        summaries, tally = self.source.fold(screen.names, of_chunk, joined)
        if not summaries:
            raise SlopewiseError(_why_no_rows(tally))
        self.whole = tally.used == tally.total and not screen.only
        return summaries[0], tally

    def positions(self) -> Ints:
        """The place in the user's data, from 0, of each row used."""
        screen = Screen(()) if self.whole else self.screen

        def used(chunk: Chunk) -> list[tuple[Ints, int]]:
            kept, _ = screen(chunk)
            index = np.arange(chunk.size) if kept is None else np.flatnonzero(kept)
            return [(chunk.origins(index) - chunk.start, chunk.span)]

        places, spans = zip(*self.source.fold(self.screen.names, used, list.__add__), strict=True)
        starts = accumulate(spans, initial=0)
        return np.concatenate([own + start for own, start in zip(places, starts, strict=False)])


def part_starts(source: Source, names: Sequence[str]) -> dict[str | None, int]:
    """How many of the user's rows come before each part. A count reads the columns named."""
    if not source.parted:
        return {}
    spans = source.fold(names, lambda chunk: {chunk.part: chunk.span}, added)
    return dict(zip(spans, accumulate(spans.values(), initial=0), strict=False))


def added(earlier: Mapping[Key, int], later: Mapping[Key, int]) -> dict[Key, int]:
    """Merge counts, keeping their order and their zeros."""
    return {**earlier, **{key: earlier.get(key, 0) + count for key, count in later.items()}}


def _why_no_rows(tally: Tally) -> str:
    if not tally.total:
        return "The data have no rows."
    if tally.weightless:
        return "There are no rows to fit: every complete row has a weight of zero."
    worst = sorted(tally.missing.items(), key=lambda item: -item[1])[:5]
    causes = ", ".join(f"{quoted(name)} is missing in {count:,}" for name, count in worst)
    return (
        f"There are no complete rows to fit. Of {tally.total:,} rows, {causes}. "
        "Leave out the variable with the most missing values."
    )
