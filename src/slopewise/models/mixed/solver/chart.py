"""Coordinates around a point, in which a step of 1 about doubles a standard deviation."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.models.mixed.solver.axes import RandomAxes
from slopewise.models.mixed.solver.height import Height

ZERO = 1e-3
"""A standard deviation below this share of a group's own error is zero."""


class Chart:
    """The coefficients, unless they are profiled out, and then a Cholesky factor for each term.

    The factor is taken along the covariance's principal axes, largest first, and has no bounds.
    So a singular covariance is an ordinary point, where the deviance is smooth, and is a minimum
    in these coordinates only if no nearby covariance at all is better.
    """

    def __init__(self, axes: RandomAxes, centre: Height) -> None:
        self.values, self.count = centre.values, len(centre.score)
        directions, self.lengths = principal(axes, centre.root)
        self.root = directions * self.lengths
        self.basis = directions * np.hypot(self.lengths, 1)
        self.rows, self.columns = _triangles(tuple(b.stop - b.start for b in axes.blocks))
        self.size = self.count + len(self.rows)
        self.strides = np.empty((len(self.values), 0))
        if self.count:
            whitening = np.linalg.inv(centre.information).T
            # Long enough to be as curved as a variance, and for Newton's step to be less than 1.
            stride = max(math.sqrt(axes.sizes.min()), math.hypot(*centre.score @ whitening))
            self.strides = stride * whitening

    @property
    def idle(self) -> Ints:
        """The coordinates of variances at zero, which change nothing to first order."""
        return self.count + np.flatnonzero(self.lengths[self.columns] < ZERO)

    def at(self, place: Floats) -> tuple[Floats, Floats]:
        """The coefficients and root."""
        triangle = np.zeros_like(self.root)
        triangle[self.rows, self.columns] = place[self.count :]
        return self.values + self.strides @ place[: self.count], self.root + self.basis @ triangle

    def gradient(self, height: Height, place: Floats) -> Floats:
        moves, root = height.pull @ self.basis, height.pull @ self.at(place)[1]
        variances = 2 * (moves.T @ height.slopes @ root)[self.rows, self.columns]
        return np.append(height.score @ self.strides[: self.count], variances)

    def changes(self, height: Height, other: Floats) -> Floats:
        """What each coordinate does to the covariance of spherical effects, at the root `other`."""
        moves = (height.pull @ self.basis).T[self.rows, :, None]
        halves = moves * (height.pull @ other).T[self.columns, None, :]
        return halves + halves.swapaxes(1, 2)

    def curvature(self, height: Height, place: Floats) -> Floats:
        """Nearly the Hessian, for the price of one solve. It is exact in the idle coordinates."""
        own, tie = height.average_information(self.changes(height, self.at(place)[1]))
        moves = height.pull @ self.basis
        bend = (moves.T @ height.slopes @ moves)[self.rows[:, None], self.rows]
        own += 2 * bend * (self.columns[:, None] == self.columns)
        if not self.count:
            return own
        edge = np.hstack([height.information.T @ self.strides, tie.T])
        whole: Floats = 2 * edge.T @ edge
        whole[self.count :, self.count :] += own
        return whole


def principal(axes: RandomAxes, root: Floats) -> tuple[Floats, Floats]:
    """Each term's principal axes, and the standard deviations along them, largest first."""
    directions, lengths = np.eye(len(root)), np.abs(root.diagonal())
    for block in axes.blocks:
        if block.stop - block.start > 1:
            directions[block, block], lengths[block], _ = np.linalg.svd(root[block, block])
    return directions, lengths


@cache
def _triangles(widths: tuple[int, ...]) -> tuple[Ints, Ints]:
    """The rows and columns of a lower triangle for each term."""
    terms = np.repeat(np.arange(len(widths)), widths)
    rows, columns = np.nonzero(np.tril(terms[:, None] == terms))
    return rows, columns
