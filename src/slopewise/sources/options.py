"""What the user says about a file."""

from __future__ import annotations

import codecs
from collections.abc import Iterable
from typing import Any

import numpy as np

from slopewise.core.errors import SlopewiseError, listed, one_of, quoted, unknown
from slopewise.core.frozen import frozen
from slopewise.core.pasting import read_option, word
from slopewise.sources.cells.conventions import Conventions
from slopewise.sources.cells.fields import spelling
from slopewise.sources.cells.forms import tidy

WHITESPACE = " "
SEPARATOR_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", WHITESPACE: "space"}


@frozen
class ReadOptions:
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
        values = {name: value for name, value in vars(self).items() if value not in (None, ())}
        return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}

    @property
    def conventions(self) -> Conventions:
        return Conventions(self.na, self.decimal, date_order=self.date_order, from_file=True)


def _one_or_several(given: object) -> list[Any]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


def missing_spellings(na: object) -> tuple[str, ...]:
    return tuple(tidy(spelling(value)) for value in _one_or_several(na))


def row_numbers(name: str, rows: object) -> tuple[int, ...]:
    for row in (values := _one_or_several(rows)):
        if isinstance(row, bool) or not isinstance(row, int | np.integer) or not 0 < row < 2**62:
            raise SlopewiseError(
                f"{name} counts the rows of the file from 1, so it cannot hold {quoted(row)}."
            )
    return tuple(sorted(set(map(int, values))))


def named_separator(separator: str | None) -> str | None:
    by_name = {name: mark for mark, name in SEPARATOR_NAMES.items()}
    return (by_name | {"\\t": "\t", "whitespace": WHITESPACE}).get(str(separator), separator)


def which_sheet(names: list[str], what: str, file: str) -> SlopewiseError:
    return SlopewiseError(
        f"The file {file} has several {what}s that could be meant: {listed(names)}. Choose one "
        f"with {read_option('sheet', names[0], word(names[0]))}."
    )


def choose_sheet(sheet: str | int | None, names: list[str], what: str, file: str) -> str:
    """A sheet by its name, in any case, or by its place counting from 1."""
    if sheet is None and names[1:]:
        raise which_sheet(names, what, file)
    if sheet is None or sheet in names:
        return names[0] if sheet is None else str(sheet)
    by_place = {str(place): name for place, name in enumerate(names, start=1)}
    by_name = {name.strip().casefold(): name for name in names if isinstance(sheet, str)}
    if name := (by_place | by_name).get(str(sheet).strip().casefold()):
        return name
    raise unknown(what, sheet, names, f"in {file}" + ", counting from 1" * str(sheet).isdecimal())
