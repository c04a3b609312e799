"""A source whose rows are another's, after some steps."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from operator import add
from typing import Any, TypeVar

import numpy as np

from slopewise.core.data import Chunk, Merge, Source, Summary, Variable
from slopewise.core.frozen import frozen
from slopewise.core.rows import Rows, added
from slopewise.core.threads import fold_in_threads
from slopewise.sources.base import BaseSource
from slopewise.sources.memory import MemorySource
from slopewise.sources.steps.step import HIDDEN, Action, Counts, Preparation

Chosen = TypeVar("Chosen", bound=Preparation)
_CHECKED_AT_ONCE = 50_000
"""In up to this many rows, a step is tried when it is added, so that its own line has the error."""


@dataclass
class _Findings:
    """What has been found out about the steps, by their place. It holds for one reading."""

    omissions: Sequence[str]
    variables: dict[tuple[int, str], Variable] = field(default_factory=dict)
    actions: dict[int, Action] = field(default_factory=dict)
    counts: dict[int, Counts] = field(default_factory=dict)
    """From the last pass. Every pass sees the same rows, so it replaces them."""

    def copy(self) -> _Findings:
        return _Findings(self.omissions, {**self.variables}, {**self.actions}, {**self.counts})


class PreparedSource(BaseSource):
    """A pass reads only the columns, and does only the steps, that its own columns depend on."""

    def __init__(self, base: BaseSource) -> None:
        super().__init__(base.headers, base.provenance)
        self.base, self.remote, self.index = base, base.remote, base.index
        self.held = base.held
        self.steps: tuple[Preparation, ...] = ()
        self._reader = base
        """The base, perhaps with the spellings of numbers that a model has asked for."""
        self._earlier_headers: tuple[Sequence[str], ...] = ()
        self._found = _Findings(base.omissions)
        self._kept: list[Chunk] = []
        """The last pass over data in memory, so that a model's further passes repeat no step."""

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_kept": []}

    def then(self, step: Preparation) -> PreparedSource:
        base = (
            self.base.with_codes(self._untouched(step.groupings)) if step.groupings else self.base
        )
        assert isinstance(base, BaseSource)
        new = self._at(len(self.steps), step.headers(self.headers))
        new.base = new._reader = base
        new.steps, new._earlier_headers = (
            (*self.steps, step),
            (*self._earlier_headers, self.headers),
        )
        # Another step may follow this source too, and would take the same place.
        new._found = self._found.copy()
        if isinstance(base, MemorySource) and base.size <= _CHECKED_AT_ONCE:
            new.run(step.makes[:1])
        return new

    def _at(self, place: int, headers: Sequence[str]) -> PreparedSource:
        """The data as they are before the step in some place."""
        view = copy(self)
        BaseSource.__init__(view, headers, self.provenance)
        view.steps, view._earlier_headers = self.steps[:place], self._earlier_headers[:place]
        view._reader, view._kept = self.base, []
        return view

    def _before(self, place: int) -> PreparedSource:
        return self._at(place, self._earlier_headers[place])

    def over(self, base: BaseSource) -> PreparedSource:
        """The same steps on another reading of the same data."""
        source = PreparedSource(base)
        for step in self.steps:
            source = source.then(step)
        return source

    @property
    def parted(self) -> bool:
        return self.base.parted

    @property
    def omissions(self) -> Sequence[str]:
        from slopewise.sources.steps.remarks import remarks

        said = remarks(self.counted())  # This may read the file, and so comes first.
        return (*self.base.omissions, *said)

    def counted(self) -> list[tuple[Preparation, Counts | None]]:
        """Each step with its counts, which a step that changes the rows always has."""
        rows = [place for place, step in enumerate(self.steps) if step.changes_rows]
        if not all(place in self._findings().counts for place in rows):
            self.run(())
        return [(step, self._found.counts.get(place)) for place, step in enumerate(self.steps)]

    def run(self, names: Sequence[str]) -> int:
        """Make some columns, for what that counts and refuses, and count the user's rows."""
        self.expect(names)
        return int(self.fold(names, lambda chunk: chunk.span, add))

    def behind(self, names: Iterable[str]) -> list[Preparation]:
        """The steps that decide the rows, or these columns."""
        return [self.steps[place] for place, _ in self._plan(names)[1]]

    def expect(self, names: Iterable[str]) -> None:
        known = (name for name in names if _hidden(name) or len(self.matches(name)) == 1)
        self.base.expect(self._plan(map(self._header, known))[0])

    def with_codes(self, names: Sequence[str], always: bool = False) -> BaseSource:
        reader = self._reader.with_codes(self._untouched(map(self._header, names)), always)
        if reader is self._reader:
            return self
        assert isinstance(reader, BaseSource)
        view = copy(self)
        view._reader, view._kept = reader, []
        return view

    def _untouched(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self._maker(name) is None]

    def _maker(self, name: str) -> int | None:
        places = reversed(range(len(self.steps)))
        return next((place for place in places if name in self.steps[place].makes), None)

    def _header(self, name: str) -> str:
        return name if _hidden(name) else self.headers[self.position(name)]

    def variable(self, name: str) -> Variable:
        return self.variable_at(self.position(name))

    def variable_at(self, position: int) -> Variable:
        name = self.headers[position]
        if (place := self._maker(name)) is None:
            return self._reader.variable(name)
        if (variable := self._findings().variables.get((place, name))) is None:
            variable = self.steps[place].variable(name, self._before(place))
            self._findings().variables[place, name] = variable
        return variable

    def _findings(self) -> _Findings:
        """A large text file may turn out to have rows that are not data, which changes all."""
        if self._found.omissions != (now := self.base.omissions):
            vars(self._found).update(vars(_Findings(now)))
        return self._found

    def _plan(self, names: Iterable[str]) -> tuple[list[str], list[tuple[int, list[str]]]]:
        """The columns to read, and the steps to do, each with the columns wanted after it."""
        wanted, due = list(names), []
        for place, step in reversed(list(enumerate(self.steps))):
            others = [name for name in wanted if name not in step.makes]
            if step.changes_rows or len(others) < len(wanted):
                due.append((place, wanted))
                wanted = list(dict.fromkeys([*others, *step.reads]))
        return wanted, due[::-1]

    def _action(self, place: int) -> Action:
        if (action := self._findings().actions.get(place)) is None:
            action = self.steps[place].action(self._before(place))
            self._findings().actions[place] = action
        return action

    def fold(
        self, names: Sequence[str], summarise: Callable[[Chunk], Summary], merge: Merge[Summary]
    ) -> Summary:
        headers = {name: self._header(name) for name in names}
        visit = partial(_renamed, headers, summarise)
        if (kept := self._kept) and set(headers.values()) <= kept[0].columns.keys():
            return fold_in_threads(kept, visit, merge)
        wanted = list(dict.fromkeys(headers.values()))
        read, due = self._plan(wanted)
        for name in read:
            self._reader.variable(name)  # Judging a column may show that some rows are not data.
        actions = [(self._action(place), after) for place, after in due]
        each = partial(_prepared, actions, wanted, visit, self.held)
        outcome = self._reader.fold(read, each, partial(_joined, merge))
        for (place, _), counts in zip(due, outcome.counts, strict=True):
            self.steps[place].review(counts, self._before(place))
            self._findings().counts[place] = counts
        self._kept = outcome.chunks
        summary: Summary = outcome.summary
        return summary


def _hidden(name: str) -> bool:
    return name.startswith(HIDDEN)


@frozen
class _Outcome:
    summary: Any
    counts: list[Counts]
    chunks: list[Chunk]


def _prepared(
    actions: Sequence[tuple[Action, Collection[str]]],
    names: Sequence[str],
    summarise: Callable[[Chunk], Any],
    keep: bool,
    chunk: Chunk,
) -> _Outcome:
    rows, noticed = Rows.throughout(chunk), []
    with np.errstate(all="ignore"):  # Undefined values are looked for and named.
        for action, wanted in actions:
            before = rows.size
            rows, counts = action(rows, wanted)
            noticed.append({**counts, "before": before, "after": rows.size})
    chunk = rows.cut(names)
    return _Outcome(summarise(chunk), list(noticed), [chunk] * keep)


def _joined(merge: Merge[Any], earlier: _Outcome, later: _Outcome) -> _Outcome:
    counts: list[Counts] = list(map(added, earlier.counts, later.counts))
    return _Outcome(merge(earlier.summary, later.summary), counts, earlier.chunks + later.chunks)


def _renamed(
    headers: dict[str, str], summarise: Callable[[Chunk], Summary], chunk: Chunk
) -> Summary:
    return summarise(replace(chunk, columns={n: chunk.columns[h] for n, h in headers.items()}))


def steps_of(source: Source, kind: type[Chosen]) -> list[Chosen]:
    steps = source.steps if isinstance(source, PreparedSource) else ()
    return [step for step in steps if isinstance(step, kind)]


def records_of(source: Source) -> list[dict[str, Any]]:
    return [step.record for step in source.steps] if isinstance(source, PreparedSource) else []


def moves_rows(source: Source) -> bool:
    """Whether a row's place among the prepared rows may differ from its place in the user's."""
    return isinstance(source, PreparedSource) and any(step.changes_rows for step in source.steps)
