"""Cheap steps towards a maximum whose curvature is roughly known. They need only the score."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.moments import weighted_sums
from slopewise.models.categories.contract import Categories
from slopewise.models.distribution import Distribution
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab

_MOST_STEPS, _SLOWEST = 12, 0.3


class Near(NamedTuple):
    values: Floats
    loss: float = math.nan
    """As foreseen at `values`, unless the steps were given up."""

    @property
    def arrived(self) -> bool:
        return not math.isnan(self.loss)


@np.errstate(all="ignore")
def approached(
    sample: Sample, start: Floats, root: Floats, enough: Callable[[float, float], bool]
) -> Near:
    """BFGS along the columns of `root`, in which the curvature is near to the identity.

    `enough` judges the fall in deviance that a step foresees, and its ratio to the one before.
    """
    values, inverse = start, np.eye(root.shape[1])
    move, last_slope, last_gain = np.zeros(len(inverse)), np.zeros(len(inverse)), math.nan
    for count in range(_MOST_STEPS):
        sums = heights(sample, values + root @ move)
        slope = sums[1:] @ root
        if count:
            # A slope that does not fall fast shows that the curvature is quite another.
            if not slope @ inverse @ slope < _SLOWEST * last_gain:
                break
            change = last_slope - slope
            turned, bend = inverse @ change, move @ change
            half = np.outer(move, move * (1 + change @ turned / bend) / 2 - turned) / bend
            inverse += half + half.T
        values, move = values + root @ move, inverse @ slope
        gain = float(slope @ move)
        if not gain or enough(gain, gain / last_gain):
            return Near(values + root @ move, sums[0] - gain / 2)
        last_slope, last_gain = slope, gain
    return Near(values)


def heights(sample: Sample, values: Floats) -> Floats:
    """The loss and then the score, for some parameters or for each row of them."""
    if sample.categories:
        visit = partial(_of_categories, sample.categories, values)
    else:
        visit = partial(_of_one_mean, sample.distribution, values)
    sums: Floats = sample.fold(visit, add, lean=values.ndim == 1)
    return sums


def _of_categories(own: Categories, values: Floats, slab: Slab) -> Floats:
    rows = slab.x, slab.y, slab.weights, slab.offset
    loss, score, _ = own.derivatives(values, *rows, curved=False)
    return np.concatenate([loss[..., None], score @ own.balancing], axis=-1)


def _of_one_mean(distribution: Distribution, values: Floats, slab: Slab) -> Floats:
    loss, residual, _ = distribution.parts(slab.y, slab.eta(values))
    if slab.weights is not None:
        residual *= slab.weights
    score = slab.column_sums(residual) if values.ndim == 1 else np.dot(residual, slab.x.T)
    return np.concatenate([weighted_sums(loss, slab.weights)[..., None], score], axis=-1)
