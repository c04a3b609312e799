"""What a model with random terms can do, beyond what every fit can."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

from slopewise.core.arrays import Floats
from slopewise.formula.design import RandomPart
from slopewise.formula.learned.groupings import Grouping


class PartEstimates(NamedTuple):
    part: RandomPart
    covariance: Floats
    modes: Floats
    sds: Floats
    """With `modes`, by column and group."""
    singular: bool


class Mixed(ABC):
    @property
    @abstractmethod
    def parts(self) -> Sequence[PartEstimates]: ...

    @property
    @abstractmethod
    def residual_variance(self) -> float:
        """On the scale of eta: that of a latent variable, unless the link is straight."""

    @property
    @abstractmethod
    def identified(self) -> bool:
        """False if other variances would fit as well."""

    @property
    @abstractmethod
    def outermost(self) -> Sequence[Grouping]:
        """The groupings that lie inside no other, from the one with the most groups."""

    @abstractmethod
    def by_likelihood(self) -> Self:
        """The fit by maximum likelihood, which compares with those of other fixed terms."""

    @abstractmethod
    def without_each(self, grouping: Grouping) -> Floats:
        """For each group, about how the coefficients would change if it were left out."""

    @abstractmethod
    def resampler(self) -> Callable[[Floats], tuple[Floats, float]]:
        """From how often each outermost group is drawn, the coefficients and R², or NaN."""

    @abstractmethod
    def outcome_sds(self) -> tuple[float, float]:
        """Within groups and between them, from the model that has only an intercept for each."""
