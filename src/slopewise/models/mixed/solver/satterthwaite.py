"""Degrees of freedom that count how uncertain each standard error is."""

from __future__ import annotations

import math
from dataclasses import field, replace

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import JointTest, row_norms
from slopewise.core.frozen import frozen
from slopewise.models.basis import Basis
from slopewise.models.mixed.solver.descent import Bottom
from slopewise.models.mixed.solver.estimates import inverse_root
from slopewise.models.mixed.solver.height import counted


@frozen(eq=False)
class SatterthwaiteBasis(Basis):
    """`df_residual` is the most that any test can have: what sigma alone would give."""

    sways: Floats = field(kw_only=True)
    """How the covariance, in the whitened columns and as a share of itself, changes along each of
    some independent errors of the variances. 1 / df gains the square of each."""

    def df(self, rows: Floats | None = None) -> Floats:
        return self._df(self.whitening if rows is None else rows @ self.whitening)

    def joint(self, rows: Floats, plus: Floats | float = 0.0) -> JointTest:
        """With Fai and Cornelius's denominator, from the principal axes of the rows as given."""
        test = super().joint(rows, plus)
        if math.isnan(test.statistic):
            return test
        df = self._df(np.linalg.svd(rows @ self.whitening, full_matrices=False)[2][: int(test.df)])
        if np.ptp(df) < 1e-8:
            return replace(test, df_residual=float(df.mean()))
        # F has no mean unless every df is above 2.
        pooled = 2 + len(df) / (1 / (df - 2)).sum() if df.min() > 2 else 2
        return replace(test, df_residual=float(pooled))

    def _df(self, whitened: Floats) -> Floats:
        lengths = row_norms(whitened)
        unit = whitened / np.where(lengths > 0, lengths, 1)[:, None]
        shares: Floats = np.full(len(unit), 1 / self.df_residual)
        for sway in self.sways:
            shares += np.einsum("ij,ij->i", unit @ sway, unit) ** 2
        return np.reciprocal(shares)


def sways_at(bottom: Bottom) -> Floats:
    """At a minimum, the df are the same in any smooth coordinates, so the chart's will do.

    Sigma is profiled out, so it follows the other variances, and has an independent error too.
    """
    height, chart = bottom.height, bottom.chart
    pattern, fixed = height.system.pattern, height.fixed_modes
    every, modes, sways = counted(fixed, height.copies).T, counted(height.modes, height.copies), []
    changes = np.tensordot(inverse_root(bottom).T, chart.changes(height, chart.root), 1)
    for change in changes:
        sigma = np.dot(pattern.times(change, height.modes), modes) / height.df
        sways.append(np.dot(pattern.times(change, fixed), every) - sigma * np.eye(len(fixed)))
    return np.array(sways).reshape(len(changes), len(fixed), len(fixed))
