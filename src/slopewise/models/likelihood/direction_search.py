"""Find a direction in which the likelihood rises for ever, by a linear programme.

A row counts as x if its outcome is above zero, and as -x if it is below the ceiling. There is no
maximum just when some direction d has d·x ≥ 0 for all of these, and > 0 for one. The programme
sees only a few rows. Each pass adds rows that its answer fails on, until there are none.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import add

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csc_array

from slopewise.core.arrays import Floats
from slopewise.core.estimates import row_norms
from slopewise.core.frozen import frozen
from slopewise.core.moments import triangular
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab

_TIE, _CLEAR = 1e-9, 1e-7
"""Margins of rows of unit length: a smaller one is a tie, and a larger one is surely not."""
_MOST_ROUNDS = 200


class Search:
    """Keeps the rows that have mattered so far, since most matter again for fewer columns."""

    def __init__(self, sample: Sample, careful: bool) -> None:
        own = sample.categories
        self.sample, self.careful = sample, careful or own is not None
        self.columns = own.columns if own else np.arange(len(sample.layout.design.columns))
        """The design's column that each parameter multiplies."""
        self.most = 200 + 2 * len(self.columns)
        self.signed = own.signed if own else partial(_signed, sample.distribution.ceiling)
        spaced = partial(_spaced_rows, self.signed, self.most)
        self.rows = sample.fold(spaced, partial(_thinned, self.most))
        self.typical = self.rows * np.where(self.rows[:, :1] < 0, -1, 1)
        """Some rows with their signs undone, where there is an intercept to show them."""

    def direction(self, free: Floats, complete: bool = False) -> Floats | None:
        """A separating combination of the columns of `free`: if `complete`, one with no ties."""
        if not free.shape[1]:
            return None
        basis, signed = self._basis(free), self.signed
        total = self.sample.fold(lambda slab: _rescaled(signed(slab), basis)[0].sum(axis=0), add)
        for _ in range(_MOST_ROUNDS):
            found = _solved(*_rescaled(self.rows, basis), None if complete else total)
            if found is None:
                return None
            verdict = self.sample.fold(
                partial(_verdict, signed, basis, found, complete, self.most), _Verdict.merge
            )
            if not len(verdict.failures):
                return basis @ found if verdict.separated else None
            rows = np.unique(np.vstack([self.rows, verdict.failures]), axis=0)
            if np.array_equal(rows, self.rows):
                break
            self.rows = rows
        return None

    def _basis(self, free: Floats) -> Floats:
        """Combinations of like size in typical rows, so that no outlier sets the tolerances."""
        basis, signed = free.copy(), self.signed
        if self.sample.layout.design.intercept and not free[1:, 0].any():
            basis[0, 1:] -= np.median(self.typical @ free[:, 1:], axis=0)
        sizes = np.abs(self.typical @ basis).T
        basis /= [np.median(size[size > 0]) if size.any() else 1.0 for size in sizes]
        if self.careful:
            root = self.sample.fold(
                lambda slab: triangular(_rescaled(signed(slab), basis)[0]),
                lambda first, second: triangular(np.vstack([first, second])),
            )
            return basis @ np.linalg.pinv(root, rtol=1e-15)
        return basis


def _signed(ceiling: float, slab: Slab) -> Floats:
    x = slab.x.T
    return np.vstack([x[slab.y > 0], -x[slab.y < ceiling]])


def _rescaled(signed: Floats, basis: Floats) -> tuple[Floats, Floats]:
    """Rows of unit length in a basis, and the most that rounding can add to their margins."""
    # A basis that only centres and scales is nearly all zeros.
    rows = signed @ (csc_array(basis) if np.count_nonzero(basis) < basis.size / 20 else basis)
    lengths = np.maximum(row_norms(rows), 1e-300)
    return rows / lengths[:, None], np.abs(signed) @ np.abs(basis).sum(axis=1) * 4e-16 / lengths


def _spaced(most: int, rows: Floats) -> Floats:
    return rows[:: len(rows) // most + 1].copy()


def _spaced_rows(signed: Callable[[Slab], Floats], most: int, slab: Slab) -> Floats:
    return _spaced(most, signed(slab))


def _thinned(most: int, first: Floats, second: Floats) -> Floats:
    return _spaced(2 * most, np.vstack([first, second]))


def _solved(rows: Floats, rounding: Floats, total: Floats | None) -> Floats | None:
    """The direction with the largest total margin or, given no total, the largest least margin."""
    width, objective = rows.shape[1], total
    if objective is None:
        rows = np.column_stack([rows, -np.ones(len(rows))])
        objective = np.eye(1, width + 1, width)[0]
    result = linprog(
        -objective,
        A_ub=-rows,
        b_ub=-3 * rounding if total is None else rounding,
        bounds=(-1, 1),
        options={"primal_feasibility_tolerance": _TIE / 10},
    )
    # The directions form a cone, so any real one is stretched to the bounds.
    if result.x is None or objective @ result.x < _CLEAR or np.abs(result.x).max() < 0.5:
        return None
    found: Floats = result.x[:width]
    return found


@frozen
class _Verdict:
    most: int
    separated: bool
    failures: Floats
    margins: Floats

    def merge(self, other: _Verdict) -> _Verdict:
        failures = np.vstack([self.failures, other.failures])
        margins = np.append(self.margins, other.margins)
        return _Verdict(self.most, self.separated or other.separated, failures, margins).trimmed()

    def trimmed(self) -> _Verdict:
        """The worst failures, and a spread of the rest, which may fail for other reasons."""
        order = np.unique(self.margins, return_index=True)[1]
        kept = np.append(order[: self.most], order[self.most :: len(order) // self.most + 1])
        return replace(self, failures=self.failures[kept], margins=self.margins[kept])


def _verdict(
    sign: Callable[[Slab], Floats],
    basis: Floats,
    found: Floats,
    complete: bool,
    most: int,
    slab: Slab,
) -> _Verdict:
    signed = sign(slab)
    rows, rounding = _rescaled(signed, basis)
    margins = rows @ found
    failed = margins < (_TIE if complete else -_TIE - 3 * rounding)
    separated = bool((margins > _CLEAR + 100 * rounding).any())
    return _Verdict(most, separated, signed[failed], margins[failed]).trimmed()
