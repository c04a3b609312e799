"""Figures of the prediction along a variable: with the data, by moderators, and in both units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slopewise.analyses.drawing import lines
from slopewise.analyses.drawing.panels import MOST_SERIES, on_one_scale, split
from slopewise.analyses.drawing.scene import (
    SHORT_LABEL,
    Scene,
    numeric_axis,
    place_name,
    require_at_most,
    require_estimable,
)
from slopewise.core.arrays import Flags, Floats
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.estimates import Estimates
from slopewise.document import figures as f
from slopewise.document.inline import Text
from slopewise.document.nodes import Figure
from slopewise.document.text import joined, plain, say
from slopewise.formula.design import Factor
from slopewise.formula.evaluate import Scope
from slopewise.formula.syntax import Expression
from slopewise.inference.agenda import questions
from slopewise.inference.conditions import Among, At, case_of
from slopewise.inference.focal import Focal
from slopewise.inference.places import Place, Places, axes_for, left_over, moderators_of
from slopewise.wording.places import chosen_values, names_of, point_name, standing

_MOST_BANDS, _MOST_RESIDUALS, _MOST_OUTCOMES = 4, 300, 2_000


def data(scene: Scene, names: Sequence[str]) -> Figure:
    """The cases with their fitted line. A lone factor beside the variable gets a line a level."""
    if not names:
        names = scene.numbers[:1]
        others = [found for text, found in scene.predictors.items() if text not in names]
        if names and len(others) == 1 and isinstance(factor := others[0], Factor):
            names = [*names, factor.name] if len(factor.levels) <= MOST_SERIES else names
    return _lines(scene, names, "data")


def slopes(scene: Scene, names: Sequence[str]) -> Figure:
    names = with_moderators(scene, names, "slopes")
    if len(names) < 2 and not scene.at:
        raise SlopewiseError(
            "The slopes figure needs a numeric variable that interacts with another, as in "
            "'y ~ x * z'. For one line, use the kind 'data', and for factors alone 'means'."
        )
    return _lines(scene, names, "slopes")


def probability(scene: Scene, names: Sequence[str]) -> Figure:
    scene.fit.require("probabilities")
    return _lines(scene, with_moderators(scene, names, "probability") or scene.numbers[:1], "data")


def with_moderators(scene: Scene, names: Sequence[str], kind: str) -> Sequence[str]:
    if not names:
        return next((q.texts[:3] for q in questions(scene.fit) if q.slopes), [])
    if len(names) > 1:
        return names
    moderators = moderators_of(scene.fit.design, [scene.scale(names[0], kind).text])
    return [*names, *(text for text in moderators if text in scene.predictors)][:3]


def _lines(scene: Scene, names: Sequence[str], kind: str) -> Figure:
    require_at_most(3, names, kind)
    node, fit, words = _focal(scene, names, kind), scene.fit, scene.words
    axes = axes_for(fit, names[1:], scene.at)
    if any(axis.node.text == node.text for axis in axes):
        raise SlopewiseError(f"{quoted(names[0])} runs along the axis, so name it only once.")
    series, panels = split(axes)
    everywhere = Places(axes)
    # A case has a line of its own only if each line stands for a level that cases have.
    sorts = all(axis.rule in ("levels", "both") for axis in axes)
    varied = [node.text, *everywhere.texts]
    adjusted = fit.link.straight and sorts and bool(left_over(fit, varied) or fit.design.groupings)
    x, drawn = numeric_axis(words, node), []
    for panel in panels.conditions:
        layers: list[f.Layer] = []
        for one in series.conditions:
            name = point_name(words, one[0]) if one else None
            layers += _line(scene, node, [*one, *panel], name, sorts, len(series) <= _MOST_BANDS)
        if fit.sample and not sorts and not panels.axes:
            layers += _observed(scene, node, np.ones(len(scene.cases), bool), None)
        drawn.append(f.Panel(x, scene.outcome_axis, layers, place_name(words, panel)))
    everything = [layer for panel in drawn for layer in panel.layers]
    require_estimable(words, node, [each.y for each in everything if isinstance(each, f.Line)])
    by = say(", by {names}", names=names_of(words, series.axes)) if series.axes else ()
    by += say(" and {names}", names=names_of(words, panels.axes)) if panels.axes else ()
    template = "Predicted {y} against {x}{by}"
    caption = plain(say(template, y=scene.outcome_name, x=words.name(node), by=by))
    note = [
        _marks(scene, everything, adjusted),
        chosen_values(words, everywhere),
        scene.held(varied),
        scene.sampled(),
    ]
    return Figure(
        on_one_scale(drawn),
        caption,
        f"Line chart. {caption}. {_course(drawn[0])}",
        note=joined(note),
        legend=words.label(series.axes[0].node) if series.axes else "",
        columns=3 if len(drawn) == 3 and len(x.label) <= SHORT_LABEL else 2,
    )


def _focal(scene: Scene, names: Sequence[str], kind: str) -> Expression:
    if not names:
        raise SlopewiseError(
            f"The {kind} figure needs a numeric predictor, and this model has none. For a factor, "
            "use the kind 'means'."
        )
    return scene.scale(names[0], kind)


def _line(
    scene: Scene, node: Expression, place: Place, name: str | None, sorts: bool, banded: bool
) -> list[f.Layer]:
    """One line with its band and, where cases have lines of their own, its cases."""
    fit, case, x = scene.fit, case_of(place), lines.across(scene.fit, node)
    layers: list[f.Layer] = []
    if fit.sample and sorts:
        own = _members(scene, place)
        values = scene.cases.values[node.text][own]
        if not len(values):
            return []
        if place and values.min() < values.max():
            x = np.linspace(values.min(), values.max(), len(x))
        if fit.link.straight:
            on_line = lines.heights(fit, case, node, values)
            y = scene.shown(on_line + scene.cases.residual[own])
            layers.append(f.Points(values, y, name))
            if not place and len(values) <= _MOST_RESIDUALS:
                layers.append(f.Segments(values, scene.shown(on_line), y))
        elif not place or len(scene.cases) <= _MOST_OUTCOMES:
            layers += _observed(scene, node, own, name)
    line = lines.along(fit, case, node, x, scene.level)
    if scene.prediction_band:
        label = f"{100 * scene.level:g}% prediction interval"
        layers += _band(scene, x, lines.for_new_cases(fit, line), name, label)
    if banded:
        label = f"{scene.confidence} interval" if scene.prediction_band else ""
        layers += _band(scene, x, line, name, label)
    return [*layers, f.Line(x, scene.shown(line.estimate), name)]


def _band(scene: Scene, x: Floats, line: Estimates, name: str | None, label: str) -> list[f.Band]:
    if not np.isfinite(line.conf_low).any():
        return []
    return [f.Band(x, scene.shown(line.conf_low), scene.shown(line.conf_high), name, label)]


def _members(scene: Scene, place: Place) -> Flags:
    cases = scene.cases
    own = np.ones(len(cases), bool)
    for condition in place:
        if isinstance(condition, Among):
            own &= cases.values[condition.factor.name] == condition.weights.argmax()
        elif isinstance(condition, At):
            own &= cases.values[condition.node.text] == condition.value
    return own


def _observed(scene: Scene, node: Expression, own: Flags, name: str | None) -> list[f.Layer]:
    cases = scene.cases
    x, y = cases.values[node.text][own], cases.y[own]
    if scene.fit.link.straight:
        return [f.Points(x, scene.shown(y), name)]
    if len(cases) <= _MOST_OUTCOMES or not scene.outcome_axis.percent:
        return [f.Points(x, y, name)]
    return [f.Histogram(*cases.histogram(node.text), marginal=True)]


def _marks(scene: Scene, layers: Sequence[f.Layer], adjusted: bool) -> Text:
    """Say what each kind of mark is."""
    kinds, parts = set(map(type, layers)), []
    others = (
        "their groups and any other predictors"
        if scene.fit.design.groupings
        else "the other predictors"
    )
    if f.Band in kinds:
        single = ", and wider ones are for a single new case" * scene.prediction_band
        if single and scene.fit.weighted:
            single += " of weight 1"
        parts.append(f"Shaded bands are {scene.confidence} intervals{single}.")
    if f.Points in kinds and adjusted:
        parts.append(f"Cases are adjusted for {others}: each lies its own residual from its line.")
    elif f.Points in kinds:
        ends = scene.fit.design.outcome.levels is not None
        parts.append(
            f"Cases are shown as observed{', at 100% for the event and 0% otherwise' * ends}."
        )
    if f.Segments in kinds:
        parts.append("Thin vertical lines are residuals.")
    return joined(parts)


def _course(panel: f.Panel) -> str:
    """Where each line of a panel starts and ends, for those who cannot see it."""
    template = "{start:percent} to {end:percent}" if panel.y.percent else "{start} to {end}"
    courses = [
        joined([say(template, start=line.y[0], end=line.y[-1]), line.series], " for ")
        for line in panel.layers
        if isinstance(line, f.Line)
    ]
    where = f" in the first panel ({panel.title})" if panel.title else ""
    return f"From left to right{where}, the prediction runs from {plain(joined(courses, '; '))}."


def standardized(scene: Scene, names: Sequence[str]) -> Figure:
    """One line, with original units on two sides of it and z-scores on the others."""
    require_at_most(1, names, "standardized")
    fit, words = scene.fit, scene.words
    outcome = fit.design.outcome.node
    fit.require("outcome units")
    if not fit.spreads[outcome.text].sd > 0:
        raise SlopewiseError("The standardized figure needs an outcome that varies.")
    node = _focal(scene, names or scene.numbers[:1], "standardized")
    focal = Focal.of(fit, node.text)
    base, grid = focal.base or node, lines.across(fit, node)

    def on_axis(values: Floats) -> Floats:
        return Scope(fit.design.learned, None, {node.text: values}).numbers(base)

    x, line = on_axis(grid), lines.along(fit, {}, node, grid, scene.level)
    require_estimable(words, node, [line.estimate])
    across, up = fit.spreads[base.text], fit.spreads[outcome.text]
    layers: list[f.Layer] = [f.Rule("x", across.mean), f.Rule("y", up.mean)]
    if np.isfinite(line.conf_low).any():
        layers.append(f.Band(x, line.conf_low, line.conf_high))
    if fit.sample:
        values = scene.cases.values[node.text]
        y = lines.heights(fit, {}, node, values) + scene.cases.residual
        layers.append(f.Points(on_axis(values), y))
    sides = [
        replace(
            numeric_axis(words, n), second=f.Rescaled(f"{words.label(n)} (z-score)", s.mean, s.sd)
        )
        for n, s in ((base, across), (outcome, up))
    ]
    slope = float((line.estimate[-1] - line.estimate[0]) / (x[-1] - x[0]))
    steepness = say(
        "The one line has a slope of {b} in original units and {beta:fixed} in *z*-scores.",
        b=slope,
        beta=slope * across.sd / up.sd,
    )
    rest = left_over(fit, [node.text]).values()
    note = [
        steepness if focal.base else None,
        "Dashed lines mark the means.",
        _marks(scene, layers, adjusted=bool(rest or fit.design.groupings)),
        standing(words, rest),
        scene.sampled(),
    ]
    caption = f"Predicted {words.name(outcome)} against {words.name(base)}, in both units"
    return Figure(
        [f.Panel(sides[0], sides[1], [*layers, f.Line(x, line.estimate)])],
        caption,
        f"Line chart. {caption}: original ones at the bottom and left, and z-scores opposite. "
        + plain(note[0]),
        note=joined(note),
    )
