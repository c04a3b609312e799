"""Whether rows of counts vary more than their distribution allows, and the errors if they do."""

from __future__ import annotations

import math
from dataclasses import replace
from operator import add
from typing import TypeVar

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import significant
from slopewise.core.moments import weighted_sums
from slopewise.core.tails import chi_squared_p_value
from slopewise.models.fit import Dispersion, Fit
from slopewise.models.passes.fitted import FittedSlab

_SPARSE = 0.2
"""The share by which the variance of Pearson's statistic may exceed that of a χ². At this much,
the 5% test fires on about 7% of correct models."""


Counted = TypeVar("Counted", bound=Fit)


def with_dispersion(fit: Counted, pearson: float) -> Counted:
    """Measure the dispersion and, where the rule calls for it, make the errors quasi ones."""
    if fit.df_residual <= 0:
        return fit
    fit = replace(fit, dispersion=_dispersion(fit, pearson))
    if not fit.quasi:
        return fit
    basis = replace(fit.basis, meat=math.sqrt(fit.scale), df_residual=fit.df_residual)
    return replace(fit, basis=basis)


def _dispersion(fit: Fit, statistic: float) -> Dispersion:
    df = fit.df_residual
    p_value = chi_squared_p_value(statistic, df)
    if significant(p_value):
        sums = fit.fold(_skews, add, lean=True)
        absorbed = sums[1:] @ fit.basis.whitening
        # Small counts add to the statistic's variance, less what fitting takes up.
        if sums[0] - absorbed @ absorbed > _SPARSE * 2 * df:
            p_value = max(p_value, _score_p_value(*fit.fold(_score_sums, add).tolist()))
    return Dispersion(statistic, df, p_value)


def _skews(fitted: FittedSlab) -> Floats:
    slab, skew = fitted.slab, fitted.distribution.skew(fitted.fitted)
    added = weighted_sums(skew**2 / np.maximum(fitted.case_weights, 1e-200), slab.copies)
    return np.append(added, slab.column_sums(skew if slab.copies is None else skew * slab.copies))


def _score_sums(fitted: FittedSlab) -> Floats:
    """The score for extra variation, and its second and third cumulants."""
    slab, variance = fitted.slab, fitted.case_weights
    residual, skew = slab.for_one_case(fitted.score), fitted.distribution.skew(fitted.fitted)
    pairs = 1.0 if slab.trials is None else 1 - 1 / slab.trials
    # This has mean zero however small the count, and one event alone adds nothing. The last part
    # is what fitting took off the squared residual.
    excess = residual**2 - skew * residual - variance + fitted.leverage * variance * pairs
    # Large counts weigh as in Pearson's statistic, or a few of them would drown the rest.
    weight = 1 / (1 + variance)
    second = 2 * (weight * variance) ** 2 * pairs
    third = 2 * second * weight * (skew**2 + 2 * variance)
    return weighted_sums(np.array([weight * excess, second, third]), slab.copies)


def _score_p_value(total: float, variance: float, third: float) -> float:
    """The score test of extra variation, against the χ² that has its first three cumulants."""
    if not third > 0:
        return 1.0
    scale = third / (4 * variance)
    df = variance / (2 * scale**2)
    return chi_squared_p_value(df + total / scale, df)
