"""The table of coefficients for a paper, of one model or of several side by side."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property

from slopewise.analyses.compare.fit_row_words import FitRow, fit_cells, fit_notes, fit_rows
from slopewise.analyses.compare.sequence import Compared
from slopewise.analyses.compare.side_by_side import TermRow, lined_up, named
from slopewise.analyses.compare.side_by_side_words import attributed, key, model_notes, own_sds
from slopewise.analyses.compare.view_words import Shown, View, shown
from slopewise.core.errors import SlopewiseError
from slopewise.core.frozen import frozen
from slopewise.document.inline import Cell, Italic, Number, Style, Text
from slopewise.document.nodes import Grid, GridColumn
from slopewise.document.text import as_parts, say
from slopewise.formula.design import INTERCEPT
from slopewise.wording import apa
from slopewise.wording.grids import p_column
from slopewise.wording.phrases import few

_TESTS = ("statistic", "p")


@frozen
class SideBySide:
    """The fields from `show` to `digits` are the keywords of `sw.side_by_side`."""

    views: Sequence[View]
    show: Sequence[str]
    names: Sequence[str] = ()
    """By default "Model 1" and so on. One model with the name "" has no heading."""
    stacked: bool = False
    stars: Sequence[float] = ()
    terms: Sequence[str] | None = None
    drop: Sequence[str] = ()
    indicate: Mapping[str, Sequence[str]] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    statistics: Sequence[str] | None = ()
    digits: int | None = None
    steps: Compared | None = None
    """The comparison, if each model is to be tested against the one before."""
    alone: bool = False
    """Whether no text beside the table says which rows were left out."""

    @property
    def headings(self) -> Sequence[str]:
        return self.names or [f"Model {i + 1}" for i in range(len(self.views))]

    @cached_property
    def models(self) -> list[list[Shown]]:
        return [shown(view, self.show) for view in self.views]

    @cached_property
    def _every_row(self) -> list[TermRow]:
        designs = [view.words.design for view in self.views]
        return lined_up(designs, [own[0].estimates for own in self.models], self.labels)

    @cached_property
    def _indicated(self) -> dict[str, list[TermRow]]:
        return {label: named(self._every_row, names) for label, names in self.indicate.items()}

    @cached_property
    def rows(self) -> list[TermRow]:
        every = self._every_row
        hidden = {*named(every, self.drop), *(r for own in self._indicated.values() for r in own)}
        rows = every if self.terms is None else named(every, self.terms)
        if not (rows := [row for row in rows if row not in hidden]):
            raise SlopewiseError("No term is left to show. Choose more, or drop fewer.")
        return rows

    @cached_property
    def fit_rows(self) -> list[FitRow]:
        marks = [
            FitRow(label, (label,), ["Yes" if i in have else "No" for i in range(len(self.views))])
            for label, rows in self._indicated.items()
            for have in [{model for row in rows for model in row.places}]
        ]
        return [*marks, *fit_rows(self.views, self.statistics, self.steps, bool(self.stars))]

    def grid(
        self, title: str | None, first: Sequence[Cell] = (), last: Sequence[Cell] = ()
    ) -> Grid:
        """With some notes of the caller's before and after its own."""
        zero = all(own[0].view.through_zero for own in self.models)
        rows = [row for row in self.rows if not (zero and INTERCEPT in row.names)] or self.rows
        stacks = [(i, stack) for i in range(len(self.views)) for stack in self._stacks(i)]
        depth = max(len(stack) for _, stack in stacks)
        stub: list[Cell] = []
        bodies: list[list[Cell]] = [[] for _ in stacks]
        for before, row in zip([None, *rows], rows, strict=False):
            opens = bool(row.panel) and (before is None or before.panel != row.panel)
            stub += [*[self._panel(row)] * opens, self._label(row), *[None] * (depth - 1)]
            for (model, stack), body in zip(stacks, bodies, strict=True):
                cells = [c.cells[row.places[model]] for c in stack if model in row.places]
                body += [*[None] * opens, *cells, *[None] * (depth - len(cells))]
        feet = [fit_cells(row, self.stars) for row in self.fit_rows]
        columns = [GridColumn(("Predictor",), [*stub, *(r.heading for r in self.fit_rows)], "left")]
        for j, ((model, stack), body) in enumerate(zip(stacks, bodies, strict=True)):
            leads = not j or stacks[j - 1][0] != model
            group, header = self._heads(model, stack[0].header, len(stacks) == len(self.views))
            foot = [cells[model] if leads else None for cells in feet]
            columns.append(GridColumn(header, [*body, *foot], group=group))
        notes = self._notes(first, last, len(rows) < len(self.rows))
        notes += [apa.star_key(self.stars)] * bool(self.stars)
        return Grid(columns, title, notes, rules=[len(stub)] if feet else [])

    def _heads(self, model: int, symbol: Text, single: bool) -> tuple[str | None, Text]:
        """What spans a column, and what heads it."""
        name, outcomes = self.headings[model], [view.outcome.topic for view in self.views]
        outcome = outcomes[model] if len(set(outcomes)) > 1 and outcomes[model] != name else None
        if not (single and self.stacked):
            return f"{name}: {outcome}" if outcome else name or None, symbol
        alike = len({own[0].symbol for own in self.models}) == 1
        return outcome, (name,) if alike else say("{name} ({b})", name=name, b=symbol)

    def _panel(self, row: TermRow) -> Cell:
        outcome = self.views[min(row.places)].outcome.topic
        return Italic(f"{outcome} = {', '.join(map(str, row.panel.values()))}")

    def _label(self, row: TermRow) -> str:
        if given := [self.labels[name] for name in row.names if name in self.labels]:
            return given[0]
        views = [self.models[model][0].view for model in row.places]
        units = not any(view.scaled.standardized for view in views)
        view, name = max(zip(views, row.names, strict=True), key=lambda p: p[0].words.has_labels())
        design = view.words.design
        if name not in design.names:
            return name
        return apa.row_name(view.words, design.columns[design.names.index(name)], units)

    def _stacks(self, model: int) -> list[list[GridColumn]]:
        """A model's columns, each as the figures that stand one beneath another in it."""
        first, *others = self.models[model]
        if not self.stacked:
            return [
                [c] for each in (first, *others) for c in self._figures(each, first, each.parts)
            ]
        # A test stands beneath the estimate that it is a test of.
        tests = [part for each in others for part in each.parts if part in _TESTS]
        return [
            self._figures(first, first, [*dict.fromkeys([*first.parts, *tests])]),
            *(self._figures(e, first, [p for p in e.parts if p not in _TESTS]) for e in others),
        ]

    def _figures(self, shown: Shown, first: Shown, parts: Sequence[str]) -> list[GridColumn]:
        """An estimate and what goes with it. The tests are always those of the model's `first`."""
        view, found, tests = shown.view, shown.estimates, first.estimates
        style: Style = "ratio" if shown.ratios else view.style
        size, *interval = apa.sized(shown.symbol, found, style, errors=False)
        beside = shown.kind == "beta" and shown is not first
        if beside and "ci" not in parts:
            size = replace(size, cells=[Number(b, style) for b in found.estimate.tolist()])
        known = {
            "estimate": [size],
            "se": apa.numbers(apa.SE, found.std_error, view.style),
            "ci": interval,
            "statistic": apa.tested(tests)[:1] if p_column(tests) else [],
            "p": p_column(tests),
        }

        def cell(part: str, column: GridColumn, place: int) -> Cell:
            if beside and part not in _TESTS and found.keys["term"][place] == INTERCEPT:
                return None
            own = self._rounded(column.cells[place]) if part != "p" else column.cells[place]
            if not isinstance(own, Number):
                return own
            if part == "estimate":
                return apa.starred(own, tests.p_value[place], self.stars if shown is first else ())
            if not self.stacked:
                return own
            if math.isnan(own.value):
                return None if math.isnan(found.estimate[place]) else own
            return apa.equals(column.header, own) if part in _TESTS else ("(", own, ")")

        return [
            replace(column, cells=[cell(part, column, place) for place in range(len(found))])
            for part in ("estimate", *parts)
            for column in known[part]
        ]

    def _rounded(self, cell: Cell) -> Cell:
        if self.digits is None:
            return cell
        parts = (
            replace(p, places=self.digits) if isinstance(p, Number) else p for p in as_parts(cell)
        )
        return tuple(parts) if isinstance(cell, tuple) else next(parts)

    def _notes(self, first: Sequence[Cell], last: Sequence[Cell], zero: bool) -> list[Text]:
        rows, views = self.rows, self.views
        terms = {name for row in rows for name in row.names}
        notes = model_notes(views, self.models, terms, "beta" in self.show, bool(self.stars))
        told = {*rows, *(row for own in self._indicated.values() for row in own)}
        hidden = [row for row in self._every_row if row not in told and row.terms]
        unknown = any(
            math.isnan(self.models[model][0].estimates.estimate[place])
            for row in rows
            for model, place in row.places.items()
        )
        before = [*first, key(self.models, self.stacked)]
        after = [
            own_sds(self.models),
            "The intercept is 0." * zero,
            "A dash marks what cannot be estimated." * unknown,
            *fit_notes(views, self.fit_rows),
            *last,
        ]
        for i, (view, own) in enumerate(zip(views, notes, strict=True)):
            own += [self._hidden(i, hidden), *(view.scaled.fit.omissions if self.alone else ())]
        return attributed(self.headings, [[*before, *own, *after] for own in notes])

    def _hidden(self, model: int, rows: Sequence[TermRow]) -> Text:
        """The coefficients that a model has and the table does not show, by their terms."""
        words, names = self.views[model].words, {name for row in rows for name in row.names}
        design, parts = words.design, list[str]()
        for term in design.terms:
            own = [design.columns[j] for j in term.columns if design.names[j] in names]
            whole = len(own) == len(term.columns)
            parts += [apa.term_name(words, term)] if whole else map(words.term, own)
        return say("Also fitted, but not shown: {x}.", x=few(parts, 12)) if parts else ()
