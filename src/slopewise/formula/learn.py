"""Learn levels, means, SDs and polynomials from all the rows fitted, never from a first batch."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, Literal

import numpy as np

from slopewise.core import pasting
from slopewise.core.arrays import Floats
from slopewise.core.data import Coded, merge_each
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.core.groups import SumsByCode
from slopewise.core.moments import Moments, Spread
from slopewise.core.rows import Rows, Selection, as_floats
from slopewise.formula.evaluate import Learned, Polynomial, Scope
from slopewise.formula.functions import BY_GROUP, CATEGORICAL, SEVERAL_COLUMNS
from slopewise.formula.kinds import declared_levels, kind_of
from slopewise.formula.learned.quantiles import Binned
from slopewise.formula.learned.splines import Spline, knot_shares
from slopewise.formula.levels import Levels
from slopewise.formula.syntax import Call, Expression, Name, bare, is_call

_Topic = Literal["spread", "polynomial", "levels", "ranks", "bins", "knots", "group means"]
_Questions = dict[tuple[_Topic, str], Expression]
"""What is to be learned, by topic and by the text of the expression that it is about."""
_IN_TURN: dict[str, list[_Topic]] = {
    "ns": ["bins", "knots"],
    **{name: ["group means"] for name in BY_GROUP},
}


@frozen
class _Extent:
    moments: Moments | None = None
    """None if every value is missing."""
    low: float = math.nan
    high: float = math.nan

    def merge(self, other: _Extent) -> _Extent:
        if not (self.moments and other.moments):
            return self if self.moments else other
        moments = self.moments.merge(other.moments)
        return _Extent(moments, min(self.low, other.low), max(self.high, other.high))


def learn(
    learned: Learned, nodes: Iterable[Expression], factors: Iterable[Expression], rows: Selection
) -> None:
    """Fill `learned` with all that the expressions need, in as few passes as they allow."""
    passes: dict[int, _Questions] = defaultdict(dict)
    for node in nodes:
        _ask(node, learned, passes)
    for node in factors:
        passes[_ask(node, learned, passes)]["levels", node.text] = node
    for _, due in sorted(passes.items()):
        answers = rows.fold(partial(_answers, learned, due), merge_each)[0]
        for (topic, text), node in due.items():
            _record(learned, topic, node, answers[topic, text])


def _ask(node: Expression, learned: Learned, passes: dict[int, _Questions]) -> int:
    """Note what a node needs, and return the number of passes before it can be computed."""
    stage = max((_ask(child, learned, passes) for child in node.children), default=0)
    if not isinstance(node, Call):
        return stage
    orthogonal = node.function == "poly" and not node.options.get("raw")
    if orthogonal or node.function in ("mean", "sd", "scale", "center", "ns"):
        passes[stage]["spread", node.argument.text] = node.argument
        stage += 1
    if orthogonal:
        passes[stage]["polynomial", node.text] = node
        stage += 1
    for topic in _IN_TURN.get(node.function, ()):
        passes[stage][topic, node.text] = node
        stage += 1
    if node.function == "as.numeric" and kind_of(node.argument, learned.variables) == "text":
        passes[stage]["ranks", node.text] = node
        stage += 1
    return stage


def _answers(learned: Learned, due: _Questions, rows: Rows) -> dict[tuple[_Topic, str], Any]:
    scope = Scope(learned, rows)
    return {(topic, text): _answer(scope, rows, topic, node) for (topic, text), node in due.items()}


def _answer(scope: Scope, rows: Rows, topic: _Topic, node: Expression) -> object:
    if topic == "spread":
        values = np.broadcast_to(scope.numbers(node), rows.size)
        if scope.learned.gaps:
            known = ~np.isnan(values)
            rows, values = rows.where(known), values[known]
        if not rows.size:
            return _Extent()
        low, high = float(values.min()), float(values.max())
        if not math.isfinite(low + high):
            require_defined(Scope(scope.learned, rows), [node])
        return _Extent(Moments.of(values[None], rows.copies, rows.cases), low, high)
    if topic in ("bins", "knots", "group means"):
        assert isinstance(node, Call)
        return _of_call(scope, rows, topic, node)
    if topic == "polynomial":
        assert isinstance(node, Call)
        return Moments.of(np.nan_to_num(scope.chebyshev(node)), rows.copies, rows.cases)
    if topic == "ranks":
        node = node.children[0]
    categories = scope.categories(node)
    if categories.codes.min() < 0 and not scope.learned.gaps:
        require_defined(scope, [node])
    return Levels.of(categories, node.text, rows.copies)


def _of_call(scope: Scope, rows: Rows, topic: _Topic, node: Call) -> object:
    learned, values = scope.learned, scope.numbers(node.argument)
    if topic == "knots":
        return learned.bins[node.text].near(knot_shares(node), values, rows.copies)
    if topic == "bins":
        spread = learned.spreads[node.argument.text]
        low, high = sorted(node.options.get("Boundary.knots", (spread.low, spread.high)))
        return Binned.of(values, rows.copies, low, high)
    require_defined(scope, [node.argument])
    grouping = learned.groupings[node.children[1].text]
    cases = np.ones(rows.size) if (copies := rows.copies) is None else copies
    return SumsByCode.of(scope.groups(grouping), np.array([values * cases, cases]), len(grouping))


def _record(learned: Learned, topic: _Topic, node: Expression, answer: Any) -> None:
    match topic:
        case "spread":
            moments, varies = answer.moments, answer.low < answer.high
            if moments is None:
                raise SlopewiseError(f"{quoted(node.text)} is always missing, so it has no mean.")
            sd = abs(moments.root[0, 0]) / math.sqrt(moments.count - 1) if varies else 0.0
            learned.spreads[node.text] = Spread(moments.means[0], sd, answer.low, answer.high)
            learned.counts[node.text] = moments.count
        case "polynomial":
            learned.polynomials[node.text] = _polynomial(node, answer)
        case "bins":
            learned.bins[node.text] = answer
        case "knots":
            assert isinstance(node, Call)
            bins = learned.bins.pop(node.text)
            quantiles = bins.quantiles(knot_shares(node), answer)
            learned.splines[node.text] = Spline.of(node, quantiles, bins.low, bins.high)
        case "group means":
            variable, group = (child.text for child in node.children)
            learned.group_means[variable, group] = np.divide(*answer.totals())
        case "levels":
            learned.levels[node.text] = _levels(node, answer, learned)
        case "ranks":
            # R numbers a factor by its declared levels, whether or not all of them occur.
            declared = declared_levels(node.children[0], learned.variables) or ()
            census = answer.merge(Levels(answer.name, dict.fromkeys(declared, (0, None))))
            learned.levels[node.text] = _levels(node.children[0], census, learned)


def _levels(node: Expression, census: Levels, learned: Learned) -> Levels:
    levels = census.ordered(declared_levels(node, learned.variables))
    for call in reversed(list(factor_calls(node))):
        if call.function == "relevel":
            ref = call.options["ref"]
            # As in R, a number that is not itself a level is a position.
            by_position = isinstance(ref, float) and ref in range(1, len(levels) + 1)
            if by_position and all(levels.number(i) is None for i in range(len(levels))):
                ref = ref if f"{ref:g}" in levels.labels else levels.labels[int(ref) - 1]
            levels = levels.starting_with(ref)
    return levels


def factor_calls(node: Expression) -> Iterator[Call]:
    """The calls that wrap a factor, outermost first."""
    while isinstance(node := bare(node), Call) and node.function in CATEGORICAL:
        yield node
        node = node.argument


def _polynomial(node: Expression, moments: Moments) -> Polynomial:
    pivots = np.diag(moments.root)
    if np.abs(pivots).min() < 1e-10 * math.sqrt(moments.count):
        raise SlopewiseError(
            f"{quoted(node.text)} needs more distinct values than its degree. Use a lower degree."
        )
    # Positive pivots give every polynomial a positive leading coefficient, as R's have.
    weights: Floats = np.linalg.inv(moments.root * np.sign(pivots)[:, None]).T
    return Polynomial(moments.means, weights)


def require_defined(scope: Scope, nodes: Iterable[Expression]) -> None:
    """Raise an error for the innermost expression that is infinite or undefined in some row."""
    assert scope.rows is not None
    for node in (inner for outer in nodes for inner in outer.walk() if inner.variables):
        if is_call(node, *SEVERAL_COLUMNS) or isinstance(values := scope.value(node), Coded):
            continue
        values = np.broadcast_to(values, scope.rows.size)
        if (wrong := np.isinf(values) if scope.learned.gaps else ~np.isfinite(values)).any():
            row = int(wrong.argmax())
            state = "infinite" if np.isinf(values[row]) else "undefined"
            message = f"{quoted(node.text)} is {state} in {scope.rows.place(row)}"
            if isinstance(node, Name):
                raise SlopewiseError(f"{message}. Correct that value or mark it as missing.")
            causes = " and ".join(
                f"{quoted(name)} is {as_floats(column)[row]:g}"
                for name in node.variables
                if not isinstance(column := scope.rows.column(name), Coded)
                or column.numbers is not None
            )
            way_out = "Correct the data or choose another transformation"
            if is_call(node, "log", "log2", "log10"):
                positive = pasting.keeping(pasting.fragment(f"{node.children[0].text} > 0"))
                way_out = (
                    f"A logarithm needs values above zero. Drop those rows with {positive} or, "
                    "except in an offset, use log1p(), which allows zero"
                )
            raise SlopewiseError(f"{message}{', where ' if causes else ''}{causes}. {way_out}.")
