"""Rows that the model misses badly, and rows that decide it."""

from __future__ import annotations

import math

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.core.tails import t_p_values
from slopewise.models.fit import Fit
from slopewise.models.influence import Extremes, Row, Size
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.thinning import subset
from slopewise.models.verdicts import Check, Verdict, weighed

_SHARES = (0.01, 0.25)
"""Of the deviance, for a warning and a serious one."""
_GROSS = 10
"""A studentised residual that is worth a warning among any number of rows."""
_COOKS: tuple[tuple[float, Verdict], ...] = ((1.5, "serious"), (0.7, "warning"), (0.4, "minor"))
_DIRECTIONS, _SUSPECTS = 3, 256


@frozen
class Suspects:
    """Finds `Extremes` cheaply, by measuring only rows that a sketch of the leverage picks out."""

    size: Size
    sketch: Floats

    @classmethod
    def of(cls, fit: Fit) -> Suspects:
        mix = np.random.default_rng(0).normal(size=(_DIRECTIONS, fit.basis.rank))
        return cls(Size.of(fit), mix @ fit.basis.whitening.T)

    def __call__(self, fitted: FittedSlab) -> Extremes | None:
        size, sketched = self.size, fitted.slab.times(self.sketch)
        leverage = np.einsum("ji,ji->i", sketched, sketched) * fitted.case_weights / _DIRECTIONS
        squares = fitted.pearson**2
        total = size.df if size.squares else size.deviance
        squares *= total / size.deviance
        # This is Cook's distance or ten times the leverage, with room for a sketch that is under
        # a hundredth of the truth, as it is for one row in a thousand.
        pull = 100 * leverage * np.maximum(10, squares / size.rank)
        pull[squares > total * _SHARES[1] / 2] = np.inf
        chosen = np.flatnonzero(pull > 1)
        if len(chosen) > _SUSPECTS:
            chosen = np.sort(chosen[np.argpartition(-pull[chosen], _SUSPECTS)[:_SUSPECTS]])
        return Extremes.of(size, subset(fitted, chosen)) if len(chosen) else None


def unusual_rows(fit: Fit, extremes: Extremes) -> list[Check]:
    return [_outliers(fit, extremes), *_influence(fit, extremes)]


def weighty(fit: Fit, extremes: Extremes | None) -> list[list[Row]]:
    """Sets of rows that pull hard enough to be blamed if a conclusion hangs on them."""
    if extremes is None:
        return []
    least = math.inf if _overstated(fit) else _COOKS[-1][0] * _unallowed(fit)
    pulling = [row for row in extremes.cooks_d.rows if row.value >= least]
    # A far-off row has a small residual, which hides it from Cook's distance and robust errors.
    far = [row for row in extremes.leverage.rows[:1] if fit.robust and 0.5 < row.value < 1]
    # A gross miss near the centre moves little, but swells every standard error.
    gross = [
        row
        for row in extremes.student.rows[:1]
        if fit.link.straight and row.value**2 > fit.df_residual / 3
    ]
    return [rows for rows in (pulling, far, gross) if rows]


def _overstated(fit: Fit) -> bool:
    """Whether Cook's distance misses what a second factor's random effects would make up for."""
    return bool(fit.mixed) and len(fit.design.groupings) > 1


def _unallowed(fit: Fit) -> float:
    """The overdispersion that the model's own measures do not allow for."""
    return 1.0 if fit.quasi else fit.excess


def _outliers(fit: Fit, extremes: Extremes) -> Check:
    """The largest studentised residual, with Bonferroni's p. The size is its share of misfit."""
    if not extremes.student.rows:
        return Check("outliers", "skipped")
    row, df = extremes.student.rows[0], fit.df_residual - 1 if fit.link.straight else math.inf
    t = row.value / math.sqrt(_unallowed(fit))
    p_value = min(1.0, (fit.n - extremes.pinned) * float(t_p_values(np.array(t), df)))
    squared = row.value**2
    size = (
        1 / (1 + df / squared)
        if fit.link.straight
        else min(1.0, squared * fit.scale / max(fit.deviance, 1e-9))
    )
    limits = (0, _SHARES[1]) if abs(t) >= _GROSS else _SHARES
    verdict = weighed(p_value, size, limits, math.inf)
    return Check("outliers", verdict, row.value, p_value, size, places=[row.place])


def _influence(fit: Fit, extremes: Extremes) -> list[Check]:
    """The largest Cook's distance, and the largest leverage."""
    checks, counted = [Check("influence", "skipped")], fit.trials is not None
    if _overstated(fit):
        checks = [Check("influence", "skipped", reason="several")]
    elif rows := extremes.cooks_d.rows:
        largest, size = rows[0].value, rows[0].value / _unallowed(fit)
        verdict: Verdict = next((verdict for limit, verdict in _COOKS if size >= limit), "fine")
        if counted and verdict != "fine":
            # A row of counts is many cases, and a few such rows are each bound to matter.
            verdict = "minor"
        least = min(largest, _COOKS[1][0] * _unallowed(fit))
        places = list(dict.fromkeys(row.place for row in rows if row.value >= least))
        checks = [Check("influence", verdict, largest, size=size, places=places)]
    if rows := extremes.leverage.rows:
        places = [row.place for row in rows[: extremes.pinned or 1]]
        numbers = {"pinned": extremes.pinned, "mean": float(fit.basis.kept.sum()) / fit.n}
        verdict = "warning" if extremes.pinned and not counted else "fine"
        checks.append(
            Check(
                "leverage",
                verdict,
                rows[0].value,
                size=rows[0].value,
                numbers=numbers,
                places=places,
            )
        )
    return checks
