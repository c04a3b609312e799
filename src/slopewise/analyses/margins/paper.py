"""The APA tables of means and differences."""

from __future__ import annotations

from slopewise.analyses.margins.means import Contrasts, Means, residual_sd
from slopewise.document.nodes import Grid, GridColumn
from slopewise.document.text import as_parts, plain, say
from slopewise.inference.conditions import Among
from slopewise.inference.places import left_over
from slopewise.wording import apa as cells
from slopewise.wording import places as notes
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import capital
from slopewise.wording.places import point_name
from slopewise.wording.vocabulary import Vocabulary


def means_grid(words: Vocabulary, means: Means) -> Grid:
    found, places, fit = means.found, means.margins.places, means.found.scaled.fit
    rest = list(left_over(fit, places.texts).values())
    by = plain(notes.names_of(words, places.axes))
    outcome = outcome_words(words, found.scaled)
    if fit.link.straight:
        title = f"Marginal means of {words.name(fit.design.outcome.node)} by {by}"
        columns = cells.sized(say("*M*"), means.estimates, "estimate")
        origin = ", from its centre" if found.scaled.outcome.centre else ""
        scale = say(
            "Means are in {scale}{origin}.",
            scale=outcome_words(words, found.scaled).scale,
            origin=origin,
        )
    else:
        title = f"Predicted {plain(outcome.plain_name)} by {by}"
        columns = cells.sized(
            capital((outcome.response,)),
            means.estimates,
            "bounded" if outcome.response_style == "percent" else "estimate",
        )
        averaged = any(isinstance(condition, Among) for condition in rest)
        scale = as_parts(outcome.averaging) if averaged else ()
    return cells.table(
        title,
        [*cells.key_columns(words, places), *columns],
        notes.standing(words, rest),
        scale,
        outcome.for_which_group,
        notes.inference(found, corrects=False),
        notes.gap_note(words, found.gap),
    )


def pairs(words: Vocabulary, found: Contrasts) -> list[tuple[str, str]]:
    """The two sides of each difference, for one group."""
    names = [point_name(words, place[0]) for place in found.margins.cells.conditions]
    return [(names[int(row.argmax())], names[int(row.argmin())]) for row in found.weights]


def differences_grid(words: Vocabulary, found: Contrasts) -> Grid:
    margins, fit = found.margins, found.found.scaled.fit
    names = [f"{first} − {second}" for first, second in pairs(words, found)]
    columns = [
        *cells.key_columns(words, margins.groups, len(names)),
        GridColumn(("Comparison",), names * len(margins.groups), "left"),
        *cells.effect_columns(("Difference",), found.found),
    ]
    sd = residual_sd(fit) if fit.squares else 0
    if sd > 0:
        columns += cells.numbers(say("*d*"), found.found.original.estimate / sd, "fixed")
    return cells.table(
        f"Differences between the levels of {plain(notes.names_of(words, margins.cells.axes))}",
        columns,
        say("Differences are in {scale}.", scale=outcome_words(words, found.found.scaled).scale),
        say("Cohen's *d* divides by the residual *SD* ({sd:value}).", sd=sd) if sd > 0 else None,
        notes.standing(words, notes.relevant(fit, margins.cells.texts, margins.groups.texts)),
        notes.inference(found.found),
        notes.gap_note(words, found.found.gap),
    )
