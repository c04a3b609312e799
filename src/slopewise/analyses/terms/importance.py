"""Each term's share of R²: what it adds, averaged over the orders in which terms can enter.

This is LMG, or general dominance. A set of terms is a bit mask, with the first term highest.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import row_norms
from slopewise.core.frozen import frozen
from slopewise.core.threads import each_of
from slopewise.formula.design import Design, Term
from slopewise.inference.submodels import testable
from slopewise.models.fit import Fit
from slopewise.models.goodness import r_squared
from slopewise.models.solving.solve import solve

MOST_TERMS, MOST_TERMS_REFITTED = 20, 12
MOST_ROWS_REFITTED = 200_000_000
_MOST_OPERATIONS = 3e10
_MOST_CELLS = 1_000_000
_NOTHING_LEFT = 1e-13
"""The share of a column's variance below which the terms before it account for it."""


@frozen
class Importance:
    fit: Fit
    shares: Floats
    """In the order of the design's terms."""
    when_first: Floats
    """What each term adds to its own parts alone."""
    when_last: Floats
    """What it adds to all the terms that it is not part of."""
    restricted: bool
    """Whether some term had to wait for its parts."""

    def columns(self) -> dict[str, Any]:
        total = self.shares.sum()
        return {
            "term": [term.name for term in self.fit.design.terms],
            "r_squared_share": self.shares,
            "proportion": self.shares / (total if total > 0 else np.nan),
            "when_first": self.when_first,
            "when_last": self.when_last,
        }


def importance(fit: Fit) -> Importance:
    design = fit.design
    _check(fit)
    # A wide term costs least where few sets have been formed yet.
    terms = sorted(design.terms, key=lambda term: -len(term.columns))
    bits = [1 << shift for shift in reversed(range(len(terms)))]
    parts = _parts(design, terms)
    needs = [sum(bits[part] for part in own) for own in parts]
    sets = np.arange(2 ** len(terms))
    for bit, need in zip(bits, needs, strict=True):
        sets = sets[(sets & bit == 0) | (sets & need == need)] if need else sets
    explained = _swept(fit, terms, parts) if fit.squares else _refitted(fit, terms, bits, sets)
    first, last = np.array(needs), np.array([_all_but(bit, bits, needs) for bit in bits])
    found = np.array(
        [
            _averaged(explained, sets, bits, needs),
            explained[first | bits] - explained[first],
            explained[last | bits] - explained[last],
        ]
    )
    shares, when_first, when_last = np.maximum(found[:, [terms.index(t) for t in design.terms]], 0)
    return Importance(fit, shares, when_first, when_last, any(needs))


def _check(fit: Fit) -> None:
    count = len(fit.design.terms)
    kind, most = fit.title, MOST_TERMS if fit.squares else MOST_TERMS_REFITTED
    fit.require("independent rows")
    if not count:
        raise SlopewiseError("The model has no predictors, so there is nothing to rank.")
    if count > most:
        raise SlopewiseError(
            f"The model has {count:,} terms, and the limit for the importance of a {kind} model "
            f"is {most}, since each further term doubles the work. Use fewer terms, or anova()."
        )
    if fit.specification.firth:
        raise SlopewiseError(
            "Importance is undefined with Firth's penalty, which differs from one set of terms to "
            "the next. Use anova() to test the terms."
        )
    if fit.null_deviance == 0:
        raise SlopewiseError("The outcome does not vary, so there is no R² to share out.")


def _parts(design: Design, terms: Sequence[Term]) -> list[list[int]]:
    """For each term, those that must come first: the parts of a product, and lower powers."""
    lines = design.powers.lines

    def factors(term: Term) -> Counter[str]:
        return Counter(
            text
            for node in term.predictors
            for text in [line.node.text for line in lines.get(node.text, ())] or [node.text]
        )

    counts = [factors(term) for term in terms]
    return [[i for i, other in enumerate(counts) if other < own] for own in counts]


def _all_but(bit: int, bits: Sequence[int], needs: Sequence[int]) -> int:
    return sum(other for other, need in zip(bits, needs, strict=True) if not (other | need) & bit)


def _averaged(explained: Floats, sets: Ints, bits: Sequence[int], needs: Sequence[int]) -> Floats:
    """Weight each term's gain on each set by the share of the orders that take that step."""
    sizes = np.bitwise_count(sets)
    layers = [sets[sizes == size] for size in range(len(bits))]
    ways_in, ways_on = np.zeros((2, len(explained)))
    ways_in[0] = ways_on[-1] = 1
    for layer in layers:
        for bit, need in zip(bits, needs, strict=True):
            before = layer[layer & (bit | need) == need]
            ways_in[before | bit] += ways_in[before]
    shares = np.zeros(len(bits))
    for layer in reversed(layers):
        for term, (bit, need) in enumerate(zip(bits, needs, strict=True)):
            before = layer[layer & (bit | need) == need]
            after = before | bit
            ways_on[before] += ways_on[after]
            gains = explained[after] - explained[before]
            shares[term] += (ways_in[before] * ways_on[after]) @ gains
    return shares / float(ways_in[-1])


def _swept(fit: Fit, terms: Sequence[Term], parts: Sequence[Sequence[int]]) -> Floats:
    """The R² of every set of terms."""
    bases = [
        _own_basis(fit, term, [terms[i] for i in own])
        for term, own in zip(terms, parts, strict=True)
    ]
    widths = [basis.shape[1] for basis in bases]
    operations = sum(2**i * width * sum(widths[i:]) ** 2 for i, width in enumerate(widths))
    if operations > _MOST_OPERATIONS:
        raise SlopewiseError(
            f"These {len(terms)} terms have {sum(widths):,} columns, which is past the limit on "
            "work for importance. Use fewer terms or levels, or anova()."
        )
    response = fit.compressed[:, -1].copy()
    response[0] *= not fit.design.intercept
    columns = np.column_stack([*bases, response / row_norms(response)])
    return 1 - _unexplained((columns.T @ columns)[None], widths)


def _own_basis(fit: Fit, term: Term, parts: Sequence[Term]) -> Floats:
    """Orthonormal columns for what a term adds to its parts, which always come before it.

    This keeps the digits that the powers of a large number would lose in cross-products.
    """
    given = [*range(fit.design.intercept), *(j for part in parts for j in part.columns)]
    rows = fit.compressed[:, [*given, *term.columns, -1]]
    kept = solve(rows).kept
    return np.linalg.qr(rows[:, :-1][:, kept]).Q[:, kept[: len(given)].sum() :]


def _unexplained(products: Floats, widths: Sequence[int]) -> Floats:
    """Take each matrix of cross-products with and without its first term swept out, and go on."""
    if not widths:
        return products[:, 0, 0]
    if products.size > _MOST_CELLS and len(products) > 1:
        return np.concatenate([_unexplained(half, widths) for half in np.array_split(products, 2)])
    width = widths[0]
    own, shared = products[:, :width, :width], products[:, :width, width:]
    if width > 1:
        variances, axes = np.linalg.eigh(own)
        shared = axes.mT @ shared
    else:
        variances = own.reshape(len(products), width)
    shared = shared / np.sqrt(np.where(variances > _NOTHING_LEFT, variances, np.inf))[..., None]
    both = np.repeat(products[:, width:, width:], 2, axis=0)
    both[1::2] -= shared.mT @ shared if width > 1 else np.einsum("sji,sjk->sik", shared, shared)
    return _unexplained(both, widths[1:])


def _refitted(fit: Fit, terms: Sequence[Term], bits: Sequence[int], sets: Ints) -> Floats:
    """The R² of each allowed set of terms, by refitting."""
    if len(sets) * fit.size > MOST_ROWS_REFITTED:
        raise SlopewiseError(
            f"Importance would refit {len(sets):,} models to {fit.size:,} rows each, and "
            f"the limit is {MOST_ROWS_REFITTED:,} rows in all. Use fewer terms or rows, or anova()."
        )
    lost, identity = fit.restricted(), np.eye(len(fit.design.columns))

    def share(chosen: int) -> float:
        absent = [
            j for t, bit in zip(terms, bits, strict=True) if not chosen & bit for j in t.columns
        ]
        rows = testable(fit.basis.null_space, identity[absent])
        return r_squared(fit) - (lost(rows, 0.0) if len(rows) else 0.0) / fit.total_deviance

    explained = np.zeros(2 ** len(terms))
    explained[sets[1:]] = each_of(share, sets[1:].tolist(), fit.size)
    return explained
