"""Whether one model lies inside another, judged from their designs with no rows."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from slopewise.analysis.grid import design_rows
from slopewise.core.arrays import Floats
from slopewise.core.data import Coded, Values
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import row_norms
from slopewise.core.rows import as_floats
from slopewise.fit.fit import Fit
from slopewise.fit.solve import solve
from slopewise.formula.design import Column, Design, Factor
from slopewise.formula.evaluate import Scope
from slopewise.formula.functions import CATEGORICAL
from slopewise.formula.syntax import Name, bare, is_call


@dataclass(frozen=True)
class Nesting:
    """The smaller model is the larger one with the coefficients `embedding · b + shift`."""

    smaller: Fit
    larger: Fit
    embedding: Floats
    shift: Floats

    def restrictions(self) -> tuple[Floats, Floats]:
        """Independent `rows` and `plus`, where `rows · b + plus = 0` gives the smaller model."""
        rows = self.larger.compressed
        whitened = (rows[:, :-1] @ solve(rows).inverse).T @ rows[:, :-1]
        inside = whitened @ self.embedding[:, self.smaller.solution.kept]
        outside = np.linalg.qr(inside, mode="complete").Q[:, inside.shape[1] :].T @ whitened
        return outside, -outside @ self.shift


def nesting(smaller: Fit, larger: Fit) -> Nesting | None:
    """Every prediction that `smaller` could make, `larger` must be able to make too."""
    small, large = smaller.design, larger.design
    if smaller.solution.rank > larger.solution.rank:
        return None
    if not set(small.predictor_variables) <= set(large.predictor_variables):
        return None
    places = {column_key(column): j for j, column in enumerate(large.columns)}
    found = [places.get(column_key(column), -1) for column in small.columns]
    if -1 not in found and _offsets(small) == _offsets(large):
        return Nesting(
            smaller, larger, np.eye(len(large.columns))[:, found], np.zeros(len(large.columns))
        )
    # Other spellings, such as poly(x, 2) around x, show in the designs' rows for random cases.
    wanted, available = _random_rows([smaller, larger])
    wanted[:, -1] -= available[:, -1]
    sizes = row_norms(available.T)[:-1]
    sizes[sizes == 0] = 1
    scaled = available[:, :-1] / sizes
    weights = np.linalg.lstsq(scaled, wanted)[0]
    slack = 1e-7 * row_norms((wanted - wanted.mean(axis=0)).T) + 1e-12 * row_norms(wanted.T)
    if not (row_norms((wanted - scaled @ weights).T) <= slack).all():
        return None
    weights /= sizes[:, None]
    return Nesting(smaller, larger, weights[:, :-1], weights[:, -1])


def column_key(column: Column) -> object:
    """The same for two columns that hold the same numbers for any row."""
    contrasts = frozenset(
        (
            c.factor.name,
            frozenset((c.factor.levels.labels[i], weights[i]) for i in weights.nonzero()[0]),
        )
        for c in column.contrasts
        for weights in [c.weights]
    )
    return tuple(sorted(node.text for node in column.numbers)), contrasts


def _offsets(design: Design) -> set[str]:
    return {node.text for node in design.offsets}


def _random_rows(fits: Sequence[Fit]) -> list[Floats]:
    """Each design's columns and offset, for the same imagined cases."""
    rng = np.random.default_rng(0)
    count = 100 + 10 * sum(len(fit.design.columns) for fit in fits)
    values: dict[str, Values] = {}
    for fit in fits:
        for factor in fit.design.factors.values():
            with suppress(ValueError, KeyError):
                values |= _drawn_levels(factor, fit.design, rng.permutation(count))
    for fit in fits:
        for text in fit.design.inputs.keys() - values.keys():
            spread = fit.spreads[text]
            low, high = (0.0, 1.0) if np.isnan(spread.low) else (spread.low, spread.high)
            shares = rng.random(count)
            values[text] = low + (high - low) * (shares.round() if spread.two_valued else shares)
    mixes: dict[str, dict[str, Floats]] = {}
    tables = []
    for fit in fits:
        given: dict[str, Any] = {}
        scope = Scope(fit.design.learned, None, values)
        for text, node in fit.design.inputs.items():
            inner = node.children[0].text if is_call(node, "as.numeric") else None
            known = (
                Scope(fit.design.learned, None, {inner: values[inner]}) if inner in values else None
            )
            given[text] = known.numbers(node) if known else as_floats(values[text])
        for name, factor in fit.design.factors.items():
            given[name] = _level_weights(factor, scope, values, mixes, rng, count)
        cases = [{name: column[i] for name, column in given.items()} for i in range(count)]
        tables.append(design_rows(fit, cases))
    defined = np.isfinite(np.hstack(tables)).all(axis=1)
    return [table[defined] for table in tables]


def _drawn_levels(factor: Factor, design: Design, order: Any) -> dict[str, Values]:
    """Values of the column behind a factor, so that `x` and `factor(x)` agree in each case."""
    node = bare(factor.node)
    while is_call(node, *CATEGORICAL):
        node = bare(node.children[0])
    if not isinstance(node, Name):
        return {}
    variable, labels = design.learned.variables[node.name], factor.levels.labels
    codes = order % len(labels)
    if variable.kind == "text":
        return {node.text: Coded(codes, labels)}
    words = {"FALSE": 0.0, "TRUE": 1.0} | {word: n for n, word in variable.value_labels.items()}
    numbers = np.array([words[label] if label in words else float(label) for label in labels])
    return {
        node.text: numbers[codes] if variable.kind == "number" else Coded(codes, labels, numbers)
    }


def _level_weights(
    factor: Factor,
    scope: Scope,
    values: dict[str, Values],
    mixes: dict[str, dict[str, Floats]],
    rng: np.random.Generator,
    count: int,
) -> Floats:
    """A factor's level in each case, computed from its columns where they were drawn."""
    labels = factor.levels.labels
    if all(Name.of(name).text in values for name in factor.node.variables):
        with suppress(SlopewiseError):
            return np.eye(len(labels))[scope.codes(factor.node)]
    drawn = np.eye(len(labels))[rng.permutation(count) % len(labels)]
    by_level = mixes.setdefault(factor.name, dict(zip(labels, drawn.T, strict=True)))
    return np.column_stack([by_level[label] for label in labels])
