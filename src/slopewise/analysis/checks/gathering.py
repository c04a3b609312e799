"""Run the checks that suit a model, on summaries gathered in one pass of bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from slopewise.analysis.checks import calibration, errors, formulas, unusual
from slopewise.analysis.checks.calibration import Bins, Cells
from slopewise.analysis.checks.collinearity import collinearity
from slopewise.analysis.checks.linearity import Bends, linearity
from slopewise.analysis.checks.verdicts import Check
from slopewise.analysis.influence import Extremes, Size
from slopewise.analysis.thinning import drawn_cases, one_by_one, thinned
from slopewise.core.arrays import Floats
from slopewise.core.families import Family
from slopewise.core.groups import GroupSums
from slopewise.fit.blocks import Block
from slopewise.fit.fit import Fit, FittedBlock
from slopewise.fit.solve import Solution

_Gatherers = Mapping[str, Callable[[FittedBlock], Any]]
"""Each makes None, or a summary that has `merge`."""
_QUICK_ROWS, _QUICK_PRODUCTS, _QUICK_POWERS = 20_000, 20_000_000, 25
_SKEW_FOR_LOGS = 0.8


@dataclass(frozen=True)
class Checks:
    checks: list[Check]
    extremes: Extremes | None = None
    bins: Bins | None = None
    """For a logistic model, the points of its binned residual plot."""


def has_residuals(fit: Fit) -> bool:
    return fit.df_residual > 0 and not fit.perfect


def all_checks(fit: Fit) -> Checks:
    fit.rows("checking it")
    if not has_residuals(fit):
        return Checks(collinearity(fit))
    bends = Bends.of(fit)
    gatherers: dict[str, Any] = {"bends": bends, "extremes": partial(Extremes.of, Size.of(fit))}
    if fit.linear:
        gatherers["squares"] = partial(errors.squares, fit.sigma, fit.careful)
        gatherers["run"] = partial(errors.Run.of, fit.sigma)
        if fit.n <= errors.MOST_FOR_SHAPIRO:
            gatherers["kept"] = _Kept.of
    else:
        gatherers["cells"] = Cells.of(fit)
    found = fit.fold(partial(_gather, gatherers, {}, 1.0), _merged, lean=not fit.careful)
    dispersion = calibration.dispersion(fit)
    checks, bins = linearity(fit, bends, found["bends"], fit.robust or dispersion > 1), None
    if fit.linear:
        rows = np.hstack(found["kept"].parts) if "kept" in found else None
        checks.append(errors.equal_variance(fit, found["squares"]))
        checks += errors.normality(fit, found["run"], None if rows is None else rows[0] / fit.sigma)
        checks.append(errors.independence(fit, found["run"], None if rows is None else rows[1:]))
    else:
        checks += _logistic(fit, found["cells"], checks[0].formula)
        bins = calibration.residual_bins(fit, found["cells"])
    extremes = found["extremes"]
    checks += [*collinearity(fit), *unusual.unusual_rows(fit, extremes, dispersion)]
    return Checks(_with_cures(fit, checks, found), extremes, bins)


def serious_checks(fit: Fit) -> list[Check]:
    """The serious violations, found at about the cost of the fit.

    Patterns that large show in a share of the rows, and single rows are sought among all of them.
    """
    if fit.sample is None or not has_residuals(fit):
        return []
    bends = Bends.of(fit, _QUICK_POWERS)
    rows = min(_QUICK_ROWS, max(_QUICK_PRODUCTS / len(fit.design.columns) ** 2, fit.size / 4))
    rows = max(rows, 5 * fit.solution.rank)
    share = 1.0 if rows >= fit.size else rows / fit.n
    every: dict[str, Any] = {"extremes": unusual.Suspects.of(fit)}
    some: dict[str, Any] = {"bends": bends}
    if fit.linear:
        every["run"] = partial(errors.Run.of, fit.sigma)
        if not fit.robust:
            some["squares"] = partial(errors.squares, fit.sigma, fit.careful)
    else:
        (every if fit.trials else some)["cells"] = Cells.of(fit)
    gather = partial(_gather, every, some, share)
    # No array of all the columns is made, so wide factors can have the long blocks of a lean pass.
    found = fit.sample.fold(
        partial(_fitted, fit.family, fit.solution, gather), _merged, lean=not fit.careful
    )
    dispersion = calibration.dispersion(fit)
    checks = linearity(fit, bends, found["bends"], robust=False)
    if (fit.robust or dispersion > 1) and any(check.verdict == "serious" for check in checks):
        checks = linearity(fit, bends, found["bends"], robust=True)
    if "squares" in found:
        checks.append(errors.equal_variance(fit, found["squares"]))
    if fit.linear:
        checks.append(errors.independence(fit, found["run"], None))
    else:
        checks += _logistic(fit, found["cells"], checks[0].formula)
    if extremes := found.get("extremes"):
        checks += unusual.unusual_rows(fit, extremes, dispersion)
    return [check for check in _with_cures(fit, checks, found) if check.verdict == "serious"]


def _logistic(fit: Fit, cells: GroupSums, formula: str | None) -> list[Check]:
    checks = [*calibration.calibration(fit, cells, formula), calibration.events(fit)]
    return [*checks, *calibration.overdispersion(fit)]


def _with_cures(fit: Fit, checks: list[Check], found: Mapping[str, Any]) -> list[Check]:
    """Let one check's next step allow for what the others found."""
    if "extremes" in found and found["extremes"].pinned:
        uneven = ("breusch_pagan", "overdispersion")
        checks = [replace(c, numbers={"pinned": 1}) if c.name in uneven else c for c in checks]
    logged = formulas.with_logged_outcome(fit)
    widening = any(check.name == "breusch_pagan" and check.p_value < 0.01 for check in checks)
    if logged is None or not (widening and found["run"].shape[0] > _SKEW_FOR_LOGS):
        return checks
    # Residuals that are skewed and uneven together point to a logarithm, which may cure all.
    cured = ("reset", "breusch_pagan", "outliers")
    return [replace(c, formula=logged, reason="skewed") if c.name in cured else c for c in checks]


@dataclass(frozen=True)
class _Kept:
    """The residuals, and under them an orthonormal basis of the design."""

    parts: tuple[Floats, ...]

    @classmethod
    def of(cls, fitted: FittedBlock) -> _Kept:
        fitted = one_by_one(fitted, drawn_cases(fitted, 1))
        basis = fitted.whitened * np.sqrt(fitted.working_weights)
        return cls((np.vstack([fitted.pearson, basis]),))

    def merge(self, other: _Kept) -> _Kept:
        return _Kept(self.parts + other.parts)


def _fitted(
    family: Family,
    solution: Solution,
    gather: Callable[[FittedBlock], dict[str, Any]],
    block: Block,
) -> dict[str, Any]:
    return gather(FittedBlock(block, family, solution))


def _gather(
    every: _Gatherers, some: _Gatherers, share: float, fitted: FittedBlock
) -> dict[str, Any]:
    found = {name: gather(fitted) for name, gather in every.items()}
    if some and (few := thinned(fitted, share)):
        found |= {name: gather(few) for name, gather in some.items()}
    return {name: summary for name, summary in found.items() if summary is not None}


def _merged(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    return (
        first | second | {name: first[name].merge(second[name]) for name in first if name in second}
    )
