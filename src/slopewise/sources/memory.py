"""A source whose rows are all in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from slopewise.core.data import Chunk, Coded, Summary, Values, Variable
from slopewise.sources.base import NOWHERE, BaseSource, Provenance, chunk_rows, fold_in_order

SNAPSHOT_CELLS = 1_000_000


@dataclass(frozen=True)
class Column:
    """A variable and a way to get a run of its rows, which converts no more than that run."""

    variable: Variable
    rows: Callable[[slice], Values]

    @classmethod
    def holding(cls, variable: Variable, values: Values) -> Column:
        if isinstance(values, Coded):
            codes, levels, numbers = values.codes, values.levels, values.numbers
            return cls(variable, lambda run: Coded(codes[run].astype(np.intp), levels, numbers))
        return cls(variable, values.__getitem__)

    def snapshot(self) -> Column:
        """A copy that later changes to the user's data cannot reach."""
        values = self.rows(slice(None))
        if not isinstance(values, Coded):
            values = values.copy()
            values.flags.writeable = False
        return Column.holding(self.variable, values)

    def labelled(self, label: str | None) -> Column:
        return Column(replace(self.variable, label=label), self.rows) if label else self


class MemorySource(BaseSource):
    """Loads each column when it is first asked for, and keeps it."""

    def __init__(
        self,
        headers: Sequence[str],
        size: int,
        load: Callable[[int], Column],
        provenance: Provenance = NOWHERE,
    ) -> None:
        super().__init__(headers, provenance)
        self.size = size
        self._load = load
        self._columns: dict[int, Column] = {}

    def column(self, position: int) -> Column:
        if position not in self._columns:
            column = self._load(position)
            if self.size * (len(self._columns) + 1) <= SNAPSHOT_CELLS:
                column = column.snapshot()
            # Threads that race here do the same work, and all go on with the first result.
            self._columns.setdefault(position, column)
        return self._columns[position]

    def variable_at(self, position: int) -> Variable:
        return self.column(position).variable

    def chunks(self, names: Sequence[str]) -> Iterator[Chunk]:
        columns = {name: self.column(self.position(name)) for name in names}
        step = chunk_rows(len(columns))
        for start in range(0, max(self.size, 1), step):
            run = slice(start, min(start + step, self.size))
            values = {name: column.rows(run) for name, column in columns.items()}
            yield Chunk(values, run.stop - start, start)

    def fold(
        self,
        names: Sequence[str],
        summarise: Callable[[Chunk], Summary],
        merge: Callable[[Summary, Summary], Summary],
    ) -> Summary:
        return fold_in_order(self.chunks(names), summarise, merge)
