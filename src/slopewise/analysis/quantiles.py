"""Order statistics, which the moments cannot give."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.fit.fit import Fit, FittedBlock
from slopewise.formula.syntax import Expression

MAD_TO_SD = 1.4826
_MOST_VALUES = 2_000_000


def median(values: Floats, weights: Floats | None) -> float:
    """With weights, the value that has half of the weight on each side."""
    if weights is None:
        return float(np.median(values))
    order = np.argsort(values)
    below = np.cumsum(weights[order])
    ends = np.searchsorted(below, below[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12]))
    return float(values[order[ends]].mean())


def median_and_mad(fit: Fit, node: Expression) -> tuple[float, float]:
    def measure(fitted: FittedBlock) -> dict[str, Floats]:
        block = fitted.block
        weights = {} if block.weights is None else {"weights": block.weights}
        return {"values": block.scope.numbers(node), **weights}

    found = fit.collect(measure, "a median")
    values, weights = found["values"], found.get("weights")
    centre = median(values, weights)
    return centre, MAD_TO_SD * median(np.abs(values - centre), weights)


def percentiles(fit: Fit, node: Expression, percents: Sequence[float]) -> list[float]:
    """R's default percentiles. Past two million rows they come from evenly spaced rows."""
    step = math.ceil(fit.n / _MOST_VALUES) if fit.sample else 1
    found = fit.collect(lambda b: {"x": b.block.scope.numbers(node)[::step].copy()}, "percentiles")
    return [float(value) for value in np.percentile(found["x"], percents)]
