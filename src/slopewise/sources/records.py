"""Parse a block of a text file: quickly if it is regular, and with care if it is not."""

from __future__ import annotations

import csv
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from slopewise.core.errors import SlopewiseError, quoted
from slopewise.sources.blocks import count
from slopewise.sources.cells import MISSING
from slopewise.sources.column import Column, Raw
from slopewise.sources.dialect import records
from slopewise.sources.layout import Row, footer_length
from slopewise.sources.options import SEPARATOR_NAMES, WHITESPACE, Conventions

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Parser:
    where: str
    separator: str
    width: int
    """How many cells a full row has."""
    named: int
    """How many of them reach to the last column with a name."""
    numeric: frozenset[int]
    conventions: Conventions
    missing: tuple[str, ...]
    """The spellings of missing that the top of the file uses."""

    def rows(self, text: str, line: int, last: bool) -> tuple[list[Row], int]:
        """The rows of a block that follows `line` lines, and the number of notes at its end."""
        rows, lines = self._split(text, line)
        while rows and not "".join(rows[-1]).strip():
            rows.pop()
        end = len(rows) - (footer_length(rows, self.numeric, self.width) if last else 0)
        notes = sum(map(any, rows[end:]))
        kept: list[Row] = []
        for row, number in zip(rows[:end], lines, strict=False):
            # With one column, a blank row is how a missing value looks.
            if not "".join(row).strip() and self.width > 1:
                continue
            if len(row) != self.width:
                too_few = 0 < len(row) < self.named
                if too_few or "".join(row[self.width :]).strip():
                    cut = last and too_few and row is rows[-1] and not text.endswith(("\n", "\r"))
                    raise self._ragged(row, number, cut)
                row = [*row, *[""] * self.width][: self.width]
            kept.append(row)
        return kept, notes

    def _split(self, text: str, line: int) -> tuple[list[Row], list[int]]:
        """The records of a block, and the line on which each starts."""
        for strict in (True, False):
            reader = records(text, self.separator, strict)
            rows: list[Row] = []
            lines = [line + 1]
            try:
                for row in reader:
                    # Loose quoting is harmless, unless it swallows the lines that follow.
                    if not strict and line + reader.line_num > lines[-1]:
                        break
                    rows.append(row)
                    lines.append(line + reader.line_num + 1)
                else:
                    return rows, lines
            except csv.Error as error:
                if "end of data" in str(error):
                    break
        raise SlopewiseError(
            f"A quotation mark on line {lines[-1]} of {self.where} is never closed, so the file "
            'may be truncated. Close it, or double it ("") if it is part of the text.'
        )

    def _ragged(self, row: Row, line: int, cut: bool) -> SlopewiseError:
        mark = SEPARATOR_NAMES.get(self.separator, quoted(self.separator))
        if cut:
            way_out = "The file seems to be truncated. Save or copy it again, or delete that line."
        elif len(row) > self.width:
            way_out = f"Put quotes around any text or number that holds a {mark}."
        else:
            way_out = "Give it a cell for each column, with NA for a missing value."
        return SlopewiseError(
            f"The rows of {self.where} are ragged: line {line} has {len(row)} "
            f"{'cell' if len(row) == 1 else 'cells'} and the header has {self.named}. It reads "
            f"{quoted(self.separator.join(row))}. {way_out}"
            + ("" if cut else " If the header or separator is wrong, set header_row or separator.")
        )

    def quickly(
        self, block: bytes, wanted: Mapping[str, int], as_text: Collection[str]
    ) -> tuple[dict[str, Raw], int] | None:
        """The wanted columns of a block and its number of rows, or None if it needs care."""
        if self.separator == WHITESPACE and any(
            gap in block for gap in (b"  ", b"\t", b"\n ", b" \n", b" \r")
        ):
            return None
        numbers = {i for name, i in wanted.items() if name not in as_text} & self.numeric
        # Polars would take the point in 1.234 for a decimal mark, whatever it is told.
        doubt = self.conventions.doubt_points or self.conventions.decimal == ","
        native = set() if doubt and b"." in block else numbers
        frame = self._frame(block, native)
        if frame is None and native:
            frame = self._frame(block, set())
        if frame is None:
            return None
        columns = {
            name: self._raw(name, frame.to_series(i), i in numbers) for name, i in wanted.items()
        }
        return columns, frame.height

    def _frame(self, block: bytes, numbers: Collection[int]) -> pl.DataFrame | None:
        import polars as pl

        schema = {str(i): pl.Float64 if i in numbers else pl.String for i in range(self.width)}
        try:
            frame = pl.read_csv(
                block,
                has_header=False,
                separator=self.separator,
                schema=schema,
                null_values=list(self.missing) if self.missing and numbers else None,
                decimal_comma=self.conventions.decimal == "," and self.separator != ",",
            )
        except pl.exceptions.PolarsError:
            return None
        if not frame.to_series(-1).has_nulls() or self.width == 1:
            return frame
        # Polars refuses a long row, but fills out a short or blank one with nulls.
        mark = self.separator.encode()
        if frame.select(pl.all_horizontal(pl.all().is_null()).any()).item():
            blank = rb"\n[ \r" + re.escape(mark) + rb"]*(?=\n)"
            if len(tight := re.sub(blank, b"", b"\n" + block)[1:]) < len(block):
                return self._frame(tight, numbers) if tight else None
        marks = count(block, mark)
        if b'"' in block:
            quoted_marks = pl.col(pl.String).str.count_matches(self.separator, literal=True).sum()
            marks -= sum(int(series.sum()) for series in frame.select(quoted_marks))
        return frame if marks == frame.height * (self.width - 1) else None

    def _raw(self, name: str, series: pl.Series, numeric: bool) -> Raw:
        import polars as pl

        from slopewise.sources.polars_frames import encode_series, floats

        if numeric and series.dtype == pl.String:
            cells = series.str.strip_chars()
            comma = self.conventions.decimal == ","
            numbers = (cells.str.replace(",", ".") if comma else cells).cast(float, strict=False)
            others = numbers.is_null()
            if comma or self.conventions.doubt_points:
                others |= cells.str.contains(".", literal=True)
            if MISSING.union(self.conventions.na).issuperset(cells.filter(others).drop_nulls()):
                series = numbers
        if series.dtype == pl.String:
            return encode_series(series)
        return Column.of_numbers(name, floats(series))
