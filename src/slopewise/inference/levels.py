"""Whether each predictor of a mixed model varies within its groups or between them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from slopewise.core.arrays import Flags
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
    counts, *sums = fit.rows("its levels").fold(visit, SumsByCode.merge).totals()
    totals, squares = np.reshape(sums, (2, -1, len(counts)))
    within, means = (squares - totals**2 / counts).sum(axis=1), totals / counts
    among = (means - (totals.sum(axis=1) / counts.sum())[:, None]) ** 2 @ counts
    upper = dict(zip([*bases, *factors], within <= _NEGLIGIBLE * among, strict=True))
    spreads = []
    for j, text in enumerate(bases):
        if not (upper[text] or among[j] <= _NEGLIGIBLE * within[j]):
            raise SlopewiseError(
                f"{quoted(text)} varies both within and between the groups of "
                f"{quoted(grouping.name)}, so it has no one level. Split it into "
                f"within({text}, {grouping.name}) + between({text}, {grouping.name})."
            )
        sd = float(means[j].std(ddof=1)) if upper[text] else math.sqrt(within[j] / (fit.n - 1))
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
    return SumsByCode.of(
        scope.groups(grouping),
        matrix if slab.copies is None else matrix * slab.copies,
        len(grouping),
    )
