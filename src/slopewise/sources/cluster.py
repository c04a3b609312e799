"""Run a fold on Dask. Tasks go to where the rows are read, and only summaries come back."""

from __future__ import annotations

import pickle
import weakref
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any
from uuid import uuid4

from slopewise.core.data import Summary, Variable
from slopewise.core.errors import SlopewiseError, quoted, visible
from slopewise.core.progress import progress
from slopewise.sources.base import NOWHERE
from slopewise.sources.column import Column
from slopewise.sources.options import IN_MEMORY
from slopewise.sources.parts import AuditNeededError, Batch, Part
from slopewise.sources.passes import Scan
from slopewise.sources.stream import StreamSource
from slopewise.sources.unreadable import needs_extra

CONNECT_SECONDS = 10


class DaskCluster:
    """Folds parts that the workers open for themselves."""

    def __init__(self, parts: Sequence[Part], client: object) -> None:
        self._parts = parts
        self._client = None if client is None else self._connect(client)

    def __getstate__(self) -> dict[str, object]:
        """A connection cannot be pickled, so a copy runs on Dask's default scheduler."""
        return {**vars(self), "_client": None}

    def _connect(self, client: object) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise needs_extra("A cluster", "dask") from None
        if isinstance(client, Client):
            return client
        address = getattr(client, "scheduler_address", client)
        if not isinstance(address, str) or not address:
            raise SlopewiseError(
                f"client must be a Dask client or a scheduler's address, not {quoted(client)}."
            )
        try:
            own = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SlopewiseError(
                f"No Dask scheduler answers at {quoted(address)} ({visible(str(error))}). Start "
                "one with 'dask scheduler', and give the address that it prints."
            ) from None
        weakref.finalize(self, own.close)
        return own

    def _inputs(self, names: Sequence[str]) -> list[Any]:
        from dask import delayed

        return [delayed(part, name=f"part-{uuid4().hex}", traverse=False) for part in self._parts]

    def fold(
        self,
        scan: Scan,
        summarise: Callable[[Batch], Summary],
        merge: Callable[[Summary, Summary], Summary],
    ) -> Summary:
        results = self._map(partial(_fold_part, scan, summarise, merge), scan.names)
        return reduce(merge, (_unless_refused(result) for result in results))

    def _map(self, task: Callable[[Part], Summary], names: Sequence[str]) -> Iterator[Summary]:
        import dask

        run = dask.delayed(task, name=f"slopewise-{uuid4().hex}", traverse=False)
        tasks = [run(part) for part in self._inputs(names)]
        if self._client is None:
            # Dask picks the default client if there is one, and otherwise threads.
            yield from dask.compute(*tasks)
            return
        if self._client.status != "running":
            raise SlopewiseError("The Dask client is closed. Fit the model again on an open one.")
        futures = self._client.compute(tasks)[::-1]
        with progress("Reading on the cluster", len(futures)) as advance:
            while futures:
                yield _result(futures.pop())
                advance(1)


def _fold_part(
    scan: Scan,
    summarise: Callable[[Batch], Summary],
    merge: Callable[[Summary, Summary], Summary],
    part: Part,
) -> Summary | Exception:
    """Our own errors travel as results, because a worker would log them as its failures."""
    try:
        return reduce(merge, map(summarise, scan.batches(part)))
    except (SlopewiseError, AuditNeededError) as error:
        return error


def _unless_refused(result: Summary | Exception) -> Summary:
    if isinstance(result, Exception):
        raise result
    return result


def _result(future: Any) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        raise SlopewiseError(
            "Several workers died while reading the same part, most likely for lack of memory. "
            "Give them more, or split the data into smaller parts."
        ) from None


@dataclass(frozen=True)
class Partition:
    """A `Part` that is one pandas frame of a Dask frame."""

    frame: Any
    name: str | None = None
    weight: int = 0

    @property
    def headers(self) -> Sequence[str]:
        return [str(key) for key in self.frame.columns]

    def _raw(self, name: str) -> Any:
        from slopewise.sources.pandas_frames import pandas_column

        return pandas_column(name, self.frame.iloc[:, self.headers.index(name)])

    def declared(self, name: str) -> Variable | None:
        from dask.dataframe.utils import UNKNOWN_CATEGORIES

        raw, dtype = self._raw(name), self.frame.dtypes.iloc[self.headers.index(name)]
        # With no rows to look at, any column of objects passes for numbers.
        if not isinstance(raw, Column) or (
            raw.variable.kind == "number" and dtype.kind not in "fiu"
        ):
            return None
        unknown = UNKNOWN_CATEGORIES in (raw.variable.levels or ())
        return Variable(name, "text", levels=()) if unknown else raw.variable

    def batches(self, names: Sequence[str], as_text: Collection[str]) -> Iterator[Batch]:
        yield Batch({name: self._raw(name) for name in names}, len(self.frame))


class DaskFrame(DaskCluster):
    """Folds the partitions of a Dask data frame where they are computed."""

    def __init__(self, frame: Any, client: object) -> None:
        super().__init__((), client)
        self._frame = frame

    def __getstate__(self) -> dict[str, object]:
        """A frame's steps often hold lambdas, which only Dask's own way of pickling can take."""
        import cloudpickle  # type: ignore[import-untyped]

        return super().__getstate__() | {"_frame": cloudpickle.dumps(self._frame)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _frame=pickle.loads(state["_frame"]))

    def fold(
        self,
        scan: Scan,
        summarise: Callable[[Batch], Summary],
        merge: Callable[[Summary, Summary], Summary],
    ) -> Summary:
        # Rows are counted within each partition, so only its name tells them apart.
        named = replace(scan, several_parts=self._frame.npartitions > 1)
        return super().fold(named, summarise, merge)

    def _inputs(self, names: Sequence[str]) -> list[Any]:
        from dask import delayed

        keys = [key for key in self._frame.columns if str(key) in names]
        partitions = self._frame[keys or list(self._frame.columns[:1])].to_delayed()
        return [delayed(Partition)(p, f"partition {i}") for i, p in enumerate(partitions)]


class DaskSource(StreamSource):
    """Dask often knows that a column is categorical, but leaves its levels to the partitions."""

    def __init__(self, frame: Any, client: object) -> None:
        self._partitions = DaskFrame(frame, client)
        super().__init__([Partition(frame._meta)], NOWHERE, IN_MEMORY, self._partitions)
        self._levels: dict[str, tuple[str, ...] | None] = {}

    def variable_at(self, position: int) -> Variable:
        variable = super().variable_at(position)
        if variable.levels != ():
            return variable
        if (name := variable.name) not in self._levels:
            orders = self._partitions.fold(
                Scan((name,), {}, False), partial(_level_order, name), list.__add__
            )
            self._levels[name] = _one_order(orders)
        return replace(variable, levels=self._levels[name])


def _level_order(name: str, batch: Batch) -> list[tuple[str, ...]]:
    raw = batch.columns[name]
    return [raw.variable.levels or ()] if isinstance(raw, Column) else []


def _one_order(orders: Sequence[tuple[str, ...]]) -> tuple[str, ...] | None:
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
