"""The rows of a model, as a fold over encoded blocks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from slopewise.core.data import Summary
from slopewise.core.rows import BLOCK_ROWS, Rows, Selection, Tally
from slopewise.fit.blocks import Block, Layout

_BLOCK_CELLS = 1_700_000
"""Shorter blocks would suit the cache, but threads would then queue for the GIL between columns."""
_FEWEST_ROWS = 1_024


@dataclass(frozen=True)
class Sample:
    selection: Selection
    layout: Layout
    blocks: tuple[Block, ...] = ()
    """The blocks themselves, where `held` has kept them."""

    def fold(
        self,
        summarise: Callable[[Block], Summary],
        merge: Callable[[Summary, Summary], Summary],
        *,
        lean: bool = False,
    ) -> Summary:
        """Summarise each block and merge earlier with later. Neither may hold the source.

        A `lean` pass promises to make no array of all the columns, so its blocks can be longer.
        """
        if self.blocks:
            with np.errstate(all="ignore"):
                return reduce(merge, map(summarise, self.blocks))
        return self.counted_fold(summarise, merge, lean=lean)[0]

    def counted_fold(
        self,
        summarise: Callable[[Block], Summary],
        merge: Callable[[Summary, Summary], Summary],
        *,
        lean: bool = False,
        rows: int = 0,
    ) -> tuple[Summary, Tally]:
        width = len(self.layout.design.columns)
        written = len(self.layout.dense) if lean else width
        most = min(BLOCK_ROWS, max(_FEWEST_ROWS, _BLOCK_CELLS // (written + 1)))
        if lean:
            # Merging costs width², so a block must have enough rows to be worth it.
            most = max(most, 4 * width**2 // (written + 1), 16 * width)
        return self.selection.fold(partial(_encoded, self.layout, summarise), merge, rows or most)

    def held(self) -> Sample:
        """The same rows with their blocks kept in memory, for many passes over a small sample."""
        if self.selection.source.remote:
            return self
        return replace(self, blocks=self.fold(lambda block: (block,), tuple.__add__))


def _encoded(layout: Layout, summarise: Callable[[Block], Summary], rows: Rows) -> Summary:
    return summarise(layout.block(rows))
