"""The likelihood at one point: its height, slope and curvature, from one pass."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError
from slopewise.core.frozen import frozen
from slopewise.core.moments import Products, crossed_rows, weighted_sums
from slopewise.models.categories.contract import Categories
from slopewise.models.distribution import CERTAIN, Distribution
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.solving.solve import Solution, solve

MOST_STEPS = 200


@frozen
class Maximum:
    values: Floats
    inverse: Floats
    """A root of the inverse information."""
    loss: float
    """Minus the log-likelihood, without its constant, and with Firth's penalty if there is one."""
    score: Floats
    """The slope of the log-likelihood, which is zero but for the directions held fixed."""
    pearson: float = math.nan
    weight: float = math.nan
    """The total of the working weights."""


class NoMaximumError(SlopewiseError):
    """The likelihood has no maximum, or it was not found."""


def not_converged() -> NoMaximumError:
    return NoMaximumError(
        "The fit did not converge. Look for wild values among the predictors and "
        "offsets, merge levels that have few rows, or simplify the model."
    )


@frozen
class Information:
    """The curvature in the parameters `balancing · b`, which are of like size."""

    count: int
    weight: float
    matrix: Floats
    balancing: Floats

    def merge(self, other: Information) -> Information:
        count, weight = self.count + other.count, self.weight + other.weight
        return Information(count, weight, self.matrix + other.matrix, self.balancing)

    def compressed(self, intercept: bool) -> Floats:
        sizes, axes = np.linalg.eigh(self.matrix)
        rows: Floats = (axes * np.sqrt(np.maximum(sizes, 0))).T @ self.balancing
        return rows


@frozen
class Point:
    loss: float
    score: Floats
    curvature: Any
    """The `Products` or `Moments` of the columns under the working weights, or `Information`."""
    moved: float
    """The most that the step to this point changed the eta of a row that is not certain."""
    reach: float
    """The same, over all the rows."""
    pearson: float

    def merge(self, other: Point) -> Point:
        curvature = self.curvature.merge(other.curvature)
        moved, reach = max(self.moved, other.moved), max(self.reach, other.reach)
        loss, pearson = self.loss + other.loss, self.pearson + other.pearson
        return Point(loss, self.score + other.score, curvature, moved, reach, pearson)

    def compressed(self, intercept: bool) -> Floats:
        """A few rows whose cross-products are the information."""
        found = self.curvature
        rows: Floats = (found.moments() if isinstance(found, Products) else found).compressed(
            intercept
        )
        return rows


def evaluate(
    sample: Sample, values: Floats, step: Floats, careful: bool, floor: float = 0.0
) -> Point:
    """The likelihood at `values`, reached by `step`. No row's variance counts as below `floor`."""
    if sample.categories:
        visit = partial(_point_of_categories, sample.categories, values, step, floor)
        return sample.fold(visit, Point.merge, lean=True)
    visit = partial(_point, sample.distribution, values, step, careful, floor)
    return sample.fold(visit, Point.merge, lean=not careful)


def _point(
    distribution: Distribution,
    values: Floats,
    step: Floats,
    careful: bool,
    floor: float,
    slab: Slab,
) -> Point:
    eta = slab.eta(values)
    loss, residual, variance = distribution.parts(slab.y, eta)
    if floor:
        np.maximum(variance, floor, out=variance)
    roots = np.sqrt(slab.weighted(variance))
    pearson = slab.weighted(residual) / roots
    found = None if careful else _in_one_product(slab, roots, pearson)
    score, curvature = found or (
        slab.column_sums(slab.weighted(residual)),
        (slab.moments if careful else slab.products)([], slab.weighted(variance)),
    )
    moves = _moves(eta, slab.times(step)) if step.any() else (0.0, 0.0)
    return Point(
        float(weighted_sums(loss, slab.weights)),
        score,
        curvature,
        *moves,
        float(np.dot(pearson, pearson)),
    )


def _point_of_categories(
    own: Categories, values: Floats, step: Floats, floor: float, slab: Slab
) -> Point:
    x = slab.x
    loss, score, matrix = own.derivatives(values, x, slab.y, slab.weights, slab.offset)
    weight = float(slab.size if slab.weights is None else slab.weights.sum()) / 4
    matrix += floor * weight * np.eye(len(matrix))
    moved = float(np.abs(own.etas(step, x)).max()) if step.any() else 0.0
    # However short, a step that puts thresholds out of order has gone too far.
    moved = moved if np.isfinite(loss) else max(moved, 1.0)
    information = Information(slab.rows.cases, weight, matrix, own.balancing)
    return Point(float(loss), score @ own.balancing, information, moved, moved, math.nan)


def _in_one_product(slab: Slab, roots: Floats, pearson: Floats) -> tuple[Floats, Products] | None:
    """The score and curvature, unless the columns need centring or some are not written out."""
    if slab.sparse or not slab.layout.design.intercept:
        return None
    block = np.empty((len(slab.buffer) + 1, slab.size))
    np.multiply(slab.dense, roots, out=block[1:-1])
    block[0], block[-1] = 0, pearson
    raw = crossed_rows(block, len(slab.buffer))
    means = raw[0, 1:-1] / raw[0, 0]
    centred = raw[1:-1, 1:-1] - np.outer(means, raw[0, 1:-1])
    if not (raw.diagonal()[1:-1] <= 1e3 * centred.diagonal()).all():
        return None
    return raw[-1, :-1], Products(slab.rows.cases, float(raw[0, 0]), means, centred)


def _moves(eta: Floats, change: Floats) -> tuple[float, float]:
    size = np.abs(change)
    if not (reach := float(size.max())) < math.inf:
        return math.inf, math.inf
    if max(eta.max(), -eta.min()) <= CERTAIN:
        return reach, reach
    return float(size.max(initial=0, where=np.abs(eta) - size <= CERTAIN)), reach


def factorised(rows: Floats) -> Solution:
    """The rank and inverse of compressed rows that have no response."""
    padded = np.zeros((len(rows) + 1, rows.shape[1] + 1))
    padded[:-1, :-1] = rows
    return solve(padded)


def shrinkage(moved: float) -> float:
    """By how much to shorten a step that went too far. A wild one needs more than halving."""
    return min(0.5, max(moved, 1.0) ** -0.5 * 2)
