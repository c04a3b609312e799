"""The expressions of steps that prepare data. Unlike a model's terms, they meet missing values."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from slopewise.core import pasting
from slopewise.core.arrays import Flags
from slopewise.core.data import LOGICAL, Coded, Source, Values, Variable
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.core.rows import Rows, Selection, as_floats, is_missing, part_starts
from slopewise.formula.evaluate import Learned, Scope, levels_among
from slopewise.formula.functions import CATEGORICAL, COMPARISONS
from slopewise.formula.grammar.parser import parse_expression
from slopewise.formula.kinds import declared_levels, kind_of, passed_on
from slopewise.formula.learn import factor_calls, learn
from slopewise.formula.levels import level_label
from slopewise.formula.syntax import (
    Call,
    Chain,
    Constant,
    Expression,
    Name,
    bare,
    is_call,
    is_na,
    pointing,
)

Mention = tuple[str, str]
"""A column, and a level that an expression compares it with."""


@frozen
class Compiled:
    """An expression that has been parsed, and whose names are those of the data's columns."""

    text: str
    node: Expression

    @classmethod
    def of(cls, text: str, true_name: Callable[[str], str]) -> Compiled:
        """`true_name` finds a column by a name, or raises an error."""
        node, renames = parse_expression(text), {}
        _refuse_traps(text, node)
        for name in node.variables:
            try:
                renames[name] = true_name(name)
            except SlopewiseError as error:
                raise SlopewiseError(f"{error}{_if_a_word(name, node)}") from None
        return cls(text, parse_expression(text, renames))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.node.variables)

    @property
    def groupings(self) -> tuple[str, ...]:
        """The columns whose numbers are to name groups."""
        factors = (bare(n.children[0]) for n in self.node.walk() if is_call(n, *CATEGORICAL))
        return tuple(node.name for node in factors if isinstance(node, Name))

    def variable(self, name: str, source: Source) -> Variable:
        """The column that it makes."""
        variables = self._variables(source)
        kind, node = kind_of(self.node, variables), passed_on(self.node)
        if isinstance(node, Name):
            return replace(variables[node.name], name=name, label=None, coded=False, spelt=False)
        if kind == "coded":
            return Variable(name, "logical", levels=LOGICAL)
        if kind == "text":
            levels = tuple(declared_levels(node, variables) or ()) or None
            spelt_out = any(call.options.get("levels") for call in factor_calls(node))
            unordered = any(each.unordered for each in variables.values()) and not spelt_out
            return Variable(name, "text", levels=levels, unordered=unordered)
        return Variable(name, "date" if _gives_dates(node, variables) else "number")

    def ready(self, source: Source) -> Evaluation:
        """Learn any means and SDs from all the rows, so that no chunk uses its own."""
        counted = any(is_call(node, "row") for node in self.node.walk())
        starts = part_starts(source, self.names) if counted else {}
        learned = Learned(self._variables(source), gaps=True, starts=starts)
        learn(learned, [self.node], [], Selection.unscreened(source, self.names))
        coded = kind_of(self.node, learned.variables) != "number"
        return Evaluation(self.node, learned, coded)

    def _variables(self, source: Source) -> dict[str, Variable]:
        variables = {name: source.variable(name) for name in self.names}
        # Whether a cell is empty is never in doubt.
        asked = [bare(n.children[0]) for n in self.node.walk() if is_call(n, "is.na")]
        used = {n.name for n in self.node.walk() if isinstance(n, Name) and n not in asked}
        return {n: v if n in used else replace(v, problem=None) for n, v in variables.items()}


@frozen
class Evaluation:
    node: Expression
    learned: Learned
    coded: bool

    def __call__(self, rows: Rows) -> tuple[Values, dict[Mention, int]]:
        """The values, and whether each level that is mentioned is known to these rows' columns."""
        # Another model may have asked for the spellings of a column's numbers.
        numbers = {
            Name.of(name).text: as_floats(rows.column(name))
            for name, variable in self.learned.variables.items()
            if variable.kind == "number" and not variable.spelt
        }
        scope = Scope(self.learned, rows, numbers)
        values = scope.value(self.node) if self.coded else scope.numbers(self.node)
        if isinstance(values, Coded):
            values = replace(values, codes=np.broadcast_to(values.codes, rows.size))
        else:
            values = np.broadcast_to(values, rows.size)
        if any(map(_may_be_undefined, self.node.walk())):
            _refuse_undefined(scope, self.node, is_missing(values))
        return values, dict(self._mentions(rows))

    def _mentions(self, rows: Rows) -> Iterator[tuple[Mention, int]]:
        for name, choice in _comparisons(self.node):
            variable, values = self.learned.variables[name], rows.chunk.columns[name]
            if variable.kind != "number" and isinstance(values, Coded):
                labels = variable.value_labels
                declared = choice in labels or choice in labels.values()
                known = declared or levels_among(values, (choice,)).any()
                yield (name, level_label(choice)), int(known)


def _comparisons(root: Expression) -> Iterator[tuple[str, Any]]:
    """Each column that is tested for a constant, with that constant."""
    for node in root.walk():
        if isinstance(node, Chain) and node.operators[0] in ("==", "!=", "%in%"):
            sides = [bare(side) for side in node.children]
            for one, other in (sides, sides[::-1]):
                if isinstance(one, Name) and isinstance(other, Constant):
                    choices = other.value if isinstance(other.value, tuple) else (other.value,)
                    yield from ((one.name, choice) for choice in choices if choice == choice)


def _gives_dates(node: Expression, variables: Mapping[str, Variable]) -> bool:
    node = bare(node)
    if isinstance(node, Name):
        return variables[node.name].kind == "date"
    choices = [branch for branch in node.children[-2:] if not is_na(branch)]
    picks = is_call(node, "ifelse", "pmin", "pmax") and bool(choices)
    return picks and all(_gives_dates(choice, variables) for choice in choices)


def _refuse_traps(text: str, root: Expression) -> None:
    """What R would compute without complaint, or refuse without help, and nobody means."""
    for node in root.walk():
        if not isinstance(node, Chain):
            continue
        operator, sides = node.operators[0], [bare(side) for side in node.children]
        constants = [side for side in sides if isinstance(side, Constant)]
        if operator in COMPARISONS and len(sides) > 2:
            message = "Make one comparison at a time, as in x > 1 & x < 5."
        elif operator in COMPARISONS and any(map(is_na, sides)):
            message = "Nothing equals NA, or differs from it. Write is.na(x), or !is.na(x)."
        elif operator in COMPARISONS and any(isinstance(c.value, tuple) for c in constants):
            message = "To compare with a list, write x %in% c(1, 2)."
        elif operator in "&|" and constants:
            message = f"Each side of {operator} needs a whole condition, as in x == 1 | x == 2."
        else:
            continue
        raise pointing(text, node.position, message)


def _if_a_word(name: str, root: Expression) -> str:
    """A shell often takes the quotes from around a level."""
    tests = (n for n in root.walk() if isinstance(n, Chain) and n.operators[0] in ("==", "!="))
    choices = (branch for n in root.walk() if is_call(n, "ifelse") for branch in n.children[1:])
    places = [*(test.children[1] for test in tests), *choices]
    if any(isinstance(node, Name) and node.name == name for node in places):
        return f" If it is a value, put it in quotes: {pasting.level(name)}."
    return ""


def _may_be_undefined(node: Expression) -> bool:
    if isinstance(node, Chain):
        return node.operators[0] in ("+", "-", "*", "/", "^")
    return is_call(node, "log", "log2", "log10", "log1p", "sqrt")


def _refuse_undefined(scope: Scope, node: Expression, missing: Flags) -> None:
    """Follow the rows whose value is `missing` to their cause, which must not be a sum like 0/0."""
    assert scope.rows is not None
    if not missing.any() or is_call(node, "mean", "sd"):
        return
    gaps = [missing & is_missing(scope.value(child)) for child in node.children]
    if isinstance(node, Call) and node.function == "ifelse":
        gaps[1:] = [
            gap & taken for gap, taken in zip(gaps[1:], scope.truth(node.argument), strict=True)
        ]
    for child, gap in zip(node.children, gaps, strict=True):
        _refuse_undefined(scope, child, gap)
    if _may_be_undefined(node) and (wrong := missing & ~np.any(gaps, axis=0)).any():
        raise SlopewiseError(
            f"{quoted(node.text)} is undefined in {scope.rows.place(int(wrong.argmax()))}. Exclude "
            "such rows first, or say what they get, as in ifelse(x > 0, log(x), NA)."
        )
