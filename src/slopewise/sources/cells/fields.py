"""One column of a table in memory, whatever library it came from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import LOGICAL, Coded, Values, Variable
from slopewise.core.frozen import frozen

ALL = slice(None)


@frozen
class Field:
    """A variable and a way to get a run of its rows, which converts no more than that run."""

    variable: Variable
    rows: Callable[[slice], Values]
    single: bool = False
    """Whether its numbers were stored as float32."""
    witness: tuple[slice, bytes] | None = None
    """If the rows are still the user's own, a run of them as it first stood."""

    @classmethod
    def holding(cls, variable: Variable, values: Values) -> Field:
        if isinstance(values, Coded):
            codes, levels, numbers = values.codes, values.levels, values.numbers
            return cls(variable, lambda run: Coded(codes[run].astype(np.intp), levels, numbers))
        return cls(variable, values.__getitem__)

    @classmethod
    def of_numbers(cls, name: str, values: Floats) -> Field:
        return cls.holding(Variable(name, "number"), values)

    def __reduce__(self) -> tuple[object, ...]:
        return Field.holding, (self.variable, self.rows(ALL))

    def snapshot(self) -> Field:
        """A copy that later changes to the user's data cannot reach."""
        values = self.rows(ALL)
        if not isinstance(values, Coded):
            values = values.copy()
            values.flags.writeable = False
        return Field.holding(self.variable, values)

    def watched(self, run: slice) -> Field:
        return Field(self.variable, self.rows, self.single, (run, self._bytes(run)))

    @property
    def changed(self) -> bool:
        return self.witness is not None and self._bytes(self.witness[0]) != self.witness[1]

    def _bytes(self, run: slice) -> bytes:
        values = self.rows(run)
        return (values.codes if isinstance(values, Coded) else values).tobytes()


Raw: TypeAlias = Field | Coded
"""A column whose type its source declares, or text that has yet to be judged."""


def seconds_variable(name: str) -> Variable:
    """A duration, or a time of day counted from midnight. The label gives sentences the unit."""
    return Variable(name, "number", label=f"{name} in seconds")


def by_alphabet(variable: Variable) -> bool:
    """Whether a factor's order is only the one that pandas and R give to words by default."""
    levels = list(variable.levels or ())
    worded = not all(level.lstrip("-").replace(".", "", 1).isdecimal() for level in levels)
    return (
        variable.unordered and worded and levels in (sorted(levels), sorted(levels, key=str.lower))
    )


def spelling(value: object) -> str:
    """A value as the name of a level, in R's way."""
    if isinstance(value, bool | np.bool_):
        return LOGICAL[bool(value)]
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else str(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def encode(cells: Sequence[str | None]) -> Coded:
    """Text as codes into its distinct values."""
    levels = tuple(cell for cell in dict.fromkeys(cells) if cell is not None)
    positions = {None: -1} | {level: code for code, level in enumerate(levels)}
    return Coded(np.fromiter(map(positions.__getitem__, cells), np.int32, len(cells)), levels)


def recode(cells: Coded, names: list[str | None]) -> Coded:
    """Rename each level. Levels with one name merge, and those with none become missing."""
    if tuple(names) == cells.levels:
        return cells
    renamed = encode([*names, None])
    return Coded(renamed.codes[cells.codes], renamed.levels)
