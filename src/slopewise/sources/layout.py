"""Find the table in a sheet or text file: below any titles, and above any footnotes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat, zip_longest
from typing import TypeAlias

from slopewise.core.errors import SlopewiseError, quoted
from slopewise.sources.cells import MISSING, NUMBERS, Form, is_value, read_cell, tidy

Row: TypeAlias = Sequence[str]

TOP_ROWS = 60
"""How many rows that are not blank are searched for the header."""
BOTTOM_ROWS = 200

_TOTAL = re.compile(
    r"(?i)((grand )?totals?|sum|means?|averages?"
    r"|summe|gesamt|mittelwert|somme|moyenne|suma|promedio|totale|totaal|gemiddelde):?"
)
_STATISTIC = re.compile(
    r"(?i)(m|sd|sem?|st(d|andard)?\.? ?dev\S*|var\S*|median|min\S*|max\S*|n|count):?"
)
"""These can also be names, so they count only under a total, a gap or numbers."""
_NOTE = re.compile(r"[*†‡©]|```|#(?![A-Z0-9])|(notes?|sources?)\b|[^:0-9]+:( |$)", re.IGNORECASE)
_QUALTRICS = {("StartDate", "Start Date"), ("ResponseId", "Response ID"), ("V1", "ResponseID")}
_SURVEY_MONKEY = ("respondent id", "respondent_id", "respondentid")


@dataclass(frozen=True)
class Layout:
    headers: tuple[str, ...]
    header_row: int
    first_row: int
    """Where the data start. Both rows count from 0."""
    numeric: frozenset[int]
    """The columns whose first rows hold mostly numbers or dates."""
    labels: dict[str, str] = field(default_factory=dict)

    def notes(self, footer_rows: int) -> list[str]:
        notes = [f"The names are in row {self.header_row + 1}."] * (self.header_row > 0)
        if self.labels:
            notes.append("It is a Qualtrics export, and the questions serve as labels.")
        elif self.first_row > self.header_row + 1:
            notes.append("The row below the names describes the columns, and is left out.")
        if footer_rows:
            rows = "1 row" if footer_rows == 1 else f"{footer_rows} rows"
            notes.append(f"The table is followed by {rows} of notes or totals, left out here.")
        return notes


def find_layout(rows: Sequence[Row], header_row: int | None, where: str) -> Layout:
    """Read the top of a table. `header_row` is the user's choice, counting from 0."""
    top: dict[int, Row] = {}
    for index in range(header_row or 0, len(rows)):
        if any(row := [tidy(cell) for cell in rows[index]]):
            top[index] = row
        if len(top) == TOP_ROWS:
            break
    if header_row is not None and header_row not in top:
        raise SlopewiseError(f"The row given as header_row is blank, or past the end, in {where}.")
    if not top:
        raise SlopewiseError(f"There are no data in {where}: it is empty.")
    # Not the very fullest, since a few rows may have sums or remarks beside them.
    full = sorted(map(_filled, top.values()))[len(top) * 4 // 5]
    body = [row for row in top.values() if 2 * _filled(row) > full]
    numeric = _numeric_columns(body[len(body) // 3 or 1 :])
    if header_row is None:
        header_row = _find_header(top, body, numeric, where)
    headers = tuple(top[header_row])
    questions = top.get(header_row + 1, ())
    import_ids = any(cell.startswith('{"ImportId"') for cell in top.get(header_row + 2, ()))
    if import_ids or _QUALTRICS.intersection(zip(headers, questions, strict=False)):
        labels = dict(zip(headers, questions, strict=False))
        return Layout(headers, header_row, header_row + 2 + import_ids, numeric, labels)
    below = [row for index, row in top.items() if index > header_row + 1]
    monkey = headers[0].lower() in _SURVEY_MONKEY and questions and not questions[0]
    if monkey or _describes(questions, below, numeric):
        return Layout(_with_parts(headers, questions), header_row, header_row + 2, numeric)
    above = top.get(header_row - 1, ())
    if _filled(above) > 1 and not any(map(is_value, above)):
        # A name that is merged over two rows of headings is stored in the upper one.
        pairs = zip(headers, chain(above, repeat("")), strict=False)
        headers = tuple(name or upper for name, upper in pairs)
    return Layout(headers, header_row, header_row + 1, numeric)


def _with_parts(headers: Row, parts: Row) -> tuple[str, ...]:
    """A heading that spans several columns is joined to the name of each, from the row below."""
    names, heading = list(headers), ""
    for i, (header, part) in enumerate(zip(headers, parts, strict=False)):
        heading = header or heading
        spans = headers[i + 1 : i + 2] == ("",) and any(parts[i + 1 : i + 2])
        if part and (spans or not header):
            names[i] = f"{heading} {part}".strip()
    return tuple(names)


def _describes(row: Row, below: Sequence[Row], numeric: frozenset[int]) -> bool:
    """Whether the row under the names gives units or descriptions: words over all the numbers."""
    cells = {row[i] for i in numeric if i < len(row)}
    words = [cell for cell in cells if read_cell(cell).form is Form.WORD]
    recurs = any(a and a == b for other in below for a, b in zip(row, other, strict=False))
    return len(words) > 1 and not recurs and not any(map(is_value, cells))


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _numeric_columns(rows: Sequence[Row]) -> frozenset[int]:
    def mostly_values(column: Row) -> bool:
        present = [cell for cell in column if cell not in MISSING][-9:]
        return 2 * sum(map(is_value, present)) > len(present)

    columns = zip_longest(*rows[-15:], fillvalue="")
    return frozenset(i for i, column in enumerate(columns) if mostly_values(column))


def _find_header(top: dict[int, Row], body: list[Row], numeric: frozenset[int], where: str) -> int:
    """Among the rows above the first row of data, take the one most like a row of names."""
    width = Counter(map(len, reversed(body))).most_common(1)[0][0]
    columns = list(zip_longest(*body, fillvalue=""))
    used = [i for i, column in enumerate(columns) if 2 * _filled(column) >= len(column)]
    ranks: dict[int, tuple[bool, bool, bool, int, int]] = {}
    block = 0
    for index, row in top.items():
        block += index - 1 not in top
        covered = sum(bool(row[i]) for i in used if i < len(row))
        beside_row_names = len(used) == len(row) == 2 and not row[0] and not ranks
        if 2 * covered <= len(used) and not beside_row_names:
            continue
        if not numeric:
            return index
        values = [is_value(row[i]) for i in numeric if i < len(row) and row[i]]
        if ranks and all(row[i] in MISSING or is_value(row[i]) for i in numeric if i < len(row)):
            break
        fits = len(row) >= width - 1 and not any(row[width:])
        ranks[index] = (not any(values), not row[0].startswith("#"), fits, block, covered)
        if values and all(values):
            _refuse_if_data(row, where)
            break
    return max(ranks, key=ranks.__getitem__, default=next(iter(top)))


def _refuse_if_data(row: Row, where: str) -> None:
    """Years can name columns, but hardly fractions, and hardly without a word beside them."""
    forms = {read_cell(cell).form for cell in row if cell}
    if forms.intersection(NUMBERS) - {Form.WHOLE} or Form.WORD not in forms:
        raise SlopewiseError(
            f"There seems to be no header in {where}: its first row holds numbers, such as "
            f"{quoted(next(filter(is_value, row)))}. Add a row of column names, or say "
            "header_row=1 (--header-row 1) if these are the names."
        )


def footer_length(rows: Sequence[Row], numeric: frozenset[int], width: int) -> int:
    """How many of a table's last rows are blank, notes or totals."""
    if not rows or any(is_value(tidy(cell)) for cell in rows[-1][:1]):
        return 0
    bottom = [[tidy(cell) for cell in row] for row in rows[-BOTTOM_ROWS:]]
    data = [
        i for i, row in enumerate(bottom) if 2 * _filled(row) > width or any(map(is_value, row))
    ]

    def is_note(index: int, detached: bool) -> bool:
        above = [bottom[i] for i in data if i < index]
        return not any(bottom[index]) or _is_note(bottom[index], above, numeric, width, detached)

    end = len(bottom)
    while end and is_note(end - 1, detached=True):
        end -= 1
    # Above the first blank row, it takes more to show that a row is not data.
    gap = next((i for i in range(end, len(bottom)) if not any(bottom[i])), len(bottom))
    while gap > end and is_note(gap - 1, detached=False):
        gap -= 1
    return len(bottom) - gap


def _is_note(
    row: Row, above: Sequence[Row], numeric: frozenset[int], width: int, detached: bool
) -> bool:
    def column(i: int) -> list[str]:
        return [earlier[i] for earlier in above if i < len(earlier)]

    first, lead = next((i, cell) for i, cell in enumerate(row) if cell)
    leads = column(first)
    if is_value(lead):
        return _is_bare_summary(row, above, detached)
    if read_cell(lead).form is not Form.WORD or lead in leads or not above:
        return False
    under_total = any(map(_TOTAL.fullmatch, leads[-6:]))
    if _TOTAL.fullmatch(lead) or (under_total and _STATISTIC.fullmatch(lead)):
        return bool(numeric) and (first in numeric or len(above) > 5)
    if (detached and first in numeric) or (
        _STATISTIC.fullmatch(lead) and (detached or first in numeric)
    ):
        return bool(numeric)
    has_values = any(map(is_value, row))
    sparse = len(row) != width or 2 * _filled(row) <= width
    if _NOTE.match(lead) and 2 * sum(bool(_NOTE.match(cell)) for cell in leads) <= len(leads):
        return detached or len(row) != width or (not has_values and (sparse or first in numeric))
    if has_values or any(cell and cell in column(i) for i, cell in enumerate(row)):
        return False
    return sparse and (detached or " " in lead)


def _is_bare_summary(row: Row, above: Sequence[Row], detached: bool) -> bool:
    """Whether a row with no label sums up the table, as it may if it alone has no first cell."""
    columns = list(zip_longest(*above, fillvalue=""))
    start = next((i for i, column in enumerate(columns) if any(column)), 0)
    if len(above) < 6 or any(row[: start + 1]) or columns[start].count("") > len(above) // 4:
        return False
    if not all(is_value(cell) or cell in MISSING for cell in row):
        return False
    return detached or all(
        _reaches_sum(cell, column) for cell, column in zip(row, columns, strict=False) if cell
    )


def _reaches_sum(cell: str, column: Row) -> bool:
    """A long table has more rows than are seen here, so its total may be larger than their sum."""
    for comma in (False, True):
        values = [read_cell(text).value(comma) for text in column if is_value(text)]
        if values and read_cell(cell).value(comma) >= 0.99 * sum(values) > 2 * max(values) > 0:
            return True
    return False
