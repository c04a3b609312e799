"""The rows of a model, as a fold over encoded slabs."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.core.data import Summary
from slopewise.core.frozen import frozen
from slopewise.core.rows import SLAB_ROWS, Rows, Selection, Tally
from slopewise.core.threads import fold_in_threads
from slopewise.formula.design import Design
from slopewise.models.categories.contract import Categories
from slopewise.models.distribution import Distribution
from slopewise.models.passes.slabs import Layout, Slab

_SLAB_CELLS = 3 * 2**18
"""Shorter slabs would suit the cache, but threads would then queue for the GIL between columns."""
_FEWEST_ROWS = 1_024


@frozen
class Sample:
    selection: Selection
    layout: Layout
    distribution: Distribution
    slabs: tuple[Slab, ...] = ()
    """The slabs themselves, where `held` has kept them."""
    categories: Categories | None = None
    """The likelihood of an outcome with several categories, which `distribution` cannot give."""

    def fold(
        self,
        summarise: Callable[[Slab], Summary],
        merge: Callable[[Summary, Summary], Summary],
        *,
        lean: bool = False,
        rows: int = 0,
    ) -> Summary:
        """Summarise each slab and merge earlier with later. Neither may hold the source.

        A `lean` pass promises to make no array of all the columns, so its slabs can be longer.
        """
        if self.slabs:
            with np.errstate(all="ignore"):
                return fold_in_threads(self.slabs, summarise, merge)
        return self.counted_fold(summarise, merge, lean=lean, rows=rows)[0]

    def counted_fold(
        self,
        summarise: Callable[[Slab], Summary],
        merge: Callable[[Summary, Summary], Summary],
        *,
        lean: bool = False,
        rows: int = 0,
        guarded: Collection[str] = (),
    ) -> tuple[Summary, Tally]:
        visit = partial(_encoded, self.layout, summarise)
        return self.selection.fold(visit, merge, rows or self.slab_rows(lean), guarded)

    def slab_rows(self, lean: bool, light: bool = False) -> int:
        """A `light` pass makes few arrays of single values, so the cache has room for more rows."""
        width = len(self.layout.design.columns)
        written = len(self.layout.dense) if lean else width
        if self.categories:
            written = self.categories.size * (1 if lean else len(self.categories.labels) - 1)
        most = min(SLAB_ROWS * (2 if light else 1), max(_FEWEST_ROWS, _SLAB_CELLS // (written + 1)))
        # Merging costs width², so a slab must have enough rows to be worth it.
        return max(most, 4 * width**2 // (written + 1), 16 * width) if lean else most

    def with_design(self, design: Design) -> Sample:
        layout = Layout.of(design, self.layout.weights, self.layout.mean_weight)
        return replace(self, layout=layout, slabs=())

    def held(self) -> Sample:
        """The same rows with their slabs kept in memory, for many passes over a small sample."""
        if self.selection.source.remote:
            return self
        return replace(self, slabs=self.fold(lambda slab: (slab,), tuple.__add__))


def _encoded(layout: Layout, summarise: Callable[[Slab], Summary], rows: Rows) -> Summary:
    return summarise(layout.slab(rows))
