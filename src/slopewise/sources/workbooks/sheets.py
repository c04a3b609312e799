"""Excel and OpenDocument workbooks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Literal

import fastexcel
import numpy as np
import polars as pl

from slopewise.core.arrays import Ints
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.sources.base import Provenance
from slopewise.sources.cells.fields import Field, Raw
from slopewise.sources.files.input_file import InputFile
from slopewise.sources.frames.forks import require_polars
from slopewise.sources.frames.from_polars import encode_series, floats, polars_column
from slopewise.sources.memory import MemorySource
from slopewise.sources.options import ReadOptions, choose_sheet, which_sheet
from slopewise.sources.tidying.audit import Audit, places
from slopewise.sources.tidying.head import SAMPLE_ROWS, Row, TableHead, find_head, fully_named
from slopewise.sources.tidying.stretches import Roles, Stretch
from slopewise.sources.workbooks.markup import Markup, is_encrypted, outpost_of_book, read_markup

DAY_OF_BARE_TIMES = "1899-12-31 "


@frozen
class Sheet:
    name: str
    markup: Markup
    text: pl.DataFrame
    """The rows that are not blank."""
    places: Ints
    """Where each stands, from 0."""

    def head(self, header_row: int | None, where: str) -> TableHead:
        # Titles hold a single cell, and there may be any number of them.
        cells = self.text.select(pl.sum_horizontal(pl.lit(0), pl.all().is_not_null())).to_series()
        start = self.places.searchsorted(header_row) if header_row else (cells > 1).arg_max()
        rows = _rows(self.text.head(int(start or 0) + SAMPLE_ROWS))
        return find_head(zip(self.places.tolist(), rows, strict=False), header_row, where)

    def plausibility(self) -> int:
        """0 for an empty sheet, 2 for a table with numbers, and 1 for notes or a codebook."""
        if self.text.is_empty():
            return 2 if self.markup.outpost else 0
        try:
            head = self.head(None, "")
        except SlopewiseError:
            return 2  # numbers without a header
        return 2 if head.numeric and (self.places >= head.first_row).sum() > 1 else 1


@frozen
class Workbook:
    file: InputFile
    content: bytes
    reader: fastexcel.ExcelReader

    def load(self, name: str, dtype: Literal["string", "float", "boolean"]) -> fastexcel.ExcelSheet:
        """Every cell from the first row on, with null for those that cannot take this type."""
        return self.reader.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)

    def sheet(self, name: str, if_hidden: bool = True) -> Sheet | None:
        markup = read_markup(self.content, name)
        if markup.outpost:
            return Sheet(name, markup, pl.DataFrame(), np.empty(0, np.intp))
        loaded = self.load(name, "string")
        if loaded.visible != "visible" and not if_hidden:
            return None
        text = loaded.to_polars()
        filled = pl.any_horizontal(False, pl.all().str.strip_chars().fill_null("") != "")
        rows = text.select(filled).to_series().arg_true()
        return Sheet(name, markup, text[rows], rows.to_numpy().astype(np.intp))

    def choose(self, options: ReadOptions) -> Sheet:
        """The sheet that the user means."""
        names = self.reader.sheet_names
        if options.sheet is not None:
            names = [choose_sheet(options.sheet, names, "sheet", str(self.file))]
        sheets = [sheet for name in names if (sheet := self.sheet(name, len(names) == 1))]
        if len(sheets) == 1:
            return sheets[0]
        ranks = [sheet.plausibility() for sheet in sheets]
        best = [sheet for sheet, rank in zip(sheets, ranks, strict=True) if rank == max(ranks)]
        if len(best) == 1 or (best and not max(ranks)):
            return best[0]
        raise which_sheet([sheet.name for sheet in best] or names, "sheet", str(self.file))


def _rows(text: pl.DataFrame) -> list[Row]:
    return list(text.fill_null("").rows())


def _open(file: InputFile) -> Workbook:
    content = file.path.read_bytes()
    try:
        reader = fastexcel.read_excel(content)
    except fastexcel.FastExcelError:
        # Whatever the cause, the library says only that it cannot detect the format.
        if is_encrypted(content):
            raise file.locked() from None
        if place := outpost_of_book(content):
            raise _too_far(f"A cell {place} of {file}") from None
        raise
    if b"xl/workbook.bin" in content and (place := outpost_of_book(content)):
        raise _too_far(f"A cell {place} of {file}")
    return Workbook(file, content, reader)


def _too_far(cell: str) -> SlopewiseError:
    return SlopewiseError(
        f"{cell} lies so far from the others that the sheet is too large to read. Delete that "
        "cell, or copy the table to a new workbook."
    )


def read_workbook(file: InputFile, provenance: Provenance) -> MemorySource:
    options = provenance.options
    require_polars()
    with file.read_as("a workbook"):
        book = _open(file)
        sheet = book.choose(options)
        name, where = sheet.name, f"the sheet {quoted(sheet.name)} of {file}"
        if sheet.markup.outpost:
            raise _too_far(f"The cell {sheet.markup.outpost} in {where}")
        numbers = book.load(name, "float").to_polars()
    head = sheet.head(options.header_row and options.header_row - 1, where)
    start = int(sheet.places.searchsorted(head.first_row))
    text, keep = sheet.text[start:], sheet.places[start:]
    numbers, top = numbers[keep], _rows(text.head(SAMPLE_ROWS))
    head = fully_named(head, top)
    only_text = [t.set(n.is_not_null(), "") for t, n in zip(text, numbers, strict=True)]
    conventions = options.conventions.settled_by(_rows(pl.DataFrame(only_text)[:SAMPLE_ROWS]), None)
    if conventions.decimal == ",":
        # The text 1.234 then means a thousand. Stored numbers also load as booleans; text does not.
        stored = book.load(name, "boolean").to_polars()[keep]
        numbers = pl.DataFrame(
            [n.set(s.is_null(), None) for n, s in zip(numbers, stored, strict=True)]
        )

    roles = Roles.of(head, top, conventions)
    stretch = Stretch.of_frame(text, keep + 1, roles)
    if conventions.decimal == ",":
        exact = numbers[:, list(roles.measures)].to_numpy().reshape(stretch.numbers.shape)
        stretch = replace(stretch, numbers=np.where(np.isnan(exact), stretch.numbers, exact))
    findings = Audit(where, "row", roles, options).run([stretch], head.first_row + 1)
    is_data = ~np.isin(keep + 1, list(findings.left_out))
    text, numbers = text.filter(is_data), numbers.filter(is_data)

    def load(i: int) -> Raw:
        return _column(head.headers[i], text[:, i], numbers[:, i], conventions.decimal)

    read = f"It is a workbook, and the data are on the sheet {quoted(name)}."
    provenance = provenance.noting(read, *conventions.notes, *head.notes, labels=head.labels)
    unseen = _unseen(sheet.markup, keep[is_data] + 1)
    provenance = provenance.omitting(*head.omissions, *findings.omissions, *unseen)
    return MemorySource(head.headers, text.height, load, provenance, conventions)


def _unseen(markup: Markup, rows: Ints) -> Iterator[str]:
    """Sentences on where the sheet that is read differs from the one that its user sees."""
    if hidden := np.intersect1d(markup.hidden, rows).astype(int).tolist():
        verb = "are hidden, and are" if hidden[1:] else "is hidden, and is"
        yield f"{places('row', hidden).capitalize()} of the sheet {verb} read like the rest."
    for cells, state, value in (
        (markup.unstored, "no stored value", "missing"),
        (markup.zeros, "a stored value of 0 that may never have been calculated", "0"),
    ):
        if cells:
            subject, verb = f"The formula in {cells[0]} has", "is"
            if cells[1:]:
                subject, verb = f"{len(cells):,} formulas, from {cells[0]} on, have", "are"
            yield (
                f"{subject} {state}, and {verb} read as {value}. To store the results, open the "
                "workbook in a spreadsheet program, recalculate it and save it."
            )


def _column(name: str, text: pl.Series, numbers: pl.Series, decimal: str | None) -> Raw:
    """As text, numbers are rounded to 9 decimals. As numbers, TRUE is 1 and text is lost."""
    stored = numbers.is_not_null() & text.cast(pl.Float64, strict=False).is_not_null()
    # Only a cell of text can be spelt as 01 or 1.10, and it may be a code.
    stored &= ~text.str.contains(r"^-?0\d|\.\d*0$|[+eE]")
    if stored.sum() == text.count():
        return Field.of_numbers(name, floats(numbers))
    # A duration of more than a day is shown as a moment in the first weeks of Excel's calendar.
    if text.str.contains(r"^(1899-12-31|1900-0[12]-\d\d) [\d:.]{8,}$").all():
        moments = text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="ms", strict=False)
        return polars_column(name, moments - datetime.fromisoformat(DAY_OF_BARE_TIMES.strip()))
    exact = numbers.cast(pl.String).str.strip_suffix(".0")
    exact = exact.str.replace(".", decimal or ".", literal=True)
    rounded = stored & text.str.contains(r"\.|^-?0$")
    return encode_series(exact.zip_with(rounded, text.str.strip_prefix(DAY_OF_BARE_TIMES)))
