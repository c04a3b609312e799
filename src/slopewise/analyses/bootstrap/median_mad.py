"""The covariance of betas that are scaled by medians and MADs, for which the jackknife fails."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from slopewise.analyses.bootstrap import measures
from slopewise.analyses.bootstrap.cases import Cases, Resamples, drawn
from slopewise.analyses.bootstrap.intervals import recorded
from slopewise.core.arrays import Floats
from slopewise.core.estimates import row_norms
from slopewise.core.progress import progress
from slopewise.inference.units import Scaled
from slopewise.models.robust.sandwich import sandwich, whitened_scores

_SEED, _DRAWS, _FEWEST_DRAWS = 0, 2000, 200
_MOST_ROWS, _MOST_PRODUCTS, _MOST_COUNTS = 5000, 2_000_000, 60_000_000


def median_mad_covariance(scaled: Scaled) -> Floats:
    """From a seeded bootstrap of rows or clusters, which restandardises each resample."""
    if every := scaled.cache.get("all equations"):
        # The same resamples serve every equation.
        width, place = len(scaled.fit.design.columns), scaled.fit.equation or 0
        own = slice(place * width, (place + 1) * width)
        return median_mad_covariance(every)[own, own]
    if "median_mad_covariance" not in scaled.cache:
        fit = scaled.fit
        cases = Cases.of(scaled, bool(fit.specification.cluster), _MOST_ROWS)
        counts = len(cases.y) * (len(scaled.units) + 1)
        draws = max(_FEWEST_DRAWS, min(_DRAWS, _MOST_COUNTS // counts))
        small = cases.share == 1 and fit.n * fit.basis.rank**2 <= _MOST_PRODUCTS
        # No resampling respects two kinds of cluster, so then b's part comes from the sandwich.
        small &= len(fit.cluster_counts) < 2
        small |= fit.categories is not None
        covariance = (_by_refitting if small else _by_parts)(scaled, cases, draws)
        scaled.cache["median_mad_covariance"] = covariance
    known: Floats = scaled.cache["median_mad_covariance"]
    return known


def _deviations(measure: Callable[[Resamples], Floats], cases: Cases, draws: int) -> Floats:
    """A root of a measure's covariance. Each row uses the resamples that could estimate it."""
    with progress("Resampling", draws) as advance:
        replicates = recorded(measure, drawn(cases, draws, _SEED), advance)
    known = np.isfinite(replicates)
    counts = known.sum(axis=1, keepdims=True)
    means = np.where(known, replicates, 0).sum(axis=1, keepdims=True) / np.maximum(counts, 1)
    root: Floats = np.where(known, replicates - means, 0) / np.sqrt(np.maximum(counts - 1, 1))
    return root


def _by_refitting(scaled: Scaled, cases: Cases, draws: int) -> Floats:
    root = _deviations(partial(measures.estimates, scaled), cases, draws)
    return cases.share * root @ root.T


def _by_parts(scaled: Scaled, cases: Cases, draws: int) -> Floats:
    """For large data, where a beta moves by the sum of what b and the units each contribute.

    Resamples of a few thousand rows give the units' part and its correlation with b's (m out of
    n). The size of b's part comes from all the rows, so that rare levels are not misjudged.
    """
    fit = scaled.fit
    to_betas = scaled.basis.whitening

    def parts(batch: Resamples) -> Floats:
        steps = batch.total(lambda rows, w: (w * cases.residual[rows]) @ cases.whitened[:, rows].T)
        fixed = fit.basis.values[:, None].repeat(len(batch), axis=1)
        return np.vstack([to_betas @ steps.T, measures.restandardised(scaled, batch, fixed, steps)])

    by_b, by_units = np.split(_deviations(parts, cases, draws), 2)
    meat = sandwich(fit, whitened_scores, "HC1").covariance
    exact = to_betas @ meat @ to_betas.T
    sizes = row_norms(by_b)
    by_b *= (np.sqrt(np.maximum(exact.diagonal(), 0)) / np.where(sizes > 0, sizes, np.inf))[:, None]
    by_units *= math.sqrt(cases.share)
    shared = by_b @ by_units.T
    return exact + shared + shared.T + by_units @ by_units.T
