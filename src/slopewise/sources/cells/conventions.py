"""How the cells of one table are spelt: its decimal mark, and its words for missing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, zip_longest

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import listed
from slopewise.core.frozen import frozen
from slopewise.sources.cells.forms import NUMBERS, Cell, Form, read_cell, tidy


@frozen
class Conventions:
    """What the rest of a table says about how to read one of its columns."""

    na: tuple[str, ...] = ()
    decimal: str | None = None
    """The decimal mark, if the user or other columns settle it."""
    doubt_points: bool = False
    """Whether, with no mark settled, the point in 1.234 may separate thousands."""
    date_order: str | None = None
    typed: bool = True
    """Whether the format tells numbers from text, so that text is text by someone's choice."""
    from_file: bool = False

    @property
    def notes(self) -> list[str]:
        marks = ["Numbers have a decimal comma."] * (self.decimal == ",")
        return marks + [f"These count as missing too: {listed(self.na)}."] * bool(self.na)

    @cached_property
    def missing_numbers(self) -> list[float]:
        cells = map(read_cell, self.na)
        return [cell.value(self.decimal == ",") for cell in cells if cell.form in NUMBERS]

    def read(self, text: str) -> Cell:
        """Read a tidy cell, which is missing if the user has said so."""
        return Cell(Form.MISSING) if text in self.na else read_cell(text)

    def hide_missing(self, values: Floats, single: bool = False) -> Floats:
        """`single` says that the numbers were stored as float32, where 99.9 is 99.9000015."""
        if not (codes := self.missing_numbers):
            return values
        with np.errstate(over="ignore"):
            rounded = np.array(codes).astype(np.float32).tolist()
        # Such a number keeps its tail when it is saved again as a double, and nobody types one.
        # But 99999999 rounds to 100000000, which among doubles is a value in its own right.
        twins = [twin for twin in rounded if single or float(f"{twin:.12g}") != twin]
        return np.where(np.isin(values, [*codes, *twins]), np.nan, values)

    def settled_by(self, rows: Sequence[Sequence[str]], separator: str | None) -> Conventions:
        """With the decimal mark of those columns of a text that hold nothing but numbers."""
        conventions = replace(self, typed=False)
        if self.decimal:
            return conventions
        marks: set[str] = set()
        for column in zip_longest(*rows, fillvalue=""):
            marks.update(self._mark(column) or ())
            if separator == "," and "." in marks:
                return replace(conventions, decimal=".")
        if len(marks) == 1:
            return replace(conventions, decimal=marks.pop())
        return replace(conventions, doubt_points=separator == ";" or bool(marks))

    def _mark(self, column: Sequence[str]) -> str | None:
        cells = (self.read(tidy(cell)) for cell in column if "." in cell or "," in cell)
        forms = {cell.form for cell in islice(cells, 10)}
        if not forms & {Form.POINT, Form.COMMA} and forms <= {*NUMBERS, Form.MISSING}:
            forms.update(cell.form for cell in cells)
        if Form.WORD in forms or (Form.POINT in forms) == (Form.COMMA in forms):
            return None
        return "." if Form.POINT in forms else ","


IN_MEMORY = Conventions()
