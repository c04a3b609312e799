"""A slab with what a mixed model says of its rows, each in its own groups."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.groups import SumsByCode
from slopewise.formula.design import RandomPart
from slopewise.formula.encode import encode
from slopewise.models.basis import Basis
from slopewise.models.distribution import Distribution
from slopewise.models.mixed.contract import PartEstimates
from slopewise.models.passes.effects import GroupEffects, PartEffects
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.merging import merged
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab


class FittedMixed(FittedSlab):
    """With several factors, leverage takes the other factors' effects as known."""

    def __init__(
        self,
        slab: Slab,
        distribution: Distribution,
        basis: Basis,
        effects: GroupEffects,
        scale: float,
    ) -> None:
        super().__init__(slab, distribution, basis)
        self.effects, self.scale, self._typical = effects, scale, self.eta
        self.eta = self.eta + effects.shift(slab.scope, slab.size)

    def of(self, slab: Slab) -> FittedMixed:
        return FittedMixed(slab, self.distribution, self.basis, self.effects, self.scale)

    @property
    def typical(self) -> Floats:
        return self._typical

    @cached_property
    def _named(self) -> list[str]:
        return [each.part.grouping.name for each in self.effects.parts]

    @property
    def whitened(self) -> Floats:
        """What the groups' effects leave of the columns, which is all that moves a coefficient."""
        if self._whitened is None:
            x = self.slab.x
            own = x - self.effects.share_of(self.slab.scope, x, self._named)
            self._whitened = self.basis.whitening.T @ own
        return self._whitened

    @property
    def leverage(self) -> Floats:
        slab, per = self.slab, self.case_weights / self.scale
        each = [self.effects.of_new_rows(slab.scope, slab.size, [n])[1] * per for n in self._named]
        # Several factors share a row between them, so the largest leverage is only a lower bound.
        found: Floats = np.max(each, axis=0) if each[1:] else each[0] + super().leverage
        return np.minimum(found, 0.99)

    def squared_pull(self, leverage: Floats) -> Floats:
        """On the coefficients alone."""
        return self.pearson**2 * super().leverage


def by_grouping(parts: Sequence[PartEstimates]) -> GroupEffects:
    """The effects with all of one factor's terms as one part, from the factor with most groups."""
    joined = []
    for grouping in sorted({each.part.grouping: None for each in parts}, key=len, reverse=True):
        own = [each for each in parts if each.part.grouping is grouping]
        columns = tuple(column for each in own for column in each.part.columns)
        covariance, start = np.zeros((len(columns),) * 2), 0
        for each in own:
            span = slice(start, start := start + len(each.covariance))
            covariance[span, span] = each.covariance
        modes = np.vstack([each.modes for each in own])
        joined.append(PartEffects(RandomPart(grouping, columns), modes, None, covariance))
    return GroupEffects(joined)


def with_uncertainty(sample: Sample, view: partial[FittedMixed]) -> GroupEffects:
    """One pass finds what each group's rows say of its effects."""
    effects, scale = view.keywords["effects"], view.keywords["scale"]
    sums, parts = sample.fold(partial(_products, view), merged), list[PartEffects]()
    for each, found in zip(effects.parts, sums, strict=True):
        width = len(each.values)
        table = found.totals().T.reshape(len(each.part.grouping), width, -1) / scale
        # This is (Σ⁻¹ + Z'WZ)⁻¹, written so that Σ may be singular.
        spread = np.linalg.solve(
            np.eye(width) + each.covariance @ table[..., :width], each.covariance[None]
        )
        shares = None if parts else np.moveaxis(spread @ table[..., width:], 0, -1)
        parts.append(replace(each, uncertainty=np.moveaxis(spread, 0, -1), shares=shares))
    return GroupEffects(parts)


def _products(view: partial[FittedMixed], slab: Slab) -> tuple[SumsByCode, ...]:
    fitted, sums = view(slab), list[SumsByCode]()
    for each in fitted.effects.parts:
        grouping, z = each.part.grouping, encode(each.part.columns, slab.scope, slab.size)
        products = (z * fitted.working_weights)[:, None] * (z if sums else np.vstack([z, slab.x]))
        sums.append(
            SumsByCode.of(
                slab.scope.groups(grouping), products.reshape(-1, slab.size), len(grouping)
            )
        )
    return tuple(sums)
