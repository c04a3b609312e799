"""Where a logistic fit starts. On large data, a good start saves most of the costly passes."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from operator import add

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.families import BINOMIAL
from slopewise.core.rows import Rows
from slopewise.fit.blocks import Block, Layout
from slopewise.fit.least_squares import LeastSquares
from slopewise.fit.likelihood import column_sums, log_odds
from slopewise.fit.sample import Sample

_PILOT_ROWS, _PILOT_ROWS_A_COLUMN, _PILOT_COLUMNS = 24_000, 400, 100
_SHORTEST_STRIDE, _PILOT_STEPS, _CHEAP_STEPS = 5, 12, 2


def starting_values(sample: Sample, linear: LeastSquares, rows: int) -> Floats:
    start, width = _discriminant(sample, linear), len(linear.solution.kept)
    # An odd stride is less likely to fall in step with a pattern in the rows.
    stride = rows // max(_PILOT_ROWS, _PILOT_ROWS_A_COLUMN * width) | 1
    unsuited = linear.careful or sample.selection.source.remote
    if stride < _SHORTEST_STRIDE or width > _PILOT_COLUMNS or unsuited:
        return start
    with np.errstate(all="ignore"):
        return _from_pilot(sample, linear, start, stride)


def _discriminant(sample: Sample, linear: LeastSquares) -> Floats:
    """Fisher's discriminant, which the first pass gives free and is usually two steps ahead."""
    design, moments, solution = sample.layout.design, linear.moments, linear.solution
    share = float(moments.means[-1])
    if design.offsets:
        # The linear fit cancels as much of the offsets as the columns can.
        return solution.values
    if not design.intercept or not 0 < share < 1:
        return np.zeros(len(design.columns))
    # The floor keeps a nearly perfect discriminant from starting among saturated probabilities.
    start = solution.values / max(solution.rss / moments.weight, share * (1 - share) / 4)
    start[0] = math.log(share / (1 - share)) - start[1:] @ moments.means[:-1]
    return start


def _from_pilot(sample: Sample, linear: LeastSquares, start: Floats, stride: int) -> Floats:
    """Fit every `stride`th row, then take cheap steps on all the rows with that fit's curvature."""
    visit = partial(_pilot_rows, sample.layout, stride)
    table = np.hstack(sample.selection.fold(visit, list.__add__, 4_096 * stride)[0])
    x, (y, weights, offset) = table[:-3], table[-3:]
    basis, values = linear.solution.inverse, start
    whitened = basis.T @ x
    for _ in range(_PILOT_STEPS):
        _, residual, variance = BINOMIAL.parts(y, values @ x + offset)
        scaled = whitened * np.sqrt(weights * variance)
        curvature = scaled @ scaled.T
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
        step = inverse @ sample.fold(partial(_score, values), add, lean=True)
        size = np.sqrt(np.average((step @ x) ** 2, weights=weights * variance))
        if not size < 0.5:
            return start
        values = values + step
        if size < 0.03:
            break
    return np.asarray(values)


def _pilot_rows(layout: Layout, stride: int, rows: Rows) -> list[Floats]:
    index = rows.index
    index = slice(index.start, index.stop, stride) if isinstance(index, slice) else index[::stride]
    block = layout.block(replace(rows, index=index, size=-(-rows.size // stride)))
    weights = np.ones(block.size) if block.weights is None else block.weights
    offset = np.zeros(block.size) if block.offset is None else block.offset
    return [np.vstack([block.x, block.y, weights, offset])]


def _score(values: Floats, block: Block) -> Floats:
    residual = block.y - BINOMIAL.mean(log_odds(block, values))
    return column_sums(block, residual if block.weights is None else residual * block.weights)
