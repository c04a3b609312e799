"""Columns from Polars."""

from __future__ import annotations

import numpy as np
import polars as pl

from slopewise.core.arrays import Floats, Ints
from slopewise.core.data import Coded, Variable
from slopewise.sources.arrays import categorical_column, logical_column, objects_column, unusable
from slopewise.sources.memory import Column, MemorySource
from slopewise.sources.words import IN_MEMORY, Conventions, text_column

MICROSECONDS_A_DAY = 86_400e6


def polars_source(frame: pl.DataFrame) -> MemorySource:
    frame = frame.clone()
    headers = frame.columns
    return MemorySource(
        headers, frame.height, lambda i: polars_column(headers[i], frame.to_series(i))
    )


def polars_column(name: str, series: pl.Series, conventions: Conventions = IN_MEMORY) -> Column:
    dtype = series.dtype
    if dtype.is_numeric() or dtype == pl.Null:
        return Column(Variable(name, "number"), lambda run: floats(_rows(series, run)))
    if dtype == pl.String:
        return text_column(name, encode(series), conventions)
    if dtype == pl.Boolean:
        return logical_column(name, _codes(series))
    if isinstance(dtype, pl.Enum):
        return categorical_column(name, _codes(series.to_physical()), dtype.categories.to_list())
    if dtype == pl.Categorical:
        return Column.holding(Variable(name, "text"), encode(series))
    if dtype in (pl.Date, pl.Datetime):
        return Column(Variable(name, "date"), lambda run: days(_rows(series, run)))
    if dtype in (pl.Object, pl.Binary):
        return objects_column(name, series.to_list(), conventions)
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


def encode(series: pl.Series) -> Coded:
    """Text as codes into its distinct values."""
    levels = series.unique().drop_nulls().cast(pl.String)
    codes = _codes(series.cast(pl.Enum(levels)).to_physical())
    return Coded(np.asarray(codes), tuple(levels.to_list()))
