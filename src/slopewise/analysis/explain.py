"""Choose what to say about a model's coefficients, in the order of its terms."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from slopewise.analysis.coefficients import coefficients
from slopewise.analysis.curves import curve, degree_in, polynomial_dial
from slopewise.analysis.findings import (
    Among,
    At,
    Comparison,
    Condition,
    Curve,
    Effect,
    Finding,
    Move,
    Probe,
    Step,
    TermTest,
)
from slopewise.analysis.grid import Case, at_level, design_rows, follows_inputs, typical_values
from slopewise.analysis.reading import Reading, case_of, subject_of
from slopewise.analysis.standardize import Scaled
from slopewise.core.estimates import Estimates
from slopewise.formula.design import Term
from slopewise.formula.syntax import Expression

_MOST_SENTENCES = 20
"""For the coefficients of one term."""
_MOST_PLACES = 12
_MOST_CURVES = 6


def explain(scaled: Scaled, standard: Scaled | None, level: float) -> list[Finding]:
    """Findings in the units of `scaled`, each with its beta from `standard` where that fits it."""
    if scaled.method == "columns":
        # A dummy or a product has no SD step that anyone could take, so start from original units.
        scaled, standard = Scaled(scaled.fit), scaled
    if scaled.fit.linear and not scaled.fit.spreads[scaled.fit.design.outcome.name].sd:
        return []
    reading, estimates = Reading(scaled, level), coefficients(scaled, level)
    findings: list[Finding] = []
    described: set[str] = set()
    for term in reading.terms:
        if reading.is_curved(term):
            findings += _curved(reading, term, estimates, described)
        else:
            findings += _coefficients(reading, term, estimates)
    for term in reading.terms:
        findings += _probes(reading, term)
    if standard is not None and standard is not scaled:
        findings = _with_betas(findings, reading, standard, level)
    return findings if scaled.fit.linear else _with_chances(findings, reading)


def _coefficients(reading: Reading, term: Term, estimates: Estimates) -> Iterator[Finding]:
    subjects = list(reading.subjects[term].values())
    columns = [j for j in term.columns if reading.fit.solution.kept[j]]
    if len(columns) > _MOST_SENTENCES:
        yield TermTest(term.name, "many", subjects, len(columns), reading.joint(columns))
        return
    effects = [reading.coefficient(term, j, estimates[j]) for j in columns]
    for effect in filter(None, effects):
        outside = any(isinstance(c, At) and c.outside for c in effect.conditions)
        yield (
            replace(effect, typical=_at_means(reading, effect))
            if outside and not effect.moves
            else effect
        )
    if unread := [j for j, effect in zip(columns, effects, strict=True) if effect is None]:
        yield TermTest(term.name, "tangled", subjects, len(unread), reading.joint(columns))
        for j in unread if subjects else []:
            if len(moves := reading.moves(j)[0]) == len(subjects) == 1:
                yield from _estimable(reading.effects_at(moves, [_moderators(reading, subjects)]))
        if not subjects:
            yield from _estimable(
                reading.effects_at([], [reading.at_means(reading.all_subjects.values())])
            )
    yield from _single_transformation(reading, term)


def _estimable(effects: Sequence[Effect]) -> list[Effect]:
    return [effect for effect in effects if not math.isnan(effect.estimate.value)]


def _at_means(reading: Reading, intercept: Effect) -> Effect | None:
    """The prediction with the numeric conditions moved to their means."""
    design, conditions = reading.design, intercept.conditions
    levels = [
        c for c in conditions if isinstance(c, Among) and not follows_inputs(c.factor, design)
    ]
    numbers = reading.at_means(
        [*(c.node for c in conditions if isinstance(c, At)), *design.offsets]
    )
    named = set(map(subject_of, conditions))
    rest = reading.at_means(f.node for f in design.factors.values() if f.name not in named)
    return next(iter(_estimable(reading.effects_at([], [[*numbers, *levels, *rest]]))), None)


def _moderators(
    reading: Reading, involved: Sequence[Expression], beside: Sequence[str] = ()
) -> list[Condition]:
    """Whatever else changes the effect of the involved variables, at its mean."""
    texts = [node.text for node in involved]
    others = {t: n for term in reading.terms_with(texts) for t, n in reading.subjects[term].items()}
    return reading.at_means(node for text, node in others.items() if text not in (*texts, *beside))


def _single_transformation(reading: Reading, term: Term) -> Iterator[Curve]:
    """A slope per unit of `sqrt(x)` or `I(x^2)` says little until it is drawn against `x`."""
    column = reading.design.columns[term.columns[0]]
    lines = reading.design.powers.of(column.numbers)
    if len(lines) == 1 and not column.contrasts:
        inputs, subject = (
            reading.dials.inputs[lines[0].node.text],
            reading.dials.subject(lines[0].node),
        )
        alone = len(reading.terms_with([subject.text])) == 1
        transformed = len(inputs) == 1 and inputs[0].text != subject.text
        if alone and transformed and not reading.fit.spreads[inputs[0].text].two_valued:
            yield replace(curve(reading, inputs[0], []), held=reading.held([subject.text]))


def _curved(
    reading: Reading, term: Term, estimates: Estimates, described: set[str]
) -> Iterator[Finding]:
    subjects = reading.subjects[term]
    for node in reading.dials.curved.values():
        if node.text in subjects and node.text not in described:
            described.add(node.text)
            yield from _curves(reading, node, estimates)
    key = ":".join(sorted(subjects))
    if len(subjects) > 1 and key not in described:
        described.add(key)
        alike = [
            t for t in reading.terms_with(subjects) if len(reading.subjects[t]) == len(subjects)
        ]
        columns = [j for other in alike for j in other.columns]
        bent = {node.text for node in reading.dials.curved.values()}
        subjects = dict(sorted(subjects.items(), key=lambda item: item[0] not in bent))
        yield TermTest(
            term.name, "curved", list(subjects.values()), len(columns), reading.joint(columns)
        )


def _curves(reading: Reading, node: Expression, estimates: Estimates) -> list[Curve]:
    terms = reading.terms_with([node.text])
    others = {t: n for term in terms for t, n in reading.subjects[term].items() if t != node.text}
    places = _places(reading, list(others.values()), _MOST_CURVES)
    curves = [
        curve(reading, node, place) for place in places or [reading.at_means(others.values())]
    ]
    if polynomial_dial(reading, node) is None:
        return curves
    degrees = {j: degree_in(reading, node, j) for term in terms for j in term.columns}
    bending = [j for j, degree in degrees.items() if degree > 1]
    bend, tangent = reading.joint(bending) if bending else None, None
    for j in (j for j, degree in degrees.items() if degree == 1 and not others):
        lines = [line for k in degrees for line in reading.scaled.lines(reading.design.columns[k])]
        zeros = [reading.dials.zero(line, reading.scaled) for line in lines if len(degrees) > 1]
        squares = [z for z, line in zip(zeros, lines, strict=False) if z]
        if (
            squares
            and len(squares) == len(lines)
            and len({round(z.value, 9) for z in squares}) == 1
        ):
            moves, times = reading.moves(j)
            tangent = Effect(moves, squares[:1], [], estimates[j].times(times), j)
    return [*curves[:-1], replace(curves[-1], bend=bend, tangent=tangent)]


def _places(reading: Reading, moderators: Sequence[Expression], most: int) -> list[list[Condition]]:
    """Every combination of the moderators' typical values, or none if there are too many."""
    sizes = [len(f.levels) if (f := reading.design.factors.get(n.text)) else 2 for n in moderators]
    if math.prod(sizes) > most:
        return []
    choices = [_typical(reading, node) for node in moderators]
    return (
        [list(place) for place in product(*choices)] if math.prod(map(len, choices)) <= most else []
    )


def _typical(reading: Reading, node: Expression) -> list[Condition]:
    if factor := reading.design.factors.get(node.text):
        return [Among(factor, at_level(factor, level)) for level in range(len(factor.levels))]
    if node.text in reading.fit.spreads:
        rule, values = typical_values(reading.fit, node)
        spread = reading.fit.spreads[node.text]
    else:
        dials, bases = reading.dials, reading.design.powers.bases.values()
        base = next(base for base in bases if dials.subject(base).text == node.text)
        rule, values = typical_values(reading.fit, base)
        values, spread = sorted(map(dials.of[base.text].solve, values)), dials.spread(base)
        rule = "percentiles" if dials.of[base.text].logged else rule
    if rule == "sd":
        low, mean, high = values
        return [
            At(node, low, spread, "below"),
            At(node, mean, spread, "mean"),
            At(node, high, spread, "above"),
        ]
    return [At(node, value, spread) for value in values]


def _probes(reading: Reading, term: Term) -> Iterator[Probe]:
    """For an interaction that no other contains, one variable's effect at values of the rest."""
    subjects = reading.subjects[term]
    if len(subjects) < 2 or reading.is_curved(term) or len(reading.terms_with(subjects)) > 1:
        return
    moves = [reading.moves(j)[0] for j in term.columns[:_MOST_PLACES]]
    # A slope is easier to follow across groups than a group difference is along a scale.
    steps = [move for move in moves[0] if isinstance(move, Step) and move.kind != "switch"]
    if not (candidates := steps or moves[0]):
        return
    focal = subject_of(candidates[0])
    moderators = [node for text, node in subjects.items() if text != focal]
    distinct: dict[bytes, Move] = {
        move.weights.tobytes() if isinstance(move, Comparison) else b"": move
        for found in moves
        for move in found
        if subject_of(move) == focal
    }
    # With dummies for every level, the coefficients are these slopes already.
    if len(moves[0]) > 1 and (
        places := _places(reading, moderators, _MOST_PLACES // len(distinct))
    ):
        averaged = _moderators(reading, [subjects[focal]], list(subjects))
        held = reading.held([*subjects, *map(subject_of, averaged)])
        for move in distinct.values():
            if effects := _estimable(reading.effects_at([move], places)):
                yield Probe(effects, averaged, held)


def _with_betas(
    findings: list[Finding], reading: Reading, standard: Scaled, level: float
) -> list[Finding]:
    """Pair a coefficient with its beta only where both describe the same comparison."""
    betas, in_sds = coefficients(standard, level), Reading(standard, level)

    def paired(effect: Effect) -> Effect:
        j = effect.column
        if j is None or len(effect.moves) != 1 or effect.conditions:
            return effect
        if standard.method != "columns":
            moves, times = in_sds.moves(j)
            return replace(
                effect, standard=Effect(moves, [], effect.held, betas[j].times(times), j)
            )
        return replace(effect, standard=Effect([], [], effect.held, betas[j], j))

    return [paired(finding) if isinstance(finding, Effect) else finding for finding in findings]


def _with_chances(findings: list[Finding], reading: Reading) -> list[Finding]:
    """Put each single move on the scale of probabilities too."""
    effects = [e for f in findings for e in (f.effects if isinstance(f, Probe) else [f])]
    pairs = {
        id(e): pair for e in effects if isinstance(e, Effect) and (pair := _before_and_after(e))
    }
    if not pairs:
        return findings
    rows = design_rows(reading.fit, [case for pair in pairs.values() for case in pair])
    eta = reading.coefficients.combined(rows[:, :-1]) + rows[:, -1]
    chances = dict(zip(pairs, reading.fit.family.mean(eta).reshape(-1, 2).tolist(), strict=True))

    def completed(effect: Effect) -> Effect:
        before, after = chances.get(id(effect), (math.nan, math.nan))
        return effect if math.isnan(before + after) else replace(effect, chances=(before, after))

    return [
        replace(f, effects=[completed(e) for e in f.effects])
        if isinstance(f, Probe)
        else completed(f)
        if isinstance(f, Effect)
        else f
        for f in findings
    ]


def _before_and_after(effect: Effect) -> tuple[Case, Case] | None:
    if len(effect.moves) != 1 or any(isinstance(c, At) and c.outside for c in effect.conditions):
        return None
    move, case = effect.moves[0], case_of(effect.conditions)
    if isinstance(move, Step):
        return {**case, move.node.text: move.start}, {**case, move.node.text: move.end}
    if np.count_nonzero(move.weights) != 2 or not math.isclose(move.weights.max(), 1):
        return None
    name = move.factor.name
    return {**case, name: np.maximum(-move.weights, 0)}, {**case, name: np.maximum(move.weights, 0)}
