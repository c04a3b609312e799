"""Columns from pandas, which need not have PyArrow behind it."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from slopewise.core.data import Coded, Variable
from slopewise.sources.arrays import array_column, categorical_column, objects_column
from slopewise.sources.column import Column, Raw
from slopewise.sources.memory import MemorySource


def pandas_source(frame: pd.DataFrame) -> MemorySource:
    frame = frame.copy(deep=False)
    keys = frame.columns.tolist()
    headers = [str(key) for key in keys]
    return MemorySource(headers, len(frame), lambda i: pandas_column(headers[i], frame[keys[i]]))


def pandas_column(name: str, series: Any) -> Raw:
    """A column from a series, an index or an extension array."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return array_column(name, series.to_numpy())
    cells = getattr(series, "array", series)
    if isinstance(dtype, pd.CategoricalDtype):
        return categorical_column(name, cells.codes, dtype.categories.tolist())
    if dtype.kind in "fiu":
        return Column(
            Variable(name, "number"), lambda run: cells[run].to_numpy(np.float64, na_value=np.nan)
        )
    if isinstance(dtype, pd.DatetimeTZDtype):
        return array_column(name, cells.tz_localize(None).to_numpy())
    if isinstance(dtype, pd.PeriodDtype):
        return array_column(name, cells.to_timestamp().to_numpy())
    if isinstance(dtype, pd.StringDtype) or pd.api.types.infer_dtype(series) == "string":
        codes, levels = cells.factorize()
        return Coded(codes, tuple(levels.tolist()))
    return objects_column(name, series.tolist())
