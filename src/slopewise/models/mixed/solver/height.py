"""The deviance at one point, with what its slopes and curvature are made from."""

from __future__ import annotations

import math

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.models.mixed.solver.elimination import Elimination


@frozen(eq=False)
class Height:
    """Effects are spherical: divided by Λ and by sigma."""

    values: Floats
    """The fixed coefficients, in their axes."""
    root: Floats
    deviance: float
    """Minus twice the log-likelihood."""
    rounding: float
    """How far out the deviance may be."""
    noise: float
    """The same for its slopes, as a share of its curvature."""
    system: Elimination
    pull: Floats
    """Turns a root into a multiple of Λ."""
    copies: Floats | float
    """How many times each effect counts."""
    modes: Floats
    information: Floats
    """The lower Cholesky factor of X'V⁻¹X."""
    fixed_modes: Floats
    """The modes that each fixed column would have as the outcome, whitened by `information`."""
    expected: Floats
    """What the modes' squares and products would sum to, on average, if this were the truth."""
    slopes: Floats
    """Of the deviance, in each factor's covariance of spherical effects."""
    score: Floats
    """Of the deviance, in `values`. It is empty where they are profiled out."""
    sigma: float = 1.0
    df: float = math.inf
    """What the sum of squares was divided by to give sigma²."""

    def average_information(self, changes: Floats) -> tuple[Floats, Floats]:
        """The curvature along changes of the covariance, with the coefficients and sigma profiled.

        It is the mean of the observed and the expected, in which the costly traces cancel. With it
        comes the tie between each change and the whitened coefficients.
        """
        pushes = self.system.pattern.times(changes, self.modes)
        every = counted(pushes, self.copies)
        tie, size = np.dot(every, self.fixed_modes.T), np.dot(every, self.modes)
        whole = np.dot(every, (pushes - self.system.solve(pushes)).T)
        return (whole + whole.T) / 2 - tie @ tie.T - np.outer(size, size / self.df), tie


def counted(values: Floats, copies: Floats | float) -> Floats:
    return values * copies if isinstance(copies, np.ndarray) else values
