"""Columns from Polars."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from slopewise.core.arrays import Floats, Ints, set_bits
from slopewise.core.data import Coded, Variable
from slopewise.sources.base import NOWHERE, Provenance
from slopewise.sources.cells.conventions import IN_MEMORY, Conventions
from slopewise.sources.cells.fields import Field, Raw, seconds_variable
from slopewise.sources.cells.forms import MISSING
from slopewise.sources.cells.survey import PLAIN_WHOLE
from slopewise.sources.frames.arrays import (
    categorical_column,
    logical_column,
    objects_column,
    unusable,
)
from slopewise.sources.frames.forks import require_polars
from slopewise.sources.memory import MemorySource

MICROSECONDS_A_DAY = 86_400e6
_PLAIN = (pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.Int16, pl.Int8)
_LONG = 300_000
"""Rows enough to repay importing PyArrow."""
_MANY_LEVELS = 500
_OFFSET = re.compile(r"([-+])(\d\d):?(\d\d)")

# Arrow allows an offset such as +05:30 for a time zone. Without this, its only switch, Polars
# refuses the whole of any file that has one.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


def polars_source(
    frame: pl.DataFrame,
    provenance: Provenance = NOWHERE,
    conventions: Conventions = IN_MEMORY,
    unordered: Collection[str] = (),
) -> MemorySource:
    frame, headers = frame.clone(), frame.columns

    def load(position: int) -> Raw:
        name = headers[position]
        return polars_column(name, frame.to_series(position), name not in unordered)

    return MemorySource(headers, frame.height, load, provenance, conventions)


def arrow_source(table: Any) -> MemorySource:
    """A PyArrow table, converted a column at a time."""
    headers, from_pandas = table.column_names, bool(table.schema.pandas_metadata)
    return MemorySource(
        headers, table.num_rows, lambda i: arrow_column(headers[i], table.column(i), from_pandas)
    )


def arrow_column(name: str, column: Any, from_pandas: bool = False) -> Raw:
    chunks = getattr(column, "chunks", None) or [column]
    series = pl.concat([pl.Series(chunk) for chunk in chunks], rechunk=False)
    if series.dtype == pl.Categorical and len(series) and (from_pandas or column.type.ordered):
        return polars_column(name, series.cast(level_order(chunks)), column.type.ordered)
    return polars_column(name, series)


def level_order(chunks: Iterable[Any]) -> pl.Enum:
    """Polars forgets the order of an Arrow dictionary, which is that of a factor's levels."""
    return pl.Enum(list({level: None for c in chunks for level in c.dictionary.to_pylist()}))


def polars_column(name: str, series: pl.Series, ordered: bool = True) -> Raw:
    """An Enum that is not `ordered` only stands in for another library's factor."""
    # Polars would take a name such as '^a$' for a pattern.
    series, dtype = series.alias(""), series.dtype
    if dtype.is_numeric() or dtype == pl.Null:
        single = isinstance(dtype, pl.Float32)
        return Field(Variable(name, "number"), _numbers(series, dtype), single)
    require_polars()
    if dtype == pl.String:
        return encode_series(series)
    if dtype == pl.Boolean:
        return logical_column(name, _codes(series))
    if isinstance(dtype, pl.Enum):
        levels = dtype.categories.to_list()
        return categorical_column(name, _codes(series.to_physical()), levels, ordered)
    if dtype == pl.Categorical:
        return Field.holding(Variable(name, "text"), encode_series(series))
    if dtype in (pl.Date, pl.Datetime):
        return Field(Variable(name, "date"), lambda run: days(_rows(series, run)))
    if dtype in (pl.Time, pl.Duration):
        return Field(seconds_variable(name), lambda run: _seconds(_rows(series, run)))
    if dtype in (pl.Object, pl.Binary):
        return objects_column(name, series.to_list())
    raise unusable(name, dtype)


def _rows(series: pl.Series, run: slice) -> pl.Series:
    return series if run.stop is None else series.slice(run.start, run.stop - run.start)


def _numbers(series: pl.Series, dtype: pl.DataType) -> Callable[[slice], Floats]:
    if isinstance(dtype, pl.Float64) and not series.has_nulls() and series.n_chunks() == 1:
        return series.to_numpy().__getitem__
    if len(series) < _LONG or dtype not in _PLAIN or not series.has_nulls():
        return lambda run: floats(_rows(series, run))
    import pyarrow as pa

    column = pa.chunked_array(series)
    stored = series.head(0).to_numpy().dtype
    return lambda run: _with_nan(column[run].chunks, stored)


def _with_nan(arrays: Sequence[Any], dtype: np.dtype[Any]) -> Floats:
    """Copy the values and then mark the nulls, which is four times as fast as `to_numpy`."""
    numbers, start = np.empty(sum(map(len, arrays))), 0
    for array in arrays:
        (present, values), size, offset = array.buffers(), len(array), array.offset
        part, start = numbers[start : start + size], start + size
        part[:] = np.frombuffer(values, dtype, size, dtype.itemsize * offset)
        if present is not None:
            packed = np.frombuffer(present, np.uint8)[offset // 8 : (offset + size + 7) // 8]
            absent = set_bits(~packed) - offset % 8
            part[absent[slice(*absent.searchsorted([0, size]))]] = np.nan
    return numbers


def floats(series: pl.Series) -> Floats:
    return (
        series if isinstance(series.dtype, pl.Float64) else series.cast(pl.Float64, strict=False)
    ).to_numpy()


def days(moments: pl.Series) -> Floats:
    """Days since 1970, by the local clock."""
    if moments.dtype == pl.Date:
        return floats(moments.to_physical())
    if offset := _OFFSET.fullmatch(getattr(moments.dtype, "time_zone", None) or ""):
        sign, hours, minutes = offset.groups()
        ahead = int(sign + "1") * (60 * int(hours) + int(minutes)) * 60e6
        return (_seconds(moments) * 1e6 + ahead) / MICROSECONDS_A_DAY
    return floats(moments.dt.replace_time_zone(None).dt.epoch("us")) / MICROSECONDS_A_DAY


def _seconds(spans: pl.Series) -> Floats:
    unit = getattr(spans.dtype, "time_unit", "ns")
    return floats(spans.to_physical()) / {"ms": 1e3, "us": 1e6, "ns": 1e9}[unit]


def _codes(series: pl.Series) -> Ints:
    codes = series.cast(pl.Int32)
    return (codes.fill_null(-1) if codes.has_nulls() else codes).to_numpy()


def many_plain_ids(cells: pl.Series) -> bool:
    """Whether text would be slow to read level by level, and loses nothing as numbers."""
    if cells.head(10 * _MANY_LEVELS).n_unique() < _MANY_LEVELS:
        return False
    return (cells.str.contains(f"^(?:{PLAIN_WHOLE})$") | cells.is_in(MISSING)).all()


def encode_series(series: pl.Series) -> Coded:
    """Text as codes into its distinct values."""
    levels = series.unique().drop_nulls().cast(pl.String)
    return Coded(_codes(series.cast(pl.Enum(levels)).to_physical()), tuple(levels.to_list()))
