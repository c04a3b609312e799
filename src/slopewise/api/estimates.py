"""The tables of a model's own numbers: coefficients, betas, fit and predictions."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from slopewise.analysis import coefficients as analysis
from slopewise.analysis.predict import predict
from slopewise.analysis.statistics import fit_statistics
from slopewise.api.results import Table
from slopewise.api.subject import Subject
from slopewise.core.data import Source
from slopewise.core.errors import SlopewiseError
from slopewise.document.nodes import Style
from slopewise.narrate import notes
from slopewise.sources.memory import index_of
from slopewise.sources.opening import as_source


def coefficient_table(
    subject: Subject, level: float, interval: str | None, exponentiate: bool
) -> Table:
    scaled = subject.scaled
    if exponentiate and (scaled.fit.linear or scaled.method == "latent"):
        raise SlopewiseError(
            "exponentiate=True gives odds ratios, so it needs log-odds from glm()."
        )
    estimates = analysis.coefficients(scaled, level, interval)
    shown = analysis.exponentiated(estimates) if exponentiate else estimates
    styles: dict[str, Style] = {}
    if exponentiate:
        styles = dict.fromkeys(["estimate", "conf_low", "conf_high"], "ratio")
    return subject.table(
        _labelled(subject, shown.columns()),
        notes=lambda: notes.coefficient_notes(subject.words, scaled, estimates, exponentiate),
        styles=styles,
    )


def beta_table(subject: Subject, level: float) -> Table:
    if not subject.fit.design.terms:
        raise SlopewiseError("This model has no predictors, so it has no betas.")
    betas = analysis.betas(subject.scaled, level)
    return subject.table(
        _labelled(subject, betas.columns()),
        notes=lambda: notes.beta_notes(subject.words, betas),
        styles=dict.fromkeys(["conf_low", "conf_high"], "fixed"),
    )


def _labelled(subject: Subject, columns: dict[str, Any]) -> dict[str, Any]:
    words = subject.words
    if not words.has_labels():
        return columns
    shown = words.design.columns[len(words.design.columns) - len(columns["term"]) :]
    return {"term": columns["term"], "label": [words.term(column) for column in shown], **columns}


def statistics_table(subject: Subject) -> Table:
    found = fit_statistics(subject.scaled)
    counts = {
        name: int(found[name]) for name in ("n", "df_residual") if not math.isnan(found[name])
    }
    return subject.table({name: [value] for name, value in (found | counts).items()})


def prediction_table(
    subject: Subject, new: object, interval: str, scale: str, level: float
) -> Table:
    if new is None:
        selection = subject.fit.rows("predicting with no new values").selection
        if selection.screen.only:
            raise SlopewiseError(
                "One group's model needs new values to predict for. Or use fitted()."
            )
        new = selection.source
    source = new_source(new)
    found = predict(subject.scaled, source, interval, scale, level)
    columns = {
        name: getattr(found, name) for name in ("estimate", "conf_low", "conf_high", "extrapolated")
    }
    if subject.fit.sample is None:  # Summary statistics give no range.
        columns["extrapolated"] = [None] * len(found.estimate)
    return subject.table(
        columns,
        styles=None if subject.fit.linear or scale == "link" else dict.fromkeys(columns, "p"),
        notes=lambda: notes.prediction_notes(
            subject.words, subject.fit, found, interval, scale, level
        ),
        also_from=source.files,
    )._indexed(index_of(source))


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
    return as_source(new)
