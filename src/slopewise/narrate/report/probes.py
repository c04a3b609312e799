"""APA tables of term tests, means, differences, simple slopes and marginal effects."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slopewise.analysis.anova import Anova, reported_statistic
from slopewise.analysis.coefficients import exponentiated
from slopewise.analysis.findings import Among
from slopewise.analysis.margin_estimates import Estimated
from slopewise.analysis.margin_grid import Places, left_over
from slopewise.analysis.marginal_effects import MarginalEffects
from slopewise.analysis.margins import Contrasts, Means, residual_sd
from slopewise.analysis.slopes import Slopes
from slopewise.analysis.standardize import Scaled
from slopewise.document.nodes import Cell, Column, Grid, Text
from slopewise.document.text import plain, say
from slopewise.narrate import margin_notes as notes
from slopewise.narrate.anova import anova_notes, anova_title
from slopewise.narrate.marginal_effects import effect_notes
from slopewise.narrate.outcome import OutcomeWords, event_name
from slopewise.narrate.phrases import move_phrase
from slopewise.narrate.plots.scene import point_name
from slopewise.narrate.report import cells
from slopewise.narrate.slopes import own_place
from slopewise.narrate.vocabulary import Vocabulary


def terms_table(words: Vocabulary, found: Anova) -> Grid:
    tests, fit = found.tests, found.scaled.fit
    first, squares = tests[0].test, [each.sum_sq for each in tests]
    columns = [
        Column(("Term",), [cells.term_name(words, each.term) for each in tests], "left"),
        *cells.numbers(say("*SS*"), squares, "fixed" if max(squares) > 100 else "estimate"),
        *cells.numbers(say("*df*"), [each.test.df for each in tests], "count"),
        *cells.numbers(
            cells.statistic_symbol(first),
            [reported_statistic(each.test) for each in tests],
            "fixed",
        ),
        *cells.numbers(say("*p*"), [each.test.p_value for each in tests], "p"),
        *cells.numbers(say("Partial η²"), [each.partial_eta_sq for each in tests], "bounded"),
        *cells.numbers(say("Partial ω²"), [each.partial_omega_sq for each in tests], "bounded"),
    ]
    residual = say("The denominator *df* is {df:count}.", df=first.df_residual)
    shown = residual if np.isfinite(first.df_residual) and fit.df_residual else None
    return cells.table(anova_title(found), columns, *anova_notes(words, found), shown)


def _keys(words: Vocabulary, places: Places, repeats: int = 1) -> list[Column]:
    return [
        Column(
            (words.label(axis.node),),
            [point_name(words, place[i]) for place in places.conditions for _ in range(repeats)],
            "left",
        )
        for i, axis in enumerate(places.axes)
    ]


def means_table(words: Vocabulary, means: Means) -> Grid:
    found, places, fit = means.found, means.margins.places, means.found.scaled.fit
    rest = list(left_over(fit, places.texts).values())
    by = plain(notes.names_of(words, places.axes))
    if fit.linear:
        title = f"Marginal means of {words.name(fit.design.outcome.node)} by {by}"
        columns = cells.sized(say("*M*"), means.estimates, "estimate")
        origin = ", from its centre" if found.scaled.outcome.centre else ""
        scale = say(
            "Means are in {scale}{origin}.",
            scale=notes.scale_of(words, found.scaled),
            origin=origin,
        )
    else:
        title = f"Predicted probability of {event_name(words)} by {by}"
        columns = cells.sized(("Probability",), means.estimates, "bounded")
        averaged = any(isinstance(condition, Among) for condition in rest)
        scale = ("The averaging is on the log-odds.",) if averaged else ()
    return cells.table(
        title,
        [*_keys(words, places), *columns],
        scale if fit.linear else None,
        notes.standing(words, rest),
        None if fit.linear else scale,
        notes.inference(found, corrects=False),
        notes.gap_note(words, found.gap),
    )


def pairs(words: Vocabulary, found: Contrasts) -> list[tuple[str, str]]:
    """The two sides of each difference, for one group."""
    names = [point_name(words, place[0]) for place in found.margins.cells.conditions]
    return [(names[int(row.argmax())], names[int(row.argmin())]) for row in found.weights]


def _effects(symbol: Text, found: Estimated) -> list[Column]:
    """Differences or slopes with their tests, and for a logistic model as odds ratios too."""
    if found.scaled.fit.linear:
        return [*cells.sized(symbol, found.estimates, "estimate"), *cells.tested(found.estimates)]
    odds = cells.sized(cells.ODDS, exponentiated(found.original), "ratio", errors=False)
    sized = cells.sized(symbol, found.estimates, "estimate")[:2]
    return [*sized, *odds, *cells.tested(found.estimates)]


def differences_table(words: Vocabulary, found: Contrasts) -> Grid:
    margins, fit = found.margins, found.found.scaled.fit
    names = [f"{first} − {second}" for first, second in pairs(words, found)]
    columns = [
        *_keys(words, margins.groups, len(names)),
        Column(("Comparison",), names * len(margins.groups), "left"),
        *_effects(("Difference",), found.found),
    ]
    sd = residual_sd(fit) if fit.linear else 0
    if sd > 0:
        columns += cells.numbers(say("*d*"), found.found.original.estimate / sd, "fixed")
    return cells.table(
        f"Differences between the levels of {plain(notes.names_of(words, margins.cells.axes))}",
        columns,
        say("Differences are in {scale}.", scale=notes.scale_of(words, found.found.scaled)),
        say("Cohen's *d* divides by the residual *SD* ({sd:value}).", sd=sd) if sd > 0 else None,
        notes.standing(words, notes.relevant(fit, margins.cells.texts, margins.groups.texts)),
        notes.inference(found.found),
        notes.gap_note(words, found.found.gap),
    )


def slope_symbol(scaled: Scaled) -> Text:
    return cells.BETA if scaled.standardized else cells.B


def slope_conditions(words: Vocabulary, slopes: Slopes) -> list[Cell]:
    """Where the slopes apply, if they depend on more than their moderators."""
    focal, texts = slopes.focal, slopes.places.texts
    tangent = focal.bends and slopes.per is not focal.base
    rest = notes.relevant(focal.fit, [focal.node.text], texts)
    rest += own_place(focal, texts) if tangent else []
    curved = "The relation is curved, so each is the slope of a tangent."
    return [curved if tangent else None, notes.standing(words, rest)]


def slopes_table(words: Vocabulary, slopes: Slopes) -> Grid:
    focal, found, places = slopes.focal, slopes.found, slopes.places
    step: Cell = say(
        "{one} more of {name}",
        one=words.amount(slopes.per, 1, "value"),
        name=words.name(slopes.per),
    )
    if getattr(slopes.move, "spread", None):
        step = move_phrase(words, slopes.move)
    return cells.table(
        f"Simple slopes of {words.name(focal.node)}",
        [*_keys(words, places), *_effects(slope_symbol(found.scaled), found)],
        say(
            "Slopes are for {step}, in {scale}.",
            step=step,
            scale=notes.scale_of(words, found.scaled),
        ),
        *slope_conditions(words, slopes),
        notes.chosen_values(words, places),
        notes.inference(found),
        notes.gap_note(words, found.gap),
    )


def effects_table(words: Vocabulary, scaled: Scaled, found: MarginalEffects) -> Grid:
    names: Sequence[str] = [
        f"{words.label(change.node)} [{change.factor.levels.labels[change.level]}]"
        if change.factor
        else (words.label if change.scale else words.axis)(change.node)
        for change in found.changes
    ]
    columns = [
        Column(("Predictor",), names, "left"),
        *cells.sized(("AME",), found.estimates, "estimate"),
        *cells.tested(found.estimates),
    ]
    title = f"Average marginal effects on the {plain(OutcomeWords(words, scaled).plain_name)}"
    return cells.table(
        title, columns, "AME = average marginal effect.", *effect_notes(words, scaled, found)
    )
