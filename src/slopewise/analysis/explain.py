"""Choose what to say about a model's coefficients, in the order of its terms."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from slopewise.analysis.coefficients import coefficients
from slopewise.analysis.curves import curve, degree_in, polynomial_dial
from slopewise.analysis.findings import (
    Among,
    At,
    Curve,
    Effect,
    Finding,
    Probe,
    Step,
    TermTest,
)
from slopewise.analysis.grid import Case, design_rows, follows_inputs
from slopewise.analysis.probes import estimable, moderators_at_means, probes, typical_places
from slopewise.analysis.reading import Reading, case_of, subject_of
from slopewise.analysis.standardize import Scaled
from slopewise.core.estimates import Estimates
from slopewise.formula.design import Term
from slopewise.formula.syntax import Expression

_MOST_SENTENCES = 20
"""For the coefficients of one term."""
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
        findings += probes(reading, term)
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
                yield from estimable(
                    reading.effects_at(moves, [moderators_at_means(reading, subjects)])
                )
        if not subjects:
            yield from estimable(
                reading.effects_at([], [reading.at_means(reading.all_subjects.values())])
            )
    yield from _single_transformation(reading, term)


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
    return next(iter(estimable(reading.effects_at([], [[*numbers, *levels, *rest]]))), None)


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
    places = typical_places(reading, list(others.values()), _MOST_CURVES)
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
