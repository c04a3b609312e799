"""Outcomes against those that are predicted at a threshold."""

from __future__ import annotations

import math
from functools import partial
from numbers import Real
from operator import add

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError
from slopewise.core.frozen import frozen
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab


@frozen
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
    fit.require("classification")
    if not isinstance(threshold, Real) or not 0 < threshold < 1:
        raise SlopewiseError(
            f"The threshold is a probability between 0 and 1, such as 0.5, not {threshold!r}."
        )
    cells = fit.fold(partial(_cells, threshold), add, "a classification table")
    return Classification(threshold, *cells.ravel().round(9).tolist())


def _cells(threshold: float, fitted: FittedSlab) -> Floats:
    # A group whose share of events is exactly the threshold must not be placed by rounding.
    predicted = fitted.fitted >= threshold * (1 - 1e-10)
    outcomes = fitted.slab.weighted(np.array([fitted.slab.y, 1 - fitted.slab.y]))
    cells: Floats = np.dot(outcomes, np.column_stack([predicted, ~predicted]))
    return cells
