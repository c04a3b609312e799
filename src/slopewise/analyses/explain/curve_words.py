"""Sentences for a curve: its shape, where it turns, and whether that is inside the data."""

from __future__ import annotations

import math

from slopewise.analyses.explain.findings import Curve, Effect
from slopewise.core.estimates import significant
from slopewise.document.inline import Text
from slopewise.document.text import joined, plain, say
from slopewise.wording.outcome import OutcomeWords
from slopewise.wording.phrases import for_move, sentence, test_phrase, where


def curve_text(outcome: OutcomeWords, curve: Curve, level: float, brief: bool = False) -> Text:
    claim = say("the predicted {y} {course}", y=outcome.plain_name, course=_course(outcome, curve))
    heights = [*curve.ends, *(turn.prediction for turn in curve.turns if turn.inside)]
    parts = [
        sentence(
            outcome.original_units,
            where(outcome.words, curve.conditions),
            outcome.at_averages(curve.held),
            claim,
        ),
        outcome.impossible(map(outcome.plain, heights)),
    ]
    lesson = [] if brief else [_turns(outcome, curve), _tangent(outcome, curve.tangent)]
    return joined([*parts, *lesson[:1], curve_evidence(outcome, curve, level), *lesson[1:]])


def _course(outcome: OutcomeWords, curve: Curve) -> Text:
    words, node = outcome.words, curve.node
    stops = [(turn.value, turn.prediction, True) for turn in curve.turns if turn.inside]
    stops.append((curve.spread.high, curve.ends[1], False))
    height, legs = curve.ends[0], []
    start = say(
        " from {height} where {name} is {value}",
        height=outcome.in_plain_units(height),
        name=words.name(node),
        value=words.value(node, curve.spread.low),
    )
    if middle := curve.middle:
        start += say(
            ", through {height} at {value},",
            height=outcome.in_plain_units(middle.prediction),
            value=words.value(node, middle.value),
        )
    for value, prediction, turns in stops:
        if turns and plain(outcome.in_plain_units(prediction)) == plain(
            outcome.in_plain_units(height)
        ):
            continue
        rises = outcome.plain(prediction) > outcome.plain(height)
        leg = say(
            "{way}{start} to {kind}{height} at {value}",
            way="rises" if rises else "falls",
            start=start,
            kind=("a peak of " if rises else "a low of ") * turns,
            height=outcome.in_plain_units(prediction),
            value=words.value(node, value),
        )
        legs.append(leg)
        height, start = prediction, ()
    return joined(legs, ", then ")


def _turns(outcome: OutcomeWords, curve: Curve) -> Text:
    match sum(turn.inside for turn in curve.turns):
        case 0 if curve.turns:
            value = outcome.words.value(curve.node, curve.turns[0].value)
            template = (
                "Its turning point, at {value}, lies outside the data, so it is no evidence of a "
                "reversal."
            )
            return say(template, value=value)
        case 0:
            return ("It has no turning point inside the data.",)
        case 1:
            [turn] = (turn for turn in curve.turns if turn.inside)
            value = outcome.words.value(curve.node, turn.value)
            return say("Its turning point, at {value}, lies inside the data.", value=value)
    return ("Its turning points lie inside the data.",)


def curve_evidence(outcome: OutcomeWords, curve: Curve, level: float) -> Text:
    name = outcome.words.name(curve.node)
    claims = [
        (curve.whole, "{lead} relation with {name} is {strength} ({test})"),
        (curve.bend, "a bend is {strength} ({test})"),
    ]
    clauses = [
        say(
            template,
            lead="Taking all its curves together, a" if curve.conditions else "A",
            name=name,
            strength="clear" if significant(test.p_value, level) else "uncertain",
            test=test_phrase(test),
        )
        for test, template in claims
        if test is not None and not math.isnan(test.statistic)
    ]
    return (*joined(clauses, "; "), ".") if curve.whole and test_phrase(curve.whole) else ()


def _tangent(outcome: OutcomeWords, tangent: Effect | None) -> Text:
    if tangent is None or tangent.column is None:
        return ()
    return say(
        "The coefficient of {term} is the slope only {place}: at that rate, {claim}.",
        term=outcome.words.design.names[tangent.column],
        place=where(outcome.words, tangent.conditions),
        claim=outcome.claim(tangent.estimate, for_move(outcome.words, tangent.moves[0])),
    )
