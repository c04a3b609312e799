"""Effects along routes, at the values of the moderators, with their percentile intervals."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from slopewise.analyses.mediation.arrows import Arrow, Route, System
from slopewise.analyses.mediation.draws import Mediated
from slopewise.core.arrays import Flags, Floats
from slopewise.core.errors import SlopewiseError, quoted, unknown
from slopewise.core.estimates import Estimate, Estimates
from slopewise.core.frozen import frozen
from slopewise.core.tails import checked_level
from slopewise.formula.design import node_of
from slopewise.inference.combinations import Gap
from slopewise.inference.grid import Case
from slopewise.inference.places import (
    MOST_ROWS,
    Dimension,
    Place,
    Places,
    Settings,
    axes_for,
    defined,
    find,
    name_of,
)


@frozen
class Pathway:
    """One route, or a sum of them."""

    name: str
    routes: Sequence[Route]

    @property
    def moderators(self) -> set[str]:
        return {text for route in self.routes for arrow in route for text in arrow.moderators}


@frozen
class Resampled:
    """One row of a table. What cannot be estimated is NaN."""

    estimate: Estimate
    std_error: float = math.nan
    lost: int = 0
    """The resamples that could not estimate it."""

    @classmethod
    def of(cls, values: Floats, level: float) -> Resampled:
        """From a value in the data, and then in each resample."""
        value, known = float(values[0]), values[1:][~np.isnan(values[1:])]
        if math.isnan(value) or len(known) < 2:
            return cls(Estimate(value, level=level))
        # As in the bootstrap of one model, these are the (draws + 1) × tail-th smallest values.
        low, high = np.quantile(known, [(1 - level) / 2, (1 + level) / 2], method="weibull")
        estimate = Estimate(value, float(low), float(high), level=level)
        return cls(estimate, float(known.std(ddof=1)), len(values) - 1 - len(known))

    @property
    def sign(self) -> int:
        """1 or -1 if the interval settles the direction, and otherwise 0."""
        return (self.estimate.low > 0) - (self.estimate.high < 0)


@frozen
class Leg:
    """One arrow's slope, with its equation's own test."""

    arrow: Arrow
    move: int
    place: int
    estimate: Estimate
    std_error: float
    beta: float


@frozen
class PathEffect:
    pathway: Pathway
    move: int
    """Which of the cause's comparisons it is for."""
    place: int
    raw: Resampled
    beta: Resampled


def pathways(system: System) -> list[Pathway]:
    """Each indirect route, their sum, the direct effect and the total."""
    direct = [system.direct] if system.direct else []
    return [
        *(Pathway(system.name(route), [route]) for route in system.routes),
        Pathway("indirect", system.routes),
        Pathway("direct", direct),
        Pathway("total", [*system.routes, *direct]),
    ]


def moderator_named(system: System, name: object) -> str:
    """The text of the moderator that a user means."""
    for text, arrow in system.moderators.items():
        try:
            if node_of(find(arrow.fit.design, name)).text == text:
                return text
        except SlopewiseError:
            continue
    if not system.moderators:
        raise SlopewiseError(
            f"No path is moderated, so the effects do not depend on {quoted(name)}. To let one, "
            "write a product, as in 'm ~ x * w'."
        )
    names = [name_of(arrow.moderators[text]) for text, arrow in system.moderators.items()]
    raise unknown("moderator", name, names)


def places_of(system: System, at: Settings) -> Places:
    """Every moderator, at the values given or else where `slopes()` would probe it."""
    if not isinstance(at, Mapping | None):
        raise SlopewiseError("at= takes values by moderator, such as at={'age': [20, 40]}.")
    given: dict[str, dict[str, Any]] = {text: {} for text in system.moderators}
    for name, values in (at or {}).items():
        given[moderator_named(system, name)][name] = values
    axes = (
        axes_for(arrow.fit, [text], given[text])[0] for text, arrow in system.moderators.items()
    )
    return Places([replace(axis, name=name_of(axis.predictor)) for axis in axes])


def require_rows(count: int) -> None:
    if count > MOST_ROWS:
        raise SlopewiseError(
            f"This table would have {count:,} rows, and the limit is {MOST_ROWS:,}. Choose fewer "
            "values of the moderators with at= (--at), or use fewer routes or levels."
        )


class Probe:
    """The slopes of a system at some cases. Draws are made a row at a time, to bound the memory."""

    def __init__(self, mediated: Mediated, cases: Sequence[Case]) -> None:
        self.mediated, self.system = mediated, mediated.system
        self.rows = {arrow: arrow.rows(cases) for arrow in self.system.arrows}
        self._lost: dict[tuple[Arrow, int], Flags] = {}

    @classmethod
    def at(cls, mediated: Mediated, places: Places) -> Probe:
        probe = cls(mediated, places.cases)
        for rows in probe.rows.values():
            defined(rows[0], places)
        return probe

    def row(self, arrow: Arrow, move: int, case: int) -> Floats:
        """Only an arrow from the cause has several moves."""
        row: Floats = self.rows[arrow][0 if arrow.source else move, case]
        return row

    def slope(self, arrow: Arrow, move: int, case: int) -> Floats:
        """In the data, and then in each resample."""
        basis, refits = arrow.fit.basis, self.mediated.refits[arrow]
        row = self.row(arrow, move, case)[None]
        values = np.append(0, refits.steps @ (row @ basis.whitening @ arrow.directions)[0])
        values += basis.combined(row)
        if refits.blind:
            values[1:][self._undetermined(arrow, 0 if arrow.source else move)[case]] = np.nan
        if basis.unsupported(row)[0]:
            values[1:] = np.nan
        return values

    def _undetermined(self, arrow: Arrow, move: int) -> Flags:
        if (arrow, move) not in self._lost:
            rows = self.rows[arrow][move] @ arrow.fit.basis.whitening @ arrow.directions
            self._lost[arrow, move] = self.mediated.refits[arrow].undetermined(rows)
        return self._lost[arrow, move]

    def effect(self, routes: Iterable[Route], move: int, case: int) -> Floats:
        """The sum over some routes of the product of the slopes along each."""
        products = [math.prod(self.slope(a, move, case) for a in route) for route in routes]
        if not products:
            # A path that the formulas leave out is zero by assumption, and so has no interval.
            return np.append(0, np.full(self.mediated.plan.draws, np.nan))
        return np.asarray(sum(products))

    def tested(self, arrow: Arrow, move: int, level: float) -> Estimates:
        """A slope at each case, with its equation's own error and test."""
        return arrow.fit.basis.wald(self.rows[arrow][move], level)


@frozen
class PathEffects:
    mediated: Mediated
    places: Places
    level: float
    probe: Probe
    rows: Sequence[PathEffect]
    gaps: Sequence[tuple[Arrow, Gap]]

    @classmethod
    def of(cls, mediated: Mediated, at: Settings, level: float) -> PathEffects:
        system, level = mediated.system, checked_level(level)
        places, paths, moves = places_of(system, at), pathways(system), len(system.first.moves)
        require_rows(len(paths) * moves * len(places))
        probe, rows = Probe.at(mediated, places), []
        gaps = [(a, gap) for a, own in probe.rows.items() if (gap := system.gap(a, own))]
        for pathway in paths:
            for move in range(moves):
                for place in range(len(places)):
                    values = probe.effect(pathway.routes, move, place)
                    raw, beta = (
                        Resampled.of(v, level) for v in (values, values * mediated.to_beta)
                    )
                    rows.append(PathEffect(pathway, move, place, raw, beta))
        return cls(mediated, places, level, probe, rows, gaps)

    @property
    def system(self) -> System:
        return self.mediated.system

    def named(self, name: str) -> list[PathEffect]:
        return [row for row in self.rows if row.pathway.name == name]

    @cached_property
    def legs(self) -> list[Leg]:
        """Each arrow's slopes, at the values of its own moderators."""
        return [
            Leg(arrow, move, p, own[p], own.std_error[p], own[p].value * self.system.to_beta(arrow))
            for arrow in self.system.arrows
            for move in range(len(arrow.moves))
            for own in [self.probe.tested(arrow, move, self.level)]
            for p in range(len(self.places))
            if is_first(self.places, p, arrow.moderators)
        ]

    @cached_property
    def distinct(self) -> list[PathEffect]:
        """Without the rows that only repeat another, or that the formulas set to zero."""
        system = self.system
        repeats = {"indirect"} if len(system.routes) == 1 else set()
        repeats |= set() if system.direct else {"direct", "total"}
        return [
            row
            for row in self.rows
            if row.pathway.name not in repeats
            and is_first(self.places, row.place, row.pathway.moderators)
        ]


def indices(places: Places, place: int) -> tuple[int, ...]:
    """Which point of each axis a place has."""
    shape = [len(axis.points) for axis in places.axes]
    return tuple(map(int, np.unravel_index(place, shape, order="F"))) if shape else ()


def is_first(places: Places, place: int, moderators: Iterable[str]) -> bool:
    """Whether a place is the first with its values of some moderators."""
    own = set(moderators)
    pairs = zip(places.texts, indices(places, place), strict=True)
    return not any(index for text, index in pairs if text not in own)


def only(places: Places, place: int, moderators: Iterable[str]) -> Place:
    """What a place says of some moderators."""
    own = set(moderators)
    return [c for text, c in zip(places.texts, places[place], strict=True) if text in own]


def axis_of(places: Places, text: str) -> Dimension:
    return places.axes[places.texts.index(text)]
