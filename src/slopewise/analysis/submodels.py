"""What a fit loses when it is restricted, which is the one quantity behind every nested test."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import Coefficients, JointTest, row_norms
from slopewise.fit.fit import Fit
from slopewise.fit.irls import maximise
from slopewise.fit.sample import Sample

_MOST_CELLS_HELD = 30_000_000


@dataclass(frozen=True)
class Loss:
    """The cost of some restrictions. One loss less another tests the further restrictions."""

    df: int = 0
    deviance: float = 0.0
    """For a linear model, a sum of squares."""
    wald: float = 0.0
    """The Wald chi-squared, where the errors are robust."""

    def __sub__(self, other: Loss) -> Loss:
        rises = np.maximum([self.deviance - other.deviance, self.wald - other.wald], 0)
        return Loss(self.df - other.df, *rises.tolist())

    def test(self, fit: Fit) -> JointTest:
        """F, the likelihood ratio or, with robust errors, Wald's test."""
        scale = 1.0 if fit.robust else fit.scale
        total = self.wald if fit.robust else self.deviance
        statistic = total / self.df / scale if self.df and scale else math.nan
        return JointTest(statistic, self.df, fit.coefficients.df)


def testable(null_space: Floats, rows: Floats) -> Floats:
    """The combinations of independent restrictions that the data can speak to."""
    leaks = rows @ null_space
    leaks[np.abs(leaks) <= 1e-7 * (np.abs(rows) @ np.abs(null_space))] = 0
    leaking = leaks.any(axis=1)
    if not leaking.any():
        return rows
    leaks = leaks[leaking][:, leaks.any(axis=0)]
    # Rescale both ways, so that the rank owes nothing to the variables' units.
    leaks /= row_norms(leaks.T)
    sizes = row_norms(leaks)[:, None]
    left, singular, _ = np.linalg.svd(leaks / sizes)
    sound = left[:, int((singular > 1e-7).sum()) :].T
    return np.vstack([rows[~leaking], sound @ (rows[leaking] / sizes)])


class Submodels:
    """The models inside a fit. Each is named by independent restrictions, `rows · b + plus = 0`."""

    def __init__(self, fit: Fit) -> None:
        self.fit = fit

    def loss(self, rows: Floats, plus: Floats | float = 0.0) -> Loss:
        """Only a logistic model with ordinary errors goes back to its rows."""
        fit, solution = self.fit, self.fit.solution
        if not len(rows):
            return Loss()
        wald = _chi_squared(fit.coefficients, rows, plus) if fit.robust else 0.0
        if fit.linear:
            unit_variance = Coefficients(solution.values, solution.inverse, 0, solution.null_space)
            return Loss(len(rows), _chi_squared(unit_variance, rows, plus), wald)
        return Loss(len(rows), math.nan if fit.robust else self.deviance_lost(rows, plus), wald)

    def deviance_lost(self, rows: Floats, plus: Floats | float = 0.0) -> float:
        """Refit a logistic model under the restrictions, with the whole model's penalty if any."""
        solution, count = self.fit.solution, len(rows)
        axes, triangle = np.linalg.qr((rows @ solution.inverse).T, mode="complete")
        # Start where the quadratic approximation to the likelihood has its restricted maximum.
        distance = np.linalg.solve(triangle[:count].T, rows @ solution.values + plus)
        start = solution.values - solution.inverse @ (axes[:, :count] @ distance)
        return max(2 * (self._least(start, solution.inverse @ axes[:, count:]) - self._whole), 0.0)

    def _least(self, start: Floats, free: Floats) -> float:
        fit, firth = self.fit, self.fit.specification.firth
        return maximise(
            self._sample, start, free, fit.careful, firth, exists=True, loss_only=True
        ).loss

    @cached_property
    def _whole(self) -> float:
        return self._least(self.fit.solution.values, self.fit.solution.inverse)

    @cached_property
    def _sample(self) -> Sample:
        fit = self.fit
        sample = fit.rows("a likelihood-ratio test")
        small = fit.size * len(sample.layout.dense) <= _MOST_CELLS_HELD
        # Whether or not it keeps the blocks, this pass refuses data that have changed.
        blocks = fit.fold(lambda fitted: (fitted.block,) if small else (), tuple.__add__)
        return replace(sample, blocks=blocks)


def _chi_squared(coefficients: Coefficients, rows: Floats, plus: Floats | float) -> float:
    test = coefficients.joint(rows, plus)
    return test.statistic * test.df if test.df == len(rows) else math.nan
