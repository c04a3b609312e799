"""Work out how a text file separates its cells and writes its numbers."""

from __future__ import annotations

import csv
import io
import logging
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from typing import TYPE_CHECKING

from slopewise.sources.cells import MISSING, NUMBERS, Form, is_value, tidy
from slopewise.sources.layout import TOP_ROWS, Row
from slopewise.sources.options import SEPARATOR_NAMES, WHITESPACE, Conventions, Options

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


def records(text: str, separator: str, strict: bool = False) -> Reader:
    return records_of(io.StringIO(text, newline=""), separator, strict)


def records_of(
    lines: Iterable[str], separator: str, strict: bool = False, quotes: bool = True
) -> Reader:
    if separator == WHITESPACE:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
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


def find_separator(text: str) -> str:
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


def find_conventions(rows: Sequence[Row], separator: str | None, options: Options) -> Conventions:
    """Settle the decimal mark from those columns that hold nothing but numbers."""
    conventions = replace(Conventions.of_file(options), typed=False)
    if options.decimal:
        return conventions
    marks: set[str] = set()
    for column in zip_longest(*rows, fillvalue=""):
        marks.update(_mark(column, conventions) or ())
        if separator == "," and "." in marks:
            return replace(conventions, decimal=".")
    if len(marks) == 1:
        return replace(conventions, decimal=marks.pop())
    return replace(conventions, doubt_points=separator == ";" or bool(marks))


def _mark(column: Row, conventions: Conventions) -> str | None:
    marked = (cell for cell in column if "." in cell or "," in cell)
    cells = (conventions.read(tidy(cell)) for cell in marked)
    forms = {cell.form for cell in islice(cells, 10)}
    if not forms & {Form.POINT, Form.COMMA} and forms <= {*NUMBERS, Form.MISSING}:
        forms.update(cell.form for cell in cells)
    if Form.WORD in forms or (Form.POINT in forms) == (Form.COMMA in forms):
        return None
    return "." if Form.POINT in forms else ","
