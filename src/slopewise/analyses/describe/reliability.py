"""How well a scale's items agree: alpha, omega and each item's part in them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Chunk
from slopewise.core.frozen import frozen
from slopewise.core.moments import Products
from slopewise.core.rows import as_floats
from slopewise.sources.steps.lengthening import Lengthening
from slopewise.sources.steps.prepared import PreparedSource
from slopewise.sources.steps.scoring import Scoring

_LEAST_UNIQUE = 0.005
"""The least share of an item's variance that is its own, as in R's factanal."""


@frozen
class Reliability:
    """From the rows that have every item. What they cannot determine is NaN."""

    scale: Scoring
    n: int
    alpha: float
    omega: float
    item_rest_r: Floats
    alpha_without: Floats
    means: Floats
    sds: Floats
    bounded: Sequence[str] = ()
    """The items to which omega's factor leaves no variance of their own."""

    @property
    def contrary(self) -> list[str]:
        """The items that run against the rest."""
        return [item for item, r in zip(self.scale.items, self.item_rest_r, strict=True) if r < 0]

    @property
    def constant(self) -> list[str]:
        return [item for item, sd in zip(self.scale.items, self.sds, strict=True) if sd == 0]


def reliabilities(source: PreparedSource, scales: Sequence[Scoring]) -> list[Reliability]:
    """Of the items as they were scored, in the rows that all the steps leave, in one pass."""
    if not scales:
        return []
    wanted = [(scale.keyed, _copies(source, scale)) for scale in scales]
    names = [name for scale in scales for name in scale.keyed]
    source.expect(names)
    found = source.fold(names, partial(_products, wanted), _merged)
    return [_reliability(scale, own) for scale, own in zip(scales, found, strict=True)]


def _copies(source: PreparedSource, scale: Scoring) -> int:
    """How often `longer` has repeated the same answers, whether before their scoring or after."""
    copies, behind = 1, {*scale.keyed}
    for step in reversed(source.steps):
        feeds = not behind.isdisjoint(step.makes)
        if isinstance(step, Lengthening):
            if feeds:
                break
            copies *= len(step.columns)
        behind |= {*step.reads} if feeds else set()
    return copies


def _products(wanted: Sequence[tuple[Sequence[str], int]], chunk: Chunk) -> list[list[Products]]:
    found: list[list[Products]] = []
    for names, copies in wanted:
        items = np.array([as_floats(chunk.columns[name]) for name in names])
        used = np.isfinite(items).all(axis=0)
        if copies > 1:  # Answers that `longer` has repeated count once.
            used &= np.diff(chunk.serials(np.arange(chunk.size)) // copies, prepend=-1) > 0
        items = items[:, used]
        if not (n := items.shape[1]):
            found.append([])
            continue
        # Measured from its first value, a constant item has no variance at all.
        shifted = items - items[:, :1]
        means = shifted.mean(axis=1)
        shifted -= means[:, None]
        found.append([Products(n, n, items[:, 0] + means, shifted @ shifted.T)])
    return found


def _merged(earlier: list[list[Products]], later: list[list[Products]]) -> list[list[Products]]:
    pairs = zip(earlier, later, strict=True)
    return [[reduce(Products.merge, a + b)] if a or b else [] for a, b in pairs]


def _reliability(scale: Scoring, found: Sequence[Products]) -> Reliability:
    items, n = len(scale.items), found[0].count if found else 0
    if n < 2:
        unknown = np.full(items, np.nan)
        return Reliability(scale, n, math.nan, math.nan, unknown, unknown, unknown, unknown)
    covariances = found[0].centred / (n - 1)
    variances, total = covariances.diagonal(), covariances.sum()
    with_rest = covariances.sum(axis=1) - variances
    of_rest = total - variances - 2 * with_rest
    with np.errstate(all="ignore"):
        r = with_rest / np.sqrt(np.where(variances * of_rest > 0, variances * of_rest, np.nan))
    alpha = float(_alpha(items, variances.sum(), total))
    without = _alpha(items - 1, variances.sum() - variances, of_rest)
    omega, unique = _omega(covariances)
    bounded = [item for item, u in zip(scale.items, unique, strict=False) if u <= _LEAST_UNIQUE]
    return Reliability(
        scale, n, alpha, omega, r, without, found[0].means, np.sqrt(variances), bounded
    )


def _alpha(items: int, variances: Floats, of_sum: Floats) -> Floats:
    factor = items / (items - 1) if items > 1 else math.nan
    return factor * (1 - variances / np.where(of_sum > 1e-12 * variances, of_sum, np.nan))


def _omega(covariances: Floats) -> tuple[float, Floats]:
    """Omega, and each item's unique share, from one factor fitted by maximum likelihood."""
    sds = np.sqrt(covariances.diagonal())
    if len(sds) < 3 or not sds.all():
        return math.nan, np.empty(0)
    correlations = covariances / np.outer(sds, sds)
    if np.linalg.eigvalsh(correlations)[0] < 1e-10:
        return math.nan, np.empty(0)
    from scipy.optimize import minimize

    def factored(unique: Floats) -> tuple[Floats, Floats]:
        """The best loadings for these unique shares, and the eigenvalues that they leave."""
        root = np.sqrt(unique)
        values, vectors = np.linalg.eigh(correlations / np.outer(root, root))
        return root * vectors[:, -1] * math.sqrt(max(values[-1] - 1, 0)), values[:-1]

    def misfit(unique: Floats) -> tuple[float, Floats]:
        loadings, left = factored(unique)
        return float((left - np.log(left) - 1).sum()), (loadings**2 + unique - 1) / unique**2

    start = (1 - 0.5 / len(sds)) / np.linalg.inv(correlations).diagonal()
    unique = minimize(
        misfit,
        np.maximum(start, _LEAST_UNIQUE),
        method="L-BFGS-B",
        jac=True,
        bounds=[(_LEAST_UNIQUE, 1)] * len(sds),
        options={"ftol": 1e-15, "gtol": 1e-10},
    ).x
    common = float(factored(unique)[0] @ sds) ** 2
    return common / (common + float(unique @ sds**2)), unique
