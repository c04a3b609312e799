"""The tables of average marginal effects."""

from __future__ import annotations

from collections.abc import Sequence

from slopewise.analyses.effects.averages import MarginalEffects, average_effects
from slopewise.analyses.effects.words import effect_nodes, effect_notes
from slopewise.core.errors import SlopewiseError
from slopewise.core.tails import checked_level
from slopewise.document.nodes import Grid, GridColumn, Node
from slopewise.document.text import plain
from slopewise.inference.units import Scaled
from slopewise.results.subject import Subject
from slopewise.results.table import Table
from slopewise.wording import apa as cells
from slopewise.wording.outcome import lexicon, outcome_words
from slopewise.wording.vocabulary import Vocabulary

_MOST_LEVELS_EXPLAINED = 12


def marginal_effects_table(subject: Subject, level: float) -> Table:
    scaled, words = subject.scaled, subject.words
    if not subject.fit.design.terms:
        raise SlopewiseError("The model has no predictors, so it has no marginal effects.")
    found = average_effects(scaled, checked_level(level))
    columns = found.estimates.columns()
    if (own := lexicon(subject.fit)).change_times != 1:
        columns[own.change_unit.replace(" ", "_")] = own.change_times * found.estimates.estimate
    return subject.table(
        columns,
        "Average marginal effects",
        lambda: effect_notes(words, scaled, found),
        lambda: effect_nodes(words, scaled, found),
    )


def average_effect_nodes(subject: Subject, level: float) -> list[Node]:
    """The effects in brief. Their p-values are left out, so as not to vie with the ratios'."""
    found = average_effects(subject.scaled, level, _MOST_LEVELS_EXPLAINED)
    return effect_nodes(subject.words, subject.scaled, found, tested=False)


def effects_grid(words: Vocabulary, scaled: Scaled, found: MarginalEffects) -> Grid:
    names: Sequence[str] = [
        f"{words.label(change.node)} [{change.factor.levels.labels[change.level]}]"
        if change.factor
        else (words.label if change.scale else words.axis)(change.node)
        for change in found.changes
    ]
    levels = found.estimates.keys.get("level")
    columns = [
        GridColumn(("Predictor",), names, "left"),
        *([GridColumn(("Category",), levels, "left")] if levels else []),
        *cells.sized(("AME",), found.estimates, "estimate"),
        *cells.tested(found.estimates),
    ]
    title = f"Average marginal effects on the {plain(outcome_words(words, scaled).every_response)}"
    return cells.table(
        title, columns, "AME = average marginal effect.", *effect_notes(words, scaled, found)
    )
