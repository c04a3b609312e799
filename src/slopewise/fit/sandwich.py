"""Robust covariances: the spread of each row's, or each cluster's, influence on some estimates."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np

from slopewise.core.arrays import Flags, Floats
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.estimates import row_norms
from slopewise.core.groups import GroupKeys, GroupSums
from slopewise.fit.fit import Fit, FittedBlock

KINDS = ("classical", "HC0", "HC1", "HC2", "HC3")
LEVERAGE_POWERS = {"HC2": 0.5, "HC3": 1.0}
FULL_LEVERAGE = 1 - 1e-9

Influence = Callable[[FittedBlock], Floats]
"""Makes a new matrix with a row for each estimate and a column for each row of the block."""


@dataclass(frozen=True)
class Sandwich:
    covariance: Floats
    """A matrix, or only its diagonal."""
    clusters: int | None = None
    pinned: Floats | None = None
    """The whitened x of the rows of leverage 1, one to a column. Their residuals say nothing."""

    def rests_on_pinned(self, whitened: Floats) -> Flags:
        """Which estimates, given by their weights on the whitened columns, use such a row."""
        if self.pinned is None:
            return np.zeros(len(whitened), bool)
        resting: Flags = np.abs(whitened @ self.pinned).max(axis=1) > 1e-6 * row_norms(whitened)
        return resting


def with_robust_errors(fit: Fit) -> Fit:
    specification, solution = fit.specification, fit.solution
    if fit.df_residual <= 0:
        return fit
    meat = sandwich(fit, lambda block: block.whitened * block.score, specification.se, pins=True)
    if meat.pinned is not None and specification.se in LEVERAGE_POWERS:
        raise SlopewiseError(
            f"{specification.se} errors are undefined here, because {meat.pinned.shape[1]:,} "
            "of the rows have leverage 1: each alone decides a coefficient, as a level with one "
            "row does. Merge such levels, or use se='HC1' (--se HC1)."
        )
    variances, axes = np.linalg.eigh(meat.covariance)
    # With few clusters the meat is singular, and its rounding must not pass for information.
    variances[variances < 1e-13 * variances.max(initial=0)] = 0
    root = solution.inverse @ (axes * np.sqrt(variances)) * (not fit.perfect)
    df = fit.coefficients.df if meat.clusters is None else meat.clusters - 1
    coefficients = replace(fit.coefficients, root=root, df=df)
    understated = tuple(compress(fit.design.names, meat.rests_on_pinned(solution.inverse)))
    return replace(fit, coefficients=coefficients, clusters=meat.clusters, understated=understated)


def sandwich(
    fit: Fit, influence: Influence, kind: str, diagonal: bool = False, pins: bool = False
) -> Sandwich:
    """The covariance of estimates whose influence is given, by `kind` or by the fit's clusters.

    With `pins`, rows of leverage 1 are found even where `kind` has no need of leverages.
    """
    if cluster := fit.specification.cluster:
        sums = fit.fold(partial(_by_cluster, influence, GroupKeys(cluster)), GroupSums.merge)
        _, totals = sums.totals()
        count = totals.shape[1]
        if count < 2:
            raise SlopewiseError(f"{quoted(cluster)} has one value, so there is only one cluster.")
        # Stata's CR1, which has the df factor only for least squares.
        factor = count / (count - 1) * ((fit.n - 1) / fit.df_residual if fit.linear else 1)
        return Sandwich(factor * _squares(totals, diagonal), clusters=count)
    power = LEVERAGE_POWERS.get(kind, 0.0)
    squares, pinned = fit.fold(partial(_by_row, influence, power, diagonal, pins), _added)
    factor = fit.n / fit.df_residual if kind == "HC1" else 1
    return Sandwich(factor * squares, pinned=np.hstack(pinned) if pinned else None)


def _squares(matrix: Floats, diagonal: bool) -> Floats:
    squares: Floats = np.vecdot(matrix, matrix) if diagonal else np.dot(matrix, matrix.T)
    return squares


def _by_row(
    influence: Influence, power: float, diagonal: bool, pins: bool, block: FittedBlock
) -> tuple[Floats, list[Floats]]:
    matrix, pinned = influence(block), []
    if power or pins:
        leverage = block.leverage
        if (full := leverage > FULL_LEVERAGE).any():
            pinned.append(block.whitened[:, full] * np.sqrt(block.working_weights[full]))
            leverage[full] = 0
        if power:
            matrix *= (1 - leverage) ** -power
    return _squares(matrix, diagonal), pinned


def _added(
    first: tuple[Floats, list[Floats]], second: tuple[Floats, list[Floats]]
) -> tuple[Floats, list[Floats]]:
    return first[0] + second[0], first[1] + second[1]


def _by_cluster(influence: Influence, keys: GroupKeys, block: FittedBlock) -> GroupSums:
    return GroupSums.of(keys.of(block.block.rows.column(keys.name)), influence(block))
