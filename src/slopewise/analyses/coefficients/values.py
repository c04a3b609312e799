"""Cautions that need a look at the values: likely codes for missing, and skew."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import add

import numpy as np

from slopewise.analyses.coefficients.topics import Caution
from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.core.moments import weighted_sums
from slopewise.core.rows import Rows
from slopewise.formula.evaluate import Scope
from slopewise.formula.levels import level_label
from slopewise.formula.syntax import Component, Expression, Name
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.slabs import Layout
from slopewise.sources.cells.missing_codes import MISSING_LABEL, USUAL_CODES

_HIGH_SKEW, _ROWS_FOR_SKEW = 2, 100_000


@frozen
class _Seen:
    cubes: Floats
    """The weight of an even share of the rows, and then their cubed deviations."""
    counts: Sequence[Floats]
    """For each suspect variable, how often each of its possible codes occurs."""
    low: Floats
    high: Floats
    """With `low`, the range of each suspect variable's other values."""

    def merge(self, other: _Seen) -> _Seen:
        counts = [a + b for a, b in zip(self.counts, other.counts, strict=True)]
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return _Seen(self.cubes + other.cubes, counts, low, high)


def about_the_values(fit: Fit, with_betas: bool) -> Iterator[Caution]:
    design, spreads = fit.design, fit.spreads
    outcome = [design.outcome.node] if fit.link.straight else []
    inputs = design.inputs | {n.text: n for node in outcome for n in design.inputs_of(node)}
    names = [node for node in inputs.values() if isinstance(node, Name)]
    suspects = [(node, codes) for node in names if (codes := _possible_codes(fit, node))]
    shaped = [
        node
        for node in ([*design.powers.bases.values(), *outcome] if with_betas else [])
        if spreads[node.text].sd > 0
        and not (spreads[node.text].two_valued or isinstance(node, Component))
    ]
    if not suspects and not shaped:
        return
    centred = [(node, spreads[node.text].mean) for node in shaped]
    sample, stride = fit.rows("looking at its values"), fit.size // _ROWS_FOR_SKEW | 1
    without_columns = replace(sample.layout, dense=(), sparse=(), absorb=None)
    look = partial(_look, without_columns, stride, centred, suspects)
    seen = sample.selection.fold(look, _Seen.merge, _ROWS_FOR_SKEW)[0]
    flagged = set()
    for i, (node, codes) in enumerate(suspects):
        counts = dict(zip(codes, seen.counts[i].tolist(), strict=True))
        if caution := _missing_codes(fit, node, counts, seen.low[i], seen.high[i]):
            flagged.add(node.text)
            yield caution
    skews = seen.cubes[1:] / seen.cubes[0] / np.array([spreads[n.text].sd for n in shaped]) ** 3
    skewed = [n.text for n, skew in zip(shaped, skews, strict=True) if abs(skew) > _HIGH_SKEW]
    if skewed := [text for text in skewed if text not in flagged]:
        yield Caution(
            "skewed", skewed, others=_cured_by_logs(fit, [n for n in shaped if n.text in skewed])
        )


def _cured_by_logs(fit: Fit, skewed: Sequence[Expression]) -> list[str]:
    """The variables whose logarithms exist, and are about symmetric."""
    positive = [n for n in skewed if isinstance(n, Name) and fit.spreads[n.text].low > 0]
    if not positive:
        return []
    pairs = [(node, fit.spreads[node.text].mean) for node in positive]
    total, *sums = fit.fold(partial(_powers_of_logs, pairs), add, lean=True)
    mean, square, cube = np.array(sums) / total
    skews = (cube - 3 * mean * square + 2 * mean**3) / (square - mean**2) ** 1.5
    return [node.text for node, skew in zip(positive, skews, strict=True) if abs(skew) < 1]


def _powers_of_logs(pairs: Sequence[tuple[Name, float]], fitted: FittedSlab) -> Floats:
    slab = fitted.slab
    logs = np.log([slab.scope.numbers(node) / mean for node, mean in pairs])
    return np.array([weighted_sums(logs**power, slab.weights) for power in range(4)])


def _possible_codes(fit: Fit, node: Name) -> list[float]:
    """Values labelled as missing and, if the range ends in a usual code, all of those."""
    spread, variable = fit.spreads[node.text], fit.design.learned.variables[node.name]
    labelled = [c for c, label in variable.value_labels.items() if MISSING_LABEL.search(label)]
    usual = USUAL_CODES if spread.low in USUAL_CODES or spread.high in USUAL_CODES else ()
    return sorted(code for code in {*usual, *labelled} if not spread.excludes(code))


def _missing_codes(
    fit: Fit, node: Name, counts: dict[float, float], low: float, high: float
) -> Caution | None:
    labels = fit.design.learned.variables[node.name].value_labels
    spellings = {}
    for code in (code for code, count in counts.items() if count):
        # A negative value among positive ones need not be so far off to be suspect.
        gap = max(low - code, code - high) * (4 if code < 0 <= low else 1)
        if MISSING_LABEL.search(label := labels.get(code, "")):
            spellings[code] = label
        elif gap > high - low > 0:
            spellings[code] = level_label(float(code))
    if not spellings or low > high:
        return None
    numbers = {"count": sum(counts[code] for code in spellings), "low": low, "high": high}
    shown = [
        own if own == (number := level_label(float(code))) else f"{number} ({own})"
        for code, own in spellings.items()
    ]
    return Caution("missing_code", [node.text], numbers, shown, list(spellings.values()))


def _look(
    layout: Layout,
    stride: int,
    centred: Sequence[tuple[Expression, float]],
    suspects: Sequence[tuple[Name, list[float]]],
    rows: Rows,
) -> _Seen:
    # A run of rows from each piece is far quicker to read than rows spread all over it.
    size, index = -(-rows.size // stride), rows.index
    run = slice(index.start, index.start + size) if isinstance(index, slice) else index[:size]
    slab, scope = (
        layout.slab(replace(rows, index=run, size=size)),
        Scope(layout.design.learned, rows),
    )
    # One column at a time, or a wide design would be held several times over.
    deviations = chain([np.ones(size)], (slab.scope.numbers(n) - mean for n, mean in centred))
    cubes = np.array([weighted_sums(own * own * own, slab.weights) for own in deviations])
    counts, ends = [], np.zeros((2, len(suspects)))
    for i, (node, codes) in enumerate(suspects):
        values = scope.numbers(node)
        matches = values == np.array(codes)[:, None]
        rest = values[~matches.any(axis=0)]
        counts.append(matches.sum(axis=1, dtype=float))
        ends[:, i] = rest.min(initial=np.inf), rest.max(initial=-np.inf)
    return _Seen(cubes, counts, ends[0], ends[1])
