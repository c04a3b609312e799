"""Nesting that only the data show, as when one model has a stored total and another its parts.

Moments cannot prove it, but they can suggest it. Only then are the rows read, to make sure.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from itertools import compress

import numpy as np

from slopewise.analysis.nesting import Nesting, column_key, embedded, offsets_of
from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import row_norms
from slopewise.core.moments import triangular
from slopewise.core.rows import Rows
from slopewise.fit.blocks import Layout
from slopewise.fit.fit import Fit
from slopewise.fit.solve import solve

_MOST_ADDED, _MOST_SIGNED = 20, 12
"""The most columns whose sums, and whose sums and differences, are tried: a million of each."""


def derived_nesting(smaller: Fit, larger: Fit) -> Nesting | None:
    """Find the columns of `smaller` as rescaled sums or differences of those of `larger`."""
    if not (
        smaller.sample
        and smaller.solution.rank <= larger.solution.rank
        and offsets_of(smaller.design) == offsets_of(larger.design)
        and _suggested(smaller, larger)
    ):
        return None
    with suppress(SlopewiseError):  # The models can still be compared if their data have gone.
        rows, width = _joint_rows(smaller, larger), len(larger.design.columns)
        weights = embedded(rows[:, width:][:, smaller.solution.kept], rows[:, :width])
        if weights is not None and _reproduces(smaller, larger, weights):
            return Nesting(smaller, larger, weights, np.zeros(width))
    return None


def _suggested(smaller: Fit, larger: Fit) -> bool:
    """Whether each column has the very partial correlation with the outcome that some sum has."""
    own, others = _unshared(smaller, larger), _unshared(larger, smaller)
    columns, count = others[:, :-1], others.shape[1] - 1
    if count > _MOST_ADDED:
        return False
    signs = np.array([0, 1, -1] if count <= _MOST_SIGNED else [0, 1])

    def sums(values: Floats) -> Floats:
        return reduce(
            lambda so_far, v: np.add.outer(so_far, v * signs).ravel(), values, np.zeros(1)
        )

    squares = np.zeros(1)
    for j, products in enumerate(columns.T @ columns):
        added = np.outer(2 * sums(products[:j]), signs) + products[j] * signs**2
        squares = (squares[:, None] + added).ravel()
    with np.errstate(all="ignore"):
        offered = np.abs(sums(others[:, -1] @ columns)) / np.sqrt(squares)
        wanted = np.abs(own[:, -1] @ own[:, :-1]) / row_norms(own[:, :-1].T)
    slack = 1e-10 * row_norms(own[:, -1])
    return all((np.abs(offered - value) <= slack).any() for value in wanted)


def _unshared(fit: Fit, other: Fit) -> Floats:
    """The columns that only `fit` has, and then its response, apart from those that both have."""
    keys = set(map(column_key, compress(other.design.columns, other.solution.kept)))
    shared = np.array([column_key(column) in keys for column in fit.design.columns], bool)
    rows, kept = fit.compressed, fit.solution.kept
    axes = np.linalg.qr(rows[:, :-1][:, kept & shared]).Q
    rest = rows[:, np.append(kept & ~shared, True)]
    left: Floats = rest - axes @ (axes.T @ rest)
    return left


def _joint_rows(smaller: Fit, larger: Fit) -> Floats:
    """A few rows that stand for the larger design's columns and then the smaller's."""
    samples = [fit.rows("a comparison") for fit in (larger, smaller)]
    names = tuple(dict.fromkeys(name for each in samples for name in each.selection.screen.names))
    selection = max((s.selection for s in samples), key=lambda s: len({*names} & {*s.source.names}))
    selection.source.expect(names)
    selection = replace(selection, screen=replace(selection.screen, names=names))
    return selection.fold(partial(_root, [each.layout for each in samples]), _merged)[0]


def _root(layouts: list[Layout], rows: Rows) -> Floats:
    root = triangular(np.vstack([layout.block(rows).x for layout in layouts]).T)
    if not np.isfinite(root).all():
        raise SlopewiseError("The data have changed since the models were fitted.")
    return root


def _merged(first: Floats, second: Floats) -> Floats:
    return triangular(np.vstack([first, second]))


def _reproduces(smaller: Fit, larger: Fit, weights: Floats) -> bool:
    """Whether the rows just read agree with those fitted."""
    own = solve(smaller.compressed)
    residuals = larger.compressed @ np.append(weights @ own.values[smaller.solution.kept], -1)
    return bool(np.isclose(residuals @ residuals, own.rss, rtol=1e-7, atol=0))
