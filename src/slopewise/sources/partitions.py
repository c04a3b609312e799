"""Columns that are in the path of a file, as in year=2024/part.parquet."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from slopewise.sources.cells import PLAIN_NUMBER

_NULL = "__HIVE_DEFAULT_PARTITION__"


def partition_folders(names: Sequence[str], origins: Sequence[str]) -> list[Sequence[str]]:
    """The folders on the way to each file from what the user gave. Those above say nothing."""
    starts = [_fixed(origin).parts for origin in origins]
    shared = sum(
        1 for _ in takewhile(lambda parts: len(set(parts)) == 1, zip(*starts, strict=False))
    )
    given = set(origins)
    return [() if n in given else Path(n).absolute().parent.parts[shared:] for n in names]


def _fixed(origin: str) -> Path:
    """A path, or a glob as far as its first wildcard."""
    path = Path(os.path.expanduser(origin))  # noqa: PTH111 (this one never raises)
    plain = takewhile(lambda part: not re.search(r"[*?\[]", part), path.parts)
    return (path if path.exists() else Path(*plain)).absolute()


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
