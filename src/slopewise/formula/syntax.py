"""The tree of a formula. Each node's `text` is how R would print it, and is its identity."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import field
from typing import Any, cast
from unicodedata import combining, east_asian_width

from slopewise.core import pasting
from slopewise.core.errors import SlopewiseError, visible
from slopewise.core.frozen import frozen

# Anything beyond ASCII can be part of a name, except what word processors put for ASCII.
_LETTER = r"[^\x00-\x40\x5b-\x5e\x60\x7b-\xa0\s‘’“”−–∼˜×]"
NAME = re.compile(rf"(?:{_LETTER}|\.(?![0-9]))(?:{_LETTER}|[0-9.])*")


@frozen(eq=False)
class Expression:
    text: str
    position: int
    children: tuple[Expression, ...] = field(default=(), kw_only=True)

    def walk(self) -> Iterator[Expression]:
        """This node and all below it, innermost first."""
        for child in self.children:
            yield from child.walk()
        yield self

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(node.name for node in self.walk() if isinstance(node, Name)))


@frozen(eq=False)
class Name(Expression):
    name: str

    @classmethod
    def of(cls, name: str, position: int = 0) -> Name:
        plain = NAME.fullmatch(name) and name not in (".", "TRUE", "FALSE")
        escaped = name.replace("\\", "\\\\").replace("`", "\\`")
        return cls(name if plain else f"`{escaped}`", position, name)

    @property
    def variables(self) -> list[str]:
        return [self.name]


@frozen(eq=False)
class Dot(Expression):
    """Every other column."""


@frozen(eq=False)
class Constant(Expression):
    value: float | str | bool | tuple[float | str, ...]


@frozen(eq=False)
class Unary(Expression):
    """A sign, a negation, or parentheses, whose operator is "("."""

    operator: str

    @classmethod
    def of(cls, operator: str, operand: Expression, position: int) -> Unary:
        text = f"({operand.text})" if operator == "(" else operator + operand.text
        return cls(text, position, operator, children=(operand,))


@frozen(eq=False)
class Chain(Expression):
    """Operands of equal precedence. A flat list keeps a sum of thousands of terms shallow."""

    operators: tuple[str, ...]

    @classmethod
    def of(cls, operands: list[Expression], operators: list[str]) -> Chain:
        spelt = [sign if sign in ("^", ":", "/") else f" {sign} " for sign in operators]
        text = "".join(node.text + sign for node, sign in zip(operands, [*spelt, ""], strict=True))
        return cls(text, operands[0].position, tuple(operators), children=tuple(operands))

    @property
    def links(self) -> Iterator[tuple[str, Expression]]:
        """Each operand after the first, with the operator before it."""
        return zip(self.operators, self.children[1:], strict=True)


@frozen(eq=False)
class Call(Expression):
    function: str
    options: Mapping[str, Any]

    @property
    def argument(self) -> Expression:
        return self.children[0]


@frozen(eq=False)
class Component(Expression):
    """One column of an orthogonal polynomial, or of a spline."""

    degree: int

    @property
    def polynomial(self) -> Call:
        return cast("Call", self.children[0])

    @property
    def of_spline(self) -> bool:
        """Whether `degree` is only the column's number."""
        return self.polynomial.function == "ns"


def is_call(node: Expression, *functions: str) -> bool:
    return isinstance(node, Call) and node.function in functions


def bare(node: Expression) -> Expression:
    """An expression without the parentheses, `I()` or `offset()` around it."""
    while is_call(node, "I", "offset") or (isinstance(node, Unary) and node.operator in "(+"):
        node = node.children[0]
    return node


def is_na(node: Expression) -> bool:
    """Whether this is `NA`, the missing value."""
    node = bare(node)
    return isinstance(node, Constant) and isinstance(node.value, float) and math.isnan(node.value)


def backtick_hint() -> str:
    example = pasting.argument("score ~ `study time`")
    return f"A name with spaces or symbols goes in backticks, quoted for a shell as in {example}."


def missing_term(formula: str, position: int, message: str) -> SlopewiseError:
    """The error for an operator with nothing on one side, which is often a shell's doing."""
    cause = "Inside double quotes, a shell may remove backticks and the name between them."
    return pointing(formula, position, f"{message} {cause} {backtick_hint()}")


def pointing(formula: str, position: int, message: str) -> SlopewiseError:
    """An error that shows the formula with a caret under the place."""
    flat = re.sub(r"\s", " ", formula)
    start = max(0, position - 50)
    before = ("..." if start else "") + visible(flat[start:position])
    after = visible(flat[position : position + 30]) + ("..." if len(flat) > position + 30 else "")
    indent = sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in before)
    return SlopewiseError(f"{message}\n    {before}{after}\n    {' ' * indent}^")
