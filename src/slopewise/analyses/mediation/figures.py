"""The path diagram, and the figure of conditional effects."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np

from slopewise.analyses.drawing import lines
from slopewise.analyses.drawing.panels import MOST_PANELS, MOST_SERIES, on_one_scale
from slopewise.analyses.drawing.scene import numeric_axis, place_name
from slopewise.analyses.mediation import changes, doubts
from slopewise.analyses.mediation.arrows import Arrow
from slopewise.analyses.mediation.caution_words import interval_note
from slopewise.analyses.mediation.effects import (
    PathEffects,
    Pathway,
    Probe,
    Resampled,
    axis_of,
    is_first,
    only,
    pathways,
)
from slopewise.analyses.mediation.naming_words import Telling
from slopewise.analyses.mediation.words import signed
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import Estimate, significant
from slopewise.document import figures as f
from slopewise.document.inline import Cell, Number, Text
from slopewise.document.nodes import Figure
from slopewise.document.text import joined, plain, say, series
from slopewise.formula.design import Factor, node_of
from slopewise.inference.conditions import Among, At, Condition, Versus, case_of
from slopewise.inference.grid import at_level
from slopewise.inference.places import Places
from slopewise.wording.apa import STARS, starred
from slopewise.wording.phrases import few, sentence, sides, term_label, where
from slopewise.wording.places import point_name, threshold

_MOST_MEDIATORS, _MOST_IN_SERIES, _MOST_LINES, _MOST_MODERATED = 8, 4, 4, 8
_TYPESET = str.maketrans("12345678'", "₁₂₃₄₅₆₇₈′")


def path_diagram(told: Telling, found: PathEffects, standard: bool) -> Figure:
    system, level = told.system, found.level
    _require_room(told)
    centre = _centre(told)
    connectors, influences = [], []
    for arrow in system.arrows:
        unit = system.to_beta(arrow) if standard else 1
        slopes = arrow.fit.basis.wald(arrow.rows([case_of(centre)])[:, 0], level)
        own = [(_versus(told, arrow, m), slopes[m].times(unit)) for m in range(len(slopes))]
        symbol = told.symbol(arrow).translate(_TYPESET)
        text, dashed = _label(own if own[1:] else [(symbol, own[0][1])], standard)
        ends = system.order.index(arrow.source), system.order.index(arrow.target)
        connectors.append(f.Connector(*ends, text, dashed))
        for name, moderator in arrow.moderators.items():
            moved = _changes(told, arrow, name, centre, level, standard)
            label = told.words.label(node_of(moderator))
            text, dashed = _label(moved if len(moved) <= _MOST_LINES else [], standard)
            influences.append(f.Influence(label, len(connectors) - 1, text, dashed))
    diagram = f.Diagram([told.label(i) for i in system.order], connectors, influences)
    caption = f"Path diagram: {told.title[0].lower()}{told.title[1:]}"
    arrows = (
        f"{diagram.boxes[c.start]} to {diagram.boxes[c.end]}: {', '.join(c.label.splitlines())}"
        for c in connectors
    )
    moderated = (
        f"{each.name} moderates the path from {diagram.boxes[c.start]} to {diagram.boxes[c.end]}"
        for each in influences
        for c in [connectors[each.connector]]
    )
    alt = ". ".join([caption, *arrows, *moderated]) + "."
    return Figure([diagram], caption, alt, note=_note(told, found, diagram, centre, standard))


def _require_room(told: Telling) -> None:
    system = told.system
    linked = {
        end
        for arrow in system.arrows
        if arrow.source and arrow.target != system.last
        for end in (arrow.source, arrow.target)
    }
    for count, most, what in (
        (len(system.mediators), _MOST_MEDIATORS, "mediators"),
        (len(linked), _MOST_IN_SERIES, "mediators in series"),
        (len(system.first.moves) + 1, _MOST_LINES + 1, "levels of the cause"),
        (sum(len(a.moderators) for a in system.arrows), _MOST_MODERATED, "moderations of a path"),
    ):
        if count > most:
            raise SlopewiseError(
                f"A path diagram has room for {most} {what}, and this model has {count}. Its "
                "slopes are in paths() (--paths)."
            )


def _centre(told: Telling) -> list[Condition]:
    """Where the moderators stand in a diagram: at their means, or at their first values."""
    found: list[Condition] = []
    for text, arrow in told.system.moderators.items():
        if isinstance(own := arrow.moderators[text], Factor):
            found.append(Among(own, at_level(own, 0)))
        elif (spread := arrow.fit.spreads[text]).two_valued:
            found.append(At(own, spread.low, spread))
        else:
            found.append(At(own, spread.mean, spread, "mean"))
    return found


def _versus(told: Telling, arrow: Arrow, move: int) -> str:
    """A short name for one of several comparisons. The note names a reference that they share."""
    own = arrow.moves[move]
    if not isinstance(own, Versus) or not arrow.moves[1:]:
        return ""
    plus, minus = map(plain, sides(told.words, own))
    return plus if own.factor.coding.kind == "treatment" else f"{plus} - {minus}"


def _changes(
    told: Telling,
    arrow: Arrow,
    text: str,
    centre: Sequence[Condition],
    level: float,
    standard: bool,
) -> list[tuple[str, Estimate]]:
    """How a slope changes with a moderator, each with what it is a change for."""
    found = []
    for shift, move, estimate in changes.slope_changes(arrow, text, case_of(centre), level):
        unit = told.system.to_beta(arrow) if standard else 1
        if standard and shift.move is None:
            unit *= arrow.fit.spreads[arrow.straight_in[text].text].sd
        levels = plain(sides(told.words, shift.move)[0]) if isinstance(shift.move, Versus) else ""
        found.append(
            (", ".join(filter(None, [_versus(told, arrow, move), levels])), estimate.times(unit))
        )
    return found


def _label(lines: Sequence[tuple[str, Estimate]], standard: bool) -> tuple[str, bool]:
    """An arrow's text, and whether none of its numbers is significant."""
    texts = []
    for name, each in lines:
        number = starred(Number(each.value, "fixed" if standard else "estimate"), each.p_value)
        texts.append(f"{name} = " * bool(name) + plain(number).replace("-", "−"))
    clear = any(significant(each.p_value, each.level) for _, each in lines)
    return "\n".join(texts), bool(lines) and not clear


def _note(
    told: Telling,
    found: PathEffects,
    diagram: f.Diagram,
    centre: Sequence[Condition],
    standard: bool,
) -> Text:
    system, words = told.system, told.words
    parts: list[Cell] = [f"Numbers are {'standardised' if standard else 'unstandardised'} slopes."]
    if isinstance(move := system.first.moves[0], Versus):
        if not system.first.moves[1:]:
            parts.append(
                say("Those of {x} are for the contrast {c}.", x=told.cause, c=told.contrast(move))
            )
        elif move.factor.coding.kind == "treatment":
            template = "Each level of {x} is compared with {first}."
            parts.append(say(template, x=told.cause, first=sides(words, move)[1]))
    if standard and not system.first.sd:
        parts.append(say("The slopes of {x} are scaled by their outcomes alone.", x=told.cause))
    if centre:
        template = (
            "A moderated slope is that {place}. An arrow that points at a path gives the change in "
            "its slope for one {unit} more of the moderator{levels}."
        )
        unit = "SD" if standard else "unit"
        levels = ", or for the level named" * any(isinstance(c, Among) for c in centre)
        if standard and any(isinstance(c, At) and c.spread.two_valued for c in centre):
            levels += " (one unit, if it has two values)"
        parts.append(say(template, place=where(words, centre), unit=unit, levels=levels))
    if any(c.dashed for c in diagram.connectors) or any(i.dashed for i in diagram.influences):
        parts.append(f"Dashed paths are not significant {threshold(found.level)}.")
    if covariates := [term_label(words, term) for term in doubts.covariates(system)]:
        parts.append(say("Covariates are not shown: {names}.", names=few(covariates, 8)))
    sums = [row for row in found.rows if row.pathway.name in ("indirect", "total")]
    if len(sums) == 2 and system.direct:
        claims = (
            joined(
                [
                    told.term(row.pathway),
                    "is",
                    signed((row.beta if standard else row.raw).estimate, "bootstrap"),
                ]
            )
            for row in sums
        )
        parts.append(sentence(series(claims)))
    return joined([*parts, STARS])


def conditional_effects(told: Telling, found: PathEffects, along: str | None) -> Figure:
    """A panel for each effect that a moderator changes, with a series for each other value."""
    system, words, level = told.system, told.words, found.level
    if not system.moderators:
        raise SlopewiseError(
            "The conditional figure needs a moderated path, as in 'm ~ x * w'. Without one, use "
            "the kind 'paths'."
        )
    paths = [p for p in pathways(system) if p.name not in ("indirect", "total")]
    text = along or _default(told, paths)
    paths = [pathway for pathway in paths if text in pathway.moderators]
    axis, fit = axis_of(found.places, text), system.moderators[text].fit
    others = {other for pathway in paths for other in pathway.moderators} - {text}
    rest = Places([each for each in found.places.axes if each.node.text in others])
    moves = range(len(system.first.moves))
    named = {frozenset(pathway.moderators) for pathway in paths}
    count = sum(is_first(rest, place, own) for own in named for place in range(len(rest)))
    if len(paths) > MOST_PANELS or count * len(moves) > MOST_SERIES:
        raise SlopewiseError(
            f"The conditional figure has room for {MOST_PANELS} effects and {MOST_SERIES} kinds of "
            "line. Choose fewer values of the other moderators with at= (--at)."
        )
    stepped = _stepped(told, text)
    x = np.arange(len(axis.points)) if stepped else lines.across(fit, axis.node, 61)
    cases = [
        case
        for own in rest.cases
        for case in (
            [{**own, **case_of([point])} for point in axis.points]
            if stepped
            else lines.varied(own, axis.node, x.astype(float))
        )
    ]
    x_axis = numeric_axis(words, axis.node)
    if stepped:
        x_axis = f.Axis(words.label(axis.node), levels=[point_name(words, p) for p in axis.points])
    probe, panels = Probe(told.mediated, cases), []
    effect = "Direct effect" if paths[0].name == "direct" else "Indirect effect"
    effect = "Effect" if paths[1:] else effect
    y_axis = f.Axis(f"{effect} on {words.axis(system.nodes[-1])}")
    for pathway in paths:
        layers: list[f.Layer] = [f.Rule("y", 0)]
        places = [p for p in range(len(rest)) if is_first(rest, p, pathway.moderators)]
        for move, place in product(moves, places):
            names = [
                told.contrast(system.first.moves[move]) if moves[1:] else None,
                place_name(words, only(rest, place, pathway.moderators)),
                *(f"any {told.moderator(t)}" for t in rest.texts if t not in pathway.moderators),
            ]
            name = ", ".join(filter(None, names)) or None
            draws = (probe.effect(pathway.routes, move, place * len(x) + i) for i in range(len(x)))
            own = [Resampled.of(values, level).estimate for values in draws]
            value, low, high = np.array([(e.value, e.low, e.high) for e in own]).T
            if stepped:
                layers.append(f.Intervals(x, value, low, high, name))
            else:
                layers += [f.Band(x, low, high, name), f.Line(x, value, name)]
        panels.append(f.Panel(x_axis, y_axis, layers, told.row_name(pathway) if paths[1:] else ""))
    caption = say(
        "Conditional {effects} of {x} on {y}{through}, by {w}",
        effects=effect.lower() + "s" * bool(paths[1:]),
        x=told.cause,
        y=told.outcome,
        through=(" ", *told.through(paths[0].routes)) if effect == "Indirect effect" else None,
        w=told.moderator(text),
    )
    first = system.first.moves[0]
    step = say("one unit more of {x}", x=told.cause)
    if first:
        step = ("each contrast",) if moves[1:] else say("the contrast {c}", c=told.contrast(first))
    note = [
        say("Effects are for {step}.", step=step),
        interval_note(told, level),
        None if stepped else "A band holds for each value on its own.",
    ]
    title = plain(caption)
    kind = "Estimates with intervals" if stepped else "Line chart with bands"
    return Figure(on_one_scale(panels), title, f"{kind}. {title}.", note=joined(note))


def _stepped(told: Telling, text: str) -> bool:
    """Whether a moderator has no values between those that it takes."""
    arrow = told.system.moderators[text]
    return isinstance(arrow.moderators[text], Factor) or arrow.fit.spreads[text].two_valued


def _default(told: Telling, paths: Sequence[Pathway]) -> str:
    """A moderator of an indirect effect if there is one, and a scale before a factor."""
    indirect = {
        text for pathway in paths if pathway.name != "direct" for text in pathway.moderators
    }
    return min(told.system.moderators, key=lambda t: (t not in indirect, _stepped(told, t)))
