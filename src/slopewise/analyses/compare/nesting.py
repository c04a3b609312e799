"""Whether one model lies inside another, judged from their designs with no rows."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.data import Coded, Values
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import row_norms
from slopewise.core.frozen import frozen
from slopewise.formula.design import Column, Contrast, Design, Factor
from slopewise.formula.evaluate import Scope
from slopewise.formula.functions import CATEGORICAL
from slopewise.formula.syntax import Expression, Name, bare, is_call
from slopewise.inference.grid import Case, design_rows
from slopewise.models.fit import Fit
from slopewise.models.solving.solve import solve


@frozen
class Nesting:
    """The smaller model is the larger one with the coefficients `embedding · b + shift`."""

    smaller: Fit
    larger: Fit
    embedding: Floats
    """A column for each coefficient that the smaller model estimates."""
    shift: Floats

    def restrictions(self) -> tuple[Floats, Floats]:
        """Independent `rows` and `plus`, where `rows · b + plus = 0` gives the smaller model."""
        rows = self.larger.compressed
        whitened = (rows[:, :-1] @ solve(rows).inverse).T @ rows[:, :-1]
        axes = np.linalg.qr(whitened @ self.embedding, mode="complete").Q
        outside = axes[:, self.embedding.shape[1] :].T @ whitened
        return outside, -outside @ self.shift


def nesting(smaller: Fit, larger: Fit) -> Nesting | None:
    """Every prediction that `smaller` could make, `larger` must be able to make too."""
    small, large, kept = smaller.design, larger.design, smaller.basis.kept
    columns, width = list(compress(small.columns, kept)), len(large.columns)
    nodes = [node for c in columns for node in (*c.numbers, *(k.factor.node for k in c.contrasts))]
    variables = {name for node in nodes for name in node.variables}
    if len(columns) > larger.basis.rank or not variables <= {*large.predictor_variables}:
        return None
    places = {column_key(column): j for j, column in enumerate(large.columns)}
    found = [places.get(column_key(column), -1) for column in columns]
    if -1 not in found and offsets_of(small) == offsets_of(large):
        return Nesting(smaller, larger, np.eye(width)[:, found], np.zeros(width))
    # Other spellings, such as poly(x, 2) around x, show in the designs' rows for random cases.
    own, available = _random_rows([smaller, larger])
    wanted = np.column_stack([own[:, :-1][:, kept], own[:, -1] - available[:, -1]])
    weights = embedded(wanted, available[:, :-1])
    return None if weights is None else Nesting(smaller, larger, weights[:, :-1], weights[:, -1])


def embedded(wanted: Floats, available: Floats) -> Floats | None:
    """The weights that make each wanted column from the available ones, if there are any."""
    sizes = row_norms(available.T)
    sizes[sizes == 0] = 1
    scaled = available / sizes
    weights: Floats = np.linalg.lstsq(scaled, wanted)[0]
    slack = 1e-7 * row_norms((wanted - wanted.mean(axis=0)).T) + 1e-12 * row_norms(wanted.T)
    if not (row_norms((wanted - scaled @ weights).T) <= slack).all():
        return None
    return weights / sizes[:, None]


def column_key(column: Column) -> object:
    """The same for two columns that hold the same numbers for any row."""

    def codes(contrast: Contrast) -> object:
        weights, labels = contrast.weights, contrast.factor.levels.labels
        return contrast.factor.name, frozenset(
            (labels[i], weights[i]) for i in weights.nonzero()[0]
        )

    return tuple(sorted(n.text for n in column.numbers)), frozenset(map(codes, column.contrasts))


def offsets_of(design: Design) -> set[str]:
    return {node.text for node in design.offsets}


def _random_rows(fits: Sequence[Fit]) -> list[Floats]:
    """Each design's columns and offset, for the same imagined cases."""
    # Interactions need many cases if each of their cells is to be drawn. Main effects do not.
    widths = [
        len(t.columns) * (10 if t.predictors[1:] else 1) for f in fits for t in f.design.terms
    ]
    draws = _Draws(100 + sum(widths))
    for fit in fits:
        draws.add_levels(fit.design)
    # The larger design draws first, since the smaller's factors may be computed from its numbers.
    tables = [design_rows(fit, draws.cases(fit)) for fit in reversed(fits)][::-1]
    defined = np.isfinite(np.hstack(tables)).all(axis=1)
    return [table[defined] for table in tables]


class _Draws:
    """Random values of the data's columns, from which each design computes what it can."""

    def __init__(self, count: int) -> None:
        self.count, self.rng = count, np.random.default_rng(0)
        self.values: dict[str, Values] = {}
        self.labels: dict[str, list[str]] = {}
        """For a factor that cannot be computed from `values`, its level in each case."""

    def _codes(self, size: int) -> Ints:
        return self.rng.permutation(self.count) % size

    def add_levels(self, design: Design) -> None:
        """Draw the columns behind factors first, so that `x` and `factor(x)` agree in each case."""
        for factor in design.factors.values():
            node, labels = bare(factor.node), factor.levels.labels
            while is_call(node, *CATEGORICAL):
                node = bare(node.children[0])
            if not isinstance(node, Name):
                continue
            variable, codes = design.learned.variables[node.name], self._codes(len(labels))
            if variable.kind == "text":
                self.values[node.text] = Coded(codes, labels)
                continue
            named = {"FALSE": 0.0, "TRUE": 1.0} | {v: k for k, v in variable.value_labels.items()}
            with suppress(ValueError):  # Dates and renamed levels do not spell their numbers.
                numbers = np.array([float(named.get(label, label)) for label in labels])
                plain = variable.kind == "number"
                self.values[node.text] = numbers[codes] if plain else Coded(codes, labels, numbers)

    def cases(self, fit: Fit) -> list[Case]:
        design = fit.design
        given = {text: self._numbers(fit, node) for text, node in design.inputs.items()}
        given |= {name: self._indicators(design, each) for name, each in design.factors.items()}
        return [{name: column[i] for name, column in given.items()} for i in range(self.count)]

    def _computable(self, node: Expression) -> bool:
        names = {Name.of(name).text for name in node.variables}
        return node.text in self.values or names <= self.values.keys()

    def _numbers(self, fit: Fit, node: Expression) -> Floats:
        if not self._computable(node):
            spread, shares = fit.spreads[node.text], self.rng.random(self.count)
            low, high = (0.0, 1.0) if np.isnan(spread.low) else (spread.low, spread.high)
            self.values[node.text] = low + (high - low) * (
                shares.round() if spread.two_valued else shares
            )
        return Scope(fit.design.learned, None, self.values).numbers(node)

    def _indicators(self, design: Design, factor: Factor) -> Floats:
        labels = factor.levels.labels
        if self._computable(factor.node) and factor.name not in self.labels:
            with suppress(SlopewiseError):  # A random number may fall in a level that no row has.
                codes = Scope(design.learned, None, self.values).codes(factor.node)
                return np.eye(len(labels))[codes]
        drawn = self.labels.setdefault(factor.name, [labels[i] for i in self._codes(len(labels))])
        indicators: Floats = 1.0 * (np.array(drawn)[:, None] == np.array(labels))
        return indicators
