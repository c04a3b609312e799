"""Read linear hypotheses such as `2 * a - group[b] = 1`. Nothing in them is ever run."""

from __future__ import annotations

import re
from itertools import pairwise, permutations

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, listed, quoted, unknown
from slopewise.core.frozen import frozen
from slopewise.core.limits import FORMULA_LENGTH, FORMULA_NESTING
from slopewise.formula.design import INTERCEPT, Design
from slopewise.formula.syntax import missing_term, pointing

_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_SIGN = re.compile(r"\s*(==|[-+*/=(),;<>!−–×]|\Z)?\s*")
_AFTER_A_NAME = re.compile(r"(?<=\S)(?=\s*(?:[-+*/=),;<>!−–×]|\Z))")
_LIKE_A_NAME = re.compile(r"(?:`[^`]*`|\[[^\]]*\]|(?<=\w)\([^)]*\)|[^-+*/=(),;<>!])+")
_SPELLINGS = {"==": "=", "−": "-", "–": "-", "×": "*", ";": ","}
_MOST_REORDERED = 4
# A test squares the products of these with the coefficients, and the squares must fit a float.
_LARGEST_MULTIPLIER, _LARGEST_CONSTANT = 1e50, 1e100
_EXAMPLE = "A hypothesis looks like 'a = b' or '2 * a - b = 1'."


@frozen
class Hypothesis:
    sides: tuple[str, str]
    weights: Floats
    """The left side less the right: a weight for each coefficient, and then a constant."""

    @property
    def text(self) -> str:
        return " = ".join(self.sides)


def parse_hypotheses(text: object, design: Design) -> list[Hypothesis]:
    """One for each `=`. With none the right side is 0. A term stands for each of its columns."""
    if not isinstance(text, str) or not text.strip():
        raise SlopewiseError(f"Give each hypothesis as text. {_EXAMPLE}")
    if len(text) > FORMULA_LENGTH:
        raise SlopewiseError(f"A hypothesis can have at most {FORMULA_LENGTH:,} characters.")
    with np.errstate(all="ignore"):
        return _Parser(text, design).hypotheses()


def _squeezed(name: str) -> str:
    return "".join(name.split()).replace("`", "").casefold()


def _spellings(design: Design) -> dict[str, list[range]]:
    """The columns that each name stands for, with the parts of an interaction in any order."""
    named = [(name, range(j, j + 1)) for j, name in enumerate(design.names)]
    if design.intercept:
        named.append((INTERCEPT.strip("()"), range(1)))
    named += [(term.name, term.columns) for term in design.terms]
    found: dict[str, list[range]] = {}
    for name, columns in named:
        parts = _squeezed(name).split(":")
        orders = permutations(parts) if len(parts) <= _MOST_REORDERED else [parts]
        for spelling in map(":".join, orders):
            if columns not in found.setdefault(spelling, []):
                found[spelling].append(columns)
    return found


class _Parser:
    """Each value is a matrix of weights, with several rows only where it holds a whole term."""

    def __init__(self, text: str, design: Design) -> None:
        self.text, self.design, self.at, self.depth = text, design, 0, 0
        self.spellings = _spellings(design)
        self.longest = 2 * max(map(len, design.names)) + 20
        self.width = len(design.columns) + 1

    def error(self, message: str) -> SlopewiseError:
        return pointing(self.text, self.at, message)

    def take(self, *signs: str) -> str | None:
        """Pass over spaces and, if it is one of `signs`, the next sign. The end is ""."""
        match = _SIGN.match(self.text, self.at)
        assert match is not None
        sign = _SPELLINGS.get(match[1], match[1])
        self.at = match.end() if sign in signs or sign is None else match.start(1)
        return sign if sign in signs else None

    def hypotheses(self) -> list[Hypothesis]:
        found: list[Hypothesis] = []
        while self.take("") is None:
            sides = [self._side()]
            while self.take("="):
                sides.append(self._side())
            if self.take("<", ">", "!"):
                raise self.error("Tests are two-sided: write the hypothesis with '='.")
            if self.take(",", "") is None:
                raise self.error(f"A '+', '-' or '=' is missing here. {_EXAMPLE}")
            if len(sides) == 1:
                sides.append(("0", np.zeros((1, self.width))))
            for (left, first), (right, second) in pairwise(sides):
                found += self._equation((left, right), self._added(first, -second))
        return found

    def _equation(self, sides: tuple[str, str], rows: Floats) -> list[Hypothesis]:
        text = " = ".join(sides)
        sizes, constants = np.abs(rows[:, :-1]), np.abs(rows[:, -1])
        usable = (sizes == 0) | (np.maximum(sizes, 1 / sizes) <= _LARGEST_MULTIPLIER)
        if not (usable.all() and (constants <= _LARGEST_CONSTANT).all()):
            raise SlopewiseError(
                f"The numbers in {quoted(text)} are too large or too small. Rescale it, so that "
                f"each multiplier is between {1 / _LARGEST_MULTIPLIER:g} and "
                f"{_LARGEST_MULTIPLIER:g} and the constant is at most {_LARGEST_CONSTANT:g}."
            )
        if not rows[:, :-1].any():
            raise SlopewiseError(f"{quoted(text)} says nothing about a coefficient. {_EXAMPLE}")
        if len(rows) == 1:
            return [Hypothesis(sides, rows[0])]
        columns = np.abs(rows[:, :-1]).argmax(axis=1)
        return [
            Hypothesis((self.design.names[j], f"{-row[-1] / row[j]:zg}"), row / row[j])
            for j, row in zip(columns, rows, strict=True)
        ]

    def _side(self) -> tuple[str, Floats]:
        start = self.at
        value = self._sum()
        return " ".join(self.text[start : self.at].split()), value

    def _sum(self) -> Floats:
        total = self._product()
        while sign := self.take("+", "-"):
            total = self._added(total, self._product() * (1 if sign == "+" else -1))
        return total

    def _added(self, first: Floats, second: Floats) -> Floats:
        for several, other in ((first, second), (second, first)):
            if len(several) > 1 and other[:, :-1].any():
                names = listed(
                    self.design.names[j]
                    for j in np.flatnonzero(np.abs(several[:, :-1]).sum(axis=0))
                )
                raise SlopewiseError(
                    f"A term with several coefficients cannot be added to or equal another. Name "
                    f"one of {names}."
                )
        return first + second

    def _product(self) -> Floats:
        value = self._operand()
        while (sign := self.take("*", "/")) or (not value[:, :-1].any() and self._name(look=True)):
            other = self._operand()
            if sign != "/" and other[:, :-1].any():
                value, other = other, value
            if other[:, :-1].any():
                raise self.error(
                    "A hypothesis must be linear: multiply or divide a coefficient only by a "
                    "number. An interaction is written a:b."
                )
            if sign == "/" and not other[0, -1]:
                raise self.error("The hypothesis divides by zero.")
            value = value / other[0, -1] if sign == "/" else value * other[0, -1]
        return value

    def _operand(self) -> Floats:
        times = 1
        while sign := self.take("+", "-"):
            # A sign touches its number or name. With a space, it is an operator that lost a side.
            if self.text[self.at - 1].isspace():
                message = f"A coefficient or a number is missing before {quoted(sign)}."
                raise missing_term(self.text, len(self.text[: self.at].rstrip()) - 1, message)
            times *= 1 if sign == "+" else -1
        number = _NUMBER.match(self.text, self.at)
        # A column may be named with digits, but a plain number is a number.
        if not (number and _AFTER_A_NAME.match(self.text, number.end())) and (
            columns := self._name()
        ):
            return times * np.eye(len(columns), self.width, columns.start)
        if number:
            if not np.isfinite(float(number[0])):
                raise self.error("This number is too large.")
            self.at = number.end()
            return times * float(number[0]) * np.eye(1, self.width, self.width - 1)
        if not self.take("("):
            raise self._unknown()
        self.depth += 1
        if self.depth > FORMULA_NESTING:
            raise self.error(f"Brackets are nested deeper than the limit of {FORMULA_NESTING}.")
        value = self._sum()
        self.depth -= 1
        if not self.take(")"):
            raise self.error("A closing ')' is missing.")
        return times * value

    def _name(self, look: bool = False) -> range | None:
        """The longest name that stands here. Levels may hold any sign, so none ends a name."""
        rest = self.text[self.at : self.at + self.longest + 1]
        for end in reversed([match.start() for match in _AFTER_A_NAME.finditer(rest)]):
            if choices := self.spellings.get(_squeezed(rest[:end])):
                names = {self.design.names[columns.start]: columns for columns in choices}
                if len(names) > 1 and rest[:end] not in names:
                    raise self.error(f"This could mean any of {listed(names)}. Write it exactly.")
                self.at += 0 if look else end
                return names.get(rest[:end], choices[0])
        return None

    def _unknown(self) -> SlopewiseError:
        if not (match := _LIKE_A_NAME.match(self.text, self.at)):
            return self.error(f"A coefficient or a number is missing here. {_EXAMPLE}")
        name = match[0].strip()
        for factor in self.design.factors.values():
            reference = f"{factor.name}[{factor.levels.labels[0]}]"
            if factor.coding.kind == "treatment" and _squeezed(reference) == _squeezed(name):
                return SlopewiseError(
                    f"{quoted(name)} is the reference level, so it has no coefficient. The other "
                    "levels' coefficients are differences from it: write 0 in its place."
                )
        return unknown("coefficient", name, self.design.names, "in the model")
