"""A slab with what a fit says of its rows."""

from __future__ import annotations

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.models.basis import Basis
from slopewise.models.distribution import Distribution
from slopewise.models.passes.slabs import Slab


class FittedSlab:
    def __init__(self, slab: Slab, distribution: Distribution, basis: Basis) -> None:
        self.slab, self.distribution, self.basis = slab, distribution, basis
        self.explained = slab.times(basis.values)
        self.eta = self.explained if slab.offset is None else self.explained + slab.offset
        self._whitened: Floats | None = None

    @property
    def typical(self) -> Floats:
        """Eta for a typical group, where groups have random effects."""
        return self.eta

    def of(self, slab: Slab) -> FittedSlab:
        """The same fit, on other rows."""
        return FittedSlab(slab, self.distribution, self.basis)

    @property
    def fitted(self) -> Floats:
        return self.distribution.link.mean(self.eta)

    @property
    def residual(self) -> Floats:
        return self.slab.y - self.fitted

    @property
    def score(self) -> Floats:
        """Times x, this is a row's part of the estimating equation."""
        return self.slab.weighted(self.distribution.score(self.slab.y, self.eta))

    def pulls(self, directions: Floats) -> Floats:
        """Each row's score along some directions among the parameters."""
        pulls = self.slab.times(directions)
        pulls *= self.score
        return pulls

    @property
    def whitened_scores(self) -> Floats:
        return self.whitened * self.score

    @property
    def working_weights(self) -> Floats:
        return self.slab.weighted(self.distribution.information(self.eta))

    @property
    def case_weights(self) -> Floats:
        """The working weight of one case of each row."""
        return self.slab.for_one_case(self.working_weights)

    @property
    def pearson(self) -> Floats:
        """Each case's residual, on the scale where the model gives them all one variance."""
        if self.slab.weights is None and self.distribution.link.straight:
            return self.residual
        return self.slab.for_one_case(self.score) / np.sqrt(self.case_weights)

    @property
    def whitened(self) -> Floats:
        """The columns in a basis where X'WX is the identity."""
        if self._whitened is None:
            self._whitened = self.slab.times(self.basis.whitening.T)
        return self._whitened

    @property
    def leverage(self) -> Floats:
        """Of one case of each row."""
        squares: Floats = np.einsum("ji,ji->i", self.whitened, self.whitened)
        return squares * self.case_weights

    def squared_pull(self, leverage: Floats) -> Floats:
        """How far one case of each row moves the estimates, in standard errors, squared."""
        return self.pearson**2 * leverage

    @property
    def misfit(self) -> Floats:
        """One case's part of the deviance."""
        slab, own = self.slab, self.distribution
        excess = own.loss(slab.y, self.eta) - own.least_loss(slab.y)
        return slab.for_one_case(slab.weighted(2 * np.maximum(excess, 0)))

    def errors(self, leverage: Floats, rest: Floats) -> Floats:
        """Squared errors, absolute errors and losses, with each row in and then left out."""
        slab, own = self.slab, self.distribution
        eta = np.array([self.eta, self.eta - leverage / rest * self.score / self.working_weights])
        errors = slab.y - own.link.mean(eta)
        loss = own.loss(slab.y, eta) - own.unexplainable(slab.y)
        within = 0 if slab.trials is None else own.variance(slab.y)  # Among the trials of a row.
        return np.stack([errors**2 + within, np.abs(errors), loss], 1)

    @property
    def responses(self) -> tuple[Floats, Floats]:
        """The outcome and its fitted mean. With categories, each has a row for every one."""
        return self.slab.y, self.fitted
