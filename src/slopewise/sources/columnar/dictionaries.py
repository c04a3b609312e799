"""The order of a factor's levels in Parquet and Arrow files, which Polars forgets."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import polars as pl

from slopewise.sources.files.input_file import InputFile
from slopewise.sources.frames.from_polars import level_order


def _factors(schema: Any) -> dict[str, bool]:
    """Whether each factor is ordered.

    To pandas and R, every dictionary is a factor. Other programs use them to save space.
    """
    from pyarrow.types import is_dictionary

    declared = {b"pandas", b"r"}.intersection(schema.metadata or ())
    return {
        field.name: field.type.ordered
        for field in schema
        if is_dictionary(field.type) and (declared or field.type.ordered)
    }


def parquet_factors(file: InputFile) -> dict[str, bool]:
    from pyarrow.parquet import read_schema

    return _factors(read_schema(file.path))


@lru_cache(maxsize=4096)
def parquet_levels(file: InputFile, name: str) -> pl.Enum:
    from pyarrow.parquet import ParquetFile

    with file.read_as("Parquet"), ParquetFile(file.path) as parquet:
        return level_order(batch[0] for batch in parquet.iter_batches(2**20, columns=[name]))


def arrow_frame(file: InputFile) -> tuple[pl.LazyFrame, dict[str, bool]]:
    """The rows, and whether each factor that has been made an Enum is ordered.

    Polars cannot scan a stream, or a file in which pandas left a factor with missing values.
    """
    with file.path.open("rb") as stream:
        scanned = pl.scan_ipc(file.path, glob=False) if stream.peek(6)[:6] == b"ARROW1" else None
        if scanned is not None and pl.Categorical not in scanned.collect_schema().dtypes():
            return scanned, {}
        from pyarrow.ipc import open_file, open_stream

        reader = (open_stream if scanned is None else open_file)(stream)
        if scanned is not None and not _factors(reader.schema):
            return scanned, {}
        frame = pl.DataFrame(table := reader.read_all())
    texts = {
        n: own for n, own in _factors(table.schema).items() if frame[n].dtype == pl.Categorical
    }
    enums = (frame[name].cast(level_order(table[name].chunks)) for name in texts)
    return frame.with_columns(enums).lazy(), texts
