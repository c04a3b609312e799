"""Each column's effects for the levels of the absorbed factors.

The largest factor is eliminated exactly. What it leaves of the others' equations is solved by
conjugate gradients, which need only a sparse table of how the factors cross.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial, reduce
from operator import iadd
from typing import Any

import numpy as np

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.errors import SlopewiseError, listed
from slopewise.core.frozen import frozen
from slopewise.core.groups import SumsByCode
from slopewise.core.threads import fold_in_threads, thread_count
from slopewise.formula.evaluate import Scope
from slopewise.formula.learned.groupings import Grouping
from slopewise.models.passes.merging import merged
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab

_MOST_STEPS = 20_000
_LEFT = 1e-19
"""The share of a column's sum of squares that its effects may leave unclaimed."""


@frozen
class Projection:
    """The arrays have a row for each column but the intercept, and then one for the response."""

    groupings: Sequence[Grouping]
    weights: Sequence[Floats]
    effects: Sequence[Floats]
    """They are measured from `means`, so that taking them out leaves those as they are."""
    means: Floats
    gone: Flags
    """The columns of which the effects leave nothing."""

    def __call__(self, scope: Scope, columns: Floats) -> Floats:
        pairs = zip(self.groupings, self._by_level, strict=True)
        total = reduce(iadd, (own.take(scope.groups(each), axis=0) for each, own in pairs)).T
        columns -= total[:-1]
        columns[self.gone] = self.means[:-1][self.gone, None]
        return np.ascontiguousarray(total[-1])

    @cached_property
    def _by_level(self) -> list[Floats]:
        """So that one trip to memory fetches all of a level's effects."""
        return [np.ascontiguousarray(each.T) for each in self.effects]


def projected(sample: Sample, means: Floats, squares: Floats) -> tuple[Projection, Floats]:
    """With the cross-products that the effects account for. `squares` are the columns' own."""
    groupings = sorted(sample.layout.design.groupings.values(), key=len, reverse=True)
    sums, crossings = sample.fold(partial(_sums, groupings, means), merged, lean=True)
    tables = [each.totals() for each in sums]
    weights, tables = [table[0] for table in tables], [table[1:] for table in tables]
    # A refit may have lost every row of a group.
    inverses = [1 / np.where(own > 0, own, np.inf) for own in weights]
    effects = [tables[0] * inverses[0]]
    if crossings:
        system = _System.of(groupings, crossings, inverses)
        right = np.hstack(tables[1:]).T - system.crossed.T @ effects[0].T
        parts = np.array_split(np.arange(len(means)), min(thread_count(), len(means)))
        solved = fold_in_threads(
            parts, lambda own: [system.solved(right[:, own], squares[own])], list.__add__
        )
        first, others = (np.hstack(each).T for each in zip(*solved, strict=True))
        ends = np.cumsum([len(each) for each in groupings[1:-1]], dtype=int)
        effects = [effects[0] - first, *np.split(others, ends, axis=1)]
    effects = [np.ascontiguousarray(each) for each in effects]
    between = sum(table @ own.T for table, own in zip(tables, effects, strict=True))
    gone = np.zeros(len(means) - 1, bool)
    return Projection(groupings, weights, effects, means, gone), (
        between + np.transpose(between)
    ) / 2


_Crossing = tuple[Ints, Floats | None]


def _sums(
    groupings: Sequence[Grouping], means: Floats, slab: Slab
) -> tuple[tuple[SumsByCode, ...], list[_Crossing]]:
    matrix = slab.buffer
    matrix[-1] = slab.response
    matrix[1:] -= means[:, None]
    if slab.weights is not None:
        matrix *= slab.weights
    codes = [slab.scope.groups(each) for each in groupings]
    sums = tuple(
        SumsByCode.of(own, matrix, len(g)) for own, g in zip(codes, groupings, strict=True)
    )
    return sums, [(np.array(codes, np.int32), slab.weights)] if len(codes) > 1 else []


@frozen
class _System:
    """The equations of the smaller factors' levels, end to end."""

    names: str
    crossed: Any
    """The weight that each level of the largest factor shares with each of those."""
    among: Any
    """The same among themselves."""
    first: Floats
    others: Floats
    """With `first`, one over each level's weight."""

    @classmethod
    def of(
        cls,
        groupings: Sequence[Grouping],
        crossings: Sequence[_Crossing],
        inverses: Sequence[Floats],
    ) -> _System:
        from scipy.sparse import coo_array, diags_array

        own, weighted = zip(*crossings, strict=True)
        first, *rest = np.concatenate(own, axis=1)
        weights = np.ones(len(first)) if weighted[0] is None else np.concatenate(weighted)
        starts = np.cumsum([0, *map(len, groupings[1:])]).tolist()
        rest = [codes + start for codes, start in zip(rest, starts, strict=False)]

        def table(pairs: Sequence[tuple[Ints, Ints]], height: int) -> Any:
            places = pairs[0] if len(pairs) == 1 else tuple(np.concatenate(pairs, axis=1))
            return coo_array((np.tile(weights, len(pairs)), places), (height, starts[-1]))

        others = np.concatenate(inverses[1:])
        among: Any = diags_array(1 / np.where(others > 0, others, np.inf))
        if pairs := [(a, b) for a in rest for b in rest if a is not b]:
            among = among + table(pairs, starts[-1]).tocsr()
        crossed = table([(first, codes) for codes in rest], len(groupings[0]))
        names = listed(each.name for each in groupings)
        return cls(names, crossed, among, inverses[0][:, None], others[:, None])

    def solved(self, right: Floats, squares: Floats) -> tuple[Floats, Floats]:
        """What to take off the largest factor's group means, and the others' effects."""
        effects, taken = np.zeros_like(right), np.zeros((len(self.first), right.shape[1]))
        left, direction, before = right.copy(), np.zeros_like(right), np.ones(right.shape[1])
        transposed = self.crossed.T
        for _ in range(_MOST_STEPS):
            scaled = left * self.others
            size = np.einsum("ij,ij->j", left, scaled)
            if not (going := size > _LEFT * squares).any():
                return taken, effects
            direction, before = (
                (scaled + direction * size / before) * going,
                np.where(going, size, 1),
            )
            shared = self.first * (self.crossed @ direction)
            image = self.among @ direction - transposed @ shared
            bend = np.einsum("ij,ij->j", direction, image)
            step = size / np.where(bend > 0, bend, np.inf)
            effects += step * direction
            taken += step * shared
            left -= step * image
        raise SlopewiseError(
            f"The effects of {self.names} did not converge, because very few rows link their "
            "groups. Absorb fewer factors, or keep only the well-connected part of the data."
        )
