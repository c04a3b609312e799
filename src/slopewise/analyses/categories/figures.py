"""Figures of the probability of each category, along a number or at the levels of a factor."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slopewise.analyses.categories.probing import Probabilities
from slopewise.analyses.drawing import lines
from slopewise.analyses.drawing.line_figures import with_moderators
from slopewise.analyses.drawing.panels import MOST_PANELS, MOST_SERIES, require_few
from slopewise.analyses.drawing.scene import (
    Scene,
    numeric_axis,
    place_name,
    require_at_most,
    require_estimable,
)
from slopewise.analyses.margins.figures import MOST_LEVELS, default_factors
from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.document import figures as f
from slopewise.document.inline import Number, Text
from slopewise.document.nodes import Figure
from slopewise.document.text import joined, plain, say
from slopewise.inference.agenda import is_scale
from slopewise.inference.places import Places, find
from slopewise.wording import places as notes

_MOST_STEPS = 6


def probabilities(scene: Scene, names: Sequence[str]) -> Figure:
    """Lines for a number, and points for a factor. Further variables make panels."""
    if names and not is_scale(scene.fit, find(scene.fit.design, names[0])):
        return means(scene, names)
    names = with_moderators(scene, names, "probability") or scene.numbers[:1]
    return _figure(scene, names, along=True) if names else means(scene, names)


def means(scene: Scene, names: Sequence[str]) -> Figure:
    return _figure(scene, names or default_factors(scene), along=False)


def _figure(scene: Scene, names: Sequence[str], along: bool) -> Figure:
    require_at_most(3, names, "probability")
    fit, words, at = scene.fit, scene.words, dict(scene.at or {})
    if along:
        node = scene.scale(names[0], "probability")
        if any(find(fit.design, name) is node for name in at):
            raise SlopewiseError(f"{quoted(names[0])} runs along the axis, so name it only once.")
        at[node.text] = (x := lines.across(fit, node))
    found = Probabilities.of(scene.scaled, names[0], names[1:], at, scene.level)
    (focus,), panels, own = found.margins.cells.axes, found.margins.groups, found.estimates
    require_few(panels, MOST_PANELS, "panels")
    values = np.array([own.estimate, own.conf_low, own.conf_high]).reshape(3, *found.grid.shape)
    if along:
        require_estimable(words, focus.node, list(found.grid[..., 0]))
        across = numeric_axis(words, focus.node)
    else:
        require_few(found.margins.cells, MOST_LEVELS, "levels")
        across = f.Axis(
            words.label(focus.node), levels=[notes.point_name(words, p) for p in focus.points]
        )
    assert fit.categories is not None
    labels = fit.categories.labels
    shown = np.sort(np.argsort(-np.nanmean(found.grid, axis=(0, 1)))[:MOST_SERIES]).tolist()
    up = f.Axis("Probability", percent=True, limits=(0, min(1, 1.05 * float(np.nanmax(values)))))
    drawn = []
    for i, place in enumerate(panels.conditions):
        marks = (_marks(x if along else None, values[:, i, :, k], labels[k]) for k in shown)
        drawn.append(
            f.Panel(across, up, [layer for own in marks for layer in own], place_name(words, place))
        )
    by = notes.names_of(words, found.margins.places.axes)
    caption = plain(say("Predicted {y}, by {x}", y=scene.outcome.every_response, x=by))
    note = [
        f"{'Shaded bands' if along else 'Bars'} are {scene.confidence} intervals.",
        f"Only the {len(shown)} likeliest categories are shown."
        if len(shown) < len(labels)
        else None,
        notes.chosen_values(words, panels),
        scene.held(found.margins.places.texts),
        notes.gap_note(words, found.line.gap, "Some probabilities"),
    ]
    return Figure(
        drawn,
        caption,
        f"{'Line chart' if along else 'Points with error bars'}. {caption}. "
        + plain(_course(found.grid[0], labels, shown, panels)),
        note=joined(note),
        legend=words.label(fit.design.outcome.node),
    )


def _marks(x: Floats | None, values: Floats, name: str) -> list[f.Layer]:
    middle, low, high = values
    if x is None:
        return [f.Intervals(range(len(middle)), middle, low, high, name)]
    return [f.Band(x, low, high, name), f.Line(x, middle, name)]


def _course(chances: Floats, labels: Sequence[str], shown: Sequence[int], panels: Places) -> Text:
    """Along a line, only the ends."""
    steps = chances if len(chances) <= _MOST_STEPS else chances[[0, -1]]
    ends = [
        joined([joined([Number(p, "percent") for p in own], " to "), f"for “{labels[k]}”"])
        for k in shown
        if (own := steps[~np.isnan(steps[:, k]), k].tolist())
    ]
    where = " in the first panel" * (len(panels) > 1)
    return say("From left to right{where}, it goes from {x}.", where=where, x=joined(ends, "; "))
