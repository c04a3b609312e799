"""What a model finds: one answer for each predictor, at values inside the data."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np

from slopewise.analyses.describe.cells import cell_ranges
from slopewise.analyses.explain.findings import Curve, Effect, Finding, WholeTerm
from slopewise.analyses.explain.interpreter import Interpreter
from slopewise.analyses.margins.means import Contrasts, Means, differences, marginal_means
from slopewise.analyses.slopes.simple import Slopes, simple_slopes
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import JointTest, significant, unsettled
from slopewise.core.frozen import frozen
from slopewise.formula.design import Factor, Term
from slopewise.inference.agenda import Question, questions
from slopewise.inference.combinations import equality_test
from slopewise.inference.conditions import At, Versus
from slopewise.inference.submodels import MOST_ROWS_REFITTED
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit

MOST_LISTED = 6
_MOST_IN_FULL = 2
"""Among more interactions than this, an uncertain one gets only its test."""


@frozen
class Pattern:
    """A factor's means, or an interaction's simple slopes or differences."""

    question: Question
    found: Slopes | Contrasts | Means
    equality: JointTest | None
    """The test that they are all the same."""
    highest: JointTest | None = None
    """The test of the interaction itself, where that is another one."""


Answer: TypeAlias = Finding | Pattern


def answered(scaled: Scaled, question: Question, level: float) -> Slopes | Contrasts:
    focal, *by = question.texts
    if question.slopes:
        return simple_slopes(scaled, focal, by, None, None, level)
    return differences(scaled, focal, by, None, None, level)


def answers(interpreter: Interpreter, lesson: Mapping[Term, Sequence[Finding]]) -> Iterator[Answer]:
    """In the order in which the formula first names each predictor."""
    subjects = {term: frozenset(interpreter.subjects[term]) for term in lesson if term.predictors}
    wider = {own for own in subjects.values() if len(own) > 1}
    places = {text: place for place, text in enumerate(interpreter.all_subjects)}
    asked = {question.term: question for question in questions(interpreter.fit)}
    alone = {text: term for term, own in subjects.items() if len(own) == 1 for text in own}
    seen: set[Term] = set()
    for term in sorted(subjects, key=lambda term: min(map(places.__getitem__, subjects[term]))):
        own, told = lesson[term], None
        curves = [finding for finding in own if isinstance(finding, Curve)]
        if any(subjects[term] < other for other in wider):
            yield from curves
            continue
        if interpreter.is_curved(term) or curves:
            yield from own if interpreter.is_curved(term) else curves
        elif term in asked and not _plain(own) and (found := _pattern(interpreter, asked[term])):
            if len(wider) > _MOST_IN_FULL and (test := _doubtful(found, interpreter)):
                parts = list(interpreter.subjects[term].values())
                yield WholeTerm(term.name, "interaction", parts, len(term.columns), test)
            else:
                yield found
                focus = found.question.texts[0]
                told = focus if _tells_its_focus(found, interpreter.level) else None
        else:
            yield from own
        if len(subjects[term]) > 2:
            yield from _inner_interactions(interpreter, term, seen)
        # The other parts of an interaction may well be the main result.
        for text in interpreter.subjects[term] if len(subjects[term]) > 1 else ():
            part = alone.pop(text, None)
            if part and text != told and not interpreter.is_curved(part):
                yield from _on_average(
                    interpreter, part, lesson[part], always=len(subjects[term]) == 2
                )


def _doubtful(pattern: Pattern, interpreter: Interpreter) -> JointTest | None:
    """The test of an ordinary two-way interaction, if it is not significant."""
    term, test = pattern.question.term, pattern.equality
    nested = any(c.dummy for c in interpreter.design.columns[term.columns[0]].contrasts)
    ordinary = len(pattern.question.moderators) == 1 and not (nested or pattern.highest)
    return test if ordinary and test and unsettled(test.p_value, interpreter.level) else None


def _inner_interactions(
    interpreter: Interpreter, term: Term, seen: set[Term]
) -> Iterator[WholeTerm]:
    """The clear interactions within a larger one, by the tests of `anova()`."""
    fit, whole = interpreter.fit, interpreter.subjects[term].keys()
    if fit.sample is None or not (fit.squares or fit.by_wald or fit.size <= MOST_ROWS_REFITTED):
        return
    cache = interpreter.scaled.cache
    if "term tests" not in cache:
        from slopewise.analyses.terms.anova import anova

        cache["term tests"] = anova(Scaled(fit)).tests
    for each in cache["term tests"]:
        parts = interpreter.subjects.get(each.term, {})
        inside = len(parts) > 1 and parts.keys() < whole and not interpreter.is_curved(each.term)
        if inside and each.term not in seen and significant(each.test.p_value, interpreter.level):
            seen.add(each.term)
            yield WholeTerm(
                each.term.name, "interaction", [*parts.values()], len(each.term.columns), each.test
            )


def _tells_its_focus(pattern: Pattern, level: float) -> bool:
    """Whether the list needs no average beside it: its rows differ, or all point one way."""
    if isinstance(pattern.found, Means):
        return False
    if isinstance(pattern.found, Slopes) and [a.rule for a in pattern.found.places.axes] == ["sd"]:
        return True  # The middle row is that average.
    found, test = pattern.found.found.estimates, pattern.equality
    agreed = (found.conf_low > 0).all() or (found.conf_high < 0).all()
    return bool(agreed or (test and significant(test.p_value, level)))


def _on_average(
    interpreter: Interpreter, term: Term, own: Sequence[Finding], always: bool
) -> Iterator[Answer]:
    """A predictor's finding with its moderators at average values, if it is clear or `always`."""
    fit, level = interpreter.fit, interpreter.level

    def worth_telling(p_value: float) -> bool:
        return not math.isnan(p_value) and (always or significant(p_value, level))

    [subject] = interpreter.subjects[term].values()
    if interpreter.sharing(subject):
        return
    factor = fit.design.factors.get(subject.text)
    place = interpreter.moderators_at_means([subject])
    if factor and not all(_reached(fit, factor, c) for c in place if isinstance(c, At)):
        return
    if factor and len(factor.levels) > 2:
        with suppress(SlopewiseError):
            means = marginal_means(interpreter.scaled, factor.name, None, None, level)
            test = equality_test(fit, means.found.rows)
            if test and not means.found.gap and worth_telling(test.p_value):
                yield Pattern(Question(term, factor, [], False), means, test)
        return
    moves = (
        [Versus(factor, np.array([-1.0, 1.0]))] if factor else interpreter.moves(term.columns[0])[0]
    )
    [effect] = interpreter.effects_at(moves, [place])
    if worth_telling(effect.estimate.p_value):
        # In a centred model, the coefficient is this very finding.
        value = effect.estimate.value
        same = (e for e in own if isinstance(e, Effect) and math.isclose(e.estimate.value, value))
        yield next(same, effect)


def _reached(fit: Fit, factor: Factor, at: At) -> bool:
    """Whether every level has cases on both sides of a value, and so can be compared there."""
    if fit.sample is None:
        return True
    low, high = cell_ranges(fit, at.node, [factor])
    return bool(((low <= at.value) & (at.value <= high)).all())


def _plain(findings: Sequence[Finding]) -> bool:
    """Whether a term's one coefficient is the answer already."""
    match findings:
        case [Effect(moves=[Versus(kind="sides")], conditions=[])]:
            return True
    return False


def _pattern(interpreter: Interpreter, question: Question) -> Pattern | None:
    scaled, level, fit, term = interpreter.scaled, interpreter.level, interpreter.fit, question.term
    found: Slopes | Contrasts | Means
    # Where the design allows no pattern, the coefficients have to speak for themselves.
    with suppress(SlopewiseError):
        if question.slopes or (question.moderators and question.rows <= MOST_LISTED):
            found = answered(scaled, question, level)
            test = found.equality if isinstance(found, Slopes) else found.interaction
        else:
            found = marginal_means(scaled, question.texts, None, None, level)
            test = equality_test(fit, found.found.rows)
        if any(c.dummy for c in fit.design.columns[term.columns[0]].contrasts):
            return Pattern(question, found, test)
        own = interpreter.joint(term.columns)
        if test is None or test.df == own.df:
            return Pattern(question, found, own)
        return Pattern(question, found, test, own)
    return None
