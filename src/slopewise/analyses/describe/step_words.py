"""How the data were prepared, a sentence or two for each step."""

from __future__ import annotations

from collections.abc import Callable

from slopewise.analyses.describe.scale_words import scoring_sentences
from slopewise.document.inline import Text
from slopewise.document.text import say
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
            pairs = [f"{_value(old)} as {_value(new)}" for old, new in step.pairs]
            template = "The variable {name} was recoded: {pairs}."
            return say(template, name=called(step.column), pairs=few(pairs, _MOST_LISTED))
        case Scoring():
            return scoring_sentences(step, called(step.name))
    assert isinstance(step, Lengthening)
    return say(
        "The columns {columns} were stacked as {values}, with their names in {names}.",
        columns=few(step.columns, _MOST_LISTED),
        values=called(step.values_to),
        names=called(step.names_to),
    )


def _value(value: object) -> str:
    return "missing" if value is None else spelling(value)
