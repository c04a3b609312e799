"""Turn the linear fit of a two-valued outcome into its logistic fit."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import Coefficients
from slopewise.fit.firth import penalised_maximum
from slopewise.fit.fit import Fit
from slopewise.fit.irls import maximise
from slopewise.fit.least_squares import LeastSquares
from slopewise.fit.likelihood import evaluate
from slopewise.fit.sample import Sample
from slopewise.fit.survey import Totals

_HELD_CELLS = 2_000_000


def logistic_fit(fit: Fit, linear: LeastSquares, totals: Totals) -> Fit:
    sample, kept = fit.rows("a logistic fit"), linear.solution.kept
    if fit.n * (len(sample.layout.dense) + 1) <= _HELD_CELLS:
        sample = sample.held()
    free, start = np.eye(len(kept))[:, kept], _starting_values(sample, linear)
    if fit.specification.firth:
        best = penalised_maximum(sample, start, free, linear.careful, kept)
        loss = evaluate(sample, best.values, 0 * start, linear.careful).loss
    else:
        best = maximise(sample, start, free, linear.careful)
        loss = best.loss
    return replace(
        fit,
        solution=replace(linear.solution, values=best.values, inverse=best.inverse),
        coefficients=Coefficients(best.values, best.inverse, math.inf, linear.solution.null_space),
        deviance=max(2 * (loss - totals.saturated_loss), 0.0),
        null_deviance=max(2 * (_null_loss(sample, linear) - totals.saturated_loss), 0.0),
        log_likelihood=totals.log_choices - loss,
        trials=totals.trials or None,
    )


def _starting_values(sample: Sample, linear: LeastSquares) -> Floats:
    """Fisher's discriminant, which the first pass gives free and is usually two steps ahead."""
    design, moments, solution = sample.layout.design, linear.moments, linear.solution
    share = float(moments.means[-1])
    if design.offsets:
        # The linear fit cancels as much of the offsets as the columns can.
        return solution.values
    if not design.intercept or not 0 < share < 1:
        return np.zeros(len(design.columns))
    # The floor keeps a nearly perfect discriminant from starting among saturated probabilities.
    start = solution.values / max(solution.rss / moments.weight, share * (1 - share) / 4)
    start[0] = math.log(share / (1 - share)) - start[1:] @ moments.means[:-1]
    return start


def _null_loss(sample: Sample, linear: LeastSquares) -> float:
    """The loss of the model with no predictors."""
    design, moments = sample.layout.design, linear.moments
    if design.offsets:
        free = np.eye(len(design.columns), int(design.intercept))
        return maximise(sample, free.sum(axis=1) * moments.means[-1], free, linear.careful).loss
    share = float(moments.means[-1]) if design.intercept else 0.5
    return -moments.weight * sum(p * math.log(p) for p in (share, 1 - share) if p > 0)
