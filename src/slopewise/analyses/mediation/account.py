"""All that is said about a mediation, in order: the answer first."""

from __future__ import annotations

from slopewise.analyses.mediation import changes, words
from slopewise.analyses.mediation.caution_words import interval_note, notices
from slopewise.analyses.mediation.changes import EffectDifference
from slopewise.analyses.mediation.effects import PathEffects, is_first
from slopewise.analyses.mediation.grids import effects_grid
from slopewise.analyses.mediation.naming_words import Telling
from slopewise.analyses.mediation.working_words import working_nodes
from slopewise.document.inline import Cell
from slopewise.document.nodes import Heading, Node, Paragraph
from slopewise.document.text import joined, say
from slopewise.wording.model import estimation, rows_used

_MOST_DIFFERENCES = 6


def paragraphs(*texts: Cell) -> list[Node]:
    return [Paragraph(joined([text])) for text in texts if text]


def answer(told: Telling, found: PathEffects) -> list[Node]:
    return [
        *paragraphs(words.verdict(told, found)),
        *words.moderation(told, found),
        *paragraphs(words.moderated_direct(told, found)),
        *words.findings(told, found),
        *paragraphs(words.parts_of_the_total(told, found)),
    ]


def route_differences(found: PathEffects) -> list[EffectDifference]:
    """Those between routes, if they are few enough to be given unasked."""
    system = found.system
    pairs = len(system.routes) * (len(system.routes) - 1) // 2
    if pairs * len(system.first.moves) * len(found.places) > _MOST_DIFFERENCES:
        return []
    return [
        gap
        for gap in changes.between_routes(found.probe, found.places, found.level)
        if is_first(found.places, gap.first[1], gap.first[0].moderators | gap.second[0].moderators)
    ]


def meaning(told: Telling, found: PathEffects) -> list[Node]:
    """The lesson: the same effects in standard units, and how to read them."""
    outcome = told.system.nodes[-1]
    sd = say(
        "One standard deviation (SD) of {y} is {size}.",
        y=told.outcome,
        size=told.words.amount(outcome, told.system.sd(told.system.last), "value"),
    )
    gaps = (
        words.difference_sentence(told, found.places, g, None) for g in route_differences(found)
    )
    standard = list(words.findings(told, found, standard=True))
    return [
        *paragraphs(joined(gaps), sd if standard else None),
        *standard,
        *words.lesson(told, found),
    ]


def account_nodes(
    told: Telling, found: PathEffects, *, table: bool, lesson: bool, working: bool
) -> list[Node]:
    fit = told.last.fit
    opening = [rows_used(fit), estimation(fit), None if table else interval_note(told, found.level)]
    return [
        Heading(told.title),
        Paragraph(joined(opening)),
        *answer(told, found),
        *([effects_grid(told, found, None)] if table else []),
        *words.legs(told, found),
        *(meaning(told, found) if lesson else []),
        Paragraph(words.assumptions(told, found)),
        *(notice.paragraph for notice in notices(told, found)),
        *(working_nodes(told, found) if working else []),
    ]
