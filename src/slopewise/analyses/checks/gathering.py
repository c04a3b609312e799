"""Run the checks that suit a model, on summaries gathered in one pass of bounded memory."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from functools import partial
from typing import Any

from slopewise.analyses.checks import unusual
from slopewise.analyses.checks.collinearity import collinearity
from slopewise.analyses.checks.leaving_out import Sensitivity, sensitivity
from slopewise.analyses.checks.linearity import Bends, linearity, on_each
from slopewise.analyses.checks.remedies import with_remedies
from slopewise.core.frozen import frozen
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit, Gatherers
from slopewise.models.influence import Extremes, Size
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.merging import merged
from slopewise.models.passes.thinning import thinned
from slopewise.models.verdicts import Bins, Check

_QUICK_ROWS, _QUICK_PRODUCTS, _QUICK_POWERS = 20_000, 20_000_000, 25
_SPARE_ROWS = 2_500
"""So many residual degrees of freedom show a serious fault, however wide the model."""


@frozen
class Checks:
    checks: list[Check]
    extremes: Extremes | None = None
    bins: Mapping[str | None, Bins] = field(default_factory=dict)
    decisive: Sensitivity | None = None
    """The few weighty rows on which a conclusion hangs, if there are any."""


def has_residuals(fit: Fit) -> bool:
    return fit.df_residual > 0 and not fit.perfect


def run_checks(fit: Fit, quick: bool = False, level: float = 0.95) -> Checks:
    """The checks, with any rows that decide a conclusion, and remedies that have been tried."""
    found = _measured(fit, quick)
    checks, suspects = found.checks, unusual.weighty(fit, found.extremes) * (fit.df_residual > 1)
    tried = (sensitivity(Scaled(fit), rows, level, least=1) for rows in suspects)
    if (hanging := next((each for each in tried if each.refit), None)) and hanging.refit:
        left = [check for check in _measured(hanging.refit, quick).checks if check.warns]
        checks = [_blamed(check, hanging, left) for check in checks]
        found = replace(found, decisive=hanging)
    serious = any(check.verdict == "serious" for check in checks)
    if not quick or (serious and fit.size <= _QUICK_ROWS):
        checks = with_remedies(fit, checks, lambda other: _measured(other, quick).checks)
    else:
        checks = [replace(check, formula=None) for check in checks]
    return replace(found, checks=checks)


def _blamed(check: Check, hanging: Sensitivity, left: Sequence[Check]) -> Check:
    """`left` has the checks that still warn without the decisive rows."""
    if check.name == "influence":
        places = list(dict.fromkeys(row.place for row in hanging.rows))
        reason = "decides" if places[0] == check.places[0] else "far"
        return replace(check, verdict="serious", reason=reason, places=places)
    verdicts = [other.verdict for other in left if other.name == check.name]
    if check.warns and not verdicts:
        return replace(check, reason="stray", formula=None)
    if check.verdict == "serious" and "serious" not in verdicts:
        return replace(check, verdict="warning")
    return check


def _measured(fit: Fit, quick: bool) -> Checks:
    """A `quick` run costs about as much as the fit, and is meant only to find serious faults.

    Patterns that large show in a share of the rows, and single rows are sought among all of them.
    """
    fit.rows("checking it")
    if not has_residuals(fit):
        return Checks([] if quick else collinearity(fit))
    rows = min(_QUICK_ROWS, max(_QUICK_PRODUCTS / len(fit.design.columns) ** 2, fit.size / 4))
    rows = max(rows, fit.basis.rank + min(4 * fit.basis.rank, _SPARE_ROWS))
    share = rows / fit.n if quick and rows < fit.size else 1.0
    bends = [Bends.of(each, _QUICK_POWERS if quick else math.inf) for each in fit.equations]
    every, some = fit.gatherers()
    extremes = unusual.Suspects.of(fit) if share < 1 else partial(Extremes.of, Size.of(fit))
    gather = partial(
        _gather, {**every, "extremes": extremes}, {**some, "bends": on_each(fit, bends)}, share
    )
    found = fit.fold(gather, merged, lean=not fit.careful, light=share < 1)
    robust = fit.robust or fit.excess > 1
    checks = linearity(fit, bends, found["bends"], robust and not quick)
    # Robust tests cost a pass, which a quick run spends only to confirm a fault.
    if robust and quick and any(check.verdict == "serious" for check in checks):
        checks = linearity(fit, bends, found["bends"], robust)
    checks += [*fit.own_checks(found, quick), *([] if quick else collinearity(fit))]
    if rows_found := found.get("extremes"):
        checks += unusual.unusual_rows(fit, rows_found)
        if rows_found.pinned:
            uneven = ("breusch_pagan", "overdispersion")
            checks = [replace(c, numbers={"pinned": 1}) if c.name in uneven else c for c in checks]
    return Checks(checks, rows_found, fit.bins(found))


def _gather(every: Gatherers, some: Gatherers, share: float, fitted: FittedSlab) -> dict[str, Any]:
    found = {name: gather(fitted) for name, gather in every.items()}
    if some and (few := thinned(fitted, share)):
        found |= {name: gather(few) for name, gather in some.items()}
    return {name: summary for name, summary in found.items() if summary is not None}


def checks_of(scaled: Scaled, level: float = 0.95) -> Checks:
    if ("checks", level) not in scaled.cache:
        scaled.cache["checks", level] = run_checks(scaled.fit, level=level)
    found: Checks = scaled.cache["checks", level]
    return found
