"""Rows that are alone in an absorbed group, which its effect would fit exactly."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.errors import SlopewiseError, listed
from slopewise.core.rows import Rows, Selection
from slopewise.formula.learned.groupings import Grouping, cases_in


def without_singletons(selection: Selection, groupings: Sequence[Grouping]) -> Selection:
    """Dropping one can leave another alone, so several factors need their codes in memory."""
    alive = [counts > 1 for counts in cases_in(groupings, selection)]
    if all(each.all() for each in alive):
        return selection
    if len(groupings) > 1:
        parts = selection.fold(partial(coded_rows, groupings), list.__add__)[0]
        codes, cases = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
        while not (kept := np.all([a[c] for a, c in zip(alive, codes, strict=True)], axis=0)).all():
            codes, cases = codes[:, kept], cases[kept]
            alive = [np.bincount(c, cases, len(a)) > 1 for a, c in zip(alive, codes, strict=True)]
    if not alive[0].any():
        raise SlopewiseError(
            f"Every row is alone in its group of {listed(each.name for each in groupings)}, so "
            "nothing can be compared within one. After the bar, name columns of groups: "
            "slopewise fits no instrumental variables."
        )
    left = [each.among(kept) for each, kept in zip(groupings, alive, strict=True)]
    return replace(selection, screen=replace(selection.screen, alone=partial(_outside, left)))


def coded_rows(groupings: Sequence[Grouping], rows: Rows) -> list[tuple[Ints, Floats]]:
    cases = np.ones(rows.size) if (copies := rows.copies) is None else copies
    return [(np.array([each.codes(rows) for each in groupings]), cases)]


def _outside(groupings: Sequence[Grouping], rows: Rows) -> Flags:
    outside: Flags = np.any([each.codes(rows) < 0 for each in groupings], axis=0)
    return outside
