"""The APA table of simple slopes."""

from __future__ import annotations

from slopewise.analyses.slopes.simple import Slopes
from slopewise.analyses.slopes.slope_words import own_place
from slopewise.document.inline import Cell, Text
from slopewise.document.nodes import Grid
from slopewise.document.text import say
from slopewise.inference.conditions import Step
from slopewise.inference.units import Scaled
from slopewise.wording import apa as cells
from slopewise.wording import places as notes
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import step_name
from slopewise.wording.vocabulary import Vocabulary


def slope_symbol(scaled: Scaled) -> Text:
    return cells.BETA if scaled.standardized else cells.B


def slope_conditions(words: Vocabulary, slopes: Slopes) -> list[Cell]:
    """Where the slopes apply, if they depend on more than their moderators."""
    focal, texts = slopes.focal, slopes.places.texts
    tangent = focal.bends and slopes.per is not focal.base
    rest = notes.relevant(focal.fit, [focal.node.text], texts)
    rest += own_place(focal, texts) if tangent else []
    curved = "The relation is curved, so each is the slope of a tangent."
    return [curved if tangent else None, notes.standing(words, rest)]


def slopes_grid(words: Vocabulary, slopes: Slopes) -> Grid:
    focal, found, places = slopes.focal, slopes.found, slopes.places
    step: Cell = say(
        "{one} more of {name}",
        one=words.amount(slopes.per, 1, "value"),
        name=words.name(slopes.per),
    )
    if isinstance(slopes.move, Step) and slopes.move.spread:
        step = step_name(words, slopes.move)
    return cells.table(
        f"Simple slopes of {words.name(focal.node)}",
        [
            *cells.key_columns(words, places),
            *cells.effect_columns(slope_symbol(found.scaled), found),
        ],
        say(
            "Slopes are for {step}, in {scale}.",
            step=step,
            scale=outcome_words(words, found.scaled).scale,
        ),
        *slope_conditions(words, slopes),
        notes.chosen_values(words, places),
        notes.inference(found),
        notes.gap_note(words, found.gap),
    )
