"""Sentences about a scale: how it was scored, and how well its items agree."""

from __future__ import annotations

import math
from collections.abc import Sequence

from slopewise.analyses.describe.reliability import Reliability
from slopewise.document.inline import Text
from slopewise.document.nodes import Node, Paragraph
from slopewise.document.text import joined, say, series
from slopewise.sources.steps.scoring import Scoring
from slopewise.wording.notices import Notice
from slopewise.wording.phrases import both, few, plural

MOST_ITEMS = 60


def scoring_sentences(scale: Scoring, name: str) -> Text:
    items = len(scale.items)
    answers: Text = ()
    if scale.limits:
        low, high = (f"{end:g}" for end in scale.limits)
        if scale.levels:
            low, high = f"{low} ({scale.levels[0]})", f"{high} ({scale.levels[-1]})"
        answers = say(", answered from {low} to {high}", low=low, high=high)
    turned = scale.reverse and say(", with {items} reversed", items=few(scale.reverse, MOST_ITEMS))
    what = "the {method} of {n:count} items ({items})" if items > 1 else "the item {items}"
    made = say(
        "The score {name} was " + what + "{answers}{turned}.",
        name=name,
        method=scale.method,
        n=items,
        items=few(scale.items, MOST_ITEMS),
        answers=answers,
        turned=turned or (),
    )
    if scale.min_items == items:
        return joined([made, "It needed an answer to every item." if items > 1 else None])
    filled = ", and an unanswered item counted as the mean of the others" * (scale.method == "sum")
    needs = say(
        "It needed at least {n}{filled}.", n=plural(scale.min_items, "answer"), filled=filled
    )
    return joined([made, needs])


def reliability_sentence(found: Reliability, kept: bool = False) -> Text:
    """`kept` says that the count allows for a filter that has yet to be mentioned."""
    which = "that were kept and had" if kept else "with"
    rows = say("the {rows} {which} every item", rows=plural(found.n, "row"), which=which)
    if math.isnan(found.alpha):
        return say("Its reliability cannot be estimated from {rows}.", rows=rows)
    omega = say(" and McDonald's ω {omega:=bounded}", omega=found.omega)
    return say(
        "In {rows}, Cronbach's α {alpha:=bounded}{omega}.",
        rows=rows,
        alpha=found.alpha,
        omega=() if math.isnan(found.omega) else omega,
    )


def scale_notices(found: Reliability) -> list[Notice]:
    notices, name = [], found.scale.name
    if contrary := found.contrary:
        correlations = dict(zip(found.scale.items, found.item_rest_r.tolist(), strict=True))
        items = [say("{item} (*r* {r:=bounded})", item=i, r=correlations[i]) for i in contrary]
        fact = "The items {items} run" if contrary[1:] else "The item {items} runs"
        advice = "Check the wording, and whether {option} names the right items."
        notices.append(
            Notice(
                say(fact + " against the rest of {name}.", items=few(items), name=name),
                say(advice, option=both("reverse=", "--reverse")),
            )
        )
    if constant := found.constant:
        template = "Every answer to {items} is the same, which adds nothing to {name}."
        notices.append(Notice(say(template, items=series(constant), name=name)))
    if found.bounded:
        template = (
            "Omega is doubtful for {name}, because one factor fits only by leaving {items} with "
            "no error at all."
        )
        notices.append(Notice(say(template, name=name, items=series(found.bounded))))
    return notices


def reliability_nodes(scales: Sequence[Reliability], by_item: bool) -> list[Node]:
    nodes: list[Node] = []
    for found in scales:
        text = [scoring_sentences(found.scale, found.scale.name), reliability_sentence(found)]
        nodes.append(Paragraph(joined([*text, _no_omega(found)])))
        nodes += [notice.paragraph for notice in scale_notices(found)]
    meaning = (
        "An item-rest correlation is that of an item, after any reversal, with the sum of the "
        "others. Where alpha is higher without an item, that item weakens the scale."
        if by_item
        else "Both estimate the share of a score's variance that is not error. Alpha assumes that "
        "the items measure one thing equally well, and omega only that they measure one thing."
    )
    return [*nodes, Paragraph((meaning,), "note")]


def _no_omega(found: Reliability) -> str | None:
    if not math.isnan(found.omega) or math.isnan(found.alpha):
        return None
    if len(found.scale.items) < 3:
        return "Omega needs three items."
    return "There is no omega, since in these rows some item is constant or follows from others."
