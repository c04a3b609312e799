"""A model's columns and what each one means."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal
from unicodedata import normalize

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, listed, quoted, unknown
from slopewise.core.frozen import frozen
from slopewise.formula.coding import Coding
from slopewise.formula.evaluate import Learned
from slopewise.formula.functions import BY_GROUP, CATEGORICAL
from slopewise.formula.kinds import is_constant, kind_of
from slopewise.formula.learned.groupings import Grouping
from slopewise.formula.levels import Levels
from slopewise.formula.powers import Powers, find_powers
from slopewise.formula.syntax import Component, Expression, Name, bare, is_call

INTERCEPT = "(Intercept)"

OutcomeKind = Literal["number", "event", "ordered", "unordered"]
"""An event has two values, or is a pair of counts. The last two have any number of categories."""


@frozen(eq=False)
class Factor:
    node: Expression
    levels: Levels
    coding: Coding

    @property
    def name(self) -> str:
        return self.node.text


@frozen
class Contrast:
    """A factor's part in one column."""

    factor: Factor
    index: int
    dummy: bool
    """Whether this is the indicator of level `index`, and not column `index` of the coding."""

    @property
    def weights(self) -> Floats:
        """The column's value at each level."""
        if self.dummy:
            return np.eye(1, len(self.factor.levels), self.index).ravel()
        return self.factor.coding.matrix[:, self.index]

    @property
    def label(self) -> str:
        return (self.factor.levels if self.dummy else self.factor.coding).labels[self.index]


@frozen(eq=False)
class Column:
    """The product of some numeric expressions and some contrasts. The intercept has neither."""

    name: str
    numbers: tuple[Expression, ...] = ()
    contrasts: tuple[Contrast, ...] = ()

    @property
    def variables(self) -> list[str]:
        nodes = (*self.numbers, *(each.factor.node for each in self.contrasts))
        return [name for node in nodes for name in node.variables]


@frozen(eq=False)
class Term:
    name: str
    predictors: tuple[Expression, ...]
    columns: range


@frozen(eq=False)
class RandomPart:
    """Columns whose coefficients vary, together, from group to group."""

    grouping: Grouping
    columns: tuple[Column, ...]
    terms: tuple[Term, ...] = ()


@frozen(eq=False)
class Outcome:
    node: Expression
    levels: Levels | None = None
    """Of categories, from the lowest or the reference. An event comes after the other value."""
    declared: Sequence[str] = ()
    """The categories that it could have had."""

    @property
    def name(self) -> str:
        return self.node.text

    @property
    def counted(self) -> bool:
        """Whether the outcome is `cbind(successes, failures)`."""
        return is_call(self.node, "cbind")


@frozen(eq=False)
class Design:
    formula: str
    outcome: Outcome
    intercept: bool
    terms: tuple[Term, ...]
    """In R's order, without the intercept."""
    columns: tuple[Column, ...]
    """With the intercept first, if there is one."""
    factors: Mapping[str, Factor]
    offsets: tuple[Expression, ...]
    learned: Learned
    idle_powers: tuple[str, ...]
    random: tuple[RandomPart, ...] = ()
    absorbed: tuple[Grouping, ...] = ()

    @cached_property
    def groupings(self) -> dict[str, Grouping]:
        """Those whose groups have effects of their own."""
        return {each.name: each for each in (*self.absorbed, *(t.grouping for t in self.random))}

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def numbers(self) -> dict[str, Expression]:
        """Every numeric expression that is part of a column."""
        return {node.text: node for column in self.columns for node in column.numbers}

    @cached_property
    def powers(self) -> Powers:
        return find_powers(list(self.numbers.values()), self.learned)

    @cached_property
    def inputs(self) -> dict[str, Expression]:
        """The numeric variables that the columns and offsets are computed from."""
        nodes = [*self.numbers.values(), *self.offsets]
        return {found.text: found for node in nodes for found in self.inputs_of(node)}

    @cached_property
    def composites(self) -> dict[str, Expression]:
        """The bases, such as `I(a/b)`, whose mean is not their value at their inputs' means."""
        bases = self.powers.bases.items()
        return {t: n for t, n in bases if len({found.text for found in self.inputs_of(n)}) > 1}

    @cached_property
    def predictor_variables(self) -> list[str]:
        """The columns of the data that a prediction needs."""
        nodes = [*(node for term in self.terms for node in term.predictors), *self.offsets]
        return list(dict.fromkeys(name for node in nodes for name in node.variables))

    @cached_property
    def has_products(self) -> bool:
        """Whether some column multiplies a number by itself, another number or a factor."""
        degrees = ((self.powers.degree(c.numbers), len(c.contrasts)) for c in self.columns)
        return any(degree and degree + contrasts > 1 for degree, contrasts in degrees)

    def inputs_of(self, node: Expression) -> Iterator[Expression]:
        """The smallest numeric parts of an expression. `as.numeric(factor)` is one part."""
        if isinstance(node, Name):
            yield node
        elif not is_constant(node):
            of_categories = any(map(self._categorical, node.children))
            if is_call(node, *BY_GROUP) or (of_categories and not isinstance(node, Component)):
                yield node
            else:
                for child in node.children:
                    yield from self.inputs_of(child)

    def _categorical(self, node: Expression) -> bool:
        """Whether a node holds categories with no numbers behind them."""
        node, variables = bare(node), self.learned.variables
        if isinstance(node, Name):
            return variables[node.name].kind == "text"
        return is_call(node, *CATEGORICAL) or (
            not is_constant(node) and kind_of(node, variables) == "text"
        )

    def find(self, name: object) -> Factor | Expression:
        """The factor or numeric input that a user means by a column's or a term's name."""
        choices: dict[str, Factor | Expression] = {**self.inputs, **self.factors}
        if not isinstance(name, str):
            raise unknown("variable", name, choices, "in the model")
        if exact := choices.get(name) or choices.get(Name.of(name).text):
            return exact
        wanted = squeezed(name)
        found = [
            choice
            for text, choice in choices.items()
            if squeezed(text) == wanted
            or [squeezed(v) for v in _own_variables(node_of(choice))] == [wanted]
        ]
        if len(found) > 1:
            texts = listed(node_of(choice).text for choice in found)
            raise SlopewiseError(f"{quoted(name)} could mean any of {texts}. Name one of them.")
        if not found:
            raise unknown("variable", name, choices, "in the model")
        return found[0]


def _own_variables(node: Expression) -> list[str]:
    return (node.children[0] if is_call(node, *BY_GROUP) else node).variables


def node_of(predictor: Factor | Expression) -> Expression:
    return predictor.node if isinstance(predictor, Factor) else predictor


def squeezed(text: str) -> str:
    return normalize("NFKC", "".join(text.split())).casefold()
