"""How well a logistic model tells events from non-events."""

from __future__ import annotations

import math
from functools import partial
from itertools import pairwise
from operator import add

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab

_SORTED_ROWS = 4_000_000
"""About the most rows that are sorted at once. More are taken a band of log-odds at a time."""
_SKETCH_STRIDE = 1_009


def discrimination(fit: Fit) -> dict[str, float]:
    """The measures count each trial as a case, so that counts and their rows give the same."""
    events, others, among_events, among_others, loss = fit.fold(
        _sums, add, "measures of fit"
    ).tolist()
    if not (events > 0 and others > 0):
        return dict.fromkeys(["nagelkerke_r_squared", "tjur_r_squared", "auc"], math.nan)
    total, gain = events + others, fit.null_deviance - fit.deviance
    null = 2 * loss + gain
    return {
        "nagelkerke_r_squared": math.expm1(-gain / total) / math.expm1(-null / total),
        "tjur_r_squared": among_events / events - among_others / others,
        "auc": _ordered_pairs(fit) / events / others,
    }


def _outcomes(fitted: FittedSlab) -> Floats:
    """Each row's weight of events, and of non-events."""
    slab = fitted.slab
    return slab.weighted(np.array([slab.y, 1 - slab.y]))


def _sums(fitted: FittedSlab) -> Floats:
    outcomes, eta = _outcomes(fitted), fitted.eta
    loss = np.vdot(outcomes, np.logaddexp(0, [-eta, eta]))
    return np.array([*outcomes.sum(axis=1), *np.dot(outcomes, fitted.fitted), loss])


def _ranking(values: Floats, fitted: FittedSlab) -> Floats:
    """The log-odds, summed in one order. BLAS can round equal rows apart, and so break ties."""
    slab = fitted.slab
    eta = np.zeros(slab.size) if slab.offset is None else slab.offset.copy()
    for value, column in zip(values[slab.layout.positions], slab.dense, strict=True):
        eta += value * column
    for term in slab.sparse:
        picked = np.append(0, values[term.columns]).take(term.cells)
        eta += picked if term.values is None else picked * term.values
    return eta


def _ordered_pairs(fit: Fit) -> float:
    """The weight of the pairs in which the event has the higher prediction. A tie counts half."""
    values, edges = fit.basis.values, [-math.inf, math.inf]
    if fit.size > _SORTED_ROWS:
        sketch = np.sort(np.concatenate(fit.fold(partial(_sketch, values), list.__add__)))
        bands = math.ceil(fit.size / _SORTED_ROWS)
        edges[1:1] = np.unique(sketch[np.arange(1, bands) * len(sketch) // bands]).tolist()
    pairs = below = 0.0
    for low, high in pairwise(edges):
        parts = fit.fold(partial(_band, values, low, high), list.__add__)
        _, events, others = _tallied(np.hstack(parts))
        pairs += float(events @ (below + np.cumsum(others) - others / 2))
        below += float(others.sum())
    return pairs


def _sketch(values: Floats, fitted: FittedSlab) -> list[Floats]:
    return [_ranking(values, fitted)[::_SKETCH_STRIDE].copy()]


def _band(values: Floats, low: float, high: float, fitted: FittedSlab) -> list[Floats]:
    eta = _ranking(values, fitted)
    inside = (low <= eta) & (eta < high)
    return [_tallied(np.vstack([eta, _outcomes(fitted)])[:, inside])]


def _tallied(rows: Floats) -> Floats:
    """Each distinct prediction, ascending, with its events and non-events."""
    distinct, places = np.unique(rows[0], return_inverse=True)
    return np.array([distinct, *(np.bincount(places, row, len(distinct)) for row in rows[1:])])
