"""Whether each predictor of a mixed model varies within its groups or between them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from slopewise.core.arrays import Flags, Floats
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.groups import SumsByCode
from slopewise.core.moments import Spread
from slopewise.formula.design import Factor
from slopewise.formula.syntax import Expression
from slopewise.models.fit import Fit
from slopewise.models.passes.slabs import Slab

_NEGLIGIBLE = 1e-10


def by_level(fit: Fit) -> tuple[list[Spread], Flags]:
    """Each base's mean with its SD at its own level, and which columns lie between groups."""
    fit.require("variances")
    fit.require("outcome units")
    design = fit.design
    if len(design.groupings) > 1:
        raise SlopewiseError("The method 'level' needs two levels, and so one grouping factor.")
    [grouping], bases, factors = design.groupings.values(), design.powers.bases, design.factors
    centred = [(node, fit.spreads[text].mean) for text, node in bases.items()]
    visit = partial(_sums, centred, list(factors.values()))
    # The rows as they are decide the level, since within() takes out a plain mean.
    plain, weighted = np.split(fit.rows("its levels").fold(visit, SumsByCode.merge).totals(), 2)
    (within, among, _), (squares, _, means) = _split(plain), _split(weighted)
    upper = dict(zip([*bases, *factors], within <= _NEGLIGIBLE * among, strict=True))
    spreads = []
    for j, text in enumerate(bases):
        if not (upper[text] or among[j] <= _NEGLIGIBLE * within[j]):
            raise SlopewiseError(
                f"{quoted(text)} varies both within and between the groups of "
                f"{quoted(grouping.name)}, so it has no one level. Split it into "
                f"within({text}, {grouping.name}) + between({text}, {grouping.name})."
            )
        if upper[text]:
            # Each group counts by the mean weight of its rows.
            weights, groups = weighted[0] / plain[0], len(grouping)
            deviations = means[j] - np.average(means[j], weights=weights)
            sd = math.sqrt(np.average(deviations**2, weights=weights) * groups / (groups - 1))
        else:
            sd = math.sqrt(squares[j] / weighted[0].sum() * fit.n / (fit.n - 1))
        if not sd > 0:
            raise SlopewiseError(f"{quoted(text)} does not vary, so it has no standard units.")
        spreads.append(Spread(fit.spreads[text].mean, sd))
    parts = (
        [
            *(line.node.text for line in design.powers.of(c.numbers)),
            *(k.factor.name for k in c.contrasts),
        ]
        for c in design.columns
    )
    return spreads, np.array([bool(own) and all(map(upper.get, own)) for own in parts])


def _split(sums: Floats) -> tuple[Floats, Floats, Floats]:
    """Each variable's squares within groups and among them, and its mean in each."""
    counts, (totals, squares) = sums[0], sums[1:].reshape(2, -1, sums.shape[1])
    means = totals / counts
    among = (means - (totals.sum(axis=1) / counts.sum())[:, None]) ** 2 @ counts
    return (squares - totals * means).sum(axis=1), among, means


def _sums(
    centred: Sequence[tuple[Expression, float]], factors: Sequence[Factor], slab: Slab
) -> SumsByCode:
    scope, [grouping] = slab.scope, slab.layout.design.groupings.values()
    own = [
        *(scope.numbers(node) - mean for node, mean in centred),
        *(scope.codes(f.node) for f in factors),
    ]
    values = np.array(own, float).reshape(-1, slab.size)
    matrix = np.vstack([np.ones(slab.size), values, values**2])
    both = np.vstack(
        [matrix if slab.copies is None else matrix * slab.copies, slab.weighted(matrix)]
    )
    return SumsByCode.of(scope.groups(grouping), both, len(grouping))
