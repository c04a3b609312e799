"""How well a whole model fits."""

from __future__ import annotations

import math

import numpy as np

from slopewise.analysis.standardize import Scaled
from slopewise.core.estimates import JointTest
from slopewise.core.goodness import adjusted, criteria
from slopewise.fit.fit import Fit


def r_squared(fit: Fit) -> float:
    """R², or McFadden's. With no intercept it counts from zero, as in R."""
    explained = fit.null_deviance - fit.deviance
    return explained / fit.total_deviance if fit.total_deviance > 0 else math.nan


def adjusted_r_squared(fit: Fit) -> float:
    return float(adjusted(r_squared(fit), fit.n - fit.design.intercept, fit.df_residual))


def overall_test(fit: Fit) -> JointTest:
    """The test that all slopes are zero: F or likelihood ratio, and Wald with robust errors."""
    df, gain = fit.df_model, fit.null_deviance - fit.deviance
    if fit.penalised_ratio is not None:
        gain = fit.penalised_ratio
    if fit.robust and df:
        slopes = np.eye(len(fit.design.columns))[fit.solution.kept][fit.design.intercept :]
        return fit.coefficients.joint(slopes)
    statistic = gain / df / fit.scale if df and fit.scale else math.nan
    return JointTest(statistic, df, fit.coefficients.df)


def information_criteria(fit: Fit, log_likelihood: float) -> dict[str, float]:
    found = criteria(log_likelihood, fit.solution.rank + fit.linear, fit.n)
    return {name: float(value) for name, value in found.items()}


def fit_statistics(scaled: Scaled) -> dict[str, float]:
    fit, scale = scaled.fit, scaled.outcome.scale
    counts = {"n": fit.n, "df_model": fit.df_model, "df_residual": fit.df_residual}
    if not fit.linear:
        from slopewise.analysis.discrimination import logistic_statistics

        return counts | logistic_statistics(scaled)
    test = overall_test(fit)
    return {
        **counts,
        "r_squared": r_squared(fit),
        "adj_r_squared": adjusted_r_squared(fit),
        "sigma": fit.sigma / scale,
        "statistic": test.statistic,
        "p_value": test.p_value,
        **information_criteria(fit, fit.log_likelihood + fit.n * math.log(scale)),
    }
