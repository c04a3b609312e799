"""Cautions that need a look at the values: likely codes for missing, and skew."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from slopewise.analysis.findings import Caution
from slopewise.core.arrays import Floats
from slopewise.core.moments import weighted_sums
from slopewise.fit.fit import Fit, FittedBlock
from slopewise.formula.syntax import Component, Expression, Name

_CODES = np.array(
    [-9999, -999, -99, -98, -88, -77, -9, -8, 77, 88, 97, 98, 99, 888, 998, 999, 9999, 99999]
)
MISSING_LABEL = re.compile(
    r"missing|refus|declin|don.?t know|no (answer|response)|not (applicable|answered|asked)|^n/?a$",
    re.I,
)
_HIGH_SKEW = 2


def about_the_values(fit: Fit, with_betas: bool) -> Iterator[Caution]:
    design, spreads = fit.design, fit.spreads
    outcome = [design.outcome.node] if fit.linear else []
    inputs = [*design.inputs.values(), *(n for node in outcome for n in design.inputs_of(node))]
    coded = {
        n.text: (n, codes)
        for n in inputs
        if isinstance(n, Name) and (codes := _possible_codes(fit, n))
    }
    scaled = [*design.powers.bases.values(), *outcome] if with_betas else []
    scaled = [node for node in scaled if not isinstance(node, Component)]
    shaped = [n for n in scaled if spreads[n.text].sd > 0 and not spreads[n.text].two_valued]
    if not coded and not shaped:
        return
    centred = [(node, spreads[node.text].mean) for node in shaped]
    cubes, counts, ends = fit.fold(partial(_measure, centred, list(coded.values())), _merged)
    flagged = set()
    for (node, codes), count, (low, high) in zip(
        coded.values(), counts, ends * [1, -1], strict=True
    ):
        labels = design.learned.variables[node.name].value_labels
        gaps = [max(low - code, code - high) * (4 if code < 0 <= low else 1) for code in codes]
        far = [
            c
            for c, gap in zip(codes, gaps, strict=True)
            if gap > high - low > 0 or MISSING_LABEL.search(labels.get(c, ""))
        ]
        if far:
            flagged.add(node.text)
            numbers = {"code": far[-1], "count": count, "low": low, "high": high}
            yield Caution("missing_code", [node.text], numbers)
    assert fit.moments is not None
    skews = cubes / fit.moments.weight / np.array([spreads[n.text].sd for n in shaped]) ** 3
    if skewed := [
        n.text
        for n, s in zip(shaped, skews, strict=True)
        if abs(s) > _HIGH_SKEW and n.text not in flagged
    ]:
        yield Caution("skewed", skewed)


def _possible_codes(fit: Fit, node: Name) -> list[float]:
    """The ends of a variable's range that look like codes, and values labelled as missing."""
    spread, variable = fit.spreads[node.text], fit.design.learned.variables[node.name]
    labelled = [c for c, label in variable.value_labels.items() if MISSING_LABEL.search(label)]
    ends = [end for end in (spread.low, spread.high) if end in _CODES]
    return sorted({*ends, *(code for code in labelled if not spread.excludes(code))})


def _measure(
    centred: Sequence[tuple[Expression, float]],
    coded: Sequence[tuple[Name, list[float]]],
    fitted: FittedBlock,
) -> tuple[Floats, Floats, Floats]:
    """Sums of cubes; and counts of codes, with the lowest and minus the highest other value."""
    block = fitted.block
    cubes, counts, ends = np.zeros(len(centred)), np.zeros(len(coded)), np.zeros((len(coded), 2))
    for i, (node, mean) in enumerate(centred):
        deviations = block.scope.numbers(node) - mean
        weighted = deviations if block.weights is None else deviations * block.weights
        cubes[i] = weighted_sums(deviations * deviations, weighted)
    for i, (node, codes) in enumerate(coded):
        values = block.scope.numbers(node)
        # Codes come in families, such as 98 for "refused" beside 99 for "missing".
        family = [
            c for c in _CODES if any(abs(c - code) <= 22 for code in codes) and c * codes[-1] > 0
        ]
        rest = values[~np.isin(values, [*codes, *family])]
        counts[i] = np.isin(values, codes).sum()
        ends[i] = rest.min(initial=np.inf), -rest.max(initial=-np.inf)
    return cubes, counts, ends


def _merged(
    first: tuple[Floats, Floats, Floats], second: tuple[Floats, Floats, Floats]
) -> tuple[Floats, Floats, Floats]:
    return first[0] + second[0], first[1] + second[1], np.minimum(first[2], second[2])
