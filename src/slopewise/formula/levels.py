"""The levels of a factor: finding them, ordering them, and looking rows up in them."""

from __future__ import annotations

import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache, cached_property

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.data import Coded, Variable
from slopewise.core.errors import SlopewiseError, quoted, unknown
from slopewise.core.groups import require_exact
from slopewise.core.limits import DESIGN_COLUMNS

# An English locale sorts these, in this order, before digits and letters.
_PUNCTUATION = "\t _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_UNSEEN = -2


def level_label(value: object) -> str:
    """How R spells a value as a level: 6 and not 6.0, TRUE and not True."""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float | np.floating):
        whole = -(2**53) < value < 2**53 and value == int(value)
        return f"{value:z.0f}" if whole else f"{value:.15g}"
    return str(value)


def date_label(days: float) -> str:
    moment = datetime(1970, 1, 1) + timedelta(seconds=round(days * 86_400))
    return moment.isoformat(" ").removesuffix(" 00:00:00")


@cache
def _letter(character: str) -> str:
    """Punctuation comes first, and accents count for nothing."""
    if character in _PUNCTUATION:
        return chr(_PUNCTUATION.index(character))
    place = min(len(_PUNCTUATION) + ord(character), sys.maxunicode)
    return "" if unicodedata.combining(character) else chr(place)


def english_order(label: str) -> tuple[str, str, str]:
    """A sort key that looks at letters first, then accents, then case."""
    folded = unicodedata.normalize("NFKD", label.casefold())
    letters = "".join(map(_letter, folded))
    return letters, folded, label.swapcase()


def _too_many_levels(name: str) -> SlopewiseError:
    return SlopewiseError(
        f"{quoted(name)} has more than {DESIGN_COLUMNS:,} levels, which is the limit on design "
        "columns. If it is an ID column, absorb it, as in 'y ~ x | id', give it a random term, "
        "as in 'y ~ x + (1 | id)', or use it for cluster= (--cluster)."
    )


def categorised(values: Floats, name: str, dates: bool = False) -> Coded:
    """Numbers as categories."""
    low, high = (values.min(), values.max()) if len(values) else (np.nan, np.nan)
    require_exact(np.array([low, high]) if high - low < np.inf else values, name)
    if (
        high - low < 4 * DESIGN_COLUMNS
        and ((steps := (values - low).astype(np.intp)) + low == values).all()
    ):
        # Whole-number codes are the usual case, and need no sorting.
        present = np.zeros(int(high - low) + 1, bool)
        present[steps] = True
        numbers = np.flatnonzero(present) + low
        codes = steps if present.all() else (np.cumsum(present) - 1).take(steps)
    else:
        numbers = np.unique(values[np.isfinite(values)])
        codes = np.where(np.isfinite(values), np.searchsorted(numbers, values), -1)
    if len(numbers) > DESIGN_COLUMNS:
        raise _too_many_levels(name)
    return Coded(codes, tuple(map(date_label if dates else level_label, numbers.tolist())), numbers)


class Levels:
    """The levels of a factor in some rows, each with its count and the number behind it, if any."""

    def __init__(self, name: str, seen: Mapping[str, tuple[int, float | None]]) -> None:
        self.name, self._seen = name, seen
        self.labels = tuple(seen)
        self.counts = tuple(count for count, _ in seen.values())
        self._last: tuple[tuple[str, ...], Ints] = (), np.array([-1])

    @classmethod
    def of(cls, values: Coded, name: str, copies: Floats | None) -> Levels:
        known = values.codes >= 0
        counts = np.bincount(values.codes[known], None if copies is None else copies[known])
        numbers = values.numbers
        return cls(name, {})._adding(
            (values.levels[i], (int(counts[i]), None if numbers is None else float(numbers[i])))
            for i in np.flatnonzero(counts).tolist()
        )

    def merge(self, other: Levels) -> Levels:
        return self._adding(other._seen.items())

    def _adding(self, more: Iterable[tuple[str, tuple[int, float | None]]]) -> Levels:
        seen = dict(self._seen)
        for label, (count, number) in more:
            seen[label] = count + seen.get(label, (0, None))[0], number
        if len(seen) > DESIGN_COLUMNS:
            raise _too_many_levels(self.name)
        return Levels(self.name, seen)

    def ordered(self, declared: Sequence[str] | None) -> Levels:
        seen = self._seen
        if declared:
            labels = [label for label in declared if label in seen]
        elif all(number is not None for _, number in seen.values()):
            labels = sorted(seen, key=lambda label: (seen[label][1] or 0, label))
        else:
            labels = sorted(seen, key=english_order)
        return Levels(self.name, {label: seen[label] for label in labels})

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {label: position for position, label in enumerate(self.labels)}

    def __len__(self) -> int:
        return len(self.labels)

    def number(self, position: int) -> float | None:
        """The number behind a level, if there is one."""
        return self._seen[self.labels[position]][1]

    def find(self, value: object) -> int:
        """The position of a level, given by its label or by the number behind it."""
        label = level_label(value)
        if label in self._positions:
            return self._positions[label]
        for position, (name, (_, number)) in enumerate(self._seen.items()):
            if number is not None and (level_label(number) == label or name == label.upper()):
                return position
        raise unknown("level", label, self.labels, f"of {quoted(self.name)} in the rows fitted")

    def starting_with(self, value: object) -> Levels:
        first = self.labels[self.find(value)]
        return Levels(self.name, {first: self._seen[first], **self._seen})

    @cached_property
    def _first_of_run(self) -> float | None:
        """The first level's number, if each later one is 1 more, as ratings and dummies are."""
        first = self.number(0) if self.labels else None
        run = first is not None and all(self.number(i) == first + i for i in range(len(self)))
        return first if run else None

    def steps(self, values: Floats) -> Floats | None:
        """Each number's position among these levels, where a subtraction gives it."""
        if self._first_of_run is None or not len(values):
            return None
        steps = values - self._first_of_run
        inside = steps.min() >= 0 and steps.max() < len(self)
        return steps if inside and (np.rint(steps) == steps).all() else None

    def codes(self, values: Coded) -> Ints:
        """Each row's position among these levels, or -1 where it is missing."""
        labels, lookup = self._last
        # Slabs of one column usually share their tuple of levels.
        if labels is not values.levels:
            lookup = np.array([*(self._positions.get(v, _UNSEEN) for v in values.levels), -1])
            self._last = values.levels, lookup
        codes = lookup.take(values.codes)
        if len(codes) and codes.min() == _UNSEEN:
            label = values.levels[values.codes[codes.argmin()]]
            raise unknown("level", label, self.labels, f"of {quoted(self.name)} in the rows fitted")
        return codes


def as_number(text: str, variable: Variable) -> float:
    labelled = {label: code for code, label in variable.value_labels.items()}
    # NumPy would take a bare number for a year.
    if variable.kind == "date" and text.lstrip("+-").isdecimal():
        raise other_kind(variable, text)
    try:
        if variable.kind == "date":
            return float(np.datetime64(text, "s").astype(float) / 86_400)
        return labelled[text] if text in labelled else float(text)
    except ValueError:
        raise other_kind(variable, text) from None


def other_kind(variable: Variable, text: str) -> SlopewiseError:
    wanted = "dates, such as 2024-01-31" if variable.kind == "date" else "numbers"
    return SlopewiseError(
        f"{quoted(variable.name)} was fitted as a {variable.kind}, but the new data hold "
        f"{quoted(text)}. Give {wanted}."
    )
