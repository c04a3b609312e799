"""How a linear predictor relates to the outcome. Both links are canonical."""

from __future__ import annotations

import math
from typing import Protocol

import numpy as np

from slopewise.core.arrays import Floats


class Family(Protocol):
    name: str

    def mean(self, eta: Floats) -> Floats: ...

    def variance(self, eta: Floats) -> Floats:
        """The variance function, which is also the slope of `mean`."""


class Gaussian:
    name = "gaussian"

    def mean(self, eta: Floats) -> Floats:
        return eta

    def variance(self, eta: Floats) -> Floats:
        return np.ones_like(eta)


class Binomial:
    name = "binomial"
    latent_variance = math.pi**2 / 3
    certain = 300.0
    """Log-odds beyond this count as this in a fit, so that no weight underflows."""

    def mean(self, eta: Floats) -> Floats:
        mean: Floats = 1 / (1 + np.exp(np.minimum(-eta, 700)))
        return mean

    def variance(self, eta: Floats) -> Floats:
        odds: Floats = np.exp(-np.minimum(np.abs(eta), 700))
        return odds / (1 + odds) ** 2

    def loss(self, y: Floats, eta: Floats) -> Floats:
        """Minus the log-likelihood of one trial."""
        loss: Floats = np.log1p(np.exp(-np.abs(eta))) + np.maximum(eta, 0) - y * eta
        return loss

    def parts(self, y: Floats, eta: Floats) -> tuple[Floats, Floats, Floats]:
        """The loss, residual and variance from one exponential, all accurate in the tails."""
        odds = np.abs(eta)
        np.minimum(odds, self.certain, out=odds)
        np.exp(np.negative(odds, out=odds), out=odds)
        surprise = y - ~np.signbit(eta)
        loss = np.log1p(odds)
        loss -= surprise * eta
        likelier = odds + 1
        rarer = np.divide(odds, likelier, out=odds)
        surprise += np.copysign(rarer, eta)
        return loss, surprise, np.divide(rarer, likelier, out=likelier)


GAUSSIAN = Gaussian()
BINOMIAL = Binomial()
