"""Find the table in a sheet or text file: its names, and the first row of its data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import field, replace
from itertools import chain, islice, repeat, zip_longest
from typing import TypeAlias

from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.sources.cells.forms import MISSING, NUMBERS, Form, is_value, read_cell, tidy

Row: TypeAlias = Sequence[str]

SAMPLE_ROWS = 1000
"""How many rows of data settle how the rest are read."""
TOP_ROWS = 60
"""How many rows that are not blank are searched for the header."""

_QUALTRICS = {("StartDate", "Start Date"), ("ResponseId", "Response ID"), ("V1", "ResponseID")}
_SURVEY_MONKEY = ("respondent id", "respondent_id", "respondentid")


@frozen
class TableHead:
    headers: tuple[str, ...]
    header_row: int
    first_row: int
    """Where the data start. Both rows count from 0."""
    numeric: frozenset[int]
    """The columns whose first rows hold mostly numbers or dates."""
    labels: dict[str, str] = field(default_factory=dict)
    omissions: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        notes = [f"The names are in row {self.header_row + 1}."] * (self.header_row > 0)
        qualtrics = "It is a Qualtrics export, and the questions serve as labels."
        return [*notes, qualtrics] if self.labels else notes

    def omitting(self, sentence: str) -> TableHead:
        return replace(self, omissions=(*self.omissions, sentence))


def find_head(rows: Iterable[tuple[int, Row]], header_row: int | None, where: str) -> TableHead:
    """Read the top of a table, given each row's place. That and `header_row` count from 0."""
    filled = {index: row for index, row in rows if "".join(row).strip()}
    start = _past_preamble(filled) if header_row is None else header_row
    below = (index for index in filled if index >= start)
    top: dict[int, Row] = {i: [tidy(cell) for cell in filled[i]] for i in islice(below, TOP_ROWS)}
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
    head = _with_names(top, header_row, numeric)
    if titles := sum(index < head.header_row for index in filled):
        count = "1 row" if titles == 1 else f"{titles:,} rows"
        return head.omitting(f"Reading skips {count} above the names.")
    return head


def _past_preamble(rows: dict[int, Row]) -> int:
    """Where to start looking, if a long run of single cells comes before fuller rows."""
    places = list(rows)
    first = next((k for k, row in enumerate(rows.values()) if _filled(row) > 1), 0)
    following = [_filled(rows[place]) > 1 for place in places[first : first + TOP_ROWS]]
    is_table = sum(following) > max(2, len(following) // 2)
    return places[first] if first > TOP_ROWS // 3 and is_table else 0


def _with_names(top: dict[int, Row], header_row: int, numeric: frozenset[int]) -> TableHead:
    """The names may take a second row, above or below this one."""
    headers = tuple(top[header_row])
    questions = top.get(header_row + 1, ())
    import_ids = any(cell.startswith('{"ImportId"') for cell in top.get(header_row + 2, ()))
    if import_ids or _QUALTRICS.intersection(zip(headers, questions, strict=False)):
        labels = dict(zip(headers, questions, strict=False))
        return TableHead(headers, header_row, header_row + 2 + import_ids, numeric, labels)
    below = [row for index, row in top.items() if index > header_row + 1]
    monkey = headers[0].lower() in _SURVEY_MONKEY and questions and not questions[0]
    if monkey or _describes(questions, below, numeric) or _completes(questions, headers, below):
        head = TableHead(_with_parts(headers, questions), header_row, header_row + 2, numeric)
        if head.headers != headers:
            return head
        return head.omitting("The row below the names describes the columns, and is left out.")
    names = _under_headings(headers, top.get(header_row - 1, ()))
    return TableHead(names, header_row - (names != headers), header_row + 1, numeric)


def _under_headings(headers: Row, above: Row) -> tuple[str, ...]:
    """Take from the row above the names that are missing, and what tells repeated ones apart."""
    uppers = list(islice(chain(above, repeat("")), len(headers)))
    if _filled(uppers) < 2:
        return tuple(headers)
    counts, names, heading = Counter(headers), [], ""
    for name, upper in zip(headers, uppers, strict=True):
        heading = upper or heading
        if name:
            names.append(f"{heading} {name}".strip() if counts[name] > 1 else name)
        else:
            # A name that is merged over both rows is stored in the upper one.
            names.append("" if is_value(upper) else upper)
    return tuple(names)


def _completes(row: Row, headers: Row, below: Sequence[Row]) -> bool:
    """Whether the row under the names holds only the parts of headings that span columns."""
    gaps = {i for i, cell in enumerate(row[: len(headers)]) if i and cell and not headers[i]}
    parts = {i for i, cell in enumerate(row) if cell}
    spanned = bool(gaps) and parts == gaps | {i - 1 for i in gaps} and len(parts) < len(headers)
    return spanned and not _recurs(row, below) and not any(map(is_value, row))


def fully_named(head: TableHead, data: Sequence[Row]) -> TableHead:
    """Name each filled column that has no header, unless it holds the names of the rows."""
    headers = list(head.headers)
    for i in (i for i, header in enumerate(head.headers) if not header):
        cells = [text for row in data if i < len(row) and (text := tidy(row[i]))]
        if not cells or (not any(headers[:i]) and _name_rows(cells)):
            continue
        if 2 * len(cells) < len(data):
            head = head.omitting(f"Column {i + 1} has no name and few cells, and is left out.")
            continue
        name = f"column_{i + 1}"
        while name in headers:
            name += "_"
        headers[i] = name
        head = head.omitting(f"Column {i + 1} has no name, and is read as {quoted(name)}.")
    return replace(head, headers=tuple(headers))


def _name_rows(cells: Sequence[str]) -> bool:
    """R and pandas write distinct names, or row numbers, which start again in a stacked table."""
    fractions = any(read_cell(cell).form in (Form.POINT, Form.COMMA) for cell in cells)
    if all(map(str.isdecimal, cells)) and cells[:3] in (["0", "1", "2"], ["1", "2", "3"]):
        return True
    # R numbers a repeated row 7 as 7.1.
    return len(set(cells)) == len(cells) and not (fractions and not cells[0].isdecimal())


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
    return len(words) > 1 and not _recurs(row, below) and not any(map(is_value, cells))


def _recurs(row: Row, below: Sequence[Row]) -> bool:
    return any(a and a == b for other in below for a, b in zip(row, other, strict=False))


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
    section = 0
    for index, row in top.items():
        section += index - 1 not in top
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
        ranks[index] = (not any(values), not row[0].startswith("#"), fits, section, covered)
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
