"""What each outermost group does to the coefficients, with the variances held as they are."""

from __future__ import annotations

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.models.mixed.solver.elimination import Elimination
from slopewise.models.mixed.solver.estimates import MixedEstimates
from slopewise.models.mixed.solver.linear import MixedSummary
from slopewise.models.mixed.solver.pools import Pool

_PIECE_CELLS = 2**20


@frozen(eq=False)
class GroupInfluence:
    """A row for each group. What is NaN cannot be estimated without that group."""

    pulls: Floats
    """The slope of the coefficients in the group's number of copies. They sum to zero."""
    changes: Floats
    """The coefficients with the group, less those without it."""
    cooks_distance: Floats


def group_influence(summary: MixedSummary, fit: MixedEstimates) -> GroupInfluence:
    """From a summary that was made `by_group`, or from `linearised`."""
    summary.require_groups()
    axes, pattern = summary.design.random, summary.design.pattern
    scales, _ = axes.scales(axes.root(fit.relative_roots))
    sides = pattern.times(scales.T, summary.sides)
    solved = Elimination(pattern, summary.products, scales).solve(sides)
    pool = Pool(pattern.inherited(np.arange(pattern.sizes[-1])), pattern.sizes[-1])
    taken = pool.products(sides, solved)
    own = np.moveaxis(np.subtract(summary.squares, taken, out=taken), -1, 0)
    whole = own.sum(axis=0)
    whitening = np.linalg.inv(np.linalg.cholesky(whole[:-1, :-1]))
    residual = np.append(-whitening.T @ whitening @ whole[:-1, -1], 1)
    pulls = (own[:, :-1] @ residual) @ whitening.T
    pieces = zip(
        *(np.array_split(each, own.size // _PIECE_CELLS + 1) for each in (own, pulls)), strict=True
    )
    changes = np.vstack(
        [_without_each(whitening @ a[:, :-1, :-1] @ whitening.T, b) for a, b in pieces]
    )
    back = (summary.design.fixed.solution.inverse @ whitening.T).T
    cooks = (changes**2).sum(axis=1) / (max(len(whitening), 1) * fit.sigma**2)
    return GroupInfluence(pulls @ back, changes @ back, cooks)


def _without_each(shares: Floats, pulls: Floats) -> Floats:
    """Solve (I - share) · change = pull. Only a large share can leave a direction empty."""
    changes, large = np.empty_like(pulls), np.trace(shares, axis1=1, axis2=2) > 0.9
    sizes, directions = np.linalg.eigh(shares[large])
    along = np.einsum("gi,gij->gj", pulls[large], directions)
    others = np.where(sizes < 1 - 1e-7, 1 - sizes, np.nan)
    changes[large] = np.einsum("gij,gj->gi", directions, along / others)
    rest = np.eye(pulls.shape[1]) - shares[~large]
    changes[~large] = np.linalg.solve(rest, pulls[~large, :, None])[..., 0]
    return changes
