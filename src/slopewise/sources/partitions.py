"""Columns that are in the path of a file, as in year=2024/part.parquet."""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import unquote

import polars as pl

from slopewise.sources.cells import PLAIN_NUMBER

_NULL = "__HIVE_DEFAULT_PARTITION__"


def with_partitions(frame: pl.LazyFrame, folders: Sequence[str]) -> pl.LazyFrame:
    """Add a column for each `key=value` folder, unless the file itself has that column."""
    stored = frame.collect_schema()
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder[1:])
    values = {key: value for key, value in pairs if key not in stored}
    return frame.with_columns(**{k: _literal(v) for k, v in values.items()}) if values else frame


def _literal(text: str) -> pl.Expr:
    if text in ("", _NULL):
        return pl.lit(None)
    return pl.lit(float(text) if PLAIN_NUMBER.fullmatch(text) and "," not in text else text)
