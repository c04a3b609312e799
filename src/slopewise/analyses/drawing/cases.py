"""The rows that figures show, gathered in one pass of bounded memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.frozen import frozen
from slopewise.models.fit import Fit
from slopewise.models.influence import Deletion, Row, Size
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.thinning import drawn_cases, one_by_one

MOST_CASES = 50_000
_FEWEST_CASES, _MOST_CELLS = 2_000, 4_000_000
_MOST_QUANTILES, _TAIL = 400, 50


@frozen
class ShownCases:
    """All the rows fitted or, of many, a fixed pseudo-random share and the notable ones."""

    values: Mapping[str, Floats]
    """By text: each numeric input, and each factor's place among its levels."""
    x: Floats
    """The design's columns, one to a row."""
    y: Floats
    eta: Floats
    residual: Floats
    leverage: Floats
    student: Floats
    by_lot: Flags
    """Which rows were drawn by lot, and so can stand for a distribution."""
    notable: Ints
    """Each row's place in the list of notable rows, or -1."""

    def __len__(self) -> int:
        return len(self.y)

    def histogram(self, text: str) -> tuple[Ints, Floats]:
        """Whole numbers get bins that each hold equally many of them."""
        values = self.values[text][self.by_lot]
        low, high, bins = values.min(), values.max(), min(40, max(10, round(len(values) ** 0.6)))
        if high - low < 1e6 and (values == values.round()).all():
            step = np.ceil((high - low + 1) / bins)
            return np.histogram(values, np.arange(low - 0.5, high + step, step))
        return np.histogram(values, bins)

    def added_variable(self, fit: Fit, column: int) -> tuple[Floats, Floats]:
        """What the other columns leave unexplained of one column, and of the outcome."""
        inverse = fit.basis.whitening
        own = inverse @ inverse[column]
        left = own / own[column] @ self.x
        return left, self.residual + fit.basis.values[column] * left

    def normal_quantiles(self) -> tuple[Floats, Floats]:
        """The points of a Q-Q plot: all of both tails, and evenly spaced ones between."""
        ordered = np.sort(self.student[self.by_lot & np.isfinite(self.student)])
        ranks, count = np.arange(len(ordered)), len(ordered)
        tails = (ranks < _TAIL) | (ranks >= count - _TAIL)
        ranks = ranks[tails | (ranks % max(1, count // _MOST_QUANTILES) == 0)]
        return special.ndtri((ranks + 0.5) / count), ordered[ranks]


def gather_cases(fit: Fit, notable: Sequence[Row] = ()) -> ShownCases:
    most = min(MOST_CASES, max(_FEWEST_CASES, _MOST_CELLS // max(1, len(fit.design.columns))))
    measure = partial(_measured, Size.of(fit), most / fit.n, tuple(notable))
    found = fit.collect(measure, "this figure")
    texts = [*fit.design.inputs, *fit.design.factors]
    return ShownCases(dict(zip(texts, found.pop("values"), strict=True)), **found)


def trend(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The means of y and x in a few runs of about equal size along x. Ties stay together."""
    known = np.isfinite(x) & np.isfinite(y)
    x, y = x[known], y[known]
    if not len(x):
        return x, y
    runs = min(20, max(2, round(len(x) ** 0.5 / 2)))
    run = np.searchsorted(np.quantile(x, np.arange(1, runs) / runs), x)
    sizes = np.bincount(run)
    across, up = (np.bincount(run, values)[sizes > 0] / sizes[sizes > 0] for values in (x, y))
    return across, up


def _measured(
    size: Size, share: float, notable: Sequence[Row], fitted: FittedSlab
) -> dict[str, Any]:
    rows = fitted.slab.rows
    drawn, places = drawn_cases(fitted, share), np.full(rows.size, -1)
    indices = rows.chunk.serials(rows.positions)
    for place, row in enumerate(notable):
        if row.part == rows.chunk.part:
            places[indices == row.index] = place
    chosen = np.sort(np.append(drawn, np.setdiff1d(np.flatnonzero(places >= 0), drawn)))
    if not len(chosen):
        return {}
    fitted = one_by_one(fitted, chosen)
    slab, design, deletion = fitted.slab, fitted.slab.layout.design, Deletion(size, fitted)
    values = [
        *(slab.scope.numbers(node) for node in design.inputs.values()),
        *(slab.scope.codes(factor.node) for factor in design.factors.values()),
    ]
    return {
        "values": np.array(values, float).reshape(len(values), slab.size),
        "x": slab.x,
        "y": slab.y,
        "eta": fitted.eta,
        "residual": fitted.residual,
        "leverage": deletion.leverage,
        "student": slab.as_drawn(deletion.student),
        "by_lot": np.isin(chosen, drawn),
        "notable": np.where(np.diff(chosen, prepend=-1) > 0, places[chosen], -1),
    }
