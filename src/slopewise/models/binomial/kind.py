"""The logistic model as a kind, with Firth's penalty."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from scipy import special

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError
from slopewise.core.moments import Spread, weighted_sums
from slopewise.models.binomial.discrimination import discrimination
from slopewise.models.distribution import CERTAIN, Distribution, Totals
from slopewise.models.likelihood.firth import penalised_maximum
from slopewise.models.likelihood.irls import maximise
from slopewise.models.likelihood.kind import ReweightedFit
from slopewise.models.likelihood.nearing import Near
from slopewise.models.likelihood.point import Maximum, NoMaximumError, evaluate
from slopewise.models.links import Logit
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.solving.least_squares import LeastSquares
from slopewise.models.verdicts import Check, Verdict

_EVENTS: tuple[tuple[float, Verdict], ...] = ((2, "serious"), (5, "warning"), (10, "minor"))


class Binomial(Distribution):
    link, ceiling, extremes = Logit(), 1.0, ("a failure", "a success")
    runaway = (
        "Some log-odds would be infinite, so there is no maximum-likelihood fit. Use firth=True "
        "(--firth) for Firth's penalised fit, merge rare levels, or leave out a term that gives "
        "the outcome away."
    )

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def skew(self, mean: Floats) -> Floats:
        return 1 - 2 * mean

    def loss(self, y: Floats, eta: Floats) -> Floats:
        loss: Floats = np.log1p(np.exp(-np.abs(eta))) + np.maximum(eta, 0) - y * eta
        return loss

    def least_loss(self, y: Any) -> Any:
        return special.entr(y) + special.entr(1 - y)

    def unexplainable(self, y: Floats) -> Any:
        """Each trial counts as a case, so that counts and their rows have the same R²."""
        return 0.0

    def totals(self, slab: Slab) -> Totals:
        y, weights, trials = slab.y, slab.weights, slab.trials
        if weights is None or trials is None:
            return Totals()
        choices = -np.log1p(trials) - special.betaln(trials * y + 1, trials * (1 - y) + 1)
        count = weighted_sums(trials, slab.copies)
        return Totals(float(weights / trials @ choices), weights @ self.least_loss(y), float(count))

    def parts(self, y: Floats, eta: Floats) -> tuple[Floats, Floats, Floats]:
        """From one exponential, and all accurate in the tails."""
        odds = np.abs(eta)
        np.minimum(odds, CERTAIN, out=odds)
        np.exp(np.negative(odds, out=odds), out=odds)
        surprise = y - ~np.signbit(eta)
        loss = np.log1p(odds)
        loss -= surprise * eta
        likelier = odds + 1
        rarer = np.divide(odds, likelier, out=odds)
        surprise += np.copysign(rarer, eta)
        return loss, surprise, np.divide(rarer, likelier, out=likelier)


class LogisticFit(ReweightedFit):
    title, family, share_name = "logistic", Binomial(), "mcfadden_r_squared"
    offers = ReweightedFit.offers | {
        "events",
        "classification",
        "probabilities",
        "latent",
        "random terms",
    }
    outcome_kind, latent_variance = "event", math.pi**2 / 3

    @classmethod
    def guess(cls, linear: LeastSquares, sample: Sample) -> Floats:
        """Fisher's discriminant, which the first pass gives free and is usually two steps ahead."""
        design, moments, solution = sample.layout.design, linear.moments, linear.solution
        share = float(moments.means[-1])
        if design.offsets:
            # The linear fit cancels as much of the offsets as the columns can.
            return solution.values
        if not design.intercept or not 0 < share < 1:
            return np.zeros(len(design.columns))
        # The floor keeps a nearly perfect discriminant from starting among saturated probabilities.
        start = solution.values / max(solution.rss / moments.weight, share * (1 - share) / 4)
        start[0] = math.log(share / (1 - share)) - start[1:] @ moments.means[:-1]
        return start

    @property
    def has_counts(self) -> bool:
        return self.units > self.n

    def maximised(self, sample: Sample, start: Near) -> tuple[Self, Maximum]:
        if not self.specification.firth:
            return super().maximised(sample, start)
        if self.robust:
            raise SlopewiseError(
                "firth=True cannot go with se= or cluster=. Robust errors come from the residuals, "
                "and separated rows have almost none, so they would be far too small. Leave out "
                "one of the two, and merge rare levels if that ends the separation."
            )
        values, careful = start.values, self.careful
        peak = partial(penalised_maximum, sample, careful=careful, kept=self.basis.kept)
        peaks = [peak(values, self.free)]
        # A wild value gives the penalty a peak of its own, which the usual start lies under.
        if any(_has_wild_value(spread, self.n) for spread in self.spreads.values()):
            with suppress(NoMaximumError):
                peaks.append(peak(maximise(sample, values, self.free, careful).values, self.free))
        best, ratio = min(peaks, key=lambda each: each.loss), math.nan
        # Huge offsets can leave the null model with no information, and so an infinite penalty.
        with suppress(NoMaximumError):
            ratio = max(2 * (peak(*self.null_start()).loss - best.loss), 0.0)
        plain = evaluate(sample, best.values, 0 * values, careful)
        best = replace(best, loss=plain.loss, pearson=plain.pearson)
        return replace(self.at(best), penalised_ratio=ratio), best

    @cached_property
    def own_statistics(self) -> dict[str, float]:
        return discrimination(self)

    def prediction_errors(self, unit: float, errors: Floats) -> dict[str, float]:
        return {"brier": errors[0], "log_loss": errors[2]}

    def own_checks(self, found: Mapping[str, Any], quick: bool) -> list[Check]:
        calibration, bins, *dispersion = super().own_checks(found, quick)
        return [calibration, bins, self._events(), *dispersion]

    def _events(self) -> Check:
        share = self.spreads[self.design.outcome.name].mean
        check = events_check(min(share, 1 - share) * self.units, self.df_model)
        handled = self.specification.firth and check.verdict not in ("fine", "skipped")
        return replace(check, verdict="handled") if handled else check


def events_check(rarest: float, slopes: int) -> Check:
    """Cases of the rarest outcome, for each slope."""
    if not slopes:
        return Check("events", "skipped")
    rarest = round(rarest, 6)
    each = rarest / slopes
    verdict: Verdict = next((verdict for limit, verdict in _EVENTS if each < limit), "fine")
    return Check("events", verdict, each, size=each, numbers={"rarer": rarest, "slopes": slopes})


def _has_wild_value(spread: Spread, n: float) -> bool:
    """Whether one row holds a fifth of a variable's variance."""
    reach = max(spread.high - spread.mean, spread.mean - spread.low)
    return not spread.two_valued and reach**2 > n * spread.sd**2 / 5
