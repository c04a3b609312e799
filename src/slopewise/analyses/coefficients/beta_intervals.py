"""The uncertainty of betas, which includes that of the means and SDs that they were scaled by."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.analyses.coefficients.learned_influence import LearnedInfluence
from slopewise.core.arrays import Floats
from slopewise.core.estimates import Estimates, estimate, row_norms
from slopewise.core.frozen import frozen
from slopewise.formula.learned.groupings import Grouping
from slopewise.formula.syntax import Expression
from slopewise.inference.units import Scaled, base_values
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.robust.sandwich import cluster_totals, sandwich


def beta_errors(scaled: Scaled) -> Floats:
    """Standard errors by the model's interval method. The intercept keeps its ordinary one."""
    if "beta_errors" not in scaled.cache:
        errors, first = scaled.basis.errors(), int(scaled.fit.design.intercept)
        if scaled.interval != "classical" and len(errors) > first:
            rows = np.eye(len(errors))[first:]
            errors[first:] = np.sqrt(beta_covariance(scaled, rows, diagonal=True))
        scaled.cache["beta_errors"] = np.where(scaled.fit.basis.kept, errors, np.nan)
    return np.array(scaled.cache["beta_errors"], float)


def with_beta_intervals(scaled: Scaled, ordinary: Estimates) -> Estimates:
    """Replace the intervals of the ordinary estimates, and leave their tests."""
    beta = ordinary.estimate
    df = beta_df(scaled, ordinary.df)
    own = estimate(beta, beta_errors(scaled), df, ordinary.level, tested=False)
    low, high = own.conf_low, own.conf_high
    if _beta_is_r(scaled) and abs(r := beta[1]) < 1:
        # On Fisher's scale the interval stays inside ±1.
        z, half = math.atanh(r), (high[1] - r) / (1 - r * r)
        low[1], high[1] = math.tanh(z - half), math.tanh(z + half)
    return replace(ordinary, conf_low=low, conf_high=high, interval=scaled.interval)


def beta_df(scaled: Scaled, ordinary: Floats | float) -> Floats | float:
    """A z interval takes the groups' variance as known, and covers too little with few."""
    fit = scaled.fit
    if fit.mixed and not fit.link.straight and scaled.interval == "robust":
        return max(map(len, fit.mixed.outermost)) - 1.0
    return ordinary


def _beta_is_r(scaled: Scaled) -> bool:
    fit, design = scaled.fit, scaled.fit.design
    alone = design.intercept and len(design.columns) == 2 and not design.offsets
    alone = alone and not design.groupings
    by_sd = scaled.method == "columns" or (scaled.method == "variables" and not design.factors)
    return alone and by_sd and fit.link.straight


def beta_covariance(scaled: Scaled, rows: Floats, diagonal: bool = False) -> Floats:
    """The covariance of `rows · beta`, or its diagonal. NaN marks what is unavailable."""
    fit = scaled.fit
    if not fit.df_residual > 0 or fit.moments is None:
        return np.full(len(rows) if diagonal else (len(rows), len(rows)), np.nan)
    if scaled.method == "median_mad" and scaled.interval == "robust":
        from slopewise.analyses.bootstrap.median_mad import median_mad_covariance

        covariance = rows @ median_mad_covariance(scaled) @ rows.T
        lost = scaled.basis.unsupported(rows)
        covariance[lost] = covariance[:, lost] = np.nan
    elif scaled.interval == "robust":
        return _robust(scaled, rows, diagonal)
    elif scaled.interval == "normal":
        covariance = rows @ _normal_theory(scaled) @ rows.T
    else:
        root = scaled.basis.spread(rows)
        covariance = root @ root.T
    return covariance.diagonal() if diagonal else covariance


@frozen
class _Influence:
    """Each row's influence on the betas, by the chain rule through b, the means and the SDs."""

    through_b: Floats
    through_moments: Floats
    """Its columns multiply each squared deviation, then 1, then maybe each deviation."""
    bases: Sequence[Expression] | None
    means: Floats
    latent: bool
    learned: LearnedInfluence | None

    def __call__(self, fitted: FittedSlab) -> Floats:
        slab, count = fitted.slab, len(self.means)
        moments = np.empty((self.through_moments.shape[1], slab.size))
        deviations = moments[-count:] if len(moments) > count + 1 else moments[:count]
        base_values(self.bases, slab, out=deviations[:-1])
        deviations[-1] = fitted.explained if self.latent else slab.y
        deviations -= self.means[:, None]
        np.square(deviations, out=moments[:count])
        moments[count] = 1
        influence = fitted.pulls(self.through_b)
        influence += np.dot(self.through_moments, slab.weighted(moments))
        if self.learned:
            influence += self.learned(slab)
        return influence


def _robust(scaled: Scaled, rows: Floats, diagonal: bool) -> Floats:
    fit, rescaling = scaled.fit, scaled.rescaling
    assert fit.moments is not None
    assert rescaling is not None
    units, beta = [*scaled.units, scaled.outcome], scaled.basis.values
    n, weight = fit.units, fit.moments.weight
    # How the betas move with each variable's mean, and with the log of its SD.
    by_mean, by_log_sd = np.zeros((2, len(beta), len(units)))
    for base, to, origin, times in rescaling.lowering:
        by_mean[to, base] += times * beta[origin] / units[base].scale
    for column, monomial in enumerate(rescaling.monomials):
        for base in monomial:
            by_log_sd[column, base] += beta[column]
    by_log_sd[:, -1] = -beta
    if rescaling.constant is not None and fit.link.straight:
        by_mean[:, -1] = -rescaling.constant / scaled.outcome.scale
    estimated = np.array([unit.spread is not None for unit in units])
    means, sds = np.array([(u.spread.mean, u.spread.sd) if u.spread else (0, 1) for u in units]).T
    variances, through_b = sds**2 * (n - 1) / n, scaled.matrix
    totals = variances.copy()
    if latent := scaled.method == "latent":
        totals[-1] = scaled.outcome.scale**2 * (n - 1) / n
        varying = fit.compressed[1:, :-1]
        by_b = varying.T @ (varying @ fit.basis.values) / weight / totals[-1]
        through_b = through_b - np.outer(beta, by_b)
    squares = rows @ by_log_sd * estimated / (2 * weight * totals)
    deviations = rows @ by_mean * estimated / weight
    parts = [squares, -squares @ variances, *([deviations] if deviations.any() else [])]
    whitened = rows @ through_b @ fit.basis.whitening
    bases = None if scaled.method == "columns" else list(fit.design.powers.bases.values())
    learned = LearnedInfluence.of(scaled, rows)
    influence = _Influence(
        whitened @ fit.parameters.whitening.T, np.column_stack(parts), bases, means, latent, learned
    )
    if fit.mixed:
        return _by_groups(fit, fit.mixed.outermost[:2], influence, whitened, diagonal)
    found = sandwich(
        fit,
        influence,
        fit.specification.se if fit.robust else fit.errors_of_betas,
        diagonal,
        pins=True,
    )
    # A row of leverage 1 has no residual, so the estimates that rest on it have no honest error.
    lost = found.rests_on_pinned(whitened)
    return np.where(lost if diagonal else lost | lost[:, None], np.nan, found.covariance)


def _by_groups(
    fit: Fit, groupings: Sequence[Grouping], influence: _Influence, whitened: Floats, diagonal: bool
) -> Floats:
    """The slopes keep the model's own errors. The groups show what the SDs add to those."""
    count, own = len(whitened), whitened * fit.basis.meat
    totals = cluster_totals(fit, partial(_in_two_parts, influence), groupings)
    groups = min(map(len, groupings))
    squares = [each @ each.T for each in totals]
    both = (
        groups
        / (groups - 1)
        * (squares[0] if len(squares) == 1 else squares[0] + squares[1] - squares[2])
    )
    sizes = np.sqrt(np.maximum(both.diagonal(), 0))
    sizes[sizes == 0] = np.inf
    wanted = np.append(row_norms(own), np.where(np.isinf(sizes), 0, sizes)[count:])
    both = np.clip(both / np.outer(sizes, sizes), -1, 1) * np.outer(wanted, wanted)
    shared = both[:count, count:]
    covariance: Floats = own @ own.T + shared + shared.T + both[count:, count:]
    return covariance.diagonal() if diagonal else covariance


def _in_two_parts(influence: _Influence, fitted: FittedSlab) -> Floats:
    through_b = fitted.pulls(influence.through_b)
    return np.vstack([through_b, influence(fitted) - through_b])


def _normal_theory(scaled: Scaled) -> Floats:
    """The delta method for jointly normal variables, on n - 3 (Yuan and Chan 2011)."""
    fit, beta = scaled.fit, scaled.basis.values[1:]
    varying = fit.compressed[1:, 1:]
    standard = varying / row_norms(varying.T)
    correlations = standard.T @ standard
    estimated = [unit.spread is not None for unit in (*scaled.units, scaled.outcome)]
    by_log_sd = np.column_stack([np.diag(beta), -beta]) * estimated
    root = (scaled.basis.whitening)[1:]
    unexplained = fit.deviance / fit.null_deviance
    covariance = root @ root.T * fit.deviance + by_log_sd @ correlations**2 @ by_log_sd.T / 2
    covariance -= 2 * unexplained * estimated[-1] * np.outer(beta, beta)
    return np.pad(covariance, (1, 0)) / (fit.n - 3 if fit.n > 3 else math.nan)
