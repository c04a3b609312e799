"""Run a fold on Dask. Tasks go to where the rows are read, and only summaries come back."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from slopewise.core.data import Merge, Summary
from slopewise.core.errors import SlopewiseError, quoted, visible
from slopewise.core.progress import progress
from slopewise.sources.files.input_file import needs_extra
from slopewise.sources.streaming.parts import AuditNeededError, OfBatch, StreamPart
from slopewise.sources.streaming.passes import Scan

CONNECT_SECONDS = 10


class DaskCluster:
    """Folds parts that the workers open for themselves."""

    def __init__(self, parts: Sequence[StreamPart], client: object) -> None:
        self._parts = parts
        self._client: Any = None if client is None else self._connect(client)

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

        return [
            delayed(part, name=f"part-{os.urandom(16).hex()}", traverse=False)
            for part in self._parts
        ]

    def fold(self, scan: Scan, each: OfBatch[Summary], merge: Merge[Summary]) -> Summary:
        import dask

        inputs = self._inputs(scan.names)
        several = len(inputs) > 1

        def task(part: StreamPart) -> Any:
            """Our errors travel as results, because a worker would log them as its failures."""
            try:
                return reduce(merge, map(each, scan.batches(part, several)))
            except (SlopewiseError, AuditNeededError) as error:
                return error

        run = dask.delayed(task, name=f"slopewise-{os.urandom(16).hex()}", traverse=False)
        tasks = [run(part) for part in inputs]
        # With no client, Dask picks the default one if there is one, and otherwise threads.
        results = dask.compute(*tasks) if self._client is None else self._gather(tasks)
        summary: Summary = reduce(merge, map(_unless_refused, results))
        return summary

    def forget(self) -> None:
        """Nothing is kept from one pass to the next."""

    def _gather(self, tasks: Sequence[Any]) -> Iterator[Any]:
        from distributed import KilledWorker

        if self._client.status != "running":
            raise SlopewiseError("The Dask client is closed. Fit the model again on an open one.")
        futures = self._client.compute(tasks)[::-1]
        try:
            with progress("Reading on the cluster", len(futures)) as advance:
                while futures:
                    yield futures.pop().result()
                    advance(1)
        except KilledWorker:
            raise SlopewiseError(
                "Several workers died while reading the same part, most likely for lack of "
                "memory. Give them more, or split the data into smaller parts."
            ) from None


def _unless_refused(result: Any) -> Any:
    if isinstance(result, Exception):
        raise result
    return result
