"""The tables of one model in many groups, with notes on the groups that lack something."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from slopewise.analyses.coefficients.estimates import betas, coefficients
from slopewise.analyses.compare.side_by_side_words import OWN_SDS, QUASI, attributed
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.core.rows import Screen, Selection
from slopewise.document.inline import Cell, Style, Text, UserName
from slopewise.document.text import joined, say
from slopewise.formula.levels import level_label
from slopewise.inference.units import Scaled, as_listed, by_equation, exponentiated, standardize
from slopewise.models.fit import Fit
from slopewise.models.groups.fitter import TOO_FEW, GroupFitter, misnamed
from slopewise.models.groups.roster import Roster
from slopewise.results.table import Table
from slopewise.sources.steps.prepared import moves_rows
from slopewise.wording.grids import interval_note
from slopewise.wording.model import beta_interval_note, errors_and_weights, rows_of, standardising
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import both, few, plural, sentence
from slopewise.wording.vocabulary import Vocabulary

_MOST_CAUSES = 5
_NO_ROWS = "Every row has a missing value or no weight."
_GAPS = {
    "without df": "No residual df, so no tests or intervals: {groups}.",
    "incomplete": "Some column does not vary or a level is absent, so its estimate is null: "
    "{groups}.",
    "perfect": "The fit is perfect, so there are no tests: {groups}.",
    "leverage": "A row has leverage 1, so these robust errors are undefined: {groups}.",
    "clusters": "One cluster alone decides some estimate, so its error is null: {groups}.",
}


class _Part(NamedTuple):
    """One group's rows of a table."""

    columns: Mapping[str, Any]
    notes: Sequence[Cell]
    gaps: Sequence[str]


@frozen(eq=False)
class GroupTables:
    fitter: GroupFitter
    words: Vocabulary
    units: Callable[[Fit], Scaled] = Scaled

    def coefficients(self, level: float, interval: str | None, exponentiate: bool) -> Table:
        swept = self.fitter.swept
        if swept and self.units is Scaled and interval is None and not exponentiate:
            return self._swept(swept.coefficients(level))

        def of_group(fit: Fit) -> _Part:
            scaled = self.units(fit)
            outcome, found = (
                outcome_words(self.words, scaled),
                as_listed(scaled, lambda each: coefficients(each, level, interval)),
            )
            if exponentiate and not outcome.ratios:
                fit.require("ratios")
                raise SlopewiseError("exponentiate=True gives ratios, which latent SDs lack.")
            ratios = (f"{outcome.ratio_name}s for ", outcome.modelled)
            scale = ratios if exponentiate else outcome.coefficients
            notes = [scale and sentence(scale), interval_note(fit, found), *_standard(scaled)]
            return _part(scaled, (exponentiated(found) if exponentiate else found).columns(), notes)

        ratios = ["estimate", "conf_low", "conf_high"] * exponentiate
        return self._stacked(of_group, dict.fromkeys(ratios, "ratio"), level)

    def betas(self, level: float) -> Table:
        if not self.words.design.terms:
            raise SlopewiseError("This model has no predictors, so it has no betas.")

        def of_group(fit: Fit) -> _Part:
            own = self.units(fit)
            standard = own if own.standardized else standardize(fit, lenient=True)
            found, columns = (
                betas(standard.equations[0], level),
                by_equation(standard, lambda each: betas(each, level).columns()),
            )
            centred = "Estimates, correlations and VIFs come from the mean-centred fit."
            notes = [*_standard(found.standard), centred * found.centred]
            return _part(standard, columns, notes)

        return self._stacked(of_group, dict.fromkeys(["conf_low", "conf_high"], "fixed"), level)

    def statistics(self) -> Table:
        if self.fitter.swept and self.units is Scaled:
            return self._swept(self.fitter.swept.statistics())

        def of_group(fit: Fit) -> _Part:
            scaled = self.units(fit)
            found = {"df_residual": fit.df_residual, **fit.statistics(scaled.response.scale)}
            return _part(scaled, {name: [value] for name, value in found.items()}, [])

        return self._stacked(of_group, {}, sizes=True)

    def failures(self) -> Table:
        causes, sizes = self.causes, dict(zip(self._groups, self.fitter.roster.n, strict=True))
        columns = {"n": [int(sizes.get(g, 0)) for g in causes], "cause": list(causes.values())}
        notes = [] if causes else [("Every group was fitted.",)]
        return self._table(list(causes), columns, lambda: notes, {})

    @cached_property
    def causes(self) -> dict[Any, str]:
        """Why each group that has no model has none."""
        return self._failed(self.fitter.causes())

    @property
    def _groups(self) -> list[Any]:
        return self.fitter.roster.groups

    def _failed(self, found: Sequence[object]) -> dict[Any, str]:
        roster, source = self.fitter.roster, self.fitter.sample.selection.source
        failed = {
            g: own for g, own in zip(self._groups, found, strict=True) if isinstance(own, str)
        }
        if roster.tally.used == roster.tally.total:
            return failed
        every = Roster.counted(Selection(source, Screen((roster.by.name,))), roster.by)
        empty = np.flatnonzero(~np.isin(every.keys, roster.keys))
        return failed | {every.groups[place]: _NO_ROWS for place in empty}

    def _swept(self, columns: dict[str, Any]) -> Table:
        swept, each = self.fitter.swept, len(next(iter(columns.values()))) // len(self._groups)
        assert swept is not None
        groups = [group for group in self._groups for _ in range(each)]
        return self._table(groups, columns, lambda: self._notes(self.causes, swept.gaps()), {})

    def _stacked(
        self,
        of_group: Callable[[Fit], _Part],
        styles: Mapping[str, Style],
        level: float = 0.95,
        sizes: bool = False,
    ) -> Table:
        """A group that fails has the rows of the others, with nulls for their numbers."""
        found = self.fitter.each(of_group)
        parts = {g: p for g, p in zip(self._groups, found, strict=True) if isinstance(p, _Part)}
        if not parts:
            raise no_group(dict(zip(self._groups, map(str, found), strict=True)))
        first = next(iter(parts.values())).columns
        nulls = _nulled(first, True)
        tables = [parts[g].columns if g in parts else nulls for g in self._groups]
        groups = [g for g, t in zip(self._groups, tables, strict=True) for _ in t[next(iter(t))]]
        columns: dict[str, Any] = {
            n: [key for own in tables for key in own[n]] for n in _keys(first)
        }
        columns |= {
            n: np.concatenate([own[n] for own in tables]) for n in first if n not in columns
        }
        counts = {"n": self.fitter.roster.n.astype(int)} if sizes else {}

        def notes() -> list[Text]:
            gaps = {gap: [g for g, part in parts.items() if gap in part.gaps] for gap in _GAPS}
            own = attributed([*map(level_label, parts)], [part.notes for part in parts.values()])
            lead, *rest = self._notes(self._failed(found), gaps)
            other = f"Intervals are at the {100 * level:g}% level." * (level != 0.95)
            return [joined([lead, other]), *own, *rest]

        return self._table(groups, counts | columns, notes, styles)

    def _table(
        self,
        groups: list[Any],
        columns: dict[str, Any],
        notes: Callable[[], Sequence[Text]],
        styles: Mapping[str, Style],
    ) -> Table:
        words, name = self.words, self.fitter.roster.by.name
        if "term" in columns and words.has_labels():
            labels = {column.name: words.term(column) for column in words.design.columns}
            columns = (
                _keys(columns) | {"label": [labels.get(t, t) for t in columns["term"]]} | columns
            )
        name = UserName(f"{name} (group)" if name in columns else name)
        files = self.fitter.sample.selection.source.files
        return Table(
            {name: groups, **columns}, None, notes, tuple, {name: "value", **styles}, files
        )

    def _notes(self, causes: Mapping[Any, str], gaps: Mapping[str, Sequence[Any]]) -> list[Text]:
        fitter, source = self.fitter, self.fitter.sample.selection.source
        said = partial(rows_of, fitter.roster.tally, subject="The set of models")
        # The counts are told in the order in which the rows were lost.
        rows = (
            joined([*source.omissions, said(())]) if moves_rows(source) else said(source.omissions)
        )
        return [
            joined([rows, errors_and_weights(fitter.specification, source)]),
            *failure_notes(causes, "so all null"),
            *(say(_GAPS[gap], groups=_some(groups)) for gap, groups in gaps.items() if groups),
        ]


def _part(scaled: Scaled, columns: Mapping[str, Any], notes: Sequence[Cell]) -> _Part:
    fit = scaled.fit
    if "term" in columns and (names := misnamed(fit, scaled.basis)):
        columns = _nulled(columns, np.isin(columns["term"], names))
    gaps = {
        "without df": fit.squares and fit.df_residual == 0,
        "incomplete": not fit.basis.kept.all(),
        "perfect": fit.perfect and fit.df_residual > 0,
        "clusters": fit.basis.unsupported().any(),
    }
    return _Part(columns, [*notes, QUASI * fit.quasi], [gap for gap, has in gaps.items() if has])


def _keys(columns: Mapping[str, Any]) -> dict[str, Any]:
    """The columns that say what a row is, of which the term is the last."""
    names = list(columns)
    return {n: columns[n] for n in names[: names.index("term") + 1]} if "term" in names else {}


def _nulled(columns: Mapping[str, Any], where: Any) -> dict[str, Any]:
    keys = _keys(columns)
    return {n: v if n in keys else np.where(where, math.nan, v) for n, v in columns.items()}


def _standard(scaled: Scaled) -> list[Cell]:
    if not scaled.standardized:
        return ["Numeric predictors are centred on each group's own means." * scaled.centred]
    robust = scaled.fit.squares or scaled.interval == "robust"
    return [standardising(scaled), beta_interval_note(scaled) if robust else None, OWN_SDS]


def _some(groups: Sequence[Any]) -> Text:
    names = few([level_label(group) for group in groups], 6)
    return say("{count} ({names})", count=plural(len(groups), "group"), names=names)


def failure_notes(causes: Mapping[Any, str], result: str) -> list[Text]:
    """A note for each cause, which says that its groups are `result`."""
    by_cause: dict[str, list[Any]] = {}
    for group, cause in causes.items():
        by_cause.setdefault(cause, []).append(group)
    notes = []
    for cause, groups in list(by_cause.items())[:_MOST_CAUSES]:
        known = {TOO_FEW: f"Too few rows to fit, {result}", _NO_ROWS: "No usable row, so left out"}
        lead, why = known.get(cause, f"No fit, {result}"), None if cause in known else cause
        notes.append(joined([say("{lead}: {groups}.", lead=lead, groups=_some(groups)), why]))
    if rest := [group for groups in list(by_cause.values())[_MOST_CAUSES:] for group in groups]:
        how = both("failures()", "--failures")
        template = "No fit for other reasons: {groups}. See {how}."
        notes.append(say(template, groups=_some(rest), how=how))
    return notes


def no_group(causes: Mapping[Any, str]) -> SlopewiseError:
    """The error where nothing is left. A cause that all share is no fault of any one group."""
    group, cause = next(iter(causes.items()))
    alike = len(set(causes.values())) == 1
    where = (
        "In every group:" if alike else f"No group can be fitted. In {quoted(level_label(group))}:"
    )
    return SlopewiseError(f"{where} {cause}")
