"""Sets of absorbed groups that share no row, and whose effects therefore cannot be compared."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from slopewise.core.arrays import Ints
from slopewise.core.rows import Selection
from slopewise.formula.learned.groupings import Grouping
from slopewise.models.absorbed.singletons import coded_rows


def linked_sets(rows: Selection, groupings: Sequence[Grouping]) -> list[Ints]:
    """For each factor, the set that each of its groups is in."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    starts = np.cumsum([0, *map(len, groupings)])
    parts = rows.fold(partial(coded_rows, groupings), list.__add__)[0]
    codes = np.hstack([own for own, _ in parts]) + starts[:-1, None]
    links = np.tile(codes[0], len(codes) - 1), codes[1:].ravel()
    graph = coo_array((np.ones(len(links[0]), bool), links), (starts[-1], starts[-1]))
    return np.split(connected_components(graph, directed=False)[1].astype(np.intp), starts[1:-1])
