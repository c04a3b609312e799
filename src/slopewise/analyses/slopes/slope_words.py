"""Notes and sentences for simple slopes."""

from __future__ import annotations

import math

from slopewise.analyses.slopes.simple import Slopes
from slopewise.core.estimates import significant
from slopewise.document.inline import Text
from slopewise.document.nodes import Bullets, Node, Paragraph
from slopewise.document.text import joined, say
from slopewise.formula.design import Factor
from slopewise.inference.conditions import Condition, Step
from slopewise.inference.focal import Focal
from slopewise.inference.places import left_over
from slopewise.inference.units import Scaled
from slopewise.wording import places as notes
from slopewise.wording.outcome import OutcomeWords, lexicon, outcome_words
from slopewise.wording.phrases import for_move, sentence, step_name, test_phrase, where
from slopewise.wording.vocabulary import Vocabulary


def slope_name(words: Vocabulary, focal: Focal) -> Text:
    name = words.name(focal.node)
    if not isinstance(focal.predictor, Factor):
        return say("the slope of {name}", name=name)
    first, second = focal.predictor.levels.labels
    template = "the difference for {name} ({second} minus {first})"
    return say(template, name=name, first=first, second=second)


def own_place(focal: Focal, varied: list[str]) -> list[Condition]:
    """Where on its own curve a variable's slope is taken, if the table does not say."""
    rest = left_over(focal.fit, varied) if focal.bends else {}
    return [rest[focal.node.text]] if focal.node.text in rest else []


def slope_notes(words: Vocabulary, slopes: Slopes) -> list[Text]:
    focal, found, places = slopes.focal, slopes.found, slopes.places
    fit, own = focal.fit, [focal.node.text]
    scale = outcome_words(words, found.scaled).scale
    if isinstance(focal.predictor, Factor):
        what = say(
            "Each estimate is {what}, in {scale}.", what=slope_name(words, focal), scale=scale
        )
    else:
        step = say("one unit more of {name}", name=words.name(slopes.per))
        if isinstance(slopes.move, Step) and slopes.move.spread:
            step = step_name(words, slopes.move)
        what = say("Each estimate is the slope for {step}, in {scale}.", step=step, scale=scale)
    tangent = focal.bends and slopes.per is not focal.base
    rest = notes.relevant(fit, own, places.texts)
    rest += own_place(focal, places.texts) if tangent else []
    own_words = outcome_words(words, Scaled(fit))
    if own_words.link_scale:
        rest = list(left_over(fit, [*places.texts, *(own if focal.ends else [])]).values())
    points = say(
        "The column {column:code} is the {kind} {response}{unit}.",
        column=own_words.change_column,
        response=own_words.own_response,
        unit=own_words.change_unit and f", in {own_words.change_unit}",
        kind="same for the" if focal.ends else "slope of the",
    )
    curved = say("The relation is curved, so this is the slope of a tangent.")
    if focal.base and not slopes.rate:
        template = (
            "The slope of {base:code}, and so the change for a doubling, is the same all along the "
            "curve."
        )
        curved = joined([curved, say(template, base=focal.base.text)])
    parts = [
        what,
        curved if tangent else None,
        points if own_words.link_scale else None,
        notes.standing(words, rest),
        notes.chosen_values(words, places),
        notes.inference(found, slopes=True),
    ]
    return [joined(parts), notes.gap_note(words, found.gap)]


def slope_nodes(words: Vocabulary, slopes: Slopes) -> list[Node]:
    focal, found, places = slopes.focal, slopes.found, slopes.places
    outcome = outcome_words(words, found.scaled)
    only = places[0] if len(places) == 1 else ()
    setting = notes.setting(words, focal.fit, [focal.node.text], places.texts, only)
    if slopes.rate:
        own = where(words, own_place(focal, places.texts))
        setting = joined([setting, joined(["at the curve's rate", own])], ", ")
    move = for_move(words, slopes.move)
    estimates = [found.estimates[i].times(times) for i, times in enumerate(slopes.times.tolist())]
    known = [i for i, estimate in enumerate(estimates) if not math.isnan(estimate.value)]
    if not known:
        return []
    closing = joined(
        [_responses_apply(words, slopes), _comparison(words, slopes), _three_way(words, slopes)]
    )
    ending = [Paragraph(closing)] if closing else []
    if len(places) == 1:
        claim = joined(
            [outcome.claim(estimates[0], move), _responses(outcome, slopes, 0)],
            "; ",
        )
        return [Paragraph(sentence(setting, claim)), *ending]
    if len(known) > notes.MOST_BULLETS:
        known = [f(known, key=lambda i: estimates[i].value) for f in (min, max)]
        setting = joined([setting, "at the two extremes of the table"], ", ")
    items = []
    for i in known:
        change = outcome.amount(estimates[i]).told(where(words, places[i]), brief=True)
        items.append(joined([change, _responses(outcome, slopes, i)], ": "))
    lead = sentence(setting, move, outcome.differing)
    return [Paragraph((*lead[:-1], ":")), Bullets(items), *ending]


def _responses(outcome: OutcomeWords, slopes: Slopes, row: int) -> Text:
    if slopes.responses is None:
        return ()
    before, after = (float(side[row]) for side in slopes.responses)
    return () if math.isnan(before + after) else outcome.responses_phrase(before, after)


def _responses_apply(words: Vocabulary, slopes: Slopes) -> Text:
    move = slopes.move
    if slopes.responses is None or not isinstance(move, Step) or move.kind == "switch":
        return ()
    start, end = (words.value(move.node, value) for value in (move.start, move.end))
    template = "{responses} are for a move in {name} from {start} to {end}."
    return say(
        template,
        responses=lexicon(slopes.focal.fit).responses.capitalize(),
        name=words.name(move.node),
        start=start,
        end=end,
    )


def _comparison(words: Vocabulary, slopes: Slopes) -> Text:
    test, focal, axes = slopes.equality, slopes.focal, slopes.places.axes
    names = notes.varying(words, axes)
    what = slope_name(words, focal)
    if slopes.per.text != focal.node.text:
        what = say("the slope of {name}", name=words.name(slopes.per))
    elif focal.base and [a.node.text for a in axes if a.points[1:]] == [focal.node.text]:
        # With log(x) alone, the test would only be that of its slope, and not of any curvature.
        return (
            say(
                "The formula itself makes {what} change along the curve, so these rows are no test "
                "of that.",
                what=what,
            )
            if test
            else ()
        )
    if link_scale := lexicon(focal.fit).link_scale:
        what = say("{what}, in {scale},", what=what, scale=link_scale)
    if len(slopes.places) - (slopes.found.gap.rows if slopes.found.gap else 0) < 2:
        return ()
    return notes.change_verdict(test, slopes.found, what, names)


def _three_way(words: Vocabulary, slopes: Slopes) -> Text:
    test = slopes.three_way
    if test is None or math.isnan(test.p_value):
        return ()
    first, second = (words.name(axis.node) for axis in slopes.places.axes if len(axis.points) > 1)
    template = "It is uncertain whether its change with {first} depends on {second} ({test})."
    if significant(test.p_value, slopes.found.estimates.level):
        template = "How it changes with {first} itself depends on {second} ({test})."
    return say(template, first=first, second=second, test=test_phrase(test))
