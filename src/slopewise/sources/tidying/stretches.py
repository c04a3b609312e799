"""Consecutive rows of a sheet or text file, as the search for notes and aggregates sees them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.frozen import frozen
from slopewise.sources.cells.conventions import Conventions
from slopewise.sources.cells.forms import DATES, NUMBERS, tidy
from slopewise.sources.tidying.head import Row, TableHead

if TYPE_CHECKING:
    import polars as pl

_MOST_LABELS = 4
_MOST_MEASURES = 40


@frozen
class Roles:
    """The columns that could label an aggregate, and those that it could sum up."""

    labels: tuple[int, ...]
    measures: tuple[int, ...]
    numeric: frozenset[int]
    """The measures, and any dates or further numbers."""
    conventions: Conventions

    @classmethod
    def of(cls, head: TableHead, top: Sequence[Row], conventions: Conventions) -> Roles:
        labels, measures = [], []
        columns = zip_longest(*top[:100], fillvalue="")
        for i, column in zip(range(len(head.headers)), columns, strict=False):
            forms = [conventions.read(tidy(cell)).form for cell in column[:9]]
            if i in head.numeric and not any(form in DATES for form in forms):
                measures.append(i)
            elif any(column) and (head.headers[i] or not measures):
                labels.append(i)
        labels, measures = labels[:_MOST_LABELS], measures[:_MOST_MEASURES]
        return cls(tuple(labels), tuple(measures), head.numeric, conventions)

    @property
    def starts_with_numbers(self) -> bool:
        """If so, an aggregate's label has to stand among them."""
        return bool(self.measures) and all(self.measures[0] < i for i in self.labels)

    def number(self, text: str) -> float:
        cell = self.conventions.read(tidy(text))
        return cell.value(self.conventions.decimal == ",") if cell.form in NUMBERS else math.nan

    def numbers(self, cells: Sequence[str]) -> Floats:
        if self.conventions.decimal != ",":
            with suppress(ValueError):
                return np.array([cell or "nan" for cell in cells], float)
        values = {cell: self.number(cell) for cell in set(cells)}
        return np.array([values[cell] for cell in cells], float)


@frozen
class Stretch:
    """Rows that are not blank."""

    lines: Ints
    """Where each row starts in its file or sheet, from 1."""
    ends: Ints
    """The line after each row."""
    labels: Sequence[Sequence[str]]
    numbers: Floats
    """A column for each measure."""
    row: Callable[[int], Row]

    @classmethod
    def of_rows(cls, rows: Sequence[Row], lines: Ints, ends: Ints, roles: Roles) -> Stretch:
        def column(i: int) -> list[str]:
            return [row[i].strip() if i < len(row) else "" for row in rows]

        numbers = _matrix([roles.numbers(column(i)) for i in roles.measures], len(rows), roles)
        return cls(lines, ends, [column(i) for i in roles.labels], numbers, rows.__getitem__)

    @classmethod
    def of_frame(cls, frame: pl.DataFrame, lines: Ints, roles: Roles) -> Stretch:
        """`frame` holds text."""

        def column(i: int) -> pl.Series:
            return frame.to_series(i).fill_null("").str.strip_chars()

        def numbers(cells: pl.Series) -> Floats:
            plain = cells.cast(float, strict=False)
            others = plain.is_null() & (cells != "")
            if roles.conventions.decimal == ",":
                others |= cells.str.contains(".", literal=True)
            values: Floats = plain.to_numpy(writable=True)
            values[others.to_numpy()] = roles.numbers(cells.filter(others).to_list())
            return values

        return cls(
            lines,
            lines + 1,
            [column(i).to_list() for i in roles.labels],
            _matrix([numbers(column(i)) for i in roles.measures], len(lines), roles),
            lambda i: [cell or "" for cell in frame.row(i)],
        )


def _matrix(columns: list[Floats], size: int, roles: Roles) -> Floats:
    values = roles.conventions.hide_missing(np.array(columns).reshape(len(columns), size).T)
    # Anything larger could overflow when it is squared.
    return np.where(np.abs(values) < 1e100, values, np.nan)
