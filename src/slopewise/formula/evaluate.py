"""Compute expressions on rows.

Numeric functions also take complex input. The imaginary part of f(x + ih) is then h·f'(x) to
machine precision, which gives exact slopes with no second set of rules.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import and_, or_
from typing import Any, TypeGuard

import numpy as np

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.data import LOGICAL, Coded, Values, Variable
from slopewise.core.errors import SlopewiseError, quoted, visible
from slopewise.core.frozen import frozen
from slopewise.core.moments import Spread
from slopewise.core.rows import Rows, as_floats, is_missing, on_common_levels
from slopewise.formula.functions import CATEGORICAL, COMPARISONS
from slopewise.formula.kinds import kind_of, passed_on
from slopewise.formula.learned.groupings import Grouping
from slopewise.formula.learned.quantiles import Binned
from slopewise.formula.learned.splines import Spline
from slopewise.formula.levels import Levels, categorised, level_label
from slopewise.formula.syntax import (
    Call,
    Chain,
    Component,
    Constant,
    Expression,
    Name,
    Unary,
    bare,
    is_na,
)

_OPERATORS: Mapping[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": lambda base, exponent: base**exponent,
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
_FUNCTIONS: Mapping[str, Callable[..., Floats]] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": lambda x: x * np.sign(x.real),
    "floor": np.floor,
    "ceiling": np.ceil,
    "pmin": np.minimum,
    "pmax": np.maximum,
}


@frozen
class Polynomial:
    """Orthonormal polynomials, as combinations of Chebyshev's, which stay well conditioned."""

    means: Floats
    weights: Floats


@dataclass
class Learned:
    """What expressions need to know about all the rows fitted, by the text of the expression."""

    variables: Mapping[str, Variable]
    spreads: dict[str, Spread] = field(default_factory=dict)
    polynomials: dict[str, Polynomial] = field(default_factory=dict)
    levels: dict[str, Levels] = field(default_factory=dict)
    bins: dict[str, Binned] = field(default_factory=dict)
    splines: dict[str, Spline] = field(default_factory=dict)
    groupings: dict[str, Grouping] = field(default_factory=dict)
    group_means: dict[tuple[str, str], Floats] = field(default_factory=dict)
    """By variable and grouping."""
    counts: dict[str, int] = field(default_factory=dict)
    """How many cases each of the `spreads` comes from."""
    gaps: bool = False
    """Whether rows may have missing values, as they do while data are being prepared."""
    starts: Mapping[str | None, int] = field(default_factory=dict)
    """For `row()`: how many rows come before each part of the data."""

    def centre_and_scale(self, node: Call) -> tuple[float, float]:
        """What `scale()` or `center()` subtracts, and then divides by."""
        spread = self.spreads[node.argument.text]
        centre = node.options.get("center", True)
        scale = node.options.get("scale", node.function == "scale")
        centre = spread.mean if centre is True else float(centre)
        if scale is True:
            # As in R, the scale is the root mean square about the centre that was used.
            count = self.counts[node.argument.text]
            inflation = math.sqrt(count / max(count - 1, 1))
            scale = math.hypot(spread.sd, (spread.mean - centre) * inflation)
            if not scale > 0:
                name = quoted(node.argument.text)
                raise SlopewiseError(f"{name} has an SD of zero, so scale() cannot divide by it.")
        return centre, float(scale or 1)


class Scope:
    """Evaluates expressions on some rows, each once. `given` values take the place of any."""

    def __init__(
        self, learned: Learned, rows: Rows | None, given: Mapping[str, Values] | None = None
    ) -> None:
        self.learned, self.rows = learned, rows
        self._known: dict[str, Values] = dict(given or {})
        self._groups: dict[str, Ints] = {}

    def value(self, node: Expression) -> Values:
        if (known := self._known.get(node.text)) is None:
            known = self._known[node.text] = self._compute(node)
        return known

    def numbers(self, node: Expression) -> Floats:
        return as_floats(self.value(node))

    def fill(self, node: Expression, out: Floats) -> None:
        """Write an expression's numbers into `out`."""
        if isinstance(node, Name) and self.rows and node.text not in self._known:
            self.rows.fill(node.name, out)
        else:
            out[:] = self.numbers(node)

    def categories(self, node: Expression) -> Coded:
        if isinstance(values := self.value(node), Coded):
            return values
        return categorised(values, node.text, self._dated(node))

    def codes(self, node: Expression) -> Ints:
        """Each row's position among the levels learned for a factor."""
        return self.learned.levels[node.text].codes(self.categories(node))

    def chebyshev(self, node: Call) -> Floats:
        """The basis from which `poly()` is built, one degree to a row."""
        spread = self.learned.spreads[node.argument.text]
        low, high = spread.low, spread.high
        x = (2 * self.numbers(node.argument) - low - high) / (high - low)
        basis = [np.ones_like(x), x]
        while len(basis) <= node.options.get("degree", 1):
            basis.append(2 * x * basis[-1] - basis[-2])
        return np.array(basis[1:])

    def truth(self, node: Expression) -> tuple[Flags, Flags]:
        """Where a condition is true, and where it is false. Where it is missing, it is neither."""
        values = self.value(node)
        if isinstance(values, Coded) and values.levels is LOGICAL:
            return values.codes == 1, values.codes == 0
        numbers = as_floats(values).real
        return np.abs(numbers) > 0, numbers == 0

    def groups(self, grouping: Grouping) -> Ints:
        """Each row's place among the groups, or -1 if it is in none of them."""
        if grouping.name not in self._groups:
            assert self.rows is not None
            self._groups[grouping.name] = grouping.codes(self.rows)
        return self._groups[grouping.name]

    def _group_means(self, node: Call) -> Floats:
        variable, group = node.children
        codes = self.groups(self.learned.groupings[group.text])
        if len(codes) and codes.min() < 0:
            assert self.rows is not None
            raise SlopewiseError(
                f"{quoted(node.text)} needs the mean of a group that was fitted, and the "
                f"{quoted(group.text)} of {self.rows.place(int(codes.argmin()))} was not."
            )
        return self.learned.group_means[variable.text, group.text].take(codes)

    def _dated(self, node: Expression) -> bool:
        node = passed_on(node)
        return isinstance(node, Name) and self.learned.variables[node.name].kind == "date"

    def _compute(self, node: Expression) -> Values:
        if (inner := bare(node)) is not node:
            return self.value(inner)
        match node:
            case Name():
                assert self.rows is not None
                return self.rows.column(node.name)
            case Constant(value=str(text)):
                return Coded(np.array(0), (text,))
            case Constant():
                return np.array(node.value, dtype=float)
            case Unary(operator="-", children=[operand]):
                return -self.numbers(operand)
            case Unary(children=[operand]):
                true, false = self.truth(operand)
                return _three_valued(false, true)
            case Call(function="is.na"):
                return _logical(is_missing(self.value(node.argument)))
            case Call(function="ifelse"):
                return self._choice(node)
            case Chain():
                return self._chain(node)
            case Component():
                return np.asarray(self.numbers(node.polynomial)[node.degree - 1])
        assert isinstance(node, Call)
        return self._factor(node) if node.function in CATEGORICAL else self._function(node)

    def _chain(self, node: Chain) -> Values:
        if node.operators[0] in (*COMPARISONS, "%in%"):
            return self._comparison(node.operators[0], *node.children)
        if node.operators[0] in "&|":
            # As in R, one false part settles "and" whatever is missing, and one true part "or".
            trues, falses = zip(*map(self.truth, node.children), strict=True)
            for_true, for_false = (and_, or_) if node.operators[0] == "&" else (or_, and_)
            return _three_valued(reduce(for_true, trues), reduce(for_false, falses))
        values = self.numbers(node.children[0])
        for operator, operand in node.links:
            values = _OPERATORS[operator](values, self.numbers(operand))
        return values

    def _choice(self, node: Call) -> Values:
        test, *branches = node.children
        conditions = list(self.truth(test))
        if kind_of(node, self.learned.variables) == "number":
            return np.select(conditions, [self.numbers(branch) for branch in branches], np.nan)
        nothing = Coded(np.array(-1), ())
        columns = on_common_levels([nothing if is_na(b) else self.categories(b) for b in branches])
        return replace(columns[0], codes=np.select(conditions, [c.codes for c in columns], -1))

    def _comparison(self, operator: str, left: Expression, right: Expression) -> Coded:
        if operator == "%in%":
            assert isinstance(right, Constant)
            values = self.value(left)
            choices = right.value if isinstance(right.value, tuple) else (right.value,)
            if not isinstance(values, Coded):
                choices = tuple(self._number(c, left) if isinstance(c, str) else c for c in choices)
            if any(choice != choice for choice in choices):  # The list holds NA.
                return _logical(_among(values, choices) | is_missing(values))
            return _logical(_among(values, choices), values)
        if operator in ("==", "!="):
            for one, other in ((bare(left), bare(right)), (bare(right), bare(left))):
                if isinstance(one, Constant) or not isinstance(other, Constant):
                    continue
                if isinstance(values := self.value(one), Coded):
                    return _logical(_among(values, (other.value,)) == (operator == "=="), values)
        first, second = self._comparable(left, right), self._comparable(right, left)
        if _is_text(first) != _is_text(second):
            raise SlopewiseError(
                f"{quoted(left.text)} and {quoted(right.text)} cannot be compared, because one is "
                "text and the other is not. Compare text with a level in quotes."
            )
        return _logical(_OPERATORS[operator](_sortable(first), _sortable(second)), first, second)

    def _comparable(self, node: Expression, other: Expression) -> Values:
        inner = bare(node)
        if not (isinstance(inner, Constant) and isinstance(inner.value, str)):
            return self.value(node)
        return np.array(self._number(inner.value, other))

    def _number(self, text: str, other: Expression) -> float:
        """The number that some text stands for, when it is compared with `other`."""
        name = passed_on(other)
        code = self.learned.variables[name.name].code_of(text) if isinstance(name, Name) else None
        if code is not None:
            return code
        try:
            if self._dated(other):
                return float(np.datetime64(text, "s").astype(float) / 86_400)
            return float(text)
        except ValueError:
            wanted = 'a date such as "2024-01-31"' if self._dated(other) else "a number"
            message = f'{quoted(other.text)} must be compared with {wanted}, not "{visible(text)}".'
            raise SlopewiseError(message) from None

    def _factor(self, node: Call) -> Coded:
        values = self.categories(node.argument)
        labels = node.options.get("labels")
        wanted = node.options.get("levels")
        if wanted is None and labels is None:
            return values
        if wanted is None or (labels and len(labels) != len(wanted)):
            raise SlopewiseError(f"{quoted(node.text)} needs levels = c(...), one for each label.")
        codes = np.full(len(values.codes), -1)
        for position, level in enumerate(wanted):
            codes[_among(values, (level,))] = position
        if (unlisted := (codes < 0) & (values.codes >= 0)).any():
            level = quoted(values.levels[values.codes[unlisted.argmax()]])
            raise SlopewiseError(
                f"The value {level} is not among the levels of {quoted(node.text)}."
            )
        return Coded(codes, tuple(map(level_label, labels or wanted)))

    def _function(self, node: Call) -> Floats:
        if node.function == "row":
            assert self.rows is not None
            chunk = self.rows.chunk
            first = self.learned.starts.get(chunk.part, 0) + 1.0
            return np.asarray(chunk.origins(self.rows.positions) + first)
        learned, argument = self.learned, node.argument
        match node.function:
            case "round":
                return np.round(self.numbers(argument), int(node.options.get("digits", 0)))
            case "mean":
                return np.array(learned.spreads[argument.text].mean)
            case "sd":
                return np.array(learned.spreads[argument.text].sd)
            case "scale" | "center":
                centre, scale = learned.centre_and_scale(node)
                return (self.numbers(argument) - centre) / scale
            case "poly":
                polynomial = learned.polynomials[node.text]
                return polynomial.weights @ (self.chebyshev(node) - polynomial.means[:, None])
            case "ns":
                return learned.splines[node.text](self.numbers(argument))
            case "within":
                return self.numbers(argument) - self._group_means(node)
            case "between":
                return self._group_means(node)
            case "as.numeric" if node.text in learned.levels:
                codes = learned.levels[node.text].codes(self.categories(argument))
                return np.where(codes < 0, np.nan, codes + 1)
            case "as.numeric":
                return self.numbers(argument)
        values = _FUNCTIONS[node.function](*map(self.numbers, node.children))
        return values / math.log(node.options["base"]) if "base" in node.options else values


def _logical(flags: Any, *operands: Values) -> Coded:
    """A truth value, which is missing wherever an operand is."""
    codes: Any = np.asarray(flags).view(np.int8)
    for operand in operands:
        if (missing := is_missing(operand)).any():
            codes = codes | -missing.view(np.int8)
    return Coded.logical(codes)


def _three_valued(true: Any, false: Any) -> Coded:
    return Coded.logical(true.view(np.int8) - (true == false).view(np.int8))


def _among(values: Values, choices: tuple[Any, ...]) -> Any:
    """Which rows equal one of the choices, by label or by the number behind it."""
    if not isinstance(values, Coded):
        return np.isin(values.real, _numbers_of(choices))
    return np.append(levels_among(values, choices), False).take(values.codes)


def levels_among(values: Coded, choices: tuple[Any, ...]) -> Flags:
    matches = np.isin(np.array(values.levels, str), [level_label(choice) for choice in choices])
    if values.numbers is not None:
        matches |= np.isin(values.numbers, _numbers_of(choices))
    return matches


def _numbers_of(choices: tuple[Any, ...]) -> list[float]:
    return [choice for choice in choices if not isinstance(choice, str | tuple)]


def _is_text(values: Values) -> TypeGuard[Coded]:
    return isinstance(values, Coded) and values.numbers is None


def _sortable(values: Values) -> Any:
    if _is_text(values):
        return np.array([*values.levels, ""]).take(values.codes)
    return as_floats(values).real
