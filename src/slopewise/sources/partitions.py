"""Columns that are in the path of a file, as in year=2024/part.parquet."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from slopewise.sources.cells import PLAIN_NUMBER

_NULL = ("", "__HIVE_DEFAULT_PARTITION__")


def folder_columns(names: Sequence[str], origins: Sequence[str]) -> list[dict[str, object]]:
    """The value of each key for each file. Codes such as 01 and 1 stay text, and so stay apart."""
    found = [
        {unquote(k): unquote(v) for k, mark, v in (f.partition("=") for f in each) if k and mark}
        for each in _folders(names, origins)
    ]
    pairs = {pair for each in found for pair in each.items()}
    values = {(key, text): _value(text) for key, text in pairs}
    uses = Counter((key, value) for (key, _), value in values.items() if value is not None)
    codes = {key for (key, _), spellings in uses.items() if spellings > 1}
    values |= {(k, text): text for k, text in pairs if k in codes and text not in _NULL}
    return [{key: values[key, text] for key, text in each.items()} for each in found]


def _value(text: str) -> object:
    if text in _NULL:
        return None
    return float(text) if PLAIN_NUMBER.fullmatch(text) and "," not in text else text


def _folders(names: Sequence[str], origins: Sequence[str]) -> list[Sequence[str]]:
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
