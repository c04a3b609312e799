"""A sample's rows as the solver takes them, and the fits that can be made of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.core.moments import Moments, triangular
from slopewise.formula.design import RandomPart
from slopewise.formula.encode import encode
from slopewise.formula.learn import require_defined
from slopewise.models.distribution import Distribution
from slopewise.models.mixed import solver
from slopewise.models.passes.effects import GroupEffects
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab

_HELD_CELLS = 20_000_000


@frozen
class Problem:
    rows: solver.MixedRows
    distribution: Distribution
    reml: bool

    @classmethod
    def of(
        cls,
        sample: Sample,
        parts: Sequence[RandomPart],
        compressed: Floats,
        size: int,
        reml: bool,
        moments: Moments,
        known: GroupEffects | None = None,
    ) -> Problem:
        """Effects that are `known` act as an offset."""
        terms = [solver.RandomTerm(p.grouping.name, len(p.grouping), len(p.columns)) for p in parts]
        width = len(compressed) + sum(term.width for term in terms)
        # Laplace's method goes over the rows some thirty times, and a linear fit twice.
        hold = not (sample.distribution.link.straight or sample.selection.source.remote)
        fold = partial(_fold, sample, partial(_for_solver, parts, known))
        rows = solver.MixedRows.of(
            fold,
            terms,
            compressed,
            hold=hold and size * width <= _HELD_CELLS,
            surveyed=_surveyed(sample, parts, moments),
        )
        return cls(rows, sample.distribution, reml)

    def solved(
        self, values: Floats, constant: float = 0.0, start: solver.MixedEstimates | None = None
    ) -> solver.MixedEstimates:
        if self.distribution.link.straight:
            return solver.fit_linear(solver.MixedSummary.of(self.rows), reml=self.reml, start=start)
        return solver.fit_laplace(self.rows, self.distribution, values, constant, start=start)

    def refitter(self, start: solver.MixedEstimates) -> Callable[..., solver.MixedEstimates]:
        """It takes the `copies` of each outermost group."""
        if self.distribution.link.straight:
            summary = solver.MixedSummary.of(self.rows, by_group=True)
            return partial(solver.fit_linear, summary, reml=self.reml, start=start, quick=True)
        return partial(
            solver.fit_laplace,
            self.rows,
            self.distribution,
            start.basis.values,
            start=start,
            quick=True,
        )

    def changes(self, fit: solver.MixedEstimates) -> Floats:
        if self.distribution.link.straight:
            summary = solver.MixedSummary.of(self.rows, by_group=True)
        else:
            summary = solver.linearised(self.rows, self.distribution, fit)
        return -solver.group_influence(summary, fit).changes


def _surveyed(
    sample: Sample, parts: Sequence[RandomPart], moments: Moments
) -> dict[str, Moments] | None:
    """Where the random columns are fixed ones too, the fit's moments save a pass over the rows."""
    design = sample.layout.design
    plain = {column.name: j for j, column in enumerate(design.columns) if not column.contrasts}
    known = all(column.name in plain for part in parts for column in part.columns)
    if not (known and design.intercept and sample.distribution.link.straight):
        return None
    means, root = np.append(1, moments.means), np.pad(moments.root, ((0, 0), (1, 0)))
    places: dict[str, list[int]] = {}
    for part in parts:
        places.setdefault(part.grouping.name, []).extend(plain[c.name] for c in part.columns)
    return {
        name: replace(moments, means=means[own], root=triangular(root[:, own]))
        for name, own in places.items()
    }


def _fold(
    sample: Sample,
    convert: Callable[[Slab], solver.MixedSlab],
    summarise: Callable[[solver.MixedSlab], Any],
    merge: Callable[[Any, Any], Any],
) -> Any:
    # Each slab has its own sums for every group, so long ones are quicker.
    rows = sample.slab_rows(lean=True, light=True)
    return sample.fold(lambda slab: summarise(convert(slab)), merge, rows=rows)


def _for_solver(
    parts: Sequence[RandomPart], known: GroupEffects | None, slab: Slab
) -> solver.MixedSlab:
    scope, offset = slab.scope, slab.offset
    z = [encode(part.columns, scope, slab.size) for part in parts]
    if not np.isfinite(sum(each.sum() for each in z)):
        require_defined(scope, [n for part in parts for c in part.columns for n in c.numbers])
    if known:
        offset = known.shift(scope, slab.size) + (0 if offset is None else offset)
    codes = {part.grouping.name: scope.groups(part.grouping) for part in parts}
    return solver.MixedSlab(slab.x, slab.y, z, codes, slab.weights, offset, slab.copies)
