"""What a model with groups knows of each of them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.frozen import frozen
from slopewise.formula.design import Column, RandomPart
from slopewise.formula.encode import encode
from slopewise.formula.evaluate import Scope


@frozen
class PartEffects:
    part: RandomPart
    values: Floats
    """By column and group."""
    uncertainty: Floats | None = None
    """The covariance of each group's values, with the groups last, if that is known."""
    covariance: Floats | None = None
    """Among groups, which is all that is known of a new one. Absorbed effects have none."""
    shares: Floats | None = None
    """How the values fall as each coefficient rises, by column, coefficient and group."""


@frozen
class GroupEffects:
    parts: Sequence[PartEffects]
    find_sets: Callable[[], Sequence[Ints]] | None = None
    """For absorbed effects: which set each group is in, where no row links one set to another."""

    @property
    def columns(self) -> Iterator[Column]:
        return (column for each in self.parts for column in each.part.columns)

    def shift(self, scope: Scope, size: int) -> Floats:
        """What their groups add to the etas of rows that were fitted."""
        total = np.zeros(size)
        for each in self.parts:
            own = each.values.take(scope.groups(each.part.grouping), axis=1)
            total += (own * encode(each.part.columns, scope, size)).sum(axis=0)
        return total

    def share_of(self, scope: Scope, x: Floats, named: Collection[str]) -> Floats:
        """The part of each row's columns for which its group's own effects would make up."""
        taken = np.zeros_like(x)
        for each in self.parts:
            part = each.part
            if each.shares is not None and part.grouping.name in named:
                codes, z = scope.groups(part.grouping), encode(part.columns, scope, x.shape[1])
                taken += np.einsum("qpn,qn->pn", each.shares[..., codes], z * (codes >= 0))
        return taken

    def of_new_rows(
        self, scope: Scope, size: int, named: Collection[str]
    ) -> tuple[Floats, Floats, Floats, Flags]:
        """The shift and its variance, the variance among groups not known, and which are new.

        Only the groupings that are `named` are looked up. The others are at their average.
        """
        (shift, variance, among), new = np.zeros((3, size)), np.zeros(size, bool)
        for each in self.parts:
            grouping, z = each.part.grouping, encode(each.part.columns, scope, size)
            codes = scope.groups(grouping) if grouping.name in named else np.full(size, -1)
            known = codes >= 0
            new |= ~known & (grouping.name in named)
            shift += known * (each.values.take(codes, axis=1) * z).sum(axis=0)
            if each.uncertainty is None or each.covariance is None:
                variance[:] = np.nan if grouping.name in named else variance
                continue
            variance += known * np.einsum("ijn,in,jn->n", each.uncertainty[..., codes], z, z)
            among += ~known * np.einsum("ij,in,jn->n", each.covariance, z, z)
        return shift, variance, among, new
