"""Corrections for making many tests at once. A correction covers every row that has a test."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from slopewise.core.arrays import Floats, Ints
from slopewise.core.errors import SlopewiseError, one_of
from slopewise.core.estimates import Estimates
from slopewise.core.frozen import frozen
from slopewise.core.tails import critical_t, f_p_value
from slopewise.inference.studentized_range import critical_range, range_tail

CORRECTIONS = ("tukey", "holm", "bonferroni", "sidak", "scheffe", "fdr", "none")
_SPELLINGS = {"šidák": "sidak", "scheffé": "scheffe", "bh": "fdr"}


@frozen
class Correction:
    method: str
    tests: int
    multiples: Floats
    """For each row, how many standard errors its interval reaches."""
    sets: int = 1
    """How many separate sets of means Tukey's method was applied to."""


def correction_named(name: object) -> str:
    folded = str(name).casefold()
    return one_of("correction", _SPELLINGS.get(folded, folded), CORRECTIONS)


def require_pairs(method: str, means: Sequence[int], what: str) -> None:
    if method == "tukey" and not means:
        raise SlopewiseError(
            "Tukey's correction is for all the pairs of a set of means. Use 'holm' or 'scheffe' "
            f"for {what}."
        )


def corrected(
    estimates: Estimates, method: str, rank: float = 1, means: Sequence[int] = ()
) -> tuple[Estimates, Correction]:
    """Scheffé needs the `rank` of the rows. Tukey needs the number of `means` in each set of pairs.

    Holm's method and the false discovery rate define no intervals, and so borrow Bonferroni's.
    """
    level, df = estimates.level, estimates.df
    tested = ~np.isnan(estimates.p_value)
    count, sets = int(tested.sum()), max(1, sum(size > 1 for size in means))
    multiples = critical_t(level, df)
    if method == "none" or count < 2:
        return estimates, Correction("none", count, multiples)
    p_values, raw, t = estimates.p_value.copy(), estimates.p_value[tested], estimates.statistic
    if method == "tukey":
        sizes = np.repeat(means, len(estimates) // len(means))[tested]
        found, multiples[tested] = _tukey(np.abs(t[tested]), sizes, sets, level, df[tested])
    elif method == "scheffe":
        found = np.vectorize(f_p_value)(t[tested] ** 2 / rank, rank, df[tested])
        multiples[:] = np.vectorize(_scheffe_multiple)(level, rank, df)
    elif method == "sidak":
        found = -special.expm1(count * special.log1p(-raw))
        multiples[:] = critical_t(level ** (1 / count), df)
    else:
        found = raw * count if method == "bonferroni" else _stepwise(raw, method)
        multiples[:] = critical_t(1 - (1 - level) / count, df)
    p_values[tested] = np.minimum(found, 1)
    margin = multiples * estimates.std_error
    low, high = estimates.estimate - margin, estimates.estimate + margin
    estimates = replace(estimates, p_value=p_values, conf_low=low, conf_high=high)
    return estimates, Correction(method, count, multiples, sets)


def _tukey(t: Floats, sizes: Ints, sets: int, level: float, dfs: Floats) -> tuple[Floats, Floats]:
    """Tukey's method within each set of means, and Bonferroni's across the sets."""
    p_values, multiples = np.empty((2, len(t)))
    for size, df in set(zip(sizes.tolist(), dfs.tolist(), strict=True)):
        rows = (sizes == size) & (dfs == df)
        p_values[rows] = sets * range_tail(math.sqrt(2) * t[rows], size, df)
        multiples[rows] = critical_range(1 - (1 - level) / sets, size, df) / math.sqrt(2)
    return p_values, multiples


def _scheffe_multiple(level: float, rank: float, df: float) -> float:
    if math.isinf(df):
        return math.sqrt(special.chdtri(rank, 1 - level))
    return math.sqrt(rank * special.fdtri(rank, df, level))


def _stepwise(p_values: Floats, method: str) -> Floats:
    order, count = np.argsort(p_values), len(p_values)
    ranks, found = np.arange(1, count + 1), np.empty(count)
    if method == "holm":
        found[order] = np.maximum.accumulate(p_values[order] * (count + 1 - ranks))
    else:
        found[order] = np.minimum.accumulate((p_values[order] * count / ranks)[::-1])[::-1]
    return found
