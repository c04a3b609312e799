"""Negative binomial regression, whose counts have the variance mean + mean² / theta."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from operator import add
from typing import Any, Self

import numpy as np
from scipy import special

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.core.moments import weighted_sums
from slopewise.core.tails import chi_squared_p_value
from slopewise.models.counts.poisson import CountFit, Poisson, bounded_mean, by_count
from slopewise.models.distribution import Totals
from slopewise.models.fit import Dispersion, Gatherers
from slopewise.models.likelihood.irls import maximise
from slopewise.models.likelihood.point import (
    Maximum,
    NoMaximumError,
    evaluate,
    factorised,
    not_converged,
)
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.solving.least_squares import LeastSquares

_MOST_ROUNDS, _SETTLED = 200, 1e-7
_FEW_ROWS, _SUSPECT = 100, 1.1
_NO_EXCESS = 1e-5
"""Counts whose variance exceeds their mean by less than this share of it are Poisson's."""


@frozen
class NegativeBinomial(Poisson):
    theta: float
    expected: bool = False
    """Whether `parts` gives the expected curvature. The observed one makes Newton's steps."""

    def variance(self, mean: Floats) -> Floats:
        return mean + mean**2 / self.theta

    def skew(self, mean: Floats) -> Floats:
        return 1 + 2 * mean / self.theta

    def loss(self, y: Floats, eta: Floats) -> Floats:
        return self.parts(y, eta)[0]

    def least_loss(self, y: Any) -> Any:
        theta = self.theta
        return theta * np.log1p(y / theta) + y * np.log1p(theta / np.maximum(y, 1e-100))

    def score(self, y: Floats, eta: Floats) -> Floats:
        mean = bounded_mean(eta)
        return (y - mean) / (1 + mean / self.theta)

    def information(self, eta: Floats) -> Floats:
        mean = bounded_mean(eta)
        return mean / (1 + mean / self.theta)

    def parts(self, y: Floats, eta: Floats) -> tuple[Floats, Floats, Floats]:
        mean = bounded_mean(eta)
        excess, size = mean / self.theta, y + self.theta
        # This is θ log(1 + μ/θ) + y log(1 + θ/μ), with no two large numbers that cancel.
        odds = eta - math.log(self.theta)
        loss = size * np.log1p(np.minimum(excess, 1 / excess))
        loss += np.maximum(self.theta * odds, -y * odds)
        excess += 1
        curvature = mean / excess
        if not self.expected:
            curvature *= size / (self.theta * excess)
        return loss, (y - mean) / excess, curvature

    def totals(self, slab: Slab) -> Totals:
        y, weights = by_count(slab)
        some, theta = np.maximum(y, 1), self.theta
        # This is log(Γ(y + θ) / Γ(θ) / y!), in a form that keeps its digits at a large theta.
        ways = -(y > 0).astype(float) * (special.betaln(some, theta) + np.log(some))
        return Totals(*weighted_sums(np.array([ways, self.least_loss(y)]), weights).tolist())


@frozen(eq=False)
class NegativeBinomialFit(CountFit):
    """Errors, tests of terms and profiles take theta as known, as those of `MASS::glm.nb` do."""

    title, widens, own_scale = "negative binomial", "poisson", True

    theta_information: float = math.inf
    """About its logarithm. A theta at infinity counts as known."""

    def solved(self, sample: Sample, linear: LeastSquares, totals: Totals) -> Self:
        fit, best = self.maximised(sample, self.start(sample, linear))
        poisson = cache(partial(fit._finished, sample, best, totals))
        excess, squares, weight = sample.fold(partial(_excess, best.values), add, lean=True)
        largest = math.sqrt(squares / weight) / _NO_EXCESS
        # The slope of the likelihood at Poisson's variance says whether a large theta is better.
        if excess * largest > squares:
            return fit._climbed(sample, squares / excess, math.inf) or poisson()
        # A few huge counts can decide that slope, and hide a second peak at a small theta.
        if self.size <= _FEW_ROWS or best.pearson > _SUSPECT * weight:
            with suppress(NoMaximumError):
                other = fit._climbed(sample, 1.0, largest)
                if other and other.log_likelihood > poisson().log_likelihood:
                    return other
        return poisson()

    def _climbed(self, sample: Sample, theta: float, largest: float) -> Self | None:
        """Theta and the slopes are nearly independent, so each in turn soon finds a maximum."""
        values = self.basis.values
        for _ in range(_MOST_ROUNDS):
            slope, bend = sample.fold(partial(_in_log_theta, theta, values), add, lean=True)
            step = float(np.clip(slope / -bend if bend < 0 else math.copysign(1, slope), -1, 1))
            own = NegativeBinomial(theta := theta * math.exp(step))
            if theta > largest:
                return None
            if abs(step) < _SETTLED or abs(slope * step) < 1e-12:
                return replace(self, theta_information=float(-bend))._at_theta(own, sample, values)
            sample = replace(sample, distribution=own)
            values = maximise(sample, values, self.free, self.careful, exists=True).values
        raise not_converged()

    def _at_theta(self, own: NegativeBinomial, sample: Sample, values: Floats) -> Self:
        expecting = replace(sample, distribution=replace(own, expected=True))
        point = evaluate(expecting, values, 0 * values, self.careful)
        root = self.free @ factorised(point.compressed(self.design.intercept) @ self.free).inverse
        # The slopes have yet to follow the last small move of theta.
        values = values + root @ (point.score @ root)
        best = Maximum(values, root, point.loss, point.score, point.pearson)
        totals = Totals(*sample.fold(partial(_totals, own), add, lean=True).tolist())
        return self._finished(replace(sample, distribution=own), best, totals)

    def _finished(self, sample: Sample, best: Maximum, totals: Totals) -> Self:
        fit = replace(self.at(best), sample=replace(sample, slabs=()))
        fit = fit.with_losses(best.loss, fit.null_loss(sample), totals)
        return fit._with_dispersion(best.pearson)

    def _with_dispersion(self, pearson: float) -> Self:
        """Pearson's statistic, against the χ² that has its mean and variance."""
        df = self.df_residual
        if df <= 0:
            return self
        p_value = 1.0
        if pearson > df:
            variance = self.n * (2 + 6 / self.theta) + self.fold(_precisions, add, lean=True)
            shrunk = 2 * self.n / variance
            p_value = chi_squared_p_value(pearson * shrunk, df * shrunk)
        return replace(self, dispersion=Dispersion(pearson, df, p_value))

    @property
    def theta(self) -> float:
        return float(getattr(self.distribution, "theta", math.inf))

    @property
    def own_statistics(self) -> dict[str, float]:
        known = not self.robust and 0 < self.theta_information < math.inf
        error = self.theta / math.sqrt(self.theta_information) if known else math.nan
        return {**super().own_statistics, "theta": self.theta, "theta_se": error}

    def gatherers(self) -> tuple[Gatherers, Gatherers]:
        every, some = super().gatherers()
        return every, {**some, "zeros by theta": _zeros_by_theta}

    def zeros_fitted(self, found: Mapping[str, Any]) -> float:
        own = found["zeros by theta"] ** 2 / max(self.theta_information, 1e-100)
        return super().zeros_fitted(found) + float(own)

    @property
    def quasi(self) -> bool:
        return False

    @property
    def excess(self) -> float:
        return 1.0

    @property
    def parameter_count(self) -> int:
        return self.basis.rank + 1


def _excess(values: Floats, slab: Slab) -> Floats:
    mean = bounded_mean(slab.eta(values))
    parts = np.array([(slab.y - mean) ** 2 - slab.y, mean**2, np.ones(slab.size)])
    return weighted_sums(parts, slab.weights)


def _totals(own: NegativeBinomial, slab: Slab) -> Floats:
    return np.array(own.totals(slab))


def _zeros_by_theta(fitted: FittedSlab) -> float:
    """The slope of the expected number of zeros, in the logarithm of theta."""
    if not isinstance(own := fitted.distribution, NegativeBinomial):
        return 0.0
    excess = bounded_mean(fitted.eta) / own.theta
    log_chance = -own.theta * np.log1p(excess)
    slopes = np.exp(log_chance) * (own.theta * excess / (1 + excess) + log_chance)
    return float(weighted_sums(slopes, fitted.slab.weights))


def _precisions(fitted: FittedSlab) -> float:
    variance = fitted.distribution.variance(bounded_mean(fitted.eta))
    return float(weighted_sums(1 / variance, fitted.slab.copies))


def _in_log_theta(theta: float, values: Floats, slab: Slab) -> Floats:
    """The first two derivatives of the log-likelihood."""
    mean, (y, weights) = bounded_mean(slab.eta(values)), by_count(slab)
    total = mean + theta
    gap = (mean - slab.y) / total
    by_row = np.array([gap - np.log1p(mean / theta), (mean / theta - gap) / total])
    gammas = [
        special.psi(y + theta) - special.psi(theta),
        special.zeta(2, y + theta) - special.zeta(2, theta),
    ]
    first, second = weighted_sums(by_row, slab.weights) + weighted_sums(np.array(gammas), weights)
    return np.array([theta * first, theta * first + theta**2 * second])


KIND = NegativeBinomialFit
