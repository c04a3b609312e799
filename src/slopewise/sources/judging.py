"""Decide a column's type from a survey of all its rows, and convert its cells to match."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from slopewise.core.data import Coded, Values, Variable
from slopewise.sources import problems
from slopewise.sources.cells import DATES, MISSING, NUMBERS, Form, read_cell, tidy
from slopewise.sources.column import ALL, LOGICAL, Column, Raw, recode, spelling
from slopewise.sources.options import Conventions
from slopewise.sources.survey import Survey, survey


@dataclass(frozen=True)
class Reading:
    """How to turn any run of a column's cells into values."""

    variable: Variable
    conventions: Conventions
    other: bool = False
    """Whether doubtful cells take their other value: a decimal comma, or the month first."""
    numbered: bool = False
    """Whether the levels are all numerals."""

    @property
    def needs_text(self) -> bool:
        """Whether cells that a parser took for plain numbers have to be read again."""
        return self.variable.kind != "number" or self.other != (self.conventions.decimal == ",")

    def column(self, raw: Raw) -> Column:
        return Column.holding(self.variable, self._values(raw))

    def _values(self, raw: Raw) -> Values:
        if isinstance(raw, Coded):
            return self._from_text(raw)
        values = _without_missing(raw, self.conventions).rows(ALL)
        if raw.variable.kind == self.variable.kind:
            return values
        # The parts of a folder can store one column in different ways.
        if not isinstance(values, Coded):
            numbers, codes = np.unique(values, return_inverse=True)
            values = Coded(codes, tuple("" if n != n else spelling(n) for n in numbers.tolist()))
        return self._from_text(values)

    def _from_text(self, cells: Coded) -> Values:
        texts = [tidy(level) for level in cells.levels]
        kind, conventions = self.variable.kind, self.conventions
        if kind == "text":
            missing = MISSING.union(conventions.na)
            named = recode(cells, [None if text in missing else text for text in texts])
            if not self.numbered:
                return named
            return replace(named, numbers=np.array([read_cell(n).usual for n in named.levels]))
        values = np.array([*(conventions.read(text).value(self.other) for text in texts), np.nan])
        if kind == "logical":
            codes = np.nan_to_num(values, nan=-1).astype(np.int8)
            return Coded(codes[cells.codes], LOGICAL, np.array([0.0, 1.0]))
        return (conventions.hide_missing(values) if kind == "number" else values)[cells.codes]


def judged(name: str, raw: Raw, conventions: Conventions) -> Column:
    """Type a column that is all in memory."""
    if isinstance(raw, Coded):
        return judge(name, survey(raw, conventions), conventions).column(raw)
    return _without_missing(raw, conventions)


def _without_missing(column: Column, conventions: Conventions) -> Column:
    """Apply the user's own missing values to a column that needed no judging."""
    if not conventions.na or column.variable.kind == "date":
        return column

    def rows(run: slice) -> Values:
        values = column.rows(run)
        if not isinstance(values, Coded):
            return conventions.hide_missing(values)
        hidden = [code for code, level in enumerate(values.levels) if level in conventions.na]
        return replace(values, codes=np.where(np.isin(values.codes, hidden), -1, values.codes))

    return Column(column.variable, rows)


def judge(name: str, seen: Survey, conventions: Conventions) -> Reading:
    def text(problem: str | None, numbered: bool = False) -> Reading:
        return Reading(Variable(name, "text", problem=problem), conventions, numbered=numbered)

    def reading(kind: Literal["number", "date"], other: bool) -> Reading:
        return Reading(Variable(name, kind), conventions, other)

    if seen.first(*NUMBERS):
        if strays := set(seen.forms) - {*NUMBERS, Form.MISSING, Form.ABSENT, Form.INFINITE}:
            return text(problems.mixture(name, seen, NUMBERS, strays, conventions))
        if conventions.typed and set(seen.forms) == {Form.WHOLE} and _are_numerals(seen):
            few = len(seen.spellings) <= problems.MOST_NUMBERED_GROUPS
            if few or seen.forms[Form.WHOLE].cells > len(seen.spellings):
                return text(None if few else problems.numerals(name, seen), numbered=True)
        if problem := problems.units(name, seen) or problems.marks(name, seen, conventions):
            return text(problem)
        comma = Form.COMMA in seen.forms or conventions.decimal == ","
        return reading("number", comma and Form.POINT not in seen.forms)
    if seen.first(*DATES):
        if strays := set(seen.forms) - {*DATES, Form.MISSING, Form.ABSENT}:
            return text(problems.mixture(name, seen, DATES, strays, conventions))
        if problem := problems.date_order(name, seen, conventions):
            return text(problem)
        return reading("date", Form.MONTH_FIRST in seen.forms or conventions.date_order == "mdy")
    forms = set(seen.forms) - {Form.MISSING, Form.ABSENT}
    if forms == {Form.LOGICAL}:
        return Reading(Variable(name, "logical", levels=LOGICAL), conventions)
    if not forms:
        return reading("number", conventions.decimal == ",")
    return text(problems.not_levels(name, seen, conventions))


def _are_numerals(seen: Survey) -> bool:
    return all(value.removeprefix("-").isdigit() for value in seen.spellings)
