"""The first pass: cross-products of the design, and the mean, SD and range of each variable."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.core.limits import LARGEST_VALUE, SMALLEST_RANGE
from slopewise.core.moments import Products, Spread
from slopewise.core.rows import Tally
from slopewise.formula.design import Design
from slopewise.formula.learn import require_defined
from slopewise.formula.syntax import Expression, Name
from slopewise.models.distribution import Distribution, Totals
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab


@frozen
class FirstPass:
    products: Products
    """Of the design's columns but the intercept, and then of the response."""
    spreads: dict[str, Spread]
    totals: Totals
    tally: Tally


@frozen
class _Part:
    products: Products
    low: Floats
    high: Floats
    totals: Floats

    def merge(self, other: _Part) -> _Part:
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return _Part(self.products.merge(other.products), low, high, self.totals + other.totals)


def first_pass(sample: Sample) -> FirstPass:
    layout, design = sample.layout, sample.layout.design
    first, width = int(design.intercept), len(design.columns)
    # Most variables are columns of the design already. The others ride along behind the response.
    places = {
        column.numbers[0].text: (row, int(layout.positions[row]) - first)
        for row, column in enumerate(layout.dense)
        if len(column.numbers) == 1 and not column.contrasts
    }
    outcome = int(bool(design.offsets))  # Less an offset, the response is not the outcome.
    tail = {design.outcome.name: outcome}
    tracked = {node.text: node for node in _tracked(design)}
    extras = [node for text, node in tracked.items() if text not in places and text not in tail]
    tail |= {node.text: i for i, node in enumerate(extras, outcome + 1)}
    places |= {text: (len(layout.dense) + i, width - first + i) for text, i in tail.items()}
    # A gap in a variable whose range is taken shows in that range.
    nodes = [*(column.numbers[0] for column in layout.dense if column.numbers), *tracked.values()]
    guarded = {node.name for node in nodes if isinstance(node, Name)}
    part, tally = sample.counted_fold(
        partial(_summarised, sample.distribution, extras),
        _Part.merge,
        rows=sample.slab_rows(lean=True, light=True),
        guarded=guarded,
    )
    products, totals = part.products, Totals(*part.totals.tolist())
    # What rounding left of a constant column must not pass for variation.
    tails = range(width, width + len(tail) + outcome)
    constant = (
        np.array([*layout.positions, *tails])[first:][(part.low == part.high)[first:]] - first
    )
    if len(constant):
        products.centred[constant] = products.centred[:, constant] = 0
    count = totals.trials or products.count
    lows, highs, means = part.low.tolist(), part.high.tolist(), products.means.tolist()
    variances = (products.centred.diagonal() / products.weight).tolist()
    spreads = {
        text: _spread(text, means[place], variances[place], lows[row], highs[row], count)
        for text, (row, place) in places.items()
    }
    return FirstPass(products.leading(width - first + 1), spreads, totals, tally)


def _tracked(design: Design) -> list[Expression]:
    outcome = design.outcome
    nodes = [*design.powers.bases.values(), *design.inputs.values(), *design.offsets]
    slopes = (node for part in design.random for column in part.columns for node in column.numbers)
    nodes += [found for node in slopes for found in design.inputs_of(node)]
    if outcome.levels or outcome.counted:
        return nodes
    return [*nodes, outcome.node, *design.inputs_of(outcome.node)]


def _summarised(distribution: Distribution, extras: Sequence[Expression], slab: Slab) -> _Part:
    outcome = [] if slab.offset is None else [slab.y]
    tail = [slab.response, *outcome, *map(slab.scope.numbers, extras)]
    low = np.concatenate([slab.dense.min(axis=1), [values.min() for values in tail]])
    high = np.concatenate([slab.dense.max(axis=1), [values.max() for values in tail]])
    require_in_range(slab, extras, low.min(), high.max())
    totals = np.array(distribution.totals(slab))
    return _Part(slab.products(tail, slab.weights, last_use=True), low, high, totals)


def require_in_range(slab: Slab, extras: Sequence[Expression], low: float, high: float) -> None:
    """Given a slab's extremes, name the value that is undefined, infinite or too large."""
    if low > -LARGEST_VALUE and high < LARGEST_VALUE:
        return
    design = slab.layout.design
    outcome = [] if design.outcome.levels or design.outcome.counted else [design.outcome.node]
    require_defined(slab.scope, [*outcome, *design.numbers.values(), *extras])
    names = [*(c.name for c in slab.layout.dense), design.outcome.name, *(n.text for n in extras)]
    sizes = np.abs([*slab.dense, slab.response, *map(slab.scope.numbers, extras)])
    column, row = np.unravel_index(sizes.argmax(), sizes.shape)
    raise SlopewiseError(
        f"{quoted(names[column])} reaches {sizes[column, row]:.3g} in "
        f"{slab.rows.place(int(row))}, and the limit is {LARGEST_VALUE:g}. Correct that value or "
        "change the variable's units."
    )


def _spread(name: str, mean: float, variance: float, low: float, high: float, n: float) -> Spread:
    if low == high:
        return Spread(low, 0.0, low, high)
    if high - low < SMALLEST_RANGE:
        raise SlopewiseError(
            f"{quoted(name)} varies by less than {SMALLEST_RANGE:g}. Change the variable's units."
        )
    # Only a variable with two values has the largest variance that its mean and range allow.
    two_valued = variance >= (mean - low) * (high - mean) * (1 - 1e-9)
    return Spread(mean, math.sqrt(variance * n / (n - 1)), low, high, two_valued)
