"""Sentences for a curve: its shape, where it turns, and whether that is inside the data."""

from __future__ import annotations

import math

from slopewise.analyses.explain.findings import Curve, Effect
from slopewise.core.estimates import significant
from slopewise.document.inline import Text
from slopewise.document.text import joined, say
from slopewise.wording.outcome import OutcomeWords
from slopewise.wording.phrases import at_averages, move_phrase, sentence, test_phrase, where


def curve_text(outcome: OutcomeWords, curve: Curve, level: float) -> Text:
    rest = at_averages(outcome.words, curve.held)
    template = "the predicted {name} follows a curve: it {course}"
    claim = say(template, name=outcome.plain_name, course=_course(outcome, curve))
    opening = sentence(where(outcome.words, curve.conditions), rest, claim)
    return joined(
        [opening, _turns(outcome, curve), _bend(curve, level), _tangent(outcome, curve.tangent)]
    )


def _course(outcome: OutcomeWords, curve: Curve) -> Text:
    words, node = outcome.words, curve.node
    stops = [
        (t.value, t.prediction, "a peak of " if t.peak else "a low of ")
        for t in curve.turns
        if t.inside
    ]
    stops.append((curve.spread.high, curve.ends[1], ""))
    height, legs = curve.ends[0], []
    start = say(
        " from {height} where {name} is {value}",
        height=outcome.in_plain_units(height),
        name=words.name(node),
        value=words.value(node, curve.spread.low),
    )
    for value, prediction, kind in stops:
        leg = say(
            "{way}{start} to {kind}{height} at {value}",
            way="rises" if prediction > height else "falls",
            start=start,
            kind=kind,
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
            return ("That turning point lies inside the data.",)
    return ("Those turning points lie inside the data.",)


def _bend(curve: Curve, level: float) -> Text:
    if curve.bend is None or math.isnan(curve.bend.statistic):
        return ()
    return say(
        "The evidence {claim} is {strength} ({test}).",
        claim="that any of these curves bends" if curve.conditions else "for the bend",
        strength="clear" if significant(curve.bend.p_value, level) else "weak",
        test=test_phrase(curve.bend),
    )


def _tangent(outcome: OutcomeWords, tangent: Effect | None) -> Text:
    if tangent is None or tangent.column is None:
        return ()
    return say(
        "The coefficient of {term} is the slope only {place}: at that rate, {move} would go with "
        "{difference}.",
        term=outcome.words.design.names[tangent.column],
        place=where(outcome.words, tangent.conditions),
        move=move_phrase(outcome.words, tangent.moves[0]),
        difference=outcome.difference(tangent.estimate),
    )
