"""What the data hold in each cell of some factors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from operator import add

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.formula.design import Factor
from slopewise.formula.syntax import Expression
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


def cell_ranges(fit: Fit, node: Expression, factors: Sequence[Factor]) -> tuple[Floats, Floats]:
    """A variable's least and greatest values, with an axis for each factor."""
    ends: Floats = fit.fold(partial(_ends, node, factors), lambda a, b: np.minimum(a, b), lean=True)
    return ends[0], -ends[1]


def _ends(node: Expression, factors: Sequence[Factor], fitted: FittedSlab) -> Floats:
    """The least values, and minus the greatest, so that the smaller of two merges both."""
    scope = fitted.slab.scope
    ends = np.full((2, *(len(factor.levels) for factor in factors)), np.inf)
    cells, values = tuple(scope.codes(factor.node) for factor in factors), scope.numbers(node)
    np.minimum.at(ends[0], cells, values)
    np.minimum.at(ends[1], cells, -values)
    return ends
