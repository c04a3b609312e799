"""Where a fit starts. On large data, a good start saves most of the costly passes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import add

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Chunk
from slopewise.core.rows import Rows
from slopewise.models.distribution import Distribution
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Layout, Slab
from slopewise.models.solving.least_squares import LeastSquares

_PILOT_ROWS, _PILOT_ROWS_A_COLUMN, _PILOT_COLUMNS = 24_000, 400, 100
_SHORTEST_STRIDE, _PILOT_STEPS, _CHEAP_STEPS = 5, 12, 2


def starting_values(
    sample: Sample, linear: LeastSquares, rows: int, guess: Callable[[Sample], Floats]
) -> Floats:
    """`guess` makes a rough start from some rows."""
    if not (slabs := pilot_slabs(sample, linear, rows)):
        return guess(sample)
    with np.errstate(all="ignore"):
        return _from_pilot(sample, linear, guess(replace(sample, slabs=slabs)), slabs)


def pilot_slabs(sample: Sample, linear: LeastSquares, rows: int) -> tuple[Slab, ...]:
    """Evenly spaced rows of large data, or none where fitting them first would not pay."""
    width = len(linear.solution.kept)
    # An odd stride is less likely to fall in step with a pattern in the rows.
    stride = rows // max(_PILOT_ROWS, _PILOT_ROWS_A_COLUMN * width) | 1
    unsuited = linear.careful or sample.selection.source.remote
    if stride < _SHORTEST_STRIDE or width > _PILOT_COLUMNS or unsuited:
        return ()
    visit = partial(_pilot_rows, sample.layout, stride)
    return sample.selection.fold(visit, tuple.__add__, 4_096 * stride)[0]


def _from_pilot(
    sample: Sample, linear: LeastSquares, start: Floats, pilot: Sequence[Slab]
) -> Floats:
    """Fit a few of the rows, then take cheap steps on all of them with that fit's curvature."""
    x, y = np.hstack([slab.x for slab in pilot]), np.hstack([slab.y for slab in pilot])
    weights = np.hstack([slab.weighted(np.ones(slab.size)) for slab in pilot])
    offset = np.hstack([slab.eta(0 * start) for slab in pilot])
    basis, values = linear.solution.inverse, start
    for _ in range(_PILOT_STEPS):
        _, residual, variance = sample.distribution.parts(y, values @ x + offset)
        scaled = x * np.sqrt(weights * variance)
        curvature = basis.T @ np.dot(scaled, scaled.T) @ basis
        if not np.isfinite(curvature).all() or np.linalg.cond(curvature) > 1e4:
            return start
        inverse = basis @ np.linalg.inv(curvature) @ basis.T
        step = inverse @ (x @ (weights * residual))
        values = values + step
        if np.abs(step @ x).max() < 0.2:
            break
    else:
        return start
    # The linear score is zero over all the rows, so here it shows how the pilot is untypical.
    miss = y - offset - linear.solution.values @ x
    share = (residual @ miss) / (miss @ miss)
    values = values - share * inverse @ (x @ (weights * miss))
    inverse *= weights.sum() / linear.moments.weight
    for _ in range(_CHEAP_STEPS):
        step = inverse @ sample.fold(partial(_score, sample.distribution, values), add, lean=True)
        size = np.sqrt(np.average((step @ x) ** 2, weights=weights * variance))
        if not size < 0.5:
            return start
        values = values + step
        if size < 0.03:
            break
    return np.asarray(values)


def _pilot_rows(layout: Layout, stride: int, rows: Rows) -> tuple[Slab, ...]:
    # A slab keeps its chunk in memory, so give it one with only its own rows.
    spaced = rows.every(stride)
    chunk = Chunk({name: spaced.column(name) for name in rows.chunk.columns}, spaced.size)
    return (layout.slab(replace(spaced, chunk=chunk, index=slice(0, spaced.size))),)


def _score(distribution: Distribution, values: Floats, slab: Slab) -> Floats:
    return slab.column_sums(slab.weighted(distribution.score(slab.y, slab.eta(values))))
