"""All that inference needs to know about a fit, whatever its kind."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from slopewise.core.arrays import Flags, Floats
from slopewise.core.estimates import Estimates, JointTest, estimate, row_norms
from slopewise.core.frozen import frozen
from slopewise.core.moments import upper_root

_MANY_ROWS = 100


@frozen(eq=False)
class Basis:
    """The covariance is whitening · meat · meat' · whitening'. Roots keep twice the digits."""

    values: Floats
    """With zero for a column that depends on earlier ones."""
    kept: Flags
    """Which columns do not."""
    null_space: Floats
    """One column for each direction in which the data say nothing."""
    whitening: Floats
    """A root of the inverse information, with a column for each coefficient that is kept."""
    meat: Floats | float = 1.0
    """A root of the covariance in the whitened columns: a matrix only for robust errors."""
    df_residual: float = math.inf
    pinned: Floats | None = None
    """The whitened directions that one cluster alone decides."""
    unmended: Floats | None = None
    """A two-way covariance of the whitened columns, if it had negative variances to be mended."""
    lists_df: bool = False
    """Whether tables give each row's degrees of freedom, which a reader could not assume."""

    @property
    def rank(self) -> int:
        return int(self.whitening.shape[1])

    @cached_property
    def root(self) -> Floats:
        root: Floats = np.dot(self.whitening, self.meat)
        return root

    def df(self, rows: Floats | None = None) -> Floats | float:
        """The degrees of freedom of each combination, or one number for all of them."""
        return self.df_residual

    def estimable(self, rows: Floats, sizes: Floats | None = None) -> Flags:
        """Which combinations the data determine. Rounding is judged by `sizes`, or their own."""
        rounding = 1e-7 * (np.abs(rows if sizes is None else sizes) @ np.abs(self.null_space))
        estimable: Flags = ~(np.abs(rows @ self.null_space) > rounding).any(axis=1)
        return estimable

    def unsupported(self, rows: Floats | None = None) -> Flags:
        """Which combinations, or else coefficients, one cluster decides, leaving no error."""
        if self.pinned is None:
            return np.zeros(len(self.values if rows is None else rows), bool)
        return rests_on(self.pinned, self.whitening if rows is None else rows @ self.whitening)

    def spread(self, rows: Floats | None = None) -> Floats:
        """A root of the covariance of some combinations, or else of the coefficients."""
        root = self.root if rows is None else rows @ self.root
        if self.pinned is None:
            return root
        return np.where(self.unsupported(rows)[:, None], np.nan, root)

    def errors(self, rows: Floats | None = None) -> Floats:
        return row_norms(self.spread(rows))

    def combined(self, rows: Floats) -> Floats:
        """`rows · b`, with null for what is not estimable."""
        found = rows @ self.values
        if self.null_space.size:
            found[~self.estimable(rows)] = np.nan
        return found

    def estimate(self, value: Floats, gradient: Floats | None, level: float = 0.95) -> Estimates:
        """Any functions of the coefficients, by the delta method. None is for the coefficients."""
        found = estimate(value, self.errors(gradient), self.df(gradient), level)
        return replace(found, lists_df=True) if self.lists_df else found

    def wald(self, rows: Floats, level: float = 0.95, plus: Floats | float = 0.0) -> Estimates:
        """Estimate `rows · b + plus`."""
        return self.estimate(self.combined(rows) + plus, rows, level)

    def joint(self, rows: Floats, plus: Floats | float = 0.0) -> JointTest:
        """Test that all of `rows · b + plus` are zero. Redundant rows cost no df.

        There is no test if a robust covariance has too low a rank, as with too few clusters.
        """
        values = rows @ self.values + plus
        scores = _scores(values, self.spread(rows))
        wanted = _scores(values, rows @ self.whitening) if np.ndim(self.meat) else scores
        if not len(scores) or len(scores) != len(wanted) or self.rests_on_mending(rows):
            return JointTest(math.nan, len(wanted) or len(rows), self.df_residual)
        return JointTest(float(scores @ scores) / len(scores), len(scores), self.df_residual)

    def rests_on_mending(self, rows: Floats) -> bool:
        """A negative variance is mended to nearly zero, which a joint test would seize on."""
        if self.unmended is None or len(rows) < 2:
            return False
        whitened = rows @ self.whitening
        whitened /= np.maximum(row_norms(whitened), 1e-300)[:, None]
        variances = np.linalg.eigvalsh(whitened @ self.unmended @ whitened.T)
        return bool(variances[0] < -1e-10 * variances[-1])


def rests_on(pinned: Floats, whitened: Floats) -> Flags:
    """Which rows of `whitened` have some part along the orthonormal columns of `pinned`."""
    return row_norms(whitened @ pinned) > 1e-6 * row_norms(whitened)


def _scores(values: Floats, root: Floats) -> Floats:
    """Uncorrelated z-scores that say as much as some estimates, or none if an error is unknown."""
    scale = row_norms(root)
    if not np.isfinite(scale).all() or not (used := scale > 0).any():
        return np.empty(0)
    return _independent(values[used] / scale[used], root[used] / scale[used, None])


def _independent(z: Floats, root: Floats) -> Floats:
    """Uncorrelated scores that say as much as `z`, whose correlations are root · root'."""
    if _MANY_ROWS < len(root) <= root.shape[1]:
        # QR takes a fraction of the SVD's time, and will do where no row is near redundant.
        triangle = upper_root(root.T)
        if np.abs(triangle.diagonal()).min() > 1e-4:
            return np.linalg.solve(triangle.T, z)
    left, singular, _ = np.linalg.svd(root, full_matrices=False)
    rank = int((singular > 1e-12 * singular[0]).sum())
    scores: Floats = left[:, :rank].T @ z / singular[:rank]
    return scores
