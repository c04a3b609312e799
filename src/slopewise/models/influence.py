"""What each row does to the fit: leverage, studentised residuals and the deletion measures."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.models.fit import Fit
from slopewise.models.leverage import WideLeverage
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.robust.sandwich import FULL_LEVERAGE

MOST_NAMED = 3
"""How many of the most extreme rows are kept by name."""


@frozen
class Size:
    """The little that a pass needs to know of the whole fit."""

    squares: bool
    rank: int
    df: float
    deviance: float
    wide: WideLeverage | None
    scale: float
    quasi: bool

    @classmethod
    def of(cls, fit: Fit) -> Size:
        return cls(
            fit.link.straight,
            fit.basis.rank,
            fit.df_residual,
            fit.deviance,
            WideLeverage.of(fit),
            fit.scale,
            fit.quasi,
        )


def _signed_root(squares: Floats, signs: Floats) -> Floats:
    return np.copysign(np.sqrt(squares), signs)


class Deletion:
    """A slab's measures, by R's definitions. Beyond least squares they are one-step estimates."""

    def __init__(self, size: Size, fitted: FittedSlab) -> None:
        self.size, self.fitted = size, fitted
        self.leverage = size.wide(fitted) if size.wide else fitted.leverage
        self.pinned = self.leverage > FULL_LEVERAGE
        self.leverage[self.pinned] = 1
        self.rest = 1 - self.leverage
        # A row of leverage 1 has no residual, and the model cannot be fitted without it.
        self.rest[self.pinned] = np.nan
        self.pearson = fitted.pearson

    @cached_property
    def _deviance_residual(self) -> Floats:
        if self.size.squares:
            return self.pearson
        return _signed_root(self.fitted.misfit, self.pearson)

    @cached_property
    def _variance_without(self) -> Floats:
        size = self.size
        if size.df <= 1 or not size.deviance:
            return np.full(len(self.rest), np.nan)
        left = size.deviance - self._deviance_residual**2 / self.rest
        left[left < 1e-12 * size.deviance] = 0
        return left / (size.df - 1)

    @cached_property
    def shift(self) -> Floats:
        """Times the root of the leverage, this is DFFITS."""
        return self._deviance_residual / (np.sqrt(self._variance_without) * self.rest)

    @property
    def student(self) -> Floats:
        if self.size.squares:
            return self.shift * np.sqrt(self.rest)
        squares = self._deviance_residual**2 + self.fitted.squared_pull(self.leverage) / self.rest
        return _signed_root(
            squares / (self._variance_without if self.size.quasi else 1), self.pearson
        )

    @property
    def cooks_d(self) -> Floats:
        size = self.size
        pull = self.fitted.squared_pull(self.leverage)
        return pull / self.rest**2 / (size.rank * size.scale or np.nan)

    @property
    def covratio(self) -> Floats:
        size = self.size
        ratio: Floats = (self._variance_without * size.df / size.deviance) ** size.rank / self.rest
        return ratio


@frozen
class Row:
    value: float
    part: str | None
    index: int
    """From 0, in the data or in the file `part` of several."""
    place: str


@frozen
class Largest:
    """The few rows whose values are largest in size, in falling order, once for each case."""

    rows: Sequence[Row] = ()

    @classmethod
    def of(cls, values: Floats, fitted: FittedSlab) -> Largest:
        sizes, rows = np.abs(values), fitted.slab.rows
        sizes[np.isnan(sizes)] = -1
        found: list[Row] = []
        chunk, indices, copies = rows.chunk, rows.positions, fitted.slab.copies
        while len(found) < MOST_NAMED and sizes[best := sizes.argmax()] > 0:
            index, sizes[best] = int(indices[best]), -1
            cases = 1 if copies is None else int(min(copies[best], MOST_NAMED))
            place = "a case in " * (cases > 1) + chunk.place(index)
            found += [
                Row(float(values[best]), chunk.part, int(chunk.serials(index)), place)
            ] * cases
        return cls(found[:MOST_NAMED])

    def merge(self, other: Largest) -> Largest:
        rows = sorted([*self.rows, *other.rows], key=lambda row: -abs(row.value))
        return Largest(rows[:MOST_NAMED])


@frozen
class Extremes:
    student: Largest
    cooks_d: Largest
    leverage: Largest
    pinned: int
    """How many rows have leverage 1."""

    @classmethod
    def of(cls, size: Size, fitted: FittedSlab) -> Extremes:
        deletion = Deletion(size, fitted)
        measures = fitted.slab.as_drawn(deletion.student), deletion.cooks_d, deletion.leverage
        student, cooks_d, leverage = (Largest.of(values, fitted) for values in measures)
        return cls(student, cooks_d, leverage, int(deletion.pinned.sum()))

    def merge(self, other: Extremes) -> Extremes:
        return Extremes(
            self.student.merge(other.student),
            self.cooks_d.merge(other.cooks_d),
            self.leverage.merge(other.leverage),
            self.pinned + other.pinned,
        )
