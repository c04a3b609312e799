"""The tables of a model's own numbers: coefficients, betas and fit."""

from __future__ import annotations

import math
from typing import Any

from slopewise.analyses.coefficients.estimates import betas, coefficients
from slopewise.analyses.coefficients.words import beta_notes, coefficient_notes
from slopewise.core.errors import SlopewiseError
from slopewise.document.inline import Style
from slopewise.inference.units import exponentiated
from slopewise.results.subject import Subject
from slopewise.results.table import Table


def coefficient_table(
    subject: Subject, level: float, interval: str | None, exponentiate: bool
) -> Table:
    scaled = subject.scaled
    if exponentiate:
        scaled.fit.require("ratios")
        if scaled.outcome.spread:
            raise SlopewiseError("exponentiate=True gives ratios, which latent SDs do not have.")
    estimates = coefficients(scaled, level, interval)
    shown = exponentiated(estimates) if exponentiate else estimates
    styles: dict[str, Style] = {}
    if exponentiate:
        styles = dict.fromkeys(["estimate", "conf_low", "conf_high"], "ratio")
    return subject.table(
        _labelled(subject, shown.columns()),
        notes=lambda: coefficient_notes(subject.words, scaled, estimates, exponentiate),
        styles=styles,
    )


def beta_table(subject: Subject, level: float) -> Table:
    if not subject.fit.design.terms:
        raise SlopewiseError("This model has no predictors, so it has no betas.")
    found = betas(subject.scaled, level)
    return subject.table(
        _labelled(subject, found.columns()),
        notes=lambda: beta_notes(subject.words, found),
        styles=dict.fromkeys(["conf_low", "conf_high"], "fixed"),
    )


def _labelled(subject: Subject, columns: dict[str, Any]) -> dict[str, Any]:
    words = subject.words
    if not words.has_labels():
        return columns
    shown = words.design.columns[len(words.design.columns) - len(columns["term"]) :]
    return {"term": columns["term"], "label": [words.term(column) for column in shown], **columns}


def statistics_table(subject: Subject) -> Table:
    fit = subject.fit
    found = {"n": fit.n, "df_model": fit.df_model, "df_residual": fit.df_residual}
    found |= fit.statistics(subject.scaled.response.scale)
    counts = {
        name: int(found[name]) for name in ("n", "df_residual") if not math.isnan(found[name])
    }
    return subject.table({name: [value] for name, value in (found | counts).items()})
