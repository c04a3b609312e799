"""The studentised range, by the trapezoid rule, which converges fast on bell-shaped integrands."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from slopewise.core.arrays import Floats
from slopewise.core.tails import critical_t

_WIDEST = 52
"""A wider range of standard normals has a probability that float64 can barely hold."""
_DEGREE = 15
_BATCH = 256


def range_tail(q: Floats, means: int, df: float) -> Floats:
    """The chance that the range of some means passes `q` standard errors: R's upper `ptukey`."""
    if math.isinf(df):
        return _normal_tail(q, means)
    batches = np.array_split(q, len(q) // _BATCH + 1)
    return np.concatenate([_studentised_tail(batch, means, df) for batch in batches])


@lru_cache(maxsize=64)
def critical_range(level: float, means: int, df: float) -> float:
    """R's `qtukey`. It lies between the bound for one pair and Bonferroni's for them all."""
    alpha, pairs = 1 - level, means * (means - 1) / 2
    low, high = (math.sqrt(2) * critical_t(1 - share, df) for share in (alpha, alpha / pairs))
    for _ in range(5):
        points = np.linspace(low, high, 17)
        tails = range_tail(points, means, df)
        past = int(np.clip((tails > alpha).sum(), 1, 16))
        low, high = points[past - 1], points[past]
    return float(np.interp(-alpha, -tails, points))


def _studentised_tail(q: Floats, means: int, df: float) -> Floats:
    """Average the normal range's tail over u, the logarithm of the estimated SD."""
    width = 1 / math.sqrt(2 * df)
    step = min(width / 2, 0.04)
    # The larger q is, the more its tail owes to small SDs. Many means hold that shift back.
    centres = -np.log1p(q**2 / (2 * df))[:, None] / 2
    left, right = 9 * width + 36 / df, 9 * width + math.log1p(4 * math.log(means) / df) / 2
    steps = np.arange(-left, right, step)

    def density(u: Floats) -> Floats:
        return np.exp(df * (u - np.expm1(2 * u) / 2))

    u = centres + steps
    tails = (density(u) * _normal_tail(q[:, None] * np.exp(u), means)).sum(axis=1)
    shares: Floats = np.minimum(tails / density(steps).sum(), 1)
    return shares


def _normal_tail(width: Floats, means: int) -> Floats:
    within = np.minimum(width, _WIDEST)
    panel = np.minimum(within.astype(int), _WIDEST - 1)
    logs = chebyshev.chebval(2 * (within - panel) - 1, _panels(means)[:, panel], tensor=False)
    return np.where(width < _WIDEST, np.exp(np.minimum(logs, 0)), 0)


@lru_cache(maxsize=16)
def _panels(means: int) -> Floats:
    """For each unit of width, a Chebyshev series for the log of the normal range's tail."""
    nodes, step = chebyshev.chebpts1(_DEGREE + 1), 0.125
    width = (np.arange(_WIDEST) + (nodes[:, None] + 1) / 2)[..., None]
    largest = width / 2 + np.arange(-8, 8, step)
    below = special.ndtr(largest)
    # Given the largest value, this is the chance that another lies over `width` under it.
    some_far = -np.expm1((means - 1) * special.log1p(-special.ndtr(largest - width) / below))
    density = means * below ** (means - 1) * np.exp(-(largest**2) / 2) / math.sqrt(2 * math.pi)
    series: Floats = chebyshev.chebfit(nodes, np.log((density * some_far).sum(-1) * step), _DEGREE)
    return series
