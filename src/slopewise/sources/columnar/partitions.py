"""Columns that are in the path of a file, as in year=2024/part.parquet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from slopewise.sources.cells.forms import PLAIN_NUMBER
from slopewise.sources.files.paths import WILDCARD, expanded

_NULL = ("", "__HIVE_DEFAULT_PARTITION__")


def folder_columns(names: Sequence[str], origins: Sequence[str]) -> list[dict[str, object]]:
    """The value of each key for each file. Codes such as 01 and 1 stay text, and so stay apart."""
    found = [
        {unquote(k): unquote(v) for k, mark, v in (f.partition("=") for f in each) if k and mark}
        for each in _folders(names, origins)
    ]
    pairs = {pair for each in found for pair in each.items() if pair[1] not in _NULL}
    uses = Counter((key, _value(text)) for key, text in pairs)
    codes = {key for (key, _), spellings in uses.items() if spellings > 1}
    values = {(key, text): text if key in codes else _value(text) for key, text in pairs}
    return [{key: values.get((key, text)) for key, text in each.items()} for each in found]


def _value(text: str) -> object:
    return float(text) if PLAIN_NUMBER.fullmatch(text) and "," not in text else text


def _folders(names: Sequence[str], origins: Sequence[str]) -> list[Sequence[str]]:
    """The folders on the way to each file from what the user gave. Those above say nothing."""
    starts = zip(*(_fixed(origin).parts for origin in origins), strict=False)
    shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, starts)))
    given = set(origins)
    return [() if n in given else Path(n).absolute().parent.parts[shared:] for n in names]


def _fixed(origin: str) -> Path:
    """A path, or a glob as far as its first wildcard."""
    path = expanded(origin)
    plain = takewhile(lambda part: not WILDCARD.search(part), path.parts)
    return (path if path.exists() else Path(*plain)).absolute()
