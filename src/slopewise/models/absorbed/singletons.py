"""Rows that are alone in an absorbed group, which its effect would fit exactly."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.errors import SlopewiseError, listed
from slopewise.core.rows import Rows, Selection
from slopewise.formula.learned.groupings import Grouping, cases_in


def without_singletons(selection: Selection, groupings: Sequence[Grouping]) -> Selection:
    """Dropping one can leave another alone, so several factors need their codes in memory."""
    counts = cases_in(groupings, selection)
    if all((each > 1).all() for each in counts):
        return selection
    if len(groupings) > 1:
        parts = selection.fold(partial(coded_rows, groupings), list.__add__)[0]
        codes, cases = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
        while any((each == 1).any() for each in counts):
            lone = ((each == 1).take(own) for each, own in zip(counts, codes, strict=True))
            dropped = np.flatnonzero(reduce(np.logical_or, lone))
            for each, own in zip(counts, codes, strict=True):
                np.subtract.at(each, own[dropped], cases[dropped])
            cases[dropped] = 0
    alive = [each > 1 for each in counts]
    if not alive[0].any():
        raise SlopewiseError(
            f"Every row is alone in its group of {listed(each.name for each in groupings)}, so "
            "nothing can be compared within one. After the bar, name columns of groups: "
            "slopewise fits no instrumental variables."
        )
    thinned = [
        (each, np.append(~kept, True))
        for each, kept in zip(groupings, alive, strict=True)
        if not kept.all()
    ]
    return replace(selection, screen=replace(selection.screen, alone=partial(_in_any, thinned)))


def coded_rows(groupings: Sequence[Grouping], rows: Rows) -> list[tuple[Ints, Floats]]:
    cases = np.ones(rows.size) if (copies := rows.copies) is None else copies
    return [(np.array([each.codes(rows) for each in groupings]), cases)]


def _in_any(emptied: Sequence[tuple[Grouping, Flags]], rows: Rows) -> Flags:
    """The last flag of each grouping is for rows in none of its groups."""
    found: Flags = reduce(np.logical_or, (flags.take(each.codes(rows)) for each, flags in emptied))
    return found
