"""The step that turns several columns into several rows."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from slopewise.core.data import Coded, Lineage, Source, Values, Variable
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.core.rows import Rows, as_floats, is_missing, on_common_levels
from slopewise.sources.base import BaseSource
from slopewise.sources.steps.step import Action, Counts, Preparation, columns_named, new_name
from slopewise.sources.streaming.stream import one_order

_HOLDS = {"number": "numbers", "date": "dates", "text": "text", "labelled": "labelled codes"}


@frozen
class Lengthening(Preparation):
    columns: tuple[str, ...]
    names_to: str
    values_to: str
    changes_rows = True

    @classmethod
    def of(cls, source: BaseSource, columns: object, names_to: str, values_to: str) -> Lengthening:
        names = columns_named(columns, source, "longer")
        if len(names) < 2:
            raise SlopewiseError("longer needs two or more columns, as in ['pre', 'post'].")
        if new_name(names_to, source, names) == new_name(values_to, source, names):
            raise SlopewiseError(f"names_to and values_to cannot both be {quoted(names_to)}.")
        return cls(names, names_to, values_to)

    @property
    def record(self) -> dict[str, Any]:
        new = {"names_to": self.names_to, "values_to": self.values_to}
        return {"step": "longer", "columns": list(self.columns), **new}

    @property
    def reads(self) -> Sequence[str]:
        return self.columns

    @property
    def makes(self) -> Sequence[str]:
        return (self.names_to, self.values_to)

    def headers(self, before: Sequence[str]) -> Sequence[str]:
        return [*(header for header in before if header not in self.columns), *self.makes]

    def variable(self, name: str, before: Source) -> Variable:
        if name == self.names_to:
            return Variable(name, "text", levels=self.columns)
        variables = [before.variable(column) for column in self.columns]
        first, kinds = variables[0], {variable.kind for variable in variables}
        problem = next((variable.problem for variable in variables if variable.problem), None)
        agreed = all(variable.value_labels == first.value_labels for variable in variables)
        labels = first.value_labels if agreed else {}
        if kinds == {"labelled"} and agreed:
            # Each column has only the levels that it uses, in the order of their codes.
            used = {level: None for variable in variables for level in variable.levels or ()}
            levels = tuple(sorted(used, key=lambda level: first.code_of(level) or 0))
            return Variable(name, "labelled", levels=levels, value_labels=labels)
        if kinds == {"logical"}:
            return Variable(name, "logical", levels=first.levels)
        if "text" in kinds:
            orders = [variable.levels for variable in variables if variable.kind == "text"]
            order = one_order([own for own in orders if own]) if all(orders) else None
            unordered = any(variable.unordered for variable in variables)
            return Variable(name, "text", levels=order, problem=problem, unordered=unordered)
        if "date" in kinds:
            return Variable(name, "date")
        return Variable(name, "number", value_labels=labels, problem=problem)

    def action(self, before: Source) -> Action:
        variables = [before.variable(column) for column in self.columns]
        return partial(self._lengthened, variables, self.variable(self.values_to, before))

    def _lengthened(
        self, variables: Sequence[Variable], result: Variable, rows: Rows, wanted: Collection[str]
    ) -> tuple[Rows, Counts]:
        """The rows that come from one row stand together, so no chunk splits them."""
        chunk, times = rows.chunk, len(self.columns)
        index, turns = rows.positions.repeat(times), np.tile(np.arange(times), rows.size)
        repeated = Rows(chunk, index, len(index))
        columns = {name: repeated.column(name) for name in wanted if name not in self.makes}
        columns[self.names_to] = Coded(turns, self.columns)
        if self.values_to in wanted:
            columns[self.values_to] = _stacked(variables, result, rows)
        kept = (chunk.lineage.kept[index] if chunk.lineage else index) * times + turns
        copies = (f"{old}, {new}" if old else new for old in chunk.copies for new in self.columns)
        lineage = Lineage(chunk.span, kept, tuple(copies))
        return Rows.throughout(
            replace(chunk, columns=columns, size=len(index), lineage=lineage)
        ), {}


def _stacked(variables: Sequence[Variable], result: Variable, rows: Rows) -> Values:
    columns = [rows.column(variable.name) for variable in variables]
    if result.kind in ("text", "date"):
        like = next(variable for variable in variables if variable.kind == result.kind)
        for variable, values in zip(variables, columns, strict=True):
            # An empty column passes for numbers, and goes with anything.
            if variable.kind != result.kind and not is_missing(values).all():
                raise SlopewiseError(
                    like.problem
                    or f"{quoted(like.name)} holds {_HOLDS[like.kind]} and {quoted(variable.name)} "
                    f"holds {_HOLDS.get(variable.kind, 'true and false')}, so they cannot become "
                    "one column. Recode one of them first."
                )
    if result.kind in ("number", "date"):
        return np.stack([as_floats(values) for values in columns], axis=1).ravel()
    empty = Coded(np.full(rows.size, -1), ())
    coded = on_common_levels([each if isinstance(each, Coded) else empty for each in columns])
    return replace(coded[0], codes=np.stack([each.codes for each in coded], axis=1).ravel())
