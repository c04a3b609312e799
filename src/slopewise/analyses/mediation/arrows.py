"""The arrows of a mediation: the slope of one variable in another's equation, and its moderators.

Slopes multiply along a route only if each is the same at every value of the cause and mediators.
Whatever would break that is refused here.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations, pairwise
from typing import TypeAlias

import numpy as np

from slopewise.analyses.mediation.equations import Graph, holds, not_a_scale
from slopewise.core import pasting
from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.core.moments import Spread
from slopewise.formula.design import Column, Factor, node_of
from slopewise.formula.evaluate import Scope
from slopewise.formula.powers import Affine, as_line
from slopewise.formula.syntax import Component, Expression
from slopewise.inference.combinations import Gap, combined, gap_in
from slopewise.inference.conditions import Move, Step, Versus
from slopewise.inference.dials import Dials
from slopewise.inference.grid import Case, design_rows
from slopewise.inference.places import Predictor, name_of, predictors_by_term
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit


@frozen(eq=False)
class Arrow:
    source: int
    target: int
    fit: Fit
    columns: Sequence[int]
    """Those of the design that hold the source."""
    predictor: Predictor
    """The source as this equation spells it."""
    per_unit: float
    """How far that moves for one unit of the source."""
    moderators: Mapping[str, Predictor]
    straight_in: Mapping[str, Expression]
    """For each numeric moderator, the one expression in which the slope is linear, if any."""

    @cached_property
    def moves(self) -> Sequence[Versus | None]:
        """A factor has a slope for each comparison that its coding makes, and a number has one."""
        return comparisons(self.predictor) if isinstance(self.predictor, Factor) else [None]

    @property
    def spread(self) -> Spread | None:
        """Of a numeric source, as this equation spells it."""
        return None if isinstance(self.predictor, Factor) else self.fit.spreads[self.predictor.text]

    @property
    def sd(self) -> float | None:
        """What a beta is for one of: the source's SD, unless it has only levels or two values."""
        spread = self.spread
        return None if spread is None or spread.two_valued else spread.sd / abs(self.per_unit)

    @cached_property
    def directions(self) -> Floats:
        """An orthonormal basis of the whitened directions that its coefficients depend on."""
        return np.linalg.qr(self.fit.basis.whitening[self.columns].T).Q

    def rows(self, cases: Sequence[Case]) -> Floats:
        """The slope for each move and case, as a combination of the coefficients."""
        fit = self.fit
        own = [{text: case[text] for text in self.moderators if text in case} for case in cases]
        own = own if self.moderators else own[:1]
        with np.errstate(invalid="ignore"):
            if isinstance(self.predictor, Factor):
                name, levels = self.predictor.name, np.eye(len(self.predictor.levels))
                each = [design_rows(fit, [case | {name: at} for case in own]) for at in levels]
                weights = np.array([move.weights for move in comparisons(self.predictor)])
                found = combined(weights, np.stack(each, axis=1)).swapaxes(0, 1)
            else:
                line = _line(fit, self.predictor)
                found = design_rows(fit, own, line.node)[None] * self.per_unit / line.slope
        rows = np.zeros((*found.shape[:2], len(fit.design.columns)))
        rows[..., self.columns] = found[..., self.columns]
        return np.broadcast_to(rows, (len(rows), len(cases), rows.shape[2]))

    def step(self, move: int, slope: float) -> tuple[Move, float]:
        """A move in the source that suits a sentence about a slope, and how many units it is."""
        if isinstance(self.predictor, Factor):
            return comparisons(self.predictor)[move], 1.0
        step, change = readable(self.fit, self.predictor, slope / self.per_unit)
        return step, change / self.per_unit


Route: TypeAlias = tuple[Arrow, ...]


@frozen(eq=False)
class System:
    """Equations that were fitted to the same rows. Variables are numbered as in `Graph`."""

    fits: Sequence[Fit]
    nodes: Sequence[Expression]
    """Effects are for one unit of these."""
    order: Sequence[int]
    arrows: Sequence[Arrow]
    routes: Sequence[Route]
    """The indirect ones."""
    direct: Route | None

    @property
    def last(self) -> int:
        return len(self.fits)

    @property
    def mediators(self) -> list[int]:
        return list(self.order[1:-1])

    @property
    def first(self) -> Arrow:
        """An arrow from the cause."""
        return self.routes[0][0]

    @cached_property
    def moderators(self) -> dict[str, Arrow]:
        """By text, each with an arrow that it moderates."""
        found: dict[str, Arrow] = {}
        for arrow in self.arrows:
            for text in arrow.moderators:
                found.setdefault(text, arrow)
        return found

    def sd(self, variable: int) -> float:
        """Of a mediator or the outcome."""
        return self.fits[variable - 1].spreads[self.nodes[variable].text].sd

    def to_beta(self, arrow: Arrow) -> float:
        return (arrow.sd or 1) / self.sd(arrow.target)

    def gap(self, arrow: Arrow, rows: Floats) -> Gap | None:
        """Why some of an arrow's slopes are null. If nothing can estimate it, that is an error."""
        if not arrow.fit.basis.null_space.size:
            return None
        with_offset = np.pad(rows.reshape(-1, rows.shape[-1]), [(0, 0), (0, 1)])
        return gap_in(arrow.fit, with_offset, f"the path {quoted(self.name((arrow,)))}")

    def name(self, route: Route) -> str:
        stops = [route[0].source, *(arrow.target for arrow in route)]
        return " -> ".join(name_of(self.nodes[i]) for i in stops)


def comparisons(factor: Factor) -> list[Versus]:
    """Each is one level, or a mean of levels, less another. Two levels need no coding."""
    rows = factor.coding.hypotheses[1:] if len(factor.levels) > 2 else np.array([[-1.0, 1.0]])
    return [Versus(factor, row / row[row > 0].sum()) for row in rows]


def readable(fit: Fit, base: Expression, slope: float) -> tuple[Step, float]:
    return Dials(fit).step(base, Scaled(fit), slope)


def unit_of(fit: Fit, base: Expression) -> Expression:
    """What one unit of a predictor is a unit of. Centring changes no unit."""
    line = _line(fit, base)
    return line.node if line.slope == 1 else base


def system_of(graph: Graph, fits: Sequence[Fit]) -> System:
    for fit in fits:
        spread = fit.spreads[fit.design.outcome.name]
        if spread.two_valued or not spread.sd:
            fault = f"has only {'two values' if spread.sd else 'one value'} in the rows fitted"
            raise not_a_scale(fit.design.outcome.node, fit is fits[-1], fault)
    pairs = {pair for route in graph.routes for pair in pairwise(route)}
    ordered = sorted(pairs, key=lambda pair: (graph.order.index(pair[1]), pair[0]))
    spelt = {(s, t): _spelling(fits[t - 1], graph.nodes[s]) for s, t in ordered}
    cause = _cause([(fits[t - 1], own) for (s, t), own in spelt.items() if not s])
    if not holds(graph.nodes[0], cause):
        raise SlopewiseError(
            f"{quoted(name_of(graph.nodes[0]))} enters only as a part of {quoted(cause.text)}. "
            "Give it a term of its own, or give that whole term as x= (--x)."
        )
    nodes = [cause, *graph.nodes[1:]]
    arrows = {pair: _arrow(graph, fits, nodes, *pair, spelt[pair]) for pair in ordered}
    routes = [tuple(arrows[pair] for pair in pairwise(route)) for route in graph.routes]
    direct = routes.pop(0) if len(routes[0]) == 1 else None
    system = System(fits, nodes, graph.order, list(arrows.values()), routes, direct)
    _require_apart([node_of(a.moderators[text]) for text, a in system.moderators.items()])
    for arrow in system.arrows:
        if arrow.fit.basis.null_space.size and not arrow.moderators:
            system.gap(arrow, arrow.rows([{}]))
    return system


def _line(fit: Fit, node: Expression) -> Affine:
    return as_line(node, Scope(fit.design.learned, None))


def _parts(fit: Fit, column: Column) -> list[Expression]:
    """What a column is the product of."""
    lines = fit.design.powers.of(column.numbers)
    return [*(line.node for line in lines), *(each.factor.node for each in column.contrasts)]


def _spelling(fit: Fit, variable: Expression) -> Predictor:
    """The one base or factor by which a variable enters an equation."""
    design, name = fit.design, quoted(name_of(variable))
    if any(holds(offset, variable) for offset in design.offsets):
        raise SlopewiseError(f"{name} is on a path, so it cannot be in an offset.")
    known: dict[str, Predictor] = {**design.powers.bases, **design.factors}
    first, *others = [each for each in known.values() if holds(node_of(each), variable)]
    powered = any(_parts(fit, c).count(node_of(first)) > 1 for c in design.columns)
    if others or powered or isinstance(first, Component):
        raise SlopewiseError(
            f"{name} has no one slope in {quoted(design.formula)}, where it enters as a curve or "
            "in several ways, so no one number is its indirect effect. Keep one straight term, or "
            "use one transformation of it in every formula."
        )
    return first


def _cause(spellings: Sequence[tuple[Fit, Predictor]]) -> Expression:
    """The cause as the formulas spell it or, if they scale it differently, as it is."""
    (fit, first), *others = spellings
    if isinstance(first, Factor):
        return first.node
    alike = all(node_of(other).text == first.text for _, other in others)
    return unit_of(fit, first) if alike else _line(fit, first).node


def _arrow(
    graph: Graph,
    fits: Sequence[Fit],
    nodes: Sequence[Expression],
    source: int,
    target: int,
    predictor: Predictor,
) -> Arrow:
    fit, own = fits[target - 1], node_of(predictor)
    design = fit.design
    # The cause is spelt by the first equation that has it, and a mediator by its own.
    home = fits[source - 1] if source else fits[graph.order[1] - 1]
    per_unit = _per_unit(fit, predictor, home, nodes[source], bool(source))
    products = {j: _parts(fit, column) for j, column in enumerate(design.columns)}
    beside = {
        j: [part for part in parts if part.text != own.text]
        for j, parts in products.items()
        if any(part.text == own.text for part in parts)
    }
    partners = {part.text: part for parts in beside.values() for part in parts}
    for part in partners.values():
        if {*part.variables} & {*own.variables} or any(holds(part, n) for n in graph.nodes):
            raise SlopewiseError(
                f"{quoted(own.text)} interacts with {quoted(part.text)} in "
                f"{quoted(design.formula)}, and both are on the paths, so the total has no one "
                "split into a direct and an indirect effect. Test that product with anova(), and "
                "leave it out here."
            )
    moderators = {
        text: found
        for term, predictors in zip(design.terms, predictors_by_term(design), strict=True)
        if not beside.keys().isdisjoint(term.columns)
        for text, found in predictors.items()
        if any(holds(part, node_of(found)) for part in partners.values())
    }
    straight_in = {}
    for text, found in moderators.items():
        if not isinstance(found, Factor) and not fit.spreads[text].sd:
            raise SlopewiseError(
                f"The moderator {quoted(text)} has only one value in the rows fitted. Leave it out."
            )
        base, *others = [part for part in partners.values() if holds(part, node_of(found))]
        once = all(parts.count(base) < 2 for parts in beside.values())
        if once and not others and holds(node_of(found), base):
            straight_in[text] = base
    return Arrow(source, target, fit, list(beside), predictor, per_unit, moderators, straight_in)


def _per_unit(fit: Fit, predictor: Predictor, home: Fit, node: Expression, mediator: bool) -> float:
    """Two spellings of a variable agree if they differ only in origin and unit."""
    own, as_factor = node_of(predictor), not mediator and node.text in home.design.factors
    if isinstance(predictor, Factor):
        if as_factor and own.text == node.text:
            return 1.0
    elif not as_factor:
        here, there = _line(fit, own), _line(home, node)
        if here.node.text == there.node.text:
            return here.slope / there.slope
    if mediator and isinstance(predictor, Factor):
        number = (
            f"as.numeric({pasting.fragment(node.text)})" if own.text == node.text else node.text
        )
        raise SlopewiseError(
            f"The mediator {quoted(node.text)} enters {quoted(fit.design.formula)} as categories, "
            f"and must be numeric. If its values are a scale, write {number} there."
        )
    raise SlopewiseError(
        f"One formula has {quoted(node.text)} and another has {quoted(own.text)}, so their slopes "
        "cannot be multiplied or added. Write it the same way in every formula"
        + (", on the left of its own too." if mediator else ".")
    )


def _require_apart(moderators: Sequence[Expression]) -> None:
    for first, second in combinations(moderators, 2):
        if set(first.variables) & set(second.variables):
            raise SlopewiseError(
                f"The moderators {quoted(first.text)} and {quoted(second.text)} share a column, so "
                "they cannot be set apart. Write it the same way in every product."
            )
