"""Figures of a mixed model's groups: a line for each, and their effects in order."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress

import numpy as np

from slopewise.analyses.coefficients.variation import varies_within
from slopewise.analyses.drawing import lines
from slopewise.analyses.drawing.panels import MOST_PANELS
from slopewise.analyses.drawing.scene import Scene, numeric_axis, require_at_most
from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, unknown
from slopewise.core.tails import critical_t
from slopewise.document import figures as f
from slopewise.document.nodes import Figure
from slopewise.document.text import joined, plain, say
from slopewise.formula.design import Factor, node_of
from slopewise.inference.grid import Case, at_level, design_rows
from slopewise.inference.places import Predictor, find, left_over
from slopewise.models.mixed.contract import PartEstimates
from slopewise.wording.places import standing

_MOST_LINES, _MOST_NAMED, _MOST_SHOWN = 60, 30, 300


def _parts(scene: Scene, names: Sequence[str]) -> tuple[list[PartEstimates], list[str]]:
    """Those of the grouping that is named, or else of the first, and the other names."""
    scene.fit.require("variances")
    assert scene.fit.mixed is not None
    known = scene.fit.design.groupings
    chosen = next((name for name in names if name in known), next(iter(known)))
    own = [each for each in scene.fit.mixed.parts if each.part.grouping.name == chosen]
    return own, [name for name in names if name != chosen]


def _spaced(order: np.ndarray, most: int) -> np.ndarray:
    return np.take(order, np.unique(np.linspace(0, len(order) - 1, most).round().astype(int)))


def caterpillar(scene: Scene, names: Sequence[str]) -> Figure:
    require_at_most(1, names, "caterpillar")
    (parts, others), words = _parts(scene, names), scene.words
    for name in others:
        raise unknown("grouping", name, scene.fit.design.groupings, "in the model")
    grouping, reach = parts[0].part.grouping, critical_t(scene.level, np.inf)
    effects = [e for own in parts for e in zip(own.part.columns, own.modes, own.sds, strict=True)]
    named, group, panels = len(grouping) <= _MOST_NAMED, words.group(grouping), []
    scale = scene.outcome.link_scale
    across = f.Axis("Distance from the average" + (f" ({scale})" if scale else ""))
    for column, modes, sds in effects[:MOST_PANELS]:
        order = _spaced(np.argsort(-(effects[0][1] if named else modes)), _MOST_SHOWN)
        middle, margin = modes[order], reach * sds[order]
        title = f"Slope of {words.term(column)}" if column.variables else "Intercept"
        if named:
            marks: list[f.Layer] = [
                f.Rule("x", 0),
                f.Intervals(range(len(order)), middle, middle - margin, middle + margin),
            ]
            panels.append(
                f.Panel(
                    across, f.Axis(group, levels=[grouping.labels[i] for i in order]), marks, title
                )
            )
        else:
            ranks, middle, margin = np.linspace(0, 1, len(order)), middle[::-1], margin[::-1]
            marks = [
                f.Rule("y", 0),
                f.Segments(ranks, middle - margin, middle + margin),
                f.Points(ranks, middle),
            ]
            panels.append(
                f.Panel(
                    f.Axis(f"Rank among the groups of {group}", percent=True), across, marks, title
                )
            )
    caption, first = f"The effects of each {group}", effects[0][1]
    note = [
        f"Bars are {100 * scene.level:g}% intervals, given the model. "
        "Groups with few rows are drawn towards zero.",
        say("Evenly spaced {k:count} of the {n:count} are shown.", k=_MOST_SHOWN, n=len(grouping))
        if len(grouping) > _MOST_SHOWN
        else None,
    ]
    alt = say(
        "Caterpillar plot. {c}. The first runs from {a} to {b}.",
        c=caption,
        a=first.min(),
        b=first.max(),
    )
    return Figure(panels, caption, plain(alt), note=joined(note))


def groups(scene: Scene, names: Sequence[str]) -> Figure:
    """Each group's line along a predictor, with the others at their averages."""
    (parts, others), fit, words = _parts(scene, names), scene.fit, scene.words
    require_at_most(1, others, "groups")
    grouping = parts[0].part.grouping
    varying = varies_within(fit, grouping)
    moving = (column.variables for column in compress(fit.design.columns, varying))
    inside = {names[0] for names in moving if len({*names}) == 1}
    focal = find(fit.design, others[0]) if others else _focal(scene, parts, inside)
    node = node_of(focal)
    if isinstance(focal, Factor):
        x: Floats = np.arange(len(focal.levels), dtype=float)
        cases: list[Case] = [{node.text: at_level(focal, level)} for level in range(len(x))]
        across = f.Axis(words.label(node), levels=focal.levels.labels)
    elif (spread := fit.spreads[node.text]).two_valued:
        x, ends = np.arange(2.0), (spread.low, spread.high)
        cases = [{node.text: end} for end in ends]
        across = f.Axis(words.label(node), levels=[plain(words.value(node, end)) for end in ends])
    else:
        x = lines.across(fit, node, 41)
        cases, across = (
            [dict(case) for case in lines.varied({}, node, x)],
            numeric_axis(words, node),
        )
    average = lines.predicted(fit, cases, scene.level).estimate
    shifts = sum(
        own.modes.T @ design_rows(fit, cases, columns=own.part.columns)[:, :-1].T for own in parts
    )
    shown, group = _spaced(np.argsort(np.mean(shifts, axis=1)), _MOST_LINES), words.group(grouping)
    each = [
        f.Line(x, scene.shown(average + np.asarray(shifts)[g]), f"Each {group}", faint=True)
        for g in shown
    ]
    middle = f.Line(x, scene.shown(average), "Typical" if scene.outcome.link_scale else "Average")
    caption = f"Predicted {scene.outcome_name} against {words.name(node)}, for each {group}"
    template = "Of {n:count} groups, {k:count} are shown, evenly from the lowest to the highest."
    rest = standing(words, left_over(fit, [node.text]).values())
    own = [j for j, c in enumerate(fit.design.columns) if {*c.variables} == {*node.variables}]
    unvaried = own and not varying[own].any()
    note = [
        "Groups with few rows are drawn towards the average.",
        say(template, n=len(grouping), k=len(shown)) if len(shown) < len(grouping) else None,
        say(
            "No {g} has more than one value of {x}, so the lines are imagined.",
            g=group,
            x=words.name(node),
        )
        if unvaried
        else None,
        rest
        and say("{rest} That holds for every line, whatever the group's own values.", rest=rest),
    ]
    alt = say(
        "Line chart. {c}. The middle line runs from {a} to {b}.",
        c=caption,
        a=middle.y[0],
        b=middle.y[-1],
    )
    return Figure(
        [f.Panel(across, scene.outcome_axis, [*each, middle])],
        caption,
        plain(alt),
        note=joined(note),
    )


def _focal(scene: Scene, parts: Sequence[PartEstimates], inside: set[str]) -> Predictor:
    """The first predictor with a random slope, or else the first that varies `inside` groups."""
    random = {name for own in parts for column in own.part.columns for name in column.variables}
    found = sorted(
        scene.predictors.values(),
        key=lambda p: [own.isdisjoint(node_of(p).variables) for own in (random, inside)],
    )
    if not found:
        raise SlopewiseError("The groups figure needs a predictor. Use the kind 'caterpillar'.")
    return found[0]
