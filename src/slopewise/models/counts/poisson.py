"""Poisson regression."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import special

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.moments import weighted_sums
from slopewise.models.distribution import CERTAIN, Distribution, Totals
from slopewise.models.fit import Gatherers
from slopewise.models.likelihood.kind import ReweightedFit
from slopewise.models.likelihood.point import NoMaximumError
from slopewise.models.links import Link
from slopewise.models.passes.first_pass import FirstPass
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.solving.least_squares import LeastSquares
from slopewise.models.solving.solve import solve
from slopewise.models.specification import Specification
from slopewise.models.verdicts import Check, weighed

_TABLED = 100_000
"""Below this, logarithms of counts are looked up, which is far quicker than computing each."""
_EXCESS_ZEROS = (0.03, 0.1)


class Log(Link):
    def mean(self, eta: Floats) -> Floats:
        with np.errstate(over="ignore"):
            mean: Floats = np.exp(eta)
        return mean

    slope = bend = mean

    def of(self, mean: Any) -> Any:
        return np.log(mean)


class Poisson(Distribution):
    link, extremes = Log(), ("0", "")
    runaway = (
        "Some expected counts would be exactly 0, so there is no maximum-likelihood fit. Leave "
        "out the rows or the term at fault, or merge a level that has only zeros with another."
    )

    def variance(self, mean: Floats) -> Floats:
        return mean

    def skew(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def loss(self, y: Floats, eta: Floats) -> Floats:
        return bounded_mean(eta) - y * eta

    def least_loss(self, y: Any) -> Any:
        return y + special.entr(y)

    def parts(self, y: Floats, eta: Floats) -> tuple[Floats, Floats, Floats]:
        mean = bounded_mean(eta)
        return mean - y * eta, y - mean, mean

    def totals(self, slab: Slab) -> Totals:
        y = np.rint(slab.y)
        if (wrong := (y < 0) | (np.abs(slab.y - y) > 1e-6)).any():
            row = int(wrong.argmax())
            raise SlopewiseError(
                f"{quoted(slab.layout.design.outcome.name)} is {slab.y[row]:.15g} in "
                f"{slab.rows.place(row)}, and a count cannot be negative or fractional. For a "
                "rate, fit the count with an offset, as in 'events ~ x + offset(log(time))'."
            )
        y, weights = by_count(slab)
        factorials, least = weighted_sums(
            np.array([special.gammaln(y + 1), self.least_loss(y)]), weights
        )
        return Totals(-factorials, least)


class CountFit(ReweightedFit):
    """What the models of counts share."""

    family, share_name = Poisson(), "deviance_r_squared"

    @classmethod
    def fitted(cls, specification: Specification, sample: Sample, first: FirstPass) -> Self:
        name = sample.layout.design.outcome.name
        if first.spreads[name].high == 0:
            raise NoMaximumError(f"{quoted(name)} is 0 in every row, so there is no rate to model.")
        return super().fitted(specification, sample, first)

    @classmethod
    def guess(cls, linear: LeastSquares, sample: Sample) -> Floats:
        """One reweighted step from the counts, which no wild predictor can lead astray."""
        found = sample.fold(
            partial(_from_counts, linear.careful), lambda a, b: a.merge(b), lean=not linear.careful
        )
        rows = (found if linear.careful else found.moments()).compressed(
            sample.layout.design.intercept
        )
        rows[:, :-1] *= linear.solution.kept
        return solve(rows).values

    @property
    def own_statistics(self) -> dict[str, float]:
        return {"dispersion": self.dispersion.ratio if self.dispersion else math.nan}

    def prediction_errors(self, unit: float, errors: Floats) -> dict[str, float]:
        return {"rmse": math.sqrt(errors[0]), "mae": errors[1]}

    def gatherers(self) -> tuple[Gatherers, Gatherers]:
        every, some = super().gatherers()
        return every, {**some, "zeros": _zeros}

    def own_checks(self, found: Mapping[str, Any], quick: bool) -> list[Check]:
        return [*super().own_checks(found, quick), self._too_many_zeros(found)]

    def zeros_fitted(self, found: Mapping[str, Any]) -> float:
        """The part of the variance of the number of zeros that the estimates follow."""
        slopes = found["zeros"][1] @ self.basis.whitening
        return float(slopes @ slopes)

    def _too_many_zeros(self, found: Mapping[str, Any]) -> Check:
        """A one-sided test, whose size is the share of the rows that are zeros beyond the model."""
        total, seen, expected, nominal, variance = found["zeros"][0].tolist()
        # Survey weights widen the variance, and leave the share that is fitted about the same.
        variance *= 1 - self.zeros_fitted(found) / max(nominal, 1e-100)
        z = (seen - expected - 0.5 * (not self.weighted)) / math.sqrt(max(variance, 0.25))
        size, p_value = max(seen - expected, 0) / total, float(special.ndtr(-z))
        verdict = weighed(p_value, size, _EXCESS_ZEROS, math.inf)
        # Quasi-likelihood and robust errors assume nothing about the share of zeros.
        if verdict == "serious" and (self.quasi or self.robust):
            verdict = "warning"
        numbers = {"seen": seen / total, "expected": expected / total}
        return Check("zeros", verdict, z, p_value, size, numbers=numbers)


class PoissonFit(CountFit):
    title, offers = "Poisson", CountFit.offers | {"random terms"}


def _zeros(fitted: FittedSlab) -> tuple[Floats, Floats]:
    """Some sums, and the slope of the expected number of zeros in each coefficient."""
    slab = fitted.slab
    loss, score, _ = fitted.distribution.parts(0 * slab.y, fitted.eta)
    chance = np.exp(-loss)
    variance = chance * (1 - chance)
    parts = [
        1 + 0 * loss,
        slab.y == 0,
        chance,
        variance,
        slab.for_one_case(slab.weighted(variance)),
    ]
    return weighted_sums(np.array(parts), slab.weights), slab.column_sums(
        slab.weighted(chance * score)
    )


def by_count(slab: Slab) -> tuple[Floats, Floats | None]:
    """The counts and their weights, with each count once if they are small."""
    y = np.rint(slab.y)
    if y.max() >= min(_TABLED, 4 * slab.size):
        return y, slab.weights
    weights = np.bincount(y.astype(np.intp), slab.weights).astype(float)
    return np.arange(len(weights), dtype=float), weights


def bounded_mean(eta: Floats) -> Floats:
    """The mean during fitting, where a wild step must not overflow or leave a row no weight."""
    mean: Floats = np.exp(np.clip(eta, -CERTAIN, CERTAIN))
    return mean


def _from_counts(careful: bool, slab: Slab) -> Any:
    mean = slab.y + 0.5
    eta = np.log(mean) - 0.5 / mean - (0 if slab.offset is None else slab.offset)
    return (slab.moments if careful else slab.products)([eta], slab.weighted(mean))


KIND = PoissonFit
