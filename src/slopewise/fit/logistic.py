"""Turn the linear fit of a two-valued outcome into its logistic fit."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from slopewise.core.estimates import Coefficients
from slopewise.fit.fit import Fit
from slopewise.fit.irls import maximise, null_loss, starting_values
from slopewise.fit.least_squares import LeastSquares
from slopewise.fit.survey import Totals


def logistic_fit(fit: Fit, linear: LeastSquares, totals: Totals) -> Fit:
    sample, kept = fit.rows("a logistic fit"), linear.solution.kept
    free = np.eye(len(kept))[:, kept]
    best = maximise(sample, starting_values(sample, linear), free, linear.careful)
    return replace(
        fit,
        solution=replace(linear.solution, values=best.values, inverse=best.inverse),
        coefficients=Coefficients(best.values, best.inverse, math.inf, linear.solution.null_space),
        deviance=2 * (best.loss - totals.saturated_loss),
        null_deviance=2 * (null_loss(sample, linear) - totals.saturated_loss),
        log_likelihood=totals.log_choices - best.loss,
        trials=totals.trials or None,
    )
