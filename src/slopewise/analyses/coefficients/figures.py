"""The forest figure, which sets a model's coefficients beside each other."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slopewise.analyses.coefficients.estimates import coefficients
from slopewise.analyses.drawing.panels import MOST_SERIES
from slopewise.analyses.drawing.scene import Scene, require_at_most
from slopewise.core.errors import SlopewiseError
from slopewise.document import figures as f
from slopewise.document.inline import Number
from slopewise.document.nodes import Figure
from slopewise.document.text import joined, plain, say
from slopewise.inference.agenda import is_crossed
from slopewise.inference.units import exponentiated
from slopewise.wording.model import beta_interval_note, standardising
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import bracketed, few

_MOST_ROWS = 40
_INTERVALS = {"profile": ", from the profile likelihood", "wald": ", by Wald's method"}


def forest(scene: Scene, names: Sequence[str]) -> Figure:
    """Betas or, under a curved link, ratios in the model's own units."""
    require_at_most(0, names, "forest")
    fit, words, design = scene.fit, scene.words, scene.fit.design
    scaled = scene.standard if fit.link.straight else scene.scaled
    rows = np.flatnonzero(fit.basis.kept)
    rows = rows[rows >= design.intercept]
    if scaled is None or not len(rows):
        raise SlopewiseError(
            "The forest figure needs a predictor and an outcome that both vary. Try 'checks'."
        )
    each = [coefficients(own, scene.level) for own in scaled.equations]
    found, ratios = each[0], outcome_words(words, scaled).ratios
    count, ratio = len(rows), scene.outcome.ratio_name.capitalize()
    sizes = np.max([np.abs(own.statistic[rows]) for own in each], axis=0)
    rows = np.sort(rows[np.argsort(-sizes, kind="stable")[: _MOST_ROWS // len(each) or 1]])
    terms = [words.term(design.columns[j]) for j in rows.tolist()]
    marks = [
        f.Intervals(
            range(len(rows)), e.estimate[rows], e.conf_low[rows], e.conf_high[rows], own.level
        )
        for e, own in zip(map(exponentiated, each) if ratios else each, fit.equations, strict=True)
    ]
    if len(marks) > MOST_SERIES:
        raise SlopewiseError(f"The forest figure has room for {MOST_SERIES + 1} categories.")
    layers: list[f.Layer] = [f.Rule("x", float(ratios)), *marks]
    x = f.Axis(f"{ratio} (log scale)" if ratios else "Standardised coefficient (β)", log=ratios)
    caption = (
        f"{ratio}s for {scene.outcome.modelled}"
        if ratios
        else f"Standardised coefficients for {words.name(design.outcome.node)}"
    )
    per_unit = "Each is for one unit of its term, so their sizes depend on the units."
    template = (
        "Of {n:count} coefficients, these are the {k:count} with the largest test statistics."
    )
    how = _INTERVALS.get(found.interval, "") if "profile" in fit.offers else ""
    note = [
        f"Bars are {scene.confidence} intervals{how}." if np.isfinite(marks[0].low).any() else None,
        standardising(scaled) if scaled.standardized else per_unit,
        beta_interval_note(scaled) if scaled.standardized and not how else None,
        "A term that is part of a product applies where the other parts are 0 in these units."
        if is_crossed(design)
        else None,
        say(template, n=count, k=len(rows)) if count > len(rows) else None,
    ]
    spoken = [
        joined([Number(value, "ratio" if ratios else "fixed"), "for", term])
        + bracketed(mark.series)
        for mark in marks
        for value, term in zip(mark.estimate, terms, strict=True)
    ]
    alt = f"Forest plot. {caption}: {plain(few(spoken, 12))}."
    return Figure([f.Panel(x, f.Axis(levels=terms), layers)], caption, alt, note=joined(note))
