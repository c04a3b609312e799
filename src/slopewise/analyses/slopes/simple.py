"""Simple slopes: one variable's slope at chosen levels or values of its moderators."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.estimates import Estimates, JointTest
from slopewise.core.frozen import frozen
from slopewise.formula.design import Factor
from slopewise.formula.syntax import Expression
from slopewise.inference.combinations import (
    Estimated,
    combined,
    equality_test,
    estimated,
    etas,
    joint_test,
    on_response_scale,
    responses,
)
from slopewise.inference.conditions import Move, SpreadKind, Step, Versus
from slopewise.inference.corrections import correction_named
from slopewise.inference.dials import Dials, placed, readable_step
from slopewise.inference.focal import Focal
from slopewise.inference.grid import design_rows
from slopewise.inference.places import (
    Names,
    Places,
    Settings,
    axes_for,
    defined,
    moderators_of,
    name_of,
    names_in,
    require_apart,
    transformation,
)
from slopewise.inference.quantiles import median_and_mad
from slopewise.inference.units import Scaled, standardize


@frozen
class Slopes:
    focal: Focal
    places: Places
    found: Estimated
    per: Expression
    """The table's slopes are for `size` more of this, which is the variable or its base."""
    size: float
    move: Move
    """A move that reads well in a sentence."""
    times: Floats
    """For each row, how many of the table's slopes that move comes to."""

    @property
    def rate(self) -> bool:
        """Whether the move's effect is only a tangent's, which holds at one value."""
        whole = self.per is self.focal.base or getattr(self.move, "kind", "") == "multiply"
        return self.focal.bends and not whole

    @cached_property
    def equality(self) -> JointTest | None:
        return equality_test(self.focal.fit, self.found.rows)

    @cached_property
    def three_way(self) -> JointTest | None:
        """With two moderators, the test that neither changes how the other moderates."""
        sizes = [len(axis.points) for axis in self.places.axes if len(axis.points) > 1]
        if len(sizes) != 2 or self.found.gap:
            return None
        rows = self.found.rows.reshape(sizes[1], sizes[0], -1)
        corners = [rows[1:, 1:], rows[1:, :-1], rows[:-1, 1:], rows[:-1, :-1]]
        twists = combined(np.array([1.0, -1, -1, 1]), np.stack(corners, axis=2))
        return joint_test(self.focal.fit, np.vstack(list(twists))) if twists.any() else None

    @cached_property
    def responses(self) -> tuple[Floats, Floats] | None:
        """Under a curved link, the mean outcomes before and after a move that a case can make."""
        focal, move = self.focal, self.move
        if focal.fit.link.straight or self.rate or focal.node.text in self.places.texts:
            return None
        if isinstance(move, Step) and (move.node.text != focal.node.text or not move.inside):
            return None
        ends = (move.start, move.end) if isinstance(move, Step) else focal.ends
        assert ends is not None
        before, after = (
            responses(focal.fit, focal.rows_with(self.places.cases, e))[0] for e in ends
        )
        return before, after

    @cached_property
    def changes(self) -> Estimates:
        """The slopes of the mean outcome."""
        focal, fit, cases = self.focal, self.focal.fit, self.places.cases
        if focal.ends is not None:
            (low, at_low), (high, at_high) = (
                responses(fit, focal.rows_with(cases, end)) for end in focal.ends
            )
            share = 1.0
            if not isinstance(focal.predictor, Factor):
                share = float(self.size / focal.rate_of(self.per, cases)[0] / focal.width)
            return on_response_scale(self.found, share * (high - low), share * (at_high - at_low))
        rows, slope = design_rows(fit, cases), self.found.original.estimate
        steepness, bend = (own(etas(fit, rows)) for own in (fit.link.slope, fit.link.bend))
        gradient = (slope * bend)[:, None] * rows[:, :-1] + steepness[:, None] * self.found.rows[
            :, :-1
        ]
        return on_response_scale(self.found, slope * steepness, gradient)


def simple_slopes(
    scaled: Scaled, variable: str, by: Names, at: Settings, adjust: str | None, level: float
) -> Slopes:
    fit, method = scaled.fit, correction_named(adjust or "none")
    if scaled.method in ("columns", "level"):
        # A product has no SD step that anyone could take, but the variable itself has.
        scaled = standardize(fit, "variables")
    focal, names = Focal.of(fit, variable), names_in(by)
    spelt = transformation(fit.design, variable)
    if spelt is not None and (focal.base is None or spelt.text != focal.base.text):
        raise SlopewiseError(
            f"{quoted(variable)} cannot move while the other terms in {quoted(focal.name)} stay "
            f"put. Ask for the slope of {quoted(focal.name)}."
        )
    if not names and not at:
        # A slope per unit or per SD of log(x) is the same at every x.
        straight = spelt or (focal.base and scaled.base_units[focal.base.text].spread)
        own = [focal.node.text] if focal.bends and not straight else []
        names = list(moderators_of(fit.design, [focal.node.text])) or own
        places = Places([replace(a, name=name_of(a.predictor)) for a in axes_for(fit, names, at)])
    else:
        places = Places(axes_for(fit, names, at))
    require_apart(fit.design, [focal.node, *(axis.node for axis in places.axes)])
    if focal.ends is not None and focal.node.text in places.texts:
        raise SlopewiseError(
            f"The slope of {quoted(focal.name)} is the difference between its two values, so it "
            "cannot be its own moderator. Leave it out of by= and at=."
        )
    rows, what = defined(focal.rows(places.cases), places), f"the slope of {quoted(focal.name)}"
    if isinstance(focal.predictor, Factor):
        found = estimated(scaled, rows, what, level, method)
        switch = Versus(focal.predictor, np.array([-1.0, 1.0]))
        return Slopes(focal, places, found, focal.node, 1, switch, np.ones(len(rows)))
    defined(design_rows(fit, places.cases), places)
    sizes = np.abs(np.nan_to_num(fit.basis.combined(rows[:, :-1]))) / scaled.outcome.scale
    by_base = spelt is not None or focal.node.text not in places.texts
    move, moved, change = _move(scaled, focal, float(sizes.max()), by_base)
    per, size = (moved, change) if move.spread else (spelt or focal.node, 1.0)
    each = size / focal.rate_of(per, places.cases)
    found = estimated(scaled, defined(rows * each[:, None], places), what, level, method)
    times = change / focal.rate_of(moved, places.cases) / each
    return Slopes(focal, places, found, per, size, move, times)


def _move(
    scaled: Scaled, focal: Focal, slope: float, by_base: bool
) -> tuple[Step, Expression, float]:
    """A move for sentences, the expression that it moves, and by how much."""
    fit, node, base = scaled.fit, focal.node, focal.base
    spread, dials = fit.spreads[node.text], Dials(fit)
    if base is not None:
        dial = dials.of[base.text]
        plain = dial.node.text == node.text and (by_base or not dial.logged)
        if plain or (dial.node is base and not focal.bends) or scaled.base_units[base.text].spread:
            step, change = dials.step(base, scaled, slope / abs(dial.line.slope))
            return step, base, change
    kind: SpreadKind | None = None
    if scaled.method == "median_mad":
        kind, size = "mad", median_and_mad(fit, node)[1]
    elif scaled.standardized and scaled.method != "y":
        kind, size = ("two_sd", 2 * spread.sd) if scaled.method == "two_sd" else ("sd", spread.sd)
    else:
        size = readable_step(spread, slope)
    return placed(Step(node, "add", np.nan, np.nan, size, spread=kind), spread), node, size
