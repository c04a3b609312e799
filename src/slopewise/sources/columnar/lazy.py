"""Parts whose columns are typed: Parquet and Arrow files, and Polars lazy frames."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

import polars as pl

from slopewise.core.data import Variable
from slopewise.core.errors import SlopewiseError, visible
from slopewise.core.frozen import frozen
from slopewise.sources.base import NOWHERE, BaseSource, Provenance
from slopewise.sources.cells.conventions import IN_MEMORY
from slopewise.sources.cells.fields import Field, Raw
from slopewise.sources.columnar.dictionaries import arrow_frame, parquet_factors, parquet_levels
from slopewise.sources.columnar.partitions import folder_columns
from slopewise.sources.files.formats import Format
from slopewise.sources.files.input_file import InputFile
from slopewise.sources.frames.forks import require_polars
from slopewise.sources.frames.from_polars import polars_column, polars_source
from slopewise.sources.streaming.parts import Batch
from slopewise.sources.streaming.stream import StreamSource

SMALL_CELLS = 1_000_000
BATCH_CELLS = 2**22

_SLICED_SCAN = re.compile(
    r"(Parquet|Ipc) SCAN \[.*\n(.*\n)?\s*SLICE: Positive \{ offset: 1, len: 1 "
)
"""The plan of a query whose slices Polars takes straight from the file."""


@frozen
class LazyPart:
    """A `StreamPart` that runs a Polars query for each pass, on only the columns it needs."""

    frame: pl.LazyFrame
    schema: pl.Schema
    file: InputFile | None = None
    rows: int | None = None
    """How many rows there are, if any slice of them can be read without those before it."""
    factors: frozenset[str] = frozenset()
    """The columns of a Parquet file whose levels have an order."""
    unordered: frozenset[str] = frozenset()
    """The factors whose order the file says to mean nothing."""

    @property
    def name(self) -> str | None:
        return self.file.name if self.file else None

    @property
    def headers(self) -> Sequence[str]:
        return self.schema.names()

    @property
    def weight(self) -> int:
        return self.rows or 0

    def declared(self, name: str) -> Variable | None:
        if self.schema[name] in (pl.Object, pl.Binary):
            return None
        raw = self._column(name, pl.Series(dtype=self._dtype(name)))
        return raw.variable if isinstance(raw, Field) else None

    def _column(self, name: str, series: pl.Series) -> Raw:
        return polars_column(name, series.cast(self._dtype(name)), name not in self.unordered)

    def _dtype(self, name: str) -> pl.DataType:
        if self.file and name in self.factors:
            return parquet_levels(self.file, name)
        return self.schema[name]

    def whole(self) -> pl.DataFrame:
        with _running(self.file):
            frame = self.frame.collect()
            return frame.with_columns(frame[n].cast(self._dtype(n)) for n in self.factors)

    def batches(self, names: Sequence[str], as_text: Collection[str]) -> Iterator[Batch]:
        places = {header: i for i, header in enumerate(self.headers)}
        # By position, because Polars would take a name such as '^a$' for a pattern.
        query = self.frame.select(pl.nth([places[name] for name in names] or 0))
        size = max(BATCH_CELLS // max(len(names), 4), 8192)
        empty = True
        with _running(self.file):
            for frame in self._frames(query, size):
                columns = {
                    name: self._column(name, frame.to_series(i)) for i, name in enumerate(names)
                }
                yield Batch(columns, frame.height, frame.height)
                empty = False
        if empty:
            yield Batch({n: self._column(n, pl.Series(dtype=self._dtype(n))) for n in names}, 0)

    def _frames(self, query: pl.LazyFrame, size: int) -> Iterator[pl.DataFrame]:
        if self.rows is None:
            return query.collect_batches(chunk_size=size // 4)
        # Left to stream, Polars reads many row groups ahead, which can take gigabytes.
        return (query.slice(start, size).collect() for start in range(0, self.rows, size))


@contextmanager
def _running(file: InputFile | None) -> Iterator[None]:
    require_polars()
    if file:
        file.check_unchanged()
        with file.read_as("a table"):
            yield
        file.check_unchanged()
        return
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        detail = visible(str(error).partition("\n")[0])
        raise SlopewiseError(f"The lazy frame cannot be computed: {detail}") from error


def lazy_source(frame: pl.LazyFrame) -> StreamSource:
    with _running(None):
        plan = frame.slice(1, 1).explain()
        rows = _length(frame) if plan.count(" SCAN [") == 1 and _SLICED_SCAN.search(plan) else None
        part = LazyPart(frame, frame.collect_schema(), None, rows)
    return StreamSource([part], NOWHERE, IN_MEMORY, None)


def _length(frame: pl.LazyFrame) -> int:
    return int(frame.select(pl.len()).collect().item())


def open_columnar(
    files: Sequence[InputFile], kind: Format, provenance: Provenance, client: object
) -> BaseSource:
    folders = folder_columns([file.name for file in files], provenance.paths)
    parquet, conventions = kind.key == "parquet", provenance.options.conventions
    first, *others = (_open(file, parquet, each) for file, each in zip(files, folders, strict=True))
    provenance = provenance.noting(f"It is {kind.title}.")
    if client is None and not others and first.weight * len(first.schema) <= SMALL_CELLS:
        return polars_source(first.whole(), provenance, conventions, first.unordered)
    return StreamSource([first, *others], provenance, conventions, client)


def _open(file: InputFile, parquet: bool, folders: Mapping[str, object]) -> LazyPart:
    require_polars()
    with file.read_as("Parquet" if parquet else "Arrow"):
        if parquet:
            frame = pl.scan_parquet(file.path, glob=False, hive_partitioning=False)
            stored = frame.collect_schema()
            added = [pl.lit(value).alias(k) for k, value in folders.items() if k not in stored]
            frame = frame.with_columns(added) if added else frame
            texts = {name for name, dtype in stored.items() if dtype == pl.Categorical}
            declared = parquet_factors(file) if texts else {}
            factors = frozenset(texts & declared.keys())
            ordered = {name: declared[name] for name in factors}
        else:
            (frame, ordered), factors = arrow_frame(file), frozenset()
        unordered = frozenset(name for name in ordered if not ordered[name])
        return LazyPart(frame, frame.collect_schema(), file, _length(frame), factors, unordered)
