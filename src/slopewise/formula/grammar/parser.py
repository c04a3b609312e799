"""A precedence parser for R's formulas. It only builds a tree, so a formula cannot run code."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from slopewise.core.errors import SlopewiseError, nearest, quoted
from slopewise.core.frozen import frozen
from slopewise.core.limits import FORMULA_LENGTH, FORMULA_NESTING
from slopewise.formula.functions import ARGUMENTS, COMPARISONS, OPTIONS, STEP_OPTIONS
from slopewise.formula.syntax import (
    NAME,
    Call,
    Chain,
    Constant,
    Dot,
    Expression,
    Name,
    Unary,
    backtick_hint,
    missing_term,
    pointing,
)

_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?L?)"
    rf"|(?P<name>{NAME.pattern})"
    r"|(?P<backticked>`(?:[^`\\]|\\.)+`)"
    r"""|(?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|“[^”]*”|‘[^’]*’)"""
    r"|(?P<sign>%in%|\*\*|[=!<>]=|&&|\|\||[-+*/:^~(),=<>!&|−–∼˜×])"
    r"|(?P<end>\Z)|(?P<stray>.))",
    re.DOTALL,
)
_SPELLINGS = {"**": "^", "&&": "&", "||": "|", "−": "-", "–": "-", "∼": "~", "˜": "~", "×": "*"}
_NOT, _SIGN, _POWER = 3, 9, 10
_PRECEDENCE = {"|": 1, "&": 2, "+": 5, "-": 5, "*": 6, "/": 6, "%in%": 7, ":": 8, "^": _POWER}
_PRECEDENCE |= dict.fromkeys(COMPARISONS, 4)
_ESCAPE = re.compile(r"""\\(?:([\\`'"])|(u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}))""")
_INSTEAD = {"ln": "log", "ordered": "factor", "as.integer": "as.numeric", "Q": "`backticks`"}
_INSTEAD |= dict.fromkeys(["ifelse", "cut"], "a comparison such as I(x > 5)")
_INSTEAD |= dict.fromkeys(["bs", "rcs", "s"], "ns")
_INSTEAD_IN_STEPS = {"ln": "log", "min": "pmin", "max": "pmax", "row_number": "row"}
_INSTEAD_IN_STEPS |= dict.fromkeys(["cut", "case_when", "where", "if"], "ifelse")
_INSTEAD_IN_STEPS |= dict.fromkeys(["missing", "isnull", "notna", "complete.cases"], "is.na")
_INSTEAD_IN_STEPS |= dict.fromkeys(["sum", "rowMeans", "rowSums"], "score() (--score)")
_INSTEAD_IN_STEPS |= dict.fromkeys(["median", "quantile"], "to type its value, as in x > 3.5")
_SIGNS_INSTEAD = {"=": "==", "and": "&", "or": "|", "not": "!", "in": "%in% c(...)"}
NO_INSTRUMENTS = (
    "This is the syntax of instrumental variables, which slopewise does not fit. After a bar, name "
    "only the factors to absorb, as in 'y ~ x | firm + year'."
)


@frozen
class Formula:
    text: str
    outcome: Expression
    predictors: Expression


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


def parse(text: str, renames: Mapping[str, str] | None = None) -> Formula:
    """Parse `outcome ~ predictors`, spelling the variables as `renames` says."""
    parser = _Parser(text, renames or {})
    example = "A formula looks like 'score ~ hours + motivation'."
    if parser.next.kind == "end":
        raise parser.error(f"The formula has no outcome. {example}")
    if parser.next.text in ("~", "+"):
        raise missing_term(text, parser.next.position, "The formula has no outcome.")
    outcome = parser.expression()
    if parser.next.kind == "end" or parser.next.text == "=":
        raise parser.error(f"The formula needs a '~' after its outcome. {example}")
    parser.expect("~")
    predictors = parser.expression()
    parser.expect("")
    return Formula(text, outcome, predictors)


def parse_expression(text: str, renames: Mapping[str, str] | None = None) -> Expression:
    """Parse the condition of a filter, or the expression of a new column."""
    parser = _StepParser(text, renames or {})
    if parser.next.kind == "end":
        raise SlopewiseError("The expression is empty. One looks like 'age >= 18'.")
    node = parser.expression()
    parser.expect("")
    return node


class _Parser:
    noun, functions, instead = "formula", OPTIONS, _INSTEAD
    constants: Mapping[str, float] = {"TRUE": True, "FALSE": False}

    def __init__(self, text: str, renames: Mapping[str, str]) -> None:
        if not isinstance(text, str):
            kind = type(text).__name__
            raise SlopewiseError(f"The formula comes first, as text like 'y ~ x', not a {kind}.")
        if len(text) > FORMULA_LENGTH:
            raise SlopewiseError(
                f"The {self.noun} has {len(text):,} characters, and the limit is "
                f"{FORMULA_LENGTH:,}. In a formula, '.' stands for every other column."
            )
        self.text, self.renames = text, renames
        self.tokens = list(self._tokens())
        self.at = self.depth = 0

    def _tokens(self) -> Iterator[_Token]:
        for match in _TOKEN.finditer(self.text):
            kind = str(match.lastgroup)
            text, position = match[kind], match.start(kind)
            if kind == "stray":
                unclosed = f"The quote {text} is never closed."
                misplaced = f"The {self.noun} cannot hold {quoted(text)}. {backtick_hint()}"
                raise pointing(self.text, position, unclosed if text in "`'\"“‘" else misplaced)
            yield _Token(kind, _SPELLINGS.get(text, text), position)

    @property
    def next(self) -> _Token:
        return self.tokens[self.at]

    def take(self) -> _Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def error(self, message: str, position: int | None = None) -> SlopewiseError:
        return pointing(self.text, self.next.position if position is None else position, message)

    def expect(self, sign: str) -> None:
        found = self.next
        if found.text == sign:
            self.take()
        elif found.kind == "end":
            raise self.error(f"The {self.noun} ends before the closing {quoted(sign)}.")
        elif found.text == "~" and any(token.text == "|" for token in self.tokens[: self.at]):
            raise self.error(NO_INSTRUMENTS)
        elif found.kind == "sign":
            raise self.error(f"The {self.noun} has an unexpected {quoted(found.text)}.")
        else:
            raise self.error(
                f"An operator is missing before {quoted(found.text)}. {backtick_hint()}"
            )

    def expression(self, least: int = 1) -> Expression:
        node = self._operand()
        while (precedence := _PRECEDENCE.get(self.next.text, 0)) >= least:
            operands, operators = [node], []
            while _PRECEDENCE.get(self.next.text) == precedence:
                operators.append(self.take().text)
                # Only powers group from the right.
                power = precedence == _POWER
                operands.append(self._nested(_POWER) if power else self.expression(precedence + 1))
            node = Chain.of(operands, operators)
        return node

    def _nested(self, least: int = 1) -> Expression:
        self.depth += 1
        if self.depth > FORMULA_NESTING:
            raise self.error(
                f"The {self.noun} is nested deeper than the limit of {FORMULA_NESTING}."
            )
        node = self.expression(least)
        self.depth -= 1
        return node

    def _operand(self) -> Expression:
        kind, text, position = self.take()
        if kind == "number":
            value = float(text.removesuffix("L"))
            return Constant(_as_r_prints(value), position, value)
        if kind == "string":
            return Constant(f'"{text[1:-1]}"', position, _unescaped(text))
        if kind == "name" and self.next.text == "(":
            return self._call(text, position)
        if text in self.constants:
            return Constant(text, position, self.constants[text])
        if text == ".":
            return Dot(text, position)
        if kind in ("name", "backticked"):
            name = text if kind == "name" else _unescaped(text)
            return Name.of(self.renames.get(name, name), position)
        if text == "(":
            inner = self._nested()
            self.expect(")")
            return Unary.of(text, inner, position)
        if text in ("-", "+", "!"):
            return Unary.of(text, self._nested(_NOT if text == "!" else _SIGN), position)
        before = quoted(self.tokens[self.at - 2].text)
        if kind == "end":
            message = f"The {self.noun} ends after {before}: a term is missing."
            raise missing_term(self.text, position, message)
        raise missing_term(self.text, position, f"A term is missing before {quoted(text)}.")

    def _call(self, function: str, position: int) -> Expression:
        if function != "c" and function not in self.functions:
            raise self.error(self._unknown_function(function), position)
        self.take()
        count, takes = ARGUMENTS.get(function, (1, ""))
        given: list[tuple[str | None, Expression]] = []
        while self.next.text == "," if given else (count or self.next.text != ")"):
            self.at += bool(given)
            keyword = None
            if self.next.kind == "name" and self.tokens[self.at + 1].text == "=":
                keyword = self.take().text
                self.take()
            given.append((keyword, self._nested()))
        self.expect(")")
        listed = ", ".join(f"{key} = {node.text}" if key else node.text for key, node in given)
        text = f"{function}({listed})"
        if function == "c":
            values = [self._constant(node) for _, node in given]
            flat = [v for value in values for v in (value if isinstance(value, tuple) else [value])]
            return Constant(text, position, tuple(flat))
        if takes and len(given) != count:
            raise self.error(f"{function}() takes {takes}.", position)
        if function == "I" and given[0][0]:
            raise self.error("A comparison needs two equals signs, as in I(x == 1).", position)
        if function == "ifelse" and any(keyword for keyword, _ in given):
            raise self.error("Write == for a comparison, as in ifelse(x == 1, 10, 20).", position)
        arguments = tuple(node for _, node in given[:count])
        options = self._options(function, given[count:])
        return Call(text, position, function, options, children=arguments)

    def _options(self, function: str, given: list[tuple[str | None, Expression]]) -> dict[str, Any]:
        allowed = self.functions[function]
        named = {keyword for keyword, _ in given}
        unnamed = (name for name in allowed if name not in named)
        options = {}
        for keyword, node in given:
            name = keyword or next(unnamed, None)
            if name is None or name not in allowed:
                takes = f"one variable and {', '.join(allowed) or 'nothing else'}"
                raise self.error(f"{function}() takes {takes}.", node.position)
            options[name] = self._constant(node)
            wanted, fits = allowed[name]
            if not fits(options[name]):
                raise self.error(f"In {function}(), {name} must be {wanted}.", node.position)
        return options

    def _constant(self, node: Expression) -> Any:
        match node:
            case Constant(value=value):
                return value
            case Name(name=name):
                return {"T": True, "F": False}.get(name, name)
            case Unary(operator="-", children=[Constant(value=float(value))]):
                return -value
            case Chain(
                operators=[":"], children=[Constant(value=float(a)), Constant(value=float(b))]
            ) if 0 <= b - a < 10_000:
                return tuple(a + step for step in range(int(b - a) + 1))
        raise self.error("This must be a plain number, word or list.", node.position)

    def _unknown_function(self, name: str) -> str:
        near = self.instead.get(name) or nearest(name, self.functions, cutoff=0.7)
        hints = [f"Did you mean {near}?"] if near else []
        if name in STEP_OPTIONS:
            hints.append("It can be used in derive() (--derive), to make a column first.")
        return (
            f"There is no function {quoted(name)} in {self.noun}s. "
            f"{' '.join(hints) or backtick_hint()} The functions are {', '.join(self.functions)}."
        )


class _StepParser(_Parser):
    noun, functions, instead = "expression", STEP_OPTIONS, _INSTEAD_IN_STEPS
    constants: Mapping[str, float] = {
        **_Parser.constants,
        "True": True,
        "False": False,
        "NA": math.nan,
    }

    def expect(self, sign: str) -> None:
        if self.next.text == ",":
            raise self.error("Write a list as c(1, 2), and join conditions with & or |.")
        if self.next.text != sign:
            for token in (self.next, self.tokens[self.at - 1]):
                if meant := _SIGNS_INSTEAD.get(token.text.lower()):
                    message = f"Write {meant} in place of {quoted(token.text)}."
                    raise self.error(message, token.position)
        super().expect(sign)

    def _options(self, function: str, given: list[tuple[str | None, Expression]]) -> dict[str, Any]:
        if function == "mean" and given and not given[0][0]:
            message = "mean() is that of one column. For each row's mean, use score() (--score)."
            raise self.error(message, given[0][1].position)
        return super()._options(function, given)


def _unescaped(token: str) -> str:
    return _ESCAPE.sub(lambda found: found[1] or chr(int(found[2][1:], 16)), token[1:-1])


def _as_r_prints(value: float) -> str:
    """In scientific notation where that is shorter: 1000, but 1e+05."""
    rounded = float(f"{value:.15g}")
    plain = np.format_float_positional(rounded, trim="-")
    return min(plain, np.format_float_scientific(rounded, trim="-"), key=len)
