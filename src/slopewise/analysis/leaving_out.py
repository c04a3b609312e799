"""The model without some of its rows: how it predicts each, and what hangs on the weightiest."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from slopewise.analysis.coefficients import coefficients, wald_coefficients
from slopewise.analysis.influence import Deletion, Row, Size
from slopewise.analysis.standardize import Scaled
from slopewise.analysis.statistics import r_squared
from slopewise.core.arrays import Floats
from slopewise.core.data import Chunk, Coded, Source, Summary
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import Estimate, Estimates
from slopewise.core.families import BINOMIAL
from slopewise.core.moments import weighted_sums
from slopewise.core.rows import as_floats
from slopewise.fit.fit import Fit, FittedBlock
from slopewise.fit.fitting import fit_sample

_ROWS_FOR_EACH_DROPPED = 10
ALPHA = 0.05


def leave_one_out(scaled: Scaled) -> dict[str, float]:
    """Measures of fit, each beside its value when every row is predicted from the others.

    The latter are NaN if some row has leverage 1, since the others cannot predict it.
    """
    fit = scaled.fit
    sums = fit.fold(partial(_errors, Size.of(fit)), lambda a, b: a + b, "leaving rows out")
    assert fit.moments is not None
    (squares, left_squares), (other, left_other) = sums[:4].reshape(2, 2) / fit.moments.weight
    if fit.linear:
        scale, press = scaled.outcome.scale, left_squares * fit.moments.weight
        return {
            "r_squared": r_squared(fit),
            "loo_r_squared": 1 - press / (fit.null_deviance or math.nan),
            "rmse": math.sqrt(squares) / scale,
            "loo_rmse": math.sqrt(left_squares) / scale,
            "mae": other / scale,
            "loo_mae": left_other / scale,
            "press": press / scale**2,
        }
    share = r_squared(fit)
    return {
        "mcfadden_r_squared": share,
        "loo_r_squared": 1 - (1 - share) * left_other / other,
        "brier": squares,
        "loo_brier": left_squares,
        "log_loss": other,
        "loo_log_loss": left_other,
    }


def _errors(size: Size, fitted: FittedBlock) -> Floats:
    """Squared errors, and then absolute errors or log losses, with the row in and left out."""
    block, deletion = fitted.block, Deletion(size, fitted)
    if size.linear:
        residual = fitted.residual * (size.deviance > 0)
        errors = np.array([residual, residual / deletion.rest])
        return weighted_sums(np.vstack([errors**2, np.abs(errors)]), block.weights)
    pull = deletion.leverage / deletion.rest * fitted.score / fitted.working_weights
    eta = np.array([fitted.eta, fitted.eta - pull])
    # The second term is what the trials within a row of counts add.
    squares = (block.y - BINOMIAL.mean(eta)) ** 2 + block.y * (1 - block.y)
    return weighted_sums(np.vstack([squares, BINOMIAL.loss(block.y, eta)]), block.weights)


@dataclass(frozen=True)
class Change:
    column: int
    before: Estimate
    after: Estimate


@dataclass(frozen=True)
class Sensitivity:
    rows: Sequence[Row]
    """The fewest rows that change a conclusion or, if none do, all those that were tried."""
    changes: Sequence[Change] = ()
    failed: bool = False
    """Whether the same coefficients cannot be estimated without these rows."""
    pinned: Sequence[Row] = ()
    """Some rows of leverage 1, which have no Cook's distance and so were not tried."""


def sensitivity(scaled: Scaled, influential: Sequence[Row]) -> Sensitivity:
    """Refit without the first row, the first two and so on, until some slope's test changes.

    A slope that leaves its own confidence interval has changed too.
    """
    fit, before = scaled.fit, _tested(scaled)
    rows = influential[: max(1, int(fit.df_residual) // _ROWS_FOR_EACH_DROPPED)]
    for count in range(1, len(rows) + 1):
        refit = _without(fit, rows[:count])
        if refit is None:
            return Sensitivity(rows[:count], failed=True)
        after = _tested(replace(scaled, fit=refit))
        old, new = (np.sign(each.estimate) * (each.p_value < ALPHA) for each in (before, after))
        moved = (after.estimate < before.conf_low) | (after.estimate > before.conf_high)
        changed = fit.solution.kept & ((old != new) | moved)
        if columns := [int(j) for j in np.flatnonzero(changed) if j >= fit.design.intercept]:
            return Sensitivity(rows[:count], [Change(j, before[j], after[j]) for j in columns])
    return Sensitivity(rows)


def _tested(scaled: Scaled) -> Estimates:
    """With the p-values that the model prints, which under Firth's penalty are not Wald's."""
    return coefficients(scaled) if scaled.fit.specification.firth else wald_coefficients(scaled)


def _without(fit: Fit, rows: Sequence[Row]) -> Fit | None:
    sample = fit.rows("a refit")
    counts = sample.selection.screen.frequencies
    column = counts or fit.design.outcome.node.variables[0]
    source = _Lessened(sample.selection.source, column, counts is not None, rows)
    selection = replace(sample.selection, source=cast("Source", source), whole=False)
    try:
        refit = fit_sample(fit.specification, replace(sample, selection=selection, blocks=()))
    except SlopewiseError:
        return None
    return refit if refit.solution.rank == fit.solution.rank else None


@dataclass(frozen=True)
class _Lessened:
    """A source's fold without some cases: their rows have a missing value, or a lower count."""

    source: Source
    column: str
    counted: bool
    rows: Sequence[Row]

    @property
    def remote(self) -> bool:
        return self.source.remote

    def fold(
        self,
        names: Sequence[str],
        summarise: Callable[[Chunk], Summary],
        merge: Callable[[Summary, Summary], Summary],
    ) -> Summary:
        lessened = partial(_lessened, self.column, self.counted, self.rows, summarise)
        return self.source.fold(names, lessened, merge)


def _lessened(
    name: str,
    counted: bool,
    rows: Sequence[Row],
    summarise: Callable[[Chunk], Summary],
    chunk: Chunk,
) -> Summary:
    places = [row.index - chunk.start for row in rows if row.part == chunk.part]
    if places := [place for place in places if 0 <= place < chunk.size]:
        values, fewer = chunk.columns[name], np.bincount(places, minlength=chunk.size)
        if counted:
            values = as_floats(values) - fewer
        elif isinstance(values, Coded):
            values = replace(values, codes=np.where(fewer, -1, values.codes))
        else:
            values = np.where(fewer, np.nan, values)
        chunk = replace(chunk, columns={**chunk.columns, name: values})
    return summarise(chunk)
