"""Choose what to say about a model's coefficients, in the order of its terms."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from slopewise.analyses.coefficients.estimates import coefficients
from slopewise.analyses.explain.curves import curve, degree_in, is_spline, polynomial_dial
from slopewise.analyses.explain.findings import Curve, Effect, Finding, WholeTerm
from slopewise.analyses.explain.interpreter import Interpreter
from slopewise.core.estimates import Estimate, Estimates, JointTest
from slopewise.formula.design import Factor, Term
from slopewise.formula.evaluate import Scope
from slopewise.formula.syntax import Expression
from slopewise.inference.conditions import (
    Among,
    At,
    Condition,
    Step,
    case_of,
    node_moved,
    subject_of,
)
from slopewise.inference.dials import dial_of
from slopewise.inference.grid import Case, design_rows, follows_inputs
from slopewise.inference.places import Place, Places, axes_for, moderators_of
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit

_MOST_SENTENCES = 20
"""For the coefficients of one term."""
_MOST_CURVES = 6


def explain(interpreter: Interpreter, standard: Scaled | None) -> dict[Term, list[Finding]]:
    """What each term says, with the betas of `standard` where they describe the same thing."""
    scaled, fit = interpreter.scaled, interpreter.fit
    if not fit.spreads[fit.design.outcome.name].sd:
        return {}
    estimates, described = coefficients(scaled, interpreter.level), set[str]()
    pairs = [
        (term, finding)
        for term in interpreter.terms[fit.first_listed :]
        for finding in (
            _curved(interpreter, term, estimates, described)
            if interpreter.is_curved(term)
            else _coefficients(interpreter, term, estimates)
        )
    ]
    findings = [finding for _, finding in pairs]
    if standard is not None and standard is not scaled:
        findings = _with_betas(findings, standard, interpreter.level)
    if not fit.link.straight:
        findings = _with_responses(findings, interpreter)
    by_term: dict[Term, list[Finding]] = {term: [] for term in interpreter.terms}
    for (term, _), finding in zip(pairs, findings, strict=True):
        by_term[term].append(finding)
    return by_term


def _coefficients(interpreter: Interpreter, term: Term, estimates: Estimates) -> Iterator[Finding]:
    subjects = list(interpreter.subjects[term].values())
    columns = [j for j in term.columns if interpreter.fit.basis.kept[j]]
    if len(columns) > _MOST_SENTENCES:
        yield WholeTerm(term.name, "many", subjects, len(columns), interpreter.joint(columns))
        return
    effects = [interpreter.coefficient(term, j, estimates[j]) for j in columns]
    if not subjects and effects == [None]:
        effects = [_at_zeros(interpreter, estimates[0])]
    for effect in filter(None, effects):
        outside = any(isinstance(c, At) and c.outside for c in effect.conditions)
        yield (
            replace(effect, typical=_at_means(interpreter, effect))
            if outside and not effect.moves
            else effect
        )
    if unread := [j for j, effect in zip(columns, effects, strict=True) if effect is None]:
        yield WholeTerm(term.name, "tangled", subjects, len(unread), interpreter.joint(columns))
        for j in unread if subjects else []:
            if len(moves := interpreter.moves(j)[0]) == len(subjects) == 1:
                yield from _estimable(
                    interpreter.effects_at(moves, [interpreter.moderators_at_means(subjects)])
                )
        if not subjects:
            yield from _estimable(
                interpreter.effects_at(
                    [], [interpreter.at_means(interpreter.all_subjects.values())]
                )
            )
    yield from _single_transformation(interpreter, term)


def _at_zeros(interpreter: Interpreter, intercept: Estimate) -> Effect | None:
    """The intercept as the prediction at zeros and reference levels, if that is what it is."""
    fit, design = interpreter.fit, interpreter.design
    free = [f for f in design.factors.values() if not follows_inputs(f, design)]
    # The columns of a spline are all zero at its lowest value.
    starts = {t: fit.spreads[t].low * is_spline(interpreter, n) for t, n in design.inputs.items()}
    conditions: list[Condition] = [
        *(At(node, starts[text] + 0.0, fit.spreads[text]) for text, node in design.inputs.items()),
        *(Among(factor, factor.coding.hypotheses[0]) for factor in free),
    ]
    [row] = design_rows(fit, [case_of(conditions)])
    plain = interpreter.scaled.rescaling is None and not interpreter.entangled[0]
    return (
        Effect([], conditions, [], intercept, 0)
        if plain and np.abs(row[1:]).max() < 1e-12
        else None
    )


def _at_means(interpreter: Interpreter, intercept: Effect) -> Effect | None:
    """The prediction with the numeric conditions moved to their means."""
    design, conditions = interpreter.design, intercept.conditions
    levels = [
        c for c in conditions if isinstance(c, Among) and not follows_inputs(c.factor, design)
    ]
    numbers = interpreter.at_means(
        [*(c.node for c in conditions if isinstance(c, At)), *design.offsets]
    )
    named = set(map(subject_of, conditions))
    rest = interpreter.at_means(f.node for f in design.factors.values() if f.name not in named)
    return next(iter(_estimable(interpreter.effects_at([], [[*numbers, *levels, *rest]]))), None)


def _single_transformation(interpreter: Interpreter, term: Term) -> Iterator[Curve]:
    """A slope per unit of `sqrt(x)` or `I(x^2)` says little until it is drawn against `x`."""
    column = interpreter.design.columns[term.columns[0]]
    lines = interpreter.design.powers.of(column.numbers)
    if len(lines) == 1 and not column.contrasts:
        inputs, subject = (
            interpreter.dials.inputs[lines[0].node.text],
            interpreter.dials.subject(lines[0].node),
        )
        alone = len(interpreter.terms_with([subject.text])) == 1
        straight_in = dial_of(lines[0].node, Scope(interpreter.design.learned, None)).node
        transformed = len(inputs) == 1 and inputs[0].text != straight_in.text
        if alone and transformed and not interpreter.fit.spreads[inputs[0].text].two_valued:
            whole = _relation(interpreter, subject, [term])
            yield replace(curve(interpreter, inputs[0], []), whole=whole)


def _relation(
    interpreter: Interpreter, node: Expression, terms: Sequence[Term]
) -> JointTest | None:
    """The test of a curve, unless it would test a level of zero, or miss a part of the curve."""
    if not interpreter.design.intercept or interpreter.sharing(node):
        return None
    return interpreter.joint([j for term in terms for j in term.columns])


def _curved(
    interpreter: Interpreter, term: Term, estimates: Estimates, described: set[str]
) -> Iterator[Finding]:
    subjects = interpreter.subjects[term]
    for node in interpreter.dials.curved.values():
        if node.text in subjects and node.text not in described:
            described.add(node.text)
            yield from _curves(interpreter, node, estimates)
    key = ":".join(sorted(subjects))
    if len(subjects) > 1 and key not in described:
        described.add(key)
        alike = [
            t
            for t in interpreter.terms_with(subjects)
            if len(interpreter.subjects[t]) == len(subjects)
        ]
        columns = [j for other in alike for j in other.columns]
        bent = {node.text for node in interpreter.dials.curved.values()}
        subjects = dict(sorted(subjects.items(), key=lambda item: item[0] not in bent))
        yield WholeTerm(
            term.name, "curved", list(subjects.values()), len(columns), interpreter.joint(columns)
        )


def _curves(interpreter: Interpreter, node: Expression, estimates: Estimates) -> list[Curve]:
    terms = interpreter.terms_with([node.text])
    others = {
        t: n for term in terms for t, n in interpreter.subjects[term].items() if t != node.text
    }
    places = _typical_places(interpreter.fit, node) or [interpreter.at_means(others.values())]
    curves = [curve(interpreter, node, place) for place in places]
    curves[-1] = replace(curves[-1], whole=_relation(interpreter, node, terms))
    if polynomial_dial(interpreter, node) is None:
        return curves
    degrees = {j: degree_in(interpreter, node, j) for term in terms for j in term.columns}
    bending = [j for j, degree in degrees.items() if degree > 1]
    bend, tangent = interpreter.joint(bending) if bending else None, None
    for j in (j for j, degree in degrees.items() if degree == 1 and not others):
        lines = [
            line
            for k in degrees
            for line in interpreter.scaled.lines(interpreter.design.columns[k])
        ]
        zeros = [
            interpreter.dials.zero(line, interpreter.scaled) for line in lines if len(degrees) > 1
        ]
        squares = [z for z, line in zip(zeros, lines, strict=False) if z]
        if (
            squares
            and len(squares) == len(lines)
            and len({round(z.value, 9) for z in squares}) == 1
        ):
            moves, times = interpreter.moves(j)
            tangent = Effect(moves, squares[:1], [], estimates[j].times(times), j)
    return [*curves[:-1], replace(curves[-1], bend=bend, tangent=tangent)]


def _with_betas(findings: list[Finding], standard: Scaled, level: float) -> list[Finding]:
    """Pair a coefficient with its beta only where both describe the same comparison."""
    betas, in_sds = coefficients(standard, level), Interpreter(standard, level)

    def paired(effect: Effect) -> Effect:
        j = effect.column
        if j is None or len(effect.moves) != 1 or effect.conditions:
            return effect
        if standard.method not in ("columns", "level"):
            moves, times = in_sds.moves(j)
            return replace(
                effect, standard=Effect(moves, [], effect.held, betas[j].times(times), j)
            )
        return replace(effect, standard=Effect([], [], effect.held, betas[j], j))

    return [paired(finding) if isinstance(finding, Effect) else finding for finding in findings]


def _estimable(effects: Sequence[Effect]) -> list[Effect]:
    return [effect for effect in effects if not math.isnan(effect.estimate.value)]


def _typical_places(fit: Fit, node: Expression) -> list[Place]:
    """Every combination of a variable's moderators' typical values, unless there are too many."""
    moderators = moderators_of(fit.design, [node.text])
    if (
        math.prod(len(p.levels) if isinstance(p, Factor) else 2 for p in moderators.values())
        > _MOST_CURVES
    ):
        return []
    places = Places(axes_for(fit, list(moderators), None))
    return places.conditions if len(places) <= _MOST_CURVES else []


def _with_responses(findings: list[Finding], interpreter: Interpreter) -> list[Finding]:
    """Put each single move on the scale of the mean outcome too."""
    pairs = {
        i: pair
        for i, e in enumerate(findings)
        if isinstance(e, Effect)
        and (pair := _before_and_after(e))
        and not interpreter.sharing(node_moved(e.moves[0]))
    }
    rows = design_rows(interpreter.fit, [case for pair in pairs.values() for case in pair])
    means = interpreter.fit.link.mean(interpreter.basis.combined(rows[:, :-1]) + rows[:, -1])
    known = {
        i: pair
        for i, pair in zip(pairs, means.reshape(-1, 2).tolist(), strict=True)
        if not math.isnan(sum(pair))
    }
    return [
        replace(e, responses=(known[i][0], known[i][1]))
        if i in known and isinstance(e, Effect)
        else e
        for i, e in enumerate(findings)
    ]


def _before_and_after(effect: Effect) -> tuple[Case, Case] | None:
    if len(effect.moves) != 1 or any(isinstance(c, At) and c.outside for c in effect.conditions):
        return None
    move, case = effect.moves[0], case_of(effect.conditions)
    if isinstance(move, Step) and not move.inside:
        return None
    if isinstance(move, Step):
        return {**case, move.node.text: move.start}, {**case, move.node.text: move.end}
    if np.count_nonzero(move.weights) != 2 or not math.isclose(move.weights.max(), 1):
        return None
    name = move.factor.name
    return {**case, name: np.maximum(-move.weights, 0)}, {**case, name: np.maximum(move.weights, 0)}
