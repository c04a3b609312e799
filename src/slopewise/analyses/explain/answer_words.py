"""Sentences for the pattern of a factor or an interaction."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from slopewise.analyses.explain.answers import MOST_LISTED, Pattern
from slopewise.analyses.margins.means import Contrasts, Means
from slopewise.analyses.slopes.simple import Slopes
from slopewise.analyses.slopes.slope_words import own_place
from slopewise.core.estimates import Estimate, JointTest, significant
from slopewise.document.inline import Text
from slopewise.document.text import joined, plain, say, series
from slopewise.formula.design import node_of
from slopewise.inference.conditions import Among, Step, node_moved
from slopewise.inference.places import Place, left_over
from slopewise.inference.units import Scaled
from slopewise.wording import places as notes
from slopewise.wording.outcome import OutcomeWords
from slopewise.wording.phrases import (
    for_move,
    plural,
    point,
    sentence,
    step_name,
    test_phrase,
    where,
)

_MOST_CELLS = 4


def pattern_text(outcome: OutcomeWords, pattern: Pattern, level: float) -> Text:
    found, words = pattern.found, outcome.words
    names = [words.name(node_of(each)) for each in pattern.question.moderators]
    focal = words.name(node_of(pattern.question.focal))
    if isinstance(found, Means):
        listing, what = (
            _means(outcome, found),
            outcome.responses or ("predictions" if outcome.log else "means"),
        )
    elif isinstance(found, Slopes):
        listing, what = _slopes(outcome, found), "slopes"
    else:
        listing, what = _differences(outcome, found), "gaps"
    if outcome.relative and not isinstance(found, Means):
        what = "ratios" if outcome.ratios else "percentages"
    verdicts = [
        _verdict(
            pattern.equality,
            level,
            "These {x} differ",
            "Whether these {x} differ is uncertain",
            what,
        ),
        _verdict(
            pattern.highest,
            level,
            "The interaction of {x} is clear",
            "The interaction of {x} is uncertain",
            series([focal, *names]),
        ),
    ]
    if not isinstance(found, Means):
        listing = joined([listing, _method(found.found.scaled)])
    return joined([listing, notes.gap_note(words, found.found.gap, "Some"), *verdicts])


def _method(scaled: Scaled) -> str | None:
    """How the intervals were formed, where the table has another kind."""
    if scaled.interval != "classical":
        return "These intervals treat the standard units as known."
    return "These are Wald intervals." if scaled.fit.default_interval == "profile" else None


def _verdict(test: JointTest | None, level: float, clear: str, unclear: str, x: Text | str) -> Text:
    if test is None or math.isnan(test.p_value):
        return ()
    claim = clear if significant(test.p_value, level) else unclear
    return say(claim + " ({test}).", x=x, test=test_phrase(test))


def _known(values: Sequence[float], most: int) -> tuple[list[int], bool]:
    """The rows that have a value or, of too many, the two extremes, and which of these it is."""
    rows = [i for i, value in enumerate(values) if not math.isnan(value)]
    if len(rows) <= most:
        return rows, False
    return [min(rows, key=values.__getitem__), max(rows, key=values.__getitem__)], True


def _places(outcome: OutcomeWords, places: Sequence[Place]) -> list[Text]:
    """A lone variable is named the first time only, wherever its values then speak for it."""
    words, named = outcome.words, list[Text]()
    for place in places:
        value, level = point(words, place[0]), isinstance(place[0], Among)
        brief = named and len(places) > 2 and len(place) == 1
        if brief and (not level or plain(value)[:1].isalpha()):
            named.append(joined(["for" if level else "at", value]))
        else:
            named.append(where(words, place, roles=False))
    return named


def _listed(items: Sequence[Text], extremes: bool) -> Text:
    return joined(["between" if extremes else None, series(items)])


def _items(outcome: OutcomeWords, found: Sequence[Estimate], places: Sequence[Text]) -> list[Text]:
    return [
        outcome.amount(estimate).item(place, named=not i)
        for i, (estimate, place) in enumerate(zip(found, places, strict=True))
    ]


def _slopes(outcome: OutcomeWords, slopes: Slopes) -> Text:
    words, move, places = outcome.words, slopes.move, slopes.places
    # A slope that the formula itself makes zero is no finding.
    times = np.where(slopes.found.rows.any(axis=1), slopes.times, np.nan).tolist()
    estimates = [slopes.found.estimates[i].times(each) for i, each in enumerate(times)]
    most = MOST_LISTED if len(places.axes) == 1 else _MOST_CELLS
    rows, extremes = _known([estimate.value for estimate in estimates], most)
    found, spots = [estimates[i] for i in rows], [places[i] for i in rows]
    rest = where(words, notes.relevant(slopes.focal.fit, [slopes.focal.node.text], places.texts))
    if slopes.rate:
        own = where(words, own_place(slopes.focal, places.texts))
        rest = joined([rest, joined(["at the curve's rate", own])], ", ")
    agreed = all(e.low > 0 for e in found) or all(e.high < 0 for e in found)
    by_level = (
        not slopes.rate
        and len(places.axes) == 1
        and places.axes[0].rule == "levels"
        and all(key[:1].isalpha() for key in places.axes[0].keys)
    )
    if (
        agreed
        and by_level
        and len(rows) == len(places)
        and isinstance(move, Step)
        and not outcome.relative
    ):
        amounts = list(map(outcome.amount, found))
        items = [
            joined([amount.size, "for", point(words, spot[0])]) + amount.bracket(False, not i)
            for i, (amount, spot) in enumerate(zip(amounts, spots, strict=True))
        ]
        claim = say(
            "{step} goes with {way} {y} {every} {factor}: by {items}",
            step=step_name(words, move),
            way=amounts[0].way,
            every="in every" if len(rows) > 2 else "at both levels of",
            y=outcome.changing,
            factor=words.name(places.axes[0].node),
            items=series(items),
        )
        return sentence(rest, claim)
    listing = _listed(_items(outcome, found, _places(outcome, spots)), extremes)
    claim = joined([outcome.differing, listing])
    if extremes and (probed := [a for a in places.axes if a.rule in ("sd", "percentiles")]):
        typical = say("over typical values of {x}", x=notes.names_of(words, probed))
        rest = joined([rest, typical], ", ")
    return sentence(rest, for_move(words, move), claim) if rows else ()


def _differences(outcome: OutcomeWords, contrasts: Contrasts) -> Text:
    """Each later level against an earlier one, as the coefficients have it."""
    words, margins, found = outcome.words, contrasts.margins, contrasts.found
    cells, size, sentences = margins.cells, len(contrasts.weights), []
    rest = where(words, notes.relevant(found.scaled.fit, cells.texts, margins.groups.texts))
    for pair, weights in enumerate(contrasts.weights):
        estimates = [found.estimates[i].times(-1) for i in range(pair, len(found.rows), size)]
        if rows := _known([estimate.value for estimate in estimates], MOST_LISTED)[0]:
            move = say(
                "when {name} is {plus} rather than {minus}",
                name=words.name(cells.axes[0].node),
                plus=point(words, cells[int(weights.argmin())][0]),
                minus=point(words, cells[int(weights.argmax())][0]),
            )
            places = _places(outcome, [margins.groups[i] for i in rows])
            items = _items(outcome, [estimates[i] for i in rows], places)
            sentences.append(sentence(rest, move, joined([outcome.differing, series(items)])))
    tests = found.correction.tests
    corrected = say("The intervals are widened for {tests}.", tests=plural(tests, "comparison"))
    return joined([*sentences, corrected if tests > 1 else None])


def _means(outcome: OutcomeWords, means: Means) -> Text:
    places, found = means.margins.places, means.found
    values = found.original.estimate.tolist()
    shown = [value if np.isnan(value) else outcome.plain(value) for value in values]
    rows, extremes = _known(shown, _MOST_CELLS)
    spots = _places(outcome, [places[i] for i in rows])
    items = [
        joined([outcome.in_plain_units(values[i]), s]) for i, s in zip(rows, spots, strict=True)
    ]
    claim = say(
        "the predicted {name} is {listing}",
        name=outcome.plain_name,
        listing=_listed(items, extremes),
    )
    held = [node_moved(each) for each in left_over(found.scaled.fit, places.texts).values()]
    listing = sentence(outcome.original_units, outcome.at_averages(held), claim) if rows else ()
    return joined([listing, outcome.impossible(shown[i] for i in rows)])
