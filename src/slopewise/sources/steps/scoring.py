"""The step that scores a scale from its items."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any, cast, get_args

import numpy as np

from slopewise.core.arrays import Flags, Floats, set_bits
from slopewise.core.choices import ScoreMethod
from slopewise.core.data import Coded, Source, Variable
from slopewise.core.errors import SlopewiseError, listed, nearest, one_of, quoted, unknown
from slopewise.core.frozen import frozen
from slopewise.core.rows import Rows, as_floats
from slopewise.sources.base import BaseSource
from slopewise.sources.cells.fields import spelling
from slopewise.sources.cells.forms import tidy
from slopewise.sources.cells.missing_codes import MISSING_LABEL, USUAL_CODES
from slopewise.sources.steps.step import (
    HIDDEN,
    Action,
    Counts,
    Preparation,
    columns_named,
    new_name,
)

_OR_MISSING = "or make it missing first, with recode() (--recode) or na= (--na)"
_LIST_LEVELS = (
    "from lowest to highest, as in levels=['Never', 'Sometimes', 'Often'] or "
    "--levels Never,Sometimes,Often."
)
_RATINGS = (-7, 20)
"""Beside answers that all lie in this range, a value such as 99 is no answer."""


@frozen
class Scoring(Preparation):
    name: str
    items: tuple[str, ...]
    reverse: tuple[str, ...]
    limits: tuple[float, float] | None
    levels: tuple[str, ...] | None
    min_items: int
    method: str

    @classmethod
    def of(
        cls,
        source: BaseSource,
        name: str,
        items: object,
        reverse: object,
        limits: object,
        levels: object,
        min_items: object,
        method: str,
    ) -> Scoring:
        columns = columns_named(items, source, "A scale")
        if not columns:
            raise SlopewiseError(f"The scale {quoted(name)} needs some items.")
        turned = columns_named(() if reverse is None else reverse, source, "reverse")
        for stranger in (item for item in turned if item not in columns):
            raise unknown("item", stranger, columns, f"of {quoted(name)} to reverse")
        answers = _answers(levels)
        ends = _ends(limits, answers)
        if turned and not ends:
            raise SlopewiseError(
                "Reversing an item needs the lowest and highest answers that were possible, which "
                "the data may not show. Give them, as in limits=(1, 5) or --limits 1,5."
            )
        fewest = -(-4 * len(columns) // 5) if min_items is None else min_items
        if not isinstance(fewest, Integral) or int(fewest) not in range(1, len(columns) + 1):
            raise SlopewiseError(
                f"min_items must be a whole number from 1 to {len(columns)}, the number of items, "
                f"and not {quoted(min_items)}."
            )
        method = one_of("way of scoring", method, get_args(ScoreMethod))
        return cls(new_name(name, source), columns, turned, ends, answers, int(fewest), method)

    @property
    def record(self) -> dict[str, Any]:
        ends = self.limits and [int(end) if end.is_integer() else end for end in self.limits]
        return {
            "step": "score",
            "name": self.name,
            "items": list(self.items),
            "reverse": list(self.reverse),
            "limits": ends,
            "levels": self.levels and list(self.levels),
            "min_items": self.min_items,
            "method": self.method,
        }

    @property
    def reads(self) -> Sequence[str]:
        return self.items

    @property
    def keyed(self) -> Sequence[str]:
        """Hidden columns, of the items as they were scored, which no later step can change."""
        return [HIDDEN.join(["", self.name, item]) for item in self.items]

    @property
    def makes(self) -> Sequence[str]:
        return (self.name, *self.keyed)

    def headers(self, before: Sequence[str]) -> Sequence[str]:
        return [*before, self.name]

    def variable(self, name: str, before: Source) -> Variable:
        return Variable(name, "number")

    def action(self, before: Source) -> Action:
        variables = {item: before.variable(item) for item in self.items}
        for variable in variables.values():
            if variable.kind == "date":
                raise SlopewiseError(f"The item {quoted(variable.name)} holds dates, not answers.")
            if variable.problem and not self.levels:
                raise SlopewiseError(
                    f"{variable.problem} If the answers are words, list them {_LIST_LEVELS}"
                )
        return partial(self._scored, variables)

    def _scored(
        self, variables: Mapping[str, Variable], rows: Rows, wanted: Collection[str]
    ) -> tuple[Rows, Counts]:
        """Rows that a filter has dropped are scored too: that is quicker than cutting each item."""
        answers = [self._numbers(variables[item], rows) for item in self.items]
        new = {
            hidden: self._keyed(item, values)
            for hidden, item, values in zip(self.keyed, self.items, answers, strict=True)
            if hidden in wanted
        }
        if self.name in wanted:
            new[self.name] = self._score(answers)
        unchecked = () if self.limits else zip(variables.values(), answers, strict=True)
        strays = {key: 1 for pair in unchecked for key in _strays(*pair, rows)}
        chunk = replace(rows.chunk, columns={**rows.chunk.columns, **new})
        return replace(rows, chunk=chunk), strays

    def review(self, counts: Counts, before: Source) -> None:
        """With no limits, a code for missing would vanish into the score, unseen by any check."""
        for item, code in (key for key in counts if isinstance(key, tuple) and key[1] is not None):
            label = before.variable(item).value_labels.get(code, "")
            if MISSING_LABEL.search(label) or (item, None) not in counts:
                raise SlopewiseError(
                    f"The item {quoted(item)} holds {_labelled(code, label)}, which looks like a "
                    "code for a missing answer. If it is a real answer, give the scale's limits= "
                    "(--limits). If not, make it missing first, with recode() (--recode) or na= "
                    "(--na)."
                )

    def _keyed(self, item: str, values: Floats) -> Floats:
        return sum(self.limits) - values if self.limits and item in self.reverse else values

    def _score(self, answers: Sequence[Floats]) -> Floats:
        items = len(self.items)
        total = np.full(len(answers[0]), sum(self.limits or (), 0.0) * len(self.reverse))
        for item, values in zip(self.items, answers, strict=True):
            (np.subtract if item in self.reverse else np.add)(total, values, out=total)
        if self.method == "mean":
            total /= items
        # Most rows are complete, so only the others pay for having their answers counted.
        if self.min_items < items:
            gaps = set_bits(np.packbits(np.isnan(total), bitorder="little"))
            pairs = zip(self.items, answers, strict=True)
            few = np.array([self._keyed(item, values.take(gaps)) for item, values in pairs])
            counts = items - np.isnan(few).sum(axis=0, dtype=np.int32)
            # These two skip NaN, several times as quickly as a choice for each value.
            sums = np.fmax(few, 0).sum(axis=0) + np.fmin(few, 0, out=few).sum(axis=0)
            sums *= 1 if self.method == "mean" else items
            total[gaps] = sums / np.where(counts >= self.min_items, counts, np.nan)
        return total

    def _numbers(self, variable: Variable, rows: Rows) -> Floats:
        """An item's answers in the whole chunk. Only those in `rows` have to be valid."""
        item, values = variable.name, rows.chunk.columns[variable.name]
        if self.levels:
            return self._ranks(variable, rows)
        if isinstance(values, Coded) and values.numbers is None:
            if (row := _first(values.codes >= 0, rows)) is None:
                return np.full(rows.chunk.size, np.nan)
            raise SlopewiseError(
                f"The item {quoted(item)} holds words: {rows.chunk.place(row)} has "
                f"{quoted(values.levels[values.codes[row]])}. List the answers {_LIST_LEVELS}"
            )
        numbers = as_floats(values)
        if self.limits and len(numbers):
            low, high = self.limits
            outside = np.fmin.reduce(numbers) < low or np.fmax.reduce(numbers) > high
            if outside and (row := _first((numbers < low) | (numbers > high), rows)) is not None:
                label = variable.value_labels.get(float(numbers[row]))
                raise SlopewiseError(
                    f"The item {quoted(item)} holds {_labelled(float(numbers[row]), label)} in "
                    f"{rows.chunk.place(row)}, outside the limits of {quoted(self.name)}, {low:g} "
                    f"to {high:g}. Correct the limits or the value, {_OR_MISSING}."
                )
        return numbers

    def _ranks(self, variable: Variable, rows: Rows) -> Floats:
        assert self.levels is not None
        assert self.limits is not None
        values = rows.chunk.columns[variable.name]
        if not isinstance(values, Coded):
            numbers, codes = np.unique(values, return_inverse=True)
            words = (variable.value_labels.get(n) or spelling(n) for n in numbers.tolist())
            values = Coded(np.where(np.isnan(values), -1, codes), tuple(words))
        ranks = {level.casefold(): self.limits[0] + i for i, level in enumerate(self.levels)}
        found = [ranks.get(tidy(level).casefold(), math.nan) for level in values.levels]
        numbers = np.array([*found, math.nan]).take(values.codes)
        if (row := _first(np.isnan(numbers) & (values.codes >= 0), rows)) is not None:
            answer = values.levels[values.codes[row]]
            near = nearest(answer, self.levels, cutoff=0.8)
            raise SlopewiseError(
                f"The item {quoted(variable.name)} holds {quoted(answer)} in "
                f"{rows.chunk.place(row)}, which is not among the levels of {quoted(self.name)}: "
                f"{listed(self.levels)}. {f'It may be meant for {quoted(near)}. ' if near else ''}"
                f"Correct the levels or the answer, {_OR_MISSING}."
            )
        return numbers


def _labelled(value: float, label: str | None) -> str:
    return spelling(value) + (f" ({quoted(label)})" if label else "")


def _strays(variable: Variable, numbers: Floats, rows: Rows) -> Iterator[tuple[str, float | None]]:
    """The item with each likely code for missing, and with None if it has other far-off values."""
    low, high = _RATINGS
    for code, label in variable.value_labels.items():
        if MISSING_LABEL.search(label) and _first(numbers == code, rows) is not None:
            yield variable.name, code
    if len(numbers) and (np.fmin.reduce(numbers) < low or np.fmax.reduce(numbers) > high):
        own = numbers[rows.index]
        far = own[(own < low) | (own > high)]
        if np.isin(far[:1], USUAL_CODES).all() and np.isin(far, USUAL_CODES).all():
            yield from ((variable.name, code) for code in np.unique(far).tolist())
        else:
            yield variable.name, None


def _first(wrong: Flags, rows: Rows) -> int | None:
    """The place in the chunk of the first of these rows that is wrong."""
    found = rows.where(wrong[rows.index]) if wrong.any() else None
    return int(found.positions[0]) if found and found.size else None


def _answers(levels: object) -> tuple[str, ...] | None:
    if levels is None:
        return None
    ordered = isinstance(levels, Collection) and not isinstance(levels, str | Mapping | Set)
    answers = tuple(tidy(spelling(level)) for level in cast("Any", levels)) if ordered else ()
    if len({answer.casefold() for answer in answers}) < max(len(answers), 2):
        raise SlopewiseError(
            "levels lists two or more different answers, from lowest to highest, as in "
            "['Never', 'Sometimes', 'Often']."
        )
    return answers


def _ends(limits: Any, answers: Sequence[str] | None) -> tuple[float, float] | None:
    if limits is None:
        return (1.0, float(len(answers))) if answers else None
    ends: list[Any] = list(limits) if isinstance(limits, Collection) else []
    numeric = len(ends) == 2 and all(isinstance(end, Real) for end in ends)
    if not (numeric and -math.inf < ends[0] < ends[1] < math.inf):
        raise SlopewiseError(
            "limits are the lowest and then the highest possible answer, as in (1, 5), and not "
            f"{quoted(limits)}."
        )
    if answers and ends[1] - ends[0] + 1 != len(answers):
        raise SlopewiseError(
            f"The {len(answers)} levels cannot be numbered from {ends[0]:g} to {ends[1]:g} in "
            "steps of 1. Leave out the limits, and they count from 1."
        )
    return float(ends[0]), float(ends[1])
