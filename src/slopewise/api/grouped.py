"""One linear model in each of many groups."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Unpack

from slopewise.api.fitting import Options, model_of, opened, vocabulary
from slopewise.api.model import Model
from slopewise.core.errors import SlopewiseError, unknown
from slopewise.core.groups import GroupKeys
from slopewise.document.inline import Text, UserName
from slopewise.document.text import joined, say
from slopewise.formula.levels import level_label
from slopewise.models.fitting import fit_sample, prepare
from slopewise.models.linear.group_tables import Grouped
from slopewise.models.linear.grouped import fit_groups
from slopewise.models.weights import settled
from slopewise.results.table import Table
from slopewise.wording.model import errors_and_weights, rows_of
from slopewise.wording.phrases import few, plural


class Groups:
    """Made by `lm_by`. Its tables start with the group, and `groups[value]` is a whole `Model`."""

    def __init__(self, grouped: Grouped, options: Options) -> None:
        self._grouped, self._options = grouped, options
        self._words = vocabulary(
            grouped.sample.layout.design, options, grouped.sample.selection.source
        )

    def __len__(self) -> int:
        return len(self._grouped.groups)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._grouped.groups)

    def __getitem__(self, group: object) -> Model:
        grouped, label = self._grouped, level_label(group)
        if grouped.by.kind == "date":
            label = label.removesuffix(" 00:00:00")
        if label not in self._keys:
            raise unknown("group", label, self._keys)
        selection, only = grouped.sample.selection, (GroupKeys(grouped.by.name), self._keys[label])
        selection = replace(selection, screen=replace(selection.screen, only=only))
        layout = replace(
            grouped.sample.layout, mean_weight=settled(grouped.specification, selection)[1]
        )
        fit = fit_sample(
            grouped.specification, replace(grouped.sample, selection=selection, layout=layout)
        )
        return model_of(fit, self._options, selection.source)

    @cached_property
    def _keys(self) -> dict[str, int]:
        keys = self._grouped.fits.keys[self._grouped.order].tolist()
        return dict(zip(map(level_label, self._grouped.groups), keys, strict=True))

    def __repr__(self) -> str:
        return repr(self.coefficients())

    def _repr_html_(self) -> str:
        return self.coefficients()._repr_html_()

    def coefficients(self, *, level: float = 0.95) -> Table:
        """A row for each group and coefficient.

        >>> slope = groups.coefficients().row("tutoring", "hours")["estimate"]
        """
        terms, columns = self._words.design.columns, self._grouped.coefficients(level)
        if self._words.has_labels():
            labels = [self._words.term(term) for term in terms] * len(self)
            columns = {"term": columns["term"], "label": labels, **columns}
        groups = [group for group in self._grouped.groups for _ in terms]
        return self._table(groups, columns)

    def fit_statistics(self) -> Table:
        """A row for each group.

        >>> groups.fit_statistics()["n"]
        [47, 48, 55]
        """
        return self._table(self._grouped.groups, self._grouped.statistics())

    def _table(self, groups: list[Any], columns: dict[str, Any]) -> Table:
        name = self._grouped.by.name
        name = UserName(f"{name} (group)" if name in columns else name)
        files = self._grouped.sample.selection.source.files
        return Table(
            {name: groups, **columns}, notes=self._notes, styles={name: "value"}, inputs=files
        )

    def _notes(self) -> list[Text]:
        grouped = self._grouped
        notes = [
            joined(
                [
                    rows_of(
                        grouped.fits.tally,
                        grouped.sample.selection.source.omissions,
                        subject="The set of models",
                    ),
                    errors_and_weights(grouped.specification, grouped.sample.selection.source),
                ]
            )
        ]
        for template, groups in (
            ("Too few rows to fit, so all null: {count} ({names}).", grouped.too_small()),
            ("No residual df, so no tests or intervals: {count} ({names}).", grouped.without_df()),
            (
                "Some column does not vary or a level is absent, so its estimate is null: {count} "
                "({names}).",
                grouped.incomplete(),
            ),
            ("The fit is perfect, so there are no tests: {count} ({names}).", grouped.perfect()),
            (
                "A row has leverage 1, so these robust errors are undefined: {count} ({names}).",
                grouped.with_full_leverage(),
            ),
        ):
            if groups:
                names = few([level_label(group) for group in groups], 6)
                notes.append(say(template, count=plural(len(groups), "group"), names=names))
        return notes


def lm_by(formula: str, data: object, by: str, **options: Unpack[Options]) -> Groups:
    """Fit the same linear model in each group of the column `by`, all in one pass.

    The keywords are those of `lm`, except `cluster`. Levels, `scale()` and `poly()` are learned
    from all the groups together, so that a coefficient means the same in each.

    >>> list(sw.lm_by("score ~ hours", "study.csv", "group"))
    ['control', 'tutoring', 'workshop']
    """
    wanted, source = opened(formula, data, "gaussian", None, False, options)
    if not isinstance(by, str):
        raise SlopewiseError("by= takes the name of one column of the data.")
    if wanted.cluster:
        raise SlopewiseError(
            "Clustered errors are not available by group. Use se='HC3' (--se HC3)."
        )
    wrapped = re.fullmatch(r"factor\(`?(.+?)`?\)", by) if by not in source.names else None
    name = wrapped[1] if wrapped else by
    wanted, sample = prepare(wanted, source, name)
    variable = source.variable(name)
    if variable.problem and not wrapped:
        raise SlopewiseError(variable.problem)
    return Groups(Grouped(wanted, sample, variable, fit_groups(sample, variable.name)), options)
