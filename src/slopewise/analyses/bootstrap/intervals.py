"""A bootstrap's standard errors, and its percentile or BCa intervals."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import compress
from numbers import Integral

import numpy as np
from scipy import special

from slopewise.analyses.bootstrap import measures, support
from slopewise.analyses.bootstrap.cases import Cases, Resamples, drawn, jackknifed, original
from slopewise.core.arrays import Flags, Floats
from slopewise.core.errors import SlopewiseError, one_of
from slopewise.core.frozen import frozen
from slopewise.core.progress import progress
from slopewise.core.tails import checked_level
from slopewise.inference.units import Scaled, by_equation, in_standard_units, wald_coefficients
from slopewise.models.fit import Fit
from slopewise.models.goodness import r_squared

METHODS = ("case", "cluster", "wild")
INTERVALS = ("percentile", "bca")
TARGETS = ("coefficients", "betas", "r_squared")
_MOST_RECORDED = 20_000_000
_JACKKNIFE_GROUPS = 500


@frozen
class Request:
    draws: int
    seed: int
    method: str
    interval: str
    of: str
    level: float


@frozen
class Bootstrap:
    plan: Request
    scaled: Scaled
    """The model in the units of the estimates."""
    keys: Mapping[str, Sequence[str]]
    terms: Sequence[str]
    """What sentences call the rows."""
    p_values: Floats
    """Of the model's own tests of the slopes."""
    estimate: Floats
    bias: Floats
    std_error: Floats
    conf_low: Floats
    conf_high: Floats
    replicates: Floats
    """A row for each term and a column for each resample, with NaN where it had no estimate."""
    units: int
    """The rows or clusters drawn from."""
    share: float
    """Those units as a share of all, which is 1 unless the data are very large."""
    withheld: Sequence[str] = ()
    """Terms that the rows resampled cannot speak for, and that have no replicates."""

    @property
    def _missing(self) -> Flags:
        """Where a resample gave no estimate of a term that should have had one."""
        expected = ~np.isnan(self.estimate) & ~np.isin(self.terms, self.withheld)
        return np.isnan(self.replicates) & expected[:, None]

    @property
    def lost(self) -> dict[str, int]:
        """For each term of the model that some resamples could not estimate, how many."""
        counts = self._missing.sum(axis=1)
        return {term: int(n) for term, n in zip(self.terms, counts, strict=True) if n}

    @property
    def degenerate(self) -> int:
        return int(self._missing.any(axis=0).sum())


def planned(
    fit: Fit, draws: int, seed: int, method: str | None, interval: str, of: str, level: float
) -> Request:
    fit.rows("a bootstrap")
    most = _MOST_RECORDED // max(len(fit.parameters.values), 5)
    if isinstance(draws, bool) or not isinstance(draws, Integral) or not 2 <= draws <= most:
        raise SlopewiseError(f"draws must be a whole number from 2 to {most:,}, not {draws!r}.")
    if not isinstance(seed, Integral) or seed < 0:
        raise SlopewiseError(f"The seed must be a whole number, zero or more, not {seed!r}.")
    default = "cluster" if fit.specification.cluster or fit.mixed else "case"
    method = one_of("bootstrap method", default if method is None else method, METHODS)
    if method == "cluster" and default != "cluster":
        raise SlopewiseError(
            "method='cluster' needs the clusters: fit the model with cluster= (--cluster)."
        )
    if method != "case" and len(fit.specification.cluster) > 1:
        raise SlopewiseError(
            "The bootstrap resamples one kind of cluster, and this model has two. Use its own "
            "errors, which allow for both, or fit it with one."
        )
    if method == "wild":
        fit.require("wild")
    if method == "case" or not (method == "cluster" or fit.specification.cluster):
        fit.require("resampled rows")
    if fit.df_residual <= 0:
        raise SlopewiseError(
            "The model has as many coefficients as rows, so there is nothing to resample. Fit "
            "fewer terms, or give each trial a row of its own."
        )
    interval = one_of("bootstrap interval", str(interval).lower(), INTERVALS)
    of = one_of("thing to bootstrap", of, TARGETS)
    if of == "betas" and not fit.design.terms:
        raise SlopewiseError("The model has no predictors, so it has no betas.")
    return Request(int(draws), int(seed), method, interval, of, checked_level(level))


def bootstrap(scaled: Scaled, plan: Request) -> Bootstrap:
    fit, wild = scaled.fit, plan.method == "wild"
    measure: Callable[[Resamples], Floats]
    if plan.of == "r_squared":
        scaled, measure = Scaled(fit), partial(measures.shares, fit)
        keys, shown = {"term": [fit.share_name]}, np.ones(1, bool)
        estimate, p_values = np.array([r_squared(fit)]), np.full(1, np.nan)
    else:
        scaled = in_standard_units(scaled) if plan.of == "betas" else scaled
        if scaled.method == "level":
            raise SlopewiseError("The bootstrap has no method 'level'. Use total SDs, or none.")
        measure = partial(measures.estimates, scaled)
        own = by_equation(scaled, lambda each: wald_coefficients(each, plan.level).columns())
        keys = {name: own[name] for name in ("level", "term") if name in own}
        columns = np.tile(np.arange(len(fit.design.columns)), len(fit.equations))
        shown = columns >= (fit.design.intercept if plan.of == "betas" else fit.first_listed)
        estimate = np.array(own["estimate"])
        p_values = np.where(columns >= fit.design.intercept, own["p_value"], np.nan)
    terms = np.array(
        [" for ".join(names[::-1]) for names in zip(*keys.values(), strict=True)], object
    )
    if fit.mixed:
        measure = partial(measures.of_groups, scaled, fit.mixed.resampler(), plan.of == "r_squared")
    clustered = bool(fit.specification.cluster) and plan.method != "case"
    cases = Cases.of(scaled, clustered)
    cases = cases.for_wild() if wild else cases
    groups = min(cases.units, _JACKKNIFE_GROUPS) * (plan.interval == "bca" and not wild)
    with progress("Resampling", plan.draws + groups) as advance:
        replicates = recorded(measure, drawn(cases, plan.draws, plan.seed, wild), advance)
        jackknife = recorded(measure, jackknifed(cases, groups), advance) if groups else None
    shrinkages = _shrinkages(scaled, cases, plan)
    if cases.share < 1:
        # A share of the rows has an estimate of its own, and varies more than all of them would.
        replicates -= replicates.mean(1, keepdims=True) if wild else measure(original(cases))
        replicates = estimate[:, None] + shrinkages[:, None] * replicates
    summaries = np.full((4, len(terms)), np.nan)
    replicates[np.isnan(estimate + shrinkages)] = np.nan
    for j, values in enumerate(replicates):
        if len(values := values[~np.isnan(values)]) < 2:
            continue
        tails = np.array([1 - plan.level, 1 + plan.level]) / 2
        if plan.interval == "bca":
            tails = _corrected(
                tails, values, estimate[j], None if jackknife is None else jackknife[j], cases.share
            )
        summaries[:2, j] = values.mean() - estimate[j], values.std(ddof=1)
        # This is the (draws + 1) × tail-th smallest value, as in R's boot.ci.
        summaries[2:, j] = np.quantile(values, tails, method="weibull")
    withheld = terms[shown][(np.isnan(shrinkages) & ~np.isnan(estimate))[shown]]
    bias, error, low, high = summaries[:, shown]
    return Bootstrap(
        plan,
        scaled,
        {name: list(compress(own, shown)) for name, own in keys.items()},
        terms[shown].tolist(),
        p_values[shown],
        estimate[shown],
        bias,
        error,
        low,
        high,
        replicates[shown],
        cases.units,
        cases.share,
        withheld.tolist(),
    )


def _shrinkages(scaled: Scaled, cases: Cases, plan: Request) -> Floats:
    """What turns each spread among the resamples into that of the estimate, or NaN if nothing."""
    if plan.of == "r_squared":
        return np.sqrt([cases.share])
    fit, wild = scaled.fit, plan.method == "wild"
    directions = np.vstack([each.basis.whitening for each in scaled.equations])
    if fit.categories:
        found = np.full(len(directions), math.sqrt(cases.share))
    elif cases.share < 1:
        found = support.shrinkages(fit, cases, directions, wild)
    else:
        found = np.where(wild & support.on_one_row(cases, directions), np.nan, 1.0)
    if cases.cluster is not None:
        found[np.concatenate([each.basis.unsupported() for each in scaled.equations])] = np.nan
    return found


def recorded(
    measure: Callable[[Resamples], Floats],
    batches: Iterable[Resamples],
    advance: Callable[[float], None],
) -> Floats:
    parts = []
    for batch in batches:
        parts.append(measure(batch))
        advance(len(batch))
    return np.hstack(parts)


def _corrected(
    tails: Floats, values: Floats, estimate: float, jackknife: Floats | None, share: float
) -> Floats:
    """Efron's BCa tails. A wild bootstrap is symmetric by construction, so has no acceleration."""
    below = (np.sum(values < estimate) + np.sum(values <= estimate)) / 2
    bias = special.ndtri(np.clip(below, 0.5, len(values) - 0.5) / len(values))
    acceleration = 0.0
    if jackknife is not None and len(known := jackknife[~np.isnan(jackknife)]):
        pulls = known.mean() - known
        if (size := math.sqrt(pulls @ pulls)) > 0:
            acceleration = float(np.sum((pulls / size) ** 3)) / 6
    # Both corrections shrink as one over the root of the sample's size.
    bias, acceleration = bias * math.sqrt(share), acceleration * math.sqrt(share)
    z = bias + special.ndtri(tails)
    return special.ndtr(bias + z / np.maximum(1 - acceleration * z, 1e-9))
