"""The figure of Johnson-Neyman regions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from slopewise.analyses.drawing import lines
from slopewise.analyses.drawing.panels import MOST_PANELS, on_one_scale, require_few
from slopewise.analyses.drawing.scene import Scene, numeric_axis, place_name, require_at_most
from slopewise.analyses.slopes import regions
from slopewise.analyses.slopes.region_words import region_paragraphs
from slopewise.analyses.slopes.regions import JohnsonNeyman
from slopewise.analyses.slopes.slope_words import own_place, slope_name
from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import Estimates
from slopewise.document import figures as f
from slopewise.document.inline import Cell
from slopewise.document.nodes import Figure, Paragraph
from slopewise.document.text import joined, plain, say
from slopewise.formula.design import Factor
from slopewise.formula.syntax import Expression
from slopewise.inference.agenda import is_scale
from slopewise.inference.conditions import At, case_of
from slopewise.inference.focal import Focal
from slopewise.inference.grid import Case
from slopewise.inference.places import moderators_of
from slopewise.inference.units import Scaled
from slopewise.wording import places as notes
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import bracketed
from slopewise.wording.places import point_name
from slopewise.wording.vocabulary import singular

_SIGNS = {1: "Significantly positive", -1: "Significantly negative"}


def johnson_neyman(scene: Scene, names: Sequence[str]) -> Figure:
    require_at_most(2, names, "johnson_neyman")
    fit, words = scene.fit, scene.words
    fit.require("one equation")
    variable, moderator = names if len(names) == 2 else _moderation(scene, names)
    found = regions.johnson_neyman(fit, variable, moderator, scene.at, scene.level)
    require_few(found.places, MOST_PANELS, "panels")
    node, spread, slope = found.moderator, found.spread, slope_name(words, found.focal)
    x, scale = lines.across(fit, node, 161), outcome_words(words, Scaled(fit)).scale
    label = plain(slope).removeprefix("the ")
    y_axis = f.Axis(
        label[0].upper() + label[1:] + plain(bracketed(_slope_unit(scene, found.focal)))
    )
    panels = []
    for each in found.found:
        line = _slope_along(found, case_of(each.place), x)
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
    return Figure(on_one_scale(panels), caption, alt, note=joined(note))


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
    rise = scene.outcome.link_scale or words.unit(scene.fit.design.outcome.node)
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


def _slope_along(found: JohnsonNeyman, case: Case, values: Floats) -> Estimates:
    rows = found.focal.rows(lines.varied(case, found.moderator, values))
    return lines.gapped(found.focal.fit, rows, found.level)
