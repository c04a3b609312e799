"""An Excel workbook: the text on one sheet, and each table on its own with unrounded numbers."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from functools import cache
from io import BytesIO
from itertools import accumulate
from typing import Any, NamedTuple

from xlsxwriter import Workbook

from slopewise.core.errors import SlopewiseError, quoted
from slopewise.document.inline import Cell, Number
from slopewise.document.nodes import (
    Bullets,
    Document,
    Grid,
    GridColumn,
    Heading,
    Node,
    Paragraph,
    Verbatim,
)
from slopewise.document.numbers import rounded
from slopewise.document.text import as_parts, plain
from slopewise.render import apa, layout

_MOST_COLUMNS, _LONGEST_CELL = 16_384, 32_767
_TEXT_WIDTH, _WIDEST_COLUMN = 100, 50
_LINE_HEIGHT, _DEEPEST_ROW = 13, 409
_FONT = {"font_name": "Arial", "font_size": 10}
_PUNCTUATION = re.compile(r"[\[\]()*†,; ]*")


class _Value(NamedTuple):
    """A number with the brackets, commas and stars around it, which go into its format."""

    number: Number
    before: str
    after: str


def as_excel(document: Document) -> bytes:
    data = BytesIO()
    with Workbook(data, {"in_memory": True, "default_format_properties": _FONT}) as workbook:
        book = _Book(workbook)
        if document.title:
            book.say(document.title, bold=True, font_size=14)
        for node in layout.in_order(document.nodes):
            book.add(node)
    return data.getvalue()


class _Book:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._format = cache(lambda **style: workbook.add_format({"valign": "top", **style}))
        self._depths: dict[tuple[str, int], int] = {}
        self._numbering, self._untitled = apa.Numbering(), 0
        self._text, self._line = self._sheet("Text"), 0
        self._text.set_column(0, 0, _TEXT_WIDTH)

    def add(self, node: Node) -> None:
        match node:
            case Heading(text):
                self.say(text, bold=True)
            case Paragraph(text, role):
                self.say((layout.CAUTION, *text) if role == "caution" else text)
            case Bullets(items):
                self.say(*(("• ", *item) for item in items))
            case Verbatim(lines):
                self.say(*map(plain, lines), font_name="Courier New", font_size=9)
            case Grid(title=title):
                self._untitled += not title
                name = self._numbering.next("Table") if title else f"Unnumbered {self._untitled}"
                self.say(f"{name}: {title} (see its sheet)" if title else f"See sheet {name}.")
                self._table(node, name)

    def say(self, *lines: Cell, **style: object) -> None:
        for line in lines:
            self._write(self._text, self._line, 0, line, text_wrap=True, **style)
            self._deepen(self._text, self._line, line, _TEXT_WIDTH)
            self._line += 1
        self._line += 1

    def _sheet(self, name: str) -> Any:
        sheet = self._workbook.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)
        return sheet

    def _table(self, grid: Grid, name: str) -> None:
        columns = [_spread(column) for column in grid.columns]
        starts = [0, *accumulate(map(len, columns))]
        depth, spanners = len(grid.columns[0].cells), layout.spanners(grid)
        if starts[-1] > _MOST_COLUMNS:
            raise SlopewiseError("A table is too wide for an Excel sheet. Save it as CSV instead.")
        sheet = self._sheet(name)
        if grid.title:
            self._write(sheet, 0, 0, name, bold=True)
            self._write(sheet, 1, 0, grid.title, italic=True)
        header = 2 * bool(grid.title) + bool(spanners)
        for start in range(starts[-1] if spanners else 0):
            self._write(sheet, header - 1, start, None, top=1)
        for text, start, stop in spanners:
            span = range(starts[start], starts[stop])
            self._across(sheet, header - 1, span, text, top=1, bottom=1, align="center")
        ruled, total = set(grid.rules), 0
        for column, spread, start in zip(grid.columns, columns, starts, strict=False):
            span = range(start, start + len(spread))
            align = "center" if len(span) > 1 else column.align
            # Words would otherwise touch the numbers to their left.
            gap = {"indent": 1} if start and column.align == "left" else {}
            rules = {"top": int(not spanners), "bottom": 1}
            self._across(sheet, header, span, column.header, align=align, **rules, **gap)
            for j, cells in zip(span, spread, strict=True):
                width = _width(cells, column.header if len(span) == 1 else None) + len(gap)
                sheet.set_column(j, j, width)
                total += width
                self._deepen(sheet, header, column.header, width * len(span))
                for i, cell in enumerate(cells):
                    rules = {"top": int(i in ruled), "bottom": int(i == depth - 1)}
                    self._cell(sheet, header + 1 + i, j, cell, align=column.align, **rules, **gap)
                    if width >= _WIDEST_COLUMN:
                        self._deepen(sheet, header + 1 + i, _shown(cell), width)
        for row, note in enumerate(apa.notes(grid.notes), header + depth + 1):
            self._across(sheet, row, range(starts[-1]), note)
            self._deepen(sheet, row, note, total)
        sheet.freeze_panes(header + 1, 1)

    def _across(self, sheet: Any, row: int, span: range, text: Cell, **style: object) -> None:
        if len(span) > 1:
            sheet.merge_range(row, span[0], row, span[-1], "", self._format(**style))
        self._write(sheet, row, span[0], text, text_wrap=True, **style)

    def _cell(self, sheet: Any, row: int, at: int, cell: Cell | _Value, **style: object) -> None:
        if not isinstance(cell, _Value):
            self._write(sheet, row, at, cell, text_wrap=True, **style)
        elif math.isfinite(cell.number.value):
            shown = self._format(num_format=_number_format(cell), **style)
            sheet.write_number(row, at, cell.number.value, shown)
        else:
            self._write(sheet, row, at, _shown(cell), **style)

    def _write(self, sheet: Any, row: int, at: int, text: Cell, **style: object) -> None:
        """Write text, which Excel keeps as text even after the cell is edited."""
        runs = [run for run in layout.runs(text, glue=" ") if run.text]
        whole, italic = layout.flat(runs), {run.style == "italic" for run in runs}
        if len(whole) > _LONGEST_CELL:  # XlsxWriter would cut it short.
            raise SlopewiseError(
                f"An Excel cell holds {_LONGEST_CELL:,} characters, and {quoted(whole)} has "
                f"{len(whole):,}. Save this as .html or CSV instead."
            )
        if italic == {True}:
            style["italic"] = True
        shown = self._format(quote_prefix=whole.startswith(("=", "+", "-", "@")), **style)
        if not whole:
            sheet.write_blank(row, at, None, shown)
        elif len(italic) > 1:
            fonts = [self._format(italic=run.style == "italic") for run in runs]
            pieces = [x for font, run in zip(fonts, runs, strict=True) for x in (font, run.text)]
            sheet.write_rich_string(row, at, *pieces, shown)
        elif whole.startswith("<r>"):
            # XlsxWriter would copy such a string into the file as XML.
            sheet.write_rich_string(row, at, whole[0], shown, whole[1:], shown)
        else:
            sheet.write_string(row, at, whole, shown)

    def _deepen(self, sheet: Any, row: int, text: Cell, width: int) -> None:
        """Make a row deep enough for wrapped text, which not every spreadsheet does on opening."""
        lines = len(layout.wrapped(plain(text), width, split_words=True))
        if lines > self._depths.get((sheet.name, row), 1):
            self._depths[sheet.name, row] = lines
            sheet.set_row(row, min(_DEEPEST_ROW, _LINE_HEIGHT * lines))


def _spread(column: GridColumn) -> list[list[Cell | _Value]]:
    """A column as columns of the sheet: an interval takes two, so that both limits are numbers."""
    rows: list[list[Cell | _Value]] = [[*_values(cell)] or [cell] for cell in column.cells]
    count = max(map(len, rows), default=1)
    return [[row[j] if j < len(row) else None for row in rows] for j in range(count)]


def _values(cell: Cell) -> list[_Value]:
    """The numbers of a cell that holds nothing else but punctuation."""
    numbers, between = [], [""]
    for part in as_parts(cell):
        if isinstance(part, Number):
            numbers.append(part)
            between.append("")
        elif isinstance(part, str) and _PUNCTUATION.fullmatch(part):
            between[-1] += part
        else:
            return []
    # What opens a bracket belongs to the next number.
    ends = [text.rstrip("([") for text in between[1:]]
    opens = [between[0], *(text[len(end) :] for text, end in zip(between[1:], ends, strict=True))]
    return [_Value(n, a, b.rstrip()) for n, a, b in zip(numbers, opens, ends, strict=False)]


def _number_format(value: _Value) -> str:
    """The format under which Excel shows what the other formats show."""

    def section(digits: str, sign: str = "") -> str:
        before, after = (f'"{text}"' if text else "" for text in (value.before, value.after))
        return before + sign + digits + after

    number = value.number
    text = rounded(replace(number, relation=False))
    if number.style == "p":
        exact = ".000" if text[0] in "<>" else "." + "0" * (len(text) - 1)
        tails = section('"< .001"'), section('"> .999"')
        return f"[<0.001]{tails[0]};[>0.999]{tails[1]};{section(exact)}"
    whole, point, fraction = text.lstrip("-").rstrip("%").partition(".")
    digits = "#,##0" if "," in whole else "0" * bool(whole)
    digits += ".00E+00" if "e" in text else point + "0" * len(fraction)
    digits += "%" * text.endswith("%")
    # A negative number that rounds to zero has no sign.
    sign = "" if number.value < 0 and text[0] != "-" else "-"
    return f"{section(digits)};{section(digits, sign)}"


def _shown(cell: Cell | _Value) -> str:
    return plain((cell.before, cell.number, cell.after) if isinstance(cell, _Value) else cell)


def _width(cells: list[Cell | _Value], header: Cell) -> int:
    texts = [*map(_shown, cells), *plain(header).split(" ")]
    return min(_WIDEST_COLUMN, max(6, *map(layout.display_width, texts)) + 2)
