"""Robust covariances: the spread of each row's, or each cluster's, influence on some estimates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from slopewise.core.arrays import Flags, Floats
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.estimates import row_norms
from slopewise.core.frozen import frozen
from slopewise.core.groups import GroupKeys, GroupSums, SumsByCode, mixed
from slopewise.formula.learned.groupings import Grouping
from slopewise.formula.syntax import Name
from slopewise.models.basis import rests_on
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.merging import merged
from slopewise.models.robust.pinning import pinned_by_clusters

KINDS = ("classical", "HC0", "HC1", "HC2", "HC3")
LEVERAGE_POWERS = {"HC2": 0.5, "HC3": 1.0}
FULL_LEVERAGE = 1 - 1e-9

Influence = Callable[[FittedSlab], Floats]
"""Makes a new matrix with a row for each estimate and a column for each row of the slab."""


@frozen
class Sandwich:
    covariance: Floats
    """A matrix, or only its diagonal."""
    pinned: Floats | None = None
    """The whitened directions that one row or cluster decides. No residual shows their noise."""

    def rests_on_pinned(self, whitened: Floats) -> Flags:
        """Which estimates, given by their weights on the whitened columns, use such a direction."""
        if self.pinned is None:
            return np.zeros(len(whitened), bool)
        return rests_on(self.pinned, whitened)


def with_robust_errors(fit: Fit) -> Fit:
    if fit.df_residual <= 0:
        return fit
    return _with_clusters(fit) if fit.specification.cluster else _with_rows(fit)


def whitened_scores(fitted: FittedSlab) -> Floats:
    return fitted.whitened_scores


def _with_rows(fit: Fit) -> Fit:
    kind, inverse = fit.specification.se, fit.basis.whitening
    meat = sandwich(fit, whitened_scores, kind, pins=True)
    if meat.pinned is not None and kind in LEVERAGE_POWERS:
        raise SlopewiseError(
            f"{kind} errors are undefined here, because {meat.pinned.shape[1]:,} "
            "of the rows have leverage 1: each alone decides a coefficient, as a level with one "
            "row does. Merge such levels, or use se='HC1' (--se HC1)."
        )
    root = _positive_root(meat.covariance) * (not fit.perfect)
    understated = tuple(compress(fit.design.names, meat.rests_on_pinned(inverse)))
    return replace(fit, basis=replace(fit.basis, meat=root), understated=understated)


def _with_clusters(fit: Fit) -> Fit:
    names = fit.specification.cluster
    counts, meats = _cluster_meats(fit, whitened_scores, diagonal=False)
    meat = _combined(fit, counts, meats)
    variances = np.linalg.eigvalsh(meat)
    if negative := variances.min(initial=0) < -1e-10 * variances.max(initial=0):
        inverse = fit.parameters.whitening[fit.parameters.kept]
        root = (_mended_around_mean if fit.design.absorbed else _mended)(meat, inverse)
    else:
        root = _positive_root(meat)
    # Scores add up to zero within a cluster along what it alone decides, so its meat is singular.
    typical, found = max(variances.max(initial=0), fit.deviance / fit.n), list[Floats]()
    for name, own in zip(names, meats, strict=False):
        if (least := np.linalg.eigvalsh(own).min(initial=typical)) <= 1e-8 * typical:
            found.append(pinned_by_clusters(fit, name))
        found += fit.hidden_pins(name, least * fit.n / fit.deviance if fit.deviance else 0)
    pinned = np.hstack(found) if any(each.size for each in found) else None
    basis = replace(
        fit.basis,
        meat=root * (not fit.perfect),
        df_residual=min(counts) - 1,
        pinned=pinned,
        unmended=meat if negative else None,
    )
    return replace(fit, basis=basis, cluster_counts=counts)


def _mended(meat: Floats, inverse: Floats) -> Floats:
    """Like fixest, mend a two-way covariance in the units of the coefficients."""
    return np.linalg.solve(inverse, _positive_root(inverse @ meat @ inverse.T, floor=0))


def _mended_around_mean(meat: Floats, inverse: Floats) -> Floats:
    """Beside absorbed effects the intercept is only a convention, and must not move the slopes."""
    root, variance = np.zeros_like(meat), max(meat[0, 0], 0)
    root[1:, 1:] = _mended(meat[1:, 1:], inverse[1:, 1:])
    shared = np.linalg.lstsq(root[1:, 1:], meat[1:, 0], rcond=1e-7)[0]
    if shared @ shared > variance:
        shared *= np.sqrt(variance / (shared @ shared))
    root[0] = np.sqrt(max(variance - shared @ shared, 0)), *shared
    return root


def _positive_root(covariance: Floats, floor: float = 1e-13) -> Floats:
    variances, axes = np.linalg.eigh(covariance)
    # With few clusters the matrix is singular, and its rounding must not pass for information.
    variances[variances < floor * variances.max(initial=0)] = 0
    root: Floats = axes * np.sqrt(variances)
    return root


def sandwich(
    fit: Fit, influence: Influence, kind: str, diagonal: bool = False, pins: bool = False
) -> Sandwich:
    """The covariance of estimates whose influence is given, by `kind` or by the fit's clusters.

    With `pins`, rows of leverage 1 are found even where `kind` has no need of leverages.
    """
    if len(fit.specification.cluster) > 1:
        root = _positive_root(_combined(fit, *_cluster_meats(fit, influence, False)), floor=0)
        return Sandwich(_squares(root, diagonal), fit.basis.pinned)
    if fit.specification.cluster:
        covariance = _combined(fit, *_cluster_meats(fit, influence, diagonal))
        return Sandwich(covariance, fit.basis.pinned)
    power = LEVERAGE_POWERS.get(kind, 0.0)
    squares, pinned = fit.fold(partial(_by_row, influence, power, diagonal, pins), merged)
    factor = fit.n / fit.df_residual if kind == "HC1" else 1
    return Sandwich(factor * squares, np.hstack(pinned) if pinned else None)


def _cluster_meats(
    fit: Fit, influence: Influence, diagonal: bool
) -> tuple[tuple[int, ...], list[Floats]]:
    """The number of clusters of each kind. Then the squares for each, and for their crossing."""
    names, known = fit.specification.cluster, fit.design.groupings
    kinds = [known.get(Name.of(name).text) or GroupKeys(name) for name in names]
    totals = cluster_totals(fit, influence, kinds)
    counts = tuple(each.shape[1] for each in totals[: len(names)])
    for name, count in zip(names, counts, strict=True):
        if count < 2:
            raise SlopewiseError(f"{quoted(name)} has one value, so there is only one cluster.")
    return counts, [_squares(each, diagonal) for each in totals]


def _combined(fit: Fit, counts: tuple[int, ...], meats: list[Floats]) -> Floats:
    # Stata's CR1, which has the df factor only for least squares.
    factor = min(counts) / (min(counts) - 1) * ((fit.n - 1) / fit.cluster_df if fit.squares else 1)
    return factor * (meats[0] if len(meats) == 1 else meats[0] + meats[1] - meats[2])


def _squares(matrix: Floats, diagonal: bool) -> Floats:
    squares: Floats = np.vecdot(matrix, matrix) if diagonal else np.dot(matrix, matrix.T)
    return squares


def _by_row(
    influence: Influence, power: float, diagonal: bool, pins: bool, slab: FittedSlab
) -> tuple[Floats, list[Floats]]:
    matrix, pinned = influence(slab), list[Floats]()
    if slab.slab.copies is not None:
        matrix /= np.sqrt(slab.slab.copies)
    if power or pins:
        leverage = slab.leverage
        if (full := leverage > FULL_LEVERAGE).any():
            pinned.append(slab.whitened[:, full] / row_norms(slab.whitened[:, full].T))
            leverage[full] = 0
        if power:
            matrix *= (1 - leverage) ** -power
    return _squares(matrix, diagonal), pinned


def cluster_totals(
    fit: Fit, influence: Influence, kinds: Sequence[GroupKeys | Grouping]
) -> list[Floats]:
    """The influence of each cluster of one or two kinds, and then of their crossing."""
    sums = fit.fold(partial(_by_cluster, influence, kinds), merged)
    return [each.totals()[1] if isinstance(each, GroupSums) else each.totals() for each in sums]


def _by_cluster(
    influence: Influence, kinds: Sequence[GroupKeys | Grouping], fitted: FittedSlab
) -> tuple[GroupSums | SumsByCode, ...]:
    matrix, slab = influence(fitted), fitted.slab
    keys, sums = [], list[GroupSums | SumsByCode]()
    for kind in kinds:
        # Groups that the design has numbered need no sorting.
        if isinstance(kind, Grouping):
            keys.append(slab.scope.groups(kind))
            sums.append(SumsByCode.of(keys[-1], matrix, len(kind)))
        else:
            keys.append(kind.of(slab.rows.column(kind.name)))
            sums.append(GroupSums.of(keys[-1], matrix))
    return (*sums, *(GroupSums.of(mixed(keys[0]) ^ other, matrix) for other in keys[1:]))
