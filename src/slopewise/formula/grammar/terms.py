"""R's algebra of terms: what `+ - * : / ^ %in% .` make of the right side of a formula."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce

from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.core.limits import DESIGN_COLUMNS
from slopewise.formula.grammar.parser import Formula
from slopewise.formula.syntax import (
    Chain,
    Constant,
    Dot,
    Expression,
    Name,
    Unary,
    backtick_hint,
    is_call,
    missing_term,
    pointing,
)

_Terms = dict[int, None]
"""An ordered set of terms. A term is a bit mask over predictors, in order of first appearance."""

_MOST_PAIRS = 2_000_000
_TOO_MANY = (
    f"The formula expands to more terms than the limit of {DESIGN_COLUMNS:,} design columns. "
    "Use fewer variables or lower-order interactions."
)


@frozen
class Terms:
    intercept: bool
    terms: tuple[tuple[Expression, ...], ...]
    """By degree, then as written."""
    offsets: tuple[Expression, ...]
    idle_powers: tuple[str, ...]
    """Terms such as `x^2`, which R reads as plain `x`, though few who type them mean that."""


def expand(formula: Formula, others: Sequence[str]) -> Terms:
    """The terms of a formula, in which `.` stands for the columns `others`."""
    algebra = _Algebra(formula.text, others)
    masks = sorted(algebra.terms(formula.predictors, adding=True), key=int.bit_count)
    nodes = list(algebra.predictors.values())
    terms = [tuple(nodes[bit] for bit in _bits(mask)) for mask in masks]
    for term in terms:
        for node in term:
            if node.text == formula.outcome.text:
                message = f"The outcome {quoted(node.text)} cannot also be a predictor."
                raise pointing(formula.text, node.position, message)
            if len(term) > 1 and is_call(node, "offset"):
                message = "An offset cannot be part of an interaction."
                raise pointing(formula.text, node.position, message)
    offsets = tuple(term[0] for term in terms if is_call(term[0], "offset"))
    ordinary = tuple(term for term in terms if not is_call(term[0], "offset"))
    return Terms(algebra.intercept, ordinary, offsets, tuple(algebra.idle_powers))


def _bits(mask: int) -> Iterable[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class _Algebra:
    def __init__(self, text: str, others: Sequence[str]) -> None:
        self.text, self.others = text, others
        self.predictors: dict[str, Expression] = {}
        self.masks: dict[str, int] = {}
        self.intercept = True
        self.idle_powers: list[str] = []

    def terms(self, node: Expression, adding: bool) -> _Terms:
        match node:
            case Constant(value=0 | 1 as value):
                self.intercept = adding == bool(value)
                return {}
            case Constant(value=str()):
                raise self._error(node, f"Quotes make text, not a column. {backtick_hint()}")
            case Constant():
                raise self._error(node, "A number is not a term. Arithmetic goes inside I().")
            case Dot():
                return _limited({self._mask(Name.of(name)): None for name in self.others})
            case Unary(operator="(", children=[inner]):
                return self.terms(inner, adding)
            case Unary(operator="-", children=[Constant() as number]):
                return self.terms(number, not adding)
            case Unary(operator="+" | "-"):
                # R accepts this, and so fits what is left of a formula that has lost a name.
                message = f"A term is missing before {quoted(node.operator)}."
                raise missing_term(self.text, node.position, message)
            case Chain(operators=("|", *_)):
                raise self._error(
                    node,
                    "A random term is added to the others, as in 'y ~ x + (1 | id)'. For either of "
                    "two conditions, write I(a | b).",
                )
            case Chain(operators=("^",)):
                return self._power(node, adding)
            case Chain(operators=("+" | "-" | "*" | "/" | ":" | "%in%", *_)):
                return self._chain(node, adding)
        return {self._mask(node): None}

    def _mask(self, node: Expression) -> int:
        self.predictors.setdefault(node.text, node)
        return self.masks.setdefault(node.text, 1 << len(self.masks))

    def _chain(self, node: Chain, adding: bool) -> _Terms:
        left = self.terms(node.children[0], adding)
        for operator, operand in node.links:
            right = self.terms(operand, adding != (operator == "-"))
            if operator not in "+-" and not (left and right):
                raise self._error(operand, f"{quoted(operator)} needs a variable on each side.")
            match operator:
                case "+":
                    left |= right
                case "-":
                    for mask in right:
                        left.pop(mask, None)
                case ":":
                    left = _crossed(left, right)
                case "*":
                    left = left | right | _crossed(left, right)
                case "/":
                    left |= _crossed(_together(left), right)
                case "%in%":
                    left = _crossed(left, _together(right))
            _limited(left)
        return left

    def _power(self, node: Chain, adding: bool) -> _Terms:
        base, exponent = node.children
        degree = exponent.value if isinstance(exponent, Constant) else None
        if not isinstance(degree, float) or degree < 1 or not degree.is_integer():
            message = "The power of a group of terms is a whole number. Arithmetic goes inside I()."
            raise self._error(exponent, message)
        terms = result = self.terms(base, adding)
        for _ in range(int(degree) - 1):
            result, before = _limited(_crossed(terms, result)), result
            if result.keys() == before.keys():
                break
        if len(terms) == 1 and degree > 1:
            self.idle_powers.append(node.text)
        return result

    def _error(self, node: Expression, message: str) -> SlopewiseError:
        return pointing(self.text, node.position, message)


def _together(terms: _Terms) -> _Terms:
    return {reduce(int.__or__, terms): None}


def _crossed(left: _Terms, right: _Terms) -> _Terms:
    if len(left) * len(right) > _MOST_PAIRS:
        raise SlopewiseError(_TOO_MANY)
    return {a | b: None for a in left for b in right}


def _limited(terms: _Terms) -> _Terms:
    if len(terms) > DESIGN_COLUMNS:
        raise SlopewiseError(_TOO_MANY)
    return terms
