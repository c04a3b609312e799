"""Turn whatever the user calls data into a source."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence, Set
from typing import Any, TypeAlias, TypeGuard

import numpy as np

from slopewise.core.errors import SlopewiseError, quoted
from slopewise.sources.base import BaseSource
from slopewise.sources.cells.fields import Raw
from slopewise.sources.frames.arrays import array_column, objects_column
from slopewise.sources.memory import MemorySource
from slopewise.sources.options import ReadOptions

PathLike: TypeAlias = str | os.PathLike[str]


def as_source(data: object, client: object = None) -> BaseSource:
    """Wrap a table or open a path. With a Dask `client`, its workers read the files."""
    if names_files(data):
        return open_paths(data, ReadOptions(), client)
    if _is(data, "dask.dataframe", "DataFrame"):
        from slopewise.sources.frames.from_dask import DaskSource

        return DaskSource(data, client)
    if client is not None:
        if isinstance(data, BaseSource) and data.provenance.paths:
            return data.over(open_paths(data.provenance.paths, data.provenance.options, client))
        raise SlopewiseError(
            "A cluster reads files or a Dask data frame, and these data are neither. Leave out "
            "client, or save the data as Parquet where the workers can see them."
        )
    if isinstance(data, BaseSource):
        return data
    if isinstance(data, Mapping):
        return _columns_source(data)
    if _is(data, "pandas", "DataFrame"):
        from slopewise.sources.frames.from_pandas import pandas_source

        return pandas_source(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return _columns_source({name: data[name] for name in data.dtype.names})
    import polars as pl

    from slopewise.sources.frames.from_polars import arrow_source, polars_source

    if isinstance(data, pl.DataFrame):
        return polars_source(data)
    if isinstance(data, pl.LazyFrame):
        from slopewise.sources.columnar.lazy import lazy_source

        return lazy_source(data)
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        import pyarrow as pa

        return arrow_source(data if isinstance(data, pa.Table) else pa.table(data))
    raise SlopewiseError(
        f"The data cannot be of type {quoted(type(data).__name__)}. Give a path, a pandas, "
        "Polars or Arrow table, or a dict of columns."
    )


def names_files(data: object) -> bool:
    return isinstance(data, str | os.PathLike) or _are_paths(data)


def _is(data: object, library: str, *types: str) -> bool:
    """An `isinstance` that imports nothing: what is not loaded cannot have made the data."""
    module = sys.modules.get(library)
    return any(isinstance(data, getattr(module, name, ())) for name in types)


def _columns_source(data: Mapping[Any, Any]) -> MemorySource:
    index = None
    if any(_is(cells, "pandas", "Series") for cells in data.values()):
        from slopewise.sources.frames.from_pandas import aligned

        data, index = aligned(data)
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
    return MemorySource(headers, size, lambda i: _any_column(headers[i], columns[i]), index=index)


def _any_column(name: str, cells: Any) -> Raw:
    if isinstance(cells, np.ndarray):
        return array_column(name, cells)
    if isinstance(cells, list | tuple):
        return objects_column(name, cells)
    extension = _is(cells, "pandas.api.extensions", "ExtensionArray")
    if extension or _is(cells, "pandas", "Series", "Index"):
        from slopewise.sources.frames.from_pandas import pandas_column

        return pandas_column(name, cells)
    if _is(cells, "polars", "Series"):
        from slopewise.sources.frames.from_polars import polars_column

        return polars_column(name, cells)
    if _is(cells, "pyarrow", "Array", "ChunkedArray"):
        from slopewise.sources.frames.from_polars import arrow_column

        return arrow_column(name, cells)
    return objects_column(name, list(cells))


def open_paths(path: object, options: ReadOptions, client: object = None) -> BaseSource:
    """Open a file, a folder, a glob or a list of them."""
    from slopewise.sources.by_format import open_files

    paths = path if isinstance(path, list | tuple) else [path]
    assert _are_paths(paths)
    return open_files([os.fspath(each) for each in paths], options, client)


def _are_paths(data: object) -> TypeGuard[Sequence[PathLike]]:
    return (
        isinstance(data, list | tuple)
        and bool(data)
        and all(isinstance(path, str | os.PathLike) for path in data)
    )
