"""The tables of a mediation."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from slopewise.analyses.mediation import changes, doubts, words
from slopewise.analyses.mediation.account import answer, paragraphs
from slopewise.analyses.mediation.caution_words import about_the_draws, interval_note, notices
from slopewise.analyses.mediation.effects import (
    Probe,
    Resampled,
    axis_of,
    indices,
    moderator_named,
    places_of,
)
from slopewise.analyses.mediation.grids import DIFFERENCE_NOTE, INDEX_NOTE, effect_note
from slopewise.analyses.mediation.naming_words import Telling
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.tails import checked_level
from slopewise.document.inline import Text
from slopewise.document.nodes import Node
from slopewise.document.text import joined, plain, say
from slopewise.inference.places import Places, Settings, name_of
from slopewise.results.probing import Columns, probe_table
from slopewise.results.table import Table
from slopewise.wording.model import estimation
from slopewise.wording.places import MOST_BULLETS, chosen_values


def _contrasts(told: Telling, moves: Sequence[int | None]) -> Columns:
    """A column that says which levels of the cause are compared, if it has more than two."""
    own = told.system.first.moves
    return (
        {"contrast": [None if m is None else told.contrast(own[m]) for m in moves]}
        if own[1:]
        else {}
    )


def _keys(places: Places, rows: Sequence[tuple[int, Collection[str]]]) -> Columns:
    """A column for each moderator that matters to some row, given each row's place."""
    every = zip(places.texts, places.keys().items(), strict=True)
    return {
        name: [column[place] if text in own else None for place, own in rows]
        for text, (name, column) in every
        if any(text in own for _, own in rows)
    }


def _numbers(rows: Sequence[Resampled]) -> Columns:
    return {
        "estimate": [row.estimate.value for row in rows],
        "std_error": [row.std_error for row in rows],
        "conf_low": [row.estimate.low for row in rows],
        "conf_high": [row.estimate.high for row in rows],
    }


def _table(
    told: Telling,
    title: str,
    columns: tuple[Columns, Columns, Columns],
    note: Callable[[], Text],
    sentences: Callable[[], Sequence[Node]],
) -> Table:
    return probe_table(told.last, title, *columns, lambda: [note()], sentences)


def _resampled_nodes(
    told: Telling, texts: Sequence[Text], rows: Sequence[Resampled], level: float
) -> list[Node]:
    cautions = (notice.paragraph for notice in about_the_draws(told, rows, level))
    return [*(paragraphs(*texts) if len(texts) <= MOST_BULLETS else []), *cautions]


def effects_table(told: Telling, at: Settings, level: float) -> Table:
    found = told.effects(at, level)
    rows, betas = found.rows, [row.beta.estimate for row in found.rows]
    names = {"path": [row.pathway.name for row in rows], **_contrasts(told, [r.move for r in rows])}
    keys = _keys(found.places, [(row.place, found.places.texts) for row in rows])
    values = _numbers([row.raw for row in rows]) | {
        "beta": [beta.value for beta in betas],
        "beta_low": [beta.low for beta in betas],
        "beta_high": [beta.high for beta in betas],
    }

    def sentences() -> list[Node]:
        cautions = (notice.paragraph for notice in notices(told, found, equations=False))
        return [*answer(told, found), *paragraphs(words.assumptions(told, found)), *cautions]

    return _table(
        told, told.title, (names, keys, values), partial(effect_note, told, found), sentences
    )


def paths_table(told: Telling, at: Settings, level: float) -> Table:
    found = told.effects(at, level)
    legs, system = found.legs, told.system
    names = {
        "path": [system.name((leg.arrow,)) for leg in legs],
        **_contrasts(told, [None if leg.arrow.source else leg.move for leg in legs]),
    }
    keys = _keys(found.places, [(leg.place, leg.arrow.moderators) for leg in legs])
    values: dict[str, list[Any]] = {
        "estimate": [leg.estimate.value for leg in legs],
        "std_error": [float(leg.std_error) for leg in legs],
        "p_value": [leg.estimate.p_value for leg in legs],
        "conf_low": [leg.estimate.low for leg in legs],
        "conf_high": [leg.estimate.high for leg in legs],
        "beta": [leg.beta for leg in legs],
    }

    def note() -> Text:
        own = "Each estimate is a slope in one equation, with that equation's own error and test."
        return joined([own, estimation(told.last.fit), chosen_values(told.words, found.places)])

    sentences = partial(words.legs, told, found, direct=True)
    return _table(told, "Paths", (names, keys, values), note, sentences)


def index_table(told: Telling, at: Settings, level: float) -> Table:
    found = told.effects(at, level)
    rows = changes.moderation_indices(told.mediated, found.places, level)
    if not rows:
        raise _no_index(told)
    names: Columns = {
        "path": [told.system.name(row.route) for row in rows],
        "moderator": [name_of(row.shift.unit) for row in rows],
    }
    if any(levels := [told.contrast(row.shift.move) for row in rows]):
        names["levels"] = levels
    names |= _contrasts(told, [row.move for row in rows])
    keys = _keys(found.places, [(row.place, row.depends_on) for row in rows])
    numbers = [row.found for row in rows]
    return _table(
        told,
        "Index of moderated mediation",
        (names, keys, _numbers(numbers)),
        lambda: joined([INDEX_NOTE, interval_note(told, level)]),
        lambda: [*words.moderation(told, found), *_resampled_nodes(told, [], numbers, level)],
    )


def _no_index(told: Telling) -> SlopewiseError:
    for route, text in changes.without_index(told.mediated):
        name = name_of(told.system.moderators[text].moderators[text])
        why = "it moderates more than one step"
        if sum(text in arrow.moderators for arrow in route) == 1:
            why = "it enters as a curve"
        return SlopewiseError(
            f"The indirect effect {quoted(told.system.name(route))} is not linear in "
            f"{quoted(name)}, because {why}, so it has no index. Compare the effect at its values "
            f"with differences({name!r}) (--differences --across)."
        )
    return SlopewiseError(
        "No indirect effect is moderated, so there is no index. To moderate a path, write a "
        "product, as in 'm ~ x * w'."
    )


def differences_table(told: Telling, moderator: str | None, at: Settings, level: float) -> Table:
    system, level = told.system, checked_level(level)
    places = places_of(system, at)
    probe = Probe.at(told.mediated, places)
    text = None if moderator is None else moderator_named(system, moderator)
    names: Columns
    if text is None:
        rows = changes.between_routes(probe, places, level)
        names = {
            "first": [r.first[0].name for r in rows],
            "second": [r.second[0].name for r in rows],
        }
        lack = "There is only one indirect route, so there are no two to compare."
        lack += " To compare its values, name a moderator (--across)." * bool(system.moderators)
    else:
        rows = changes.between_places(probe, places, text, level)
        axis, values = places.texts.index(text), axis_of(places, text).keys
        names = {
            "path": [row.first[0].name for row in rows],
            "first": [values[indices(places, row.first[1])[axis]] for row in rows],
            "second": [values[indices(places, row.second[1])[axis]] for row in rows],
        }
        lack = f"{quoted(moderator)} moderates only the direct effect."
        if len(values) < 2:
            lack = f"Give at= (--at) two or more values of {quoted(moderator)} to compare."
    if not rows:
        raise SlopewiseError(lack)
    names |= _contrasts(told, [row.move for row in rows])
    keys = _keys(places, [(row.first[1], set(places.texts) - {text}) for row in rows])
    numbers = [row.found for row in rows]
    across = plain(say(" across {w}", w=told.moderator(text))) if text else ""

    def sentences() -> list[Node]:
        texts = [words.difference_sentence(told, places, row, text) for row in rows]
        return _resampled_nodes(told, list(dict.fromkeys(texts)), numbers, level)

    return _table(
        told,
        f"Differences between indirect effects{across}",
        (names, keys, _numbers(numbers)),
        lambda: joined(
            [DIFFERENCE_NOTE, chosen_values(told.words, places), interval_note(told, level)]
        ),
        sentences,
    )


def sensitivity_table(told: Telling, at: Settings) -> Table:
    found = told.effects(at, 0.95)
    rows = doubts.confounding(found.probe, found.places)
    names = {"mediator": [name_of(told.system.nodes[row.arrow.source]) for row in rows]}
    keys = _keys(found.places, [(row.place, row.arrow.moderators) for row in rows])
    values = {"r": [row.correlation for row in rows], "r_squared": [r.correlation**2 for r in rows]}
    template = (
        "Each r is the correlation between the residuals of the mediator and of {y}, given the "
        "other predictors of {y}, at which the path between them would vanish. For one confounder "
        "to do that, the shares of the two residual variances that it explains must multiply to "
        "r_squared."
    )
    return _table(
        told,
        "Sensitivity to confounding",
        (names, keys, values),
        lambda: say(template, y=told.outcome),
        lambda: paragraphs(words.assumptions(told, found)),
    )
