"""Firth's fit: the likelihood times the root of the information's determinant is maximised."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from functools import partial
from operator import add

import numpy as np

from slopewise.core.arrays import Flags, Floats
from slopewise.core.moments import Moments
from slopewise.models.distribution import Distribution
from slopewise.models.likelihood.point import (
    MOST_STEPS,
    Maximum,
    evaluate,
    factorised,
    not_converged,
    shrinkage,
)
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab

_MEMORY = 10
_SMALLEST_GAIN = 1e-18


def penalised_maximum(
    sample: Sample, start: Floats, free: Floats, careful: bool, kept: Flags | None = None
) -> Maximum:
    """As `maximise`. The penalty is that of the columns `kept`: by default, all that can be."""
    intercept = sample.layout.design.intercept
    kept = _independent(sample) if kept is None else kept
    base, step, score = start, np.zeros_like(start), np.zeros_like(start)
    best, gain = math.inf, math.inf
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)
    for _ in range(2 * MOST_STEPS):
        point = evaluate(sample, base + step, step, careful)
        rows = point.compressed(intercept)
        whole, own = factorised(rows[:, kept]), factorised(rows @ free)
        loss = math.inf
        if whole.rank == kept.sum() and own.rank == free.shape[1]:
            loss = point.loss + float(np.log(np.abs(whole.inverse.diagonal())).sum())
        elif not careful:
            careful = True
            continue
        # Very near the top, a change in the loss is mostly rounding.
        near = gain < 1e-7 + 1e-12 * point.loss and point.moved < 1e-2 and loss < math.inf
        if not (loss < best or near):
            if best == math.inf:
                break
            step = step * shrinkage(point.moved)
            continue
        whitening = np.eye(len(kept))[:, kept] @ whole.inverse
        slope = point.score + sample.fold(
            partial(_adjustment, sample.distribution, base + step, whitening), add
        )
        if step @ (score - slope) > 0:
            history.append((step, score - slope))
        else:
            history.clear()
        inverse = free @ own.inverse
        base, score, best = base + step, slope, loss
        step = _direction(score, inverse, history)
        last_gain, gain = gain, float(score @ step)
        if gain <= _SMALLEST_GAIN or last_gain <= gain < (1e-9 if careful else 1e-14):
            return Maximum(base, inverse, best, score)
    raise not_converged()


def _independent(sample: Sample) -> Flags:
    moments = sample.fold(lambda slab: slab.moments([], slab.weights), Moments.merge)
    return factorised(moments.compressed(sample.layout.design.intercept)).kept


def _adjustment(
    distribution: Distribution, values: Floats, whitening: Floats, slab: Slab
) -> Floats:
    """The slope of the penalty: each row gains half its leverage in events and in non-events."""
    eta, whitened = slab.eta(values), slab.times(whitening.T)
    leverage = np.einsum("ji,ji->i", whitened, whitened) * distribution.information(eta)
    return slab.column_sums(
        slab.weighted(leverage * distribution.skew(distribution.link.mean(eta)) / 2)
    )


def _direction(score: Floats, inverse: Floats, history: Sequence[tuple[Floats, Floats]]) -> Floats:
    """A scoring step, corrected by L-BFGS for the curvature of the penalty."""
    shares = []
    for step, fall in reversed(history):
        shares.append(step @ score / (step @ fall))
        score = score - shares[-1] * fall
    direction: Floats = inverse @ (score @ inverse)
    if history:
        # With small weights the penalty bends far more than the likelihood does.
        step, fall = history[-1]
        direction *= min(1.0, float(step @ fall / np.sum((fall @ inverse) ** 2)))
    for (step, fall), share in zip(history, reversed(shares), strict=True):
        direction = direction + (share - fall @ direction / (step @ fall)) * step
    return direction
