"""A column of the data that is a path's variable times another would pass for a covariate."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from slopewise.analyses.mediation.arrows import Arrow
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.moments import Moments
from slopewise.models.passes.slabs import Slab
from slopewise.models.solving.solve import solve

_ROWS_A_SLAB = 2_000
_NOTHING_LEFT = 1e-4
"""Of a product's sum of squares. It allows for a column that was rounded when it was saved."""


def refuse_ready_made_products(arrow: Arrow) -> None:
    """The product may be of centred or standardised variables, which span the same columns."""
    columns = arrow.fit.design.columns
    others = [j for j, each in enumerate(columns) if each.variables and j not in arrow.columns]
    numbers = [j for j in others if not columns[j].contrasts]
    if len(others) < 2 or not numbers or arrow.fit.df_residual < 3:
        return
    pairs = [(a, b) for a in arrow.columns if len(set(columns[a].variables)) == 1 for b in others]
    sample = arrow.fit.rows("mediation")
    root = sample.fold(partial(_with_products, pairs), Moments.merge).root
    for product, (a, b) in enumerate(pairs, len(columns)):
        own, rest = [*arrow.columns, b], [j for j in numbers if j != b]
        before = solve(root[:, [*own, product]]).rss
        if before <= 1e-12 * (root[:, product] @ root[:, product]):
            continue
        if solve(root[:, [*own, *rest, product]]).rss <= _NOTHING_LEFT * before:
            found = min(rest, key=lambda j: solve(root[:, [*own, j, product]]).rss)
            raise SlopewiseError(
                f"{quoted(columns[found].name)} is the product of {quoted(columns[a].name)} and "
                f"{quoted(columns[b].name)}, so it cannot be held constant as a covariate. Leave "
                "it out, and write the product in the formula with *."
            )


def _with_products(pairs: Sequence[tuple[int, int]], slab: Slab) -> Moments:
    x = slab.x[:, :: max(1, slab.size // _ROWS_A_SLAB)]
    return Moments.of(np.vstack([x, *(x[a] * x[b] for a, b in pairs)]))
