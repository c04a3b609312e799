"""Work out how a text file is encoded, and how it separates and quotes its cells."""

from __future__ import annotations

import csv
import io
import logging
import re
from collections import Counter, deque
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Literal

from slopewise.sources.cells.forms import MISSING, is_value, tidy
from slopewise.sources.options import SEPARATOR_NAMES, WHITESPACE
from slopewise.sources.tidying.head import TOP_ROWS

if TYPE_CHECKING:
    from _csv import Reader

# Experiment software stores whole images and recordings in a cell.
csv.field_size_limit(2**31 - 1)
# Lost characters get our own message, and only in a column that is used.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def decode(raw: bytes) -> tuple[str, str]:
    """Bytes as text, and the name of their encoding."""
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def records(
    text: str | Iterable[str], separator: str, strict: bool = False, quotes: bool = True
) -> Reader:
    lines = io.StringIO(text, newline="") if isinstance(text, str) else text
    if separator == WHITESPACE:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    return csv.reader(
        lines, delimiter=separator, skipinitialspace=True, strict=strict, quoting=quoting
    )


def with_doubled_quotes(text: str, separator: str) -> str:
    """R's write.table puts a backslash before a quote inside a cell, where others double it."""
    if '\\"' not in text or _is_well_quoted(text, separator):
        return text
    doubled = text.replace('\\"', '""')
    return doubled if _is_well_quoted(doubled, separator) else text


def _is_well_quoted(text: str, separator: str) -> bool:
    try:
        deque(records(text, separator, strict=True), maxlen=0)
    except csv.Error:
        return False
    return True


def find_separator(text: str, header_row: int | None) -> str:
    """Judge from the table itself, which may lie far below the top."""
    lines = io.StringIO(text, newline="").readlines()[(header_row or 1) - 1 :]
    lines = [line for line in lines if line.strip()]
    marked = (i for i, line in enumerate(lines) if re.search("[,;\t|]", line))
    start = next(marked, 0)
    if start > TOP_ROWS // 3 and sum(1 for _ in marked) > min(len(lines) - start, TOP_ROWS) // 2:
        lines = lines[start:]
    return _best_separator("".join(lines))


def _best_separator(text: str) -> str:
    """The separator that gives a row of names, the most numbers, and the most regular rows."""
    header, *lines = [line.strip() for line in text[:4096].splitlines()[:TOP_ROWS]] or [""]
    if "," not in header and lines and all(map(_is_lone_value, lines)):
        return ";"  # One column of numbers, in which any comma is a decimal mark.
    present = [mark for mark in SEPARATOR_NAMES if mark in text]
    if present == [","]:
        return ","
    scores = {mark: _score(text, mark) for mark in present}
    best = max(scores, key=scores.__getitem__, default=",")
    return best if scores and scores[best][0] else ","


def _is_lone_value(line: str) -> bool:
    return line in MISSING or (len(line.split()) == 1 and is_value(tidy(line)))


def _score(text: str, separator: str) -> tuple[bool, bool, int, int]:
    rows = list(islice(filter(any, records(text, separator)), TOP_ROWS))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return False, False, 0, 0
    width, regular = widths.most_common(1)[0]
    # R leaves its row names without a header.
    alike = [row for row in rows if len(row) == width or len(row) == width - 1 > 1]
    named = any(not any(is_value(tidy(cell)) for cell in row[:20]) for row in alike[:10])
    numbers = sum(is_value(tidy(cell)) for row in alike[-10:] for cell in row[:20])
    if separator == WHITESPACE:
        # Any prose splits at spaces, so they must leave no other separator in the first column.
        clean = not any(mark in row[0] for row in alike[:1] for mark in ",;|")
        plausible = clean and (regular == len(rows) or (numbers > 0 and 2 * regular > len(rows)))
    else:
        plausible = 3 * widths.total() > len(rows)
    return plausible, named, numbers, regular
