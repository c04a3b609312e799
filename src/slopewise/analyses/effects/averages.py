"""Average marginal effects, with standard errors by the delta method."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slopewise.analyses.effects.gradients import average_gradients
from slopewise.core.estimates import Estimates
from slopewise.core.frozen import frozen
from slopewise.formula.design import Design, Factor
from slopewise.formula.syntax import Expression
from slopewise.inference.quantiles import median_and_mad
from slopewise.inference.units import Scaled


@frozen
class Variation:
    """What one row of the table is the effect of."""

    node: Expression
    factor: Factor | None = None
    level: int = 0
    """For a factor, the level that is compared with the first."""
    ends: tuple[float, float] | None = None
    """For a variable with two values, those values."""
    scale: float | None = None
    """For a slope in standard units, the size of one such unit."""
    category: int | None = None
    """Whose probability changes, if the outcome has several."""

    @property
    def term(self) -> str:
        if self.factor is None:
            return self.node.text
        return f"{self.node.text}[{self.factor.levels.labels[self.level]}]"

    @property
    def is_slope(self) -> bool:
        return self.factor is None and self.ends is None


@frozen
class MarginalEffects:
    changes: Sequence[Variation]
    estimates: Estimates
    entangled: Sequence[Expression]
    """Factors that share a variable with another predictor, and were changed apart from it."""


def average_effects(scaled: Scaled, level: float, most_levels: float = np.inf) -> MarginalEffects:
    """The effect of each variable, and of each level of factors that have at most `most_levels`."""
    fit, design = scaled.fit, scaled.fit.design
    predictors = [
        found
        for found in _predictors(design)
        if not isinstance(found, Factor) or len(found.levels) <= most_levels
    ]
    changes = [change for found in predictors for change in _changes(scaled, found)]
    key = ("marginal effects", len(predictors))
    if key not in scaled.cache:
        scaled.cache[key] = average_gradients(fit, predictors)
    if fit.categories:
        count = len(fit.categories.labels)
        changes = [replace(change, category=k) for change in changes for k in range(count)]
    units = np.array([change.scale or 1.0 for change in changes])
    averages = scaled.cache[key] * units[:, None] / scaled.response.scale
    gradients, basis = averages[:, :-1], fit.parameters
    values = np.where(basis.estimable(gradients), averages[:, -1], np.nan)
    estimates = basis.estimate(values, gradients, level)
    keys = {"term": [change.term for change in changes]}
    if fit.categories:
        keys["level"] = [fit.categories.labels[change.category or 0] for change in changes]
    return MarginalEffects(changes, estimates.keyed(keys), _entangled(design))


def _predictors(design: Design) -> list[Factor | Expression]:
    """The factors and numeric variables, in the order of the terms."""
    found: dict[str, Factor | Expression] = {}
    for term in design.terms:
        for node in term.predictors:
            if node.text in design.factors:
                found[node.text] = design.factors[node.text]
                continue
            found |= {n.text: n for n in design.inputs_of(node) if n.text not in found}
    return list(found.values())


def _entangled(design: Design) -> list[Expression]:
    nodes = [*(factor.node for factor in design.factors.values()), *design.inputs.values()]
    return [
        factor.node
        for factor in design.factors.values()
        if any(n is not factor.node and {*n.variables} & {*factor.node.variables} for n in nodes)
    ]


def _changes(scaled: Scaled, found: Factor | Expression) -> list[Variation]:
    if isinstance(found, Factor):
        return [Variation(found.node, found, level) for level in range(1, len(found.levels))]
    spread = scaled.fit.spreads[found.text]
    if spread.two_valued:
        return [Variation(found, ends=(spread.low, spread.high))]
    if not scaled.standardized or scaled.method == "y":
        return [Variation(found)]
    if scaled.method == "median_mad":
        unit = scaled.base_units.get(found.text)
        return [
            Variation(found, scale=unit.scale if unit else median_and_mad(scaled.fit, found)[1])
        ]
    return [Variation(found, scale=spread.sd * (2 if scaled.method == "two_sd" else 1))]
