"""Run the checks that suit a model, on summaries gathered in one pass of bounded memory."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from slopewise.analyses.checks import formulas, unusual
from slopewise.analyses.checks.collinearity import collinearity
from slopewise.analyses.checks.linearity import Bends, linearity
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit, Gatherers
from slopewise.models.influence import Extremes, Size
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.merging import merged
from slopewise.models.passes.thinning import thinned
from slopewise.models.verdicts import Bins, Check

_QUICK_ROWS, _QUICK_PRODUCTS, _QUICK_POWERS = 20_000, 20_000_000, 25
_SLIGHT_SKEW, _SKEW_FOR_LOGS = 0.5, 0.8
_CURED_BY_LOGS = ("reset", "breusch_pagan", "outliers")


@dataclass(frozen=True)
class Checks:
    checks: list[Check]
    extremes: Extremes | None = None
    bins: Bins | None = None


def has_residuals(fit: Fit) -> bool:
    return fit.df_residual > 0 and not fit.perfect


def run_checks(fit: Fit, quick: bool = False) -> Checks:
    """A `quick` run costs about as much as the fit, and is meant only to find serious faults.

    Patterns that large show in a share of the rows, and single rows are sought among all of them.
    """
    fit.rows("checking it")
    if not has_residuals(fit):
        return Checks([] if quick else collinearity(fit))
    rows = min(_QUICK_ROWS, max(_QUICK_PRODUCTS / len(fit.design.columns) ** 2, fit.size / 4))
    rows = max(rows, 5 * fit.basis.rank)
    share = rows / fit.n if quick and rows < fit.size else 1.0
    bends, (every, some) = Bends.of(fit, _QUICK_POWERS if quick else math.inf), fit.gatherers()
    extremes = unusual.Suspects.of(fit) if share < 1 else partial(Extremes.of, Size.of(fit))
    gather = partial(_gather, {**every, "extremes": extremes}, {**some, "bends": bends}, share)
    found = fit.fold(gather, merged, lean=not fit.careful)
    robust = fit.robust or fit.excess > 1
    checks = linearity(fit, bends, found["bends"], robust and not quick)
    # Robust tests cost a pass, which a quick run spends only to confirm a fault.
    if robust and quick and any(check.verdict == "serious" for check in checks):
        checks = linearity(fit, bends, found["bends"], robust)
    checks += [*fit.own_checks(found, quick), *([] if quick else collinearity(fit))]
    if rows_found := found.get("extremes"):
        checks += unusual.unusual_rows(fit, rows_found)
    return Checks(_with_cures(fit, checks, rows_found), rows_found, fit.bins(found))


def _with_cures(fit: Fit, checks: list[Check], extremes: Extremes | None) -> list[Check]:
    """Let one check's next step allow for what the others found."""
    logged = formulas.with_logged_outcome(fit)
    skew = next((check.statistic for check in checks if check.name == "skewness"), 0.0)
    widening = any(check.name == "breusch_pagan" and check.p_value < 0.01 for check in checks)

    def cured(check: Check) -> Check:
        if check.name in ("breusch_pagan", "overdispersion") and extremes and extremes.pinned:
            check = replace(check, numbers={"pinned": 1})
        if check.name in ("calibration", "binned_residuals"):
            return replace(check, formula=checks[0].formula)
        if "skew" in check.numbers and skew > _SLIGHT_SKEW:
            return replace(check, formula=logged)
        # Residuals that are skewed and uneven together point to a logarithm, which may cure all.
        if logged and widening and skew > _SKEW_FOR_LOGS and check.name in _CURED_BY_LOGS:
            return replace(check, formula=logged, reason="skewed")
        return check

    return [cured(check) for check in checks]


def _gather(every: Gatherers, some: Gatherers, share: float, fitted: FittedSlab) -> dict[str, Any]:
    found = {name: gather(fitted) for name, gather in every.items()}
    if some and (few := thinned(fitted, share)):
        found |= {name: gather(few) for name, gather in some.items()}
    return {name: summary for name, summary in found.items() if summary is not None}


def checks_of(scaled: Scaled) -> Checks:
    cache = scaled.cache
    if "checks" not in cache:
        cache["checks"] = run_checks(scaled.fit)
    found: Checks = cache["checks"]
    return found
