"""The user's words for variables and their units."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import field

from slopewise.core.frozen import frozen
from slopewise.core.moments import Spread
from slopewise.document.inline import Number, Style, Text
from slopewise.document.text import say
from slopewise.formula.design import Column, Design
from slopewise.formula.functions import BY_GROUP, CATEGORICAL
from slopewise.formula.learned.groupings import Grouping
from slopewise.formula.levels import date_label
from slopewise.formula.syntax import Component, Expression, Name, bare, is_call

_SINGULARS = {"inches": "inch", "feet": "foot", "people": "person", "children": "child"}
_SINGULARS |= {"calories": "calorie", "%": "percentage point", "percent": "percentage point"}
_CURRENCIES = {"$": "dollars", "£": "pounds", "€": "euros"}
_REGULAR_PLURAL = re.compile(
    r"(?!hundred|thousand|[mb]illion)(?:[a-z]+ )?[a-z]{3,}(?<![isu])(?<![isxzho]e)s"
)


@frozen
class Vocabulary:
    design: Design
    labels: Mapping[str, str] = field(default_factory=dict)
    """By column name or by the text of an expression. They override labels from the file."""
    units: Mapping[str, str] = field(default_factory=dict)
    spreads: Mapping[str, Spread] = field(default_factory=dict)

    def label(self, node: Expression) -> str:
        """A short name for tables and axes."""
        if given := self._given(self.labels, node):
            return given
        inner = _unwrapped(node)
        if isinstance(inner, Name):
            given = self.labels.get(inner.name) or self.design.learned.variables[inner.name].label
            return " ".join((given or inner.name).split())
        if isinstance(inner, Component):
            part = "spline" if inner.of_spline else "degree"
            return f"{self.label(inner.polynomial.argument)} ({part} {inner.degree})"
        if is_call(inner, *BY_GROUP):
            variable, group = map(self.label, inner.children)
            return (
                f"{variable} within {group}"
                if is_call(inner, "within")
                else f"{group}'s mean {variable}"
            )
        text = inner.text
        for name in {
            child.text: child for child in inner.walk() if isinstance(child, Name)
        }.values():
            pattern = rf"(?<![\w.`]){re.escape(name.text)}(?![\w.`(])"
            text = self.label(name).join(re.split(pattern, text))
        return text

    def name(self, node: Expression) -> str:
        """A name for running text. A label that is a question or a long phrase is quoted."""
        label = self.label(node)
        worded = isinstance(_unwrapped(node), Name) or self._given(self.labels, node)
        wordy = worded and (label.count(" ") > 2 or re.search("[?:;,]", label))
        return f"“{label}”" if wordy else label

    def group(self, grouping: Grouping) -> str:
        return " × ".join(self.name(Name.of(name)) for name in grouping.variables)

    def term(self, column: Column) -> str:
        """A coefficient's name with labels in it, for tables that people read."""
        parts = [self.label(node) for node in column.numbers]
        parts += [f"{self.label(c.factor.node)} [{c.label}]" for c in column.contrasts]
        return " × ".join(parts) or column.name

    def called(self, text: str) -> str:
        """The name in running text of a variable or coefficient, given as the formula spells it."""
        design = self.design
        if not self.has_labels():
            return text
        nodes = {design.outcome.name: design.outcome.node, **design.powers.bases, **design.inputs}
        if node := design.factors[text].node if text in design.factors else nodes.get(text):
            return self.name(node)
        return self.term(design.columns[design.names.index(text)]) if text in design.names else text

    def has_labels(self) -> bool:
        return bool(self.labels) or any(v.label for v in self.design.learned.variables.values())

    def unit(self, node: Expression) -> str | None:
        inner = bare(node)
        if is_call(inner, *BY_GROUP):
            return self._given(self.units, node) or self.unit(inner.children[0])
        name = inner.name if isinstance(inner, Name) else inner.text
        given = self.units.get(name) or self._given(self.units, node)
        return given or ("days" if self.dated(node) else None)

    @staticmethod
    def _given(words: Mapping[str, str], node: Expression) -> str | None:
        """Sentences speak of `a/b` where the formula has `I(a/b)`."""
        return words.get(node.text) or words.get(f"I({node.text})")

    def unit_of_change(self, node: Expression) -> str:
        unit = self.unit(node) or "units"
        return "percentage points" if unit in ("%", "percent") else _CURRENCIES.get(unit, unit)

    def axis(self, node: Expression) -> str:
        """A label with its unit, as in "study time (hours)"."""
        label, unit = self.label(node), self.unit(node)
        needed = unit and unit.casefold() != label.casefold() and not self.dated(node)
        return f"{label} ({unit})" if needed else label

    def value(self, node: Expression, value: float, unit: bool = True) -> Text:
        """A value that a variable takes: "3.5 hours", or a date."""
        if self.dated(node) and -700_000 < value < 2_900_000:
            return (date_label(value if abs(value % 1) < 1e-9 else round(value * 24) / 24),)
        named = self.unit(node) if unit else None
        number = self.number(node, value)
        if named in _CURRENCIES:
            return (named, number) if value >= 0 else ("-", named, Number(-value, "value"))
        if named in ("%", "percent"):
            return number, "%"
        return (number, f" {(value == 1 and singular(named)) or named}") if named else (number,)

    def number(self, node: Expression, value: float) -> Number:
        """Thousands take a comma, unless all the variable's values could be years."""
        spread = self.spreads.get(node.text)
        years = spread is not None and spread.low >= 1500 and spread.high <= 2200
        if spread is not None and abs(value) < 1e-12 * spread.sd:
            value = 0.0
        # The values that only tell levels or groups apart are names, and not amounts.
        named = any(node.text in each.variables for each in self.design.groupings.values()) or any(
            node.text in each.node.variables for each in self.design.factors.values()
        )
        return Number(value, "year" if years or (named and spread is None) else "value")

    def amount(self, node: Expression, size: float, style: Style = "estimate") -> Text:
        """A difference in a variable: "1.38 points", or "1.38 units"."""
        unit = self.unit_of_change(node)
        if size == 1 and style == "value":
            unit = singular(unit) or unit
        if style == "value" and size >= 1000:
            style = "count"
        return say("{size} {unit}", size=Number(size, style), unit=unit)

    def dated(self, node: Expression) -> bool:
        inner = bare(node)
        return isinstance(inner, Name) and self.design.learned.variables[inner.name].kind == "date"


def singular(unit: str) -> str | None:
    """The singular of a unit, where it is safe to guess."""
    return _SINGULARS.get(unit) or (unit[:-1] if _REGULAR_PLURAL.fullmatch(unit) else None)


def _unwrapped(node: Expression) -> Expression:
    while is_call(node := bare(node), *CATEGORICAL, "as.numeric"):
        node = node.children[0]
    return node
