"""Fit the groups one at a time, so that one which fails costs the others nothing."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import field, replace
from operator import add
from typing import Any, Protocol, TypeVar

import numpy as np

from slopewise.core.arrays import Flags, Floats
from slopewise.core.data import Variable
from slopewise.core.errors import SlopewiseError
from slopewise.core.frozen import frozen
from slopewise.formula.design import Design
from slopewise.models.basis import Basis
from slopewise.models.fit import Fit
from slopewise.models.fitting import fit_sample
from slopewise.models.groups.own_levels import with_own_levels
from slopewise.models.groups.roster import Roster
from slopewise.models.groups.samples import each_group, one_group
from slopewise.models.passes.first_pass import first_pass
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.specification import Specification
from slopewise.models.weights import settled

Result = TypeVar("Result")
TOO_FEW = "There are fewer rows than coefficients."


def _fit_group(specification: Specification, sample: Sample) -> Fit:
    """The sample is one group's, with the design of all. Its weights get their own mean."""
    layout = replace(sample.layout, mean_weight=settled(specification, sample.selection)[1])
    return fit_sample(specification, replace(sample, layout=layout))


def coded_columns(design: Design) -> Flags:
    return np.array([bool(column.contrasts) for column in design.columns])


def without_reference(design: Design, kept: Flags, null_space: Floats) -> Flags:
    """The columns that do not mean what their names say, in a group that lacks some level."""
    return np.asarray(null_space[:, coded_columns(design)[~kept]].any(axis=1))


def misnamed(fit: Fit, basis: Basis) -> list[str]:
    """Those columns of one group's model. Any other model has learned its own levels."""
    if not (fit.sample and fit.sample.selection.screen.only and basis.null_space.size):
        return []
    wrong = without_reference(fit.design, basis.kept, basis.null_space)
    return [fit.design.names[j] for j in np.flatnonzero(wrong)]


class Swept(Protocol):
    """All the groups fitted at once, by a kind of model that can do so."""

    @property
    def roster(self) -> Roster: ...

    def coefficients(self, level: float) -> dict[str, Any]: ...

    def statistics(self) -> dict[str, Any]: ...

    def too_small(self) -> Flags: ...

    def gaps(self) -> dict[str, list[Any]]: ...


@frozen(eq=False)
class GroupFitter:
    """Each group is fitted at most once, and its rows are held only while they are needed."""

    specification: Specification
    sample: Sample
    roster: Roster
    swept: Swept | None
    _fits: dict[int, Fit | str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, specification: Specification, sample: Sample, by: Variable, swept: Swept | None
    ) -> GroupFitter:
        if swept is None:
            # An impossible value is a fault of the data, to be named by its row, and not a group's.
            first_pass(sample)
        roster = swept.roster if swept else Roster.counted(sample.selection, by)
        return cls(specification, sample, roster, swept)

    def whole(self, key: int, alone: bool) -> Fit:
        """One group's fit, which can go back to its rows. One `alone` has its own levels."""
        sample = one_group(self.sample, self.roster.by.name, key)
        if alone:
            sample = with_own_levels(self.specification, sample, self.roster.by.name)
        return _fit_group(self.specification, sample)

    def each(self, measure: Callable[[Fit], Result]) -> list[Result | str]:
        """For each group, what is measured of its fit, or else why that cannot be had."""
        found: list[Result | str] = []
        for group, sample in enumerate(each_group(self.sample, self.roster)):
            try:
                fit = self._fitted(group, sample)
                found.append(fit if isinstance(fit, str) else measure(fit))
            except SlopewiseError as error:
                found.append(str(error))
        return found

    def causes(self) -> list[str | None]:
        """Why each group cannot be fitted, if it cannot."""
        if self.swept:
            return [TOO_FEW if small else None for small in self.swept.too_small().tolist()]
        if len(self._fits) < len(self.roster.groups):
            self.each(lambda _: None)
        return [fit if isinstance(fit, str) else None for fit in self._fits.values()]

    def _fitted(self, group: int, sample: Sample) -> Fit | str:
        if group not in self._fits:
            self._fits[group] = self._tried(self.roster.n[group], sample)
        if isinstance(fit := self._fits[group], str) or fit.sample is None:
            return fit
        return replace(fit, sample=replace(fit.sample, selection=sample.selection))

    def _tried(self, n: float, sample: Sample) -> Fit | str:
        if n < len(sample.layout.design.columns) and n < sample.fold(_present, add).sum():
            return TOO_FEW
        try:
            fit = _fit_group(self.specification, sample)
        except SlopewiseError as error:
            return str(error)
        light = replace(fit.rows("its group"), selection=self.sample.selection, slabs=())
        return replace(fit, sample=light)


def _present(slab: Slab) -> Flags:
    return np.asarray(slab.x.any(axis=1))
