"""Turn a portion of a text file into columns, which is quick if the portion is regular."""

from __future__ import annotations

import re
from collections.abc import Collection
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.sources.cells.conventions import Conventions
from slopewise.sources.cells.fields import Field, Raw
from slopewise.sources.cells.forms import MISSING, NUMBERS, PLAIN_NUMBER, Form, tidy
from slopewise.sources.frames.forks import polars_works
from slopewise.sources.options import SEPARATOR_NAMES, WHITESPACE
from slopewise.sources.text.portions import count
from slopewise.sources.text.splitting import Splitter
from slopewise.sources.tidying.head import Row, TableHead

if TYPE_CHECKING:
    import polars as pl


@frozen
class Parser(Splitter):
    named: int
    """How many cells reach to the last column with a name."""
    conventions: Conventions
    plain: frozenset[int]
    """The columns that start with numbers which Polars can parse."""
    missing: tuple[str, ...]
    """The spellings of missing that the top of the file uses."""

    @classmethod
    def for_table(
        cls, where: str, separator: str, head: TableHead, conventions: Conventions, top: list[Row]
    ) -> Parser:
        headers, spellings = head.headers, MISSING.union(conventions.na)
        named = max((i + 1 for i, header in enumerate(headers) if header), default=0)
        plain = frozenset(
            i
            for i, column in enumerate(zip_longest(*top[:20], fillvalue=""))
            if i in head.numeric
            and all(c in spellings or PLAIN_NUMBER.fullmatch(c) for c in column)
        )
        missing = tuple(spellings.intersection(chain.from_iterable(top)) - {""})
        width, numeric = len(headers), head.numeric
        return cls(where, separator, width, numeric, named, conventions, plain, missing)

    def is_blank(self, row: Row) -> bool:
        """With one column, a blank row is how a missing value looks."""
        return self.width > 1 and not "".join(row).strip()

    def is_short(self, row: Row) -> bool:
        return 0 < len(row) < self.named

    def is_broken(self, row: Row) -> bool:
        """Between spaces an empty cell leaves no trace, so a short row may lack any of them."""
        if len(row) > self.width:
            return bool("".join(row[self.width :]).strip())
        return self.separator == WHITESPACE and self.is_short(row)

    def ragged(self, row: Row, line: int, cut: bool) -> SlopewiseError:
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

    def quickly(self, portion: bytes, numbers: set[int]) -> pl.DataFrame | None:
        """A `frame` in which as many of these columns as can be trusted are parsed as numbers."""
        # Polars would take the point in 1.234 for a decimal mark, whatever it is told.
        doubt = self.conventions.doubt_points or self.conventions.decimal == ","
        native = set() if doubt and b"." in portion else numbers & self.plain
        frame = self.frame(portion, native)
        return self.frame(portion) if frame is None and native else frame

    def frame(self, portion: bytes, numbers: Collection[int] = ()) -> pl.DataFrame | None:
        """The columns of a portion, as text unless they are `numbers`. None if it needs care."""
        quotes = b'"' in portion
        if (
            not portion
            or self._is_padded(portion, quotes)
            or (quotes and b"\\" in portion and b'\\"' in portion)
        ):
            return None
        frame = self._frame(portion, numbers, quotes) if polars_works() else None
        return None if frame is None or (quotes and self._may_hide_rows(portion, frame)) else frame

    def _may_hide_rows(self, portion: bytes, frame: pl.DataFrame) -> bool:
        """Whether a quoted cell has both a line break and as many separators as a row."""
        import polars as pl

        if count(portion, b"\n") <= frame.height - (portion[-1:] != b"\n"):
            return False
        text = pl.col(pl.String).str
        marks = text.count_matches(self.separator, literal=True)
        suspect = text.contains("\n", literal=True) & (marks >= self.width - 1)
        return any(series.any() for series in frame.select(suspect))

    def _is_padded(self, portion: bytes, quotes: bool) -> bool:
        """Whether there are spaces that Polars would take for cells, or let hide a quote."""
        if self.separator == WHITESPACE:
            return any(gap in portion for gap in (b"  ", b"\t", b"\n ", b" \n", b" \r"))
        before_quote = rb"(?:^|[\n" + re.escape(self.separator.encode()) + rb']) +"'
        return quotes and b' "' in portion and bool(re.search(before_quote, portion))

    def _frame(self, portion: bytes, numbers: Collection[int], quotes: bool) -> pl.DataFrame | None:
        import polars as pl

        schema = {str(i): pl.Float64 if i in numbers else pl.String for i in range(self.width)}
        try:
            frame = pl.read_csv(
                portion,
                has_header=False,
                separator=self.separator,
                schema=schema,
                quote_char='"' if quotes else None,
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
            if len(tight := re.sub(blank, b"", b"\n" + portion)[1:]) < len(portion):
                return self._frame(tight, numbers, quotes) if tight else None
        marks = count(portion, mark)
        if quotes:
            quoted_marks = pl.col(pl.String).str.count_matches(self.separator, literal=True).sum()
            marks -= sum(int(series.sum()) for series in frame.select(quoted_marks))
        return frame if marks == frame.height * (self.width - 1) else None

    def raw(self, name: str, series: pl.Series, may_be_numbers: bool) -> Raw:
        import polars as pl

        from slopewise.sources.frames.from_polars import encode_series, floats, many_plain_ids

        if may_be_numbers and series.dtype == pl.String and self._starts_with_number(series):
            cells = series.str.strip_chars()
            comma = self.conventions.decimal == ","
            numbers = (cells.str.replace(",", ".") if comma else cells).cast(float, strict=False)
            others = numbers.is_null()
            if comma or self.conventions.doubt_points:
                others |= cells.str.contains(".", literal=True)
            if set(cells.filter(others).unique()) <= {None, *MISSING, *self.conventions.na}:
                series = numbers
        if series.dtype == pl.String and not many_plain_ids(series):
            return encode_series(series)
        return Field.of_numbers(name, floats(series))

    def _starts_with_number(self, series: pl.Series) -> bool:
        forms = (self.conventions.read(tidy(cell)).form for cell in series.drop_nulls().head(50))
        return next((form for form in forms if form is not Form.MISSING), Form.WHOLE) in NUMBERS
