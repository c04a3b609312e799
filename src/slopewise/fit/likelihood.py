"""The logistic likelihood at one point: its height, slope and curvature, from one pass."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError
from slopewise.core.families import BINOMIAL
from slopewise.core.moments import Products, weighted_sums
from slopewise.fit.blocks import Block
from slopewise.fit.sample import Sample
from slopewise.fit.solve import Solution, solve

MOST_STEPS = 200


@dataclass(frozen=True)
class Maximum:
    values: Floats
    inverse: Floats
    """A root of the inverse information."""
    loss: float
    """Minus the log-likelihood, without its constant, and with Firth's penalty if there is one."""
    score: Floats
    """The slope of the log-likelihood, which is zero but for the directions held fixed."""


class NoMaximumError(SlopewiseError):
    """The likelihood has no maximum, or it was not found."""


def not_converged() -> NoMaximumError:
    return NoMaximumError(
        "The logistic fit did not converge. Look for wild values among the predictors and "
        "offsets, merge levels that have few rows, or simplify the model."
    )


@dataclass(frozen=True)
class Point:
    loss: float
    score: Floats
    curvature: Any
    """The `Products` or `Moments` of the columns under the working weights."""
    moved: float
    """The most that the step to this point changed the log-odds of a row that is not certain."""
    reach: float
    """The same, over all the rows."""

    def merge(self, other: Point) -> Point:
        curvature = self.curvature.merge(other.curvature)
        moved, reach = max(self.moved, other.moved), max(self.reach, other.reach)
        return Point(self.loss + other.loss, self.score + other.score, curvature, moved, reach)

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
    visit = partial(_point, values, step, careful, floor)
    return sample.fold(visit, Point.merge, lean=not careful)


def _point(values: Floats, step: Floats, careful: bool, floor: float, block: Block) -> Point:
    eta = log_odds(block, values)
    loss, residual, variance = BINOMIAL.parts(block.y, eta)
    if floor:
        np.maximum(variance, floor, out=variance)
    if block.weights is not None:
        residual *= block.weights
        variance *= block.weights
    return Point(
        float(weighted_sums(loss, block.weights)),
        column_sums(block, residual),
        block.moments([], variance) if careful else _products(block, variance),
        *(_moves(eta, block.times(step)) if step.any() else (0.0, 0.0)),
    )


def _products(block: Block, weights: Floats) -> Products:
    """As `Block.products`, without the sweeps that centre the columns where they are not needed."""
    if not block.sparse and block.layout.design.intercept:
        scaled = block.dense * np.sqrt(weights)
        raw = np.dot(scaled, scaled.T)
        means = raw[0, 1:] / raw[0, 0]
        centred = raw[1:, 1:] - np.outer(means, raw[0, 1:])
        if (raw.diagonal()[1:] <= 1e3 * centred.diagonal()).all():
            return Products(block.rows.cases, float(raw[0, 0]), means, centred)
    return block.products([], weights)


def _moves(eta: Floats, change: Floats) -> tuple[float, float]:
    size = np.abs(change)
    if not (reach := float(size.max())) < math.inf:
        return math.inf, math.inf
    if max(eta.max(), -eta.min()) <= BINOMIAL.certain:
        return reach, reach
    return float(size.max(initial=0, where=np.abs(eta) - size <= BINOMIAL.certain)), reach


def log_odds(block: Block, values: Floats) -> Floats:
    eta = block.times(values)
    if block.offset is not None:
        eta += block.offset
    return eta


def column_sums(block: Block, weights: Floats) -> Floats:
    """Each of the design's columns, summed under `weights`."""
    sums = np.empty(len(block.layout.design.columns))
    sums[block.layout.positions] = np.dot(block.dense, weights)
    for term in block.sparse:
        own = weights if term.values is None else weights * term.values
        sums[term.columns] = np.bincount(term.cells, own, len(term.columns) + 1)[1:]
    return sums


def factorised(rows: Floats) -> Solution:
    """The rank and inverse of compressed rows that have no response."""
    padded = np.zeros((len(rows) + 1, rows.shape[1] + 1))
    padded[:-1, :-1] = rows
    return solve(padded)


def shrinkage(moved: float) -> float:
    """By how much to shorten a step that went too far. A wild one needs more than halving."""
    return min(0.5, max(moved, 1.0) ** -0.5 * 2)
