"""Slopes that a mixed model takes to be one, though they differ by level or by group."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from slopewise.analyses.coefficients.topics import Caution
from slopewise.analyses.coefficients.variation import varies_within
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import significant
from slopewise.core.tails import chi_squared_p_value
from slopewise.formula.design import Term
from slopewise.formula.grammar.bars import with_terms
from slopewise.formula.syntax import Name
from slopewise.inference.agenda import outermost
from slopewise.models.fit import Fit
from slopewise.models.fitting import fit_model

_MOST_ROWS, _MOST_PREDICTORS = 200_000, 10
_LEAST_GAP = 0.25
"""As a share of the larger slope."""
_MOST_SLOPE_ROWS, _MOST_REFITS, _FEWEST_GROUPS, _LEAST_WIDENING = 10_000, 4, 5, 1.2


def missing_slopes(fit: Fit) -> list[Caution]:
    """The random slope whose absence most narrows a standard error, if the data clearly need it."""
    if not fit.mixed or fit.size > _MOST_SLOPE_ROWS:
        return []
    found = []
    for term, grouping, formula in islice(_with_slopes(fit), _MOST_REFITS):
        with suppress(SlopewiseError):
            wider = fit_model(
                replace(fit.specification, formula=formula), fit.rows("a refit").selection.source
            )
            # REML likelihoods compare here, since the fixed terms are the same.
            gain = max(2 * (wider.log_likelihood - fit.log_likelihood), 0)
            p_value = chi_squared_p_value(gain, wider.parameter_count - fit.parameter_count)
            own = [j for j in term.columns if fit.basis.kept[j]]
            ratio = (wider.basis.errors()[own] / fit.basis.errors()[own]).max(initial=0)
            if significant(p_value, 0.99) and ratio >= _LEAST_WIDENING:
                numbers = {"p": p_value, "wider": float(ratio)}
                found.append(
                    Caution("missing_slope", [term.name], numbers, [grouping], formulas=[formula])
                )
    return sorted(found, key=lambda caution: -caution.numbers["wider"])[:1]


def _with_slopes(fit: Fit) -> Iterator[tuple[Term, str, str]]:
    """Each formula that gives a lone random intercept the slope of a term that varies inside it."""
    design, formula = fit.design, " ".join(fit.design.formula.split())
    for name, grouping in design.groupings.items():
        lone = re.search(rf"\( ?1 ?\| ?{re.escape(name)} ?\)", formula)
        parts = sum(part.grouping is grouping for part in design.random)
        if lone and parts == 1 and len(grouping) >= _FEWEST_GROUPS:
            inside = varies_within(fit, grouping)
            for term in design.terms:
                small = len(term.predictors) == 1 and len(term.columns) <= 2
                if small and inside[term.columns].all():
                    yield term, name, formula.replace(lone[0], f"({term.name} | {name})")


def two_slopes(fit: Fit) -> list[Caution]:
    """One refit, with each plain predictor's group means beside it, tests all (Mundlak 1978)."""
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
