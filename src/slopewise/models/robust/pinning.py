"""Find what one cluster alone decides, and so could not be estimated without it.

Such a combination of the columns is zero outside its cluster. Give each cluster a random number,
and weight the rows by it: those combinations are then eigenvectors of the cross-products, and the
only ones over which the number does not vary. That takes one pass, however many clusters there are.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.groups import GroupKeys, lots
from slopewise.core.moments import Products
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.merging import merged
from slopewise.models.solving.solve import solve

_NO_VARIANCE = 1e-8


def pinned_by_clusters(fit: Fit, name: str) -> Floats:
    """Orthonormal directions in the whitened columns, one to a column."""
    visit = partial(_weighted_products, GroupKeys(name), fit.careful)
    summaries = fit.fold(visit, merged, lean=not fit.careful)
    inverse = fit.basis.whitening if fit.squares else solve(fit.compressed).inverse
    first, *others = (_whitened(fit, inverse, summary) for summary in summaries)
    means, axes = np.linalg.eigh(first)
    squares, other_means, other_squares = (np.vecdot(axes.T, axes.T @ each) for each in others)
    variances = squares - means**2 + other_squares - other_means**2
    pinned, own = axes[:, variances < _NO_VARIANCE], fit.parameters
    if fit.squares:
        return pinned
    directions = fit.across((inverse @ pinned).T).T
    return np.linalg.qr(np.linalg.solve(own.whitening[own.kept], directions[own.kept])).Q


def _weighted_products(keys: GroupKeys, careful: bool, fitted: FittedSlab) -> tuple[Any, ...]:
    slab = fitted.slab
    own, weights = keys.of(slab.rows.column(keys.name)), slab.weighted(np.ones(slab.size))
    summarise = slab.moments if careful else slab.products
    # Two clusters may draw nearly the same number by chance, but hardly twice.
    draws = 1 + lots(own), 1 + lots(~own)
    return tuple(summarise([], weights * draw**power) for draw in draws for power in (1, 2))


def _whitened(fit: Fit, inverse: Floats, summary: Any) -> Floats:
    moments = summary.moments() if isinstance(summary, Products) else summary
    rows = moments.compressed(fit.design.intercept) @ inverse
    return rows.T @ rows
