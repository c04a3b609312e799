"""How a linear predictor, eta, becomes the mean of the outcome."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from scipy import special

from slopewise.core.arrays import Floats


class Link(ABC):
    straight: ClassVar[bool] = False
    """Whether eta is the mean itself, so that coefficients are in the outcome's units."""

    @abstractmethod
    def mean(self, eta: Floats) -> Floats: ...

    @abstractmethod
    def slope(self, eta: Floats) -> Floats: ...

    @abstractmethod
    def bend(self, eta: Floats) -> Floats:
        """The second derivative of the mean."""

    @abstractmethod
    def of(self, mean: Any) -> Any:
        """The eta that gives a mean."""


class Identity(Link):
    straight = True

    def mean(self, eta: Floats) -> Floats:
        return eta

    def slope(self, eta: Floats) -> Floats:
        return np.ones_like(eta)

    def bend(self, eta: Floats) -> Floats:
        return np.zeros_like(eta)

    def of(self, mean: Any) -> Any:
        return mean


class Logit(Link):
    def mean(self, eta: Floats) -> Floats:
        mean: Floats = 1 / (1 + np.exp(np.minimum(-eta, 700)))
        return mean

    def slope(self, eta: Floats) -> Floats:
        odds: Floats = np.exp(-np.minimum(np.abs(eta), 700))
        return odds / (1 + odds) ** 2

    def bend(self, eta: Floats) -> Floats:
        return self.slope(eta) * (1 - 2 * self.mean(eta))

    def of(self, mean: Any) -> Any:
        return special.logit(mean)
