"""Columns from Polars."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl

from slopewise.core.arrays import Floats, Ints
from slopewise.core.data import Coded, Variable
from slopewise.core.errors import SlopewiseError
from slopewise.sources.arrays import categorical_column, logical_column, objects_column, unusable
from slopewise.sources.base import NOWHERE, Provenance
from slopewise.sources.column import Column, Raw
from slopewise.sources.memory import MemorySource
from slopewise.sources.options import IN_MEMORY, Conventions

MICROSECONDS_A_DAY = 86_400e6


def polars_source(
    frame: pl.DataFrame, provenance: Provenance = NOWHERE, conventions: Conventions = IN_MEMORY
) -> MemorySource:
    frame = frame.clone()
    headers = frame.columns
    return MemorySource(
        headers,
        frame.height,
        lambda i: polars_column(headers[i], frame.to_series(i)),
        provenance,
        conventions,
    )


def from_arrow(table: Any) -> pl.DataFrame:
    """Polars forgets the order of an Arrow dictionary, which is the order of a factor's levels."""
    try:
        frame = pl.DataFrame(table)
    except pl.exceptions.DuplicateError as error:
        raise SlopewiseError(f"A header is duplicated ({error}). Rename all but one.") from None
    from_pandas = bool(getattr(getattr(table, "schema", None), "pandas_metadata", None))
    for position, dtype in enumerate(frame.dtypes if hasattr(table, "column") else ()):
        if dtype == pl.Categorical and (from_pandas or table.column(position).type.ordered):
            column = table.column(position)
            chunks = getattr(column, "chunks", [column])
            levels = dict.fromkeys(level for c in chunks for level in c.dictionary.to_pylist())
            frame.replace_column(position, frame.to_series(position).cast(pl.Enum(list(levels))))
    return frame


def polars_column(name: str, series: pl.Series) -> Raw:
    dtype = series.dtype
    if dtype.is_numeric() or dtype == pl.Null:
        return Column(Variable(name, "number"), lambda run: floats(_rows(series, run)))
    if dtype == pl.String:
        return encode_series(series)
    if dtype == pl.Boolean:
        return logical_column(name, _codes(series))
    if isinstance(dtype, pl.Enum):
        return categorical_column(name, _codes(series.to_physical()), dtype.categories.to_list())
    if dtype == pl.Categorical:
        return Column.holding(Variable(name, "text"), encode_series(series))
    if dtype in (pl.Date, pl.Datetime):
        return Column(Variable(name, "date"), lambda run: days(_rows(series, run)))
    if dtype in (pl.Object, pl.Binary):
        return objects_column(name, series.to_list())
    raise unusable(name, dtype)


def _rows(series: pl.Series, run: slice) -> pl.Series:
    return series if run.stop is None else series.slice(run.start, run.stop - run.start)


def floats(series: pl.Series) -> Floats:
    return (series if series.dtype == pl.Float64 else series.cast(pl.Float64)).to_numpy()


def days(moments: pl.Series) -> Floats:
    """Days since 1970, by the local clock."""
    if moments.dtype == pl.Date:
        return floats(moments.to_physical())
    return floats(moments.dt.replace_time_zone(None).dt.epoch("us")) / MICROSECONDS_A_DAY


def _codes(series: pl.Series) -> Ints:
    codes = series.cast(pl.Int32)
    return (codes.fill_null(-1) if codes.has_nulls() else codes).to_numpy()


def encode_series(series: pl.Series) -> Coded:
    """Text as codes into its distinct values."""
    levels = series.unique().drop_nulls().cast(pl.String)
    codes = _codes(series.cast(pl.Enum(levels)).to_physical())
    return Coded(np.asarray(codes), tuple(levels.to_list()))
