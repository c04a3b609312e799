"""Decide a column's type from a survey of all its rows, and convert its cells to match."""

from __future__ import annotations

from dataclasses import replace
from itertools import compress

import numpy as np

from slopewise.core.data import LOGICAL, Coded, Values, Variable
from slopewise.core.frozen import frozen
from slopewise.sources.cells import problems
from slopewise.sources.cells.conventions import Conventions
from slopewise.sources.cells.fields import ALL, Field, Raw, recode, seconds_variable, spelling
from slopewise.sources.cells.forms import (
    DATES,
    MISSING,
    NUMBERS,
    PLAIN_NUMBER,
    SECONDS,
    Form,
    read_cell,
    tidy,
)
from slopewise.sources.cells.survey import MOST_SPELLINGS, Survey, survey


@frozen
class Conversion:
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
        plain = self.variable.kind == "number" and not self.variable.spelt
        return not plain or self.other != (self.conventions.decimal == ",")

    def as_spelt(self) -> Conversion:
        """The same numbers, with a level for each way in which one is spelt."""
        return replace(self, variable=replace(self.variable, spelt=True))

    def column(self, raw: Raw) -> Field:
        return Field.holding(self.variable, self._values(raw))

    def _values(self, raw: Raw) -> Values:
        if isinstance(raw, Coded):
            return self._from_text(raw)
        values = _without_missing(raw, self.conventions).rows(ALL)
        if raw.variable.kind == self.variable.kind and not self.variable.spelt:
            return values
        # The parts of a folder can store one column in different ways.
        if not isinstance(values, Coded):
            numbers, codes = np.unique(values, return_inverse=True)
            values = Coded(codes, tuple("" if n != n else spelling(n) for n in numbers.tolist()))
        return self._from_text(values)

    def _from_text(self, cells: Coded) -> Values:
        kind, conventions, spelt = self.variable.kind, self.conventions, self.variable.spelt
        texts = [tidy(level) for level in cells.levels]
        if kind == "text":
            missing = MISSING.union(conventions.na)
            named = recode(cells, [None if text in missing else text for text in texts])
            if not self.numbered:
                return named
            return replace(named, numbers=np.array([read_cell(n).usual for n in named.levels]))
        values = np.array([*(conventions.read(text).value(self.other) for text in texts), np.nan])
        if kind == "logical":
            return Coded.logical(np.nan_to_num(values, nan=-1).astype(np.int8)[cells.codes])
        if kind == "number":
            values = conventions.hide_missing(values)
        if not spelt:
            return values[cells.codes]
        numbers = {text: n for text, n in zip(texts, values.tolist(), strict=False) if n == n}
        named = recode(cells, [text if text in numbers else None for text in texts])
        return replace(named, numbers=np.array([numbers[level] for level in named.levels]))


def judged(name: str, raw: Raw, conventions: Conventions, spelt: bool = False) -> Field:
    """Type a column that is all in memory. With `spelt`, numbers in text keep their spelling."""
    if not isinstance(raw, Coded):
        return _without_missing(raw, conventions)
    if not (spelt or conventions.typed) and (plain := _plain_numbers(name, raw, conventions)):
        return plain
    conversion = judge(name, survey(raw, conventions), conventions)
    return (conversion.as_spelt() if spelt else conversion).column(raw)


def _plain_numbers(name: str, cells: Coded, conventions: Conventions) -> Field | None:
    """A column that leaves nothing to judge, which is read ten times as fast with no survey."""
    missing = MISSING.union(conventions.na)
    present = np.array([level not in missing for level in cells.levels], bool)
    texts = list(compress(cells.levels, present.tolist()))
    joined = " ".join(texts)
    unsettled = (mark in joined for mark in ".," if mark != conventions.decimal)
    if any(unsettled) or not all(map(PLAIN_NUMBER.fullmatch, texts)):
        return None
    numbers = list(map(float, joined.replace(",", ".").split()))
    values = np.full(len(present) + 1, np.nan)
    values[:-1][present] = numbers
    variable = Variable(name, "number", coded=len(set(numbers)) < len(numbers))
    return Field.holding(variable, conventions.hide_missing(values)[cells.codes])


def _without_missing(column: Field, conventions: Conventions) -> Field:
    """Apply the user's own missing values to a column that needed no judging."""
    if not conventions.na or column.variable.kind == "date":
        return column

    def rows(run: slice) -> Values:
        values = column.rows(run)
        if not isinstance(values, Coded):
            return conventions.hide_missing(values, column.single)
        hidden = [code for code, level in enumerate(values.levels) if level in conventions.na]
        return replace(values, codes=np.where(np.isin(values.codes, hidden), -1, values.codes))

    return Field(column.variable, rows)


def judge(name: str, seen: Survey, conventions: Conventions) -> Conversion:
    def text(problem: str | None, numbered: bool = False) -> Conversion:
        return Conversion(Variable(name, "text", problem=problem), conventions, numbered=numbered)

    if seen.first(*NUMBERS):
        if problem := problems.mixture(name, seen, NUMBERS, conventions):
            return text(problem)
        numerals = (value.removeprefix("-").isdigit() for value in seen.spellings)
        if conventions.typed and set(seen.forms) == {Form.WHOLE} and all(numerals):
            few = len(seen.spellings) <= problems.MOST_NUMBERED_GROUPS
            if few or seen.forms[Form.WHOLE].cells > len(seen.spellings):
                return text(None if few else problems.numerals(name, seen), numbered=True)
        if problem := problems.units(name, seen) or problems.marks(name, seen, conventions):
            return text(problem)
        comma = Form.COMMA in seen.forms or conventions.decimal == ","
        other = comma and Form.POINT not in seen.forms
        variable = Variable(name, "number", coded=_may_merge(seen, other))
        return Conversion(variable, conventions, other)
    if seen.first(*DATES):
        problem = problems.mixture(name, seen, DATES, conventions)
        if problem := problem or problems.date_order(name, seen, conventions):
            return text(problem)
        month_first = Form.MONTH_FIRST in seen.forms or conventions.date_order == "mdy"
        return Conversion(Variable(name, "date"), conventions, month_first)
    forms = set(seen.forms) - {Form.MISSING, Form.ABSENT}
    if forms == {Form.LOGICAL}:
        return Conversion(Variable(name, "logical", levels=LOGICAL), conventions)
    if forms == {Form.TIME} and set(seen.units) == {SECONDS}:
        return Conversion(replace(seconds_variable(name), coded=True), conventions)
    if not forms:
        return Conversion(Variable(name, "number"), conventions, conventions.decimal == ",")
    return text(problems.not_levels(name, seen, conventions))


def _may_merge(seen: Survey, other: bool) -> bool:
    """Whether two spellings are one number, or could be, where not all were remembered."""
    if not seen.padded:
        return False
    if seen.parsed or len(seen.spellings) >= MOST_SPELLINGS:
        return True
    numbers = [read_cell(t).value(other) for t, s in seen.spellings.items() if s.form in NUMBERS]
    return len(set(numbers)) < len(numbers)
