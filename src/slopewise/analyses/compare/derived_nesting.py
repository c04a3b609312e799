"""Nesting that only the data show, as when one model has a stored total and another its parts."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.analyses.compare.nesting import Nesting, embedded, offsets_of
from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError
from slopewise.core.moments import triangular
from slopewise.core.rows import Rows
from slopewise.models.fit import Fit
from slopewise.models.passes.slabs import Layout
from slopewise.models.solving.solve import solve

_FEW_ROWS = 2_000


def derived_nesting(smaller: Fit, larger: Fit) -> Nesting | None:
    """Find the columns of `smaller` as combinations of those of `larger`."""
    # A model inside another cannot fit better, unless a penalty holds the other back.
    penalised = larger.specification.firth or larger.mixed
    if not (
        smaller.sample
        and smaller.basis.rank <= larger.basis.rank
        and offsets_of(smaller.design) == offsets_of(larger.design)
        and (penalised or smaller.deviance >= larger.deviance * (1 - 1e-9))
    ):
        return None
    with suppress(SlopewiseError):  # The models can still be compared if their data have gone.
        # A few of the rows rule out most pairs of models, and only then are all of them used.
        for step in dict.fromkeys([max(1, smaller.size // _FEW_ROWS), 1]):
            rows, width = _joint_rows(smaller, larger, step), len(larger.design.columns)
            weights = embedded(rows[:, width:][:, smaller.basis.kept], rows[:, :width])
            if weights is None:
                return None
        if weights is not None and _reproduces(smaller, larger, weights):
            return Nesting(smaller, larger, weights, np.zeros(width))
    return None


def _joint_rows(smaller: Fit, larger: Fit, step: int) -> Floats:
    """A few rows that stand for the larger design's columns and then the smaller's."""
    samples = [fit.rows("a comparison") for fit in (larger, smaller)]
    names = tuple(dict.fromkeys(name for each in samples for name in each.selection.screen.names))
    selection = max((s.selection for s in samples), key=lambda s: len({*names} & {*s.source.names}))
    selection.source.expect(names)
    selection = replace(selection, screen=replace(selection.screen, names=names))
    return selection.fold(partial(_root, [each.layout for each in samples], step), _merged)[0]


def _root(layouts: list[Layout], step: int, rows: Rows) -> Floats:
    rows = rows.every(step)
    root = triangular(np.vstack([layout.slab(rows).x for layout in layouts]).T)
    if not np.isfinite(root).all():
        raise SlopewiseError("The data have changed since the models were fitted.")
    return root


def _merged(first: Floats, second: Floats) -> Floats:
    return triangular(np.vstack([first, second]))


def _reproduces(smaller: Fit, larger: Fit, weights: Floats) -> bool:
    """Whether the rows just read agree with those fitted."""
    own = solve(smaller.compressed)
    residuals = larger.compressed @ np.append(weights @ own.values[smaller.basis.kept], -1)
    return bool(np.isclose(residuals @ residuals, own.rss, rtol=1e-7, atol=0))
