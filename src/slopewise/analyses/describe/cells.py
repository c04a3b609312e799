"""The observed mean, SD and number of cases in each cell of some factors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from operator import add

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.formula.design import Factor
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab


def cell_statistics(fit: Fit, factors: Sequence[Factor]) -> tuple[Floats, Floats, Floats]:
    """With the first factor varying fastest, as in a table of marginal means."""
    centre = fit.spreads[fit.design.outcome.name].mean
    count, weight, total, squares = fit.fold(partial(_sums, factors, centre), add, lean=True)
    with np.errstate(all="ignore"):
        mean = total / weight
        variance = np.maximum(squares / weight - mean**2, 0) * count / (count - 1)
    return mean + centre, np.sqrt(np.where(count > 1, variance, np.nan)), count


def _sums(factors: Sequence[Factor], centre: float, fitted: FittedSlab) -> Floats:
    slab, sizes = fitted.slab, [len(factor.levels) for factor in factors]
    codes = [slab.scope.codes(factor.node) for factor in factors]
    cells, y = np.ravel_multi_index(codes, sizes, order="F"), slab.y - centre
    parts = [slab.copies, *(slab.weighted(y**power) for power in range(3))]
    return np.array([np.bincount(cells, part, math.prod(sizes)) for part in parts], float)
