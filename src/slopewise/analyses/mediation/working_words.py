"""The arithmetic of a mediation, as a student would write it out."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import numpy as np

from slopewise.analyses.mediation import changes, doubts
from slopewise.analyses.mediation.arrows import Arrow
from slopewise.analyses.mediation.changes import ModerationIndex
from slopewise.analyses.mediation.effects import PathEffects, Probe
from slopewise.analyses.mediation.naming_words import Telling
from slopewise.analyses.mediation.words import known
from slopewise.document.inline import Cell, Number, Text
from slopewise.document.nodes import Heading, Node, Paragraph, Verbatim
from slopewise.document.text import joined, plain, say
from slopewise.inference.conditions import case_of
from slopewise.wording.phrases import bracketed, capital

_MOST_BLOCKS = 6


def working_nodes(told: Telling, found: PathEffects) -> Iterator[Node]:
    system, places = found.system, found.places
    yield Heading("Working", 2)
    key = (
        say(
            "{symbol} is the slope of {source} in the equation of {target}",
            symbol=told.symbol(arrow),
            source=told.name(arrow.source),
            target=told.name(arrow.target),
        )
        for arrow in system.arrows
    )
    rule = "A beta is its effect × s_x / s_y." if system.first.sd else "A beta is its effect / s_y."
    yield Paragraph(say("Here {key}. {rule}", key=joined(key, "; "), rule=rule))
    blocks = [(row.move, row.place) for row in found.named("total") if known(row.raw.estimate)]
    for move, place in blocks[:_MOST_BLOCKS]:
        when = joined([told.comparison(move), told.where(places, place, system.moderators)], ", ")
        if when:
            yield Paragraph((*capital(when), ":"))
        slopes = (_slope(told, found.probe, arrow, move, place) for arrow in system.arrows)
        yield Verbatim([*slopes, *_effects(told, found, move, place)])
    if blocks[_MOST_BLOCKS:]:
        yield Paragraph(("The other rows of the table follow in the same way.",))
    indices = changes.moderation_indices(found.mediated, places, found.level)
    if indices := [each for each in indices if known(each.found.estimate)]:
        yield Paragraph(
            ("An index is the change in an indirect effect for one unit of moderator.",)
        )
        yield Verbatim([_index(told, found, index) for index in indices[: 2 * _MOST_BLOCKS]])
    yield from _interval(told, found)
    yield from _confounding(told, found)


def _operand(value: float) -> Text:
    number = Number(float(value), "exact")
    return ("(", number, ")") if value < 0 else (number,)


def _chain(values: Iterable[float], sign: str) -> Text:
    return joined(map(_operand, values), f" {sign} ")


def _line(*sides: Cell, result: float) -> Text:
    return joined([*sides, Number(float(result), "exact")], " = ")


def _slope(told: Telling, probe: Probe, arrow: Arrow, move: int, place: int) -> Text:
    """A slope from its equation's coefficients."""
    row, values = probe.row(arrow, move, place), arrow.fit.basis.values
    terms = [
        _chain([values[j]] if math.isclose(row[j], 1) else [values[j], row[j]], "×")
        for j in np.flatnonzero(row * values)
    ]
    plain_slope = len(terms) == 1 and math.isclose(row.sum(), 1)
    return _line(
        told.symbol(arrow),
        None if plain_slope else joined(terms, " + "),
        result=float(row @ values),
    )


def _effects(told: Telling, found: PathEffects, move: int, place: int) -> Iterator[Text]:
    system = found.system
    *routes, indirect, direct, total = (r for r in found.rows if (r.move, r.place) == (move, place))
    for row in routes:
        (route,) = row.pathway.routes
        slopes = (found.probe.slope(arrow, move, place)[0] for arrow in route)
        symbols = " × ".join(map(told.symbol, route))
        name = told.through([route])
        yield _line(name, symbols, _chain(slopes, "×"), result=row.raw.estimate.value)
    if routes[1:]:
        parts = _chain((row.raw.estimate.value for row in routes), "+")
        yield _line("indirect", parts, result=indirect.raw.estimate.value)
    if system.direct:
        parts = _chain((row.raw.estimate.value for row in (indirect, direct)), "+")
        yield _line("total", "indirect + c'", parts, result=total.raw.estimate.value)
    product = _chain([indirect.raw.estimate.value, *filter(None, [system.first.sd])], "×")
    beta = joined([product, _operand(system.sd(system.last))], " / ")
    yield _line("beta of indirect", beta, result=indirect.beta.estimate.value)


def _index(told: Telling, found: PathEffects, index: ModerationIndex) -> Text:
    shift, route = index.shift, index.route
    probe = Probe(found.mediated, shift.cases(case_of(found.places[index.place])))
    start, end = ([probe.slope(arrow, index.move, i)[0] for arrow in route] for i in (0, 1))
    moved = [arrow for arrow in route if shift.text in arrow.moderators]
    if moved[1:]:
        parts = say("{end} - {start}", end=_chain(end, "×"), start=_chain(start, "×"))
        symbols = None
        if shift.width != 1:
            parts = say("({parts}) / {width}", parts=parts, width=_operand(shift.width))
    else:
        ends = zip(route, start, end, strict=True)
        parts = _chain(((b - a) / shift.width if own in moved else a for own, a, b in ends), "×")
        symbols = " × ".join("change in " * (own in moved) + told.symbol(own) for own in route)
    which = [
        told.words.name(shift.unit),
        told.contrast(shift.move),
        told.contrast(found.system.first.moves[index.move])
        if told.comparison(index.move)
        else None,
        plain(told.where(found.places, index.place, index.depends_on)),
    ]
    name = ("index", *bracketed(joined(which, ", ")))
    return _line(name, symbols, parts, result=index.found.estimate.value)


def _interval(told: Telling, found: PathEffects) -> Iterator[Node]:
    template = (
        "For the intervals, the same arithmetic was done in each of {draws:count} resamples. For "
        "{which}, {tail}% of the results lie below {low:exact} and {tail}% above {high:exact}."
    )
    for row in [row for row in found.rows if not math.isnan(row.raw.std_error)][:1]:
        place = told.where(found.places, row.place, row.pathway.moderators)
        yield Paragraph(
            say(
                template,
                draws=found.mediated.plan.draws,
                which=joined([told.term(row.pathway), told.comparison(row.move), place]),
                tail=f"{50 * (1 - found.level):.4g}",
                low=row.raw.estimate.low,
                high=row.raw.estimate.high,
            )
        )


def _confounding(told: Telling, found: PathEffects) -> Iterator[Node]:
    every = doubts.confounding(found.probe, found.places)
    lines = [
        say(
            "r for {symbol} = {b} × {s} / √(({b} × {s})² + {rss:exact}) = {r:exact}",
            symbol=told.symbol(each.arrow),
            b=_operand(each.slope),
            s=_operand(math.sqrt(each.left)),
            rss=each.arrow.fit.deviance,
            r=each.correlation,
        )
        for each in every[: 2 * _MOST_BLOCKS]
        if not math.isnan(each.correlation)
    ]
    template = (
        "The correlation of residuals that would undo b is r = b × L / √((b × L)² + RSS). RSS is "
        "the residual sum of squares of {y}, and L² that of the mediator on the other predictors "
        "of {y}."
    )
    if lines:
        yield from (Paragraph(say(template, y=told.outcome)), Verbatim(lines))
