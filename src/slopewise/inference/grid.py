"""The design's row for an imagined case. Means, slopes and sentences are all built from these."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.formula.design import Column, Design, Factor
from slopewise.formula.evaluate import Scope
from slopewise.formula.functions import CATEGORICAL
from slopewise.formula.powers import as_line
from slopewise.formula.syntax import Expression, bare, is_call
from slopewise.inference.quantiles import percentiles
from slopewise.models.fit import Fit

Case: TypeAlias = Mapping[str, Any]
"""By text: a number for a numeric expression, and weights over its levels for a factor.

Other inputs and ratios stay at their means, and other factors have equal weight on every level.
"""


def complex_step(function: Callable[[Any], Any], at: Floats, step: float = 1e-30) -> Floats:
    """An exact derivative: the imaginary part of f(x + ih) is h·f'(x), with nothing to cancel."""
    slopes: Floats = function(at + 1j * step).imag / step
    return slopes


def at_level(factor: Factor, level: int) -> Floats:
    return np.eye(1, len(factor.levels), level).ravel()


def design_rows(
    fit: Fit,
    cases: Sequence[Case],
    slope_of: Expression | None = None,
    columns: Sequence[Column] = (),
) -> Floats:
    """A row for each case, of the design's columns and then the offset.

    With `slope_of`, the rows are exact derivatives with respect to that expression. Other
    `columns`, such as those of a random term, may be asked for in place of the design's.
    """
    design = fit.design
    if columns:
        factors = {c.factor.name: c.factor for column in columns for c in column.contrasts}
        design = replace(design, columns=tuple(columns), factors=factors, offsets=())
    given: dict[str, Any] = {
        text: np.array([case.get(text, fit.spreads[text].mean) for case in cases], float)
        for text in design.inputs
    }
    inner = {node.text: node for outer in design.numbers.values() for node in outer.walk()}
    with np.errstate(all="ignore"):
        for text in {text for case in cases for text in case if text in inner} - {
            *given,
            *design.factors,
        }:
            usual = Scope(design.learned, None, given).numbers(inner[text])
            given[text] = np.array([c.get(text, u) for c, u in zip(cases, usual, strict=True)])
        for base in design.composites.values():
            _hold_at_mean(fit, base, cases, slope_of, given)
        if slope_of is None:
            return _rows(design, cases, given)
        usual = Scope(design.learned, None, given).numbers(slope_of)
        return complex_step(lambda x: _rows(design, cases, given | {slope_of.text: x}), usual)


def _rows(design: Design, cases: Sequence[Case], given: Mapping[str, Any]) -> Floats:
    scope = Scope(design.learned, None, given)
    mixes = {name: _mixes(factor, cases, design, scope) for name, factor in design.factors.items()}
    kind = complex if any(map(np.iscomplexobj, given.values())) else float
    rows = np.ones((len(design.columns) + 1, len(cases)), kind)
    for column, row in zip(design.columns, rows, strict=False):
        for node in column.numbers:
            row *= scope.numbers(node)
        for contrast in column.contrasts:
            row *= mixes[contrast.factor.name] @ contrast.weights
    rows[-1] = sum(scope.numbers(node) for node in design.offsets)
    return rows.T


def _hold_at_mean(
    fit: Fit,
    base: Expression,
    cases: Sequence[Case],
    slope_of: Expression | None,
    given: dict[str, Any],
) -> None:
    """Put a ratio at its own mean, as centring does, in each case that sets no part of it."""
    learned, parts = fit.design.learned, {node.text for node in base.walk()}
    line = as_line(base, Scope(learned, None))
    if slope_of is None or slope_of.text not in {node.text for node in line.node.walk()} - {
        line.node.text
    }:
        free = [parts.isdisjoint(case) for case in cases]
        usual = Scope(learned, None, given).numbers(line.node)
        given[line.node.text] = np.where(free, line.solve(fit.spreads[base.text].mean), usual)
        if base.text in given and base is not line.node:
            given[base.text] = np.where(free, fit.spreads[base.text].mean, given[base.text])


def _mixes(factor: Factor, cases: Sequence[Case], design: Design, scope: Scope) -> Floats:
    size = len(factor.levels)
    mixes = np.full((len(cases), size), 1 / size)
    if follows_inputs(factor, design):
        mixes = np.eye(size)[scope.codes(factor.node)]
    for mix, case in zip(mixes, cases, strict=True):
        if factor.name in case:
            mix[:] = case[factor.name]
    return mixes


def follows_inputs(factor: Factor, design: Design) -> bool:
    """Whether numbers in the model decide a factor, as `x` decides `I(x > 5)`."""
    node = bare(factor.node)
    computed = bool(node.children) and not is_call(node, *CATEGORICAL)
    return computed and all(found.text in design.inputs for found in design.inputs_of(node))


def typical_values(fit: Fit, node: Expression) -> tuple[str, list[float]]:
    """Values of an input or base at which to probe, all inside the data, and how they were chosen.

    They are "both" values of a two-valued variable, the mean and one "sd" on each side, or else
    the 16th, 50th and 84th "percentiles".
    """
    spread = fit.spreads[node.text]
    if spread.two_valued:
        return "both", [spread.low, spread.high]
    values = spread.mean + spread.sd * np.array([-1, 0, 1])
    if not spread.excludes(values).any():
        return "sd", values.tolist()
    return "percentiles", list(dict.fromkeys(percentiles(fit, node, [16, 50, 84])))
