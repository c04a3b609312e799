"""Predictors whose slope within groups differs from their slope between them (Mundlak 1978)."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np

from slopewise.analyses.coefficients.topics import Caution
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import significant
from slopewise.formula.grammar.bars import with_terms
from slopewise.formula.syntax import Name
from slopewise.inference.agenda import outermost
from slopewise.models.fit import Fit
from slopewise.models.fitting import fit_model

_MOST_ROWS, _MOST_PREDICTORS = 200_000, 10
_LEAST_GAP = 0.25
"""As a share of the larger slope."""


def two_slopes(fit: Fit) -> list[Caution]:
    """One refit, with each plain predictor's group means beside it, tests them all."""
    design = fit.design
    simple = [each for each in design.groupings.values() if len(each.members) == 1]
    taken = {name for node in design.numbers.values() if node.children for name in node.variables}
    alone = (term.predictors[0] for term in outermost(design) if len(term.predictors) == 1)
    plain = [
        n.text
        for n in alone
        if isinstance(n, Name) and n.text in design.numbers and n.name not in taken
    ]
    if not (fit.mixed and simple and 0 < len(plain) <= _MOST_PREDICTORS and fit.size <= _MOST_ROWS):
        return []
    group, found = max(simple, key=len).name, []
    means = [f"between({text}, {group})" for text in plain]
    formula = with_terms(design.formula, "+ " + " + ".join(means))
    with suppress(SlopewiseError):
        wider = fit_model(
            replace(fit.specification, formula=formula), fit.rows("a refit").selection.source
        )
        basis, names = wider.basis, wider.design.names
        gaps = basis.wald(np.eye(len(names))[[names.index(each) for each in means]])
        for text, gap, p_value in zip(
            plain, gaps.estimate.tolist(), gaps.p_value.tolist(), strict=True
        ):
            within = float(basis.values[names.index(text)])
            large = abs(gap) >= _LEAST_GAP * max(abs(within), abs(within + gap))
            if large and significant(p_value * len(plain), 0.99):
                numbers = {"within": within, "between": within + gap, "p": p_value}
                found.append(Caution("two_slopes", [text], numbers, [group]))
    return found
