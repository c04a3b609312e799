"""A fixed pseudo-random share of the rows, the same however the data are cut into chunks."""

from __future__ import annotations

from pathlib import PurePath
from zlib import crc32

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.groups import lots
from slopewise.core.rows import Rows
from slopewise.models.passes.fitted import FittedSlab


def row_lots(rows: Rows) -> Floats:
    part = crc32(PurePath(rows.chunk.part or "").name.encode(errors="replace"))
    return lots(rows.chunk.serials(rows.positions).astype(np.int64) + (part << 30))


def subset(fitted: FittedSlab, chosen: Ints) -> FittedSlab:
    """Some rows of a slab, encoded anew."""
    rows = fitted.slab.rows
    return fitted if len(chosen) == rows.size else _encoded(fitted, chosen, rows.frequencies)


def drawn_cases(fitted: FittedSlab, share: float) -> Ints:
    """The row of each of about `share` of a slab's cases."""
    slab = fitted.slab
    if slab.copies is None:
        return np.flatnonzero(row_lots(slab.rows) < share)
    repeats = np.ceil(slab.copies * min(share, 1) - row_lots(slab.rows))
    return np.arange(slab.size).repeat(repeats.astype(np.intp))


def one_by_one(fitted: FittedSlab, cases: Ints) -> FittedSlab:
    """A slab with a row for each of some cases, given by their rows."""
    return subset(fitted, cases) if fitted.slab.copies is None else _encoded(fitted, cases, None)


def thinned(fitted: FittedSlab, share: float) -> FittedSlab | None:
    """About `share` of a slab's cases, or None if that leaves none."""
    if share >= 1:
        return fitted
    cases = drawn_cases(fitted, share)
    return one_by_one(fitted, cases) if len(cases) else None


def _encoded(fitted: FittedSlab, chosen: Ints, frequencies: str | None) -> FittedSlab:
    slab = fitted.slab
    rows = Rows(slab.rows.chunk, slab.rows.positions[chosen], len(chosen), frequencies)
    return fitted.of(slab.layout.slab(rows))
