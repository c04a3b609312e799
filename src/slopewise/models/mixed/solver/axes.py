"""The coordinates that the solver works in, where no column is badly scaled or far off centre."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.models.likelihood.point import factorised
from slopewise.models.mixed.solver.pattern import Incidence, spans
from slopewise.models.solving.solve import Solution, solve

_LEAST_SCALE = 3e-6
"""Keeps Λ invertible. It adds 1e-11 a group to the deviance, and leaves I - M⁻¹ five digits."""


@frozen(eq=False)
class FixedAxes:
    """Orthonormal combinations of the fixed columns."""

    compressed: Floats
    """As `Fit.compressed`."""

    @cached_property
    def solution(self) -> Solution:
        return solve(self.compressed)

    @cached_property
    def coordinates(self) -> Floats:
        """Turns coefficients into those of the combinations. `solution.inverse` turns them back."""
        columns = self.compressed[:, :-1]
        return (columns @ self.solution.inverse).T @ columns

    @property
    def least_squares(self) -> Floats:
        return self.solution.effects[self.solution.kept]

    @cached_property
    def log_determinant(self) -> float:
        """Of X'WX."""
        solution = self.solution
        return -2 * float(np.log(np.abs(solution.inverse[solution.kept].diagonal())).sum())

    def restricted(self, free: Floats, origin: Floats | None) -> tuple[FixedAxes, Floats, Floats]:
        """The axes of X · free, with X · origin as an offset, and both in the present axes."""
        origin = np.zeros(len(free)) if origin is None else origin
        columns, response = self.compressed[:, :-1], self.compressed[:, -1]
        axes = FixedAxes(np.column_stack([columns @ free, response - columns @ origin]))
        return axes, self.coordinates @ free @ axes.solution.inverse, self.coordinates @ origin


@frozen(eq=False)
class TermAxes:
    """Orthonormal combinations of a term's columns. Its covariance is free in any such."""

    factor: int
    loading: Floats
    """The combinations, in those of all the factor's columns."""
    back: Floats
    """Turns effects of the combinations into those of the term's own columns."""
    forth: Floats

    @classmethod
    def of(cls, factor: int, columns: Floats, whitened: Floats) -> TermAxes:
        """From compressed rows of the term's columns, and of the factor's combinations."""
        squares = float(whitened[:, 0] @ whitened[:, 0])
        back = factorised(columns).inverse * math.sqrt(squares)
        own = (columns @ back).T / squares
        return cls(factor, (own @ whitened).T, back, own @ columns)


@frozen(eq=False)
class RandomAxes:
    """The variances are a `root`: a matrix with a block on the diagonal for each term.

    Its unit is the error with which an average group's own rows would estimate its effect.
    """

    pattern: Incidence
    terms: tuple[TermAxes, ...]
    unit: float = 1.0

    @cached_property
    def blocks(self) -> list[slice]:
        return spans([term.back.shape[1] for term in self.terms])

    @cached_property
    def loading(self) -> Floats:
        loading = np.zeros((sum(self.pattern.widths), self.blocks[-1].stop))
        for term, block in zip(self.terms, self.blocks, strict=True):
            loading[self.pattern.blocks[term.factor], block] = self.unit * term.loading
        return loading

    @cached_property
    def sizes(self) -> Floats:
        """The number of groups, for each row of a root."""
        sizes = [float(self.pattern.sizes[term.factor]) for term in self.terms]
        return np.repeat(sizes, [block.stop - block.start for block in self.blocks])

    def scales(self, root: Floats) -> tuple[Floats, Floats]:
        """Λ, and the matrix that turns a root into a multiple of Λ."""
        loaded = self.loading @ root
        scales, inverse = np.zeros((2, len(loaded), len(loaded)))
        for block in self.pattern.blocks:
            # With orthogonal columns, a small variance keeps its digits beside a large one.
            axes, lengths, _ = np.linalg.svd(loaded[block], full_matrices=False)
            lengths = np.maximum(lengths, _LEAST_SCALE * self.unit)
            scales[block, block], inverse[block, block] = axes * lengths, (axes / lengths).T
        return scales, inverse @ self.loading

    def root(self, roots: Sequence[Floats]) -> Floats:
        """From a root of each term's covariance, in its own columns and relative to sigma."""
        whole = np.zeros((len(self.sizes),) * 2)
        for term, block, root in zip(self.terms, self.blocks, roots, strict=True):
            axes, lengths, _ = np.linalg.svd(term.forth @ root / self.unit, full_matrices=False)
            whole[block, block][:, : len(lengths)] = axes * lengths
        return whole

    def in_units(self, unit: float) -> RandomAxes:
        return replace(self, unit=unit)
