"""Firth's fit: the likelihood times the root of the information's determinant is maximised."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from functools import partial
from operator import add

import numpy as np

from slopewise.core.arrays import Flags, Floats
from slopewise.core.families import BINOMIAL
from slopewise.core.moments import Moments
from slopewise.fit.blocks import Block
from slopewise.fit.likelihood import (
    MOST_STEPS,
    Maximum,
    column_sums,
    evaluate,
    factorised,
    log_odds,
    not_converged,
    shrinkage,
)
from slopewise.fit.sample import Sample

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
        slope = point.score + sample.fold(partial(_adjustment, base + step, whitening), add)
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
    moments = sample.fold(lambda block: block.moments([], block.weights), Moments.merge)
    return factorised(moments.compressed(sample.layout.design.intercept)).kept


def _adjustment(values: Floats, whitening: Floats, block: Block) -> Floats:
    """The slope of the penalty: each row gains half its leverage in events and in non-events."""
    eta, whitened = log_odds(block, values), block.times(whitening.T)
    leverage = np.einsum("ji,ji->i", whitened, whitened) * BINOMIAL.variance(eta)
    if block.weights is not None:
        leverage *= block.weights
    return column_sums(block, leverage * (0.5 - BINOMIAL.mean(eta)))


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
