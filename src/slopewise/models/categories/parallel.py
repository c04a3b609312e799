"""Score tests of proportional odds: would slopes of their own at each cut fit better?

The wider model has all the design's columns in every eta. Its expected information and its score,
at the model's own estimates, give every test from one pass.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.moments import weighted_products
from slopewise.core.tails import chi_squared_p_value
from slopewise.models.categories.fitted import FittedCategories
from slopewise.models.categories.kind import CategoryFit
from slopewise.models.fit import Gatherers
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.robust.sandwich import sandwich
from slopewise.models.verdicts import LINK_SIZES, Check, weighed

_NAME, _MOST_PARAMETERS = "proportional_odds", 1_500
_FEWEST_CASES = 10
"""On the rarer side of a cut. With fewer, the tests would fire by chance."""


def gatherers(fit: CategoryFit) -> Gatherers:
    cuts = len(fit.own.layout)
    return (
        {_NAME: _sums} if fit.df_model and 1 < cuts <= _MOST_PARAMETERS / len(fit.own.root) else {}
    )


def _sums(fitted: FittedSlab) -> tuple[float, Floats, Floats]:
    """The cases, the score and the information, for each cut and balanced column."""
    assert isinstance(fitted, FittedCategories)
    own, slab = fitted.categories, fitted.slab
    z, chances = slab.times(own.balanced.T), np.maximum(fitted.responses[1], 1e-100)
    slopes, cuts = fitted.distribution.link.slope(fitted.etas), len(own.layout)
    matrix = np.zeros((cuts, len(z), cuts, len(z)))
    for k, slope in enumerate(slopes):
        matrix[k, :, k] = weighted_products(
            z, slab.weighted(slope**2 * (1 / chances[k : k + 2]).sum(0))
        )
        if k:
            shared = weighted_products(z, slab.weighted(slope * slopes[k - 1] / chances[k]))
            matrix[k, :, k - 1] = matrix[k - 1, :, k] = -shared
    return slab.rows.cases, (fitted.eta_scores @ z.T).ravel(), matrix.reshape(cuts * len(z), -1)


def _scores(along: Floats, fitted: FittedSlab) -> Floats:
    assert isinstance(fitted, FittedCategories)
    z = fitted.slab.times(fitted.categories.balanced.T)
    return along.T @ (fitted.eta_scores[:, None] * z).reshape(len(along), -1)


def checks(fit: CategoryFit, found: Mapping[str, Any]) -> list[Check]:
    """The test of all the terms together, and then of each."""
    if _NAME not in found:
        return [Check(_NAME, "skipped", reason="no cuts" if len(fit.counts) == 2 else "")]
    (cases, score, information), own = found[_NAME], fit.own
    cuts, terms = len(own.layout), fit.design.terms
    model = np.eye(len(own.balancing))[own.places(len(own.root)).ravel()]
    slopes = [j for term in terms for j in term.columns if fit.basis.kept[j]]
    # Cuts with few cases on one side keep the slopes of their neighbours.
    below = np.cumsum(fit.counts)[:-1] / sum(fit.counts) * fit.n
    firm = np.flatnonzero(np.minimum(below, fit.n - below) >= _FEWEST_CASES)
    if len(firm) < 2:
        return [Check(_NAME, "skipped")]
    steps = 1.0 * (np.arange(cuts)[:, None] >= firm[1:])
    added = np.kron(steps, own.root[:, slopes])
    inverse = np.linalg.inv(model.T @ information @ model)
    added -= model @ inverse @ (model.T @ information @ added)
    added /= np.sqrt(np.einsum("ij,ij->j", added, information @ added))
    score, information = score @ added, added.T @ information @ added
    spread = information
    if fit.robust:
        spread = sandwich(fit, partial(_scores, added), "HC0").covariance * cases / fit.n
    columns, weight = np.tile(slopes, len(firm) - 1), sum(fit.counts) * cases / fit.n
    sets = [(None, slopes), *((term.name, term.columns) for term in terms if len(terms) > 1)]
    tests = []
    for name, own_columns in sets:
        if (chosen := np.isin(columns, own_columns)).any():
            block, count = np.ix_(chosen, chosen), len(terms) if name else 1
            tests.append(
                _test(fit, name, score[chosen], information[block], spread[block], weight, count)
            )
    return tests


def _test(
    fit: CategoryFit,
    term: str | None,
    score: Floats,
    information: Floats,
    spread: Floats,
    weight: float,
    count: int,
) -> Check:
    """The size is the root-mean-square gap in the log-odds, less what chance would make."""
    solution, _, df, _ = np.linalg.lstsq(spread, score, rcond=1e-10)
    if fit.clusters and fit.clusters <= len(score) + 1:
        return Check(_NAME, "skipped", term=term)
    statistic = float(score @ solution)
    p_value = chi_squared_p_value(statistic, int(df))
    gain = float(score @ np.linalg.lstsq(information, score, rcond=1e-10)[0])
    shares = np.cumsum(fit.counts)[:-1] / sum(fit.counts)
    beyond_chance = gain * max(1 - df / max(statistic, 1e-9), 0)
    size = math.sqrt(beyond_chance / weight / float(shares @ (1 - shares)))
    verdict = weighed(min(p_value * count, 1), size, LINK_SIZES, fit.df_residual)
    return Check(_NAME, verdict, statistic, p_value, size, term)
