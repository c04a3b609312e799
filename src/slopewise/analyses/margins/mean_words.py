"""Notes and sentences for marginal means."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from slopewise.analyses.margins.means import Margins, Means
from slopewise.core.estimates import Estimate
from slopewise.document.inline import Cell, Text
from slopewise.document.nodes import Bullets, Node, Paragraph
from slopewise.document.text import joined, say
from slopewise.inference.combinations import Estimated
from slopewise.inference.conditions import Among, At
from slopewise.inference.places import Place, left_over
from slopewise.wording import places as notes
from slopewise.wording.outcome import OutcomeWords, outcome_words
from slopewise.wording.phrases import bracketed, confidence, few, sentence, shifted, where
from slopewise.wording.vocabulary import Vocabulary


def mean_notes(words: Vocabulary, means: Means) -> list[Text]:
    found, places = means.found, means.margins.places
    scaled, fit = found.scaled, found.scaled.fit
    outcome = outcome_words(words, scaled)
    if not outcome.link_scale:
        origin = "from its centre" if scaled.outcome.centre else None
        what = say(
            "Predicted means, in {scale}.",
            scale=joined([outcome_words(words, scaled).scale, origin], ", "),
        )
    else:
        what = say(
            "Predicted {responses} of {name}.", responses=outcome.responses, name=outcome.modelled
        )
    tests = f"Each test is against {outcome.at_zero}, and compares no groups."
    rest = left_over(fit, places.texts).values()
    averaged = any(isinstance(condition, Among) for condition in rest)
    parts = [
        what,
        _undoing(outcome),
        notes.standing(words, rest),
        outcome.averaging if averaged else None,
        outcome.for_which_group,
        notes.chosen_values(words, places),
        tests if found.correction.tests else None,
        notes.inference(found, corrects=False),
    ]
    return [joined(parts), notes.gap_note(words, found.gap)]


def _undoing(outcome: OutcomeWords) -> Text:
    if outcome.log is None:
        return ()
    if not outcome.log.plus:
        return ("The geometric means undo the logarithm.",)
    template = "The column {column:code} is the geometric mean of {shifted}, shifted back."
    return say(
        template,
        column="geometric_mean",
        shifted=shifted(outcome.words.name(outcome.log.node), outcome.log.plus),
    )


def mean_nodes(words: Vocabulary, means: Means) -> list[Node]:
    margins, found = means.margins, means.found
    outcome, size = outcome_words(words, found.scaled), len(margins.cells)
    name = outcome.plain_name
    geometric = outcome.log and not outcome.log.plus
    subject = say("the geometric mean of {y}" if geometric else "the predicted {y}", y=name)
    rest = left_over(found.scaled.fit, margins.places.texts)
    typical = joined(
        [
            outcome.original_units,
            "with the other predictors at average values" if rest else None,
        ],
        ", ",
    )
    claims = [
        (where(words, place), _extremes(outcome, found, margins.cells.conditions, i * size))
        for i, place in enumerate(margins.groups.conditions[: notes.MOST_BULLETS])
    ]
    items = [joined([place, joined([subject, claim])], ", ") for place, claim in claims]
    if len(items) == 1:
        nodes: list[Node] = [Paragraph(sentence(typical, items[0]))]
    else:
        groups = say("for each {names}", names=notes.names_of(words, margins.groups.axes))
        lead = (*sentence(typical, groups)[:-1], ":")
        nodes = [Paragraph(lead), Bullets([*items, *_more(len(margins.groups) - len(items))])]
    advice = say(
        "Overlapping intervals are no test of a difference: {call:code} makes that test.",
        call="differences()",
    )
    below = outcome.impossible(map(outcome.plain, found.original.estimate.tolist()))
    closing = [
        below,
        hidden_pattern(words, margins, found),
        advice if found.correction.tests > 1 else (),
    ]
    return [*nodes, *([Paragraph(joined(closing))] if any(closing) else [])]


def _extremes(outcome: OutcomeWords, found: Estimated, cells: Sequence[Place], start: int) -> Text:
    values = found.original.estimate[start : start + len(cells)]
    if np.isnan(values).all():
        return ("cannot be estimated",)
    if outcome.log and outcome.log.line.slope < 0:
        values = -values

    def mean(cell: np.intp) -> Text:
        estimate, plain = found.original[start + int(cell)], outcome.in_plain_units
        low, high = sorted([estimate.low, estimate.high], key=outcome.plain)
        interval = interval_phrase(replace(estimate, low=low, high=high), plain)
        place = where(outcome.words, cells[int(cell)])
        return joined([plain(estimate.value) + bracketed(interval), place])

    low, high = np.nanargmin(values), np.nanargmax(values)
    if low == high:
        return say("is {mean}", mean=mean(low))
    two = np.count_nonzero(~np.isnan(values)) == 2
    template = "is {low}, and {high}" if two else "runs from {low} to {high}"
    return say(template, low=mean(low), high=mean(high))


def interval_phrase(estimate: Estimate, spell: Callable[[float], Cell]) -> Text:
    ends = joined([spell(estimate.low), spell(estimate.high)], " to ")
    return () if math.isnan(estimate.low) else joined([confidence(estimate.level), ends])


def _more(count: int) -> list[Text]:
    return [say("and {count:count} more, in the table", count=count)] if count > 0 else []


def hidden_pattern(words: Vocabulary, margins: Margins, found: Estimated) -> Text:
    """A warning that the table averages over something that the focus interacts with."""
    others = notes.relevant(found.scaled.fit, margins.cells.texts, margins.groups.texts)
    if not others:
        return ()
    return say(
        "The model lets the pattern over {focus} change with {others}, which this table does not "
        "show. Use {by:code} to see it.",
        focus=notes.names_of(words, margins.cells.axes),
        others=few([words.name(c.node if isinstance(c, At) else c.factor.node) for c in others]),
        by="by=",
    )
