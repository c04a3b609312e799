"""Choose the route to a least-squares solution: cross-products where they suffice, else QR."""

from __future__ import annotations

import math
import operator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import row_norms
from slopewise.core.frozen import frozen
from slopewise.core.moments import Moments, Products, weighted_sums
from slopewise.core.threads import ONE_BLAS_THREAD
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.solving.refine import refined
from slopewise.models.solving.solve import ROUNDING, Solution, solve

# Cross-products lose about log10(inflation) digits. Small data can afford to lose fewer.
_SMALL_CELLS = 50_000
_TALL_ROWS, _SMALL_SOLVE = 50_000, 500
MOST_INFLATION, _MOST_WHEN_SMALL = 1e6, 1e3


@frozen
class LeastSquares:
    moments: Moments
    solution: Solution
    careful: bool
    """Whether the columns were too ill conditioned for cross-products."""


def least_squares(sample: Sample, products: Products, polish: bool) -> LeastSquares:
    """Solve from the first pass's products, going back to the rows if they are not good enough.

    Without `polish` only the design's conditioning matters, as for a starting value.
    """
    # Once woken for a small solve, BLAS's threads would spin through the start of the next pass.
    tall = products.count > _TALL_ROWS and len(products.means) < _SMALL_SOLVE
    with ONE_BLAS_THREAD if tall else nullcontext():
        return _solved(sample, products, polish)


def _solved(sample: Sample, products: Products, polish: bool) -> LeastSquares:
    design = sample.layout.design
    moments = products.moments()
    rows = moments.compressed(design.intercept)
    solution = solve(rows)
    small = products.count * len(design.columns) <= _SMALL_CELLS
    limit = _MOST_WHEN_SMALL if small else MOST_INFLATION
    if _inflation(rows, solution, polish) <= limit and (
        _dependence_is_exact(sample, products, rows)
        or (design.intercept and not small and _rows_confirm_dependence(sample, rows, solution))
    ):
        return LeastSquares(moments, solution, careful=False)
    moments = sample.fold(lambda slab: slab.moments([slab.response], slab.weights), Moments.merge)
    rows = moments.compressed(design.intercept)
    solution = solve(rows)
    if polish and solution.rank:
        sizes = row_norms(rows.T)
        solution = refined(
            sample, solution, float((sizes[:-1] * row_norms(solution.inverse)).max())
        )
    if is_perfect(rows, solution):
        solution = _without_rounding(rows, solution)
    return LeastSquares(moments, solution, careful=True)


def is_perfect(rows: Floats, solution: Solution) -> bool:
    return math.sqrt(solution.rss) <= rounding_in_residuals(rows, solution.values) / 20


def _without_rounding(rows: Floats, solution: Solution) -> Solution:
    """A perfect fit, with zero wherever only rounding was left."""
    sizes = row_norms(rows.T)
    values = np.where(np.abs(solution.values) * sizes[:-1] <= 1e-18 * sizes[-1], 0, solution.values)
    effects = np.where(np.abs(solution.effects) <= ROUNDING / 20 * sizes[-1], 0, solution.effects)
    return replace(solution, values=values, effects=effects, rss=0.0)


def rounding_in_residuals(rows: Floats, coefficients: Floats) -> float:
    """A generous bound on the length that rounding alone gives the vector of residuals."""
    sizes = row_norms(rows.T)
    return ROUNDING * float(sizes[:-1] @ np.abs(coefficients) + sizes[-1])


def _inflation(rows: Floats, solution: Solution, with_response: bool) -> float:
    """The largest variance inflation factor, where the response may count as a column."""
    squares = np.einsum("ij,ij->j", rows[1:], rows[1:])
    inflation = float((squares[:-1] * row_norms(solution.inverse) ** 2).max())
    # Slab means are rounded, which costs digits in proportion to a column's mean over its SD.
    varies = squares > (ROUNDING * rows[0]) ** 2
    inflation = float((np.abs(rows[0, varies]) / np.sqrt(squares[varies])).max(initial=inflation))
    if not with_response:
        return inflation
    if solution.rss <= ROUNDING**2 * rows[0, -1] ** 2:
        return math.inf
    largest = max(squares[-1], (squares[:-1] * solution.values**2).max())
    return max(inflation, float(largest) / solution.rss)


def _dependence_is_exact(sample: Sample, products: Products, rows: Floats) -> bool:
    """Cross-products cannot tell dependence from near dependence, except among factors."""
    design = sample.layout.design
    columns = design.columns[design.intercept :]
    pivots = rows[1:, design.intercept : -1].diagonal()
    return all(
        not columns[j].numbers or not products.centred[j, j] for j in np.flatnonzero(pivots == 0)
    )


def _rows_confirm_dependence(sample: Sample, rows: Floats, solution: Solution) -> bool:
    """Whether the rows leave so little of each dependent column that QR would drop it too."""
    left: Floats = sample.fold(partial(_squares_along, solution.null_space.T), operator.add)
    varying = row_norms(rows[1:, :-1].T)[~solution.kept]
    return bool((np.sqrt(left) <= 1e-9 * varying).all())


def _squares_along(directions: Floats, slab: Slab) -> Floats:
    return weighted_sums(slab.times(directions) ** 2, slab.weights)
