"""Iterative refinement, with residuals carried well beyond double precision.

Each number is cut into slices of 19 bits. Sums of products of slices are then exact in float64, so
ordinary BLAS products do the work of compensated sums.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.solving.solve import Solution

_SLICE = 2.0**19
_MOST_STEPS = 4


def refined(sample: Sample, solution: Solution, condition: float) -> Solution:
    """Correct a solution until it is as close as float64 can come to the exact one."""
    for _ in range(_MOST_STEPS):
        high, low = sample.fold(partial(_gradient, solution.values), _added)
        sums = high + low
        whitened = solution.inverse.T @ sums[:-1]
        step = solution.inverse @ whitened
        rss = max(float(sums[-1] - whitened @ whitened), 0.0)
        solution = replace(solution, values=solution.values + step, rss=rss)
        # What a step leaves is about its own size times the condition number times epsilon.
        if (np.abs(step) * condition <= np.abs(solution.values)).all():
            break
    return solution


def _gradient(coefficients: Floats, slab: Slab) -> Floats:
    """X'We and then e'We, as a row of high parts and a row of low parts."""
    x = slab.x
    scales = _power_of_two(np.maximum(x.max(axis=1), -x.min(axis=1)))
    x_slices = _slices(x / scales[:, None])
    b = coefficients * scales
    b_slices = _slices(b / (scale := _power_of_two(np.abs(b).max()))) * -scale
    known = [slab.y] if slab.offset is None else [slab.y, -slab.offset]
    high, low = _summed([*known, *(row for part in x_slices for row in np.dot(b_slices, part))])
    squares = high * high
    if slab.weights is not None:
        high, low, squares = high * slab.weights, low * slab.weights, squares * slab.weights
    e_slices = _slices(high / (scale := _power_of_two(np.abs(high).max()))) * scale
    e_slices[-1] += low
    gradient = _summed(row for part in x_slices for row in np.dot(e_slices, part.T)) * scales
    return np.column_stack([gradient, [squares.sum(), 0]])


def _power_of_two(sizes: Floats) -> Floats:
    return np.ldexp(1.0, np.frexp(sizes)[1])


def _slices(values: Floats) -> Floats:
    """Three parts that add up exactly to values within ±1."""
    first = np.rint(values * _SLICE) / _SLICE
    rest = values - first
    second = np.rint(rest * _SLICE**2) / _SLICE**2
    return np.array([first, second, rest - second])


def _summed(terms: Iterable[Floats]) -> Floats:
    """A sum, and what rounding took from it, by Knuth's two-sum."""
    total = lost = np.zeros(1)
    for term in terms:
        total, before = total + term, total
        gained = total - before
        lost = lost + ((before - (total - gained)) + (term - gained))
    high = total + lost
    return np.array([high, lost - (high - total)])


def _added(first: Floats, second: Floats) -> Floats:
    return _summed([*first, *second])
