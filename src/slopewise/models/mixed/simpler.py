"""The formula that leaves out what a singular fit found no room for."""

from __future__ import annotations

from collections.abc import Sequence

from slopewise.formula.design import Term
from slopewise.formula.grammar.bars import split
from slopewise.formula.grammar.parser import parse
from slopewise.models.fit import Fit
from slopewise.models.mixed.contract import PartEstimates


def simpler_formula(fit: Fit) -> str | None:
    """None unless the fit is singular."""
    assert fit.mixed is not None
    if not any(own.singular for own in fit.mixed.parts):
        return None
    fixed = split(parse(fit.design.formula)).fixed
    right = [fixed.predictors.text.removeprefix("1 + ")]
    for own in fit.mixed.parts:
        intercept, terms = _kept(own)
        if intercept or terms:
            inside = " + ".join([str(int(intercept)), *(term.name for term in terms)])
            right.append(f"({inside} | {own.part.grouping.name})")
    return f"{fixed.outcome.text} ~ {' + '.join(right)}"


def _kept(own: PartEstimates) -> tuple[bool, Sequence[Term]]:
    """What has some variance. If everything has, the last and most complex term goes."""
    part, varies = own.part, own.covariance.diagonal() > 0
    intercept = not part.columns[0].variables
    terms = [term for term in part.terms if varies[term.columns].any()]
    if own.singular and varies.any() and len(terms) == len(part.terms) and varies[0]:
        return intercept or len(terms) == 1, terms[:-1]
    return intercept and bool(varies[0]), terms
