"""How an outcome varies about its mean."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from slopewise.core.arrays import Floats
from slopewise.models.links import Link
from slopewise.models.passes.slabs import Slab

CERTAIN = 300.0
"""An eta beyond this counts as this in a fit, so that no weight overflows or underflows."""


class Totals(NamedTuple):
    """Weighted sums over the rows that no coefficient changes."""

    constant: float = 0.0
    """What the log-likelihood has beside minus the loss."""
    least_loss: float = 0.0
    trials: float = 0.0


class Distribution(ABC):
    """`score` and `information` are those of the canonical link. With another, override them."""

    link: ClassVar[Link]
    ceiling: ClassVar[float] = math.inf
    """The largest outcome."""
    extremes: ClassVar[tuple[str, str]] = ("", "")
    """What a message calls the smallest outcome, and the largest."""
    runaway: ClassVar[str] = ""
    """What separation does to the fit, and the way out."""

    @abstractmethod
    def variance(self, mean: Floats) -> Floats: ...

    @abstractmethod
    def skew(self, mean: Floats) -> Floats:
        """The slope of `variance`."""

    @abstractmethod
    def loss(self, y: Floats, eta: Floats) -> Floats:
        """Minus the log-likelihood of one case or trial, but for a constant."""

    @abstractmethod
    def least_loss(self, y: Any) -> Any:
        """The loss where the mean is `y` itself."""

    @abstractmethod
    def totals(self, slab: Slab) -> Totals:
        """This is also where an impossible outcome is refused."""

    def unexplainable(self, y: Floats) -> Any:
        """The loss of a model whose R² is 1."""
        return self.least_loss(y)

    def score(self, y: Floats, eta: Floats) -> Floats:
        """Minus the slope of the loss."""
        return y - self.link.mean(eta)

    def information(self, eta: Floats) -> Floats:
        """The expected curvature of the loss."""
        return self.link.slope(eta)

    def parts(self, y: Floats, eta: Floats) -> tuple[Floats, Floats, Floats]:
        """The loss, score and information as new arrays. Override this to share their work."""
        return self.loss(y, eta), self.score(y, eta), self.information(eta)
