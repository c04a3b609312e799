"""A fixed pseudo-random share of the rows, the same however the data are cut into chunks."""

from __future__ import annotations

from pathlib import PurePath
from zlib import crc32

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.lots import lots
from slopewise.core.rows import Rows
from slopewise.fit.fit import FittedBlock


def in_chunk(rows: Rows) -> Ints:
    """Where each row stands in its chunk."""
    index = rows.index
    return np.arange(index.start, index.stop) if isinstance(index, slice) else index


def row_lots(rows: Rows) -> Floats:
    part = crc32(PurePath(rows.chunk.part or "").name.encode(errors="replace"))
    return lots(in_chunk(rows).astype(np.int64) + (rows.chunk.start + (part << 30)))


def subset(fitted: FittedBlock, chosen: Ints) -> FittedBlock:
    """Some rows of a block, encoded anew."""
    rows = fitted.block.rows
    return fitted if len(chosen) == rows.size else _encoded(fitted, chosen, rows.frequencies)


def drawn_cases(fitted: FittedBlock, share: float) -> Ints:
    """The row of each of about `share` of a block's cases."""
    block = fitted.block
    if block.copies is None:
        return np.flatnonzero(row_lots(block.rows) < share)
    repeats = np.ceil(block.copies * min(share, 1) - row_lots(block.rows))
    return np.arange(block.size).repeat(repeats.astype(np.intp))


def one_by_one(fitted: FittedBlock, cases: Ints) -> FittedBlock:
    """A block with a row for each of some cases, given by their rows."""
    return subset(fitted, cases) if fitted.block.copies is None else _encoded(fitted, cases, None)


def thinned(fitted: FittedBlock, share: float) -> FittedBlock | None:
    """About `share` of a block's cases, or None if that leaves none."""
    if share >= 1:
        return fitted
    cases = drawn_cases(fitted, share)
    return one_by_one(fitted, cases) if len(cases) else None


def _encoded(fitted: FittedBlock, chosen: Ints, frequencies: str | None) -> FittedBlock:
    block = fitted.block
    rows = Rows(block.rows.chunk, in_chunk(block.rows)[chosen], len(chosen), frequencies)
    return FittedBlock(block.layout.block(rows), fitted.family, fitted.solution)
