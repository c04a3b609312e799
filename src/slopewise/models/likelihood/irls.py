"""Newton's method, in which each step is the least-squares fold reweighted."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import row_norms
from slopewise.models.likelihood.firth import penalised_maximum
from slopewise.models.likelihood.point import (
    MOST_STEPS,
    Maximum,
    evaluate,
    factorised,
    not_converged,
    shrinkage,
)
from slopewise.models.passes.sample import Sample

_SAFE_MOVE = 0.5
"""A full step that moves no row's eta by 1 must raise the likelihood. It also proves that
there is no separation, since the residuals that it predicts keep their signs and sum to zero."""
_LAST_STEP, LAST_STEP_WHEN_LARGE, _LARGE = 1e-8, 1e-6, 100_000
"""In eta, as a root mean square. Estimates are then out by its square, and errors by less."""
_LOSS_ERROR = 1e-10
_PATIENCE = 8
_MOST_INFLATION = 1e7
_FLOOR = 1e-12


def maximise(
    sample: Sample,
    start: Floats,
    free: Floats,
    careful: bool,
    firth: bool = False,
    *,
    exists: bool = False,
    near: bool = False,
    until: Literal["estimates", "loss", "existence"] = "estimates",
) -> Maximum:
    """Maximise the likelihood from `start`, moving only along the columns of `free`.

    Firth's penalty is always that of the whole design, so that losses can be compared. Separation
    is an error, and is not looked for if the maximum is known to exist, or to be `near`. The loss
    settles a step before the estimates do, and existence is proved sooner still, or given up.
    """
    if firth:
        return penalised_maximum(sample, start, free, careful)
    intercept, ill_conditioned = sample.layout.design.intercept, careful
    base, step, floor = start, np.zeros_like(start), 0.0
    best, last_gain, last_floor = math.inf, math.inf, 0.0
    full, exists = near, exists or near  # A near start is as good as the end of a full step.
    for count in range(MOST_STEPS):
        if count == _PATIENCE and not exists:
            if until == "existence":
                break
            from slopewise.models.likelihood.separation import refuse_separation

            refuse_separation(sample, free, ill_conditioned)
            exists = True
        point = evaluate(sample, base + step, step, careful, floor)
        settled = full and point.moved < _SAFE_MOVE
        if not (point.loss <= best + 1e-12 * abs(best) or point.moved < _SAFE_MOVE):
            step, full = step * shrinkage(point.moved), False
            continue
        rows = point.compressed(intercept) @ free
        found = factorised(rows)
        inflation = (row_norms(rows[1:].T) * row_norms(found.inverse)).max(initial=0) ** 2
        if found.rank < free.shape[1] or (inflation > _MOST_INFLATION and not careful):
            # The weights have left too few rows to tell some columns apart.
            floor, careful = (max(_FLOOR, 100 * floor) if careful else 0.0), True
            if floor > 1:
                break
            continue
        inverse = free @ found.inverse
        effects = point.score @ inverse
        base, step = base + step, inverse @ effects
        best, gain, full = point.loss, float(effects @ effects), True
        exists = exists or (settled and point.reach < _SAFE_MOVE and not last_floor)
        last = _LAST_STEP if point.curvature.count < _LARGE else LAST_STEP_WHEN_LARGE
        weight = point.curvature.weight
        # In an ill-conditioned design, rounding ends the progress before the usual limit.
        done = gain <= last**2 * weight or last_gain / 2 < gain < 1e-10 * weight
        if until == "existence":
            enough = exists and settled and not careful
        else:
            # The predicted gain is out by about itself times the step, in eta.
            enough = until == "loss" and not floor and gain * math.sqrt(gain / weight) < _LOSS_ERROR
        if enough or (done and exists and (settled or floor)):
            loss = best - gain / 2
            return Maximum(base + step, inverse, loss, point.score, point.pearson, weight)
        last_gain, last_floor, floor = gain if settled else math.inf, floor, 0.0
    raise not_converged()
