"""Figures of marginal means and of Johnson-Neyman regions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slopewise.analysis import regions
from slopewise.analysis.agenda import is_scale, questions
from slopewise.analysis.findings import At
from slopewise.analysis.margin_grid import moderators_of
from slopewise.analysis.margins import marginal_means
from slopewise.analysis.plots import lines
from slopewise.analysis.reading import case_of
from slopewise.analysis.slopes import Focal
from slopewise.analysis.standardize import Scaled
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.document import figures as f
from slopewise.document.nodes import Cell, Paragraph
from slopewise.document.text import joined, plain, say
from slopewise.formula.design import Factor
from slopewise.formula.syntax import Expression
from slopewise.narrate import margin_notes as notes
from slopewise.narrate.phrases import bracketed, few
from slopewise.narrate.plots.panels import MOST_PANELS, on_one_scale, require_few, split
from slopewise.narrate.plots.scene import (
    Scene,
    numeric_axis,
    place_name,
    point_name,
    require_at_most,
)
from slopewise.narrate.regions import region_paragraphs
from slopewise.narrate.slopes import own_place, slope_name
from slopewise.narrate.vocabulary import singular

MOST_LEVELS = 60
_MOST_ACROSS, _MOST_LETTERS = 6, 60
_SIGNS = {1: "Significantly positive", -1: "Significantly negative"}


def means(scene: Scene, names: Sequence[str]) -> f.Figure:
    require_at_most(3, names, "means")
    fit, words = scene.fit, scene.words
    names = names or _categories(scene)
    found = marginal_means(Scaled(fit), names[0], names[1:], scene.at, scene.level)
    focus, (series, panels) = found.margins.cells.axes[0], split(found.margins.groups.axes)
    levels = [point_name(words, point) for point in focus.points]
    if len(levels) > MOST_LEVELS:
        raise SlopewiseError(
            f"{quoted(focus.name)} has {len(levels):,} levels, and a figure holds {MOST_LEVELS}. "
            "Choose some with at= (--at)."
        )
    eta = found.found.original
    values = scene.shown(np.array([eta.estimate, eta.conf_low, eta.conf_high]))
    cells = values.reshape(3, len(panels), len(series), len(levels))
    crowded = len(levels) > _MOST_ACROSS or sum(map(len, levels)) > _MOST_LETTERS
    axes = f.Axis(words.label(focus.node), levels=levels), scene.outcome_axis
    x, y = axes[::-1] if crowded and not panels.axes else axes
    drawn = []
    for i, panel in enumerate(panels.conditions):
        layers = [
            f.Intervals(
                range(len(levels)),
                cells[0, i, j],
                cells[1, i, j],
                cells[2, i, j],
                series=point_name(words, one[0]) if one else None,
                joined=bool(one) and not crowded,
            )
            for j, one in enumerate(series.conditions)
        ]
        drawn.append(f.Panel(x, y, layers, place_name(words, panel)))
    places = found.margins.places
    what = "Marginal means of" if fit.linear else "Predicted"
    caption = f"{what} {scene.outcome_name} by {plain(notes.names_of(words, places.axes))}"
    template = "{value} for {place}" if fit.linear else "{value:percent} for {place}"
    spoken = [
        say(template, value=value, place=", ".join(point_name(words, c) for c in place))
        for value, place in zip(values[0].tolist(), places.conditions, strict=True)
    ]
    note = [
        f"Bars are {scene.confidence} intervals." if np.isfinite(values[1]).any() else None,
        notes.chosen_values(words, places),
        scene.held(places.texts),
        notes.gap_note(words, found.found.gap, "Some means"),
    ]
    return f.Figure(
        on_one_scale(drawn),
        caption,
        f"Points with error bars. {caption}: {plain(few(spoken, 12))}.",
        note=joined(note),
        legend=words.label(series.axes[0].node) if series.axes else "",
    )


def _categories(scene: Scene) -> list[str]:
    asked = [question.texts[:3] for question in questions(scene.fit) if not question.slopes]
    alone = [[text] for text, p in scene.predictors.items() if not is_scale(scene.fit, p)]
    if not asked + alone:
        raise SlopewiseError(
            "The means figure needs a factor, and this model has none. Name a numeric variable "
            "for means at some of its values, or use the kind 'data'."
        )
    return (asked + alone)[0]


def johnson_neyman(scene: Scene, names: Sequence[str]) -> f.Figure:
    require_at_most(2, names, "johnson_neyman")
    fit, words = scene.fit, scene.words
    variable, moderator = names if len(names) == 2 else _moderation(scene, names)
    found = regions.johnson_neyman(fit, variable, moderator, scene.at, scene.level)
    require_few(found.places, MOST_PANELS, "panels")
    node, spread, slope = found.moderator, found.spread, slope_name(words, found.focal)
    x, scale = lines.across(fit, node, 161), notes.scale_of(words, Scaled(fit))
    label = plain(slope).removeprefix("the ")
    y_axis = f.Axis(
        label[0].upper() + label[1:] + plain(bracketed(_slope_unit(scene, found.focal)))
    )
    panels = []
    for each in found.found:
        line = lines.slope_along(found, case_of(each.place), x)
        layers: list[f.Layer] = [
            f.Rule("y", 0),
            f.Band(x, line.conf_low, line.conf_high),
            f.Line(x, line.estimate),
            f.Histogram(*scene.cases.histogram(node.text), marginal=True),
        ]
        for region in each.regions:
            low, high = max(region.low, spread.low), min(region.high, spread.high)
            if region.sign and low < high:
                layers.append(f.Span(low, high, _SIGNS[region.sign]))
        inside = [boundary for boundary in each.boundaries if not spread.excludes(boundary)]
        layers += _boundaries(scene, node, inside)
        title = place_name(words, each.place)
        panels.append(f.Panel(numeric_axis(words, node), y_axis, layers, title))
    varied = [node.text, *found.places.texts]
    rest = notes.relevant(fit, [found.focal.node.text], varied)
    rest += own_place(found.focal, varied) if found.focal.bends else []
    per = "" if isinstance(found.focal.predictor, Factor) else ", for one unit more"
    note: list[Cell] = [
        say("The line is {slope}, in {scale}{per}.", slope=slope, scale=scale, per=per),
        f"It is significant {notes.threshold(scene.level)} where its {scene.confidence} band "
        "excludes zero.",
        notes.standing(words, rest),
        scene.sampled(),
    ]
    caption = f"Johnson-Neyman regions for {plain(slope)} along {words.name(node)}"
    claims = [p.text for p in region_paragraphs(words, found)[:1] if isinstance(p, Paragraph)]
    alt = f"Line chart with a band. {caption}. {plain(joined(claims))}"
    return f.Figure(on_one_scale(panels), caption, alt, note=joined(note))


def _boundaries(scene: Scene, node: Expression, values: Sequence[float]) -> list[f.Rule]:
    """A named line at each. One that would be written over the line before shares its name."""
    spread, rules = scene.fit.spreads[node.text], list[f.Rule]()
    for value in values:
        name = point_name(scene.words, At(node, value, spread))
        if rules and value - rules[-1].value < (spread.high - spread.low) / 20:
            rules[-1] = replace(rules[-1], label=f"{rules[-1].label} and {name}")
            name = ""
        rules.append(f.Rule("x", value, name))
    return rules


def _slope_unit(scene: Scene, focal: Focal) -> str | None:
    """As in "points per hour", if the units are known."""
    words = scene.words
    rise = words.unit(scene.fit.design.outcome.node) if scene.fit.linear else "log-odds"
    if rise is None or isinstance(focal.predictor, Factor):
        return rise
    return f"{rise} per {singular(words.unit_of_change(focal.node)) or 'unit'}"


def _moderation(scene: Scene, names: Sequence[str]) -> tuple[str, str]:
    """A variable with one slope, and a scale that moderates it."""
    fit = scene.fit
    sloped = [
        text
        for text, found in scene.predictors.items()
        if not isinstance(found, Factor) or len(found.levels) == 2
    ]
    for text in [Focal.of(fit, names[0]).node.text] if names else sloped:
        for other, moderator in moderators_of(fit.design, [text]).items():
            if is_scale(fit, moderator):
                return text, other
    raise SlopewiseError(
        "The johnson_neyman figure needs a slope that depends on a numeric moderator, as in "
        "'y ~ x * z'. For a moderator that is a factor, use the kind 'slopes'."
    )
