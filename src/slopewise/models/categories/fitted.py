"""A slab with what a model of categories says of its rows."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.models.basis import Basis
from slopewise.models.binomial.kind import Binomial
from slopewise.models.categories.contract import Categories
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.slabs import Slab

_TINY = 1e-200


class FittedCategories(FittedSlab):
    """`score` and `working_weights` are those of the etas that `basis` moves, the rest held."""

    def __init__(
        self, slab: Slab, categories: Categories, parameters: Basis, basis: Basis, moved: Floats
    ) -> None:
        super().__init__(slab, Binomial(), basis)
        self.categories, self.parameters, self.moved = categories, parameters, moved

    def of(self, slab: Slab) -> FittedCategories:
        return FittedCategories(slab, self.categories, self.parameters, self.basis, self.moved)

    @cached_property
    def etas(self) -> Floats:
        return self.slab.eta(self.parameters.values[self.categories.layout])

    @cached_property
    def _rowwise(self) -> tuple[Floats, Floats]:
        return self.categories.rowwise(self.etas, self.slab.y)

    @property
    def fitted(self) -> Floats:
        """The probability of the category that was observed."""
        return np.exp(-self._rowwise[0])

    @property
    def residual(self) -> Floats:
        return 1 - self.fitted

    @cached_property
    def responses(self) -> tuple[Floats, Floats]:
        chances = self.categories.chances(self.etas)
        return 1.0 * (self.slab.y == np.arange(len(chances))[:, None]), chances

    def against_the_rest(self, category: int) -> FittedSlab:
        """One category as the event of a logistic model."""
        happened, chance = (each[category] for each in self.responses)
        eta = self.distribution.link.of(np.clip(chance, 1e-15, 1 - 1e-15))
        slab = replace(self.slab, y=happened, offset=eta - self.explained)
        return FittedSlab(slab, self.distribution, self.basis)

    @property
    def eta_scores(self) -> Floats:
        return self.slab.weighted(self._rowwise[1])

    @property
    def score(self) -> Floats:
        return self.moved @ self.eta_scores

    @property
    def working_weights(self) -> Floats:
        own = self.moved @ self.categories.weighed(self.etas, self.slab.y, self.moved[:, None])
        return self.slab.weighted(np.maximum(own, _TINY))

    def _moves(self, directions: Floats) -> Floats:
        """How each eta of each row moves along each direction."""
        own = directions[:, self.categories.layout]
        return self.slab.times(own.reshape(-1, own.shape[-1])).reshape(*own.shape[:2], -1)

    def _along(self, directions: Floats, by_eta: Floats) -> Floats:
        """How a weighted sum of each row's etas moves along each direction."""
        rows, x = np.zeros((self.categories.size, self.slab.size)), self.slab.x
        for places, weights in zip(self.categories.layout, by_eta, strict=True):
            rows[places] += x * weights
        return directions @ rows

    def pulls(self, directions: Floats) -> Floats:
        return self._along(directions, self.eta_scores)

    @property
    def whitened_scores(self) -> Floats:
        return self.pulls(self.parameters.whitening.T)

    @property
    def pearson(self) -> Floats:
        size = np.sqrt(self._weights * np.expm1(np.minimum(self._rowwise[0], 600)))
        # Among unordered categories a miss has no direction.
        return np.copysign(size, self.score if self.moved.all() else 1)

    @property
    def _weights(self) -> Floats:
        return self.slab.for_one_case(self.slab.weighted(np.ones(self.slab.size)))

    @property
    def whitened(self) -> Floats:
        """With one set of slopes, a row stands between its two cuts, by the curvature at each."""
        if not self.moved.all():
            return super().whitened
        if self._whitened is None:
            shares = self.categories.weighed(self.etas, self.slab.y, self.moved[:, None]) + _TINY
            self._whitened = self._along(self.parameters.whitening.T, shares / shares.sum(axis=0))
        return self._whitened

    @property
    def leverage(self) -> Floats:
        """A case's share of the information, averaged over the sets of slopes."""
        if self.moved.all():
            return super().leverage
        moves = self._moves(self.parameters.whitening.T)
        shares = np.einsum(
            "rmn,rmn->n", moves, self.categories.weighed(self.etas, self.slab.y, moves)
        )
        leverage: Floats = shares * self._weights * self.moved.mean()
        return leverage

    def squared_pull(self, leverage: Floats) -> Floats:
        squares: Floats = (self.slab.for_one_case(self.whitened_scores) ** 2).sum(axis=0)
        return squares

    @property
    def misfit(self) -> Floats:
        return 2 * self._rowwise[0] * self._weights

    def errors(self, leverage: Floats, rest: Floats) -> Floats:
        steps = self.slab.for_one_case(self.whitened_scores) / rest
        moves = np.einsum("rmn,rn->mn", self._moves(self.parameters.whitening.T), steps)
        happened, found = self.responses[0], []
        for etas in (self.etas, self.etas - moves):
            chances = self.categories.chances(etas)
            own = np.maximum((happened * chances).sum(axis=0), _TINY)
            found.append([((happened - chances) ** 2).sum(axis=0), 1 - own, -np.log(own)])
        return np.array(found)
