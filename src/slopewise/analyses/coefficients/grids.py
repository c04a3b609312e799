"""The main table of a model, as people read it."""

from __future__ import annotations

from dataclasses import replace

from slopewise.analyses.coefficients.estimates import coefficients, thresholds
from slopewise.core.estimates import Estimates
from slopewise.document.inline import Text
from slopewise.document.nodes import Document, Grid, GridColumn
from slopewise.document.text import joined, plain, say
from slopewise.inference.units import Scaled, exponentiated
from slopewise.render.text import as_text
from slopewise.wording.apa import SE, numbers, sized, tested
from slopewise.wording.grids import beta_cells, estimate_columns, interval_note, p_column
from slopewise.wording.model import beta_interval_note
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import both, capital, transformed_centres
from slopewise.wording.vocabulary import Vocabulary

_WIDTH, MOST_ROWS_OF_A_TERM = 88, 8
_AT_MEANS = ", with numeric predictors at their means{how}; *b* and *p* have them at 0."


def main_grids(
    words: Vocabulary, scaled: Scaled, level: float, standard: Scaled | None, all_levels: bool
) -> list[Grid]:
    """One for each equation, which share their notes, and one for any thresholds."""
    standards = standard.equations if standard else [None] * len(scaled.equations)
    grids = [
        replace(
            _main_grid(words, own, coefficients(own, level), betas, all_levels),
            title=own.fit.level and plain(capital(outcome_words(words, own).coefficients)),
        )
        for own, betas in zip(scaled.equations, standards, strict=True)
    ]
    grids[:-1] = [replace(grid, notes=[]) for grid in grids[:-1]]
    return [
        *grids * (len(scaled.fit.design.columns) > scaled.fit.first_listed),
        *threshold_grids(words, scaled, level),
    ]


def threshold_grids(words: Vocabulary, scaled: Scaled, level: float) -> list[Grid]:
    if not scaled.fit.has_thresholds:
        return []
    found = thresholds(scaled, level)
    names = [" | ".join(pair) for pair in zip(*found.keys.values(), strict=True)]
    columns = [GridColumn(("Threshold",), names, "left"), *sized(("Estimate",), found, "estimate")]
    return [Grid(columns, notes=[outcome_words(words, scaled).about_thresholds])]


def _main_grid(
    words: Vocabulary, scaled: Scaled, own: Estimates, standard: Scaled | None, all_levels: bool
) -> Grid:
    """With standard errors and test statistics, as far as a screen has room for them."""
    fit, design, outcome = scaled.fit, scaled.fit.design, outcome_words(words, scaled)
    names = list(map(words.term, design.columns)) if words.has_labels() else design.names
    symbol = ("beta",) if scaled.standardized else say("*b*")
    size, *interval = estimate_columns(symbol, own, "fixed" if scaled.standardized else "estimate")
    if outcome.ratios:
        interval = estimate_columns(capital((outcome.ratio_name,)), exponentiated(own), "ratio")
    betas, about_betas = _betas(words, scaled, standard)
    # A beta's interval allows for the SDs being estimated, so no one standard error gives it.
    matched = own.interval not in ("robust", "normal")
    extras = (
        [*numbers(SE, own.std_error, "estimate"), *tested(own)[:1]]
        if matched and p_column(own)
        else []
    )
    notes = [interval_note(fit, own) or (beta_interval_note(scaled) if scaled.standardized else ())]
    columns = [
        GridColumn(("Term",), names, "left"),
        size,
        *extras,
        *interval,
        *p_column(own),
        *betas,
    ]
    long = [] if all_levels else [t for t in design.terms if len(t.columns) > MOST_ROWS_OF_A_TERM]
    for term in reversed(long):
        start, stop = term.columns.start, term.columns.stop
        label = f"{term.name} ({len(term.columns):,} rows)"
        columns = [
            replace(c, cells=[*c.cells[:start], None if i else label, *c.cells[stop:]])
            for i, c in enumerate(columns)
        ]
    columns = [replace(column, cells=column.cells[fit.first_listed :]) for column in columns]
    if long:
        how = both("overview(all_levels=True)", "--all-levels")
        notes.append(say("To list every level, use {how}.", how=how))
    for place in reversed(range(2, 2 + len(extras))):
        if _width(columns) > _WIDTH:
            del columns[place]
    return Grid(columns, notes=[text] if (text := joined([*notes, about_betas])) else [])


def _width(columns: list[GridColumn]) -> int:
    sample = [replace(column, cells=column.cells[:100]) for column in columns]
    return max(map(len, as_text(Document([Grid(sample)]), width=10_000).splitlines()))


def _betas(
    words: Vocabulary, scaled: Scaled, standard: Scaled | None
) -> tuple[list[GridColumn], Text]:
    design = scaled.fit.design
    if standard is None or standard is scaled or not design.terms:
        return [], ()
    cells = beta_cells(standard)
    unit = "Betas are in standard deviations"
    if link_scale := outcome_words(words, scaled).link_scale:
        if not design.numbers:
            return [], ()
        unit = f"Betas are {link_scale} per standard deviation"
        unit += " of a numeric predictor" * bool(design.factors and not design.has_products)
    if standard.centred and design.has_products and not scaled.centred:
        return [GridColumn(("beta at means",), cells)], say(
            unit + _AT_MEANS, how=transformed_centres(words)
        )
    if standard.centred and not design.intercept:
        unit += " from the means, whereas *b* and *p* are measured from 0"
    return [GridColumn(("beta",), cells)], say(unit + ".")
