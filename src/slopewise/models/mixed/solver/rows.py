"""The rows of a mixed model: how they are given, and how they are made ready to sum."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import Any, Protocol

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.data import Summary
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.core.moments import Moments
from slopewise.core.rows import SLAB_ROWS
from slopewise.core.threads import fold_in_threads
from slopewise.models.likelihood.point import factorised
from slopewise.models.mixed.solver.axes import FixedAxes, RandomAxes, TermAxes
from slopewise.models.mixed.solver.design import (
    MixedDesign,
    RandomTerm,
    require_few_crossed,
    require_possible,
)
from slopewise.models.mixed.solver.pattern import (
    Crossing,
    Incidence,
    longest_chain,
    spans,
    tiers_of,
)
from slopewise.models.mixed.solver.placed import Placed, stacked
from slopewise.models.mixed.solver.pools import Pool
from slopewise.models.passes.merging import merged


@frozen
class MixedSlab:
    """Some rows. Each row of a matrix is one column of the data, as in a `Slab`."""

    x: Floats
    y: Floats
    z: Sequence[Floats]
    """For each term."""
    codes: Mapping[str, Ints]
    """By the name of the group, from 0 to below its `levels`."""
    weights: Floats | None = None
    """Positive. As in a `Slab`, they include the trials and the copies."""
    offset: Floats | None = None
    copies: Floats | None = None


class SlabFold(Protocol):
    def __call__(
        self,
        summarise: Callable[[MixedSlab], Summary],
        merge: Callable[[Summary, Summary], Summary],
        /,
    ) -> Summary: ...


def survey(terms: Sequence[RandomTerm], slab: MixedSlab) -> dict[str, Moments]:
    """The moments of each factor's columns, which need no codes. `merged` merges them."""
    cases = 0 if slab.copies is None else int(slab.copies.sum())
    return {
        name: Moments.of(stacked([slab.z[term] for term in own]), slab.weights, cases)
        for name, own in _places(terms).items()
    }


@frozen(eq=False)
class Slabs:
    """Slabs that are kept in memory, or else are made anew by each pass."""

    held: tuple[Any, ...] = ()
    fold: SlabFold | None = None
    steps: tuple[Callable[[Any], Any], ...] = ()

    def mapped(self, step: Callable[[Any], Any]) -> Slabs:
        held = fold_in_threads(self.held, lambda slab: (step(slab),), add) if self.held else ()
        return Slabs(held, self.fold, (*self.steps, step))

    def total(self, summarise: Callable[[Any], Any]) -> Any:
        if self.fold:
            return self.fold(partial(_through, (*self.steps, summarise)), merged)
        return fold_in_threads(self.held, summarise, merged)


def _through(steps: Sequence[Callable[[Any], Any]], slab: Any) -> Any:
    return reduce(lambda value, step: step(value), steps, slab)


@frozen(eq=False)
class MixedRows:
    design: MixedDesign
    slabs: Slabs

    @classmethod
    def of(
        cls,
        fold: SlabFold,
        terms: Sequence[RandomTerm],
        compressed: Floats,
        *,
        hold: bool = False,
        surveyed: Mapping[str, Moments] | None = None,
    ) -> MixedRows:
        """`compressed` is `Fit.compressed`, and `surveyed` the total of `survey`, if it is known.

        With one factor, every pass calls `fold`, unless asked to `hold` the rows. With several,
        the rows are always held.
        """
        fixed, places, given = FixedAxes(compressed), _places(terms), Slabs(fold=fold)
        require_possible(terms, fixed.solution.rank)
        if hold or len(places) > 1:
            slabs = fold(_listed, list.__add__)
            # Short slabs stay in the cache, but each has its own sums for every group.
            apart = len(places) == 1 and terms[0].levels <= SLAB_ROWS
            given = Slabs(tuple(slabs) if apart else (_concatenated(slabs),))
        moments = surveyed or given.total(partial(survey, terms))
        factors = [_Factor.of(terms, own, moments[name]) for name, own in places.items()]
        factors, pattern, crossed = _arranged(factors, given.held[0].codes if given.held else {})
        axes = {t: a for f, factor in enumerate(factors) for t, a in factor.axes(terms, f).items()}
        random = RandomAxes(pattern, tuple(axes[place] for place in range(len(terms))))
        names, some = tuple(factor.name for factor in factors), moments[terms[0].group]
        design = MixedDesign(tuple(terms), names, fixed, random, some.count, some.weight)
        return cls(design, given.mapped(partial(_placed, fixed.solution.inverse, factors, crossed)))

    def restricted(self, free: Floats, origin: Floats | None = None) -> MixedRows:
        """The model whose fixed columns are X · free, with X · origin as a further offset."""
        axes, columns, shift = self.design.fixed.restricted(free, origin)
        slabs = self.slabs.mapped(partial(_restricted, columns.T, shift))
        return MixedRows(replace(self.design, fixed=axes), slabs)


@frozen(eq=False)
class _Factor:
    name: str
    size: int
    places: Sequence[int]
    """Of its terms."""
    compressed: Floats
    whitening: Floats
    """Makes its columns uncorrelated, with a sum of squares of 1 in the average group."""

    @classmethod
    def of(cls, terms: Sequence[RandomTerm], places: Sequence[int], moments: Moments) -> _Factor:
        term, compressed = terms[places[0]], moments.compressed(intercept=False)
        if not compressed.any(axis=0).all():
            raise SlopewiseError(f"A random slope of {quoted(term.group)} is 0 in every row.")
        whitening = factorised(compressed).inverse * math.sqrt(term.levels)
        return cls(term.group, term.levels, places, compressed, whitening)

    def axes(self, terms: Sequence[RandomTerm], order: int) -> dict[int, TermAxes]:
        whitened, widths = self.compressed @ self.whitening, [terms[t].width for t in self.places]
        pairs = zip(self.places, spans(widths), strict=True)
        return {t: TermAxes.of(order, self.compressed[:, span], whitened) for t, span in pairs}


def _arranged(
    factors: Sequence[_Factor], codes: Mapping[str, Ints]
) -> tuple[list[_Factor], Incidence, tuple[Ints, Pool] | None]:
    """The factors in the order of elimination, their pattern, and `Placed.crossed`."""
    widths, sizes = [f.whitening.shape[1] for f in factors], [f.size for f in factors]
    order, links = longest_chain([codes[f.name] for f in factors if codes], widths, sizes)
    order += [f for f in range(len(factors)) if f not in order]
    factors = [factors[f] for f in order]
    widths, sizes = [widths[f] for f in order], [sizes[f] for f in order]
    pattern = Incidence(tuple(widths), tuple(sizes), tiers_of(links, None))
    if pattern.nested:
        return factors, pattern, None
    names, rest = [factor.name for factor in factors], pattern.crossed
    inner = codes[names[0]].astype(np.intp, copy=False)
    require_few_crossed(pattern, names, len(inner))
    parts = zip(names[pattern.depth :], rest.places, rest.sizes, strict=True)
    effects = np.vstack([np.r_[at][::size, None] + codes[name] for name, at, size in parts])
    crossing, entries = Crossing.of(inner, effects, sizes[0], rest.effects)
    return factors, replace(pattern, tiers=tiers_of(links, crossing)), (effects, entries)


def _places(terms: Sequence[RandomTerm]) -> dict[str, list[int]]:
    """The places of each factor's terms."""
    return {t.group: [i for i, each in enumerate(terms) if each.group == t.group] for t in terms}


def _listed(slab: MixedSlab) -> list[MixedSlab]:
    return [slab]


def _concatenated(parts: Sequence[Any]) -> Any:
    """Slabs, or the same field of each, as one."""
    first = parts[0]
    if first is None or len(parts) == 1:
        return first
    if isinstance(first, MixedSlab):
        return MixedSlab(**_concatenated([vars(part) for part in parts]))
    if isinstance(first, Mapping):
        return {key: _concatenated([part[key] for part in parts]) for key in first}
    if isinstance(first, np.ndarray):
        return np.concatenate(parts, axis=-1)
    return [_concatenated(same) for same in zip(*parts, strict=True)]


def _placed(
    fixed: Floats, factors: Sequence[_Factor], crossed: tuple[Ints, Pool] | None, slab: MixedSlab
) -> Placed:
    z = [np.dot(f.whitening.T, stacked([slab.z[term] for term in f.places])) for f in factors]
    pools = [Pool.of(slab.codes[factor.name], factor.size) for factor in factors]
    x = np.dot(fixed.T, slab.x)
    return Placed(x, slab.y, z, pools, slab.weights, slab.offset, slab.copies, crossed)


def _restricted(columns: Floats, shift: Floats, slab: Placed) -> Placed:
    offset = np.dot(shift, slab.x) + (0 if slab.offset is None else slab.offset)
    return replace(slab, x=np.dot(columns, slab.x), offset=offset)
