"""Notes on predictions, and sentences for a classification table."""

from __future__ import annotations

import math

import numpy as np

from slopewise.analyses.predict.classification import Classification
from slopewise.analyses.predict.predictions import Predictions
from slopewise.document.inline import Text
from slopewise.document.nodes import Node, Paragraph
from slopewise.document.text import joined, say
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.wording.model import case_noun
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import few, observed, plural
from slopewise.wording.vocabulary import Vocabulary


def outcome_labels(words: Vocabulary) -> tuple[str, str]:
    """The event, and then the other outcome."""
    levels = words.design.outcome.levels
    return (levels.labels[1], levels.labels[0]) if levels else ("success", "failure")


def classification_notes(words: Vocabulary, fit: Fit, found: Classification) -> list[Text]:
    template = "The model predicts {event} where its probability is {threshold}% or more."
    rule = say(
        template,
        event=outcome_words(words, Scaled(fit)).modelled,
        threshold=f"{100 * found.threshold:g}",
    )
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
        event=outcome_words(words, Scaled(fit)).modelled,
    )
    both = not math.isnan(found.sensitivity + found.specificity)
    advice = say("These are the data that were fitted, so expect somewhat less on new data.")
    positives = found.true_positives + found.false_positives
    if not positives or not found.true_negatives + found.false_negatives:
        template = "Every prediction is “{label}” at this threshold, so try a {way} one."
        label, way = (event, "higher") if positives else (other, "lower")
        advice = say(template, label=label, way=way)
    return [Paragraph(joined([overall, parts if both else None, advice]))]


def prediction_notes(
    words: Vocabulary, fit: Fit, found: Predictions, interval: str, scale: str, level: float
) -> list[Text]:
    what = say("Predicted {name}", name=words.name(fit.design.outcome.node))
    if (outcome := outcome_words(words, Scaled(fit))).link_scale:
        what = say("Predicted {kind} of {name}", kind=outcome.link_scale, name=outcome.modelled)
        what = what if scale == "link" else ("Predicted ", *outcome.every_response)
    elif scale == "standardized":
        what += (", in standard units",)
    aim = "a single new case" if interval == "prediction" else "the average case"
    bounds = f", with {100 * level:g}% intervals for {aim}"
    known = not math.isnan(fit.n) and fit.moments is not None
    known = known and not (fit.design.absorbed and found.groups)
    notes = [(*what, bounds if known else "", ".")]
    notes.append(outcome.about_predictions(found.groups, found.unseen, interval == "prediction"))
    if found.unit_weights:
        notes.append(say("Each new case is taken to have a weight of 1."))
    if found.beyond:
        nodes = [fit.design.inputs[text] for text in found.beyond]
        ranges = [
            say(
                "{name} ({range})",
                name=words.name(n),
                range=observed(words, n, fit.spreads[n.text]),
            )
            for n in nodes
        ]
        template = (
            "The prediction is an extrapolation in {rows}, beyond the fitted range of {ranges}."
        )
        notes.append(
            say(
                template,
                rows=plural(int(found.extrapolated.sum()) // found.each, "row"),
                ranges=few(ranges),
            )
        )
    if scale == "original" and not outcome.log:
        notes.append(outcome.impossible([float(np.nanmin(found.estimate, initial=0))]))
    if found.inestimable:
        template = "There is no prediction for {rows}: the data have no such combination of values."
        notes.append(say(template, rows=plural(found.inestimable, "row")))
    return notes
