"""Turn the linear fit of a two-valued outcome into its logistic fit."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import Coefficients
from slopewise.core.moments import Spread
from slopewise.fit.firth import penalised_maximum
from slopewise.fit.fit import Fit
from slopewise.fit.irls import maximise
from slopewise.fit.least_squares import LeastSquares
from slopewise.fit.likelihood import Maximum, NoMaximumError, evaluate
from slopewise.fit.sample import Sample
from slopewise.fit.starting import starting_values
from slopewise.fit.survey import Totals

_HELD_CELLS = 2_000_000


def logistic_fit(fit: Fit, linear: LeastSquares, totals: Totals) -> Fit:
    if fit.specification.firth and fit.robust:
        raise SlopewiseError(
            "firth=True cannot go with se= or cluster=. Robust errors come from the residuals, and "
            "separated rows have almost none, so they would be far too small. Leave out one of the "
            "two, and merge rare levels if that ends the separation."
        )
    sample, kept = fit.rows("a logistic fit"), linear.solution.kept
    if fit.size * (len(sample.layout.dense) + 1) <= _HELD_CELLS:
        sample = sample.held()
    free, start = np.eye(len(kept))[:, kept], starting_values(sample, linear, fit.size)
    ratio = None
    if fit.specification.firth:
        best = _penalised(fit, sample, linear, start)
        loss = evaluate(sample, best.values, 0 * start, linear.careful).loss
        ratio = _penalised_ratio(sample, linear, best)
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
        hidden_deviance=2 * totals.saturated_loss,
        penalised_ratio=ratio,
    )


def _penalised(fit: Fit, sample: Sample, linear: LeastSquares, start: Floats) -> Maximum:
    kept = linear.solution.kept
    free = np.eye(len(kept))[:, kept]
    peaks = [penalised_maximum(sample, start, free, linear.careful, kept)]
    # A wild value gives the penalty a peak of its own, which the usual start lies under.
    if any(_has_wild_value(spread, fit.n) for spread in fit.spreads.values()):
        with suppress(NoMaximumError):
            plain = maximise(sample, start, free, linear.careful).values
            peaks.append(penalised_maximum(sample, plain, free, linear.careful, kept))
    return min(peaks, key=lambda peak: peak.loss)


def _penalised_ratio(sample: Sample, linear: LeastSquares, best: Maximum) -> float:
    start, free = _null_start(sample, linear)
    try:
        null = penalised_maximum(sample, start, free, linear.careful, linear.solution.kept)
    except NoMaximumError:
        # Huge offsets can leave the null model with no information, and so an infinite penalty.
        return math.nan
    return max(2 * (null.loss - best.loss), 0.0)


def _has_wild_value(spread: Spread, n: float) -> bool:
    """Whether one row holds a fifth of a variable's variance."""
    reach = max(spread.high - spread.mean, spread.mean - spread.low)
    return not spread.two_valued and reach**2 > n * spread.sd**2 / 5


def _null_start(sample: Sample, linear: LeastSquares) -> tuple[Floats, Floats]:
    """A start for the model with no predictors, and the direction in which it is free."""
    design = sample.layout.design
    free = np.eye(len(design.columns), int(design.intercept))
    return free.sum(axis=1) * linear.moments.means[-1], free


def _null_loss(sample: Sample, linear: LeastSquares) -> float:
    """The loss of the model with no predictors."""
    design, moments = sample.layout.design, linear.moments
    if design.offsets:
        return maximise(sample, *_null_start(sample, linear), linear.careful).loss
    share = float(moments.means[-1]) if design.intercept else 0.5
    return -moments.weight * sum(p * math.log(p) for p in (share, 1 - share) if p > 0)
