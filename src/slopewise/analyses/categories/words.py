"""Sentences in the probabilities of the categories."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from slopewise.analyses.categories.probing import Probabilities
from slopewise.analyses.categories.shifts import Shift
from slopewise.analyses.margins.mean_words import hidden_pattern
from slopewise.core.arrays import Floats
from slopewise.core.estimates import Estimate, significant
from slopewise.document.inline import Cell, Number, Text
from slopewise.document.nodes import Bullets, Node, Paragraph
from slopewise.document.text import joined, plain, say, series
from slopewise.formula.design import node_of
from slopewise.inference.combinations import Estimated
from slopewise.inference.conditions import Condition, node_moved
from slopewise.inference.places import Place, Places, left_over
from slopewise.wording import places as notes
from slopewise.wording.amounts import Amount, told_apart
from slopewise.wording.outcome import OutcomeWords
from slopewise.wording.phrases import bracketed, plural, point, sentence, test_phrase, where
from slopewise.wording.vocabulary import Vocabulary

_ALL_TOLD, _MOST_CLAIMS, _RARE = 3, 12, 0.08

Span: TypeAlias = list[int]
"""One category, or several from an end of a scale inwards, which are told as one."""


def shift_text(outcome: OutcomeWords, shift: Shift, sized: bool) -> Text:
    """The probabilities at each place. Changes that are `sized` come with their intervals."""
    if shift.chances is None or shift.places is None:
        return ()
    words, count, sentences = outcome.words, shift.chances.shape[-1], []
    every = len(shift.places) == 1
    told = _telling(shift.chances, every) if sized else _ends_of_the_scale(shift.chances)
    name = words.name(node_of(shift.focal))
    for i, (place, chances) in enumerate(zip(shift.places.conditions, shift.chances, strict=True)):
        beyond = np.array(shift.beyond[i])
        known = np.flatnonzero(~np.isnan(chances[:, 0]) & ~(beyond & shift.is_curve))
        if len(known) < 2:
            continue
        points, here = [shift.points[j] for j in known.tolist()], where(words, place, roles=False)
        if shift.is_curve:
            items = [
                joined(
                    [
                        _subject(outcome, span, first=not j),
                        _course(words, points, chances[known][:, span].sum(axis=1)),
                    ]
                )
                for j, span in enumerate(told)
            ]
            sentences.append(sentence(here, joined(items, "; ")))
        elif shift.changes is None:
            claim = ranges(outcome, [[point] for point in points], chances[known], told)
            sentences.append(sentence(here, claim))
        else:
            changes = [shift.changes[i * count + span[0]] if sized else None for span in told]
            items = [
                _instead(outcome, span, chances, change, first=not j, named=not i + j)
                for j, (span, change) in enumerate(zip(told, changes, strict=True))
            ]
            before, after = (point(words, each) for each in points)
            move = joined(["when", name, "is", after, "rather than", before])
            reach = " (a step that goes outside the data there)" * bool(beyond.any())
            sentences.append(sentence(here, (*move, reach), _listed(items)))
    return joined(sentences)


def _telling(chances: Floats, every: bool) -> list[Span]:
    """The categories to speak of: all of a few, or the two that move most, in opposite ways."""
    count = chances.shape[-1]
    if count == 2 or (every and count <= _ALL_TOLD):
        return [[k] for k in range(count == 2, count)]
    known = np.nan_to_num(chances - np.nanmax(chances, 1, initial=0)[:, None])
    moves = (known - known.mean(axis=1, keepdims=True)).reshape(-1, count)
    first = int(np.abs(moves).max(axis=0).argmax())
    against = moves[:, first] @ moves
    against[first] = math.inf
    return [[k] for k in sorted([first, int(against.argmin())])]


def _ends_of_the_scale(chances: Floats) -> list[Span]:
    """An end where hardly anyone is takes in its neighbours.

    A category in the middle would not do: it can rise or fall whichever way the scale shifts.
    """
    count = chances.shape[-1]
    if count == 2:
        return [[1]]
    low, high = [0], [count - 1]
    for span, step in ((low, 1), (high, -1)):
        while (
            len(low) + len(high) < count - 1
            and np.nanmax(chances[..., span].sum(axis=-1), initial=0) < _RARE
        ):
            span.append(span[-1] + step)
    return [low, high]


def _share(chance: float) -> Number:
    return Number(float(np.clip(chance, 1e-9, 1 - 1e-9)), "percent")


def _subject(outcome: OutcomeWords, span: Span, first: bool) -> Text:
    [name] = outcome.of_category(span[-1]).plain_name
    name = str(name) + (" or lower" if span[0] < span[-1] else " or higher") * (len(span) > 1)
    return ("the " + name if first else "that" + name.removeprefix(outcome.response),)


def _course(words: Vocabulary, points: Sequence[Condition], chances: Floats) -> Text:
    """Where a probability rises and falls along a curve, less ripples too small to print."""
    stops, printed = [0], [plain((_share(chance),)) for chance in chances]
    for i in range(1, len(chances)):
        move = chances[i] - chances[stops[-1]]
        if len(stops) > 1 and move * (chances[stops[-1]] - chances[stops[-2]]) >= 0:
            stops[-1] = i
        elif printed[i] != printed[stops[-1]]:
            stops.append(i)
    if len(stops) == 1:
        return joined(["stays at about", _share(chances[0])])
    start = joined(["from", _share(chances[0]), where(words, [points[0]], roles=False)])
    legs = [
        say(
            "{way} to {chance} at {value}",
            way=joined(["rises" if chances[j] > chances[i] else "falls", None if i else start]),
            chance=_share(chances[j]),
            value=point(words, points[j]),
        )
        for i, j in pairwise(stops)
    ]
    return joined([*legs, "levels off" * (stops[-1] < len(chances) - 1)], ", then ")


def _instead(
    outcome: OutcomeWords,
    span: Span,
    chances: Floats,
    change: Estimate | None,
    first: bool,
    named: bool,
) -> Text:
    before, after = told_apart(*map(_share, chances[:, span].sum(axis=1).tolist()))
    claim = joined([_subject(outcome, span, first), "is", after, "instead of", before])
    if change is None:
        return claim
    # The delta method can overshoot what a probability is able to do.
    points = replace(change, low=max(change.low, -1), high=min(change.high, 1)).times(100)
    least = min(abs(points.value), abs(points.low), abs(points.high))
    # Enough decimals that no figure reads as zero.
    amount = Amount.signed(points, "points", "estimate", 1 if least >= 0.1 else None)
    interval = amount.bracket(False, named)[1:-1]
    return claim + bracketed(
        joined([joined([amount.size, amount.way]), interval, "uncertain" * change.spans_zero], ", ")
    )


def ranges(
    outcome: OutcomeWords, places: Sequence[Place], chances: Floats, told: Sequence[Span]
) -> Text:
    """The lowest and highest probability of some categories, and where each is."""
    items = []
    for j, span in enumerate(told):
        own = chances[:, span].sum(axis=1)
        low, high = (
            joined([_share(own[i]), where(outcome.words, places[i], roles=False)])
            for i in (int(np.nanargmin(own)), int(np.nanargmax(own)))
        )
        course: list[Cell] = ["is", low] if low == high else ["ranges from", low, "to", high]
        items.append(joined([_subject(outcome, span, not j), *course]))
    return _listed(items)


def _listed(items: Sequence[Text]) -> Text:
    return joined([joined(items[:-1], ", "), items[-1]], ", and ")


def verdict(outcome: OutcomeWords, shift: Shift, level: float) -> Text:
    names = [outcome.words.name(node_of(each)) for each in (shift.focal, *shift.moderators)]
    if math.isnan(shift.test.p_value):
        return say("There is no test of {x}.", x=" × ".join(names))
    return say(
        "{what} {x}{how} is {verdict} ({test}).",
        how=f", in {outcome.link_scale},"
        if shift.moderators
        else ", counting its interactions," * shift.widely,
        what="The interaction of" if shift.moderators else "A relation with",
        x=series(names),
        verdict="clear" if significant(shift.test.p_value, level) else "uncertain",
        test=test_phrase(shift.test),
    )


def setting(
    outcome: OutcomeWords, found: Estimated, places: Places, skipped: Sequence[str] = ()
) -> list[Text]:
    """The notes on where the other predictors stand, and on what the data lack."""
    words, rest = outcome.words, left_over(found.scaled.fit, [*places.texts, *skipped]).values()
    averaged = any(node_moved(each).text in words.design.factors for each in rest)
    parts = [
        notes.standing(words, rest),
        outcome.averaging if averaged else None,
        notes.chosen_values(words, places),
    ]
    return [joined(parts), notes.gap_note(words, found.gap, "Some rows")]


def mean_nodes(outcome: OutcomeWords, found: Probabilities) -> list[Node]:
    cells, told = found.margins.cells.conditions, _telling(found.grid, every=True)
    groups = zip(found.margins.groups.conditions[: notes.MOST_BULLETS], found.grid, strict=False)
    claims = [
        sentence(where(outcome.words, place), ranges(outcome, cells, chances, told))
        for place, chances in groups
        if not np.isnan(chances).all()
    ]
    hidden = hidden_pattern(outcome.words, found.margins, found.line)
    return [Paragraph(text) for text in (*claims, hidden) if text]


def change_nodes(
    outcome: OutcomeWords,
    found: Estimated,
    rows: Sequence[tuple[Cell, Cell, int, float]],
    rate: bool = False,
) -> list[Node]:
    """The clearest changes. Each row has its place, move and category, and the multiple to tell."""
    estimates = found.estimates
    known = np.flatnonzero(~np.isnan(estimates.estimate))
    most = _MOST_CLAIMS if len(known) <= _MOST_CLAIMS else _MOST_CLAIMS // 2
    shown = np.sort(known[np.argsort(-np.abs(estimates.statistic[known]))[:most]])
    claims = []
    for i in shown.tolist():
        place, move, category, times = rows[i]
        amount = outcome.mean_amount(estimates[i].times(times))
        subject = _subject(outcome, [category], True)
        if rate:
            way = {"higher": "rises", "lower": "falls"}.get(amount.way, "changes")
            claim = joined([subject, way, "at a rate of", amount.size or "0", move])
            claims.append(sentence(place, joined([claim, amount.doubt, amount.bracket(True)], "")))
        else:
            claims.append(sentence(place, move, joined([subject, "is", amount.told()])))
    lead = say("Of the {rows}, these stand out most:", rows=plural(len(known), "change"))
    return [*[Paragraph(lead)] * (len(shown) < len(known)), *[Bullets(claims)] * bool(claims)]
