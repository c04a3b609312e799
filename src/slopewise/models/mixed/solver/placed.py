"""A slab in the solver's axes, and its sums by group."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.frozen import frozen
from slopewise.models.mixed.solver.elimination import EffectMatrix
from slopewise.models.mixed.solver.pattern import Incidence
from slopewise.models.mixed.solver.pools import Columns, Pool


@frozen(eq=False)
class Placed:
    """A slab in the solver's axes, with the factors in the order of elimination."""

    x: Floats
    y: Floats
    z: list[Floats]
    pools: list[Pool]
    weights: Floats | None
    offset: Floats | None
    copies: Floats | None
    crossed: tuple[Ints, Pool] | None = None
    """For each crossed column and each row: the effect, and the entry of the first tier."""

    def weighted(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights

    def shifts(self, effects: Sequence[Floats]) -> Floats:
        """Z times the effects."""
        parts = zip(self.z, self.pools, effects, strict=True)
        return reduce(np.add, (_dots(z, pool.spread(own)) for z, pool, own in parts))

    def sides(self, weighted: Columns) -> tuple[Any, ...]:
        """Z' times some columns, for each factor."""
        pairs = zip(self.z, self.pools, strict=True)
        return tuple(pool.mergeable(z, weighted) for z, pool in pairs)

    def products(self, pattern: Incidence, weights: Floats | None) -> tuple[Any, Floats, Floats]:
        """Z'WZ, as the parts of a `EffectMatrix`."""
        inner = stacked(self.z[: pattern.depth])
        weighted = inner if weights is None else inner * weights
        chain = self.pools[0].mergeable(weighted, inner)
        if not self.crossed:
            return chain, np.empty((len(inner), 0)), np.empty((0, 0))
        (effects, entries), outer = self.crossed, stacked(self.z[pattern.depth :])
        across = np.array([entries.sums((row * outer).ravel()) for row in weighted])
        weighted, size = outer if weights is None else outer * weights, pattern.crossed.effects
        cells = (
            np.bincount((effect * size + effects).ravel(), (row * outer).ravel(), size**2)
            for effect, row in zip(effects, weighted, strict=True)
        )
        return chain, across, reduce(np.add, cells).reshape(size, size).astype(float, copy=False)

    def variances(self, pattern: Incidence, covariances: EffectMatrix) -> Floats:
        """The variance of each row's shift."""
        inner, pool = stacked(self.z[: pattern.depth]), self.pools[0]
        found = _dots(inner, np.array([_dots(inner, pool.spread(c)) for c in covariances.chain]))
        if self.crossed:
            (effects, entries), outer = self.crossed, stacked(self.z[pattern.depth :])
            for z, row in zip(inner, covariances.across, strict=True):
                found += 2 * z * _dots(outer, entries.spread(row).reshape(outer.shape))
            for z, effect in zip(outer, effects, strict=True):
                found += z * _dots(outer, covariances.crossed[effect, effects])
        return found


def stacked(parts: Sequence[Floats]) -> Floats:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _dots(left: Floats, right: Floats) -> Floats:
    dots: Floats = left[0] * right[0] if len(left) == 1 else np.einsum("in,in->n", left, right)
    return dots
