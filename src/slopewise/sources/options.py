"""What the user says about a file, and the conventions that its cells are then read by."""

from __future__ import annotations

import codecs
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from slopewise.core.errors import SlopewiseError, listed, one_of, quoted, unknown
from slopewise.sources.cells import NUMBERS, Cell, Form, read_cell, tidy
from slopewise.sources.column import spelling

WHITESPACE = " "
SEPARATOR_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", WHITESPACE: "space"}


@dataclass(frozen=True)
class Options:
    """The keywords of `sw.read`."""

    sheet: str | int | None = None
    header_row: int | None = None
    na: tuple[str, ...] = ()
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    keep_rows: tuple[int, ...] = ()
    drop_rows: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        if both := set(self.keep_rows) & set(self.drop_rows):
            raise SlopewiseError(f"Row {min(both)} is in both keep_rows and drop_rows. Choose one.")
        if self.decimal is not None:
            one_of("decimal mark", self.decimal, (".", ","))
        if self.date_order is not None:
            one_of("date order", self.date_order, ("dmy", "mdy"))
        row = self.header_row
        if row is not None and (not isinstance(row, int | np.integer) or row < 1):
            raise SlopewiseError(
                f"header_row counts the rows of the file from 1, so it cannot be {quoted(row)}."
            )
        mark = self.separator
        if mark is not None and (len(str(mark).encode()) != 1 or mark in tuple('"\r\n')):
            raise SlopewiseError(
                f"The separator must be one character, such as ';', or 'tab', not {quoted(mark)}."
            )
        if self.encoding is not None:
            try:
                codecs.decode("".encode(self.encoding), self.encoding)
            except (LookupError, TypeError, UnicodeError):
                raise SlopewiseError(
                    f"There is no encoding {quoted(self.encoding)}. Common ones are 'utf-8', "
                    "'utf-16' and 'windows-1252'."
                ) from None

    @property
    def given(self) -> dict[str, object]:
        values = {option.name: getattr(self, option.name) for option in fields(self)}
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in values.items()
            if value not in (None, ())
        }


def missing_spellings(na: object) -> tuple[str, ...]:
    """The `na` keyword, which may be one value or several, as text."""
    if na is None:
        return ()
    values = na if isinstance(na, Iterable) and not isinstance(na, str) else [na]
    return tuple(tidy(spelling(value)) for value in values)


def row_numbers(name: str, rows: object) -> tuple[int, ...]:
    """The keyword `keep_rows` or `drop_rows`, which may be one number or several."""
    if rows is None:
        return ()
    values: list[Any] = (
        list(rows) if isinstance(rows, Iterable) and not isinstance(rows, str) else [rows]
    )
    for row in values:
        if isinstance(row, bool) or not isinstance(row, int | np.integer) or not 0 < row < 2**62:
            raise SlopewiseError(
                f"{name} counts the rows of the file from 1, so it cannot hold {quoted(row)}."
            )
    return tuple(sorted(set(map(int, values))))


def named_separator(separator: str | None) -> str | None:
    by_name = {name: mark for mark, name in SEPARATOR_NAMES.items()}
    return (by_name | {"\\t": "\t", "whitespace": WHITESPACE}).get(str(separator), separator)


def choose_sheet(sheet: str | int | None, names: list[str], what: str, file: str) -> str:
    """A sheet by its name, in any case, or by its place counting from 1."""
    if sheet is None or sheet in names:
        return names[0] if sheet is None else str(sheet)
    by_place = {str(place): name for place, name in enumerate(names, start=1)}
    by_name = {name.strip().casefold(): name for name in names if isinstance(sheet, str)}
    if name := (by_place | by_name).get(str(sheet).strip().casefold()):
        return name
    raise unknown(what, sheet, names, f"in {file}" + ", counting from 1" * str(sheet).isdecimal())


@dataclass(frozen=True)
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

    @classmethod
    def of_file(cls, options: Options) -> Conventions:
        return cls(options.na, options.decimal, date_order=options.date_order, from_file=True)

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


IN_MEMORY = Conventions()
