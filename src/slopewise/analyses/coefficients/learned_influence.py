"""How betas move with the means and SDs that `scale()`, `center()`, `mean()` and `sd()` estimate.

Standardising usually undoes them. Where it does not, a refit on each side of each gives the slope.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.core.moments import Spread
from slopewise.formula.evaluate import Scope
from slopewise.formula.functions import COMPARISONS
from slopewise.formula.powers import as_line
from slopewise.formula.syntax import Chain, Component, Expression, is_call
from slopewise.inference.units import Scaled, standardize
from slopewise.models.fitting import fit_sample
from slopewise.models.passes.slabs import Slab

_STEP = 1e-4
"""In SDs."""


@frozen
class LearnedInfluence:
    nodes: Sequence[Expression]
    spreads: Sequence[Spread]
    slopes: Floats
    """A row for each estimate. The columns go by each node's mean, in SDs, and then its log SD."""
    n: float

    @classmethod
    def of(cls, scaled: Scaled, rows: Floats) -> LearnedInfluence | None:
        if "learned slopes" not in scaled.cache:
            scaled.cache["learned slopes"] = [(n, _slopes(scaled, n)) for n in _lasting(scaled)]
        if not scaled.cache["learned slopes"]:
            return None
        nodes, slopes = zip(*scaled.cache["learned slopes"], strict=True)
        spreads = [scaled.fit.design.learned.spreads[node.text] for node in nodes]
        return cls(nodes, spreads, rows @ np.hstack(slopes), scaled.fit.n)

    def __call__(self, slab: Slab) -> Floats:
        moves = []
        for node, spread in zip(self.nodes, self.spreads, strict=True):
            z = (slab.scope.numbers(node) - spread.mean) / spread.sd
            moves += [z, (z * z * self.n / (self.n - 1) - 1) / 2]
        # The formula learns without weights, though it counts every case.
        influence: Floats = self.slopes @ np.array(moves) / self.n
        return influence if slab.copies is None else influence * slab.copies


def _lasting(scaled: Scaled) -> list[Expression]:
    """The expressions whose estimated mean or SD still shows in the betas, and does so smoothly."""
    design = scaled.fit.design
    if not design.learned.spreads:
        return []
    scope, bases = Scope(design.learned, None), design.powers.bases
    by_column = scaled.method == "columns" and not design.has_products
    units = [*zip(bases.values(), scaled.base_units.values(), strict=True)]
    undone = [
        (node, scaled.centred and (by_column or unit.spread is not None)) for node, unit in units
    ]
    undone.append((design.outcome.node, scaled.centred and scaled.outcome.spread is not None))
    nodes = [as_line(node, scope).node if gone else node for node, gone in undone]
    if not all(gone for _, gone in undone[:-1]):
        # A product may spell a base with another zero, which then matters too.
        nodes += design.numbers.values()
    everything = [*design.numbers.values(), *(f.node for f in design.factors.values())]
    rough = _learned_from(
        part
        for node in (*everything, design.outcome.node)
        for part in node.walk()
        if isinstance(part, Component)
        or (isinstance(part, Chain) and part.operators[0] in COMPARISONS)
    )
    found = _learned_from([*nodes, *design.offsets])
    return [n for text, n in found.items() if text not in rough and design.learned.spreads[text].sd]


def _learned_from(nodes: Iterable[Expression]) -> dict[str, Expression]:
    calls = (c for n in nodes for c in n.walk() if is_call(c, "scale", "center", "mean", "sd"))
    return {call.children[0].text: call.children[0] for call in calls}


def _slopes(scaled: Scaled, node: Expression) -> Floats:
    own = scaled.fit.design.learned.spreads[node.text]
    step = _STEP * own.sd
    slopes = [
        _betas(scaled, node, replace(own, mean=own.mean + shift, sd=own.sd + stretch))
        - _betas(scaled, node, replace(own, mean=own.mean - shift, sd=own.sd - stretch))
        for shift, stretch in ((step, 0), (0, step))
    ]
    return np.column_stack(slopes) / (2 * _STEP)


def _betas(scaled: Scaled, node: Expression, spread: Spread) -> Floats:
    fit, sample = scaled.fit, scaled.fit.rows("robust intervals")
    learned = replace(fit.design.learned, spreads=fit.design.learned.spreads | {node.text: spread})
    plain = replace(fit.specification, se="classical", cluster=())
    refit = fit_sample(plain, sample.with_design(replace(fit.design, learned=learned)))
    return standardize(refit.equations[fit.equation or 0], scaled.method, lenient=True).basis.values
