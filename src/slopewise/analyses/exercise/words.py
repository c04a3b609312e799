"""Sentences on what else some figures give, and on what would settle the rest."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from slopewise.document.inline import Text
from slopewise.document.nodes import Bullets, Node, Paragraph
from slopewise.document.text import joined, say, series
from slopewise.formula.syntax import Name
from slopewise.models.summaries.quantities import Quantity, described
from slopewise.models.summaries.worksheet import Worksheet
from slopewise.wording.phrases import capital, few
from slopewise.wording.vocabulary import Vocabulary

_MOST_DERIVED = 6


def called(words: Vocabulary, quantities: Iterable[Quantity]) -> str:
    return described(quantities, lambda name: words.name(Name.of(name)))


def derived_nodes(words: Vocabulary, sheet: Worksheet) -> list[Node]:
    """The figures that follow and are in no table of coefficients, and any that gave way."""
    kinds = "mean", "sd", "correlation"
    derived = [
        say("{what} is {value:exact}", what=called(words, [each]), value=value)
        for each, value in sheet.known.items()
        if each not in sheet.given and each.kind in kinds
    ]
    rounded = [
        capital(
            say(
                "{what} was given as {given:exact}. The other figures make it {value:exact}, which "
                "agrees within rounding and is used here.",
                what=called(words, [each]),
                given=sheet.given[each],
                value=sheet.known[each],
            )
        )
        for each in sheet.rounded
    ]
    follows = derived and say("It follows that {these}.", these=few(derived, _MOST_DERIVED))
    return [Paragraph(text)] if (text := joined([follows or None, *rounded])) else []


def open_nodes(words: Vocabulary, needs: Mapping[str, Sequence[Quantity]]) -> list[Node]:
    """`needs` are by topic, and topics that need the same share a line."""
    topics: dict[str, list[str]] = {}
    for topic, own in needs.items():
        if own:
            topics.setdefault(called(words, own), []).append(topic)
    wants = [say("For {these}, give {what}.", these=series(t), what=w) for w, t in topics.items()]
    return [Paragraph(say("The figures leave some things open:")), Bullets(wants)] if wants else []


def open_note(words: Vocabulary, needs: Sequence[Quantity]) -> Text:
    template = "The figures leave some cells open. To settle them, give {what}."
    return say(template, what=called(words, needs)) if needs else ()


def z_note(words: Vocabulary) -> Text:
    return say(
        "The last column is the predicted z-score of {y}.", y=words.name(words.design.outcome.node)
    )
