"""One model in each of many groups."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Unpack, get_args

from slopewise.analyses.compare.group_tables import GroupTables, failure_notes, no_group
from slopewise.api.fitting import Options, opened, vocabulary
from slopewise.api.model import Model
from slopewise.core.choices import BetaInterval, CoefficientInterval, Family, Method
from slopewise.core.errors import SlopewiseError, one_of, quoted, unknown
from slopewise.core.tails import checked_level
from slopewise.document.inline import Text
from slopewise.formula.levels import level_label
from slopewise.inference.units import mean_centred, standardize
from slopewise.models.fitting import prepare
from slopewise.models.groups.fitter import GroupFitter
from slopewise.models.kinds import kind_of_model
from slopewise.models.linear.group_tables import swept
from slopewise.results.subject import Subject
from slopewise.results.table import Table


class Groups:
    """Made by `lm_by`. Its tables start with the group, and `groups[value]` is a whole `Model`."""

    def __init__(self, tables: GroupTables) -> None:
        self._tables, self._roster = tables, tables.fitter.roster

    def __len__(self) -> int:
        return len(self._roster.groups)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._roster.groups)

    def __getitem__(self, group: object) -> Model:
        return self._model(group, alone=True)

    def _model(self, group: object, alone: bool) -> Model:
        tables, label = self._tables, level_label(group)
        if self._roster.by.kind == "date":
            label = label.removesuffix(" 00:00:00")
        if label not in self._keys:
            raise unknown("group", label, self._keys)
        try:
            scaled = tables.units(tables.fitter.whole(self._keys[label], alone))
        except SlopewiseError as error:
            raise SlopewiseError(f"In the group {quoted(label)}: {error}") from None
        words = replace(tables.words, design=scaled.fit.design, spreads=scaled.fit.spreads)
        return Model(Subject(scaled, words))

    @cached_property
    def _keys(self) -> dict[str, int]:
        return dict(zip(map(level_label, self), self._roster.keys.tolist(), strict=True))

    def _headed(self) -> dict[str, Model]:
        """The models that there are, by a heading that can stand alone."""
        by, causes = self._roster.by, self._tables.causes
        if not (groups := [group for group in self if group not in causes]):
            raise no_group(causes)
        lead = "" if by.kind in ("text", "labelled") else f"{by.name} = "
        return {lead + level_label(group): self._model(group, alone=False) for group in groups}

    def _failed(self) -> list[Text]:
        return failure_notes(self._tables.causes, "so left out")

    def __repr__(self) -> str:
        return repr(self.coefficients())

    def _repr_html_(self) -> str:
        return self.coefficients()._repr_html_()

    def coefficients(
        self,
        *,
        level: float = 0.95,
        interval: CoefficientInterval | None = None,
        exponentiate: bool = False,
    ) -> Table:
        """A row for each group and coefficient. See `Model.coefficients`.

        >>> slope = groups.coefficients().row("tutoring", "hours")["estimate"]
        """
        kind = kind_of_model(self._tables.fitter.specification.family)
        if exponentiate:
            kind.require("ratios")
        if interval is not None:
            kind.require("profile")
            one_of("interval", interval, get_args(CoefficientInterval))
        return self._tables.coefficients(checked_level(level), interval, exponentiate)

    def betas(self, *, level: float = 0.95) -> Table:
        """A row for each group and slope, in that group's own SDs. See `Model.betas`.

        >>> beta = groups.betas().row("tutoring", "hours")["beta"]
        """
        return self._tables.betas(checked_level(level))

    def fit_statistics(self) -> Table:
        """A row for each group.

        >>> groups.fit_statistics()["n"]
        [47, 48, 55]
        """
        return self._tables.statistics()

    def failures(self) -> Table:
        """A row for each group that could not be fitted, with its `n` and the `cause`.

        >>> len(groups.failures())
        0
        """
        return self._tables.failures()

    def standardize(
        self, method: Method | None = None, *, interval: BetaInterval | None = None
    ) -> Groups:
        """The same fits, each in its own group's SDs. See `Model.standardize`.

        >>> betas = groups.standardize().coefficients()
        """
        one_of("standardising method", method or "variables", get_args(Method))
        one_of("interval", interval or "robust", get_args(BetaInterval))
        units = partial(standardize, method=method, interval=interval, lenient=True)
        return Groups(replace(self._tables, units=units))

    def center(self) -> Groups:
        """The same fits, with numeric predictors measured from their own group's means.

        >>> centred = groups.center().coefficients()
        """
        return Groups(replace(self._tables, units=mean_centred))


def lm_by(
    formula: str,
    data: object,
    by: str,
    family: Family = "gaussian",
    *,
    event: object = None,
    firth: bool = False,
    **options: Unpack[Options],
) -> Groups:
    """Fit the same model in each group of the column `by`, with the keywords of `glm`.

    Levels, `scale()` and `poly()` are learned from all the groups together, so that a coefficient
    means the same in each. A group that cannot be fitted has nulls, and `failures()` says why.

    >>> list(sw.lm_by("score ~ hours", "study.csv", "group"))
    ['control', 'tutoring', 'workshop']
    """
    wanted, source = opened(formula, data, family, event, firth, options)
    if not isinstance(by, str):
        raise SlopewiseError("by= takes the name of one column of the data.")
    wrapped = re.fullmatch(r"factor\(`?(.+?)`?\)", by) if by not in source.names else None
    name = wrapped[1] if wrapped else by
    wanted, sample = prepare(wanted, source, name)
    variable = source.variable(name)
    if variable.problem and not wrapped:
        raise SlopewiseError(variable.problem)
    if variable.name in wanted.cluster:
        raise SlopewiseError(
            f"Each group of {quoted(name)} would be a single cluster. Cluster by another column."
        )
    words = vocabulary(sample.layout.design, options, source)
    fitter = GroupFitter.of(wanted, sample, variable, swept(wanted, sample, variable))
    return Groups(GroupTables(fitter, words))
