"""Figures that set a model's terms beside each other."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slopewise.analysis import importance as shares
from slopewise.analysis.agenda import is_crossed
from slopewise.analysis.coefficients import coefficients, exponentiated
from slopewise.core.errors import SlopewiseError
from slopewise.document import figures as f
from slopewise.document.nodes import Number
from slopewise.document.text import joined, plain, say
from slopewise.narrate.model import beta_interval_note, explained_quantity, standardising
from slopewise.narrate.outcome import event_name
from slopewise.narrate.phrases import few
from slopewise.narrate.plots.scene import Scene, require_at_most

_MOST_ROWS = 40
_INTERVALS = {"profile": ", from the profile likelihood", "wald": ", by Wald's method"}


def forest(scene: Scene, names: Sequence[str]) -> f.Figure:
    """Betas or, for a logistic model, odds ratios in the model's own units."""
    require_at_most(0, names, "forest")
    fit, words, design = scene.fit, scene.words, scene.fit.design
    scaled = scene.standard if fit.linear else scene.scaled
    rows = np.flatnonzero(fit.solution.kept)
    rows = rows[rows >= design.intercept]
    if scaled is None or not len(rows):
        raise SlopewiseError(
            "The forest figure needs a predictor and an outcome that both vary. Try 'checks'."
        )
    found, odds = coefficients(scaled, scene.level), not fit.linear and scaled.method != "latent"
    count = len(rows)
    rows = np.sort(rows[np.argsort(-np.abs(found.statistic[rows]), kind="stable")[:_MOST_ROWS]])
    shown = exponentiated(found) if odds else found
    terms = [words.term(design.columns[j]) for j in rows.tolist()]
    values = shown.estimate[rows], shown.conf_low[rows], shown.conf_high[rows]
    layers: list[f.Layer] = [f.Rule("x", float(odds)), f.Intervals(range(len(rows)), *values)]
    x = f.Axis("Odds ratio (log scale)" if odds else "Standardised coefficient (β)", log=odds)
    caption = (
        f"Odds ratios for {event_name(words)}"
        if odds
        else f"Standardised coefficients for {words.name(design.outcome.node)}"
    )
    per_unit = "Each is for one unit of its term, so their sizes depend on the units."
    template = (
        "Of {n:count} coefficients, these are the {k:count} with the largest test statistics."
    )
    how = "" if fit.linear else _INTERVALS.get(found.interval, "")
    note = [
        f"Bars are {scene.confidence} intervals{how}." if np.isfinite(values[1]).any() else None,
        standardising(scaled) if scaled.standardized else per_unit,
        beta_interval_note(scaled) if scaled.standardized and not how else None,
        "A term that is part of a product applies where the other parts are 0 in these units."
        if is_crossed(design)
        else None,
        say(template, n=count, k=len(rows)) if count > len(rows) else None,
    ]
    spoken = [
        say("{value} for {term}", value=Number(value, "ratio" if odds else "fixed"), term=term)
        for value, term in zip(values[0].tolist(), terms, strict=True)
    ]
    alt = f"Forest plot. {caption}: {plain(few(spoken, 12))}."
    return f.Figure([f.Panel(x, f.Axis(levels=terms), layers)], caption, alt, note=joined(note))


def importance(scene: Scene, names: Sequence[str]) -> f.Figure:
    require_at_most(0, names, "importance")
    fit, words = scene.fit, scene.words
    found = shares.importance(fit)
    order = np.argsort(-found.shares, kind="stable")
    terms = [" × ".join(map(words.label, fit.design.terms[i].predictors)) for i in order.tolist()]
    sizes = found.shares[order]
    labels = [plain(Number(size, "percent")) for size in sizes.tolist()]
    x = f.Axis(f"Share of {plain(explained_quantity(words, fit))}", percent=True)
    note = say(
        "A share is what a term adds to {kind}*R*², averaged over the orders in which terms can "
        "enter (LMG). The shares sum to {total:percent}.",
        kind="" if fit.linear else "McFadden's ",
        total=sizes.sum(),
    )
    spoken = [f"{label} for {term}" for label, term in zip(labels, terms, strict=True)]
    return f.Figure(
        [f.Panel(x, f.Axis(levels=terms), [f.Bars(range(len(terms)), sizes, labels)])],
        f"Relative importance of the predictors of {words.name(fit.design.outcome.node)}",
        f"Bar chart. {x.label}: {plain(few(spoken, 12))}.",
        note=note,
    )
