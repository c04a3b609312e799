"""Linear mixed models, fitted from sums of products alone."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.models.basis import Basis
from slopewise.models.mixed.solver.descent import Cause, Descent, MixedFailure, require_estimable
from slopewise.models.mixed.solver.design import MixedDesign, require_room
from slopewise.models.mixed.solver.elimination import EffectMatrix, Elimination
from slopewise.models.mixed.solver.estimates import MixedEstimates, estimates_at
from slopewise.models.mixed.solver.height import Height, counted
from slopewise.models.mixed.solver.pattern import Incidence, joined
from slopewise.models.mixed.solver.placed import Placed
from slopewise.models.mixed.solver.rows import MixedRows
from slopewise.models.mixed.solver.satterthwaite import SatterthwaiteBasis, sways_at
from slopewise.models.solving.least_squares import is_perfect

_NO_RESIDUAL = 1e-12
"""Where the groups leave this share of the sum of squares, only four of its digits are left."""


@frozen(eq=False)
class MixedSummary:
    """Its columns are the fixed ones in their axes, and then the residual of least squares."""

    design: MixedDesign
    products: EffectMatrix
    """Z'WZ."""
    sides: Floats
    """Z'W times each column."""
    squares: Floats
    """Among the columns. This and `counts` end in an axis of the outermost groups, or of one."""
    counts: Floats
    """The cases, and the sum of the logarithms of their weights."""

    @classmethod
    def of(cls, rows: MixedRows, *, by_group: bool = False) -> MixedSummary:
        """One pass. To weight or leave out groups it must be `by_group`, which costs more."""
        design = rows.design
        if by_group:
            design.require_outermost()
            sums = (design.fixed.solution.rank + 1) ** 2 * design.pattern.sizes[-1]
            require_room(sums, "Use fewer predictors, or a sample of the groups.")
        gather = partial(_gathered, design.pattern, design.fixed.least_squares, by_group)
        products, sides, squares, counts = rows.slabs.total(gather)
        blocks = EffectMatrix(*map(np.asarray, products))
        return cls(design, blocks, as_sides(sides), np.asarray(squares), np.asarray(counts)[0])

    def restricted(self, free: Floats, origin: Floats | None = None) -> MixedSummary:
        """The model whose fixed columns are X · free, with X · origin as a further offset."""
        old = self.design.fixed
        new, columns, shift = old.restricted(free, origin)
        mix = np.zeros((len(columns.T) + 1, len(columns) + 1))
        mix[:-1, :-1] = columns.T
        mix[-1] = np.append(old.least_squares - shift - columns @ new.least_squares, 1)
        squares = mix @ np.tensordot(mix, self.squares, 1)
        design = replace(self.design, fixed=new)
        return replace(self, design=design, sides=mix @ self.sides, squares=squares)

    def require_groups(self) -> None:
        self.design.require_outermost()
        if self.squares.shape[-1] == 1:
            raise ValueError("This needs a summary that was made by_group.")


def as_sides(parts: Sequence[Any]) -> Floats:
    """The total of `Placed.sides`, with a row of all the effects for each column."""
    return np.ascontiguousarray(joined([np.asarray(part).swapaxes(0, 1) for part in parts]))


def _gathered(pattern: Incidence, values: Floats, by_group: bool, slab: Placed) -> tuple[Any, ...]:
    residual = slab.y - np.dot(values, slab.x)
    if slab.offset is not None:
        residual -= slab.offset
    columns, cases = [*slab.x, residual], 1.0 if slab.copies is None else slab.copies
    weighted = columns if slab.weights is None else [each * slab.weights for each in columns]
    logs = 0.0 if slab.weights is None else cases * np.log(slab.weights / cases)
    if by_group:
        pool, counts = slab.pools[-1], [np.broadcast_to(own, len(slab.y)) for own in (cases, logs)]
        totals = pool.mergeable(weighted, columns), pool.mergeable([np.ones(len(slab.y))], counts)
    else:
        squares = np.empty((len(columns), len(columns), 1))
        squares[:-1, :-1, 0] = np.dot(slab.weighted(slab.x), slab.x.T)
        squares[:-1, -1, 0] = squares[-1, :-1, 0] = np.dot(slab.x, weighted[-1])
        squares[-1, -1] = np.dot(residual, weighted[-1])
        count = len(slab.y) if slab.copies is None else slab.copies.sum()
        totals = squares, np.array([[[count], [np.sum(logs)]]])
    return slab.products(pattern, slab.weights), slab.sides(weighted), *totals


def fit_linear(
    summary: MixedSummary,
    *,
    reml: bool = True,
    start: MixedEstimates | None = None,
    copies: Floats | None = None,
    quick: bool = False,
) -> MixedEstimates:
    """Fit by REML or maximum likelihood, from the variances of `start` if there is one.

    `copies` says how many separate groups each outermost group stands for: 0 leaves it out. The
    fixed and the terms' `variance` are still over the original rows. A `quick` fit takes the
    maximum that is nearest, has no df, and cannot tell whether it is `identified`.
    """
    design, fixed = summary.design, summary.design.fixed
    design.require_enough_rows(spare=True)
    if is_perfect(fixed.compressed, fixed.solution):
        raise MixedFailure("no residual")
    criterion, axes = _Profiled(summary, reml, copies), design.random
    root = axes.root(start.relative_roots) if start else None
    bottom = Descent(criterion).run(np.empty(0), root, np.sqrt(design.cases / axes.sizes), quick)
    height, solution = bottom.height, fixed.solution
    parts = (
        solution.inverse @ (fixed.least_squares + height.values),
        solution.kept,
        solution.null_space,
        solution.inverse @ np.linalg.inv(height.information).T,
        height.sigma,
    )
    basis = (
        Basis(*parts, math.nan)
        if quick
        else SatterthwaiteBasis(*parts, height.df, sways=sways_at(bottom))
    )
    return estimates_at(design, axes, bottom, basis)


class _Profiled:
    """The deviance of the variances, at the coefficients and sigma that are best for them."""

    def __init__(self, summary: MixedSummary, reml: bool, copies: Floats | None) -> None:
        design = summary.design
        self.summary, self.reml = summary, reml
        self.axes, self.copies = design.random, design.copied(copies)
        each = np.ones(summary.squares.shape[-1]) if copies is None else copies
        if copies is not None:
            summary.require_groups()
        self.squares, (self.cases, logs) = summary.squares @ each, summary.counts @ each
        if copies is not None:
            require_estimable(self.squares[:-1, :-1])
        self.df = self.cases - reml * design.fixed.solution.rank
        self.constant = reml * design.fixed.log_determinant - logs

    def height(self, values: Floats, root: Floats, near: Height | None, curved: bool) -> Height:
        pattern, df, copies = self.axes.pattern, self.df, self.copies
        scales, pull = self.axes.scales(root)
        system = Elimination(pattern, self.summary.products, scales)
        sides = pattern.times(scales.T, self.summary.sides)
        solved = system.solve(sides)
        factor = np.linalg.cholesky(self.squares - np.dot(counted(sides, copies), solved.T))
        inverse, pivots = np.linalg.inv(factor), factor.diagonal()
        whitened = np.dot(inverse, solved)
        fixed, modes = whitened[:-1], math.sqrt(df) * whitened[-1:]
        sigma = pivots[-1] / math.sqrt(df)
        deviance = system.log_determinant(copies) + df * (1 + math.log(2 * math.pi * sigma**2))
        expected = system.resolved(copies)
        if self.reml:
            deviance += 2 * np.log(pivots[:-1]).sum()
            expected -= pattern.moments(counted(fixed, copies), fixed)
        # Taking out the groups cancels this much of each column's sum of squares.
        cancelled = self.squares.diagonal() / pivots**2
        largest = max(cancelled.max(), np.abs(root).max() ** 2)
        return Height(
            values=-inverse[-1, :-1] * pivots[-1],
            root=root,
            deviance=deviance + self.constant,
            rounding=1e-15 * (df * cancelled[-1] + largest + 10 * abs(deviance)),
            noise=1e-15 * largest,
            system=system,
            pull=pull,
            copies=copies,
            modes=modes[0],
            information=factor[:-1, :-1],
            fixed_modes=fixed,
            expected=expected,
            slopes=expected - pattern.moments(counted(modes, copies), modes),
            score=np.empty(0),
            sigma=sigma,
            df=df,
        )

    def objection(self, height: Height, move: Floats) -> Cause | None:
        left = height.df * height.sigma**2 / self.squares[-1, -1]
        return "no residual" if left < _NO_RESIDUAL else None
