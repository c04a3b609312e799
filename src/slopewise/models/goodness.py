"""How well a whole model fits."""

from __future__ import annotations

import math

import numpy as np

from slopewise.core.estimates import JointTest
from slopewise.models.criteria import adjusted, criteria
from slopewise.models.fit import Fit


def r_squared(fit: Fit) -> float:
    return fit.share


def adjusted_r_squared(fit: Fit) -> float:
    return float(adjusted(r_squared(fit), fit.df_residual + fit.df_model, fit.df_residual))


def overall_test(fit: Fit) -> JointTest:
    """The test that all slopes are zero: F or likelihood ratio, and Wald with robust errors."""
    df, gain = fit.df_model, fit.null_deviance - fit.deviance
    if fit.penalised_ratio is not None:
        gain = fit.penalised_ratio
    if fit.by_wald and df:
        slopes = np.eye(len(fit.design.columns))[fit.basis.kept][fit.design.intercept :]
        return fit.joint(slopes)
    statistic = gain / df / fit.scale if df and fit.scale else math.nan
    return JointTest(statistic, df, fit.basis.df_residual)


def information_criteria(fit: Fit, log_likelihood: float) -> dict[str, float]:
    found = criteria(log_likelihood, fit.parameter_count, fit.n)
    return {name: float(value) for name, value in found.items()}
