"""How several linear predictors give the probabilities of several categories."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.frozen import frozen
from slopewise.models.passes.slabs import Slab


@frozen(eq=False)
class Categories(ABC):
    """K categories have K - 1 etas, each a set of parameters times the design's columns.

    Arrays have the cases along their last axis. Axes in front of `values` and `weights` stand for
    several fits at once, as in a bootstrap. `y` holds the categories' places.
    """

    runaway: ClassVar[str]
    """What separation does to the fit, and the way out."""

    labels: Sequence[str]
    balanced: Floats
    """Makes uncorrelated columns of unit size from the design's. An intercept stays as it is."""
    root: Floats
    """Makes the design's columns from those."""

    @abstractmethod
    def places(self, width: int) -> Ints:
        """For each eta and column of a design so wide, which parameter stands there."""

    @abstractmethod
    def chances(self, etas: Floats) -> Floats:
        """The probability of each category. Complex etas give derivatives."""

    @abstractmethod
    def jacobian(self, etas: Floats) -> Floats:
        """How each probability moves with each eta."""

    @abstractmethod
    def derivatives(
        self,
        values: Floats,
        x: Floats,
        y: Floats,
        weights: Floats | None,
        offset: Floats | None,
        curved: bool = True,
    ) -> tuple[Floats, Floats, Floats]:
        """The loss, with its score and, if `curved`, its curvature in the balanced parameters."""

    @abstractmethod
    def rowwise(self, etas: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Each case's loss, and its score in each eta."""

    @abstractmethod
    def weighed(self, etas: Floats, y: Floats, moves: Floats) -> Floats:
        """Each case's curvature in its etas, times some `moves` of them."""

    @abstractmethod
    def across(self, rows: Floats, equation: int | None) -> Floats:
        """Combinations of the design's columns as those of the parameters, in one or all sets."""

    @abstractmethod
    def signed(self, slab: Slab) -> Floats:
        """Rows that must all point the way of a direction in which the likelihood only rises."""

    @abstractmethod
    def sides(self, y: Floats) -> Flags:
        """Kinds of outcome, each of which every level of a factor must have."""

    @property
    @abstractmethod
    def absences(self) -> Sequence[str]:
        """What it means for the outcome to lack each of those."""

    @cached_property
    def layout(self) -> Ints:
        return self.places(len(self.balanced))

    @property
    def size(self) -> int:
        return int(self.layout.max()) + 1

    @cached_property
    def columns(self) -> Ints:
        """The design's column that each parameter multiplies."""
        columns = np.empty(self.size, np.intp)
        columns[self.layout] = np.arange(len(self.balanced))
        return columns

    @cached_property
    def balancing(self) -> Floats:
        """Makes the parameters of the balanced columns from those of the design's."""
        return self.lifted(self.root)

    def lifted(self, matrix: Floats) -> Floats:
        """A change of the design's coefficients, made in every eta."""
        rows, columns = map(self.places, matrix.shape)
        whole = np.zeros((rows.max() + 1, columns.max() + 1))
        whole[rows[:, :, None], columns[:, None]] = matrix
        return whole

    def etas(self, values: Floats, x: Floats, offset: Floats | None = None) -> Floats:
        etas: Floats = values[..., self.layout] @ x
        return etas if offset is None else etas + offset

    def gathered(self, parts: Floats) -> Floats:
        """Something for each eta and column, in the last two axes, summed for each parameter."""
        found = np.zeros((*parts.shape[:-2], self.size), parts.dtype)
        for eta, places in enumerate(self.layout):
            found[..., places] += parts[..., eta, :]
        return found
