"""A source that is read a batch at a time, here or on a cluster, in bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from threading import Lock
from typing import cast

from slopewise.core.data import Chunk, Summary, Variable
from slopewise.core.errors import SlopewiseError, listed, quoted
from slopewise.sources.base import BaseSource, Provenance, chunk_of, runs_of
from slopewise.sources.column import Column
from slopewise.sources.judging import Reading, judge
from slopewise.sources.options import Conventions
from slopewise.sources.parts import Batch, Part, quoted_path
from slopewise.sources.passes import LocalRunner, Runner, Scan
from slopewise.sources.spelt import SpeltStream
from slopewise.sources.survey import Survey, survey


class StreamSource(BaseSource):
    """Columns whose parts do not declare one type are first surveyed, all in a single pass."""

    def __init__(
        self,
        parts: Sequence[Part],
        provenance: Provenance,
        conventions: Conventions,
        runner: Runner | None = None,
    ) -> None:
        first = parts[0].headers
        known = set(first)
        later = dict.fromkeys(h for part in parts[1:] for h in part.headers if h not in known)
        super().__init__([*first, *later], provenance)
        self._parts = parts
        self._conventions = conventions
        self._runner = runner or LocalRunner(parts)
        self.remote = runner is not None
        self._lock = Lock()
        self._expected: list[str] = []
        self._readings: dict[str, Reading] = {}
        self._groupings: set[str] = set()

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_lock": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=Lock())

    def expect(self, names: Iterable[str]) -> None:
        found = (self.matches(name) for name in names)
        self._expected = [self.headers[places[0]] for places in found if len(places) == 1]

    def with_codes(self, names: Sequence[str], always: bool = False) -> BaseSource:
        return SpeltStream(self, spelt) if (spelt := self.codes(names, always)) else self

    def codes(self, names: Sequence[str], always: bool) -> frozenset[str]:
        """The numeric columns among these whose spelling has to be kept."""
        headers = {self.headers[self.position(name)] for name in names}
        with self._lock:
            # Only a survey of the text can tell, which is slower, and so is made only when asked.
            for name in (headers - self._groupings) & self._readings.keys():
                if self._readings[name].variable.kind == "number":
                    del self._readings[name]
            self._groupings |= headers
        self._settle(headers)
        found = (self._readings[name].variable for name in headers)
        return frozenset(v.name for v in found if v.kind == "number" and (always or v.coded))

    def variable_at(self, position: int) -> Variable:
        name = self.headers[position]
        self._settle([name])
        return self._readings[name].variable

    def fold(
        self,
        names: Sequence[str],
        summarise: Callable[[Chunk], Summary],
        merge: Callable[[Summary, Summary], Summary],
        spelt: Collection[str] = (),
    ) -> Summary:
        headers = {name: self.headers[self.position(name)] for name in names}
        self._settle(headers.values())
        each_batch = partial(_fold_batch, headers, summarise, merge)
        return self._pass(self._scan(headers.values(), spelt), each_batch, merge)

    def _pass(
        self,
        scan: Scan,
        summarise: Callable[[Batch], Summary],
        merge: Callable[[Summary, Summary], Summary],
    ) -> Summary:
        return self._runner.fold(scan, summarise, merge)

    def _scan(self, names: Iterable[str], spelt: Collection[str] = ()) -> Scan:
        names = tuple(dict.fromkeys(names))
        readings = {name: self._readings[name] for name in names if name in self._readings}
        readings |= {name: readings[name].as_spelt() for name in names if name in spelt}
        as_text = frozenset(self._groupings.intersection(names) - readings.keys())
        return Scan(names, readings, len(self._parts) > 1, as_text)

    def _settle(self, names: Collection[str]) -> None:
        with self._lock:
            for name in names:
                self._look_up(name)
            if all(name in self._readings for name in names):
                return
            # A name that was not announced means that any other may follow.
            announced = set(names) <= set(self._expected)
            together = list(names)
            for name in self._expected if announced else self.names:
                with suppress(SlopewiseError):
                    self._look_up(name)
                    together.append(name)
            # Settled columns of a text file come along, since they can then be kept with the rest.
            declared = {n for n in together if n in self._readings and self._parts[0].declared(n)}
            scan = self._scan(name for name in together if name not in declared)
            unsettled = [name for name in scan.names if name not in scan.readings]
            summarise = partial(_survey_batch, unsettled, self._conventions)
            for name, seen in self._pass(scan, summarise, _merge_surveys).items():
                self._readings[name] = judge(name, seen, self._conventions)

    def _look_up(self, name: str) -> None:
        """Check that every part has the column, and settle its type if they all declare it."""
        if name in self._readings:
            return
        for part in self._parts:
            if (copies := part.headers.count(name)) != 1:
                raise SlopewiseError(
                    f"The parts disagree: {quoted_path(str(part.name))} has "
                    f"{'more than one' if copies else 'no'} column {quoted(name)}. Its columns "
                    f"are {listed(part.headers)}. Correct that file, or leave it out."
                )
        if variable := _agreed([part.declared(name) for part in self._parts]):
            self._readings[name] = Reading(variable, self._conventions)


def _agreed(declared: Sequence[Variable | None]) -> Variable | None:
    """The type that all parts declare. Some may lack a few of a factor's levels."""
    orders = [(variable.levels or ()) if variable else () for variable in declared]
    longest = max(orders, key=len)
    fullest = declared[orders.index(longest)]
    for variable, order in zip(declared, orders, strict=True):
        own = set(order)
        in_order = order and order == tuple(level for level in longest if level in own)
        if (replace(variable, levels=longest) if variable and in_order else variable) != fullest:
            return None
    return fullest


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
    columns = {name: cast("Column", batch.columns[header]) for name, header in headers.items()}
    runs = runs_of(batch.size, len(columns))
    return reduce(
        merge, (summarise(chunk_of(columns, run, batch.start, batch.part)) for run in runs)
    )
