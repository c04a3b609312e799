"""Columns from pandas, which need not have PyArrow behind it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from slopewise.core.data import Coded, Variable
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.sources.cells.fields import Field, Raw
from slopewise.sources.frames.arrays import array_column, categorical_column, objects_column
from slopewise.sources.memory import MemorySource


def pandas_source(frame: pd.DataFrame) -> MemorySource:
    frame = frame.copy(deep=False)
    keys = frame.columns.tolist()
    headers = [str(key) for key in keys]
    return MemorySource(
        headers, len(frame), lambda i: pandas_column(headers[i], frame[keys[i]]), index=frame.index
    )


def aligned(columns: Mapping[Any, Any]) -> tuple[Mapping[Any, Any], pd.Index]:
    """Columns of which some are series, with their rows matched by index, and that index."""
    indexes = {name: c.index for name, c in columns.items() if isinstance(c, pd.Series)}
    first, index = next(iter(indexes.items()))
    other = next((name for name in indexes if not index.equals(indexes[name])), None)
    if other is None:
        return columns, index
    for name in columns:
        if name not in indexes:
            obstacle = f"{quoted(name)} has no index"
        elif not indexes[name].is_unique:
            obstacle = f"the index of {quoted(name)} repeats a label"
        elif indexes[name].nlevels != index.nlevels:
            obstacle = "they differ in their number of levels"
        else:
            continue
        raise SlopewiseError(
            f"The series {quoted(first)} and {quoted(other)} have different indexes, and their "
            f"rows cannot be matched because {obstacle}. Put the columns in one data frame, or "
            "use .to_numpy() on each to match the rows by position."
        )
    index = reduce(lambda a, b: a.union(b, sort=False), indexes.values())
    return {name: series.reindex(index) for name, series in columns.items()}, index


def pandas_column(name: str, series: Any) -> Raw:
    """A column from a series, an index or an extension array."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return array_column(name, series.to_numpy())
    cells = getattr(series, "array", series)
    if isinstance(dtype, pd.CategoricalDtype):
        return categorical_column(name, cells.codes, dtype.categories.tolist(), bool(dtype.ordered))
    if isinstance(dtype, pd.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "index_type"):
        import pyarrow as pa

        whole = cells.__arrow_array__().combine_chunks()
        codes = whole.indices.cast(pa.int32()).fill_null(-1).to_numpy()
        return categorical_column(name, codes, whole.dictionary.to_pylist(), whole.type.ordered)
    if dtype.kind in "fiu":
        return Field(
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
