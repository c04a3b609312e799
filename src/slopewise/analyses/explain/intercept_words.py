"""Sentences for coefficients that are predictions: the intercept, and means of groups."""

from __future__ import annotations

import math

from slopewise.analyses.explain.findings import Effect
from slopewise.core.estimates import Estimate
from slopewise.document.inline import Text
from slopewise.document.numbers import with_limits
from slopewise.document.text import joined, say, series
from slopewise.inference.conditions import Among, At, node_moved
from slopewise.inference.units import Scaled
from slopewise.wording.outcome import OutcomeWords
from slopewise.wording.phrases import (
    confidence,
    few,
    is_average,
    observed,
    sentence,
    where,
)
from slopewise.wording.vocabulary import Vocabulary


def prediction_text(outcome: OutcomeWords, scaled: Scaled, effect: Effect, brief: bool) -> Text:
    words, value = outcome.words, _with_interval(effect.estimate)
    place = joined([_place(words, effect), _offset(words, scaled, effect)], ", ")
    if effect.column is None:
        claim = sentence(place, say("{what} is {value}", what=outcome.predicted, value=value))
    else:
        column = words.design.columns[effect.column]
        name = say("the coefficient {name}", name=column.name) if column.contrasts else None
        whom = joined([outcome.usual_group, place], ", ") or "for every row"
        meaning = say("is {what} {whom}", what=outcome.predicted, whom=whom)
        if brief and not name:
            outside = any(isinstance(c, At) and c.outside for c in effect.conditions)
            return sentence(joined(["the intercept", meaning]), "outside the data" * outside)
        claim = sentence(name or "the intercept", value, meaning)
    plain = say(
        "That is a predicted {name} of {value}.",
        name=outcome.own_response or outcome.plain_name,
        value=outcome.in_plain_units(effect.estimate.value),
    )
    return joined([claim, plain if outcome.relative else None, _outside(outcome, scaled, effect)])


def _with_interval(estimate: Estimate) -> Text:
    value, low, high = with_limits(estimate.value, estimate.low, estimate.high)
    if math.isnan(estimate.low) or estimate.low == estimate.high:
        return (value,)
    ci = confidence(estimate.level)
    return say("{value} ({ci} {low} to {high})", value=value, ci=ci, low=low, high=high)


def _place(words: Vocabulary, effect: Effect) -> Text:
    if not effect.conditions or not all(map(is_average, effect.conditions)):
        return where(words, effect.conditions, ranges=False)
    names = few([words.name(c.factor.node) for c in effect.conditions if isinstance(c, Among)])
    return say("averaged over {names}, as the unweighted mean of the group means", names=names)


def _offset(words: Vocabulary, scaled: Scaled, effect: Effect) -> Text:
    if not words.design.offsets:
        return ()
    level = "0" if effect.column is not None and scaled.offset_centre == 0 else "its typical value"
    names = series(map(words.name, words.design.offsets))
    used = {name for node in words.design.offsets for name in node.variables}
    if level == "0" and any(used & {*node_moved(c).variables} for c in effect.conditions):
        return say("before the offset ({names}) is added", names=names)
    return say("with the offset ({names}) at {level}", names=names, level=level)


def _outside(outcome: OutcomeWords, scaled: Scaled, effect: Effect) -> Text:
    words = outcome.words
    ranges = [
        say(
            "{name} runs from {range}",
            name=words.name(c.node),
            range=observed(words, c.node, c.spread),
        )
        for c in effect.conditions
        if isinstance(c, At) and c.outside
    ]
    if not ranges:
        return ()
    warning = say(
        "This point lies outside the data ({ranges}), so it describes no real case.",
        ranges=few(ranges),
    )
    if effect.typical is None:
        return warning
    value = effect.typical.estimate.value * scaled.outcome.scale + scaled.outcome.centre
    conditions = effect.typical.conditions
    claim = sentence(
        outcome.at_averages(
            [node_moved(c) for c in conditions if isinstance(c, At) or is_average(c)], every=True
        ),
        where(words, [c for c in conditions if isinstance(c, Among) and not is_average(c)]),
        say(
            "the predicted {y} is {value}",
            y=outcome.plain_name,
            value=outcome.in_plain_units(value),
        ),
    )
    return joined([warning, claim, outcome.impossible([outcome.plain(value)])])
