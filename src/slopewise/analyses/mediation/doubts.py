"""What qualifies an indirect effect: confounding, its share of the total, and whether paths add."""

from __future__ import annotations

import math

import numpy as np

from slopewise.analyses.mediation.arrows import Arrow, System
from slopewise.analyses.mediation.effects import PathEffect, PathEffects, Probe, Resampled, is_first
from slopewise.core.arrays import Floats
from slopewise.core.estimates import Estimate
from slopewise.core.frozen import frozen
from slopewise.formula.design import Term
from slopewise.inference.places import Places
from slopewise.models.solving.solve import solve


@frozen
class Confounding:
    """The correlation of residuals that would leave a mediator with no slope on the outcome."""

    arrow: Arrow
    place: int
    slope: float
    left: float
    """The sum of squares that the outcome's other predictors leave of the mediator."""

    @property
    def correlation(self) -> float:
        """With no slope, the outcome's residual is its present one plus slope × that remainder."""
        moved = self.slope * math.sqrt(self.left)
        return moved / (math.hypot(moved, math.sqrt(self.arrow.fit.deviance)) or math.nan)


def confounding(probe: Probe, places: Places) -> list[Confounding]:
    """For each mediator that leads straight to the outcome, at each value of its moderators."""
    system = probe.system
    return [
        Confounding(arrow, place, float(probe.slope(arrow, 0, place)[0]), left)
        for arrow in system.arrows
        if arrow.source and arrow.target == system.last
        for left in [_left_of_source(arrow)]
        for place in range(len(places))
        if is_first(places, place, arrow.moderators)
    ]


def _left_of_source(arrow: Arrow) -> float:
    """It is NaN if the mediator enters only through products."""
    design, rows = arrow.fit.design, arrow.fit.compressed
    for j in arrow.columns:
        line, *more = design.powers.of(design.columns[j].numbers)
        if not (more or design.columns[j].contrasts):
            others = [i for i in range(len(design.columns)) if i not in arrow.columns]
            left = solve(rows[:, [*others, j]]).rss if others else rows[:, j] @ rows[:, j]
            return float(left) / (line.slope * arrow.per_unit) ** 2
    return math.nan


def share_of_total(found: PathEffects) -> Estimate | None:
    """The indirect effect over the total, if there is one of each and they are clear parts."""
    system = found.system
    if system.moderators or len(system.first.moves) > 1 or not system.direct:
        return None
    *routes, indirect, direct, total = found.rows
    agree = all(each.raw.estimate.value * total.raw.sign > 0 for each in (*routes, direct))
    if not (agree and indirect.raw.sign):
        return None
    part, whole = (found.probe.effect(each.pathway.routes, 0, 0) for each in (indirect, total))
    return Resampled.of(part / np.where(whole == 0, np.nan, whole), found.level).estimate


def opposed(found: PathEffects) -> list[PathEffect]:
    """The parts of a total, if they have opposite signs. Of several totals, the clearest."""
    totals: dict[tuple[int, int], list[PathEffect]] = {}
    for row in found.rows:
        if row.pathway.routes and row.pathway.name not in ("indirect", "total"):
            totals.setdefault((row.move, row.place), []).append(row)
    mixed = [
        parts
        for parts in totals.values()
        if {1, -1} <= {np.sign(part.raw.estimate.value) for part in parts}
        and any(part.raw.sign for part in parts)
    ]
    return max(mixed, key=lambda parts: len({part.raw.sign for part in parts} - {0}), default=[])


def covariates(system: System) -> dict[Term, bool]:
    """The terms that are off the paths, each with whether every equation has it."""
    moderating = {
        name
        for arrow in system.arrows
        for term in arrow.fit.design.terms
        if not set(arrow.columns).isdisjoint(term.columns)
        for node in term.predictors
        for name in node.variables
    }
    keyed = [
        {
            frozenset(node.text for node in term.predictors): term
            for term in fit.design.terms
            if not all(moderating.issuperset(node.variables) for node in term.predictors)
        }
        for fit in system.fits
    ]
    every = {key: term for terms in keyed for key, term in terms.items()}
    return {term: all(key in terms for terms in keyed) for key, term in every.items()}


def plain_totals(found: PathEffects) -> Floats | None:
    """The cause's slopes in the outcome's equation without mediators, if not the totals."""
    system = found.system
    if system.moderators or not system.direct:
        return None
    (direct,), fit = system.direct, system.fits[-1]
    mediating = {j for a in system.arrows if a.source and a.fit is fit for j in a.columns}
    others = [j for j in range(len(fit.design.columns)) if j not in mediating]
    slopes: Floats = found.probe.rows[direct][:, 0, others]
    slopes = slopes @ solve(fit.compressed[:, [*others, -1]]).values
    totals = [row.raw for row in found.named("total")]
    apart = [
        abs(t.estimate.value - s) > 1e-6 * t.std_error for t, s in zip(totals, slopes, strict=True)
    ]
    return slopes if any(apart) else None
