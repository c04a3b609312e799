"""What a bar means in a formula: lme4's random terms, and fixest's absorbed effects."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from slopewise.core.errors import quoted
from slopewise.core.frozen import frozen
from slopewise.formula.functions import CATEGORICAL
from slopewise.formula.grammar.parser import NO_INSTRUMENTS, Formula, parse
from slopewise.formula.grammar.terms import Terms, expand
from slopewise.formula.syntax import Chain, Constant, Expression, Name, Unary, is_call, pointing

Columns = tuple[Name, ...]
"""Those whose combinations make some groups."""


@frozen
class GroupTerms:
    fixed: Formula
    """The formula without them."""
    random: Sequence[tuple[Terms, Columns]] = ()
    absorbed: Sequence[Columns] = ()


def group_name(columns: Columns) -> str:
    return ":".join(node.text for node in columns)


def split(formula: Formula) -> GroupTerms:
    fixed, absorbed = formula.predictors, list[Columns]()
    if _is_bar(fixed):
        if len(fixed.children) > 2:
            raise pointing(formula.text, fixed.children[2].position, NO_INSTRUMENTS)
        fixed, after = fixed.children
        absorbed = [] if after.text == "0" else _groups(formula, after)
        plain = {node.text for _, node in _summands(fixed)}
        for twice in (own for own in absorbed if group_name(own) in plain):
            message = f"{quoted(twice[0].text)} stands on both sides of the bar. {NO_INSTRUMENTS}"
            raise pointing(formula.text, twice[0].position, message)
    parts = _summands(fixed)
    bars = [node for sign, node in parts if sign == "+" and _is_bar(_inside(node))]
    if not bars:
        return GroupTerms(replace(formula, predictors=fixed), (), absorbed)
    if absorbed:
        message = "A model has random terms or absorbed effects, and not both."
        raise pointing(formula.text, absorbed[0][0].position, message)
    # R keeps the intercept that a formula of random terms alone does not mention.
    rest = [(sign, node) for sign, node in parts if node not in bars]
    fixed = Chain.of(
        [Constant("1", 0, 1.0), *(node for _, node in rest)], [sign for sign, _ in rest]
    )
    random = [term for node in bars for term in _random(formula, _inside(node))]
    return GroupTerms(replace(formula, predictors=fixed if rest else fixed.children[0]), random)


def with_terms(text: str, more: str) -> str:
    """A formula with something added to its terms, which end where absorbed effects begin."""
    head, tail = terms_and_absorbed(text)
    return f"{head} {more}{tail}"


def terms_and_absorbed(text: str) -> tuple[str, str]:
    if not _is_bar(right := parse(text).predictors):
        return text.rstrip(), ""
    bar = text.rindex("|", 0, right.children[1].position)
    return text[:bar].rstrip(" |"), " " + text[bar:]


def _is_bar(node: Expression) -> bool:
    return isinstance(node, Chain) and node.operators[0] == "|"


def _inside(node: Expression) -> Expression:
    while isinstance(node, Unary) and node.operator == "(":
        node = node.children[0]
    return node


def _summands(node: Expression) -> list[tuple[str, Expression]]:
    if isinstance(node, Chain) and node.operators[0] in "+-":
        return [("+", node.children[0]), *node.links]
    return [("+", node)]


def _random(formula: Formula, bar: Expression) -> Iterator[tuple[Terms, Columns]]:
    if len(bar.children) > 2:
        raise pointing(formula.text, bar.children[2].position, "A random term has one bar.")
    left, right = bar.children
    terms = expand(replace(formula, predictors=left), ())
    if terms.offsets or not (terms.terms or terms.intercept):
        message = "A random term needs an intercept or a slope before its bar, and takes no offset."
        raise pointing(formula.text, left.position, message)
    each = [terms]
    if formula.text[: right.position].rstrip().endswith("||"):
        each = [replace(terms, terms=())] * terms.intercept
        each += [replace(terms, intercept=False, terms=(term,)) for term in terms.terms]
    return ((own, columns) for columns in _groups(formula, right) for own in each)


def _groups(formula: Formula, node: Expression) -> list[Columns]:
    """`a + b` is two groupings, `a:b` or `a^b` one, and `a/b` is `a` and `b:a`."""
    node = _inside(node)
    if is_call(node, *CATEGORICAL):
        return _groups(formula, node.children[0])
    if isinstance(node, Name):
        return [(node,)]
    if not (isinstance(node, Chain) and set(node.operators) <= set("+:^/")):
        message = "After the bar, name the columns that make the groups, as in id or school/class."
        raise pointing(formula.text, node.position, message)
    found = _groups(formula, node.children[0])
    for operator, operand in node.links:
        more = _groups(formula, operand)
        if operator == "/":
            found += [inner + found[-1] for inner in more]
        else:
            found = found + more if operator == "+" else [a + b for a in found for b in more]
    return list({frozenset(n.text for n in own): own for own in found}.values())
