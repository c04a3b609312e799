"""What a fit loses when it is restricted, which is the one quantity behind every nested test."""

from __future__ import annotations

import math
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import JointTest, row_norms
from slopewise.core.frozen import frozen
from slopewise.models.fit import Fit, Restricted

MOST_ROWS_REFITTED = 100_000
_REFITTED: WeakKeyDictionary[Fit, dict[bytes, JointTest]] = WeakKeyDictionary()
"""A report tells the same tests in several units."""


@frozen
class Loss:
    """The cost of some restrictions. One loss less another tests the further restrictions."""

    df: int = 0
    deviance: float = 0.0
    wald: float = 0.0
    """The Wald chi-squared, where terms are tested by that."""
    df_residual: float | None = None
    """Of the test, where each has its own."""

    def __sub__(self, other: Loss) -> Loss:
        rises = np.maximum([self.deviance - other.deviance, self.wald - other.wald], 0)
        return Loss(self.df - other.df, rises[0], rises[1])

    def test(self, fit: Fit) -> JointTest:
        """F, the likelihood ratio or, with robust errors, Wald's test."""
        scale = 1.0 if fit.by_wald else fit.scale
        total = self.wald if fit.by_wald else self.deviance
        statistic = total / self.df / scale if self.df and scale else math.nan
        return JointTest(statistic, self.df, self.df_residual or fit.basis.df_residual)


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
        fit, count = self.fit, len(self.fit.across(rows))
        if not count:
            return Loss()
        if not fit.by_wald:
            return Loss(count, self.deviance_lost(rows, plus))
        # A refit that no test would use is worth making only if it is free.
        deviance = self.deviance_lost(rows, plus) if fit.squares else math.nan
        test = fit.joint(rows, plus)
        return Loss(count, deviance, test.statistic * count, test.df_residual)

    @cached_property
    def deviance_lost(self) -> Restricted:
        return self.fit.restricted()

    def test(self, rows: Floats) -> JointTest:
        """The test that a table would give: a coefficient's own, or for several that of `anova()`.

        With very many rows the likelihood ratio is as good as Wald's test, and not worth a refit.
        """
        fit = self.fit
        tabled = len(fit.across(rows)) == 1 and not fit.specification.firth
        if fit.squares or fit.by_wald or tabled or fit.size > MOST_ROWS_REFITTED:
            return fit.joint(rows)
        known = _REFITTED.setdefault(fit, {})
        if (key := rows.tobytes()) not in known:
            known[key] = self.loss(rows).test(fit)
        return known[key]
