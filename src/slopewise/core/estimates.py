"""Values with their uncertainty, and the one Wald routine that makes them. NaN stands for null."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from slopewise.core.arrays import Flags, Floats
from slopewise.core.distributions import critical_t, f_p_value, t_p_values
from slopewise.core.moments import upper_root

COLUMNS = ("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")

_MANY_ROWS = 100


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    level: float = 0.95

    def through(self, function: Callable[[float], float]) -> Estimate:
        """The estimate and its interval under a monotone function."""
        ends = function(self.low), function(self.high)
        return replace(self, value=function(self.value), low=min(ends), high=max(ends))

    def times(self, factor: float) -> Estimate:
        return self.through(lambda value: value * factor)

    @property
    def spans_zero(self) -> bool:
        return self.low < 0 < self.high


@dataclass(frozen=True)
class Estimates:
    estimate: Floats
    std_error: Floats
    statistic: Floats
    p_value: Floats
    conf_low: Floats
    conf_high: Floats
    df: float
    level: float
    keys: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The columns that say what each row is."""
    interval: str = "wald"
    """How the interval was formed."""

    def __len__(self) -> int:
        return len(self.estimate)

    def __getitem__(self, row: int) -> Estimate:
        numbers = (self.estimate, self.conf_low, self.conf_high, self.p_value)
        value, low, high, p_value = (float(column[row]) for column in numbers)
        return Estimate(value, low, high, p_value, self.level)

    def keyed(self, keys: Mapping[str, Sequence[Any]]) -> Estimates:
        return replace(self, keys=keys)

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
        return {**self.keys, **{name: getattr(self, name) for name in COLUMNS}}


@dataclass(frozen=True)
class JointTest:
    """An F test. With infinite `df_residual`, `statistic * df` is a chi-squared."""

    statistic: float
    df: float
    df_residual: float

    @property
    def p_value(self) -> float:
        return f_p_value(self.statistic, self.df, self.df_residual)


@dataclass(frozen=True)
class Coefficients:
    """All that inference needs to know about a fit."""

    values: Floats
    """With zero for a column that depends on earlier ones."""
    root: Floats
    """A root of the covariance, V = root · root'. It keeps twice the digits that V would."""
    df: float
    null_space: Floats
    """One column for each direction in which the data say nothing."""
    information: Floats | None = None
    """With robust errors, a root of (X'WX)⁻¹. It has the rank that `root` may lack."""
    pinned: Floats | None = None
    """Among the columns of `information`, the directions that one cluster alone decides."""

    def through(self, matrix: Floats, values: Floats, null_space: Floats) -> Coefficients:
        """The same inference for other `values`, which move with these by `matrix`."""
        information = None if self.information is None else matrix @ self.information
        return Coefficients(
            values, matrix @ self.root, self.df, null_space, information, self.pinned
        )

    def unsupported(self, rows: Floats | None = None) -> Flags:
        """Which combinations, or else coefficients, one cluster decides, leaving no error."""
        if self.information is None or self.pinned is None:
            return np.zeros(len(self.values if rows is None else rows), bool)
        return rests_on(self.pinned, self.information if rows is None else rows @ self.information)

    def spread(self, rows: Floats | None = None) -> Floats:
        """A root of the covariance of some combinations, or else of the coefficients."""
        root = self.root if rows is None else rows @ self.root
        if self.pinned is None:
            return root
        return np.where(self.unsupported(rows)[:, None], np.nan, root)

    def estimable(self, rows: Floats) -> Flags:
        """Which combinations of the coefficients the data determine."""
        leaks = np.abs(rows @ self.null_space) > 1e-7 * (np.abs(rows) @ np.abs(self.null_space))
        estimable: Flags = ~leaks.any(axis=1)
        return estimable

    def combined(self, rows: Floats) -> Floats:
        """`rows · b`, with null for what is not estimable."""
        estimate = rows @ self.values
        if self.null_space.size:
            estimate[~self.estimable(rows)] = np.nan
        return estimate

    def errors(self, rows: Floats | None = None) -> Floats:
        return row_norms(self.spread(rows))

    def wald(self, rows: Floats, level: float = 0.95, plus: Floats | float = 0.0) -> Estimates:
        """Estimate `rows · b + plus`."""
        return t_estimates(self.combined(rows) + plus, self.errors(rows), self.df, level)

    def joint(self, rows: Floats, plus: Floats | float = 0.0) -> JointTest:
        """Test that all of `rows · b + plus` are zero. Redundant rows cost no df.

        There is no test if a robust covariance has too low a rank, as with too few clusters.
        """
        estimate = rows @ self.values + plus
        scores = _scores(estimate, self.spread(rows))
        wanted = scores if self.information is None else _scores(estimate, rows @ self.information)
        if not len(scores) or len(scores) != len(wanted):
            return JointTest(math.nan, len(wanted) or len(rows), self.df)
        return JointTest(float(scores @ scores) / len(scores), len(scores), self.df)


def rests_on(pinned: Floats, whitened: Floats) -> Flags:
    """Which rows of `whitened` have some part along the orthonormal columns of `pinned`."""
    return row_norms(whitened @ pinned) > 1e-6 * row_norms(whitened)


def _scores(estimate: Floats, root: Floats) -> Floats:
    """Uncorrelated z-scores that say as much as some estimates, or none if an error is unknown."""
    scale = row_norms(root)
    if not np.isfinite(scale).all() or not (used := scale > 0).any():
        return np.empty(0)
    return _independent(estimate[used] / scale[used], root[used] / scale[used, None])


def _independent(z: Floats, root: Floats) -> Floats:
    """Uncorrelated scores that say as much as `z`, whose correlations are root · root'."""
    if _MANY_ROWS < len(root) <= root.shape[1]:
        # QR takes a fraction of the SVD's time, and will do where no row is near redundant.
        triangle = upper_root(root.T)
        if np.abs(triangle.diagonal()).min() > 1e-4:
            return np.linalg.solve(triangle.T, z)
    left, singular, _ = np.linalg.svd(root, full_matrices=False)
    rank = int((singular > 1e-12 * singular[0]).sum())
    scores: Floats = left[:, :rank].T @ z / singular[:rank]
    return scores


def row_norms(matrix: Floats) -> Floats:
    norms: Floats = np.sqrt(np.einsum("...j,...j->...", matrix, matrix))
    return norms


def t_estimates(estimate: Floats, std_error: Floats, df: Floats | float, level: float) -> Estimates:
    """Complete estimates and standard errors with tests against zero, and intervals."""
    std_error = np.where(np.isnan(estimate), np.nan, std_error)
    statistic = estimate / np.where(std_error > 0, std_error, np.nan)
    if isinstance(df, np.ndarray):
        distinct, which = np.unique(df, return_inverse=True)
        margin = np.array([critical_t(level, each) for each in distinct])[which] * std_error
    else:
        margin = critical_t(level, df) * std_error
    p_value = t_p_values(statistic, df)
    low, high = estimate - margin, estimate + margin
    return Estimates(estimate, std_error, statistic, p_value, low, high, float(np.min(df)), level)
