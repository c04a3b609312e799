"""The variables as users think of them: `income`, where the design has `log(income / 1000)`."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from slopewise.core.frozen import frozen
from slopewise.core.moments import Spread
from slopewise.formula.design import squeezed
from slopewise.formula.evaluate import Scope
from slopewise.formula.functions import LOGARITHMS
from slopewise.formula.powers import Affine, as_line
from slopewise.formula.syntax import Call, Component, Expression
from slopewise.inference.conditions import At, SpreadKind, Step
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit

_SPREADS: Mapping[str, SpreadKind] = {"two_sd": "two_sd", "median_mad": "mad"}


@frozen
class Dial:
    """An expression seen as `line` of a variable or, if `logged`, of log(variable + plus)."""

    line: Affine
    logged: bool = False
    plus: float = 0.0

    @property
    def node(self) -> Expression:
        return self.line.node

    def at(self, value: float) -> float:
        return self.line.at(math.log(value + self.plus) if self.logged else value)

    def solve(self, result: float) -> float:
        inner = self.line.solve(result)
        return math.exp(min(inner, 700)) - self.plus if self.logged else inner


def dial_of(node: Expression, scope: Scope) -> Dial:
    line = as_line(node, scope)
    if isinstance(root := line.node, Call) and root.function in LOGARITHMS:
        inner = as_line(root.argument, scope)
        if inner.slope > 0:
            base = root.options.get("base", {"log2": 2, "log10": 10}.get(root.function, math.e))
            slope = line.slope / math.log(base)
            plus = (inner.shift + (root.function == "log1p")) / inner.slope
            return Dial(
                Affine(inner.node, slope, line.shift + slope * math.log(inner.slope)), True, plus
            )
    return Dial(line)


class Dials:
    """The dial behind each of a design's bases, and which variables bend."""

    def __init__(self, fit: Fit) -> None:
        self.fit, design = fit, fit.design
        scope = Scope(design.learned, None)
        self.of = {text: dial_of(base, scope) for text, base in design.powers.bases.items()}
        for text, base in design.powers.bases.items():
            whole = text in design.composites or squeezed(text) in fit.specification.named
            if whole and not self.of[text].logged:
                self.of[text] = Dial(Affine(base, 1.0, 0.0))
        self.inputs = {
            text: list({node.text: node for node in design.inputs_of(base)}.values())
            for text, base in design.powers.bases.items()
        }
        by_input = defaultdict(list)
        for text, inputs in self.inputs.items():
            if len(inputs) == 1:
                by_input[inputs[0].text].append(text)
        lines = [design.powers.of(column.numbers) for column in design.columns]
        texts = [[line.node.text for line in found] for found in lines if len(found) > 1]
        powered = {text for found in texts for text in found if found.count(text) > 1}
        self.curved: dict[str, Expression] = {}
        """For each base that is part of a curve, the variable that the curve is of."""
        for text, base in design.powers.bases.items():
            inputs = self.inputs[text]
            shared = len(inputs) == 1 and len(by_input[inputs[0].text]) > 1
            if shared or text in powered or isinstance(base, Component):
                self.curved[text] = inputs[0] if len(inputs) == 1 else base
        self.siblings: Mapping[str, list[str]] = by_input

    def subject(self, base: Expression) -> Expression:
        """What a sentence about this base speaks of."""
        return self.curved.get(base.text) or self.of[base.text].node

    def spread(self, base: Expression) -> Spread:
        """The spread of a base's dial. A logged ratio has its geometric mean, and no SD."""
        dial, spreads = self.of[base.text], self.fit.spreads
        if dial.node.text in spreads:
            return spreads[dial.node.text]
        own = spreads[base.text]
        low, high = sorted([dial.solve(own.low), dial.solve(own.high)])
        sd = math.nan if dial.logged else own.sd / abs(dial.line.slope)
        return Spread(dial.solve(own.mean), sd, low, high, own.two_valued)

    def zero(self, line: Affine, scaled: Scaled) -> At | None:
        """Where a line in a base is zero, unless no single value of its variable makes it so."""
        base = line.node
        inputs = self.inputs[base.text]
        if isinstance(base, Component) or (
            len(inputs) == 1 and len(self.siblings[inputs[0].text]) > 1
        ):
            return None
        dial, spread = self.of[base.text], self.spread(base)
        value = dial.solve(line.solve(0))
        value = 0.0 if abs(value) < 1e-12 * abs(spread.mean) else value
        if scaled.method == "median_mad" and scaled.centred:
            return At(dial.node, value, spread, "median")
        if (
            dial.logged
            and not dial.plus
            and math.isclose(line.solve(0), self.fit.spreads[base.text].mean)
        ):
            return At(dial.node, value, spread, "geometric mean")
        at_mean = abs(value - spread.mean) <= 1e-9 * (spread.sd or abs(value)) and value != 0
        return At(dial.node, value, spread, "mean" if at_mean else None)

    def step(self, base: Expression, scaled: Scaled, slope: float) -> tuple[Step, float]:
        """A readable move, and how far it moves the base. `slope` is per unit of the base."""
        dial, spread = self.of[base.text], self.spread(base)
        unit, per_unit = scaled.base_units[base.text], dial.line.slope
        if unit.spread is not None:
            kind = _SPREADS.get(scaled.method, "sd")
            size, change = unit.scale / abs(per_unit), math.copysign(unit.scale, per_unit)
        elif spread.two_valued:
            move = Step(dial.node, "switch", spread.low, spread.high, spread.high - spread.low)
            return move, dial.at(spread.high) - dial.at(spread.low)
        else:
            kind = None
            size = readable_step(spread, abs(slope * per_unit))
            if dial.logged:
                size = math.log(_readable_factor(spread, dial.plus))
            change = per_unit * size
        if dial.logged:
            times = math.exp(size) if kind else round(math.exp(size), 9)
            move = Step(dial.node, "multiply", math.nan, math.nan, times, dial.plus, kind)
            return placed(move, spread), change
        return placed(Step(dial.node, "add", math.nan, math.nan, size, spread=kind), spread), change


def placed(step: Step, spread: Spread) -> Step:
    """The step from the mean or, if that would leave the data, the one that ends where they do."""

    def moved(value: float, times: int) -> float:
        if step.kind == "add":
            return value + times * step.size
        return float((value + step.plus) * step.size**times - step.plus)

    start = spread.mean
    if spread.excludes(moved(start, 1)):
        start = max(moved(spread.high, -1), spread.low)
    inside = not (spread.two_valued or spread.excludes(moved(start, 1)))
    return replace(step, start=start, end=moved(start, 1), inside=inside)


def _readable_factor(spread: Spread, plus: float) -> float:
    """A doubling, unless that is more than the whole range."""
    span = (spread.high + plus) / (spread.low + plus)
    return next((factor for factor in (2, 1.1, 1.01) if not span < factor), 1.001)


def readable_step(spread: Spread, slope: float) -> float:
    """One unit, unless that is most of the range or too little to show."""
    width = 4 * spread.sd if math.isnan(spread.low) else spread.high - spread.low
    if spread.sd > 0 and (width <= 1 or spread.sd < 0.25 or (slope < 0.01 and spread.sd >= 10)):
        return float(10 ** math.floor(math.log10(spread.sd)))
    return 1.0
