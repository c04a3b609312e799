"""Order statistics, which the moments cannot give."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.formula.syntax import Expression
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab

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
    def measure(fitted: FittedSlab) -> dict[str, Floats]:
        slab = fitted.slab
        weights = {} if slab.weights is None else {"weights": slab.weights}
        return {"values": slab.scope.numbers(node), **weights}

    found = fit.collect(measure, "a median")
    values, weights = found["values"], found.get("weights")
    centre = median(values, weights)
    return centre, MAD_TO_SD * median(np.abs(values - centre), weights)


def percentiles(fit: Fit, node: Expression, percents: Sequence[float]) -> list[float]:
    """Past two million rows they come from evenly spaced rows."""
    step = max(1, math.ceil(fit.size / _MOST_VALUES))
    return percentiles_of(fit, lambda fitted: fitted.slab.scope.numbers(node), percents, step)


def percentiles_of(
    fit: Fit, measure: Callable[[FittedSlab], Floats], percents: Sequence[float], step: int = 1
) -> list[float]:
    """R's default percentiles of the cases in every `step`th row."""

    def spaced(fitted: FittedSlab) -> dict[str, Floats]:
        found = {"values": measure(fitted), "copies": fitted.slab.copies}
        return {name: own[::step].copy() for name, own in found.items() if own is not None}

    found = fit.collect(spaced, "percentiles")
    if "copies" not in found:
        return [float(value) for value in np.percentile(found["values"], percents)]
    order = np.argsort(found["values"])
    ends = np.cumsum(found["copies"][order])
    ranks = np.array(percents) / 100 * (ends[-1] - 1)
    low, high = (
        found["values"][order[np.searchsorted(ends, whole(ranks), "right")]]
        for whole in (np.floor, np.ceil)
    )
    return [float(value) for value in low + (high - low) * (ranks % 1)]
