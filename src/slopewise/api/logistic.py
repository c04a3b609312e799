"""Average marginal effects, and the classification table."""

from __future__ import annotations

from slopewise.analysis.discrimination import classify
from slopewise.analysis.marginal_effects import average_effects
from slopewise.api.results import Table
from slopewise.api.subject import Subject
from slopewise.core.distributions import checked_level
from slopewise.core.errors import SlopewiseError
from slopewise.document.nodes import Node, Style
from slopewise.narrate.discrimination import (
    classification_nodes,
    classification_notes,
    outcome_labels,
)
from slopewise.narrate.marginal_effects import effect_nodes, effect_notes

_MOST_LEVELS_EXPLAINED = 12


def marginal_effects(subject: Subject, level: float) -> Table:
    scaled, words = subject.scaled, subject.words
    if not subject.fit.design.terms:
        raise SlopewiseError("The model has no predictors, so it has no marginal effects.")
    found = average_effects(scaled, checked_level(level))
    columns = found.estimates.columns()
    if not subject.fit.linear:
        columns["percentage_points"] = 100 * found.estimates.estimate
    return subject.table(
        columns,
        "Average marginal effects",
        lambda: effect_notes(words, scaled, found),
        lambda: effect_nodes(words, scaled, found),
    )


def average_effect_nodes(subject: Subject, level: float) -> list[Node]:
    """The effects in brief. Their p-values are left out, so as not to vie with the odds ratios'."""
    found = average_effects(subject.scaled, level, _MOST_LEVELS_EXPLAINED)
    return effect_nodes(subject.words, subject.scaled, found, tested=False)


def classification(subject: Subject, threshold: float) -> Table:
    fit, words = subject.fit, subject.words
    found = classify(fit, threshold)
    counts = {
        "predicted_event": [found.true_positives, found.false_positives],
        "predicted_other": [found.false_negatives, found.true_negatives],
    }
    counts = {name: [*pair, sum(pair)] for name, pair in counts.items()}
    styles: dict[str, Style] = {"correct": "percent"}
    if not fit.weighted:
        counts = {name: [round(count) for count in column] for name, column in counts.items()}
    return subject.table(
        {
            "observed": [*outcome_labels(words), "(all)"],
            **counts,
            "correct": [found.sensitivity, found.specificity, found.accuracy],
        },
        "Classification",
        lambda: classification_notes(words, fit, found),
        lambda: classification_nodes(words, fit, found),
        styles,
    )
