"""Figures that show what holding other predictors constant means."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slopewise.analyses.drawing import lines
from slopewise.analyses.drawing.panels import MOST_PANELS
from slopewise.analyses.drawing.scene import Scene, require_at_most, require_estimable
from slopewise.core.errors import SlopewiseError
from slopewise.document import figures as f
from slopewise.document.nodes import Figure
from slopewise.document.text import joined, plain, say, series
from slopewise.formula.design import node_of
from slopewise.inference.places import find, left_over, predictors_by_term

_STEPS, _MOST_AROUND = 21, 500


def plane(scene: Scene, names: Sequence[str]) -> Figure:
    require_at_most(2, names, "plane")
    fit, words = scene.fit, scene.words
    fit.require("one response")
    given = [scene.scale(name, "plane").text for name in names]
    texts = list(dict.fromkeys([*given, *scene.numbers]))[:2]
    if len(texts) < 2:
        raise SlopewiseError(
            "The plane figure needs two numeric predictors. For one, use the kind 'data'."
        )
    first, second = (fit.design.inputs[text] for text in texts)
    x, y = (lines.across(fit, node, _STEPS) for node in (first, second))
    z = np.array([lines.along(fit, {first.text: at}, second, y).estimate for at in x.tolist()])
    require_estimable(words, second, z)
    points = marks = None
    if fit.sample:
        cases = scene.cases
        some = np.sort(np.random.default_rng(0).permutation(len(cases))[:_MOST_AROUND])
        pairs = np.array([cases.values[text][some] for text in texts])
        at = [dict(zip(texts, pair, strict=True)) for pair in pairs.T.tolist()]
        eta = lines.predicted(fit, at).estimate
        observed = scene.shown(eta + cases.residual[some]) if fit.link.straight else cases.y[some]
        points = np.vstack([pairs, observed, scene.shown(eta)])
        adjusted = fit.link.straight and bool(left_over(fit, texts) or fit.design.groupings)
        what = "their groups and any" if fit.design.groupings else "the"
        marks = say(
            "Lines join {which}{how} to the surface.",
            which="the cases"
            if len(some) == fit.n
            else say("a pseudo-random {k:count} of the {n:count} cases", k=len(some), n=fit.n),
            how=f", adjusted for {what} other predictors," * adjusted,
        )
    labels = words.axis(first), words.axis(second), scene.outcome_axis.label
    z = scene.shown(z)
    caption = f"Predicted {scene.outcome_name} over {words.name(first)} and {words.name(second)}"
    known = z[np.isfinite(z)]
    reach = known.size and say(" It runs from {a} to {b}.", a=known.min(), b=known.max())
    return Figure(
        [f.Surface(labels, x, y, z, points)],
        caption,
        f"A surface in three dimensions. {caption}.{plain(reach or None)}",
        note=joined([marks or scene.sampled(), scene.held(texts)]),
    )


def added_variable(scene: Scene, names: Sequence[str]) -> Figure:
    fit, words, design = scene.fit, scene.words, scene.fit.design
    fit.require("added variables")
    fit.rows("an added-variable plot")
    columns = [j for j in _columns(scene, names) if fit.basis.kept[j]]
    if not columns:
        raise SlopewiseError("There is no estimated slope here, so there is no variable to add.")
    outcome, panels, slopes = words.label(design.outcome.node), [], []
    for j in columns[:MOST_PANELS]:
        x, y = scene.cases.added_variable(fit, j)
        ends, slope = np.array([x.min(), x.max()]), float(fit.basis.values[j])
        name = words.term(design.columns[j])
        layers: list[f.Layer] = [f.Points(x, y), f.Line(ends, slope * ends)]
        axes = f.Axis(f"{name} (adjusted)"), f.Axis(f"{outcome} (adjusted)")
        panels.append(f.Panel(*axes, layers, plain(say("Slope {b}", b=slope)).replace("-", "−")))
        slopes.append(say("{b} for {name}", b=slope, name=name))
    template = "Only the first {k:count} of {n:count} are shown."
    note = [
        say(
            "Each axis shows what is left of a variable once the model's other columns are "
            "accounted for. The slope through those remainders is the coefficient *b*, which is "
            "what holding the others constant means."
        ),
        say(template, k=len(panels), n=len(columns)) if len(panels) < len(columns) else None,
        scene.sampled(),
    ]
    return Figure(
        panels,
        f"Added-variable plots for {words.name(design.outcome.node)}",
        f"Scatter plots with fitted lines, whose slopes are {plain(series(slopes))}.",
        note=joined(note),
    )


def _columns(scene: Scene, names: Sequence[str]) -> list[int]:
    """A name means a coefficient, a term, or else every term that a variable is part of."""
    design = scene.fit.design
    terms = list(zip(design.terms, predictors_by_term(design), strict=True))
    chosen: list[int] = []
    for name in names:
        if exact := [
            j for term, _ in terms for j in term.columns if name in (term.name, design.names[j])
        ]:
            chosen += exact
        else:
            text = node_of(find(design, name)).text
            chosen += [j for term, own in terms if text in own for j in term.columns]
    return list(dict.fromkeys(chosen)) if names else [j for t in design.terms for j in t.columns]
