"""The figure of marginal means."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slopewise.analyses.drawing.panels import on_one_scale, split
from slopewise.analyses.drawing.scene import Scene, place_name, require_at_most
from slopewise.analyses.margins.means import marginal_means
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.document import figures as f
from slopewise.document.nodes import Figure
from slopewise.document.text import joined, plain, say
from slopewise.inference.agenda import is_scale, questions
from slopewise.inference.units import Scaled
from slopewise.wording import places as notes
from slopewise.wording.phrases import few
from slopewise.wording.places import point_name

MOST_LEVELS = 60
_MOST_ACROSS, _MOST_LETTERS = 6, 60


def means(scene: Scene, names: Sequence[str]) -> Figure:
    require_at_most(3, names, "means")
    fit, words = scene.fit, scene.words
    names = names or default_factors(scene)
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
    what = "Marginal means of" if fit.link.straight else "Predicted"
    caption = f"{what} {scene.outcome_name} by {plain(notes.names_of(words, places.axes))}"
    template = (
        "{value:percent} for {place}" if scene.outcome_axis.percent else "{value} for {place}"
    )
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
    return Figure(
        on_one_scale(drawn),
        caption,
        f"Points with error bars. {caption}: {plain(few(spoken, 12))}.",
        note=joined(note),
        legend=words.label(series.axes[0].node) if series.axes else "",
    )


def default_factors(scene: Scene) -> list[str]:
    asked = [question.texts[:3] for question in questions(scene.fit) if not question.slopes]
    alone = [[text] for text, p in scene.predictors.items() if not is_scale(scene.fit, p)]
    if not asked + alone:
        raise SlopewiseError(
            "The means figure needs a factor, and this model has none. Name a numeric variable "
            "for means at some of its values, or use the kind 'data'."
        )
    return (asked + alone)[0]
