"""A source whose rows are all in memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any

from slopewise.core.data import Chunk, Merge, Summary, Variable
from slopewise.core.errors import DataChangedError, SlopewiseError, quoted
from slopewise.core.threads import fold_in_threads
from slopewise.sources.base import NOWHERE, BaseSource, Provenance, chunk_of, runs_of
from slopewise.sources.cells.conventions import IN_MEMORY, Conventions
from slopewise.sources.cells.fields import Field, Raw
from slopewise.sources.cells.judging import judged

SNAPSHOT_CELLS = 1_000_000
_WATCHED_ROWS = 512
"""Enough to show that a column used in place was rewritten. `Fit.fold` sees a single cell."""


class MemorySource(BaseSource):
    """Loads each column when it is first asked for, and keeps it."""

    held = True

    def __init__(
        self,
        headers: Sequence[str],
        size: int,
        load: Callable[[int], Raw],
        provenance: Provenance = NOWHERE,
        conventions: Conventions = IN_MEMORY,
        index: Any = None,
    ) -> None:
        super().__init__(headers, provenance)
        self.index = index
        self.size = size
        self._load = load
        self._conventions = conventions
        self._columns: dict[int, Field] = {}

    def __getstate__(self) -> dict[str, object]:
        """A pickled model takes the columns that were used, and nothing else of the user's data."""
        return {**vars(self), "_load": partial(_left_behind, self.headers)}

    def _column(self, position: int) -> Field:
        if position not in self._columns:
            column = judged(self.headers[position], self._load(position), self._conventions)
            if self.size * (len(self._columns) + 1) <= SNAPSHOT_CELLS:
                column = column.snapshot()
            else:
                middle = self.size // 2
                column = column.watched(slice(middle, min(middle + _WATCHED_ROWS, self.size)))
            # Threads that race here do the same work, and all go on with the first result.
            self._columns.setdefault(position, column)
        return self._columns[position]

    def _unchanged(self, position: int) -> Field:
        if (column := self._column(position)).changed:
            raise DataChangedError(
                f"The data have changed since the column {quoted(column.variable.name)} was first "
                "read. Read them again, and fit the model anew."
            )
        return column

    def variable_at(self, position: int) -> Variable:
        return self._column(position).variable

    def with_codes(self, names: Sequence[str], always: bool = False) -> BaseSource:
        spelt = {}
        for position in map(self.position, names):
            # A row can change its group and keep its residual, so nothing later would notice.
            if not always and self._column(position).witness:
                self._columns[position] = self._unchanged(position).snapshot()
            variable = self.variable_at(position)
            if variable.kind == "number" and not variable.spelt and (always or variable.coded):
                raw = self._load(position)
                spelt[position] = judged(variable.name, raw, self._conventions, spelt=True)
        if not spelt:
            return self
        view = copy(self)
        view._load, view._columns = self._load, self._columns | spelt
        return view

    def fold(
        self, names: Sequence[str], summarise: Callable[[Chunk], Summary], merge: Merge[Summary]
    ) -> Summary:
        columns = {name: self._unchanged(self.position(name)) for name in names}
        runs = runs_of(self.size, len(columns))
        return fold_in_threads(runs, lambda run: summarise(chunk_of(columns, run)), merge)


def index_of(source: object) -> Any:
    """The pandas index of the user's rows, or None."""
    return source.index if isinstance(source, BaseSource) else None


def _left_behind(headers: Sequence[str], position: int) -> Raw:
    raise SlopewiseError(
        f"The column {quoted(headers[position])} was not in use when these data were pickled, so "
        "it was left behind. Read the data again."
    )
