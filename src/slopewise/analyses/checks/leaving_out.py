"""The model without some of its rows: how it predicts each, and what hangs on the weightiest."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import or_
from typing import cast

import numpy as np

from slopewise.analyses.coefficients.estimates import coefficients
from slopewise.core.arrays import Floats
from slopewise.core.data import Chunk, Coded, Source, Summary
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import Estimate, Estimates, significant
from slopewise.core.frozen import frozen
from slopewise.core.moments import weighted_sums
from slopewise.core.rows import as_floats
from slopewise.inference.agenda import outermost
from slopewise.inference.units import Scaled, wald_coefficients
from slopewise.models.fit import Fit
from slopewise.models.fitting import fit_sample
from slopewise.models.goodness import r_squared
from slopewise.models.influence import Deletion, Row, Size
from slopewise.models.passes.fitted import FittedSlab

_ROWS_FOR_EACH_DROPPED = 10


def left_out(scaled: Scaled) -> dict[str, float]:
    """Measures of fit, each beside its value when every row is predicted from the others.

    The latter are NaN if some row has leverage 1, since the others cannot predict it.
    """
    fit = scaled.fit
    fit.require("independent rows")
    sums = fit.fold(partial(_errors, Size.of(fit)), lambda a, b: a + b, "leaving rows out")
    assert fit.moments is not None
    own, left_out = sums / fit.moments.weight
    share, unit = r_squared(fit), scaled.response.scale
    found = {
        fit.share_name: share,
        "loo_r_squared": 1 - 2 * sums[1, 2] / (fit.total_deviance or math.nan),
    }
    inside, outside = fit.prediction_errors(unit, own), fit.prediction_errors(unit, left_out)
    for name, value in outside.items():
        found |= {name: value} if name == "press" else {name: inside[name], f"loo_{name}": value}
    return found


def _errors(size: Size, fitted: FittedSlab) -> Floats:
    deletion = Deletion(size, fitted)
    return weighted_sums(fitted.errors(deletion.leverage, deletion.rest), fitted.slab.weights)


@frozen
class MovedSlope:
    column: int
    before: Estimate
    after: Estimate
    level: str | None


@frozen
class Sensitivity:
    rows: Sequence[Row]
    """The fewest rows that change a conclusion or, if none do, all those that were tried."""
    changes: Sequence[MovedSlope] = ()
    failed: bool = False
    """Whether the same coefficients cannot be estimated without these rows."""
    refit: Fit | None = None
    """The fit without these rows, if that changes a conclusion."""
    pinned: Sequence[Row] = ()
    """Some rows of leverage 1, which have no Cook's distance and so were not tried."""


def sensitivity(
    scaled: Scaled, influential: Sequence[Row], level: float, least: float = 0
) -> Sensitivity:
    """Refit without the first row, the first two and so on, until some slope's test changes.

    A significant slope that leaves its own interval has changed too, and one that moves by fewer
    than `least` standard errors has not. The parts of an interaction do not count, since they apply
    at just one value of each other.
    """
    fit = scaled.fit
    rows = influential[: max(1, int(fit.df_residual) // _ROWS_FOR_EACH_DROPPED)]
    for count in range(1, len(rows) + 1):
        refit = _without(fit, rows[:count])
        if refit is None:
            return Sensitivity(rows[:count], failed=True)
        pairs = zip(scaled.equations, replace(scaled, fit=refit).equations, strict=True)
        if changes := [change for pair in pairs for change in _moved(*pair, level, least)]:
            return Sensitivity(rows[:count], changes, refit=refit)
    return Sensitivity(rows)


def _moved(whole: Scaled, lessened: Scaled, level: float, least: float) -> list[MovedSlope]:
    fit, before, after = whole.fit, _tested(whole, level), _tested(lessened, level)
    old, new = (
        np.sign(each.estimate) * significant(each.p_value, level) for each in (before, after)
    )
    moved = (after.estimate < before.conf_low) | (after.estimate > before.conf_high)
    changed = fit.basis.kept & ((old != new) | (moved & (old != 0)))
    changed &= np.abs(after.estimate - before.estimate) >= least * np.fmin(
        before.std_error, after.std_error
    )
    told = (j for term in outermost(fit.design) for j in term.columns)
    return [MovedSlope(j, before[j], after[j], fit.level) for j in told if changed[j]]


def _tested(scaled: Scaled, level: float) -> Estimates:
    """With the p-values that the model prints, which under Firth's penalty are not Wald's."""
    return (coefficients if scaled.fit.specification.firth else wald_coefficients)(scaled, level)


def values_in(fit: Fit, row: Row) -> dict[str, float | str]:
    selection = fit.rows("showing a row").selection
    return selection.source.fold(selection.screen.names, partial(_values, row), or_)


def _values(row: Row, chunk: Chunk) -> dict[str, float | str]:
    if (i := chunk.find(row.part, row.index)) is None:
        return {}
    return {
        name: values.levels[values.codes[i]] if isinstance(values, Coded) else float(values[i])
        for name, values in chunk.columns.items()
    }


def _without(fit: Fit, rows: Sequence[Row]) -> Fit | None:
    sample = fit.rows("a refit")
    counts = sample.selection.screen.frequencies
    column = counts or fit.design.outcome.node.variables[0]
    source = _Lessened(sample.selection.source, column, counts is not None, rows)
    selection = replace(sample.selection, source=cast("Source", source))
    try:
        # The errors must stay of one kind, or the change would be theirs and not the rows'.
        plain = replace(fit.specification, may_be_quasi=False)
        refit = fit_sample(plain, replace(sample, selection=selection, slabs=()))
    except SlopewiseError:
        return None
    if fit.quasi and refit.dispersion:
        meat = math.sqrt(refit.dispersion.ratio)
        refit = replace(refit, basis=replace(refit.basis, meat=meat, df_residual=refit.df_residual))
    return refit if refit.basis.rank == fit.basis.rank else None


@frozen
class _Lessened:
    """A source's fold without some cases: their rows have a missing value, or a lower count."""

    source: Source
    column: str
    counted: bool
    rows: Sequence[Row]

    @property
    def held(self) -> bool:
        return self.source.held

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
    if places := [i for row in rows if (i := chunk.find(row.part, row.index)) is not None]:
        values, fewer = chunk.columns[name], np.bincount(places, minlength=chunk.size)
        if counted:
            values = as_floats(values) - fewer
        elif isinstance(values, Coded):
            values = replace(values, codes=np.where(fewer, -1, values.codes))
        else:
            values = np.where(fewer, np.nan, values)
        chunk = replace(chunk, columns={**chunk.columns, name: values})
    return summarise(chunk)
