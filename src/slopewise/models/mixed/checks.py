"""Checks of the groups: one that stands apart from the rest, and one that decides the slopes."""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from slopewise.core.estimates import row_norms
from slopewise.formula.learned.groupings import Grouping
from slopewise.models.fit import Fit
from slopewise.models.mixed.contract import Mixed, PartEstimates
from slopewise.models.verdicts import Check, Verdict, weighed

_FEWEST_GROUPS, _MOST_QUICK_ROWS = 5, 20_000
_SHARES = (0.15, math.inf)
"""Of the groups' variance, for a warning."""
_COOKS: tuple[tuple[float, Verdict], ...] = ((2.0, "serious"), (1.0, "warning"), (0.5, "minor"))


def group_checks(fit: Fit, quick: bool) -> list[Check]:
    mixed = fit.mixed
    assert mixed is not None
    if quick and fit.size > _MOST_QUICK_ROWS:
        return []
    apart = (_apart(each) for each in mixed.parts if len(each.part.grouping) >= _FEWEST_GROUPS)
    enough = (each for each in mixed.outermost if len(each) >= _FEWEST_GROUPS)
    return [*apart, *(_influence(fit, mixed, each) for each in enough)]


def _place(grouping: Grouping, group: int) -> str:
    return f"{grouping.name} {grouping.labels[group]}"


def _apart(own: PartEstimates) -> Check:
    """The largest effect against the spread of the others, with Bonferroni's p."""
    grouping, variances = own.part.grouping, own.covariance.diagonal()[:, None] - own.sds**2
    varies = (variances > 1e-8 * own.covariance.diagonal()[:, None]) & (own.sds > 0)
    squares = np.where(varies, own.modes**2 / np.where(varies, variances, 1), 0)
    if not squares.any():
        return Check("group_outliers", "skipped", term=grouping.name, reason="alike")
    shares = squares / np.maximum(squares.sum(axis=1, keepdims=True), 1e-300)
    column, group = np.unravel_index(shares.argmax(), shares.shape)
    share, df = float(shares[column, group]), max(int(varies[column].sum()) - 2, 1)
    # Effects are measured from their own mean, which costs a group a little of its distance.
    share = min(share * (df + 2) / (df + 1), 1 - 1e-12)
    t = math.copysign(math.sqrt(df * share / (1 - share)), own.modes[column, group])
    p_value = min(1.0, int(varies.sum()) * 2 * float(special.stdtr(df, -abs(t))))
    verdict = weighed(p_value, share, _SHARES, math.inf)
    return Check(
        "group_outliers",
        verdict,
        t,
        p_value,
        share,
        grouping.name,
        places=[_place(grouping, int(group))],
    )


def _influence(fit: Fit, mixed: Mixed, grouping: Grouping) -> Check:
    basis, changes = fit.basis, mixed.without_each(grouping)
    lost = np.isnan(changes).any(axis=1)
    if lost.any():
        places = [_place(grouping, group) for group in np.flatnonzero(lost)[:3].tolist()]
        return Check(
            "group_influence", "warning", term=grouping.name, reason="needed", places=places
        )
    moves = np.linalg.solve(basis.root[basis.kept], changes[:, basis.kept].T)
    cooks = row_norms(moves.T) ** 2 / basis.rank
    worst = int(cooks.argmax())
    # Among few groups, each is bound to matter.
    size = float(cooks[worst]) / max(1, 10 / len(grouping))
    verdict: Verdict = next((verdict for limit, verdict in _COOKS if size >= limit), "fine")
    places = [_place(grouping, worst)]
    return Check(
        "group_influence",
        verdict,
        float(cooks[worst]),
        size=size,
        term=grouping.name,
        places=places,
    )
