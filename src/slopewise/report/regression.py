"""Regression tables: one model in full, or the steps of a hierarchy side by side."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from slopewise.analyses.coefficients.beta_intervals import beta_errors
from slopewise.analyses.coefficients.estimates import coefficients
from slopewise.analyses.compare.sequence import Compared
from slopewise.analyses.describe.paper import sample_size
from slopewise.core.estimates import Estimates, JointTest
from slopewise.document.inline import Cell, Number, Style, Text
from slopewise.document.nodes import Grid, GridColumn
from slopewise.document.text import joined, say, series
from slopewise.inference.agenda import is_crossed
from slopewise.inference.units import Scaled, exponentiated
from slopewise.models.fit import Fit
from slopewise.models.goodness import adjusted_r_squared, overall_test, r_squared
from slopewise.report.methods import reference_levels
from slopewise.wording import apa as cells
from slopewise.wording.apa import BETA, B
from slopewise.wording.grids import beta_cells, interval_note, p_column
from slopewise.wording.model import (
    beta_interval_note,
    estimation,
    share_note,
    standardising,
    statistic_name,
)
from slopewise.wording.outcome import OutcomeWords, outcome_words
from slopewise.wording.phrases import capital, test_phrase
from slopewise.wording.vocabulary import Vocabulary

R2 = say("*R*²")
_ROUNDING, _NO_INTERCEPT = 1e-10, "The intercept is 0."


@dataclass(frozen=True)
class View:
    """A model's coefficients in one kind of unit."""

    words: Vocabulary
    scaled: Scaled
    level: float
    standard: Scaled | None = None
    """The model in standard units, if this view is not."""

    @cached_property
    def estimates(self) -> Estimates:
        found = coefficients(self.scaled, self.level)
        robust = self.scaled.interval != "classical"
        return replace(found, std_error=beta_errors(self.scaled)) if robust else found

    @property
    def symbol(self) -> Text:
        return BETA if self.scaled.standardized else B

    @property
    def style(self) -> Style:
        return "fixed" if self.scaled.standardized else "estimate"

    @property
    def outcome(self) -> OutcomeWords:
        return outcome_words(self.words, self.scaled)

    @property
    def ratios(self) -> Estimates | None:
        return exponentiated(self.estimates) if self.outcome.ratios else None

    @cached_property
    def betas(self) -> list[Number | None] | None:
        """The betas, if each applies where its *b* does and so can share its row."""
        fit, standard = self.scaled.fit, self.standard
        if standard is None or not fit.link.straight:
            return None
        moved = (fit.design.has_products and not self.scaled.centred) or not fit.design.intercept
        if moved and standard.centred:
            return None
        return beta_cells(standard)

    @property
    def names(self) -> list[str]:
        units = not self.scaled.standardized
        return [cells.row_name(self.words, column, units) for column in self.words.design.columns]

    @property
    def through_zero(self) -> bool:
        """Whether standardising leaves an intercept of 0, which then needs no row or test."""
        design = self.words.design
        slopes = self.scaled.standardized and design.intercept and len(design.columns) > 1
        return bool(slopes and abs(self.estimates[0].value) < _ROUNDING)

    @property
    def share(self) -> float:
        return r_squared(self.scaled.fit)

    @property
    def intervals(self) -> Text:
        """How the intervals were formed, unless it was in the ordinary way."""
        scaled = self.scaled
        own = interval_note(scaled.fit, self.estimates)
        return own or (beta_interval_note(scaled) if scaled.standardized else ())

    @property
    def units(self) -> str:
        return "standard units" if self.scaled.standardized else "original units"

    @property
    def topic(self) -> str:
        kind = f"{self.scaled.fit.title} " if self.outcome.link_scale else ""
        return f"{kind}regression of {self.outcome.modelled}"


def _test_kind(fit: Fit) -> str:
    """What stands before the symbol of a test: "Wald ", or nothing for the ordinary *F*."""
    return statistic_name(fit).rstrip("Fχ²")


def named_test(fit: Fit, test: JointTest, prefix: str = "") -> Text:
    """A test that says so if it is not the ordinary one."""
    return (_test_kind(fit) + prefix, *phrase) if (phrase := test_phrase(test)) else ()


def fit_phrase(view: View, *more: Text) -> Text:
    """As in "R² = .52, adjusted R² = .50, F(5, 144) = 30.79, p < .001"."""
    fit = view.scaled.fit
    if not fit.df_model:
        return ()
    share = cells.equals((view.outcome.whose, *R2), Number(view.share, "bounded"))
    adjusted = cells.equals(("adjusted ", *R2), Number(adjusted_r_squared(fit), "bounded"))
    test = named_test(fit, overall_test(fit))
    return joined([share, adjusted if fit.squares else None, *more, test], ", ")


def regression_table(view: View, model: int | None = None) -> Grid:
    found, fit = view.estimates, view.scaled.fit
    columns = [GridColumn(("Predictor",), view.names, "left")]
    if (ratios := view.ratios) is None:
        columns += cells.sized(view.symbol, found, view.style)
    else:
        columns += cells.sized(view.symbol, found, view.style)[:2]
        columns += cells.sized(cells.ratio_symbol(fit), ratios, "ratio", errors=False)
    if view.betas:
        columns.append(GridColumn(BETA, view.betas))
    # A beta's standard error allows for the SDs being estimated, and its test does not need to.
    columns += cells.tested(found) if view.scaled.interval == "classical" else p_column(found)
    if view.through_zero:
        columns = [replace(column, cells=column.cells[1:]) for column in columns]
    title = f"{view.topic}{f' (model {model})' if model else ''}, in {view.units}"
    whole = fit_phrase(view)
    return cells.table(
        title[0].upper() + title[1:],
        columns,
        sample_size(fit),
        whole and (*capital(whole), "."),
        *_notes(view, ratios is not None),
        view.intervals,
        _test_note(view),
        _NO_INTERCEPT if view.through_zero else None,
        "A dash marks what cannot be estimated." if not fit.basis.kept.all() else None,
    )


def _test_note(view: View) -> Cell:
    """Why a test is not the estimate over its standard error, where it is not."""
    if np.isnan(view.estimates.p_value).all():
        return None
    if view.scaled.interval != "classical":
        return say("The *p*-values are those of the model's own tests, not of β/*SE*.")
    if view.scaled.fit.specification.firth:
        return say("Each *z* is the signed root of the likelihood-ratio χ².")
    return None


def _notes(view: View, ratios: bool, *on_products: Cell) -> list[Cell]:
    scaled, fit, words = view.scaled, view.scaled.fit, view.words
    scale = outcome_words(words, scaled).scale
    notes: list[Cell] = [say("{b} is in {scale}.", b=view.symbol, scale=scale)]
    if ratios:
        notes.append((*cells.ratio_symbol(fit), f" = {view.outcome.ratio_name}."))
    if scaled.standardized:
        notes.append(standardising(scaled))
    elif view.betas:
        notes.append("β = standardised coefficient.")
    elif view.standard and fit.link.straight:
        notes.append(
            say("Where β and *b* can apply at different points, β is in a table of its own.")
        )
    if scaled.method == "centered" and scaled.centred:
        notes.append("Numeric predictors are centred on their means.")
    if is_crossed(fit.design):
        moved = scaled.centred and scaled.method not in ("columns", "y")
        centre = "medians" if scaled.method == "median_mad" else "means"
        notes.append(
            "A coefficient that is part of a product applies where the other parts are 0"
            + (f", which for centred variables is at their {centre}." if moved else ".")
        )
    return [*notes, *on_products, reference_levels(words, fit), estimation(fit)]


def steps_table(views: Sequence[View], comparison: Compared) -> Grid:
    """A group of columns for each model, with its fit and its change in fit underneath."""
    last, fit = views[-1], views[-1].scaled.fit
    names = {n: name for v in views for n, name in zip(v.words.design.names, v.names, strict=True)}
    if through_zero := all(view.through_zero for view in views):
        del names[last.words.design.names[0]]
    terms, footer = list(names), _footer(views, comparison)
    columns = [
        GridColumn(("Predictor",), [*(names[t] for t in terms), *(h for h, _ in footer)], "left")
    ]
    for i, view in enumerate(views):
        places = {name: j for j, name in enumerate(view.words.design.names)}
        for k, column in enumerate(_step_columns(view)):
            body = [column.cells[places[term]] if term in places else None for term in terms]
            foot = [None if k else row[i] for _, row in footer]
            columns.append(GridColumn(column.header, [*body, *foot], group=f"Model {i + 1}"))
    crossed = [str(i) for i, view in enumerate(views, 1) if is_crossed(view.words.design)]
    shift = say("The parts therefore change their meaning in model {x}.", x=series(crossed))
    notes = [
        sample_size(fit),
        "β = standardised coefficient." if not last.betas and any(v.betas for v in views) else None,
        *_notes(
            last,
            any(column.header == cells.ratio_symbol(fit) for column in columns),
            shift if len(crossed) < len(views) and is_crossed(last.words.design) else None,
        ),
        last.intervals if last.scaled.standardized else None,
        _NO_INTERCEPT if through_zero else None,
        share_note(fit),
        say(
            "Changes are from the model before, and are tested by {kind}{symbol}.",
            kind=_test_kind(fit),
            symbol=("Δ", *cells.statistic_symbol(overall_test(fit))),
        ),
        cells.STARS,
    ]
    title = f"Hierarchical {last.topic}, in {last.units}"
    return Grid(columns, title, [joined([note]) for note in notes if note], rules=[len(terms)])


def _step_columns(view: View) -> list[GridColumn]:
    found = view.estimates
    first, *rest = cells.sized(view.symbol, found, view.style, not view.scaled.standardized)
    marked = [
        cells.starred(cell, p_value) if isinstance(cell, Number) else cell
        for cell, p_value in zip(first.cells, found.p_value.tolist(), strict=True)
    ]
    columns = [replace(first, cells=marked), *rest[:1]]
    if view.ratios is not None and not view.scaled.standardized:
        columns += cells.sized(cells.ratio_symbol(view.scaled.fit), view.ratios, "ratio")[:1]
    return [*columns, *([GridColumn(BETA, view.betas)] if view.betas else [])]


def gains(views: Sequence[View]) -> list[Number]:
    """Each step's change in R². With and without an intercept, those are shares of unlike sums."""
    return [
        _fine(
            b.share - a.share if a.words.design.intercept == b.words.design.intercept else math.nan
        )
        for a, b in pairwise(views)
    ]


def _fine(share: float) -> Number:
    """A gain is often small, so it gets a third decimal, as do the shares that it lies between."""
    return Number(share, "bounded", places=3)


def _footer(views: Sequence[View], comparison: Compared) -> list[tuple[Text, list[Cell]]]:
    fits = [view.scaled.fit for view in views]
    tests = [change.step_test if change else None for change in comparison.changes]
    changes = [cells.starred(Number(t.reported, "fixed"), t.p_value) if t else None for t in tests]
    symbol = cells.statistic_symbol(next(filter(None, tests), overall_test(fits[-1])))
    rows: list[tuple[Text, list[Cell]]] = [(R2, [_fine(view.share) for view in views])]
    if fits[0].squares:
        rows.append((("Adjusted ", *R2), [_fine(adjusted_r_squared(f)) for f in fits]))
    rows += [(("Δ", *R2), [None, *gains(views)]), (("Δ", *symbol), [None, *changes])]
    aic = comparison.criteria("aic")
    return (
        [*rows, (("AIC",), [Number(v, "fixed", places=1) for v in aic])]
        if math.isfinite(sum(aic))
        else rows
    )
