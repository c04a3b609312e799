"""Dask data frames, whose partitions are folded where they are computed."""

from __future__ import annotations

import operator
import pickle
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from dask import delayed
from dask.dataframe.utils import UNKNOWN_CATEGORIES

from slopewise.core.data import Coded, Variable
from slopewise.core.frozen import frozen
from slopewise.sources.base import NOWHERE
from slopewise.sources.cells.conventions import IN_MEMORY
from slopewise.sources.cells.fields import Field, Raw
from slopewise.sources.frames.from_pandas import pandas_column
from slopewise.sources.streaming.cluster import DaskCluster
from slopewise.sources.streaming.parts import Batch
from slopewise.sources.streaming.passes import Scan
from slopewise.sources.streaming.stream import StreamSource, one_order


@frozen
class Partition:
    """A `StreamPart` that is one pandas frame of a Dask frame."""

    frame: Any
    name: str | None = None
    weight: int = 0

    @property
    def headers(self) -> Sequence[str]:
        return [str(key) for key in self.frame.columns]

    def _raw(self, name: str) -> Raw:
        return pandas_column(name, self.frame.iloc[:, self.headers.index(name)])

    def declared(self, name: str) -> Variable | None:
        raw, dtype = self._raw(name), self.frame.dtypes.iloc[self.headers.index(name)]
        # With no rows to look at, any column of objects passes for numbers.
        if isinstance(raw, Coded) or (raw.variable.kind == "number" and dtype.kind not in "fiu"):
            return None
        unknown = UNKNOWN_CATEGORIES in (raw.variable.levels or ())
        return replace(raw.variable, levels=()) if unknown else raw.variable

    def batches(self, names: Sequence[str], as_text: Collection[str]) -> Iterator[Batch]:
        yield Batch({name: self._raw(name) for name in names}, len(self.frame))


class DaskFrame(DaskCluster):
    def __init__(self, frame: Any, client: object) -> None:
        super().__init__((), client)
        self._frame = frame

    def __getstate__(self) -> dict[str, object]:
        """A frame's steps often hold lambdas, which only Dask's own way of pickling can take."""
        import cloudpickle  # type: ignore[import-untyped]

        return super().__getstate__() | {"_frame": cloudpickle.dumps(self._frame)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _frame=pickle.loads(state["_frame"]))

    def _inputs(self, names: Sequence[str]) -> list[Any]:
        keys = [key for key in self._frame.columns if str(key) in names]
        partitions = self._frame[keys or list(self._frame.columns[:1])].to_delayed()
        return [delayed(Partition)(p, f"partition {i}") for i, p in enumerate(partitions)]


class DaskSource(StreamSource):
    """Dask often knows that a column is categorical, but leaves its levels to the partitions."""

    def __init__(self, frame: Any, client: object) -> None:
        super().__init__([Partition(frame._meta)], NOWHERE, IN_MEMORY, None)
        self._runner, self.remote = DaskFrame(frame, client), True
        self._levels: dict[str, tuple[str, ...] | None] = {}

    def variable_at(self, position: int) -> Variable:
        variable = super().variable_at(position)
        if variable.levels != ():
            return variable
        name = variable.name

        def order(batch: Batch) -> list[tuple[str, ...]]:
            raw = batch.columns[name]
            return [raw.variable.levels or ()] if isinstance(raw, Field) else []

        if name not in self._levels:
            self._levels[name] = one_order(self._pass(Scan((name,), {}), order, operator.add))
        return replace(variable, levels=self._levels[name])
