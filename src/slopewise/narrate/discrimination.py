"""Sentences for a classification table."""

from __future__ import annotations

import math

from slopewise.analysis.discrimination import Classification
from slopewise.document.nodes import Node, Paragraph, Text
from slopewise.document.text import joined, say
from slopewise.fit.fit import Fit
from slopewise.narrate.model import case_noun
from slopewise.narrate.outcome import event_name
from slopewise.narrate.vocabulary import Vocabulary


def outcome_labels(words: Vocabulary) -> tuple[str, str]:
    """The event, and then the other outcome."""
    levels = words.design.outcome.levels
    return (levels.labels[1], levels.labels[0]) if levels else ("success", "failure")


def classification_notes(words: Vocabulary, fit: Fit, found: Classification) -> list[Text]:
    template = "The model predicts {event} where its probability is {threshold}% or more."
    rule = say(template, event=event_name(words), threshold=f"{100 * found.threshold:g}")
    weights = fit.specification.weights
    return [joined([rule, weights and say("Counts are weighted by {name}.", name=weights)])]


def classification_nodes(words: Vocabulary, fit: Fit, found: Classification) -> list[Node]:
    event, other = outcome_labels(words)
    cases = "trials" if fit.trials else f"{case_noun(fit)}s"
    overall = say(
        "The model classifies {accuracy:percent} of the {cases} correctly, against "
        "{baseline:percent} for always predicting “{commoner}”.",
        accuracy=found.accuracy,
        cases=cases,
        commoner=event if found.events >= found.others else other,
        baseline=found.baseline,
    )
    parts = say(
        "It is right for {sensitivity:percent} of the {cases} with {event} (sensitivity) and "
        "{specificity:percent} of the rest (specificity).",
        sensitivity=found.sensitivity,
        specificity=found.specificity,
        cases=cases,
        event=event_name(words),
    )
    both = not math.isnan(found.sensitivity + found.specificity)
    advice = say("These are the data that were fitted, so expect somewhat less on new data.")
    positives = found.true_positives + found.false_positives
    if not positives or not found.true_negatives + found.false_negatives:
        template = "Every prediction is “{label}” at this threshold, so try a {way} one."
        label, way = (event, "higher") if positives else (other, "lower")
        advice = say(template, label=label, way=way)
    return [Paragraph(joined([overall, parts if both else None, advice]))]
