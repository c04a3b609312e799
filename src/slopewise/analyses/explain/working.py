"""The arithmetic behind a model, with the user's own numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral

import numpy as np

from slopewise.analyses.coefficients.estimates import comparable
from slopewise.analyses.predict.predictions import new_case
from slopewise.core.arrays import Floats
from slopewise.core.data import Chunk, Source
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import row_norms
from slopewise.core.frozen import frozen
from slopewise.core.rows import Rows, Screen
from slopewise.formula.encode import encode, encode_offset, encode_outcome
from slopewise.formula.evaluate import Scope
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.models.summaries.cases import case_values
from slopewise.models.summaries.deduction import Deduction, one_by_one
from slopewise.models.summaries.fits import SummaryFit
from slopewise.models.summaries.quantities import Known
from slopewise.models.summaries.worksheet import Worksheet

GROUP_EFFECT = "(Groups)"


@frozen
class BetaSum:
    """beta = b × each of `scales` / `outcome_scale`."""

    name: str
    b: float
    scales: Sequence[float]
    outcome_scale: float
    beta: float


@frozen
class Product:
    name: str
    coefficient: float
    value: float


@frozen
class Sum:
    """A prediction as the sum of its terms and offset. `observed` is NaN for an imagined case."""

    products: Sequence[Product]
    offset: float
    observed: float

    @property
    def total(self) -> float:
        terms = [*(p.coefficient * p.value for p in self.products), self.offset]
        return float(_tidied(sum(terms), max(map(abs, terms))))


@frozen
class Working:
    betas: Sequence[BetaSum]
    centred: bool
    """Whether the b of each beta comes from the mean-centred fit."""
    means: Sum | None
    """The slopes times their columns' means, which leave the intercept of the outcome's mean."""
    row: int | None
    original: Sum | None
    standard: Sum | None
    z_scores: Sequence[tuple[str, float, float, float]]
    """Each variable of the case, with its value, centre and scale."""
    etas: Sequence[Sum] = ()
    chances: Sequence[float] = ()
    """Where the outcome has several categories, the case's etas and the probabilities they give."""


@frozen
class Solved:
    """The steps from summary figures, and perhaps a case, to all that they determine."""

    sheet: Worksheet
    start: Known
    for_the_case: Sequence[Deduction] = ()


def working(fit: Fit, standard: Scaled | None, row: int | Source | None) -> Working | Solved:
    """`row` is a place in the data, from 1, or a source that holds one imagined case."""
    if isinstance(fit, SummaryFit) and fit.sheet:
        if isinstance(row, int | Integral):
            fit.rows("a row of the data")
        return _solved(fit.sheet, None if isinstance(row, int) else row)
    design, kept = fit.design, np.flatnonzero(fit.basis.kept).tolist()
    sums = [_beta_sums(each) for each in standard.equations] if standard else [([], False)]
    betas, centred = [beta for own, _ in sums for beta in own], sums[0][1]
    result = Working(betas, centred, _means(fit), None, None, None, [])
    if row is None or isinstance(row, Integral):
        number, rows = _data_row(fit, None if row is None else int(row))
        scope = Scope(design.learned, rows)
        observed = float(encode_outcome(design.outcome, scope)[0][0])
    else:
        assert not isinstance(row, int)
        number, scope, observed = None, Scope(design.learned, new_case(design, row)), math.nan
    x, offsets = encode(design.columns, scope, 1)[:, 0], encode_offset(design.offsets, scope)
    offset = 0.0 if offsets is None else float(offsets[0])
    products, groups = [Product(design.names[j], fit.basis.values[j], x[j]) for j in kept], 0.0
    if fit.effects and number:
        groups = float(fit.effects.shift(scope, 1)[0])
        products.append(Product(GROUP_EFFECT, groups, 1.0))
    result = replace(result, row=number, original=Sum(products, offset, observed))
    if own := fit.categories:
        each = fit.cuts() if fit.has_thresholds else fit.equations
        etas = [
            Sum([Product(design.names[j], e.basis.values[j], x[j]) for j in kept], offset, math.nan)
            for e in each
        ]
        chances = own.chances(np.array([[eta.total] for eta in etas]))[:, 0]
        return replace(result, etas=etas, chances=chances.tolist())
    if standard is None or not fit.link.straight:
        return result
    z, unit = _tidied(np.linalg.solve(standard.change.T, x), 1), standard.outcome
    products = [Product(design.names[j], standard.basis.values[j], z[j]) for j in kept]
    products += [Product(GROUP_EFFECT, groups / unit.scale, 1.0)] * bool(groups)
    offset = (offset - standard.offset_centre) / unit.scale
    z_scores = [
        (
            text,
            float(scope.numbers(design.powers.bases[text])[0]),
            float(_tidied(own.centre, own.scale)),
            own.scale,
        )
        for text, own in standard.base_units.items()
        if own.spread
    ]
    if unit.spread and number:
        z_scores.append((design.outcome.name, observed, unit.centre, unit.scale))
    in_sds = Sum(products, offset, (observed - unit.centre) / unit.scale)
    return replace(result, standard=in_sds, z_scores=z_scores)


def _solved(sheet: Worksheet, row: Source | None) -> Solved:
    derived = {each for step in sheet.steps for each in step.found}
    start = {each: value for each, value in sheet.known.items() if each not in derived}
    if row is None:
        return Solved(sheet, start)
    values = case_values(sheet.model, row)
    if any(len(own) != 1 or np.isnan(own[0]) for own in values.values()):
        raise SlopewiseError("A worked case needs exactly one value for each predictor.")
    case = {each: float(own[0]) for each, own in values.items()}
    steps = one_by_one({**sheet.known, **case}, sheet.model.of_a_case())
    return Solved(sheet, start | case, steps)


def _tidied(values: Floats | float, sizes: Floats | float) -> Floats:
    """Zero in place of what rounding left of a zero."""
    return np.where(np.abs(values) < 1e-12 * sizes, 0.0, values)


def _beta_sums(standard: Scaled) -> tuple[list[BetaSum], bool]:
    fit, base, betas = standard.fit, comparable(standard), standard.basis.values
    assert standard.rescaling is not None
    sums = []
    for j, monomial in enumerate(standard.rescaling.monomials):
        # Without an intercept, centring moves the means of groups, which is more than a scaling.
        moved = not monomial and standard.centred and standard.shift[j] != 0
        if j >= fit.design.intercept and fit.basis.kept[j] and not moved:
            scales = [standard.units[k].scale for k in monomial if standard.units[k].spread]
            b = betas[j] * standard.outcome.scale / math.prod(scales)
            name = f"{fit.level}:" * bool(fit.level) + fit.design.names[j]
            if scales or standard.outcome.spread:
                sums.append(BetaSum(name, b, scales, standard.outcome.scale, betas[j]))
    return sums, base.centred


def _means(fit: Fit) -> Sum | None:
    design = fit.design
    if not design.intercept or not fit.squares or not design.terms:
        return None
    assert fit.moments is not None
    sizes = row_norms(fit.moments.root.T) / math.sqrt(fit.moments.weight)
    means = _tidied(fit.moments.means, sizes)[:-1].tolist()
    products = [
        Product(design.names[j], fit.basis.values[j], mean)
        for j, mean in enumerate(means, 1)
        if fit.basis.kept[j]
    ]
    offset = sum(fit.spreads[node.text].mean for node in design.offsets)
    return Sum(products, offset, fit.spreads[design.outcome.name].mean)


def _data_row(fit: Fit, number: int | None) -> tuple[int, Rows]:
    """A row by its place in the data, or the first that was used."""
    selection = fit.rows("a row of the data").selection
    source, screen = selection.source, selection.screen
    chunks = source.fold(screen.names, partial(_outline, screen), list.__add__)
    before = 0
    for part, start, size, first in chunks:
        index = first if number is None else number - 1 - before
        if index is not None and 0 <= index < size:
            [chunk] = source.fold(screen.names, partial(_pick, part, start, index), list.__add__)
            if not chunk.size:
                raise SlopewiseError(f"Row {number} was not fitted: a filter excluded it.")
            if not (used := Rows.of(chunk, screen(chunk)[0], most=1)):
                other = "is in another group, or " if screen.only else ""
                raise SlopewiseError(
                    f"Row {number} was not fitted: it {other}has a missing value or no weight."
                )
            return before + index + 1, used[0]
        before += size
    raise SlopewiseError(f"There is no row {number}. The rows run from 1 to {before:,}.")


def _outline(screen: Screen, chunk: Chunk) -> list[tuple[str | None, int, int, int | None]]:
    kept, tally = screen(chunk)
    first = None if not tally.used else 0 if kept is None else int(kept.argmax())
    first = None if first is None else int(chunk.origins(first)) - chunk.start
    return [(chunk.part, chunk.start, chunk.span, first)]


def _pick(part: str | None, start: int, index: int, chunk: Chunk) -> list[Chunk]:
    if (chunk.part, chunk.start) != (part, start) or index >= chunk.span:
        return []
    own = chunk.origins(np.arange(chunk.size)) == start + index
    return [Rows.throughout(chunk).where(own).cut(chunk.columns)]
