"""Where a fit starts. On large data, a good start saves most of the costly passes."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import add

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Chunk
from slopewise.core.rows import SLAB_ROWS, Rows
from slopewise.models.distribution import Distribution
from slopewise.models.likelihood.irls import LAST_STEP_WHEN_LARGE, maximise
from slopewise.models.likelihood.nearing import Near, approached
from slopewise.models.likelihood.point import NoMaximumError
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Layout, Slab
from slopewise.models.solving.least_squares import LeastSquares

_PILOT_ROWS, _PILOT_ROWS_A_COLUMN, _PILOT_COLUMNS = 24_000, 400, 100
_SHORTEST_STRIDE, _MANY_PARAMETERS, _MOST_CONDITION = 5, 24, 1e3


def starting_values(
    sample: Sample, linear: LeastSquares, rows: int, free: Floats, guess: Callable[[Sample], Floats]
) -> Near:
    """Fit a few of the rows, then take cheap steps on all of them with that fit's curvature.

    `guess` makes a rough start from some rows. A start that has `arrived` is near a maximum that
    is known to exist, since rows that are not separated stay so when others join them.
    """
    if not (slabs := pilot_slabs(sample, linear, rows)):
        return Near(guess(sample))
    pilot = replace(sample, slabs=slabs)
    start = guess(pilot)
    try:
        rough = maximise(pilot, start, free, False, until="existence")
    except NoMaximumError:
        return Near(start)
    # Where the pilot has missed a rare level, its curvature and its proof are only rounding error.
    own, design = sample.categories, sample.layout.design
    balancing = own.balancing if own else linear.moments.compressed(design.intercept)[:, :-1]
    if not np.linalg.cond(balancing @ rough.inverse) < _MOST_CONDITION:
        return Near(start)
    values, count = rough.values, free.shape[1]
    if not own:
        # The linear score is zero over all the rows, so here it shows how the pilot is untypical.
        misses = partial(_misses, sample.distribution, values, linear.solution.values)
        shared, squares, *score = pilot.fold(misses, add)
        values = values - shared / (squares or math.inf) * rough.inverse @ (score @ rough.inverse)
    share = sum(slab.weighted(np.ones(slab.size)).sum() for slab in slabs) / linear.moments.weight
    # Newton's method squares the error, and is the cheaper way on unless curvature is costly.
    costly = count > _MANY_PARAMETERS and sample.selection.source.held
    wanted = LAST_STEP_WHEN_LARGE ** (2 if costly else 1) * rough.weight / share
    usual = count / sum(slab.size for slab in slabs)

    def enough(gain: float, ratio: float) -> bool:
        return gain * (usual if math.isnan(ratio) else ratio) < wanted

    near = approached(sample, values, rough.inverse * math.sqrt(share), enough)
    return near if near.arrived else Near(start)


def pilot_slabs(sample: Sample, linear: LeastSquares, rows: int) -> tuple[Slab, ...]:
    """Evenly spaced rows of large data, or none where fitting them first would not pay."""
    width = len(linear.solution.kept)
    # An odd stride is less likely to fall in step with a pattern in the rows.
    stride = rows // max(_PILOT_ROWS, _PILOT_ROWS_A_COLUMN * width) | 1
    unsuited = linear.careful or sample.selection.source.remote
    if stride < _SHORTEST_STRIDE or width > _PILOT_COLUMNS or unsuited:
        return ()
    visit = partial(_pilot_rows, sample.layout, stride)
    return sample.selection.fold(visit, tuple.__add__, SLAB_ROWS * stride)[0]


def _pilot_rows(layout: Layout, stride: int, rows: Rows) -> tuple[Slab, ...]:
    # A slab keeps its chunk in memory, so give it one with only its own rows.
    spaced = rows.every(stride)
    chunk = Chunk({name: spaced.column(name) for name in rows.chunk.columns}, spaced.size)
    return (layout.slab(replace(spaced, chunk=chunk, index=slice(0, spaced.size))),)


def _misses(distribution: Distribution, values: Floats, linear: Floats, slab: Slab) -> Floats:
    """The products of the linear fit's residuals with the score, themselves and the columns."""
    miss = slab.response - slab.times(linear)
    score = distribution.parts(slab.y, slab.eta(values))[1]
    return np.array([score @ miss, miss @ miss, *slab.column_sums(slab.weighted(miss))])
