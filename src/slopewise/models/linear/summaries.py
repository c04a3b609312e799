"""A fit from a paper's figures: means and SDs, with slopes, betas or correlations."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Variable
from slopewise.core.errors import SlopewiseError, listed, quoted, unknown
from slopewise.core.limits import LARGEST_VALUE, SMALLEST_RANGE
from slopewise.core.moments import Products, Spread
from slopewise.formula.build import Choices, Plan, build_design
from slopewise.formula.design import Design
from slopewise.formula.parser import parse
from slopewise.formula.syntax import Name
from slopewise.formula.terms import expand
from slopewise.models.basis import Basis
from slopewise.models.fit import Fit
from slopewise.models.linear.kind import LinearFit
from slopewise.models.solving.solve import solve
from slopewise.models.specification import Specification

_ROUNDING = 1e-10


def fit_summaries(
    outcome: str,
    means: Mapping[str, float],
    sds: Mapping[str, float],
    slopes: Mapping[str, float] | None,
    betas: Mapping[str, float] | None,
    correlations: Any,
    n: int | None,
) -> Fit:
    if not isinstance(outcome, str):
        raise SlopewiseError("The first argument is the name of the outcome, as text.")
    if sum(given is not None for given in (slopes, betas, correlations)) != 1:
        raise SlopewiseError("Give exactly one of slopes, betas and correlations.")
    means, sds = _numbers(means, "mean"), _numbers(sds, "SD")
    what = "beta" if slopes is None else "slope"
    given = {} if correlations is not None else _numbers(betas if slopes is None else slopes, what)
    predictors = list(given) or [name for name in means if name != outcome]
    if not predictors or (correlations is None and not given):
        raise SlopewiseError("The figures name no predictor.")
    if outcome in given:
        raise SlopewiseError(f"The outcome {quoted(outcome)} cannot have a {what} of its own.")
    names = [*predictors, outcome]
    spreads = {Name.of(name).text: _spread(name, means, sds) for name in names}
    count = _count(n, len(predictors))
    design = _design(outcome, predictors)
    centre, scale = np.array([(s.mean, s.sd) for s in spreads.values()]).T
    if correlations is not None:
        order = [list(means).index(name) for name in names]
        matrix = _correlations(correlations, list(means))[np.ix_(order, order)]
        return replace(_from_correlations(design, centre, scale, matrix, count), spreads=spreads)
    ratios = scale[:-1] / scale[-1]
    b = np.array(list(given.values())) / (ratios if slopes is None else 1)
    if len(b) > 1:
        return replace(_from_slopes(design, centre, b, count), spreads=spreads)
    # With one predictor beta is r, so the figures determine everything.
    r = float(b[0] * ratios[0])
    if abs(r) > 1 + _ROUNDING:
        raise SlopewiseError(
            f"These figures give {quoted(predictors[0])} a beta of {r:.3g}. With one predictor "
            "beta is the correlation, which cannot pass ±1. Check the SDs and the slope."
        )
    fit = _from_correlations(design, centre, scale, np.array([[1, r], [r, 1]]), count)
    return replace(fit, spreads=spreads)


def finite(value: Any, what: str) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError):
        pass
    raise SlopewiseError(f"{what} must be a finite number, not {quoted(value)}.")


def positive_sd(value: Any, name: str) -> float:
    if (sd := finite(value, f"The SD of {name}")) <= 0:
        raise SlopewiseError(
            f"The SD of {name} is {sd:g}. It must be above zero: a variable that does not vary "
            "has no standard units."
        )
    return sd


def _numbers(given: Any, what: str) -> dict[str, float]:
    if not hasattr(given, "items"):
        raise SlopewiseError(f"Give each {what} by name, as in {{'hours': 2.5}}.")
    return {str(k): finite(v, f"The {what} of {quoted(k)}") for k, v in given.items()}


def _spread(name: str, means: Mapping[str, float], sds: Mapping[str, float]) -> Spread:
    for what, given in (("mean", means), ("SD", sds)):
        if name not in given:
            raise unknown(f"{what} for", name, given)
    mean, sd = means[name], positive_sd(sds[name], quoted(name))
    if max(abs(mean), sd) > LARGEST_VALUE or sd < SMALLEST_RANGE:
        raise SlopewiseError(
            f"The mean and SD of {quoted(name)} must be under {LARGEST_VALUE:g} in size, and the "
            f"SD over {SMALLEST_RANGE:g}. Change the variable's units."
        )
    return Spread(mean, sd)


def _count(n: int | None, predictors: int) -> float:
    if n is None:
        return math.nan
    if not finite(n, "n").is_integer() or float(n) <= predictors:
        raise SlopewiseError(f"n must be a whole number above the number of predictors, not {n}.")
    return int(n)


def _design(outcome: str, predictors: list[str]) -> Design:
    if "" in (outcome, *predictors):
        raise SlopewiseError("Every variable needs a name.")
    right = " + ".join(Name.of(name).text for name in predictors)
    formula = parse(f"{Name.of(outcome).text} ~ {right}")
    terms = expand(formula, [])
    variables = {name: Variable(name, "number") for name in (outcome, *predictors)}
    plan = Plan(formula, terms, {term[0].text: term[0] for term in terms.terms}, variables)
    return build_design(plan, None, Choices(), "number")


def _correlations(given: Any, names: list[str]) -> Floats:
    """A checked matrix, from a full one or from the lower triangle that papers print."""
    size = len(names)
    try:
        labelled = set(map(str, getattr(given, "columns", ()))) >= set(names)
        table = given.loc[names, names] if labelled and hasattr(given, "loc") else given
        rows = [
            np.array(row, float)
            for row in (table.to_numpy() if hasattr(table, "to_numpy") else table)
        ]
        lengths = [len(row) for row in rows]
    except (TypeError, ValueError, KeyError):
        lengths = []
    if lengths == list(range(1, size)):
        rows = [np.append(row, 1) for row in [np.empty(0), *rows]]
    elif lengths not in ([size] * size, list(range(1, size + 1))):
        raise SlopewiseError(
            f"The correlations must be a {size} × {size} matrix of numbers, or its lower triangle, "
            f"in the order of the means: {listed(names)}."
        )
    matrix = np.array([np.pad(row, (0, size - len(row)), constant_values=np.nan) for row in rows])
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    faults = {
        "is not a number from -1 to 1": ~(np.abs(matrix) <= 1 + _ROUNDING),
        "must be 1": np.diag(np.abs(matrix.diagonal() - 1) > _ROUNDING),
        "differs on the two sides of the diagonal": np.abs(matrix - matrix.T) > _ROUNDING,
    }
    for fault, where in faults.items():
        for i, j in np.argwhere(where)[:1]:
            raise SlopewiseError(
                f"The correlation of {quoted(names[i])} with {quoted(names[j])} {fault}."
            )
    values, vectors = np.linalg.eigh(matrix)
    if values[0] < -_ROUNDING:
        involved = [
            name for name, part in zip(names, vectors[:, 0], strict=True) if abs(part) > 0.1
        ]
        raise SlopewiseError(
            f"The correlation matrix is impossible: no data could give these correlations among "
            f"{listed(involved)}. Check their signs and order. Pairwise deletion and heavy "
            "rounding can also cause this."
        )
    return matrix


def _from_correlations(design: Design, means: Floats, sds: Floats, matrix: Floats, n: float) -> Fit:
    # Without n any count serves, since only ratios of the sums of squares are then reported.
    count = 2 if math.isnan(n) else int(n)
    moments = Products(count, count, means, matrix * np.outer(sds, sds) * (count - 1)).moments()
    solution = solve(moments.compressed(intercept=True))
    if n == solution.rank and solution.rss > _ROUNDING * sds[-1] ** 2:
        raise SlopewiseError(f"These figures are impossible with only n = {count} rows.")
    return LinearFit.solved(Specification(design.formula), design, moments, solution, n)


def _from_slopes(design: Design, means: Floats, slopes: Floats, n: float) -> Fit:
    values = np.append(means[-1] - slopes @ means[:-1], slopes)
    width, nan = len(values), math.nan
    missing = np.full((width, width), nan)
    basis = Basis(values, np.ones(width, bool), np.empty((width, 0)), missing, nan, n - width)
    return LinearFit(Specification(design.formula), design, basis, {}, n, nan, nan, nan, None)
