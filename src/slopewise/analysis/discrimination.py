"""How well a logistic model fits, and how well it tells events from non-events."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from numbers import Real
from operator import add

import numpy as np

from slopewise.analysis.standardize import Scaled
from slopewise.analysis.statistics import information_criteria, overall_test, r_squared
from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError
from slopewise.fit.fit import Fit, FittedBlock

_SORTED_ROWS = 4_000_000
"""About the most rows that are sorted at once. More are taken a band of log-odds at a time."""
_SKETCH_STRIDE = 1_009


def logistic_statistics(scaled: Scaled) -> dict[str, float]:
    """The measures count each trial as a case, so that counts and their rows give the same."""
    fit, test = scaled.fit, overall_test(scaled.fit)
    if "discrimination" not in scaled.cache:
        scaled.cache["discrimination"] = _discrimination(scaled)
    return {
        "deviance": fit.deviance,
        "null_deviance": fit.null_deviance,
        "statistic": test.statistic * test.df,
        "p_value": test.p_value,
        **scaled.cache["discrimination"],
        **information_criteria(fit, fit.log_likelihood),
    }


def _totals(scaled: Scaled) -> list[float]:
    if "outcome totals" not in scaled.cache:
        scaled.cache["outcome totals"] = scaled.fit.fold(_sums, add, "measures of fit").tolist()
    totals: list[float] = scaled.cache["outcome totals"]
    return totals


def _discrimination(scaled: Scaled) -> dict[str, float]:
    fit = scaled.fit
    events, others, among_events, among_others, loss = _totals(scaled)
    total, gain = events + others, fit.null_deviance - fit.deviance
    null = 2 * loss + gain
    both = events > 0 and others > 0
    return {
        "mcfadden_r_squared": r_squared(fit),
        "nagelkerke_r_squared": math.expm1(-gain / total) / math.expm1(-null / total)
        if both
        else math.nan,
        "tjur_r_squared": among_events / events - among_others / others if both else math.nan,
        "auc": _ordered_pairs(fit) / events / others if both else math.nan,
    }


def _outcomes(fitted: FittedBlock) -> Floats:
    """Each row's weight of events, and of non-events."""
    block = fitted.block
    shares = np.array([block.y, 1 - block.y])
    return shares if block.weights is None else shares * block.weights


def _sums(fitted: FittedBlock) -> Floats:
    outcomes, eta = _outcomes(fitted), fitted.eta
    loss = np.vdot(outcomes, np.logaddexp(0, [-eta, eta]))
    return np.array([*outcomes.sum(axis=1), *np.dot(outcomes, fitted.fitted), loss])


def _ranking(values: Floats, fitted: FittedBlock) -> Floats:
    """The log-odds, summed in one order. BLAS can round equal rows apart, and so break ties."""
    block = fitted.block
    eta = np.zeros(block.size) if block.offset is None else block.offset.copy()
    for value, column in zip(values[block.layout.positions], block.dense, strict=True):
        eta += value * column
    for term in block.sparse:
        picked = np.append(0, values[term.columns]).take(term.cells)
        eta += picked if term.values is None else picked * term.values
    return eta


def _ordered_pairs(fit: Fit) -> float:
    """The weight of the pairs in which the event has the higher prediction. A tie counts half."""
    values, edges = fit.solution.values, [-math.inf, math.inf]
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


def _sketch(values: Floats, fitted: FittedBlock) -> list[Floats]:
    return [_ranking(values, fitted)[::_SKETCH_STRIDE].copy()]


def _band(values: Floats, low: float, high: float, fitted: FittedBlock) -> list[Floats]:
    eta = _ranking(values, fitted)
    inside = (low <= eta) & (eta < high)
    return [_tallied(np.vstack([eta, _outcomes(fitted)])[:, inside])]


def _tallied(rows: Floats) -> Floats:
    """Each distinct prediction, ascending, with its events and non-events."""
    distinct, places = np.unique(rows[0], return_inverse=True)
    return np.array([distinct, *(np.bincount(places, row, len(distinct)) for row in rows[1:])])


@dataclass(frozen=True)
class Classification:
    """Cases by what happened and what the model predicts. Weights and trials count as cases."""

    threshold: float
    true_positives: float
    false_negatives: float
    false_positives: float
    true_negatives: float

    @property
    def events(self) -> float:
        return self.true_positives + self.false_negatives

    @property
    def others(self) -> float:
        return self.false_positives + self.true_negatives

    @property
    def sensitivity(self) -> float:
        return _share(self.true_positives, self.events)

    @property
    def specificity(self) -> float:
        return _share(self.true_negatives, self.others)

    @property
    def accuracy(self) -> float:
        return _share(self.true_positives + self.true_negatives, self.events + self.others)

    @property
    def baseline(self) -> float:
        """The accuracy of always predicting the commoner outcome."""
        return _share(max(self.events, self.others), self.events + self.others)


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def classify(fit: Fit, threshold: float) -> Classification:
    """Predict the event wherever its probability is `threshold` or more."""
    if fit.linear:
        raise SlopewiseError(
            "A classification table needs a logistic model: glm (--family binomial)."
        )
    if not isinstance(threshold, Real) or not 0 < threshold < 1:
        raise SlopewiseError(
            f"The threshold is a probability between 0 and 1, such as 0.5, not {threshold!r}."
        )
    cells = fit.fold(partial(_cells, threshold), add, "a classification table")
    return Classification(threshold, *cells.ravel().round(9).tolist())


def _cells(threshold: float, fitted: FittedBlock) -> Floats:
    # A group whose share of events is exactly the threshold must not be placed by rounding.
    predicted = fitted.fitted >= threshold * (1 - 1e-10)
    cells: Floats = np.dot(_outcomes(fitted), np.column_stack([predicted, ~predicted]))
    return cells
