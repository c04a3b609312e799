"""How the data were prepared, a sentence or two for each step."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from slopewise.analyses.describe.scale_words import MOST_ITEMS, scoring_sentences
from slopewise.document.inline import Text
from slopewise.document.text import joined, say
from slopewise.sources.cells.fields import spelling
from slopewise.sources.steps.computing import Deriving, Filtering
from slopewise.sources.steps.lengthening import Lengthening
from slopewise.sources.steps.recoding import Recoding
from slopewise.sources.steps.scoring import Scoring
from slopewise.sources.steps.step import Preparation
from slopewise.wording.phrases import bracketed, few

_MOST_LISTED = 12


def step_sentences(step: Preparation, called: Callable[[str], str] = str) -> Text:
    """What a step does, whatever the rows. `called` gives a column's label."""
    match step:
        case Filtering():
            template = "Rows were kept where {condition:code}{reason}."
            reason = step.reason and say("excluding: {reason}", reason=step.reason)
            return say(template, condition=step.expression.text, reason=bracketed(reason))
        case Deriving():
            template = "The variable {name} was computed as {expression:code}."
            return say(template, name=called(step.name), expression=step.expression.text)
        case Recoding():
            return recoding_sentence([step], called)
        case Scoring():
            return scoring_sentences(step, called(step.name))
    assert isinstance(step, Lengthening)
    return say(
        "The columns {columns} were stacked as {values}, with their names in {names}.",
        columns=few(step.columns, _MOST_LISTED),
        values=called(step.values_to),
        names=called(step.names_to),
    )


def recoding_sentence(alike: Sequence[Recoding], called: Callable[[str], str]) -> Text:
    """For one or more columns that are recoded in the same way."""
    olds: dict[str, list[str]] = {}
    for old, new in alike[0].pairs:
        olds.setdefault(_value(new), []).append(_value(old))
    pairs = [
        say("{old} as {new}", old=few(own, _MOST_LISTED), new=new) for new, own in olds.items()
    ]
    merges = len(olds) < len(alike[0].pairs) and len(olds) <= _MOST_LISTED
    return say(
        "The variables {names} were recoded: {pairs}."
        if alike[1:]
        else "The variable {names} was recoded: {pairs}.",
        names=few([called(step.column) for step in alike], MOST_ITEMS),
        pairs=joined(pairs, "; ") if merges else few(pairs, _MOST_LISTED),
    )


def _value(value: object) -> str:
    return "missing" if value is None else spelling(value)
