"""The tables of a model's own numbers: coefficients, betas and fit."""

from __future__ import annotations

import math
from typing import Any

from slopewise.analyses.coefficients.estimates import (
    betas,
    coefficients,
    covariance,
    thresholds,
)
from slopewise.analyses.coefficients.words import beta_notes, coefficient_notes
from slopewise.core.errors import SlopewiseError
from slopewise.document.inline import Style, UserName
from slopewise.inference.units import (
    as_listed,
    by_equation,
    exponentiated,
    in_standard_units,
)
from slopewise.results.subject import Subject
from slopewise.results.table import Table
from slopewise.wording.outcome import outcome_words


def coefficient_table(
    subject: Subject, level: float, interval: str | None, exponentiate: bool
) -> Table:
    scaled = subject.scaled
    if exponentiate:
        scaled.fit.require("ratios")
        if scaled.outcome.spread:
            raise SlopewiseError("exponentiate=True gives ratios, which latent SDs do not have.")
    estimates = as_listed(scaled, lambda each: coefficients(each, level, interval))
    shown = exponentiated(estimates) if exponentiate else estimates
    styles: dict[str, Style] = {}
    if exponentiate:
        styles = dict.fromkeys(["estimate", "conf_low", "conf_high"], "ratio")
    return subject.table(
        _labelled(subject, shown.columns()),
        notes=lambda: coefficient_notes(subject.words, scaled, estimates, exponentiate),
        styles=styles,
    )


def threshold_table(subject: Subject, level: float) -> Table:
    note = outcome_words(subject.words, subject.scaled).about_thresholds
    return subject.table(thresholds(subject.scaled, level).columns(), "Thresholds", lambda: [note])


def covariance_table(subject: Subject) -> Table:
    names, matrix = covariance(subject.scaled)
    return subject.table(dict(zip(map(UserName, names), matrix, strict=True)))._after(
        {"term": names}
    )


def beta_table(subject: Subject, level: float) -> Table:
    if not subject.fit.design.terms:
        raise SlopewiseError("This model has no predictors, so it has no betas.")
    standard = in_standard_units(subject.scaled)
    return subject.table(
        _labelled(subject, by_equation(standard, lambda each: betas(each, level).columns())),
        notes=lambda: beta_notes(subject.words, betas(standard.equations[0], level)),
        styles=dict.fromkeys(["conf_low", "conf_high"], "fixed"),
    )


def _labelled(subject: Subject, columns: dict[str, Any]) -> dict[str, Any]:
    words = subject.words
    if not words.has_labels():
        return columns
    labels = dict(zip(words.design.names, map(words.term, words.design.columns), strict=True))
    keys: dict[str, Any] = {name: columns[name] for name in ("level", "term") if name in columns}
    return {**keys, "label": [labels[name] for name in columns["term"]], **columns}


def statistics_table(subject: Subject) -> Table:
    fit = subject.fit
    found = {"n": fit.n, "df_model": fit.df_model, "df_residual": fit.df_residual}
    found |= fit.statistics(subject.scaled.response.scale)
    counts = {
        name: int(found[name]) for name in ("n", "df_residual") if not math.isnan(found[name])
    }
    return subject.table({name: [value] for name, value in (found | counts).items()})
