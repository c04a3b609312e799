"""Try other formulas, and offer one only for a fault that it has been seen to cure."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from slopewise.analyses.checks import formulas
from slopewise.core.errors import SlopewiseError
from slopewise.models.fit import Fit
from slopewise.models.fitting import fit_model
from slopewise.models.verdicts import Check

_SHAPE = ("reset", "curvature", "calibration", "binned_residuals")
_SCALE = (
    "breusch_pagan",
    "shapiro_wilk",
    "jarque_bera",
    "skewness",
    "kurtosis",
    "outliers",
    "influence",
)
"""Only a logarithm is tried for these, since an added term could merely soak up a stray row."""
_MOST_TRIED, _MOST_TRIED_WHEN_LARGE, _LARGE = 8, 3, 100_000


def with_remedies(
    fit: Fit, checks: Sequence[Check], judge: Callable[[Fit], list[Check]]
) -> list[Check]:
    faults = [c for c in checks if c.warns and c.name in (*_SHAPE, *_SCALE) and c.reason != "stray"]
    selection = fit.rows("a refit").selection
    tried: dict[str, list[Check]] = {}
    logs, terms = _logs(fit, faults), list(filter(None, _terms(fit, checks, faults)))
    if terms and formulas.with_logs(fit, True):
        outcome = fit.design.outcome.name
        logs.append(f"log({outcome}){terms[0].removeprefix(outcome)}")
    candidates = (
        []
        if selection.screen.only
        else list(dict.fromkeys(filter(None, [*logs[:3], *terms, *logs[3:]])))
    )
    for formula in candidates[: _MOST_TRIED if fit.size <= _LARGE else _MOST_TRIED_WHEN_LARGE]:
        with suppress(SlopewiseError):
            other = fit_model(replace(fit.specification, formula=formula), selection.source)
            same_scale = other.design.outcome.name == fit.design.outcome.name
            worse = same_scale and other.deviance > fit.deviance and not fit.own_scale
            if other.n == fit.n and other.df_residual > 1 and not worse:
                tried[formula] = [check for check in judge(other) if check.name != "vif"]
                if not _harm(tried[formula]):
                    break

    def remedy(check: Check) -> str | None:
        cures = [
            formula
            for formula, left in tried.items()
            if (check.name in _SHAPE or formula in logs)
            and not any(_spoils(check, c) for c in left)
        ]
        return min(cures, key=lambda formula: _harm(tried[formula]), default=None)

    return [
        check
        if check.name == "vif"
        else replace(check, formula=remedy(check) if check in faults else None)
        for check in checks
    ]


def _spoils(fault: Check, left: Check) -> bool:
    """Whether the fault is still there, or a change of scale has left the shape wrong."""
    if left.name == fault.name and left.term in (fault.term, f"log({fault.term})"):
        return left.warns or (left.p_value < 0.01 and left.size > fault.size / 2)
    still_bent = left.name == "reset" and left.size > fault.size / 2
    return left.warns and left.name in _SHAPE and (fault.name in _SCALE or still_bent)


def _harm(left: Sequence[Check]) -> int:
    return sum(2 if check.verdict == "serious" else 1 for check in left if check.warns)


def _logs(fit: Fit, faults: Sequence[Check]) -> list[str | None]:
    if not faults:
        return []
    loggable = formulas.loggable_predictors(fit)
    bent = [check.term for check in faults if check.term in loggable]
    # A mean that lies in the lowest quarter of the range shows a long right tail.
    spreads = {text: fit.spreads[text] for text in loggable}
    skewed = [t for t, s in spreads.items() if s.mean - s.low < (s.high - s.low) / 4 or t in bent]
    return [
        formulas.with_logs(fit, False, skewed),
        formulas.with_logs(fit, True),
        formulas.with_logs(fit, True, skewed),
    ]


def _terms(fit: Fit, checks: Sequence[Check], faults: Sequence[Check]) -> Iterator[str | None]:
    if any(check.name in _SHAPE for check in faults):
        curves = sorted((c for c in checks if c.name == "curvature"), key=lambda c: c.order)
        yield from (check.formula for check in curves[:3] if check.warns or check is curves[0])
        yield formulas.with_products(fit.design)
        yield from (formulas.with_spline(fit, check.term) for check in curves[:2])
