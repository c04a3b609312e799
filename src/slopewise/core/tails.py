"""Tail areas and quantiles, from `scipy.special` because `scipy.stats` is slow to import."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError


def checked_level(level: float) -> float:
    if not isinstance(level, Real) or not 0 < level < 1:
        raise SlopewiseError(f"The level must lie between 0 and 1, such as 0.95, not {level!r}.")
    return level


def critical_t(level: float, df: Any) -> Any:
    """The multiple of a standard error that makes an interval. Infinite df gives the normal's."""
    tail = (1 - checked_level(level)) / 2
    if np.ndim(df) == 0:
        return -float(special.stdtrit(df, tail))
    distinct, which = np.unique(df, return_inverse=True)
    return -special.stdtrit(distinct, tail)[which]


def t_p_values(statistic: Floats, df: Floats | float) -> Floats:
    tail: Floats = special.stdtr(df, -np.abs(statistic))
    return 2 * tail


def f_p_value(statistic: float, df: float, df_residual: float) -> float:
    if math.isinf(df_residual):
        return chi_squared_p_value(statistic * df, df)
    return float(special.fdtrc(df, df_residual, max(statistic, 0)))


def chi_squared_p_value(statistic: float, df: float) -> float:
    return float(special.chdtrc(df, max(statistic, 0))) if df > 0 else math.nan
