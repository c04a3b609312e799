"""A source that is read a batch at a time, here or on a cluster, in bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from threading import RLock
from typing import Protocol

from slopewise.core.data import Chunk, Coded, Summary, Variable
from slopewise.core.errors import SlopewiseError, listed, quoted
from slopewise.core.progress import progress
from slopewise.sources.base import BaseSource, Provenance, chunks_of, fold_in_order
from slopewise.sources.column import Column
from slopewise.sources.judging import Reading, judge
from slopewise.sources.options import Conventions
from slopewise.sources.parts import Batch, Part
from slopewise.sources.survey import Survey, survey

KEPT_BYTES = 200 * 2**20
"""Columns that fit in this much memory are read only once."""


class Cluster(Protocol):
    def map(self, task: Callable[[Part], Summary], names: Sequence[str]) -> Iterable[Summary]:
        """Run a task on every part, and give the results in order."""


@dataclass(frozen=True)
class Scan:
    """What one pass reads from each part."""

    names: tuple[str, ...]
    readings: Mapping[str, Reading]
    """For those columns whose type is settled."""
    several_parts: bool

    def batches(self, part: Part) -> Iterator[Batch]:
        as_text = {name for name, reading in self.readings.items() if reading.needs_text}
        start, name = 0, part.name if self.several_parts else None
        for batch in part.batches(self.names, as_text):
            yield self.converted(replace(batch, start=start, part=name))
            start += batch.size

    def converted(self, batch: Batch) -> Batch:
        converted = {n: reading.column(batch.columns[n]) for n, reading in self.readings.items()}
        return replace(batch, columns={**batch.columns, **converted})

    def fold(
        self,
        summarise: Callable[[Batch], Summary],
        merge: Callable[[Summary, Summary], Summary],
        part: Part,
    ) -> Summary:
        return fold_in_order(self.batches(part), summarise, merge)


class StreamSource(BaseSource):
    def __init__(
        self,
        parts: Sequence[Part],
        provenance: Provenance,
        conventions: Conventions,
        cluster: Cluster | None = None,
    ) -> None:
        first = parts[0].headers
        known = set(first)
        later = dict.fromkeys(h for part in parts[1:] for h in part.headers if h not in known)
        super().__init__([*first, *later], provenance)
        self._parts = parts
        self._conventions = conventions
        self._cluster = cluster
        self._lock = RLock()
        self._expected: list[str] | None = None
        self._readings: dict[str, Reading] = {}
        self._kept: list[Batch] = []
        self._too_large: frozenset[str] | None = None
        self._size: int | None = None

    def expect(self, names: Iterable[str]) -> None:
        found = (self.matches(name) for name in names)
        self._expected = [self.headers[places[0]] for places in found if len(places) == 1]

    def variable_at(self, position: int) -> Variable:
        name = self.headers[position]
        return self._settled([name])[name].variable

    def fold(
        self,
        names: Sequence[str],
        summarise: Callable[[Chunk], Summary],
        merge: Callable[[Summary, Summary], Summary],
    ) -> Summary:
        headers = {name: self.headers[self.position(name)] for name in names}
        readings = self._settled(list(headers.values()))
        scan = Scan(tuple(readings), readings, len(self._parts) > 1)
        return self._pass(scan, partial(_fold_batch, headers, summarise, merge), merge)

    def _settled(self, names: Sequence[str]) -> dict[str, Reading]:
        """How to read these columns, which takes a pass if their types are not declared."""
        with self._lock:
            for name in names:
                if name not in self._readings:
                    self._check_parts(name)
                    if variable := self._declared(name):
                        self._readings[name] = Reading(variable, self._conventions)
            if any(name not in self._readings for name in names):
                self._survey(names)
            return {name: self._readings[name] for name in names}

    def _check_parts(self, name: str) -> None:
        if odd := self._part_at_odds(name):
            copies = odd.headers.count(name)
            raise SlopewiseError(
                f"The parts disagree: {quoted((odd.name or '')[-80:])} has "
                f"{'more than one' if copies else 'no'} column {quoted(name)}. Its columns are "
                f"{listed(odd.headers)}. Correct that file, or leave it out."
            )

    def _part_at_odds(self, name: str) -> Part | None:
        return next((part for part in self._parts if part.headers.count(name) != 1), None)

    def _declared(self, name: str) -> Variable | None:
        first = self._parts[0].declared(name)
        return first if first and all(p.declared(name) == first for p in self._parts) else None

    def _survey(self, asked: Sequence[str]) -> None:
        """Judge the columns from all their rows, along with any that are likely to be next."""
        likely = self.names if self._expected is None else self._expected
        names = tuple(dict.fromkeys([*asked, *filter(self._is_readable, likely)]))
        unsettled = [n for n in names if n not in self._readings and not self._declared(n)]
        scan = Scan(names, {n: self._readings[n] for n in names if n in self._readings}, False)
        scan = replace(scan, several_parts=len(self._parts) > 1)
        kept: list[Batch] = []
        summarise = partial(_survey_batch, unsettled, self._conventions)
        surveys = self._pass(scan, summarise, _merge_surveys, kept)
        readings = {name: judge(name, seen, self._conventions) for name, seen in surveys.items()}
        self._readings |= readings
        if not any(_lost_spelling(readings, batch) for batch in kept):
            self._kept = list(map(replace(scan, readings=readings).converted, kept))

    def _is_readable(self, name: str) -> bool:
        try:
            self._check_parts(name)
            self._declared(name)
        except SlopewiseError:
            return False
        return True

    def _pass(
        self,
        scan: Scan,
        summarise: Callable[[Batch], Summary],
        merge: Callable[[Summary, Summary], Summary],
        unconverted: list[Batch] | None = None,
    ) -> Summary:
        """One pass. Batches that fit in memory are kept, in `unconverted` if that is given."""
        if self._cluster:
            return reduce(
                merge, self._cluster.map(partial(scan.fold, summarise, merge), scan.names)
            )
        kept = self._kept
        if unconverted is None and kept and set(scan.names) <= set(kept[0].columns):
            return fold_in_order(kept, summarise, merge)
        kept = [] if unconverted is None else unconverted
        summary = fold_in_order(self._read(scan, kept), summarise, merge)
        if unconverted is None and kept and scan.names:
            self._kept = kept
        return summary

    def _read(self, scan: Scan, kept: list[Batch]) -> Iterator[Batch]:
        """Read every batch, and add them all to `kept` if there is room."""
        if scan.names:
            self._kept = []
        total = sum(part.weight for part in self._parts)
        room = self._too_large is None or not self._too_large <= set(scan.names)
        size = held = 0
        done = 0.0
        with progress("Reading", total or None) as advance:
            for batch in (batch for part in self._parts for batch in scan.batches(part)):
                yield batch
                advance(batch.weight if total else batch.size)
                size, done, held = size + batch.size, done + batch.weight, held + _bytes(batch)
                # Give up as soon as it is plain that the whole will not fit.
                foreseen = held * total / done if done > total / 50 > 0 else held
                if room and max(held, foreseen / 1.2) > KEPT_BYTES:
                    room, self._too_large = False, frozenset(scan.names)
                    kept.clear()
                if room:
                    kept.append(batch)
        if self._size not in (None, size):
            raise SlopewiseError(
                f"The data have changed since they were first read: there were {self._size:,} "
                f"rows and now there are {size:,}. Fit the model again."
            )
        self._size = size


def _bytes(batch: Batch) -> int:
    texts = (raw for raw in batch.columns.values() if isinstance(raw, Coded))
    return 8 * batch.size * len(batch.columns) + sum(80 * len(text.levels) for text in texts)


def _lost_spelling(readings: Mapping[str, Reading], batch: Batch) -> bool:
    """Whether some cells were taken for plain numbers in a column that is something else."""
    return any(
        reading.needs_text and isinstance(batch.columns[name], Column)
        for name, reading in readings.items()
    )


def _survey_batch(
    names: Collection[str], conventions: Conventions, batch: Batch
) -> dict[str, Survey]:
    return {n: survey(batch.columns[n], conventions, batch.start, batch.part) for n in names}


def _merge_surveys(earlier: dict[str, Survey], later: dict[str, Survey]) -> dict[str, Survey]:
    return {name: seen.merge(later[name]) for name, seen in earlier.items()}


def _fold_batch(
    headers: Mapping[str, str],
    summarise: Callable[[Chunk], Summary],
    merge: Callable[[Summary, Summary], Summary],
    batch: Batch,
) -> Summary:
    columns = {
        name: column
        for name, header in headers.items()
        if isinstance(column := batch.columns[header], Column)
    }
    return fold_in_order(chunks_of(columns, batch.size, batch.start, batch.part), summarise, merge)
