"""Turn rows into the numbers of a design. A matrix here has one row for each design column."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.data import Coded
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.formula.design import Column, Design, Outcome, Term
from slopewise.formula.evaluate import Scope
from slopewise.formula.syntax import Expression


@frozen
class Indicators:
    """The columns of a term in which each row has at most one value that is not zero."""

    columns: range
    cells: Ints
    """Which of the columns that is, from 1, or 0 for none."""
    values: Floats | None
    """The value, where it is not 1."""


def encode(columns: Sequence[Column], scope: Scope, size: int, spare: int = 0) -> Floats:
    """The columns' values, followed by `spare` rows that are left for the caller to fill."""
    matrix = np.empty((len(columns) + spare, size))
    codes: dict[str, Ints] = {}
    for column, out in zip(columns, matrix, strict=False):
        numbers, contrasts = column.numbers, column.contrasts
        if numbers:
            scope.fill(numbers[0], out)
        else:
            out.fill(1)
        for node in numbers[1:]:
            out *= scope.numbers(node)
        for contrast in contrasts:
            factor = contrast.factor
            if factor.name not in codes:
                codes[factor.name] = scope.codes(factor.node)
            out *= contrast.weights.take(codes[factor.name])
    return matrix


def is_indicator_term(design: Design, term: Term) -> bool:
    first, last = design.columns[term.columns[0]], design.columns[term.columns[-1]]
    plain = all(c.dummy or c.factor.coding.kind == "treatment" for c in first.contrasts)
    return plain and bool(first.contrasts) and first.numbers == last.numbers


def encode_indicators(design: Design, term: Term, scope: Scope) -> Indicators:
    column = design.columns[term.columns[0]]
    cells, stride = np.array(1), 1
    for contrast in column.contrasts:
        width = len(contrast.factor.levels) - (not contrast.dummy)
        steps = np.arange(width) * stride
        # A reference level pushes the cell below zero, whatever the other factors add.
        lookup = steps if contrast.dummy else np.append(-len(term.columns), steps)
        cells = cells + lookup.take(scope.codes(contrast.factor.node))
        stride *= width
    values = encode([Column("", column.numbers)], scope, len(cells))[0] if column.numbers else None
    return Indicators(term.columns, np.maximum(cells, 0), values)


def encode_offset(offsets: Sequence[Expression], scope: Scope) -> Floats | None:
    return sum(map(scope.numbers, offsets[1:]), scope.numbers(offsets[0])) if offsets else None


def encode_outcome(outcome: Outcome, scope: Scope) -> tuple[Floats, Floats | None]:
    """The outcome and, where it is a share of successes, the number of trials."""
    if outcome.levels:
        values, event = scope.value(outcome.node), outcome.levels.number(1)
        if not isinstance(values, Coded):
            if event is not None and len(outcome.levels) == 2:
                return (values == event).astype(float), None
            if (steps := outcome.levels.steps(values)) is not None:
                return steps, None
        return scope.codes(outcome.node).astype(float), None
    if not outcome.counted:
        return scope.numbers(outcome.node), None
    assert scope.rows is not None
    counts = [np.broadcast_to(scope.numbers(n), scope.rows.size) for n in outcome.node.children]
    for node, values in zip(outcome.node.children, counts, strict=True):
        if (wrong := ~((values >= 0) & (np.abs(values - values.round()) < 1e-6))).any():
            row = int(wrong.argmax())
            raise SlopewiseError(
                f"{quoted(node.text)} is {values[row]:g} in {scope.rows.place(row)}. Successes "
                "and failures must be whole numbers, zero or more."
            )
    trials = counts[0] + counts[1]
    return counts[0] / trials, trials
