"""Predictions and slopes along a variable, on the scale of the fit's own coefficients."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import Estimates, estimate
from slopewise.formula.syntax import Expression
from slopewise.inference.grid import Case, design_rows
from slopewise.models.fit import Fit

_MOST_KNOTS = 2_000


def across(fit: Fit, node: Expression, count: int = 81) -> Floats:
    """Even steps over the data or, with only summaries, two SDs to each side of the mean."""
    spread = fit.spreads[node.text]
    if math.isnan(spread.low):
        return spread.mean + spread.sd * np.linspace(-2, 2, count)
    return np.linspace(spread.low, spread.high, count)


def predicted(fit: Fit, cases: Sequence[Case], level: float = 0.95) -> Estimates:
    return gapped(fit, design_rows(fit, cases), level)


def along(fit: Fit, case: Case, node: Expression, values: Floats, level: float = 0.95) -> Estimates:
    return predicted(fit, varied(case, node, values), level)


def is_determined(fit: Fit, node: Expression) -> bool:
    """Whether the data determine the line of a variable, with all else at its average."""
    return bool(np.isfinite(along(fit, {}, node, across(fit, node, 5)).estimate).sum() > 1)


def for_new_cases(fit: Fit, line: Estimates) -> Estimates:
    """The same line with prediction intervals, for a case of weight 1."""
    return estimate(line.estimate, np.hypot(line.std_error, fit.sigma), line.df, line.level)


def heights(fit: Fit, case: Case, node: Expression, values: Floats) -> Floats:
    """A line's height at each of many values. Past 2,000 distinct ones, it is interpolated."""
    knots = np.unique(values)
    if len(knots) > _MOST_KNOTS:
        knots = np.union1d(knots[:: len(knots) // 200], np.linspace(knots[0], knots[-1], 200))
    return np.interp(values, knots, along(fit, case, node, knots).estimate)


def varied(case: Case, node: Expression, values: Floats) -> list[Case]:
    return [{**case, node.text: value} for value in values.tolist()]


def gapped(fit: Fit, rows: Floats, level: float) -> Estimates:
    """Where the formula has no value, as at the pole of 1/x, the line has a gap."""
    rows[~np.isfinite(rows).all(axis=1)] = np.nan
    return fit.basis.wald(rows[:, :-1], level, rows[:, -1])
