"""One pass over the parts of a streamed source, and how one machine runs it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from slopewise.core.data import Coded, Merge, Summary
from slopewise.core.errors import DataChangedError
from slopewise.core.frozen import frozen
from slopewise.core.progress import progress
from slopewise.core.threads import fold_in_threads
from slopewise.sources.cells.fields import Field
from slopewise.sources.cells.judging import Conversion
from slopewise.sources.streaming.parts import Batch, OfBatch, StreamPart

KEPT_BYTES = 200 * 2**20
"""Columns that fit in this much memory are read only once."""


@frozen
class Scan:
    """What a pass reads from each part."""

    names: tuple[str, ...]
    conversions: Mapping[str, Conversion]
    """For those columns whose type is settled. The others stay raw."""
    as_text: frozenset[str] = frozenset()
    """Raw columns whose numbers must be left as they are spelt."""

    def batches(self, part: StreamPart, several: bool) -> Iterator[Batch]:
        """Rows are counted within each part, so among `several` they need its name."""
        as_text = {name for name, conversion in self.conversions.items() if conversion.needs_text}
        as_text |= self.as_text
        start, name = 0, part.name if several else None
        for batch in part.batches(self.names, as_text):
            yield _converted(replace(batch, start=start, part=name), self.conversions)
            start += batch.size


def _converted(batch: Batch, conversions: Mapping[str, Conversion]) -> Batch:
    converted = {name: each.column(batch.columns[name]) for name, each in conversions.items()}
    return replace(batch, columns={**batch.columns, **converted})


class LocalRunner:
    """Reads the parts in order, and keeps the last pass if it is small enough.

    Columns of different passes are never mixed, because a query may reorder its rows each time.
    """

    def __init__(self, parts: Sequence[StreamPart]) -> None:
        self._parts = parts
        self._kept: tuple[Scan, list[Batch]] | None = None
        self._size: int | None = None

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_kept": None}

    def forget(self) -> None:
        """The parts now give other rows."""
        self._kept = self._size = None

    def fold(self, scan: Scan, each: OfBatch[Summary], merge: Merge[Summary]) -> Summary:
        kept = self._kept
        self._kept = kept = kept and _serving(*kept, scan)
        return fold_in_threads(kept[1] if kept else self._read(scan), each, merge)

    def _read(self, scan: Scan) -> Iterator[Batch]:
        total = sum(part.weight for part in self._parts)
        # A query of unknown size also needs memory of its own, for reading ahead.
        room = KEPT_BYTES if total else KEPT_BYTES // 4
        kept: list[Batch] | None = []
        size, held, done, several = 0, 0, 0, len(self._parts) > 1
        with progress("Reading", total or None) as advance:
            for batch in (b for part in self._parts for b in scan.batches(part, several)):
                size, done, held = size + batch.size, done + batch.weight, held + _bytes(batch)
                # Give up as soon as it is plain that the whole will not fit.
                foreseen = held * total / done if 50 * done > total > 0 else held
                if kept is not None and max(held, foreseen / 1.2) <= room:
                    kept.append(batch)
                else:
                    kept = None
                yield batch
                advance(batch.weight)
        if self._size not in (None, size):
            raise DataChangedError(
                f"The data have changed since they were first read: there were {self._size:,} "
                f"rows and now there are {size:,}. Fit the model again."
            )
        self._size = size
        self._kept = (scan, kept) if kept else None


def _serving(kept: Scan, batches: list[Batch], scan: Scan) -> tuple[Scan, list[Batch]] | None:
    """The batches of an earlier pass, converted as `scan` asks, if they hold all that it needs."""
    if scan.as_text or not set(scan.names) <= set(kept.names):
        return None
    new = {n: wanted for n, wanted in scan.conversions.items() if kept.conversions.get(n) != wanted}
    for name, conversion in new.items():
        parsed = (isinstance(batch.columns[name], Field) for batch in batches)
        if name in kept.conversions or (conversion.needs_text and any(parsed)):
            return None
    settled = replace(kept, conversions={**kept.conversions, **new})
    return settled, [_converted(batch, new) for batch in batches]


def _bytes(batch: Batch) -> int:
    texts = (raw for raw in batch.columns.values() if isinstance(raw, Coded))
    return 8 * batch.size * len(batch.columns) + sum(80 * len(text.levels) for text in texts)
