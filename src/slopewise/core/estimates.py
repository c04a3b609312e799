"""Values with their uncertainty, and the one routine that makes them. NaN stands for null."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.core.tails import chi_squared_p_value, critical_t, f_p_value, t_p_values

COLUMNS = ("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")


def significant(p_value: Any, level: float = 0.95) -> Any:
    """Every verdict and star comes from here. A missing p-value is not significant."""
    return p_value < round(1 - level, 12)


def unsettled(p_value: Any, level: float = 0.95) -> Any:
    """Whether there is a test, and it is not significant."""
    return np.logical_not(significant(p_value, level) | np.isnan(p_value))


@frozen
class Estimate:
    value: float
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    level: float = 0.95
    robust: bool = False
    """Whether it is a beta's own interval, which rests on other assumptions than the test."""

    def through(self, function: Callable[[float], float]) -> Estimate:
        """The estimate and its interval under a monotone function."""
        ends = function(self.low), function(self.high)
        return replace(self, value=function(self.value), low=min(ends), high=max(ends))

    def times(self, factor: float) -> Estimate:
        return self.through(lambda value: value * factor)

    @property
    def spans_zero(self) -> bool:
        return self.low < 0 < self.high

    @property
    def torn(self) -> bool:
        """Whether the interval and the test disagree about zero."""
        known = not math.isnan(self.low + self.p_value)
        return known and self.spans_zero == significant(self.p_value, self.level)

    @property
    def uncertain(self) -> bool:
        """Whether the interval leaves the direction open, and no test says otherwise."""
        return self.spans_zero and not self.torn


@frozen
class Estimates:
    estimate: Floats
    std_error: Floats
    statistic: Floats
    p_value: Floats
    conf_low: Floats
    conf_high: Floats
    df: Floats
    """For each row. It is infinite where the test is z."""
    level: float
    keys: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The columns that say what each row is."""
    interval: str = "wald"
    """How the interval was formed."""
    lists_df: bool = False

    def __len__(self) -> int:
        return len(self.estimate)

    def __getitem__(self, row: int) -> Estimate:
        numbers = (self.estimate, self.conf_low, self.conf_high, self.p_value)
        value, low, high, p_value = (float(column[row]) for column in numbers)
        return Estimate(
            value, low, high, p_value, self.level, self.interval in ("robust", "normal")
        )

    @property
    def normal(self) -> bool:
        """Whether the tests are z, and not t."""
        return bool(np.isinf(self.df).all())

    def keyed(self, keys: Mapping[str, Sequence[Any]]) -> Estimates:
        return replace(self, keys=keys)

    def among(self, rows: slice) -> Estimates:
        numbers = {name: getattr(self, name)[rows] for name in (*COLUMNS, "df")}
        return replace(self, keys={name: own[rows] for name, own in self.keys.items()}, **numbers)

    def through(self, function: Callable[[Floats], Floats], slope: Floats) -> Estimates:
        """The estimates under a rising function with the given slopes. The tests do not change."""
        return replace(
            self,
            estimate=function(self.estimate),
            std_error=self.std_error * slope,
            conf_low=function(self.conf_low),
            conf_high=function(self.conf_high),
        )

    def columns(self) -> dict[str, Any]:
        found = {**self.keys, **{name: getattr(self, name) for name in COLUMNS[:2]}}
        found |= {"df": np.where(np.isnan(self.estimate), np.nan, self.df)} if self.lists_df else {}
        return found | {name: getattr(self, name) for name in COLUMNS[2:]}


@frozen
class JointTest:
    """An F test. With infinite `df_residual`, `statistic * df` is a chi-squared."""

    statistic: float
    df: float
    df_residual: float
    bounded: bool = False
    """Whether one parameter is tested at its limit, where half of all samples would put it."""

    @property
    def reported(self) -> float:
        """F, or chi-squared where there are no residual degrees of freedom to count."""
        return self.statistic * self.df if math.isinf(self.df_residual) else self.statistic

    @property
    def p_value(self) -> float:
        p_value = f_p_value(self.statistic, self.df, self.df_residual)
        if not (self.bounded and self.statistic > 0):
            return p_value
        fewer = chi_squared_p_value(self.reported, self.df - 1) if self.df > 1 else 0.0
        return (p_value + fewer) / 2


def row_norms(matrix: Floats) -> Floats:
    norms: Floats = np.sqrt(np.einsum("...j,...j->...", matrix, matrix))
    return norms


def estimate(
    value: Floats, std_error: Floats, df: Floats | float, level: float, tested: bool = True
) -> Estimates:
    """Every interval and test against zero. Rows that are not `tested` cost far less."""
    std_error = np.where(np.isnan(value), np.nan, std_error)
    statistic = value / np.where(std_error > 0, std_error, np.nan)
    p_value = t_p_values(statistic, df) if tested else np.full(len(value), np.nan)
    margin, df = critical_t(level, df) * std_error, np.broadcast_to(df, len(value))
    return Estimates(
        value, std_error, statistic, p_value, value - margin, value + margin, df, level
    )
