"""How effects differ: between routes, and with a moderator."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from slopewise.analyses.mediation.arrows import Arrow, Route, readable, unit_of
from slopewise.analyses.mediation.draws import Mediated
from slopewise.analyses.mediation.effects import (
    Pathway,
    Probe,
    Resampled,
    axis_of,
    indices,
    is_first,
    pathways,
    require_rows,
)
from slopewise.core.estimates import Estimate
from slopewise.core.frozen import frozen
from slopewise.formula.design import Factor, node_of
from slopewise.formula.evaluate import Scope
from slopewise.formula.syntax import Expression
from slopewise.inference.conditions import Move, Step, Versus, case_of
from slopewise.inference.grid import Case, at_level
from slopewise.inference.places import Places


@frozen
class Shifting:
    """A move in a moderator, from one case to another."""

    text: str
    unit: Expression
    """What an index is for one unit of."""
    start: object
    end: object
    width: float
    """How many units lie between the two."""
    move: Move | None
    """Unless any step would do, in which case `step` picks one."""
    arrow: Arrow

    def cases(self, case: Case) -> list[Case]:
        return [{**case, self.text: value} for value in (self.start, self.end)]

    def step(self, slope: float) -> tuple[Move, float]:
        """A move that suits a sentence about an index, and how many units it is."""
        if self.move:
            return self.move, self.width
        base = self.arrow.straight_in[self.text]
        return readable(self.arrow.fit, base, slope)


@frozen
class ModerationIndex:
    route: Route
    shift: Shifting
    move: int
    place: int
    depends_on: set[str]
    """The other moderators, at whose values in `place` it holds."""
    found: Resampled


@frozen
class EffectDifference:
    first: tuple[Pathway, int]
    second: tuple[Pathway, int]
    """Each with its place."""
    move: int
    found: Resampled


def shifts(route: Route, text: str) -> list[Shifting]:
    """The moves of a moderator that have an index. A curve in it has none."""
    arrow, *others = [each for each in route if text in each.moderators]
    moderator, fit = arrow.moderators[text], arrow.fit
    node = node_of(moderator)
    if isinstance(moderator, Factor):
        first, *levels = (at_level(moderator, i) for i in range(len(moderator.levels)))
        return [
            Shifting(text, node, first, level, 1, Versus(moderator, level - first), arrow)
            for level in levels
        ]
    spread = fit.spreads[text]
    low, high = spread.low, spread.high
    if spread.two_valued:
        switch = Step(node, "switch", low, high, high - low)
        return [Shifting(text, node, low, high, high - low, switch, arrow)]
    if others or text not in arrow.straight_in:
        return []
    base = arrow.straight_in[text]
    # Unlike the ends of its range, these two are apart even in a square.
    ends = Scope(fit.design.learned, None, {text: np.array([spread.mean, low, high])}).numbers(base)
    far = int(np.abs(ends - ends[0]).argmax())
    width = float(ends[far] - ends[0])
    return [
        Shifting(text, unit_of(fit, base), spread.mean, (low, high)[far - 1], width, None, arrow)
    ]


def _entangled(route: Route, text: str) -> set[str]:
    """The other moderators on which the change with this one depends."""
    own = [arrow for arrow in route if text in arrow.moderators]
    found = {other for arrow in route if own != [arrow] for other in arrow.moderators}
    for arrow in own:
        design = arrow.fit.design
        for term in design.terms:
            if not set(arrow.columns).isdisjoint(term.columns):
                used = {name for node in term.predictors for name in node.variables}
                inside = {t for t, m in arrow.moderators.items() if used >= {*node_of(m).variables}}
                found |= inside if text in inside else set()
    return found - {text}


def moderation_indices(mediated: Mediated, places: Places, level: float) -> list[ModerationIndex]:
    system = mediated.system
    wanted = [
        (
            route,
            shift,
            depends_on,
            [p for p in range(len(places)) if is_first(places, p, depends_on)],
        )
        for route, text in product(system.routes, system.moderators)
        if any(text in arrow.moderators for arrow in route)
        for depends_on in [_entangled(route, text)]
        for shift in shifts(route, text)
    ]
    moves = range(len(system.first.moves))
    require_rows(len(moves) * sum(len(own) for *_, own in wanted))
    found = []
    for route, shift, depends_on, own in wanted:
        probe = Probe(mediated, [c for p in own for c in shift.cases(case_of(places[p]))])
        for move, (i, place) in product(moves, enumerate(own)):
            start, end = (probe.effect([route], move, 2 * i + j) for j in (0, 1))
            index = Resampled.of((end - start) / shift.width, level)
            found.append(ModerationIndex(route, shift, move, place, depends_on, index))
    return found


def without_index(mediated: Mediated) -> list[tuple[Route, str]]:
    """The routes, each with a moderator, whose effect is not linear in it."""
    system = mediated.system
    return [
        (route, text)
        for route, text in product(system.routes, system.moderators)
        if any(text in arrow.moderators for arrow in route) and not shifts(route, text)
    ]


def slope_changes(
    arrow: Arrow, text: str, case: Case, level: float
) -> Iterator[tuple[Shifting, int, Estimate]]:
    """How one slope changes with a moderator, for each of their moves, by its equation's test."""
    for shift in shifts((arrow,), text):
        rows = arrow.rows(shift.cases(case))
        found = arrow.fit.basis.wald((rows[:, 1] - rows[:, 0]) / shift.width, level)
        yield from ((shift, move, found[move]) for move in range(len(found)))


def between_routes(probe: Probe, places: Places, level: float) -> list[EffectDifference]:
    routes = pathways(probe.system)[: len(probe.system.routes)]
    pairs = [((a, p), (b, p)) for a, b in combinations(routes, 2) for p in range(len(places))]
    return _differences(probe, pairs, level)


def between_places(
    probe: Probe, places: Places, text: str, level: float, paths: Sequence[Pathway] = ()
) -> list[EffectDifference]:
    """Each later value of a moderator less each earlier, for `paths` or the indirect effects."""
    system, axis = probe.system, places.texts.index(text)
    paths = paths or pathways(system)[: len(system.routes) + (len(system.routes) > 1)]
    size = len(axis_of(places, text).points)
    require_rows(len(places) * (size - 1) // 2)
    stride = len(Places(places.axes[:axis]))
    starts = [p for p in range(len(places)) if not indices(places, p)[axis]]
    pairs = [
        ((pathway, start + later * stride), (pathway, start + earlier * stride))
        for pathway in paths
        if text in pathway.moderators
        for start in starts
        for earlier, later in combinations(range(size), 2)
    ]
    return _differences(probe, pairs, level)


def _differences(
    probe: Probe, pairs: Sequence[tuple[tuple[Pathway, int], tuple[Pathway, int]]], level: float
) -> list[EffectDifference]:
    moves = range(len(probe.system.first.moves))
    require_rows(len(pairs) * len(moves))
    found = []
    for pair, move in product(pairs, moves):
        first, second = (probe.effect(pathway.routes, move, place) for pathway, place in pair)
        found.append(EffectDifference(*pair, move, Resampled.of(first - second, level)))
    return found


def ends_of(places: Places, text: str) -> Places:
    """The same places, with only the first and last value of one moderator."""
    axis = axis_of(places, text)
    step = max(1, len(axis.points) - 1)
    ends = replace(axis, points=axis.points[::step], keys=axis.keys[::step])
    return Places([ends if each is axis else each for each in places.axes])
