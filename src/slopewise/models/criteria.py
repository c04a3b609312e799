"""Measures of fit from sums of squares, for one model or for an array of groups."""

from __future__ import annotations

from typing import Any

import numpy as np


def normal_log_likelihood(rss: Any, n: Any, log_weights: Any = 0.0) -> Any:
    """NaN for a perfect fit, whose likelihood has no maximum."""
    variance = np.where(rss > 0, rss, np.nan) / n
    return (log_weights - n * (np.log(2 * np.pi * variance) + 1)) / 2


def criteria(log_likelihood: Any, parameters: Any, n: Any) -> dict[str, Any]:
    return {
        "log_likelihood": log_likelihood,
        "aic": 2 * parameters - 2 * log_likelihood,
        "bic": np.log(n) * parameters - 2 * log_likelihood,
    }


def adjusted(r_squared: Any, df_total: Any, df_residual: Any) -> Any:
    """NaN with no residual df."""
    return 1 - (1 - r_squared) * df_total / np.where(df_residual > 0, df_residual, np.nan)
