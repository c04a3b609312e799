"""The step that replaces some values of a column."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from slopewise.core.data import Chunk, Coded, Source, Values, Variable
from slopewise.core.errors import SlopewiseError, listed, nearest, quoted, unknown
from slopewise.core.frozen import frozen
from slopewise.core.rows import Rows, as_floats
from slopewise.sources.cells.conventions import Conventions
from slopewise.sources.cells.fields import ALL, by_alphabet, encode, spelling
from slopewise.sources.cells.forms import tidy
from slopewise.sources.cells.judging import Conversion, judge
from slopewise.sources.cells.survey import Survey, survey
from slopewise.sources.steps.step import Action, Counts, Preparation, levels_of, with_columns

_Plain: TypeAlias = str | float | None
"""A word, a number, or missing."""


@frozen
class Recoding(Preparation):
    """Numbers become words, or words numbers, only if none of the old values is left over."""

    column: str
    pairs: tuple[tuple[_Plain, _Plain], ...]
    conventions: Conventions

    @classmethod
    def of(cls, column: str, mapping: Any, conventions: Conventions) -> Recoding:
        given = mapping.items() if isinstance(mapping, Mapping) else mapping
        entries = list(given) if isinstance(given, Iterable) else []
        if not entries or not all(isinstance(e, list | tuple) and len(e) == 2 for e in entries):
            raise SlopewiseError(
                "recode takes each old value with its new one, as in {1: 'male', 2: 'female'}."
            )
        pairs = tuple(
            (_plain(old), _plain(new))
            for olds, new in entries
            for old in (olds if isinstance(olds, tuple | range) else [olds])
        )
        return cls(column, pairs, replace(conventions, typed=False))

    @property
    def record(self) -> dict[str, Any]:
        """Pairs, since JSON would turn the keys of a dict into text."""
        return {"step": "recode", "column": self.column, "mapping": [*map(list, self.pairs)]}

    @property
    def reads(self) -> Sequence[str]:
        return (self.column,)

    makes = reads

    @property
    def gives(self) -> type | None:
        """What the new values are, unless they are all missing."""
        given = [new for _, new in self.pairs if new is not None]
        return None if not given else str if any(isinstance(n, str) for n in given) else float

    def variable(self, name: str, before: Source) -> Variable:
        old = replace(before.variable(name), coded=False, spelt=False)
        lookup = _Lookup(self, old)
        if old.kind == "text" and old.problem:
            return replace(self._judged(old, before).variable, label=old.label, coded=False)
        if self.gives is float:
            # A label stays only with a code that neither loses nor gains rows.
            touched = {_number(value, old) for pair in self.pairs for value in pair}
            labels = {c: label for c, label in old.value_labels.items() if c not in touched}
            return Variable(name, "number", old.label, value_labels=labels)
        if self.gives is None:
            return replace(old, levels=self._order(lookup)) if old.kind == "text" else old
        # New words would make an order that came from the alphabet look like a chosen one.
        order = None if by_alphabet(old) else self._order(lookup)
        return Variable(name, "text", old.label, order)

    def _order(self, lookup: _Lookup) -> tuple[str, ...] | None:
        """New levels keep the order of the values that they replace, if those had one."""
        old = lookup.old
        if old.kind == "number":
            own = {_number(key, old): new for key, new in self.pairs if key is not None}
            own = dict(old.value_labels.items()) | own
            words = [own[number] for number in sorted(own, key=lambda number: number or 0)]
        elif old.levels:
            places = [lookup.place(level, _number(level, old)) for level in old.levels]
            pairs = zip(old.levels, places, strict=True)
            words = [level if place is None else self.pairs[place][1] for level, place in pairs]
        else:
            return None
        words += [new for _, new in self.pairs]
        return tuple({spelling(word): None for word in words if word is not None})

    def _judged(self, old: Variable, before: Source) -> Conversion:
        """A doubtful column is judged anew, since recoding is how its doubts are settled."""
        lookup, conventions = _Lookup(self, old), self.conventions

        def surveyed(chunk: Chunk) -> Survey:
            cells = lookup.words(Rows.throughout(chunk))
            # Messages count the user's rows, some of which may have been dropped.
            codes = np.full(chunk.span, -1)
            codes[chunk.origins(np.arange(chunk.size)) - chunk.start] = cells.codes
            spread = cells if chunk.size > chunk.span else replace(cells, codes=codes)
            return survey(spread, conventions, chunk.start, chunk.part)

        return judge(old.name, before.fold([old.name], surveyed, Survey.merge), conventions)

    def action(self, before: Source) -> Action:
        old = before.variable(self.column)
        doubtful = old.kind == "text" and old.problem
        conversion = self._judged(old, before) if doubtful else None
        return partial(self._recoded, _Lookup(self, old), conversion)

    def _recoded(
        self, lookup: _Lookup, conversion: Conversion | None, rows: Rows, wanted: Collection[str]
    ) -> tuple[Rows, Counts]:
        values: Values
        if conversion:
            values = conversion.column(lookup.words(rows)).rows(ALL)
        elif self.gives is float or (self.gives is None and lookup.old.kind == "number"):
            values = lookup.numbers(rows)
        elif self.gives is None:
            values = lookup.hidden(rows)
        else:
            values = lookup.words(rows)
        return with_columns(rows, {self.column: values}, wanted), lookup.counts(rows)

    def review(self, counts: Counts, before: Source) -> None:
        """A value that matches nothing is a slip if nothing matches, or a word is left over."""
        unused = [old for i, (old, _) in enumerate(self.pairs) if old is not None and not counts[i]]
        where = f"in the column {quoted(self.column)} to recode"
        if before.variable(self.column).kind != "number":
            if unused and counts["left"]:
                levels = levels_of(before, self.column)
                if self.gives or any(nearest(spelling(old), levels) for old in unused):
                    raise unknown("value", spelling(unused[0]), levels, where)
        elif self.gives and len(unused) == len(self.pairs):
            raise SlopewiseError(f"None of the values {listed(map(spelling, unused))} is {where}.")

    def idle(self, counts: Counts) -> bool:
        return not any(counts[i] for i in range(len(self.pairs)))


class _Lookup:
    """Finds the pair for a value: by its word, or by the number behind it."""

    def __init__(self, step: Recoding, old: Variable) -> None:
        if old.kind == "date":
            raise SlopewiseError(
                f"{quoted(old.name)} holds dates, which cannot be recoded. Compare them in "
                'derive() (--derive), as in day >= "2024-01-31".'
            )
        self.old, self._pairs = old, step.pairs
        self._places: dict[_Plain, int] = {}
        for place, (key, _) in enumerate(step.pairs):
            number = None if key is None else _number(key, old)
            if key is not None and number is None and old.kind == "number":
                raise SlopewiseError(
                    f"{quoted(old.name)} holds numbers, so it has no value {quoted(key)} to recode."
                )
            # Among words, '01' and '1' are two values.
            worded = isinstance(key, str) and old.kind == "text"
            forms: list[_Plain] = [None if key is None else spelling(key)]
            for form in forms + [number] * (number is not None and not worded):
                if self._places.setdefault(form, place) != place:
                    raise SlopewiseError(f"The value {quoted(key)} is given two recodings.")
        # No word can stay among numbers, so one that is not mentioned may match in another case.
        words = [key for key in self._places if isinstance(key, str) and step.gives is float]
        forms_of = Counter(word.casefold() for word in words)
        self._any_case = {
            w.casefold(): self._places[w] for w in words if forms_of[w.casefold()] < 2
        }

    def place(self, level: str, number: float | None) -> int | None:
        loosely = self._any_case.get(tidy(level).casefold())
        by_number = loosely if number is None else self._places.get(number, loosely)
        return self._places.get(level, self._places.get(tidy(level), by_number))

    def _places_of(self, values: Coded) -> list[int | None]:
        """The pair for each level, and last for missing."""
        numbers = [None] * len(values.levels) if values.numbers is None else values.numbers.tolist()
        return [*map(self.place, values.levels, numbers), self._places.get(None)]

    def _matches(self, numbers: Any) -> Iterable[tuple[int, Any]]:
        for key, place in self._places.items():
            if not isinstance(key, str):
                yield place, np.isnan(numbers) if key is None else numbers == key

    def counts(self, rows: Rows) -> Counts:
        """Whether each pair, and none, applies to a value. Rows dropped by a filter count too."""
        values = rows.chunk.columns[self.old.name]
        counts: dict[Any, int] = dict.fromkeys([*range(len(self._pairs)), "left"], 0)
        if self.old.kind == "number":
            return counts | {i: int(hits.any()) for i, hits in self._matches(as_floats(values))}
        assert isinstance(values, Coded)
        *places, missing = self._places_of(values)
        places += [missing] if missing is not None and (values.codes < 0).any() else []
        labelled = (self.place(label, code) for code, label in self.old.value_labels.items())
        counts |= {place: 1 for place in labelled if place is not None}
        return counts | {"left" if place is None else place: 1 for place in places}

    def hidden(self, rows: Rows) -> Coded:
        values = rows.column(self.old.name)
        assert isinstance(values, Coded)
        codes = [
            -1 if p is not None else code for code, p in enumerate(self._places_of(values)[:-1])
        ]
        return replace(values, codes=np.array([*codes, -1]).take(values.codes))

    def numbers(self, rows: Rows) -> Values:
        values = rows.column(self.old.name)
        new = [math.nan if each is None else float(each) for _, each in self._pairs]
        if self.old.kind == "number":
            result = (numbers := as_floats(values)).copy()
            for place, hits in self._matches(numbers):
                np.putmask(result, hits, new[place])
            return result
        assert isinstance(values, Coded)
        places = self._places_of(values)
        # Codes that are not mentioned stay, but someone who lists words may not know their codes.
        by_code = all(k is None or _as_number(k) is not None for k, _ in self._pairs)
        own = values.numbers if by_code and values.numbers is not None else None
        if own is None:
            self._require_all(values, [place is None for place in places[:-1]], rows, "numbers")
        kept = [*(np.full(len(values.levels), np.nan) if own is None else own), np.nan]
        table = [kept[i] if place is None else new[place] for i, place in enumerate(places)]
        return np.array(table).take(values.codes)

    def words(self, rows: Rows) -> Coded:
        values, labels = rows.column(self.old.name), self.old.value_labels
        if self.old.kind == "number":
            known = ~np.isnan(numbers := as_floats(values))
            distinct = np.unique(numbers[known])
            levels = tuple(labels.get(number) or spelling(number) for number in distinct.tolist())
            values = Coded(np.where(known, distinct.searchsorted(numbers), -1), levels, distinct)
            pairs = zip(self._places_of(values), distinct.tolist(), strict=False)
            self._require_all(
                values, [p is None and n not in labels for p, n in pairs], rows, "words"
            )
        assert isinstance(values, Coded)
        names = [
            level if place is None else self._pairs[place][1]
            for level, place in zip([*values.levels, None], self._places_of(values), strict=True)
        ]
        renamed = encode([None if name is None else spelling(name) for name in names])
        return Coded(renamed.codes.astype(np.intp).take(values.codes), renamed.levels)

    def _require_all(self, values: Coded, left: Sequence[bool], rows: Rows, what: str) -> None:
        if any(left) and (wrong := np.array([*left, False]).take(values.codes)).any():
            level = values.levels[values.codes[row := int(wrong.argmax())]]
            keys = [
                key for key, _ in self._pairs if isinstance(key, str) and key not in values.levels
            ]
            near = nearest(level, keys)
            raise SlopewiseError(
                f"The column {quoted(self.old.name)} is being recoded into {what}, but "
                f"{rows.place(row)} holds {quoted(level)}, which is given no new value. "
                + (f"Is {quoted(near)} meant for it? " if near else "")
                + "Give it one, or make it missing with None (NA in the command)."
            )


def _plain(value: object) -> _Plain:
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, str | int):
        return value
    if not isinstance(value, Real):
        raise SlopewiseError(
            f"recode takes words, numbers and None for missing, and not {quoted(repr(value))}."
        )
    return None if math.isnan(value) else float(value)


def _as_number(value: str | float) -> float | None:
    try:
        return float(value)
    except ValueError:
        return None


def _number(value: _Plain, variable: Variable) -> float | None:
    """The number that a value is, or that it labels. The command gives all old values as text."""
    if value is None:
        return None
    code = variable.code_of(value) if isinstance(value, str) else None
    return _as_number(value) if code is None else code
