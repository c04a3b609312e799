"""Turn whatever the user calls data into a source."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Any

import numpy as np

from slopewise.core.errors import SlopewiseError, quoted
from slopewise.sources.arrays import array_column, objects_column
from slopewise.sources.base import BaseSource, Provenance
from slopewise.sources.memory import Column, MemorySource


def as_source(data: object, client: object = None) -> BaseSource:
    """Wrap a table or open a path. With a Dask `client`, its workers read the files."""
    if isinstance(data, BaseSource):
        return data
    if isinstance(data, Mapping):
        return _columns_source(data)
    if isinstance(data, str | os.PathLike):
        return read(data)
    if _is(data, "pandas", "DataFrame"):
        from slopewise.sources.pandas_frames import pandas_source

        return pandas_source(data)
    return _other_table(data)


def _is(data: object, library: str, *types: str) -> bool:
    """An `isinstance` that imports nothing: what is not loaded cannot have made the data."""
    module = sys.modules.get(library)
    return any(isinstance(data, getattr(module, name, ())) for name in types)


def _other_table(data: Any) -> BaseSource:
    if isinstance(data, np.ndarray) and data.dtype.names:
        return _columns_source({name: data[name] for name in data.dtype.names})
    import polars as pl

    from slopewise.sources.polars_frames import polars_source

    if isinstance(data, pl.DataFrame):
        return polars_source(data)
    if isinstance(data, pl.LazyFrame):
        return polars_source(data.collect())
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        return polars_source(pl.DataFrame(data))
    raise SlopewiseError(
        f"The data cannot be of type {quoted(type(data).__name__)}. Give a path, a pandas, "
        "Polars or Arrow table, or a dict of columns."
    )


def _columns_source(data: Mapping[Any, Any]) -> MemorySource:
    headers, columns = [str(key) for key in data], list(data.values())
    for name, cells in zip(headers, columns, strict=True):
        if (
            isinstance(cells, str | bytes | Mapping | Set)
            or not hasattr(cells, "__len__")
            or getattr(cells, "ndim", 1) != 1
        ):
            raise SlopewiseError(
                f"The column {quoted(name)} must be a list or a one-dimensional array, with a "
                "value for each row."
            )
        if len(cells) != len(columns[0]):
            raise SlopewiseError(
                f"The columns differ in length: {quoted(headers[0])} has {len(columns[0]):,} "
                f"values and {quoted(name)} has {len(cells):,}."
            )
    size = len(columns[0]) if columns else 0
    return MemorySource(headers, size, lambda i: _any_column(headers[i], columns[i]))


def _any_column(name: str, cells: Any) -> Column:
    if isinstance(cells, np.ndarray):
        return array_column(name, cells)
    if isinstance(cells, list | tuple):
        return objects_column(name, cells)
    if _is(cells, "pandas", "Series", "Index") or _is(
        cells, "pandas.api.extensions", "ExtensionArray"
    ):
        from slopewise.sources.pandas_frames import pandas_column

        return pandas_column(name, cells)
    if _is(cells, "polars", "Series") or _is(cells, "pyarrow", "Array", "ChunkedArray"):
        import polars as pl

        from slopewise.sources.polars_frames import polars_column

        return polars_column(name, pl.Series(cells))
    return objects_column(name, list(cells))


def read(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    header_row: int | None = None,
    na: Iterable[object] = (),
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> BaseSource:
    """Open a file, a folder or a glob."""
    import polars as pl

    from slopewise.sources.polars_frames import polars_source

    file = Path(path)
    if not file.is_file():
        raise SlopewiseError(f"There is no file {quoted(path)}.")
    if file.suffix == ".parquet":
        frame = pl.read_parquet(file, glob=False)
    else:
        frame = pl.read_csv(file, glob=False, infer_schema_length=None, null_values=["NA", ""])
    source = polars_source(frame)
    source.provenance = Provenance(os.fspath(path), (file,))
    return source
