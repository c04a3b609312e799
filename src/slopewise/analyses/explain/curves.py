"""Describe the coefficients of a variable's powers and transformations as one curve."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slopewise.analyses.describe.cells import cell_ranges
from slopewise.analyses.explain.findings import Curve, Turn
from slopewise.analyses.explain.interpreter import Interpreter
from slopewise.core.arrays import Floats
from slopewise.core.moments import Spread
from slopewise.formula.evaluate import Scope
from slopewise.formula.syntax import Component, Expression
from slopewise.inference.conditions import Among, Condition, case_of, node_moved, subject_of
from slopewise.inference.dials import Dial, dial_of
from slopewise.inference.grid import design_rows
from slopewise.inference.places import left_over
from slopewise.models.fit import Fit

_POINTS = 129


def curve(interpreter: Interpreter, node: Expression, conditions: Sequence[Condition]) -> Curve:
    fit, case = interpreter.fit, case_of(conditions)
    spread = _within(fit, node, conditions)

    def heights(values: Floats, slope: bool = False) -> Floats:
        cases = [{**case, node.text: value} for value in values.tolist()]
        rows = design_rows(fit, cases, node if slope else None)
        return rows[:, :-1] @ fit.basis.values + rows[:, -1]

    grid = np.linspace(spread.low, spread.high, _POINTS)
    if spread.low > 0:
        grid = np.union1d(grid, np.geomspace(spread.low, spread.high, _POINTS))
    slopes = heights(grid, slope=True)
    usable = np.isfinite(slopes) & (np.abs(slopes) > 1e-12 * np.nanmedian(np.abs(slopes)))
    grid, slopes = grid[usable], slopes[usable]
    found = []
    for i in np.flatnonzero(np.diff(np.sign(slopes))):
        low, high = grid[i], grid[i + 1]
        for _ in range(5):
            finer = np.linspace(low, high, _POINTS)
            past = int((np.sign(heights(finer[1:], slope=True)) != np.sign(slopes[i])).argmax())
            low, high = finer[past], finer[past + 1]
        found.append(0.0 if low * high <= 0 else (low + high) / 2)
    if not found and len(grid) > 1 and (dial := _quadratic_in(interpreter, node)):
        found = _turn_beyond(dial, grid[[0, -1]], slopes[[0, -1]])
    values = np.array([spread.low, spread.high, *found])
    first, last, *tops = heights(values).tolist()
    turns = [
        Turn(float(value), top, not spread.excludes(value))
        for value, top in zip(found, tops, strict=True)
    ]
    rest = left_over(fit, [node.text, *map(subject_of, conditions)])
    held = list(map(node_moved, rest.values()))
    middle = None
    if not turns and is_spline(interpreter, node) and spread.low < spread.mean < spread.high:
        middle = Turn(spread.mean, float(heights(np.array([spread.mean]))[0]), True)
    return Curve(node, conditions, held, spread, (first, last), turns, middle=middle)


def is_spline(interpreter: Interpreter, node: Expression) -> bool:
    bases = interpreter.design.powers.bases.values()
    own = (base for base in bases if interpreter.dials.subject(base).text == node.text)
    return any(isinstance(base, Component) and base.of_spline for base in own)


def _within(fit: Fit, node: Expression, conditions: Sequence[Condition]) -> Spread:
    """A variable's spread, with the range that it has at the levels that a curve is for."""
    levels = [c for c in conditions if isinstance(c, Among) and c.weights.max() == 1]
    spread = fit.spreads[node.text]
    if not levels or fit.sample is None:
        return spread
    cell = tuple(c.weights.argmax() for c in levels)
    low, high = (ends[cell] for ends in cell_ranges(fit, node, [c.factor for c in levels]))
    return replace(spread, low=float(low), high=float(high)) if low < high else spread


def degree_in(interpreter: Interpreter, node: Expression, column: int) -> int:
    """The power to which a column raises a variable, or the variable's one transformation."""
    lines = interpreter.design.powers.of(interpreter.design.columns[column].numbers)
    bases = [line.node for line in lines if interpreter.dials.subject(line.node).text == node.text]
    return sum(base.degree if isinstance(base, Component) else 1 for base in bases)


def polynomial_dial(interpreter: Interpreter, node: Expression) -> Dial | None:
    """The variable, or its logarithm, if the curve is a polynomial in that."""
    design, scope = interpreter.design, Scope(interpreter.design.learned, None)
    bases = [
        b for b in design.powers.bases.values() if interpreter.dials.subject(b).text == node.text
    ]
    if is_spline(interpreter, node):
        return None
    inner = {b.polynomial.argument if isinstance(b, Component) else b for b in bases}
    dials = [dial_of(base, scope) for base in inner]
    return dials[0] if len(dials) == 1 and dials[0].node.text == node.text else None


def _quadratic_in(interpreter: Interpreter, node: Expression) -> Dial | None:
    columns = [j for term in interpreter.terms_with([node.text]) for j in term.columns]
    quadratic = max((degree_in(interpreter, node, j) for j in columns), default=0) == 2
    return polynomial_dial(interpreter, node) if quadratic else None


def _turn_beyond(dial: Dial, ends: Floats, slopes: Floats) -> list[float]:
    """A parabola's slope is a straight line, so two slopes locate its turn."""
    if dial.logged:
        ends, slopes = np.log(ends + dial.plus), slopes * (ends + dial.plus)
    if math.isclose(slopes[0], slopes[1], rel_tol=1e-9):
        return []
    turn = float(ends[0] - slopes[0] * (ends[1] - ends[0]) / (slopes[1] - slopes[0]))
    return [math.exp(min(turn, 700)) - dial.plus if dial.logged else turn]
