"""The steps that compute an expression: keeping some rows, and making a column."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, TypeAlias

import numpy as np

from slopewise.core.data import Coded, Source, Values, Variable
from slopewise.core.errors import SlopewiseError, quoted, unknown
from slopewise.core.frozen import frozen
from slopewise.core.rows import Rows
from slopewise.sources.steps.step import Action, Counts, Preparation, levels_of, with_columns

_Evaluate: TypeAlias = Callable[[Rows], tuple[Values, Mapping[tuple[str, str], int]]]
"""Gives the values, and for each column and level that are compared, whether that level exists."""


class Computation(Protocol):
    """An expression, from the layer that can parse one."""

    @property
    def text(self) -> str: ...

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def groupings(self) -> Sequence[str]: ...

    def variable(self, name: str, source: Source) -> Variable: ...

    def ready(self, source: Source) -> _Evaluate: ...


@frozen
class _Computing(Preparation):
    expression: Computation

    @property
    def reads(self) -> Sequence[str]:
        return self.expression.names

    @property
    def groupings(self) -> Sequence[str]:
        return self.expression.groupings

    def review(self, counts: Counts, before: Source) -> None:
        """A misspelt level, or a code for a column of words, would be false in every row."""
        for name, level in (key for key, n in counts.items() if isinstance(key, tuple) and not n):
            where = f"in the column {quoted(name)}, with which it is compared"
            raise unknown("value", level, levels_of(before, name), where)


@frozen
class Filtering(_Computing):
    reason: str | None = None
    changes_rows = True

    @property
    def record(self) -> dict[str, Any]:
        return {"step": "filter", "condition": self.expression.text, "reason": self.reason}

    def action(self, before: Source) -> Action:
        if self.expression.variable("", before).kind != "logical":
            raise SlopewiseError(
                f"A filter needs a condition that is true or false, and "
                f"{quoted(self.expression.text)} is not one. Compare it with something, as in "
                "x == 1."
            )
        return partial(_filtered, self.expression.ready(before))

    def review(self, counts: Counts, before: Source) -> None:
        super().review(counts, before)
        false, missing = counts["false"], counts["missing"]
        if not counts["true"] and false + missing:
            causes = {"false": false, "missing": missing}
            raise SlopewiseError(
                f"The filter {quoted(self.expression.text)} leaves no rows. Of the "
                f"{false + missing:,} that reach it, its condition is "
                f"{' and '.join(f'{what} in {n:,}' for what, n in causes.items() if n)}. A filter "
                "says which rows to keep."
            )


def _filtered(evaluate: _Evaluate, rows: Rows, wanted: Collection[str]) -> tuple[Rows, Counts]:
    truth, mentions = evaluate(rows)
    assert isinstance(truth, Coded)
    kept, missing = rows.where(truth.codes == 1), int(np.count_nonzero(truth.codes < 0))
    counts: dict[Any, int] = {"true": kept.size, "missing": missing}
    return kept, {**counts, "false": rows.size - kept.size - missing, **mentions}


@frozen
class Deriving(_Computing):
    name: str

    @property
    def record(self) -> dict[str, Any]:
        return {"step": "derive", "name": self.name, "expression": self.expression.text}

    @property
    def makes(self) -> Sequence[str]:
        return (self.name,)

    def headers(self, before: Sequence[str]) -> Sequence[str]:
        return [*before, self.name]

    def variable(self, name: str, before: Source) -> Variable:
        return self.expression.variable(name, before)

    def action(self, before: Source) -> Action:
        return partial(_derived, self.name, self.expression.ready(before))


def _derived(
    name: str, evaluate: _Evaluate, rows: Rows, wanted: Collection[str]
) -> tuple[Rows, Counts]:
    values, mentions = evaluate(rows)
    if isinstance(values, Coded):
        values = replace(values, codes=values.codes.astype(np.intp))
    return with_columns(rows, {name: values}, wanted), mentions
