"""The main table of a model, as people read it."""

from __future__ import annotations

from collections.abc import Sequence

from slopewise.core.estimates import Estimates
from slopewise.document.inline import Text
from slopewise.document.nodes import Grid, GridColumn
from slopewise.document.text import joined, say
from slopewise.inference.units import Scaled, exponentiated
from slopewise.wording.grids import estimate_columns, interval_note, p_column
from slopewise.wording.model import beta_interval_note
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import capital
from slopewise.wording.vocabulary import Vocabulary


def overview_grids(
    words: Vocabulary,
    scaled: Scaled,
    own: Estimates,
    standard: Scaled | None,
    betas: Estimates | None,
) -> list[Grid]:
    """The main table. Where b and beta apply at different points, they get a table each."""
    fit, design = scaled.fit, scaled.fit.design
    names = (
        [words.term(column) for column in design.columns] if words.has_labels() else design.names
    )
    terms = GridColumn(("Term",), names, "left")
    symbol = ("beta",) if scaled.standardized else say("*b*")
    columns = [
        terms,
        *estimate_columns(symbol, own, "fixed" if scaled.standardized else "estimate"),
    ]
    notes = [beta_interval_note(scaled)] if scaled.standardized else []
    outcome = outcome_words(words, scaled)
    if outcome.ratios:
        columns = [
            terms,
            columns[1],
            *estimate_columns(capital((outcome.ratio_name,)), exponentiated(own), "ratio"),
        ]
        notes = [interval_note(fit, own)] if interval_note(fit, own) else notes
    columns += p_column(own)
    if standard is None or betas is None or standard is scaled or not design.terms:
        return [Grid(columns, notes=_merged(notes))]
    first, note = int(design.intercept), beta_interval_note(standard)
    if not outcome.link_scale:
        note = (
            joined([say("A beta is its *b* in standard units."), note])
            if not design.has_products
            else note
        )
    else:
        note = joined([f"Betas are {outcome.link_scale} for one SD of a numeric predictor.", note])
    moved = (design.has_products and not scaled.centred) or not design.intercept
    if not (moved and standard.centred):
        columns += estimate_columns(("beta",), betas, "fixed", skip=first)
        return [Grid(columns, notes=_merged([*notes, note]))]
    apart = [terms, *estimate_columns(("beta",), betas, "fixed"), *p_column(betas)]
    apart = [GridColumn(column.header, column.cells[first:], column.align) for column in apart]
    why = say(
        "A *b* applies where the other terms are 0, and a beta at their means, "
        "so each has its own *p*."
    )
    return [
        Grid(columns, notes=_merged(notes)),
        Grid(apart, "In standard units", _merged([why, note])),
    ]


def _merged(notes: Sequence[Text]) -> list[Text]:
    return [text] if (text := joined(notes)) else []
