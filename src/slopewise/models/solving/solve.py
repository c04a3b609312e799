"""Least squares on compressed rows, with columns that depend on earlier ones set aside."""

from __future__ import annotations

import math

import numpy as np

from slopewise.core.arrays import Flags, Floats
from slopewise.core.estimates import row_norms
from slopewise.core.frozen import frozen
from slopewise.core.moments import upper_root

ROUNDING = 2e-14
"""What rounding can leave of a dependent column, as a share of the terms that cancel in it."""


@frozen
class Solution:
    values: Floats
    """The coefficients, with zero for each dependent column."""
    kept: Flags
    inverse: Floats
    """A root of (X'X)⁻¹, with a row for each column and a column for each one kept."""
    null_space: Floats
    effects: Floats
    """For each column, the root of the sum of squares that it adds to those before it."""
    rss: float

    @property
    def rank(self) -> int:
        return int(self.inverse.shape[1])


def solve(rows: Floats) -> Solution:
    """Regress the last column on the others. The rows are laid out as `Moments.compressed`."""
    width = rows.shape[1] - 1
    varying = row_norms(rows[1:].T)
    sizes = np.hypot(varying, rows[0])
    root = upper_root(rows)
    kept = np.ones(width, bool)
    if len(root) <= width or _suspect(np.abs(root.diagonal()), varying, sizes)[:width].any():
        root, kept = _without_dependent(root, varying, sizes)
    rank = int(kept.sum())
    inverse = np.zeros((width, rank))
    inverse[kept] = inverted(root[:rank, :width][:, kept])
    effects = np.zeros(width)
    effects[kept] = root[:rank, -1]
    null_space = -inverse @ root[:rank, :width][:, ~kept]
    if rank < width:
        null_space = _cleaned(null_space, kept, varying[:width], sizes[:width])
    rss = float(root[rank:, -1] @ root[rank:, -1])
    return Solution(inverse @ root[:rank, -1], kept, inverse, null_space, effects, rss)


def inverted(triangle: Floats) -> Floats:
    """The inverse of an upper triangle. By halves it takes a sixth of the work of an LU."""
    half = len(triangle) // 2
    if half < 48:
        return np.linalg.inv(triangle)
    inverse = np.zeros_like(triangle)
    top = inverse[:half, :half] = inverted(triangle[:half, :half])
    bottom = inverse[half:, half:] = inverted(triangle[half:, half:])
    inverse[:half, half:] = -top @ triangle[:half, half:] @ bottom
    return inverse


def _suspect(left: Floats, varying: Floats, sizes: Floats) -> Flags:
    suspect: Flags = left <= np.maximum(1e-4 * varying[: len(left)], 1e-10 * sizes[: len(left)])
    return suspect


def _without_dependent(root: Floats, varying: Floats, sizes: Floats) -> tuple[Floats, Flags]:
    """Go through the columns in order, and keep each that the earlier ones leave something of."""
    width = root.shape[1] - 1
    root, kept = root.copy(), np.zeros(width, bool)
    rank, smallest_share = 0, 1.0
    for j in range(width):
        rest = root[rank : j + 1, j:]
        left = math.hypot(*rest[:, 0])
        # Like R, take a ten-millionth as nothing. But each power of a polynomial leaves far less
        # than the one before, so after small shares only a sudden drop means dependence.
        if left <= varying[j] * min(1e-7, 1e-5 * smallest_share) or left <= ROUNDING * sizes[j]:
            continue
        if rank and _suspect(np.array([left]), varying[j:], sizes[j:])[0]:
            weights = np.linalg.solve(root[:rank, :width][:, kept], root[:rank, j])
            if left <= ROUNDING * (sizes[j] + np.abs(weights) @ sizes[:width][kept]):
                continue
        if len(rest) > 1:
            mirror = rest[:, 0].copy()
            mirror[0] += math.copysign(left, mirror[0])
            rest -= np.outer(mirror, mirror @ rest * (2 / (mirror @ mirror)))
            rest[1:, 0] = 0
        kept[j], rank = True, rank + 1
        smallest_share = min(smallest_share, left / varying[j] if varying[j] else 1.0)
    return root, kept


def _cleaned(null_space: Floats, kept: Flags, varying: Floats, sizes: Floats) -> Floats:
    """Zero what is only rounding, so that each direction names just the columns it involves."""
    size = np.abs(null_space)
    floor = ROUNDING * (sizes @ size + sizes[~kept])
    constant = varying <= ROUNDING * sizes
    share = size * np.where(constant, sizes, varying)[:, None]
    cleaned = np.where(share > np.maximum(1e-7 * varying[~kept], 100 * floor), null_space, 0.0)
    cleaned[~kept] = np.eye(null_space.shape[1])
    return cleaned
