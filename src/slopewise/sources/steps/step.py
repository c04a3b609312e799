"""What every step supplies. It is a plain value: what it learns and counts is kept elsewhere."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, TypeAlias

from slopewise.core.data import Source, Values, Variable
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.rows import Rows
from slopewise.sources.base import BaseSource
from slopewise.sources.inventory import inventory

HIDDEN = "\0"
"""What starts the name of a column that a step makes for its own use."""
Counts: TypeAlias = Mapping[Any, int]
"""What a step noticed in some rows. The counts of chunks add up."""
Action: TypeAlias = Callable[[Rows, Collection[str]], tuple[Rows, Counts]]
"""Does a step to some rows. Only the columns named need come out of it."""


class Preparation(ABC):
    changes_rows: ClassVar[bool] = False
    """Whether it must be done even if nothing that it makes is wanted."""

    @property
    @abstractmethod
    def record(self) -> dict[str, Any]:
        """The step as JSON could hold it: the name of its call under "step", then the arguments."""

    @property
    @abstractmethod
    def reads(self) -> Sequence[str]: ...

    @property
    def makes(self) -> Sequence[str]:
        return ()

    @property
    def groupings(self) -> Sequence[str]:
        """The columns whose numbers it takes for the names of groups."""
        return ()

    def headers(self, before: Sequence[str]) -> Sequence[str]:
        return before

    def variable(self, name: str, before: Source) -> Variable:
        """One of the columns that it makes."""
        raise NotImplementedError

    @abstractmethod
    def action(self, before: Source) -> Action:
        """It may run in other threads or processes, so it must not hold the source."""

    def review(self, counts: Counts, before: Source) -> None:
        """Raise any error that only all the rows together can show."""
        return


def with_columns(rows: Rows, new: Mapping[str, Values], wanted: Collection[str]) -> Rows:
    """The rows with new columns, which have a value for each of them."""
    chunk = rows.cut(name for name in wanted if name not in new)
    return Rows.throughout(replace(chunk, columns={**chunk.columns, **new}))


def levels_of(source: Source, name: str) -> list[str]:
    """Some of the values of a column, for a message."""
    variable = source.variable(name)
    return list(variable.levels or sorted(inventory(source, [name]).contents[name].counts))


def new_name(name: object, source: BaseSource, freed: Collection[str] = ()) -> str:
    if not isinstance(name, str) or not name.strip() or not name.isprintable():
        raise SlopewiseError(f"A new column needs a name, and {quoted(name)} cannot be one.")
    if name in source.headers and name not in freed:
        raise SlopewiseError(
            f"The name {quoted(name)} is already taken by a column of the data. Choose another."
        )
    return name


def columns_named(names: object, source: BaseSource, what: str) -> tuple[str, ...]:
    """The true names of one or several columns. 'a1:a5' stands for a1, a5 and all between."""
    given = [names] if isinstance(names, str) else names
    listed = list(given) if isinstance(given, Collection) else [given]
    if not all(isinstance(name, str) for name in listed):
        raise SlopewiseError(f"{what} takes the names of columns, as in ['a1', 'a2'].")
    found: dict[str, None] = {}
    for name in listed:
        for header in _run_of(str(name), source):
            if header in found:
                raise SlopewiseError(f"{what} names the column {quoted(header)} twice.")
            found[header] = None
    return tuple(found)


def _run_of(name: str, source: BaseSource) -> Sequence[str]:
    ends = [name] if source.matches(name) or name.count(":") != 1 else name.split(":")
    first, *others = (source.position(end.strip() if ends[1:] else end) for end in ends)
    last = others[0] if others else first
    if last < first:
        raise SlopewiseError(f"In {quoted(name)}, the second column comes before the first.")
    return source.headers[first : last + 1]
