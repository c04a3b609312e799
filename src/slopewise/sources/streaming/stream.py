"""A source that is read a batch at a time, here or on a cluster, in bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial, reduce
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from threading import Lock
from typing import cast

from slopewise.core.data import Chunk, Merge, Summary, Variable, merge_each
from slopewise.core.errors import SlopewiseError, listed, quoted
from slopewise.sources.base import BaseSource, Provenance, chunk_of, runs_of
from slopewise.sources.cells.conventions import Conventions
from slopewise.sources.cells.fields import Field
from slopewise.sources.cells.judging import Conversion, judge
from slopewise.sources.cells.survey import Survey, survey
from slopewise.sources.files.input_file import quoted_path
from slopewise.sources.streaming.cluster import DaskCluster
from slopewise.sources.streaming.parts import Batch, OfBatch, StreamPart
from slopewise.sources.streaming.passes import LocalRunner, Scan


class StreamSource(BaseSource):
    """Columns whose parts do not declare one type are first surveyed, all in a single pass."""

    def __init__(
        self,
        parts: list[StreamPart],
        provenance: Provenance,
        conventions: Conventions,
        client: object,
    ) -> None:
        first = parts[0].headers
        known = set(first)
        later = dict.fromkeys(h for part in parts[1:] for h in part.headers if h not in known)
        super().__init__([*first, *later], provenance)
        self._parts = parts
        self._conventions = conventions
        self.remote = client is not None
        self._runner = DaskCluster(parts, client) if self.remote else LocalRunner(parts)
        self._lock = Lock()
        self._expected: list[str] = []
        self._conversions: dict[str, Conversion] = {}
        self._groupings: set[str] = set()
        self._spelt: frozenset[str] = frozenset()

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_lock": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=Lock())

    @property
    def parted(self) -> bool:
        return self.remote or len(self._parts) > 1

    def expect(self, names: Iterable[str]) -> None:
        found = (self.matches(name) for name in names)
        self._expected[:] = [self.headers[places[0]] for places in found if len(places) == 1]

    def with_codes(self, names: Sequence[str], always: bool = False) -> BaseSource:
        headers = {self.headers[self.position(name)] for name in names}
        with self._lock:
            # Only a survey of the text can tell, which is slower, and so is made only when asked.
            for name in (headers - self._groupings) & self._conversions.keys():
                if self._conversions[name].variable.kind == "number":
                    del self._conversions[name]
            self._groupings |= headers
        self._settle(headers)
        found = (self._conversions[name].variable for name in headers)
        spelt = {v.name for v in found if v.kind == "number" and (always or v.coded)}
        if spelt <= self._spelt:
            return self
        # Other models may use these columns as numbers. The view shares all that is learnt.
        view = copy(self)
        view._lock, view._spelt = self._lock, self._spelt | spelt
        return view

    def worth_spelling(self) -> Collection[str]:
        return ()

    def variable_at(self, position: int) -> Variable:
        name = self.headers[position]
        self._settle([name])
        return replace(self._conversions[name].variable, spelt=name in self._spelt)

    def fold(
        self, names: Sequence[str], summarise: Callable[[Chunk], Summary], merge: Merge[Summary]
    ) -> Summary:
        headers = {name: self.headers[self.position(name)] for name in names}
        self._settle(headers.values())

        def of_batch(batch: Batch) -> Summary:
            columns = {name: cast("Field", batch.columns[h]) for name, h in headers.items()}
            runs = runs_of(batch.size, len(columns))
            chunks = (chunk_of(columns, run, batch.start, batch.part) for run in runs)
            return reduce(merge, map(summarise, chunks))

        return self._pass(self._scan(headers.values(), self._spelt), of_batch, merge)

    def _pass(self, scan: Scan, each: OfBatch[Summary], merge: Merge[Summary]) -> Summary:
        return self._runner.fold(scan, each, merge)

    def _scan(self, names: Iterable[str], spelt: Collection[str] = ()) -> Scan:
        names = tuple(dict.fromkeys(names))
        conversions = {name: self._conversions[name] for name in names if name in self._conversions}
        conversions |= {name: conversions[name].as_spelt() for name in names if name in spelt}
        as_text = frozenset(self._groupings.intersection(names) - conversions.keys())
        return Scan(names, conversions, as_text)

    def _settle(self, names: Collection[str]) -> None:
        with self._lock:
            for name in names:
                self._look_up(name)
            if all(name in self._conversions for name in names):
                return
            # A name that was not announced means that any other may follow.
            announced = set(names) <= set(self._expected)
            together = list(names)
            for name in self._expected if announced else self.names:
                with suppress(SlopewiseError):
                    self._look_up(name)
                    together.append(name)
            # Settled columns of a text file come along, since they can then be kept with the rest.
            first, settled = self._parts[0], self._conversions
            scan = self._scan(n for n in together if not (n in settled and first.declared(n)))
            unsettled = [name for name in scan.names if name not in scan.conversions]
            summarise = partial(_survey_batch, unsettled, self._conventions)
            for name, seen in self._pass(scan, summarise, merge_each).items():
                self._conversions[name] = judge(name, seen, self._conventions)

    def _look_up(self, name: str) -> None:
        """Check that every part has the column, and settle its type if they all declare it."""
        if name in self._conversions:
            return
        for part in self._parts:
            if (copies := part.headers.count(name)) != 1:
                raise SlopewiseError(
                    f"The parts disagree: {quoted_path(str(part.name))} has "
                    f"{'more than one' if copies else 'no'} column {quoted(name)}. Its columns "
                    f"are {listed(part.headers)}. Correct that file, or leave it out."
                )
        if variable := _agreed([part.declared(name) for part in self._parts]):
            self._conversions[name] = Conversion(variable, self._conventions)


def _agreed(declared: Sequence[Variable | None]) -> Variable | None:
    """The type that all parts declare. Some may lack a few of a factor's levels."""
    first = declared[0]
    if all(variable == first for variable in declared):
        return first
    if not first or not all(v and v.levels and v.kind == first.kind for v in declared):
        return None
    levels = one_order([v.levels for v in declared if v and v.levels])
    unordered = any(v and v.unordered for v in declared)
    return replace(first, levels=levels, unordered=unordered) if levels else None


def one_order(orders: Sequence[tuple[str, ...]]) -> tuple[str, ...] | None:
    """The order that all partitions follow, though each may lack some levels."""
    levels = {level for order in orders for level in order}
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(levels, ()))
    neighbours = {pair for order in orders for pair in pairwise(order)}
    for earlier, later in neighbours:
        sorter.add(later, earlier)
    try:
        merged = tuple(sorter.static_order())
    except CycleError:
        return None
    # If no partition has two of its neighbours side by side, they could as well be swapped.
    return merged if neighbours.issuperset(pairwise(merged)) else None


def _survey_batch(
    names: Collection[str], conventions: Conventions, batch: Batch
) -> dict[str, Survey]:
    return {n: survey(batch.columns[n], conventions, batch.start, batch.part) for n in names}
