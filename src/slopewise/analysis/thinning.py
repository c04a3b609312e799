"""A fixed pseudo-random share of the rows, the same however the data are cut into chunks."""

from __future__ import annotations

from pathlib import PurePath
from zlib import crc32

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.rows import Rows
from slopewise.fit.fit import FittedBlock


def in_chunk(rows: Rows) -> Ints:
    """Where each row stands in its chunk."""
    index = rows.index
    return np.arange(index.start, index.stop) if isinstance(index, slice) else index


def lots(keys: Ints) -> Floats:
    """A number from 0 to 1 for each 64-bit key, with no pattern that data could share."""
    mixed = keys.view(np.uint64) + np.uint64(1)
    for _ in range(3):
        mixed ^= mixed >> np.uint64(32)
        mixed *= np.uint64(0x9E3779B97F4A7C15)
    return (mixed >> np.uint64(11)).view(np.int64) / 2.0**53


def row_lots(rows: Rows) -> Floats:
    part = crc32(PurePath(rows.chunk.part or "").name.encode(errors="replace"))
    return lots(in_chunk(rows).astype(np.int64) + (rows.chunk.start + (part << 30)))


def subset(fitted: FittedBlock, chosen: Ints) -> FittedBlock:
    """Some rows of a block, encoded anew."""
    block = fitted.block
    if len(chosen) == block.size:
        return fitted
    rows = Rows(block.rows.chunk, in_chunk(block.rows)[chosen], len(chosen))
    return FittedBlock(block.layout.block(rows), fitted.family, fitted.solution)


def thinned(fitted: FittedBlock, share: float) -> FittedBlock | None:
    """About `share` of a block's rows, or None if that leaves none."""
    if share >= 1:
        return fitted
    chosen = np.flatnonzero(row_lots(fitted.block.rows) < share)
    return subset(fitted, chosen) if len(chosen) else None
