"""How well the rows that are resampled can speak for each coefficient.

A coefficient is given here as a direction in the whitened columns, one to a row.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.analyses.bootstrap.cases import Cases
from slopewise.core.arrays import Flags, Floats
from slopewise.core.estimates import row_norms
from slopewise.models.basis import rests_on
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.robust.sandwich import FULL_LEVERAGE, sandwich

FEWEST_ROWS = 20


def on_one_row(cases: Cases, directions: Floats) -> Flags:
    """Which coefficients depend on a row of leverage 1, whose residual hides its error."""
    pinned = cases.whitened[:, cases.leverage() > FULL_LEVERAGE]
    return rests_on(pinned / row_norms(pinned.T), directions)


def shrinkages(fit: Fit, cases: Cases, directions: Floats, wild: bool) -> Floats:
    """For a share of the data: each coefficient's robust error in all the rows, over that in these.

    That is about the root of the share, but allows for what the share has too much or too little
    of. It is NaN where few of the rows held bear on a coefficient, as with a rare level.
    """
    x, weights = cases.whitened, np.ones(len(cases.y)) if cases.weights is None else cases.weights
    information = weights * fit.distribution.information(cases.eta)
    if wild:
        held = directions / cases.share
    else:
        products = sum((x[:, rows] * information[rows]) @ x[:, rows].T for rows in cases.pieces)
        held = directions @ np.linalg.pinv(np.asarray(products), hermitian=True)
    if cases.cluster is None:
        fit = replace(fit, specification=replace(fit.specification, cluster=()))
    variances = sandwich(fit, partial(_pulls, directions), "HC0", diagonal=True).covariance
    found: Floats = np.full(len(directions), np.nan)
    for j, (direction, own) in enumerate(zip(directions, held, strict=True)):
        parts = (direction @ x) ** 2 * information
        # Over all the rows these parts add up to the direction's squared length.
        present = parts.sum() > cases.share * (direction @ direction) / 2
        if present and parts.sum() ** 2 >= FEWEST_ROWS * (parts @ parts):
            pulls = own @ x * weights * cases.residual
            pulls = pulls if cases.cluster is None else np.bincount(cases.cluster, pulls)
            found[j] = np.sqrt(variances[j] / (pulls @ pulls) if pulls.any() else cases.share)
    return found


def _pulls(directions: Floats, fitted: FittedSlab) -> Floats:
    pulls: Floats = np.dot(directions, fitted.whitened) * fitted.score
    return pulls
