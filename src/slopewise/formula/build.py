"""Make a design from a formula and the data."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import lru_cache
from itertools import product
from typing import Any

from slopewise.core import pasting
from slopewise.core.data import Source, Variable
from slopewise.core.errors import SlopewiseError, quoted, unknown
from slopewise.core.frozen import frozen
from slopewise.core.limits import DESIGN_COLUMNS
from slopewise.core.rows import Selection
from slopewise.formula.coding import CodingChoice, make_coding
from slopewise.formula.design import (
    INTERCEPT,
    Column,
    Contrast,
    Design,
    Factor,
    Outcome,
    OutcomeKind,
    RandomPart,
    Term,
)
from slopewise.formula.evaluate import Learned
from slopewise.formula.functions import BY_GROUP, CATEGORICAL, SEVERAL_COLUMNS
from slopewise.formula.grammar.bars import GroupTerms, group_name, split
from slopewise.formula.grammar.parser import Formula, parse
from slopewise.formula.grammar.terms import Terms, expand
from slopewise.formula.kinds import column_kind, declared_levels, kind_of, require_varying
from slopewise.formula.learn import factor_calls, learn
from slopewise.formula.learned.splines import spline_columns
from slopewise.formula.outcomes import check_outcome, outcome_levels, refuse_reference
from slopewise.formula.syntax import (
    Call,
    Chain,
    Component,
    Constant,
    Dot,
    Expression,
    Name,
    Unary,
    bare,
    is_call,
)

_parsed, _split, _expanded = lru_cache(64)(parse), lru_cache(64)(split), lru_cache(64)(expand)
"""Simulations and loops fit the same formula many times."""


@frozen
class Plan:
    """A formula matched to a source's columns, before any row is read."""

    formula: Formula
    terms: Terms
    predictors: Mapping[str, Expression]
    variables: Mapping[str, Variable]
    bars: GroupTerms

    @property
    def groups(self) -> dict[str, Sequence[Variable]]:
        """The columns behind each grouping, whether of effects or of `within()`."""
        every = [*self.bars.absorbed, *(columns for _, columns in self.bars.random)]
        every += [(node,) for node in _means_by(self.formula)]
        return {group_name(own): [self.variables[n.name] for n in own] for own in every}


@frozen
class Choices:
    """How the user wants categories coded."""

    coding: Mapping[str, CodingChoice] = field(default_factory=dict)
    reference: Mapping[str, object] = field(default_factory=dict)
    event: object = None


def source_for(text: str, source: Source, groups: Sequence[str], others: Sequence[str]) -> Source:
    """A source made ready for a formula, for columns that name `groups`, and for some `others`."""
    formula = _parsed(text)
    nodes = [*formula.outcome.walk(), *formula.predictors.walk()]
    if not any(isinstance(node, Dot) for node in nodes):
        source.expect([*formula.outcome.variables, *formula.predictors.variables, *groups, *others])
    factors = (bare(node.children[0]) for node in nodes if is_call(node, *CATEGORICAL))
    bars = _split(formula)
    columns = (*bars.absorbed, *(own for _, own in bars.random), _means_by(formula))
    groups = [*groups, *(node.name for own in columns for node in own)]
    return source.with_codes([*groups, *(node.name for node in factors if isinstance(node, Name))])


def _means_by(formula: Formula) -> list[Name]:
    nodes = (*formula.outcome.walk(), *formula.predictors.walk())
    groups = (node.children[1] for node in nodes if is_call(node, *BY_GROUP))
    return [node for node in groups if isinstance(node, Name)]


def plan(text: str, source: Source, reserved: Sequence[str] = ()) -> Plan:
    """Match a formula to a source. A `.` leaves out the outcome and the `reserved` columns."""
    formula = _parsed(text)
    mentioned = [*formula.outcome.variables, *formula.predictors.variables]
    reserved = [source.variable(name).name for name in reserved]
    found = {name: source.variable(name) for name in mentioned}
    if any(name != variable.name for name, variable in found.items()):
        formula = parse(text, {name: variable.name for name, variable in found.items()})
    bars = _split(formula)
    groups = [node for own in (*bars.absorbed, *(own for _, own in bars.random)) for node in own]
    slopes = [node for own, _ in bars.random for term in own.terms for node in term]
    taken = {*formula.outcome.variables, *reserved, *(node.name for node in groups)}
    terms = _expanded(bars.fixed, tuple(name for name in source.names if name not in taken))
    predictors = {node.text: node for term in terms.terms for node in term}
    known = {variable.name: variable for variable in found.values()}
    variables: dict[str, Variable] = {}
    for node in (formula.outcome, *predictors.values(), *terms.offsets, *slopes, *groups):
        require_varying(node)
        variables |= {name: known.get(name) or source.variable(name) for name in node.variables}
    if bars.absorbed:
        terms = replace(terms, intercept=True)  # It is among the effects, whatever was written.
    if not terms.terms and not terms.intercept:
        raise SlopewiseError(
            "The formula has no terms and no intercept, so there is nothing to fit."
        )
    return Plan(formula, terms, predictors, variables, bars)


def build_design(
    plan: Plan,
    rows: Selection | None,
    choices: Choices,
    kind: OutcomeKind,
    learned: Learned | None = None,
) -> Design:
    """Learn what the formula needs from the rows, and lay out the columns.

    Plain numbers need no rows, and nor does what has been `learned` already.
    """
    variables, outcome = plan.variables, plan.formula.outcome
    check_outcome(outcome, variables, kind)
    if kind == "ordered" and not plan.terms.intercept:
        raise SlopewiseError(
            "An ordinal model has thresholds in place of an intercept, so leave out the 0 or -1."
        )
    if kind == "unordered" and plan.terms.offsets:
        raise SlopewiseError("A multinomial model takes no offset: it has no one slope to fix.")
    for offset in plan.terms.offsets:
        if column_kind(offset, variables) == "text":
            raise SlopewiseError(f"{quoted(offset.text)} must be numeric.")
    slopes = {n.text: n for own, _ in plan.bars.random for term in own.terms for n in term}
    predictors = (slopes | dict(plan.predictors) if slopes else plan.predictors).values()
    categorical = [n for n in predictors if kind_of(n, variables) != "number"]
    levelled = [outcome] if kind != "number" and not is_call(outcome, "cbind") else []
    learned = learned or Learned(variables)
    if rows is not None:
        nodes = [outcome, *predictors, *plan.terms.offsets]
        learn(learned, nodes, categorical + levelled, rows)
    for node in categorical:
        if len(levels := learned.levels[node.text]) < 2:
            raise SlopewiseError(
                f"{quoted(node.text)} has only one level, {quoted(levels.labels[0])}, in the rows "
                "fitted, so there is nothing to compare. Leave it out of the formula."
            )
    if kind == "ordered":
        refuse_reference(outcome, choices.reference)
    referred = [*categorical, *(levelled if kind == "unordered" else [])]
    for text, level in _by_factor(choices.reference, "reference", referred, plan).items():
        learned.levels[text] = learned.levels[text].starting_with(level)
    for own in (plan.terms, *(own for own, _ in plan.bars.random)):
        _check_width(own, _dummies(own, {node.text for node in categorical}), learned)
    factors = _factors(categorical, plan, learned, choices)
    terms, columns = _laid_out(plan.terms, factors)
    random = (
        RandomPart(learned.groupings[group_name(groups)], *_laid_out(own, factors)[::-1])
        for own, groups in plan.bars.random
    )
    return Design(
        plan.formula.text,
        Outcome(
            outcome,
            outcome_levels(outcome, learned, kind, choices.event) if levelled else None,
            declared_levels(outcome, variables) or (),
        ),
        plan.terms.intercept,
        terms,
        columns,
        {text: factors[text] for text in plan.predictors if text in factors},
        plan.terms.offsets,
        learned,
        plan.terms.idle_powers,
        tuple(random),
        tuple(learned.groupings[group_name(groups)] for groups in plan.bars.absorbed),
    )


def _laid_out(
    wanted: Terms, factors: Mapping[str, Factor]
) -> tuple[tuple[Term, ...], tuple[Column, ...]]:
    dummies = _dummies(wanted, set(factors))
    columns, terms = [Column(INTERCEPT)] if wanted.intercept else [], []
    for nodes, full in zip(wanted.terms, dummies, strict=True):
        start = len(columns)
        columns += _columns(nodes, full, factors)
        terms.append(Term(":".join(n.text for n in nodes), nodes, range(start, len(columns))))
    return tuple(terms), tuple(columns)


def _dummies(terms: Terms, factors: set[str]) -> list[set[str]]:
    """For each term, the factors that R gives a column for every level."""
    earlier: dict[str, list[set[str]]] = {}
    dummies = []
    for term in terms.terms:
        names = {node.text for node in term}
        full = set()
        for name in names & factors:
            margin = names - {name}
            if margin and not any(margin <= other for other in earlier.get(min(margin), [])):
                full.add(name)
        dummies.append(full)
        for name in names:
            earlier.setdefault(name, []).append(names)
    if not terms.intercept:
        # The first factor takes the place of the intercept.
        for term, full in zip(terms.terms, dummies, strict=True):
            if first := next((node.text for node in term if node.text in factors), None):
                full.add(first)
                break
    return dummies


def _check_width(terms: Terms, dummies: list[set[str]], learned: Learned) -> None:
    def width(node: Expression, full: set[str]) -> int:
        if node.text in learned.levels and not is_call(bare(node), "as.numeric"):
            return len(learned.levels[node.text]) - (node.text not in full)
        return len(_numeric_columns(node))

    widths = [
        math.prod(width(node, full) for node in term)
        for term, full in zip(terms.terms, dummies, strict=True)
    ]
    if sum(widths) > DESIGN_COLUMNS:
        widest = terms.terms[widths.index(max(widths))]
        raise SlopewiseError(
            f"The design would have {sum(widths):,} columns, and the limit is {DESIGN_COLUMNS:,}. "
            f"The term {quoted(':'.join(node.text for node in widest))} makes {max(widths):,} of "
            "them. An ID column used as a factor is the usual cause: absorb it, as in "
            "'y ~ x | id', or give it a random term."
        )


def _factors(
    nodes: Sequence[Expression], plan: Plan, learned: Learned, choices: Choices
) -> dict[str, Factor]:
    codings = _by_factor(choices.coding, "coding", nodes, plan)
    factors = {}
    for node in nodes:
        levels = learned.levels[node.text]
        written = (call.options["contr"] for call in factor_calls(node) if "contr" in call.options)
        coding = make_coding(codings.get(node.text, next(written, "treatment")), levels)
        factors[node.text] = Factor(node, levels, coding)
    return factors


def _by_factor(
    given: Mapping[str, Any], option: str, factors: Sequence[Expression], plan: Plan
) -> dict[str, Any]:
    """Key an option by factor, where users may name a factor or the column inside it."""
    keyed: dict[str, Any] = {}
    for name, value in given.items():
        wanted = str(name).casefold()
        exact = [node for node in factors if name == node.text or [name] == node.variables]
        loose = [node for node in factors if [wanted] == [v.casefold() for v in node.variables]]
        if not (meant := exact or loose) and name in plan.variables:
            raise SlopewiseError(
                f"{option}= applies to factors, and {quoted(name)} is not one in this formula. "
                f"Write {pasting.as_factor(name)} to treat it as categories."
            )
        if not meant:
            raise unknown("factor", name, [node.text for node in factors], f"for {option}=")
        keyed |= {node.text: value for node in meant}
    return keyed


def _columns(
    nodes: Sequence[Expression], full: set[str], factors: Mapping[str, Factor]
) -> Iterator[Column]:
    def parts(node: Expression) -> Sequence[tuple[str, Expression | Contrast]]:
        if (factor := factors.get(node.text)) is None:
            return _numeric_columns(node)
        dummy = node.text in full
        contrasts = (Contrast(factor, i, dummy) for i in range(len(factor.levels) - (not dummy)))
        return [(f"{node.text}[{contrast.label}]", contrast) for contrast in contrasts]

    # As in R, the first variable of a term varies fastest.
    for backwards in product(*map(parts, reversed(nodes))):
        names, chosen = zip(*reversed(backwards), strict=True)
        numbers = tuple(part for part in chosen if isinstance(part, Expression))
        contrasts = tuple(part for part in chosen if isinstance(part, Contrast))
        yield Column(":".join(names), numbers, contrasts)


def _numeric_columns(node: Expression) -> list[tuple[str, Expression]]:
    call = bare(node)
    if not (isinstance(call, Call) and call.function in SEVERAL_COLUMNS):
        return [(node.text, node)]
    count = spline_columns(call) if call.function == "ns" else int(call.options.get("degree", 1))
    degrees = range(1, count + 1)
    names = [f"{node.text}[{degree}]" for degree in degrees] if len(degrees) > 1 else [node.text]
    x = call.argument
    if call.options.get("raw"):
        base = x if isinstance(x, Name | Call) else Unary.of("(", x, x.position)
        parts = [x, *(Chain.of([base, Constant(str(d), 0, float(d))], ["^"]) for d in degrees[1:])]
    else:
        parts = [Component(f"{call.text}[{d}]", 0, d, children=(call,)) for d in degrees]
    return list(zip(names, parts, strict=True))
