"""Logistic regression: Newton's method, in which each step is the least-squares fold reweighted."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError
from slopewise.core.families import BINOMIAL
from slopewise.core.moments import Moments, Products, weighted_sums
from slopewise.fit.blocks import Block
from slopewise.fit.least_squares import LeastSquares
from slopewise.fit.sample import Sample
from slopewise.fit.solve import solve

_MOST_PASSES = 60
_SMALLEST_STEP = 1e-8
"""In log-odds, as a root mean square over the rows."""


@dataclass(frozen=True)
class Maximum:
    values: Floats
    inverse: Floats
    """A root of the inverse information."""
    loss: float
    """Minus the log-likelihood, without its constant."""


def starting_values(sample: Sample, linear: LeastSquares) -> Floats:
    """Fisher's discriminant, which the first pass gives free and is usually two steps ahead."""
    design, moments, solution = sample.layout.design, linear.moments, linear.solution
    share = float(moments.means[-1])
    if design.offsets or not design.intercept or not 0 < share < 1:
        return np.zeros(len(design.columns))
    # The floor keeps a nearly perfect discriminant from starting among saturated probabilities.
    start = solution.values / max(solution.rss / moments.weight, share * (1 - share) / 4)
    start[0] = math.log(share / (1 - share)) - start[1:] @ moments.means[:-1]
    return start


def maximise(sample: Sample, start: Floats, free: Floats, careful: bool) -> Maximum:
    """Maximise the likelihood from `start`, moving only along the columns of `free`."""
    design = sample.layout.design
    values, step, best = start, np.zeros_like(start), math.inf
    for _ in range(_MOST_PASSES):
        summary, loss = sample.fold(
            partial(_reweighted, values, careful), _merged, lean=not careful
        )
        if not loss <= best * (1 + 1e-10):
            step = step / 2
            values = values - step
            continue
        best = loss
        moments = summary.moments() if isinstance(summary, Products) else summary
        rows = moments.compressed(design.intercept)
        solution = solve(np.column_stack([rows[:, :-1] @ free, rows[:, -1]]))
        step = free @ solution.values
        values = values + step
        gain = float(solution.effects @ solution.effects)
        if gain <= _SMALLEST_STEP**2 * moments.weight and solution.rank == free.shape[1]:
            return Maximum(values, free @ solution.inverse, loss - gain / 2)
    raise SlopewiseError(
        f"The logistic fit did not converge in {_MOST_PASSES} steps. Simplify the model, or merge "
        "levels that have few rows."
    )


def _reweighted(values: Floats, careful: bool, block: Block) -> tuple[Moments | Products, float]:
    eta = block.times(values) if block.offset is None else block.times(values) + block.offset
    variance = BINOMIAL.variance(eta)
    residual = (block.y - BINOMIAL.mean(eta)) / variance
    weights = variance if block.weights is None else variance * block.weights
    summary = (block.moments if careful else block.products)([residual], weights)
    return summary, float(weighted_sums(BINOMIAL.loss(block.y, eta), block.weights))


def _merged(first: tuple[Any, float], second: tuple[Any, float]) -> tuple[Any, float]:
    return first[0].merge(second[0]), first[1] + second[1]


def null_loss(sample: Sample, linear: LeastSquares) -> float:
    """The loss of the model with no predictors."""
    design, moments = sample.layout.design, linear.moments
    if design.offsets:
        width = len(design.columns)
        free = np.eye(width, int(design.intercept))
        return maximise(sample, np.zeros(width), free, linear.careful).loss
    share = float(moments.means[-1]) if design.intercept else 0.5
    return -moments.weight * sum(p * math.log(p) for p in (share, 1 - share) if p > 0)
