"""Absorbed effects as a kind of model.

It is the linear model of what the effects leave of each column, with the grand means put back. So
tests, errors and checks are those of the model with a dummy for every level (Frisch-Waugh-Lovell).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress
from typing import Self

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, listed, quoted
from slopewise.core.frozen import frozen
from slopewise.core.groups import GroupKeys
from slopewise.core.moments import Moments, Products
from slopewise.core.rows import Selection
from slopewise.formula.design import RandomPart
from slopewise.formula.learned.groupings import Grouping, nested
from slopewise.models.absorbed.links import linked_sets
from slopewise.models.absorbed.projection import Projection, projected
from slopewise.models.basis import Basis
from slopewise.models.criteria import adjusted
from slopewise.models.distribution import Distribution
from slopewise.models.fit import Fit
from slopewise.models.fitting import fit_sample
from slopewise.models.linear.kind import LinearFit
from slopewise.models.passes.effects import GroupEffects, PartEffects
from slopewise.models.passes.first_pass import FirstPass
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.robust.pinning import pinned_by_clusters
from slopewise.models.specification import Specification

_NOTHING_LEFT, _ENOUGH_LEFT = 1e-14, 1e-4
"""Shares of a sum of squares. Below the second, subtracting cross-products loses digits."""
_FEW_ROWS, _THIN = 100_000, 0.5
"""With more rows, only scores that vary little are worth a search for what one cluster decides."""


def kind_around(kind: type[Fit]) -> type[Fit]:
    if kind is not LinearFit:
        raise SlopewiseError(
            f"Absorbed effects are for linear models. In the {kind.title} model, add the groups "
            "with factor(), or as a random term such as (1 | id)."
        )
    return AbsorbedFit


class FittedWithin(FittedSlab):
    """Leverage counts the effects: exactly for one factor, and nearly for several."""

    def __init__(
        self, slab: Slab, distribution: Distribution, basis: Basis, drawn: Sequence[PartEffects]
    ) -> None:
        super().__init__(slab, distribution, basis)
        assert isinstance(slab.layout.absorb, Projection)
        self.projection, self.drawn = slab.layout.absorb, drawn

    def of(self, slab: Slab) -> FittedWithin:
        return FittedWithin(slab, self.distribution, self.basis, self.drawn)

    @property
    def whitened_scores(self) -> Floats:
        """Effects that were `drawn` with their clusters are part of the error of the mean.

        Residuals add up to zero in such a group, so they alone would leave the mean no error.
        """
        scores, slab = super().whitened_scores, self.slab
        for each in self.drawn:
            effects = each.values[0].take(slab.scope.groups(each.part.grouping))
            scores[0] += slab.weighted(effects * self.basis.whitening[0, 0])
        return scores

    @property
    def leverage(self) -> Floats:
        own, leverage = self.projection, super().leverage
        for grouping, weights in zip(own.groupings, own.weights, strict=True):
            share = 1 / weights.take(self.slab.scope.groups(grouping)) - 1 / weights.sum()
            leverage += (
                (1 - leverage * (grouping is not own.groupings[0])) * share * self.case_weights
            )
        return leverage

    def squared_pull(self, leverage: Floats) -> Floats:
        """On the slopes alone."""
        return self.pearson**2 * super().leverage


@frozen(eq=False)
class AbsorbedFit(LinearFit):
    structure, share_name, errors_of_betas = "absorbed", "within_r_squared", "HC1"
    offers = LinearFit.offers - {"single cases", "resampled rows", "random terms"} | {
        "group effects"
    }

    whole: Moments | None = None
    levels: tuple[int, ...] = ()
    """How many each factor has, from the largest."""
    in_clusters: tuple[bool, ...] = ()
    """Which of them are nested in the clusters."""

    @classmethod
    def fitted(cls, specification: Specification, sample: Sample, first: FirstPass) -> Self:
        design, raw = sample.layout.design, first.products
        names = listed(design.groupings)
        if specification.se in ("HC2", "HC3") and len(design.groupings) > 1:
            raise SlopewiseError(
                f"{specification.se} errors need each row's leverage, which several absorbed "
                "factors hide. Use se='HC1' (--se HC1), or cluster= (--cluster)."
            )
        squares = raw.centred.diagonal()
        projection, between = projected(sample, raw.means, np.where(squares > 0, squares, np.inf))
        within = replace(raw, centred=raw.centred - between)
        sizes = np.sqrt(np.where(squares > 0, squares, np.inf))
        if np.linalg.eigvalsh(within.centred / np.outer(sizes, sizes)).min() < _ENOUGH_LEFT:
            within = _absorbing(sample, projection).fold(_products, Products.merge, lean=True)
        gone = within.centred.diagonal() <= _NOTHING_LEFT * squares
        gone |= squares == 0
        if gone[-1]:
            raise SlopewiseError(
                f"The effects of {names} leave nothing of {quoted(design.outcome.name)} to explain."
            )
        within.centred[gone] = within.centred[:, gone] = 0
        sample = _absorbing(sample, replace(projection, gone=gone[:-1]))
        fit = super().fitted(specification, sample, replace(first, products=within))
        levels = tuple(int(np.count_nonzero(weights)) for weights in projection.weights)
        inside = _in_clusters(projection.groupings, specification.cluster, sample.selection)
        fit = replace(fit, whole=raw.moments(), levels=levels, in_clusters=inside)
        if fit.df_residual <= 0:
            raise SlopewiseError(
                f"The effects of {names} and the slopes number {fit.n - fit.df_residual:,.0f}, "
                f"and there are only {fit.n:,.0f} rows. Absorb fewer factors."
            )
        return replace(
            fit,
            basis=replace(fit.basis, meat=fit.sigma, df_residual=fit.df_residual, lists_df=True),
        )

    @property
    def absorbed_count(self) -> int:
        """As in fixest, each factor repeats the intercept and nothing else."""
        return sum(self.levels) - len(self.levels)

    @property
    def df_residual(self) -> float:
        return self.n - self.basis.rank - self.absorbed_count

    @property
    def parameter_count(self) -> int:
        return super().parameter_count + self.absorbed_count

    @property
    def total_moments(self) -> Moments | None:
        return self.whole

    @property
    def _projection(self) -> Projection:
        found = self.rows("its effects").layout.absorb
        assert isinstance(found, Projection)
        return found

    @property
    def viewer(self) -> Callable[[Slab], FittedSlab]:
        drawn = list(compress(self.effects.parts, self.in_clusters))
        return partial(FittedWithin, distribution=self.distribution, basis=self.basis, drawn=drawn)

    @cached_property
    def effects(self) -> GroupEffects:
        own, weights = self._projection, np.append(-self.basis.values[1:], 1)
        parts = []
        for grouping, totals, effects in zip(own.groupings, own.weights, own.effects, strict=True):
            centred = effects - np.average(effects, 1, totals, keepdims=True)
            shares = np.vstack([np.zeros_like(totals), centred[:-1]])
            part = RandomPart(grouping, self.design.columns[:1])
            parts.append(PartEffects(part, (weights @ centred)[None], shares=shares[None]))
        rows = self.rows("its effects").selection
        return GroupEffects(parts, partial(linked_sets, rows, own.groupings) if parts[1:] else None)

    @property
    def cluster_df(self) -> float:
        """A factor that is nested in the clusters costs nothing, since they allow for it."""
        return self.df_residual + sum(size - 1 for size in compress(self.levels, self.in_clusters))

    def hidden_pins(self, cluster: str, least: float) -> list[Floats]:
        """A year's effect spreads a treatment of one firm thinly over the others' rows."""
        if self.size > _FEW_ROWS and least > _THIN:
            return []
        plain = fit_sample(
            replace(self.specification, se="classical", cluster=()),
            self.rows("clusters").with_design(replace(self.design, absorbed=())),
        )
        moves = self.information_root @ plain.basis.whitening @ pinned_by_clusters(plain, cluster)
        # The mean of the groups is no one cluster's, and nor is a column that they absorb.
        slopes = self.information_root @ self.basis.whitening[:, 1:]
        axes, sizes, _ = np.linalg.svd(slopes.T @ moves, full_matrices=False)
        return [np.pad(axes[:, sizes > 1e-6], ((1, 0), (0, 0)))]

    def statistics(self, unit: float) -> dict[str, float]:
        assert self.whole is not None
        own = super().statistics(unit)
        share = 1 - self.deviance / float(self.whole.root[:, -1] @ self.whole.root[:, -1])
        return own | {
            "r_squared": share,
            "adj_r_squared": float(adjusted(share, self.n - 1, self.df_residual)),
            self.share_name: own["r_squared"],
        }


def _in_clusters(
    groupings: Sequence[Grouping], clusters: Sequence[str], rows: Selection
) -> tuple[bool, ...]:
    inside = {each for each in groupings if {*each.variables} & {*clusters}}
    counts = {each.variables[0]: len(each) for each in groupings if len(each.variables) == 1}
    if pairs := [
        (each, GroupKeys(name))
        for each in groupings
        for name in clusters
        if each not in inside and len(each) >= counts.get(name, 0)
    ]:
        inside |= {each for each, _ in compress(pairs, nested(rows, pairs))}
    return tuple(each in inside for each in groupings)


def _absorbing(sample: Sample, projection: Projection) -> Sample:
    return replace(sample, layout=replace(sample.layout, absorb=projection))


def _products(slab: Slab) -> Products:
    return slab.products([slab.response], slab.weights, last_use=True)
