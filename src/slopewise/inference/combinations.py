"""Estimate a table's combinations of the coefficients, and find out why any of them is null."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, product

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, listed
from slopewise.core.estimates import Estimates, JointTest
from slopewise.core.frozen import frozen
from slopewise.formula.design import Column
from slopewise.inference.conditions import Among, case_of
from slopewise.inference.corrections import Correction, corrected, require_pairs
from slopewise.inference.grid import at_level, design_rows
from slopewise.inference.places import MOST_ROWS, Place
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit


@frozen
class Gap:
    """What the data lack for some rows of a table."""

    rows: int
    cells: Sequence[Place]
    """Combinations of levels that no case has."""
    columns: Sequence[str]
    """Coefficients that are null for another reason."""


@frozen
class Estimated:
    """The rows of a table, each a combination of the design's columns and then the offset."""

    scaled: Scaled
    rows: Floats
    estimates: Estimates
    """In the model's units."""
    original: Estimates
    """In the units of the fit: those of eta."""
    correction: Correction
    gap: Gap | None


def estimated(
    scaled: Scaled,
    rows: Floats,
    what: str,
    level: float,
    adjust: str = "none",
    *,
    totals: Floats | float = 0.0,
    means: Sequence[int] = (),
) -> Estimated:
    """`totals` is how many whole predictions a row holds: 1 for a mean and 0 for a difference."""
    fit, unit = scaled.fit, scaled.outcome
    centre = totals * unit.centre
    rows = np.column_stack([rows[:, :-1], rows[:, -1] - centre])
    plain = fit.basis.wald(rows[:, :-1] / unit.scale, level, rows[:, -1] / unit.scale)
    require_pairs(adjust, means, what)
    rank = joint_test(fit, rows).df if adjust == "scheffe" else 1
    estimates, correction = corrected(plain, adjust, rank, means)
    original = estimates.through(lambda v: v * unit.scale + centre, np.array(unit.scale))
    return Estimated(scaled, rows, estimates, original, correction, gap_in(fit, rows, what))


def combined(weights: Floats, rows: Floats) -> Floats:
    """Weighted sums of rows, with an exact zero where a column cancels."""
    sums: Floats = weights @ rows
    sums[np.abs(sums) <= 1e-14 * (np.abs(weights) @ np.abs(rows))] = 0
    return sums


def joint_test(fit: Fit, rows: Floats) -> JointTest:
    """Test that all the estimable rows are zero."""
    rows = rows[fit.basis.estimable(rows[:, :-1])]
    return fit.basis.joint(rows[:, :-1], rows[:, -1])


def equality_test(fit: Fit, rows: Floats, size: int = 1) -> JointTest | None:
    """Test that sets of `size` rows are all equal. It is None if the model makes them so."""
    if size == 1:
        rows = rows[fit.basis.estimable(rows[:, :-1])]
    pairs = np.stack([rows[size:], rows[:-size]], axis=1)
    steps = combined(np.array([1.0, -1.0]), pairs)
    return joint_test(fit, steps) if steps.any() else None


def on_response_scale(found: Estimated, change: Floats, gradient: Floats) -> Estimates:
    """The same rows as changes in the mean outcome. Their tests stay those of `found`."""
    known = np.where(np.isnan(found.estimates.estimate), np.nan, change)
    error = found.scaled.fit.basis.estimate(known, gradient).std_error
    margin = found.correction.multiples * error
    low, high = known - margin, known + margin
    return replace(found.estimates, estimate=known, std_error=error, conf_low=low, conf_high=high)


def etas(fit: Fit, rows: Floats) -> Floats:
    return fit.basis.combined(rows[:, :-1]) + rows[:, -1]


def responses(fit: Fit, rows: Floats) -> tuple[Floats, Floats]:
    """The mean outcome for each row of the design, and its gradient in the coefficients."""
    eta = etas(fit, rows)
    return fit.link.mean(eta), np.nan_to_num(fit.link.slope(eta))[:, None] * rows[:, :-1]


def gap_in(fit: Fit, rows: Floats, what: str) -> Gap | None:
    """Why some rows are null. If all are, and no empty cell is to blame, that is an error."""
    coefficients, design = fit.basis, fit.design
    lost = rows[~coefficients.estimable(rows[:, :-1]), :-1]
    if not len(lost):
        return None
    dependent = compress(design.columns, ~fit.basis.kept)
    directions = dict(zip(dependent, coefficients.null_space.T, strict=True))
    plain = {
        frozenset(c.contrasts): d
        for c, d in directions.items()
        if not c.numbers and _lacks_cases(fit, d)
    }
    blamed = {
        column
        for column, direction in directions.items()
        if not replace(coefficients, null_space=direction[:, None]).estimable(lost).all()
    }
    cells: dict[frozenset[object], Place] = {}
    columns: list[str] = []
    for term in design.terms:
        own = [design.columns[j] for j in term.columns if design.columns[j] in blamed]
        # An empty cell costs its slopes too, and the same column without the numbers finds it.
        twins = [plain[key] for c in own if (key := frozenset(c.contrasts)) in plain]
        empty = _empty_cells(fit, own[0], np.column_stack(twins)) if twins else []
        for cell in empty:
            levels = frozenset((c.factor, int(c.weights.argmax())) for c in cell)
            if not any(wider <= levels for wider in cells):
                cells[levels] = cell
        columns += [c.name for c in own if not empty or frozenset(c.contrasts) not in plain]
    if len(lost) == len(rows) and not cells:
        raise SlopewiseError(
            f"The data cannot determine {what}, because {listed(columns)} cannot be told apart "
            "from other columns of the model. Leave out what is redundant, and fit it again."
        )
    return Gap(len(lost), list(cells.values()), columns)


def _lacks_cases(fit: Fit, direction: Floats) -> bool:
    """Whether a combination of columns is zero in every row, and not merely absorbed by groups."""
    if not fit.design.absorbed:
        return True
    assert fit.total_moments is not None
    rows = fit.total_moments.compressed(True)[:, :-1]
    return bool(np.abs(rows @ direction).max() <= 1e-6 * np.abs(rows[0, 0]))


def _empty_cells(fit: Fit, column: Column, directions: Floats) -> list[tuple[Among, ...]]:
    """Every case is orthogonal to the null space, so a cell that is not can hold no case."""
    design = fit.design
    factors = [contrast.factor for contrast in column.contrasts]
    involved = [design.columns[j] for j in np.flatnonzero(directions.any(axis=1))]
    beyond = any(c.numbers or any(x.factor not in factors for x in c.contrasts) for c in involved)
    if beyond or not factors or math.prod(len(f.levels) for f in factors) > MOST_ROWS:
        return []
    levels = ([Among(f, at_level(f, i)) for i in range(len(f.levels))] for f in factors)
    cells = list(product(*levels))
    rows = design_rows(fit, [case_of(cell) for cell in cells])[:, :-1]
    filled = replace(fit.basis, null_space=directions).estimable(rows)
    return [cell for cell, has_cases in zip(cells, filled, strict=True) if not has_cases]
