"""The order of a factor's levels in Parquet and Arrow files, which Polars forgets."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import polars as pl

from slopewise.sources.parts import InputFile
from slopewise.sources.unreadable import reading


def _factors(schema: Any) -> frozenset[str]:
    """To pandas and R, every dictionary is a factor. Other programs use them to save space."""
    from pyarrow.types import is_dictionary

    declared = {b"pandas", b"r"}.intersection(schema.metadata or ())
    return frozenset(
        field.name
        for field in schema
        if is_dictionary(field.type) and (declared or field.type.ordered)
    )


def _levels(chunks: Iterable[Any]) -> pl.Enum:
    return pl.Enum(list({level: None for c in chunks for level in c.dictionary.to_pylist()}))


def parquet_factors(file: InputFile) -> frozenset[str]:
    from pyarrow.parquet import read_schema

    return _factors(read_schema(file.path))


@lru_cache(maxsize=4096)
def parquet_levels(file: InputFile, name: str) -> pl.Enum:
    from pyarrow.parquet import ParquetFile

    with reading(file, "Parquet"), ParquetFile(file.path) as parquet:
        return _levels(batch[0] for batch in parquet.iter_batches(2**20, columns=[name]))


def arrow_factors(file: InputFile) -> frozenset[str]:
    from pyarrow.ipc import open_file

    with file.path.open("rb") as stream:
        return _factors(open_file(stream).schema)


def whole_arrow(file: InputFile, indexed: bool) -> pl.DataFrame:
    """Polars cannot read the file itself if pandas has left a factor with missing values in it."""
    from pyarrow.ipc import open_file, open_stream

    with file.path.open("rb") as stream:
        table = (open_file if indexed else open_stream)(stream).read_all()
    frame = pl.DataFrame(table)
    texts = (name for name in _factors(table.schema) if frame[name].dtype == pl.Categorical)
    return frame.with_columns(frame[name].cast(_levels(table[name].chunks)) for name in texts)
