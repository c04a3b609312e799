"""Johnson-Neyman regions: the values of a moderator at which a slope is significant.

A boundary is where the slope's t meets its critical value. One root search serves every formula:
for a plain product it gives the roots of the textbook quadratic, to rounding.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, listed, quoted
from slopewise.core.estimates import JointTest, significant
from slopewise.core.frozen import frozen
from slopewise.core.moments import Spread
from slopewise.core.tails import critical_t
from slopewise.formula.design import Factor, node_of
from slopewise.formula.syntax import Expression
from slopewise.inference.combinations import Gap, equality_test, gap_in
from slopewise.inference.conditions import case_of
from slopewise.inference.dials import Dials
from slopewise.inference.focal import Focal
from slopewise.inference.grid import Case
from slopewise.inference.places import (
    Place,
    Places,
    Settings,
    axes_for,
    defined,
    find,
    moderators_of,
    name_of,
    predictors_by_term,
    require_apart,
)
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab

MOST_SEARCHES = 50
_REACH = 1e15
"""How far beyond the data, as a multiple of their range, boundaries are looked for."""
_MOST_TURNS = 8
_MOST_PAIRS = 10
"""With more two-way interactions than this, an explanation gives the regions of none."""


@frozen
class Region:
    """A stretch of the moderator between two boundaries. The outer ones have an infinite end."""

    low: float
    high: float
    sign: int
    """1 or -1 where the slope is significantly above or below zero, and otherwise 0."""
    cases: int


@frozen
class Regions:
    """All the regions at one setting of any further moderators, in ascending order."""

    place: Place
    regions: Sequence[Region]
    """None at all if the slope cannot be estimated here."""
    interaction: JointTest | None
    """The test that the slope is the same at every value of the moderator."""

    @property
    def boundaries(self) -> list[float]:
        return [region.high for region in self.regions[:-1]]


@frozen
class JohnsonNeyman:
    focal: Focal
    moderator: Expression
    places: Places
    found: Sequence[Regions]
    level: float
    gap: Gap | None

    @property
    def spread(self) -> Spread:
        return self.focal.fit.spreads[self.moderator.text]

    def vanishes(self, each: Regions) -> bool:
        """Whether the data reach a moderator of 0, and the formula allows no slope there."""
        at_zero = _cases(case_of(each.place), self.moderator, np.zeros(1))
        return not (self.spread.excludes(0) or self.focal.rows(at_zero).any())


def johnson_neyman(
    fit: Fit, variable: str, moderator: str, at: Settings, level: float
) -> JohnsonNeyman:
    focal = Focal.of(fit, variable)
    node = _moderator(focal, moderator)
    places = Places(axes_for(fit, [], at))
    require_apart(fit.design, [focal.node, node, *(axis.node for axis in places.axes)])
    for axis in places.axes:
        if axis.node.text == node.text or (focal.ends and axis.node.text == focal.node.text):
            raise SlopewiseError(f"The search varies {quoted(axis.name)}, so leave it out of at=.")
    if len(places) > MOST_SEARCHES:
        raise SlopewiseError(
            f"at= gives {len(places):,} combinations, and the limit for Johnson-Neyman regions is "
            f"{MOST_SEARCHES}. Choose fewer."
        )
    if not fit.scale > 0:
        raise SlopewiseError("The model leaves no residual variation, so no slope has a test.")
    what = f"the slope of {quoted(focal.name)} along {quoted(name_of(node))}"
    along = [focal.rows(_cases(case, node, _across(fit, node))) for case in places.cases]
    defined(np.array([rows[0] for rows in along]), places)
    gap = gap_in(fit, np.vstack([rows[np.isfinite(rows).all(axis=1)] for rows in along]), what)
    if any(fit.basis.unsupported(rows[:, :-1]).any() for rows in along):
        raise SlopewiseError(
            f"There is no clustered error for {what}, because one cluster alone decides it. "
            "Without one, it has no regions."
        )
    values = _search_values(fit, node)
    found = []
    for place, rows in zip(places.conditions, along, strict=True):
        regions = []
        if fit.basis.estimable(rows[[0, -1], :-1]).all():
            t = partial(_statistics, focal, node, level, case_of(place))
            regions = _regions(fit, node, t, values)
        found.append(Regions(place, regions, _interaction(fit, rows)))
    return JohnsonNeyman(focal, node, places, found, level, gap)


def clear_moderations(fit: Fit, level: float) -> Iterator[tuple[str, str]]:
    """A variable and its moderator for each significant two-way interaction that has regions."""
    terms = predictors_by_term(fit.design)
    pairs = {frozenset(term): list(term.values()) for term in terms if len(term) == 2}
    for texts, pair in pairs.items() if len(pairs) <= _MOST_PAIRS else ():
        scales = [p for p in pair if not (isinstance(p, Factor) or fit.spreads[p.text].two_valued)]
        if not scales or any(texts < term.keys() for term in terms):
            continue
        moderator = scales[-1]
        other = next(p for p in pair if p is not moderator)
        if isinstance(other, Factor) and len(other.levels) != 2:
            continue
        focal = Focal.of(fit, node_of(other).text)
        test = _interaction(fit, focal.rows(_cases({}, moderator, _across(fit, moderator))))
        if not focal.curves and test is not None and significant(test.p_value, level):
            yield focal.node.text, moderator.text


def _moderator(focal: Focal, name: str) -> Expression:
    design = focal.fit.design
    found = find(design, name)
    moderators = moderators_of(design, [focal.node.text])
    if focal.bends:
        moderators[focal.node.text] = focal.predictor
    parts = [found.node] if isinstance(found, Factor) else design.inputs_of(found)
    if not all(part.text in moderators for part in parts):
        others = f"It depends on {listed(map(name_of, moderators.values()))}."
        raise SlopewiseError(
            f"In this model the slope of {quoted(focal.name)} does not depend on {quoted(name)}, "
            f"so it has no regions. "
            f"{others if moderators else 'Add an interaction to the formula.'}"
        )
    if isinstance(found, Factor):
        raise SlopewiseError(
            f"Johnson-Neyman regions need a numeric moderator, and {quoted(name)} is a factor. "
            "Use slopes() with by= (--by) for the slope at each of its levels."
        )
    return found


def _cases(case: Case, node: Expression, values: Floats) -> list[Case]:
    return [{**case, node.text: value} for value in values.tolist()]


def _across(fit: Fit, node: Expression, count: int = 24) -> Floats:
    spread = fit.spreads[node.text]
    return np.linspace(spread.low, spread.high, count)


def _interaction(fit: Fit, rows: Floats) -> JointTest | None:
    return equality_test(fit, rows[np.isfinite(rows).all(axis=1)])


def _statistics(focal: Focal, node: Expression, level: float, case: Case, values: Floats) -> Floats:
    """Each slope's t, as a multiple of its critical value."""
    rows, basis = focal.rows(_cases(case, node, values.ravel())), focal.fit.basis
    # Few columns take part in a slope, however wide the design is.
    used = np.flatnonzero(rows[:, :-1].any(axis=0))
    with np.errstate(all="ignore"):
        slopes = rows[:, used] @ basis.values[used] + rows[:, -1]
        errors = np.linalg.norm(rows[:, used] @ basis.root[used], axis=1)
        errors *= critical_t(level, basis.df(np.nan_to_num(rows[:, :-1])))
        statistics: Floats = np.where(np.isfinite(errors), slopes / errors, np.nan)
    return statistics.reshape(values.shape)


def _search_values(fit: Fit, node: Expression) -> Floats:
    """Close steps over the data, and widening ones beyond them and from any logarithm's zero."""
    spread, dials = fit.spreads[node.text], Dials(fit)
    width = spread.high - spread.low
    steps = width * np.geomspace(1e-3, _REACH, 120)
    parts = [_across(fit, node, 257), spread.low - steps, spread.high + steps]
    for base in dials.siblings[node.text]:
        dial = dials.of[base]
        if dial.logged or dial.node.text != node.text:
            top = max(spread.high + dial.plus, width)
            parts.append(top * np.geomspace(1 / _REACH, 1, 200) - dial.plus)
    return np.unique(np.concatenate(parts))


def _regions(
    fit: Fit, node: Expression, t: Callable[[Floats], Floats], values: Floats
) -> list[Region]:
    spread = fit.spreads[node.text]
    values, heights = _with_turns(t, values)
    if not len(values):
        # The formula fixes the slope here, as `x:z:b` does where `b` is 0.
        return [Region(-math.inf, math.inf, 0, round(fit.units))]
    roots = np.concatenate([_crossings(t, values, heights, h) for h in (-1, 1)])
    # Beyond the data, a jump at a pole such as that of 1/x is no boundary.
    real = ~spread.excludes(roots) | np.isclose(np.abs(t(roots)), 1, rtol=1e-4)
    boundaries = np.unique(roots[real])
    edges = np.concatenate([values[:1], boundaries, values[-1:]])
    # Judge a region inside the data, where it reaches them.
    near = np.clip(edges, spread.low, spread.high)
    middles = t(np.where(np.diff(near) > 0, near[1:] + near[:-1], edges[1:] + edges[:-1]) / 2)
    signs = np.where(np.abs(middles) > 1, np.sign(middles), 0).astype(int).tolist()
    ends = pairwise([-math.inf, *boundaries.tolist(), math.inf])
    counts = _counts(fit, node, boundaries)
    return [Region(*end, *rest) for end, *rest in zip(ends, signs, counts, strict=True)]


def _with_turns(t: Callable[[Floats], Floats], values: Floats) -> tuple[Floats, Floats]:
    """Add the peaks and troughs of t, so that no narrow region hides between two values."""
    heights = t(values)
    values, heights = values[np.isfinite(heights)], heights[np.isfinite(heights)]
    rises = np.diff(heights)
    turns = np.flatnonzero(rises[:-1] * rises[1:] < 0) + 1
    turns = turns[np.argsort(-np.abs(rises[turns]) - np.abs(rises[turns - 1]))[:_MOST_TURNS]]
    low, high, each = values[turns - 1], values[turns + 1], np.arange(len(turns))
    for _ in range(5):
        finer = np.linspace(low, high, 17, axis=1)
        top = np.nan_to_num(t(finer) * np.sign(rises[turns - 1])[:, None], nan=-np.inf).argmax(1)
        low, high = finer[each, np.maximum(top - 1, 0)], finer[each, np.minimum(top + 1, 16)]
    tops = (low + high) / 2
    values, order = np.unique(np.append(values, tops), return_index=True)
    heights = np.append(heights, t(tops))[order]
    return values[np.isfinite(heights)], heights[np.isfinite(heights)]


def _crossings(
    t: Callable[[Floats], Floats], values: Floats, heights: Floats, target: float
) -> Floats:
    above = heights > target
    starts = np.flatnonzero(above[:-1] != above[1:])
    low, high, each = values[starts], values[starts + 1], np.arange(len(starts))
    for _ in range(11 if len(starts) else 0):
        finer = np.linspace(low, high, 33, axis=1)
        crossed = (t(finer[:, 1:]) > target) != above[starts, None]
        crossed[:, -1] = True
        past = crossed.argmax(axis=1)
        low, high = finer[each, past], finer[each, past + 1]
    return np.where((low <= 0) & (high >= 0), 0, (low + high) / 2)


def _counts(fit: Fit, node: Expression, boundaries: Floats) -> list[int]:
    """The cases in each region. A row of successes and failures counts as its trials."""
    first, last = np.searchsorted(boundaries, _across(fit, node, 2))
    counts: Floats = (np.arange(len(boundaries) + 1) == first) * fit.units
    if first != last:
        counts = fit.fold(partial(_count_slab, node, boundaries), operator.add, "counting cases")
    return [round(count) for count in counts.tolist()]


def _count_slab(node: Expression, boundaries: Floats, fitted: FittedSlab) -> Floats:
    regions = np.searchsorted(boundaries, fitted.slab.scope.numbers(node))
    return np.bincount(regions, fitted.slab.units, len(boundaries) + 1).astype(float)
