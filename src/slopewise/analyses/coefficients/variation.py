"""Which columns of the design vary inside a model's groups."""

from __future__ import annotations

from functools import partial

import numpy as np

from slopewise.core.arrays import Flags
from slopewise.core.groups import SumsByCode
from slopewise.formula.learned.groupings import Grouping
from slopewise.models.fit import Fit
from slopewise.models.passes.slabs import Slab

_NEGLIGIBLE = 1e-9


def varies_within(fit: Fit, grouping: Grouping) -> Flags:
    sample = fit.rows("its groups")
    counts, *sums = sample.fold(partial(_sums, grouping.name), SumsByCode.merge).totals()
    totals, squares = np.reshape(sums, (2, -1, len(counts)))
    within = (squares - totals**2 / counts).sum(axis=1)
    varies: Flags = within > _NEGLIGIBLE * squares.sum(axis=1)
    return varies


def _sums(name: str, slab: Slab) -> SumsByCode:
    grouping = slab.layout.design.groupings[name]
    values = np.vstack([np.ones(slab.size), slab.x, slab.x**2])
    return SumsByCode.of(slab.scope.groups(grouping), values, len(grouping))
