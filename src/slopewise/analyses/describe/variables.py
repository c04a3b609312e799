"""The means, SDs and correlations of a model's numeric variables, over the rows fitted."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import row_norms
from slopewise.core.frozen import frozen
from slopewise.core.moments import Moments, Spread
from slopewise.core.tails import t_p_values
from slopewise.formula.syntax import Component, Expression
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab

MOST_CORRELATED = 12


@frozen
class Descriptives:
    nodes: Sequence[Expression]
    """The outcome, unless it is a pair of counts or has categories, and then the predictors."""
    spreads: Sequence[Spread]
    r: Floats | None
    """None if the variables are too many, or the summaries do not say."""
    p_values: Floats | None
    """Only for independent rows of equal weight."""


def describe(fit: Fit) -> Descriptives:
    design = fit.design
    bases = {t: n for t, n in design.powers.bases.items() if not isinstance(n, Component)}
    numbers = list({**design.inputs, **bases}.values())
    nodes = numbers if design.outcome.counted or fit.categories else [design.outcome.node, *numbers]
    spreads = [fit.spreads[node.text] for node in nodes]
    if fit.moments is None or not 1 < len(nodes) <= MOST_CORRELATED:
        return Descriptives(nodes, spreads, None, None)
    root = np.roll(_root(fit, numbers), 1, axis=1)[:, -len(nodes) :]
    with np.errstate(all="ignore"):
        root = root / np.where([spread.sd > 0 for spread in spreads], row_norms(root.T), np.nan)
        r = np.clip(root.T @ root, -1, 1)
        p_values = t_p_values(r * np.sqrt((fit.n - 2) / (1 - r * r)), fit.n - 2)
    plain = not (fit.weighted or fit.clusters or fit.trials) and fit.n > 2
    return Descriptives(nodes, spreads, r, p_values if plain else None)


def _root(fit: Fit, numbers: Sequence[Expression]) -> Floats:
    """A root of the cross-products of the numbers and then the outcome. It seldom needs a pass."""
    design = fit.design
    alone = {
        column.numbers[0].text: place
        for place, column in enumerate(design.columns[design.intercept :])
        if len(column.numbers) == 1 and not column.contrasts
    }
    if fit.moments and not design.offsets and all(node.text in alone for node in numbers):
        return fit.moments.root[:, [*(alone[node.text] for node in numbers), -1]]
    return fit.fold(partial(_moments, numbers), Moments.merge, "correlations").root


def _moments(numbers: Sequence[Expression], fitted: FittedSlab) -> Moments:
    slab = fitted.slab
    return Moments.of(np.array([*map(slab.scope.numbers, numbers), slab.y]), slab.weights)
