"""Simple slopes: one variable's slope at chosen levels or values of its moderators."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from slopewise.analysis.dials import Dials, readable_step
from slopewise.analysis.findings import Comparison, Move, SpreadKind, Step
from slopewise.analysis.grid import Case, at_level, design_rows
from slopewise.analysis.margin_estimates import (
    Estimated,
    chances,
    combined,
    equality_test,
    estimated,
    in_points,
    joint_test,
)
from slopewise.analysis.margin_grid import (
    Names,
    Places,
    Predictor,
    Values,
    axes_for,
    defined,
    find,
    moderators_of,
    name_of,
    names_in,
    require_apart,
    transformation,
)
from slopewise.analysis.quantiles import median_and_mad
from slopewise.analysis.standardize import Scaled, standardize
from slopewise.core.arrays import Floats
from slopewise.core.corrections import correction_named
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.estimates import Estimates, JointTest
from slopewise.fit.fit import Fit
from slopewise.formula.design import Factor, node_of
from slopewise.formula.evaluate import Scope
from slopewise.formula.syntax import Expression

_TINY = 1e-30


@dataclass(frozen=True)
class Focal:
    """The variable whose slope is wanted. With only two values, that is their difference."""

    fit: Fit
    predictor: Predictor
    base: Expression | None = None
    """The one expression, such as `log(x)`, in which the model is straight, if there is one."""
    bends: bool = False
    """Whether the slope depends on the variable's own value."""

    @classmethod
    def of(cls, fit: Fit, name: object) -> Focal:
        predictor = find(fit.design, name)
        if isinstance(predictor, Factor):
            if len(predictor.levels) != 2:
                raise SlopewiseError(
                    f"{quoted(name)} is a factor with {len(predictor.levels)} levels, so it has no "
                    "one slope. Compare its levels with differences() (slopewise means "
                    "--differences)."
                )
            return cls(fit, predictor)
        dials, text = Dials(fit), predictor.text
        if text not in fit.design.inputs:
            return cls(fit, predictor, predictor)
        bases = [b for b, inputs in dials.inputs.items() if any(i.text == text for i in inputs)]
        if not bases:
            raise SlopewiseError(
                f"{quoted(name)} is only an offset, so its slope is not estimated."
            )
        offset = any(i.text == text for o in fit.design.offsets for i in fit.design.inputs_of(o))
        if offset or bases != dials.siblings[text][:1] or bases[0] in dials.curved:
            return cls(fit, predictor, bends=not fit.spreads[text].two_valued)
        dial = dials.of[bases[0]]
        straight = fit.spreads[text].two_valued or (dial.node.text == text and not dial.logged)
        return cls(fit, predictor, fit.design.powers.bases[bases[0]], not straight)

    @property
    def node(self) -> Expression:
        return node_of(self.predictor)

    @property
    def name(self) -> str:
        return name_of(self.predictor)

    @property
    def curves(self) -> bool:
        """Whether even the slope's test depends on the variable's own value, as with a square."""
        return self.bends and self.base is None

    @property
    def ends(self) -> tuple[float, float] | tuple[Floats, Floats] | None:
        """The variable's only two values."""
        if isinstance(self.predictor, Factor):
            return at_level(self.predictor, 0), at_level(self.predictor, 1)
        spread = self.fit.spreads[self.node.text]
        return (spread.low, spread.high) if spread.two_valued else None

    @property
    def width(self) -> float:
        """How many units lie between those two values."""
        spread = None if isinstance(self.predictor, Factor) else self.fit.spreads[self.node.text]
        return spread.high - spread.low if spread else 1.0

    def rows_with(self, cases: Sequence[Case], value: object) -> Floats:
        return design_rows(self.fit, [{**case, self.node.text: value} for case in cases])

    def rows(self, cases: Sequence[Case]) -> Floats:
        """The slope per unit of the variable itself, as a combination of the coefficients."""
        if self.ends is None:
            return design_rows(self.fit, cases, self.node)
        both = np.stack([self.rows_with(cases, end) for end in self.ends], axis=1)
        with np.errstate(invalid="ignore"):
            return combined(np.array([-1.0, 1.0]), both) / self.width

    def rate_of(self, node: Expression, cases: Sequence[Case]) -> Floats:
        """How fast an expression in this variable moves with it."""
        text, learned = self.node.text, self.fit.design.learned
        if self.ends is not None:
            values = Scope(learned, None, {text: np.array(self.ends)}).numbers(node)
            return np.full(len(cases), (values[1] - values[0]) / self.width)
        own = [case.get(text, self.fit.spreads[text].mean) for case in cases]
        with np.errstate(all="ignore"):
            given = {text: np.array([value + 1j * _TINY for value in own])}
            return Scope(learned, None, given).numbers(node).imag / _TINY


@dataclass(frozen=True)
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
    def chances(self) -> tuple[Floats, Floats] | None:
        """For a logistic model, the probabilities before and after a move that a case can make."""
        focal, move = self.focal, self.move
        if focal.fit.linear or self.rate or focal.node.text in self.places.texts:
            return None
        if isinstance(move, Step) and (
            move.node.text != focal.node.text or (move.spread and focal.ends)
        ):
            return None
        ends = (move.start, move.end) if isinstance(move, Step) else focal.ends
        assert ends is not None
        before, after = (chances(focal.fit, focal.rows_with(self.places.cases, e))[0] for e in ends)
        return before, after

    @cached_property
    def points(self) -> Estimates:
        """For a logistic model, the slopes of the probability, in percentage points."""
        focal, fit, cases = self.focal, self.focal.fit, self.places.cases
        if focal.ends is not None:
            (low, at_low), (high, at_high) = (
                chances(fit, focal.rows_with(cases, end)) for end in focal.ends
            )
            share = 1.0
            if not isinstance(focal.predictor, Factor):
                share = float(self.size / focal.rate_of(self.per, cases)[0] / focal.width)
            return in_points(self.found, share * (high - low), share * (at_high - at_low))
        p, gradient = chances(fit, design_rows(fit, cases))
        slope, steepness = self.found.original.estimate, p * (1 - p)
        gradient = (slope * (1 - 2 * p))[:, None] * gradient
        gradient += steepness[:, None] * self.found.rows[:, :-1]
        return in_points(self.found, slope * steepness, gradient)


def simple_slopes(
    scaled: Scaled, variable: str, by: Names, at: Values, adjust: str | None, level: float
) -> Slopes:
    fit, method = scaled.fit, correction_named(adjust or "none")
    if scaled.method == "columns":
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
        switch = Comparison(focal.predictor, np.array([-1.0, 1.0]))
        return Slopes(focal, places, found, focal.node, 1, switch, np.ones(len(rows)))
    defined(design_rows(fit, places.cases), places)
    sizes = np.abs(np.nan_to_num(fit.coefficients.combined(rows[:, :-1]))) / scaled.outcome.scale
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
        if plain or scaled.base_units[base.text].spread:
            step, change = dials.step(base, scaled, slope / abs(dial.line.slope))
            return step, base, change
    kind: SpreadKind | None = None
    if scaled.method == "median_mad":
        kind, size = "mad", median_and_mad(fit, node)[1]
    elif scaled.standardized and scaled.method != "y":
        kind, size = ("two_sd", 2 * spread.sd) if scaled.method == "two_sd" else ("sd", spread.sd)
    else:
        size = readable_step(spread, slope)
    return Step(node, "add", spread.mean, spread.mean + size, size, spread=kind), node, size
