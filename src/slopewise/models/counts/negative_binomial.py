"""Negative binomial regression, whose counts have the variance mean + mean² / theta."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial
from operator import add
from typing import Any, Self

import numpy as np
from scipy import special

from slopewise.core.arrays import Floats
from slopewise.core.moments import weighted_sums
from slopewise.core.tails import chi_squared_p_value
from slopewise.models.counts.poisson import CountFit, Poisson, bounded_mean, by_count
from slopewise.models.distribution import Totals
from slopewise.models.fit import Dispersion
from slopewise.models.likelihood.irls import maximise
from slopewise.models.likelihood.point import evaluate, factorised, not_converged
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.solving.least_squares import LeastSquares

_MOST_ROUNDS, _SETTLED = 200, 1e-7
_NO_EXCESS = 1e-5
"""Counts whose variance exceeds their mean by less than this share of it are Poisson's."""


@dataclass(frozen=True)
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
        return (y + self.theta) * np.log1p(y / self.theta) + special.entr(y)

    def score(self, y: Floats, eta: Floats) -> Floats:
        mean = bounded_mean(eta)
        return (y - mean) / (1 + mean / self.theta)

    def information(self, eta: Floats) -> Floats:
        mean = bounded_mean(eta)
        return mean / (1 + mean / self.theta)

    def parts(self, y: Floats, eta: Floats) -> tuple[Floats, Floats, Floats]:
        mean = bounded_mean(eta)
        excess, size = mean / self.theta, y + self.theta
        loss = size * np.log1p(excess) - y * eta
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
        constant, least = weighted_sums(
            np.array([ways - y * math.log(theta), self.least_loss(y)]), weights
        )
        return Totals(constant, least)


class NegativeBinomialFit(CountFit):
    """Errors, tests of terms and profiles take theta as known, as those of `MASS::glm.nb` do."""

    title, widens, own_scale = "negative binomial", "poisson", True

    def solved(self, sample: Sample, linear: LeastSquares, totals: Totals) -> Self:
        fit, best = self.started(sample, linear).maximised(sample)
        excess, squares, weight = sample.fold(partial(_excess, best.values), add, lean=True)
        # The slope of the likelihood at Poisson's variance says whether any theta is better.
        if excess > _NO_EXCESS * math.sqrt(squares * weight):
            sample, values = self._alternated(sample, best.values, squares / excess)
            own = sample.distribution
            assert isinstance(own, NegativeBinomial)
            point = evaluate(
                replace(sample, distribution=replace(own, expected=True)),
                values,
                0 * values,
                self.careful,
            )
            inverse = (
                self.free @ factorised(point.compressed(self.design.intercept) @ self.free).inverse
            )
            best = replace(
                best, values=values, inverse=inverse, loss=point.loss, pearson=point.pearson
            )
            totals = Totals(
                *sample.fold(lambda slab: np.array(own.totals(slab)), add, lean=True).tolist()
            )
            fit = replace(fit.at(best), sample=replace(sample, slabs=()))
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

    def _alternated(self, sample: Sample, values: Floats, theta: float) -> tuple[Sample, Floats]:
        """Theta and the slopes are nearly independent, so each in turn soon finds the maximum."""
        for _ in range(_MOST_ROUNDS):
            slope, bend = sample.fold(partial(_in_log_theta, theta, values), add, lean=True)
            step = float(np.clip(slope / -bend if bend < 0 else math.copysign(1, slope), -1, 1))
            theta *= math.exp(step)
            sample = replace(sample, distribution=NegativeBinomial(theta))
            if abs(step) < _SETTLED or abs(slope * step) < 1e-12:
                return sample, values
            values = maximise(sample, values, self.free, self.careful, exists=True).values
        raise not_converged()

    @property
    def theta(self) -> float:
        return getattr(self.distribution, "theta", math.inf)

    @property
    def own_statistics(self) -> dict[str, float]:
        return {**super().own_statistics, "theta": self.theta}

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
