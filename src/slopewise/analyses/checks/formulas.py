"""Formulas to try next, made from the user's own."""

from __future__ import annotations

import re
from collections.abc import Iterable

from slopewise.core.moments import Spread
from slopewise.formula.design import Design, Term
from slopewise.formula.grammar.bars import terms_and_absorbed
from slopewise.formula.syntax import Call, Expression, Name, bare
from slopewise.models.fit import Fit

_SIDES = re.compile(r"""((?:`(?:\\.|[^`])*`|"[^"]*"|'[^']*'|[^~∼˜])*)[~∼˜](.*)""", re.DOTALL)
_MOST_CROSSED, _SPLINE_DF = 5, 4


def _right(design: Design) -> str:
    """The terms, without any absorbed effects."""
    sides = _SIDES.fullmatch(terms_and_absorbed(design.formula)[0])
    assert sides is not None
    return re.sub(r"\s*\n\s*", " ", sides[2].strip())


def _formula(design: Design, right: str, left: str | None = None) -> str:
    return f"{left or design.outcome.name} ~ {right}{terms_and_absorbed(design.formula)[1]}"


def adding(design: Design, term: str) -> str:
    return _formula(design, f"{_right(design)} + {term}")


def _wrapped(right: str, text: str, template: str) -> str:
    return re.sub(
        rf"(?<![\w.`]){re.escape(text)}(?![\w.`(])", lambda x: template.format(x[0]), right
    )


def with_spline(fit: Fit, text: str | None) -> str | None:
    """The formula with a curve in place of a predictor that it takes only as it is."""
    if text not in _plain_predictors(fit) or fit.design.random:
        return None
    assert text is not None
    return _formula(fit.design, _wrapped(_right(fit.design), text, f"ns({{}}, {_SPLINE_DF})"))


def with_power(design: Design, node: Expression, degree: int, polynomial: Call | None) -> str:
    if polynomial is not None and polynomial.text in (right := _right(design)):
        more = degree + 2 * (polynomial.function == "ns")
        higher = right.replace(polynomial.text, f"{polynomial.function}({node.text}, {more})")
        return _formula(design, higher)
    node = bare(node)
    base = node.text if isinstance(node, Name | Call) else f"({node.text})"
    return adding(design, f"I({base}^{degree})")


def with_products(design: Design) -> str | None:
    """For a small additive model, the same with every two-way interaction."""
    terms = design.terms
    if not 2 <= len(terms) <= _MOST_CROSSED or any(len(term.predictors) > 1 for term in terms):
        return None
    if any(len(term.predictors[0].variables) != 1 for term in terms):
        return None
    by_variable = {term.predictors[0].variables[0]: term.name for term in reversed(terms)}
    names = list(by_variable.values())[::-1]
    if len(names) < 2:
        return None
    return adding(design, ":".join(names) if len(names) == 2 else f"({' + '.join(names)})^2")


def with_logs(fit: Fit, outcome: bool, predictors: Iterable[str] = ()) -> str | None:
    """The formula with logarithms, unless one of them does not exist or could cure nothing."""
    design, left, right = fit.design, fit.design.outcome.name, _right(fit.design)
    if outcome:
        plain = fit.link.straight and isinstance(design.outcome.node, Name) and not design.offsets
        if not (plain and _loggable(fit.spreads[left])):
            return None
        left = f"log({left})"
    for text in predictors:
        right = _wrapped(right, text, "log({})")
    return _formula(design, right, left) if outcome or right != _right(design) else None


def loggable_predictors(fit: Fit) -> list[str]:
    return [text for text in _plain_predictors(fit) if _loggable(fit.spreads[text])]


def _plain_predictors(fit: Fit) -> list[str]:
    """Those that the formula takes only as they are."""
    design = fit.design
    nodes = [node for term in design.terms for node in term.predictors]
    inside = {
        name
        for node in (*nodes, *design.offsets)
        if not isinstance(node, Name)
        for name in node.variables
    }
    return [
        text
        for text, node in design.numbers.items()
        if isinstance(node, Name) and node.name not in inside
    ]


def _loggable(spread: Spread) -> bool:
    # Over a narrow range a logarithm is nearly a straight line.
    return not spread.two_valued and 0 < 3 * spread.low <= spread.high


def without(design: Design, term: Term) -> str | None:
    """The formula less a term, unless other terms are built on its variables."""
    used = {name for node in term.predictors for name in node.variables}
    others = (node for other in design.terms if other is not term for node in other.predictors)
    if any(used.intersection(node.variables) for node in others):
        return None
    return _formula(design, f"{_right(design)} - {term.name}")
