"""Excel and OpenDocument workbooks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import fastexcel
import polars as pl

from slopewise.core.errors import SlopewiseError, listed, quoted
from slopewise.sources.base import Provenance
from slopewise.sources.column import Column, Raw
from slopewise.sources.delimited import SAMPLE_ROWS
from slopewise.sources.dialect import find_conventions
from slopewise.sources.layout import BOTTOM_ROWS, Layout, find_layout, footer_length
from slopewise.sources.memory import MemorySource
from slopewise.sources.options import Options, choose_sheet
from slopewise.sources.parts import InputFile
from slopewise.sources.polars_frames import encode_series, floats
from slopewise.sources.unreadable import reading

DAY_OF_BARE_TIMES = "1899-12-31 "


@dataclass(frozen=True)
class Workbook:
    file: InputFile
    reader: fastexcel.ExcelReader

    def load(self, name: str, dtype: Literal["string", "float", "boolean"]) -> fastexcel.ExcelSheet:
        """Every cell from the first row on, with null for those that cannot take this type."""
        return self.reader.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)

    def choose(self, options: Options) -> tuple[str, pl.DataFrame]:
        """The sheet that the user means, and its cells as text."""
        names = self.reader.sheet_names
        if options.sheet is not None or len(names) == 1:
            name = choose_sheet(options.sheet, names, "sheet", str(self.file))
            return name, self.load(name, "string").to_polars()
        sheets = {name: self.load(name, "string") for name in names}
        texts = {name: s.to_polars() for name, s in sheets.items() if s.visible == "visible"}
        ranks = {name: _plausibility(text) for name, text in texts.items()}
        best = [name for name, rank in ranks.items() if rank == max(ranks.values())]
        if len(best) == 1 or (best and not ranks[best[0]]):
            return best[0], texts[best[0]]
        best = best or names
        raise SlopewiseError(
            f"The workbook {self.file} has several sheets with data: {listed(best)}. "
            f"Choose one with sw.read(..., sheet={quoted(best[0])}) or --sheet {quoted(best[0])}."
        )


def _plausibility(text: pl.DataFrame) -> int:
    """0 for an empty sheet, 2 for a table with numbers in it, and 1 for notes or a codebook."""
    rows = _rows(text.head(SAMPLE_ROWS))
    if not any(map(any, rows)):
        return 0
    try:
        layout = find_layout(rows, None, "")
    except SlopewiseError:
        return 2  # numbers without a header
    return 2 if layout.numeric and sum(map(any, rows[layout.first_row :])) > 1 else 1


def _rows(text: pl.DataFrame) -> list[tuple[str, ...]]:
    return text.fill_null("").rows()


def read_workbook(file: InputFile, options: Options, provenance: Provenance) -> MemorySource:
    with reading(file, "a workbook"):
        book = Workbook(file, fastexcel.read_excel(file.path.read_bytes()))
        name, text = book.choose(options)
        numbers = book.load(name, "float").to_polars()
    top = _rows(text.head(SAMPLE_ROWS + (options.header_row or 0)))
    header_row = options.header_row and options.header_row - 1
    layout = find_layout(top, header_row, f"the sheet {quoted(name)} of {file}")
    keep, notes = _data_rows(text, layout)
    text, numbers = text[keep], numbers[keep]
    only_text = [t.set(n.is_not_null(), "") for t, n in zip(text, numbers, strict=True)]
    conventions = find_conventions(_rows(pl.DataFrame(only_text).head(SAMPLE_ROWS)), None, options)
    if conventions.decimal == ",":
        # The text 1.234 then means a thousand. Stored numbers also load as booleans; text does not.
        stored = book.load(name, "boolean").to_polars()[keep]
        numbers = pl.DataFrame(
            [n.set(s.is_null(), None) for n, s in zip(numbers, stored, strict=True)]
        )

    def load(i: int) -> Raw:
        return _column(
            layout.headers[i], text.to_series(i), numbers.to_series(i), conventions.decimal
        )

    read = f"It is a workbook, and the data are on the sheet {quoted(name)}."
    provenance = provenance.noting(
        read, *conventions.notes, *layout.notes(notes), labels=layout.labels
    )
    return MemorySource(layout.headers, len(keep), load, provenance, conventions)


def _data_rows(text: pl.DataFrame, layout: Layout) -> tuple[pl.Series, int]:
    """The places of the rows that hold data, and how many rows of notes follow them."""
    filled = pl.any_horizontal(pl.all().str.strip_chars().fill_null("") != "")
    rows = text.select(filled).to_series().arg_true()
    rows = rows.filter(rows >= layout.first_row)
    if rows.is_empty():
        return rows, 0
    end = rows[-1] + 1
    bottom = _rows(text[max(layout.first_row, end - BOTTOM_ROWS) : end])
    kept = rows.filter(rows < end - footer_length(bottom, layout.numeric, text.width))
    return kept, len(rows) - len(kept)


def _column(name: str, text: pl.Series, numbers: pl.Series, decimal: str | None) -> Raw:
    """As text, numbers are rounded to 9 decimals. As numbers, TRUE is 1 and text is lost."""
    stored = numbers.is_not_null() & text.cast(pl.Float64, strict=False).is_not_null()
    if stored.sum() == text.count():
        return Column.of_numbers(name, floats(numbers))
    exact = (
        numbers.cast(pl.String)
        .str.strip_suffix(".0")
        .str.replace(".", decimal or ".", literal=True)
    )
    rounded = stored & text.str.contains(r"\.|^-?0$")
    return encode_series(exact.zip_with(rounded, text.str.strip_prefix(DAY_OF_BARE_TIMES)))
