"""Models of one outcome side by side, with a test of each step between nested ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any

from slopewise.analyses.compare.common_rows import on_common_rows
from slopewise.analyses.compare.derived_nesting import derived_nesting
from slopewise.analyses.compare.nesting import Nesting, nesting
from slopewise.core.estimates import JointTest
from slopewise.core.frozen import frozen
from slopewise.inference.submodels import Loss, Submodels
from slopewise.inference.units import Scaled, mean_centred, standardize
from slopewise.models.fit import Fit
from slopewise.models.goodness import adjusted_r_squared, information_criteria, r_squared
from slopewise.models.mixed.contract import Mixed


@frozen
class Increment:
    """The step to a model from the one before it, where one is nested in the other."""

    nesting: Nesting
    grows: bool
    gain: float
    """The R² that the larger model has over the smaller."""
    loss: Loss
    test: JointTest
    """As in R, an F test takes its error from the largest model of a nested sequence."""
    step_test: JointTest
    """With the error of this step's larger model, as in SPSS."""


@frozen
class Compared:
    models: Sequence[Scaled]
    """On their common rows, and from small to large if each is then nested in the next."""
    order: Sequence[int]
    """Where each model stood among those given."""
    former_sizes: Sequence[float]
    """How many rows each had before any refit."""
    changes: Sequence[Increment | None]
    """For each model but the first."""

    @property
    def fits(self) -> list[Fit]:
        return [scaled.fit for scaled in self.models]

    @property
    def pools_error(self) -> bool:
        """Whether some step is tested against a later model's residual variance."""
        return any(c.test is not c.step_test for c in self.changes if c)

    def criteria(self, name: str) -> list[float]:
        """Each model's "aic" or "bic", in the outcome's own units unless all share others."""
        scales = [scaled.outcome.scale for scaled in self.models]
        shared = self.fits[0].link.straight and math.isclose(min(scales), max(scales))
        shift = self.fits[0].n * math.log(scales[0]) if shared else 0.0
        return [information_criteria(fit, fit.log_likelihood + shift)[name] for fit in self.fits]

    def columns(self) -> dict[str, list[Any]]:
        fits, changes = self.fits, [None, *self.changes]
        second = (
            {"adj_r_squared": [adjusted_r_squared(fit) for fit in fits]}
            if all(fit.squares for fit in fits)
            else {"log_likelihood": [fit.log_likelihood for fit in fits]}
            if any(fit.own_scale for fit in fits)
            else {"deviance": [fit.deviance for fit in fits]}
        )
        return {
            "model": list(range(1, len(fits) + 1)),
            "n": [None if math.isnan(fit.n) else int(fit.n) for fit in fits],
            "r_squared": [r_squared(fit) for fit in fits],
            **second,
            "delta_r_squared": [c and (c.gain if c.grows else -c.gain) for c in changes],
            "df": [c and int(c.test.df) for c in changes],
            "statistic": [c and c.test.reported for c in changes],
            "p_value": [c and c.test.p_value for c in changes],
            **(
                {
                    "step_statistic": [c and c.step_test.reported for c in changes],
                    "step_p_value": [c and c.step_test.p_value for c in changes],
                }
                if self.pools_error
                else {}
            ),
            "aic": self.criteria("aic"),
            "bic": self.criteria("bic"),
        }


def compare(given: Sequence[Scaled], reorder: bool = True) -> Compared:
    fits = on_common_rows([scaled.fit for scaled in given])
    fits = [fit.by_likelihood() if isinstance(fit, Mixed) else fit for fit in fits]
    order = list(range(len(fits)))
    by_size = sorted(order, key=lambda i: fits[i].parameter_count)
    step = cache(lambda a, b: _change(fits[a], fits[b]))
    if reorder and all(step(*pair) for pair in pairwise(by_size)):
        order = by_size
    changes = [step(*pair) for pair in pairwise(order)]
    largest = fits[order[-1]]
    growing = [change for change in changes if change and change.grows]
    if not largest.squares and not largest.robust:
        # A small model is overdispersed for want of predictors, so only the largest can judge.
        changes = [c and _judged(c, fits) for c in changes]
    elif len(growing) == len(changes) and not largest.robust and largest.scale > 0:
        changes[:-1] = [replace(c, test=c.loss.test(largest)) for c in growing[:-1]]
    return Compared(
        [_in_units_of(given[i], fits[i]) for i in order],
        order,
        [given[i].fit.n for i in order],
        changes,
    )


def _in_units_of(scaled: Scaled, fit: Fit) -> Scaled:
    if fit is scaled.fit:
        return scaled
    if scaled.standardized:
        return standardize(fit, scaled.method, scaled.interval)
    return mean_centred(fit) if scaled.method == "centered" else Scaled(fit)


def _change(before: Fit, after: Fit) -> Increment | None:
    pairs = [(a, b) for a, b in ((before, after), (after, before)) if b.contains(a)]
    tried = (find(*pair) for find in (nesting, derived_nesting) for pair in pairs)
    if (found := next(filter(None, tried), None)) is None:
        return None
    smaller, larger = found.smaller, found.larger
    df = larger.parameter_count - smaller.parameter_count
    if larger.own_scale:
        return _by_likelihood(found, larger is after, df)
    fall = smaller.deviance - larger.deviance if df else 0.0
    restricted = larger.robust or larger.specification.firth
    loss = Submodels(larger).loss(*found.restrictions()) if restricted else Loss(df, max(fall, 0))
    gain = fall / larger.total_deviance if larger.total_deviance > 0 else math.nan
    test = loss.test(larger)
    return Increment(found, larger is after, gain, loss, test, test)


def _judged(change: Increment, fits: Sequence[Fit]) -> Increment:
    larger = change.nesting.larger
    if larger.own_scale or larger.squares:
        return change
    alike = (fit for fit in fits if type(fit) is type(larger))
    test = change.loss.test(max(alike, key=lambda fit: fit.basis.rank))
    return replace(change, test=test, step_test=test)


def _by_likelihood(found: Nesting, grows: bool, df: int) -> Increment:
    """Robust errors give Wald's test of the slopes, and none of anything else."""
    smaller, larger = found.smaller, found.larger
    slopes = larger.basis.rank - smaller.basis.rank
    loss = Loss(df, max(2 * (larger.log_likelihood - smaller.log_likelihood), 0.0), math.nan)
    if larger.robust and slopes == df:
        loss = Submodels(larger).loss(*found.restrictions())
    test = loss.test(larger)
    if not larger.robust:
        widened = larger.widens == smaller.specification.family
        test = JointTest(loss.deviance / df if df else math.nan, df, math.inf, widened)
    return Increment(found, grows, math.nan, loss, test, test)
