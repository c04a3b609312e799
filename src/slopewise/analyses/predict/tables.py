"""The tables of predictions and of classification."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from slopewise.analyses.predict.classification import classify
from slopewise.analyses.predict.predictions import predict
from slopewise.analyses.predict.words import (
    classification_nodes,
    classification_notes,
    outcome_labels,
    prediction_notes,
)
from slopewise.core.data import Source
from slopewise.core.errors import SlopewiseError
from slopewise.core.rows import Screen, Selection
from slopewise.document.inline import Style
from slopewise.results.subject import Subject
from slopewise.results.table import Table
from slopewise.sources.memory import index_of
from slopewise.sources.opening import as_source
from slopewise.sources.steps.prepared import moves_rows
from slopewise.wording.outcome import lexicon, outcome_words


def prediction_table(
    subject: Subject, new: object, interval: str, scale: str, level: float
) -> Table:
    if new is None:
        selection = subject.fit.rows("predicting with no new values").selection
        if selection.screen.only:
            raise SlopewiseError(
                "One group's model needs new values to predict for. Or use fitted()."
            )
        if selection.source.held:
            subject.fit.require_same_rows()
        new = selection.source
    source = new_source(new)
    found = predict(subject.scaled, source, interval, scale, level)
    columns = {
        name: getattr(found, name) for name in ("estimate", "conf_low", "conf_high", "extrapolated")
    }
    shares = scale != "link" and lexicon(subject.fit).response_style == "percent"
    if subject.fit.sample is None:  # Summary statistics give no range.
        columns["extrapolated"] = [None] * len(found.estimate)
    styles: dict[str, Style] | None = (
        dict.fromkeys([*columns, "std_error"], "p") if shares else None
    )
    index, places = index_of(source), np.arange(len(found.estimate) // found.each)
    if moves_rows(source):
        places = Selection(source, Screen(())).positions()
        columns = {"row": places.repeat(found.each) + 1, **columns}
        index = places if index is None else index[places]
    if own := subject.fit.categories:
        rows = np.arange(len(found.estimate)) // found.each
        names = own.labels if scale != "link" else outcome_words(subject.words, subject.scaled).etas
        levels = list(names) * (len(rows) // found.each)
        keys = {
            "row": places[rows] + 1,
            "level": levels,
            "estimate": None,
            "std_error": found.std_error,
        }
        columns, index = keys | columns, None if index is None else index[rows]
    return subject.table(
        columns,
        styles=styles,
        notes=lambda: prediction_notes(subject.words, subject.fit, found, interval, scale, level),
        also_from=source.files,
    )._indexed(index)


def new_source(new: object) -> Source:
    """New rows, where a dict may give a single value that holds for all of them."""
    if getattr(new, "ndim", 0) == 1 and hasattr(new, "to_dict"):
        new = new.to_dict()  # One row of a pandas frame.
    if isinstance(new, list | tuple) and new and all(isinstance(row, Mapping) for row in new):
        new = {name: [row.get(name) for row in new] for name in {n: None for r in new for n in r}}
    if isinstance(new, Mapping):
        new = {n: np.asarray(v)[()] if getattr(v, "ndim", 1) == 0 else v for n, v in new.items()}
        many = {name for name, v in new.items() if hasattr(v, "__len__") and not isinstance(v, str)}
        size = max((len(new[name]) for name in many), default=1)
        new = {name: v if name in many else [v] * size for name, v in new.items()} or {"": [0]}
    return as_source(new).with_codes([])


def classification_table(subject: Subject, threshold: float) -> Table:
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
