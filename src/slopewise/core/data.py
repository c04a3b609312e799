"""What a source of rows promises to the layers that fit them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.errors import visible
from slopewise.core.frozen import frozen

Key = TypeVar("Key")
Summary = TypeVar("Summary")
Merge: TypeAlias = Callable[[Summary, Summary], Summary]
LOGICAL = ("FALSE", "TRUE")


@frozen
class Coded:
    """Categories as positions in `levels`, with -1 for missing.

    Levels may be unused, in any order, and differ from one chunk to the next.
    """

    codes: Ints
    levels: tuple[str, ...]
    numbers: Floats | None = None
    """The number behind each level, if any: 0 and 1 for a logical, or a labelled column's codes."""

    @classmethod
    def logical(cls, codes: Ints) -> Coded:
        """From 0 for false, 1 for true and -1 for missing."""
        return cls(codes, LOGICAL, np.array([0.0, 1.0]))


Values: TypeAlias = Floats | Coded
"""One column of a chunk. Numbers are float64, possibly read-only, with NaN for missing."""


@frozen
class Variable:
    """One column of a source, judged from all of its rows."""

    name: str
    kind: Literal["number", "date", "logical", "text", "labelled"]
    """A number or date (in days since 1970) arrives as floats, and the others as `Coded`.

    A logical has the levels FALSE and TRUE. A labelled column is numeric in its file, with a word
    label on every observed value.
    """
    label: str | None = None
    levels: tuple[str, ...] | None = None
    """The declared order of the levels, if there is one."""
    value_labels: Mapping[float, str] = field(default_factory=dict)
    problem: str | None = None
    """The error to raise if the column is used other than inside `factor()`."""
    coded: bool = False
    """Whether its numbers would be poor names for groups, as when 1.1 and 1.10 both occur."""
    unordered: bool = False
    """Whether its file or frame says that the order of its levels means nothing."""
    spelt: bool = False
    """Whether its numbers arrive as `Coded`, with a level for each spelling."""

    def code_of(self, label: str) -> float | None:
        """The number that a label stands for. Codes that share a label have theirs in brackets."""
        if self.kind == "logical" and label in LOGICAL:
            return float(LOGICAL.index(label))
        labels = self.value_labels.items()
        codes = [code for code, own in labels if label in (own, f"{own} ({code:.15g})")]
        return codes[0] if len(codes) == 1 else None


@frozen
class Lineage:
    """Which of the user's rows a chunk holds, once steps have dropped or repeated some."""

    span: int
    """How many of the user's rows the chunk came from."""
    kept: Ints
    """Each row's place, if none had been dropped and each stood once for each of the `copies`."""
    copies: tuple[str, ...] = ("",)
    """What tells apart the rows that one of the user's has become."""


@frozen
class Chunk:
    """Consecutive rows of some columns."""

    columns: Mapping[str, Values]
    size: int
    start: int = 0
    """How many of the user's rows of `part` come before this chunk."""
    part: str | None = None
    """The file or partition that holds the rows, where a source has several."""
    lineage: Lineage | None = None

    @property
    def span(self) -> int:
        """How many of the user's rows it came from."""
        return self.lineage.span if self.lineage else self.size

    @property
    def copies(self) -> tuple[str, ...]:
        return self.lineage.copies if self.lineage else ("",)

    def serials(self, index: Any) -> Any:
        """Numbers that tell rows apart within `part`, however the data are cut into chunks."""
        return self.start * len(self.copies) + (self.lineage.kept[index] if self.lineage else index)

    def origins(self, index: Any) -> Any:
        """The user's rows that these came from, counting from 0 within `part`."""
        return self.serials(index) // len(self.copies)

    def find(self, part: str | None, serial: int) -> int | None:
        """The index of a row, if it is in this chunk."""
        index = serial - self.start * len(self.copies)
        if self.lineage:
            index = int(self.lineage.kept.searchsorted(index))
        here = part == self.part and 0 <= index < self.size and self.serials(index) == serial
        return index if here else None

    def place(self, index: int) -> str:
        """Where a row of this chunk stands in the user's data, for messages."""
        row, copy = divmod(int(self.serials(index)), len(self.copies))
        which = f" [{visible(self.copies[copy])}]" if self.copies[copy] else ""
        return f"row {row + 1}{which}" + (f" of {self.part}" if self.part else "")


class Source(Protocol):
    """A table that can be read any number of times, always in the same order."""

    origin: str | None
    """The path as the user gave it, if the rows come from files."""
    files: tuple[Path, ...]
    """The input files, folders and patterns, so that no output replaces or joins the data."""
    read_options: Mapping[str, object]
    """The keywords given to `read`, so that a report can print the call."""
    weight: str | None
    """The column that the file itself has switched on as its weight."""
    remote: bool = False
    """Whether the rows are on other machines, from which a fit brings back only summaries."""
    held: bool = False
    """Whether they are in memory, so that a further pass costs no reading."""

    @property
    def parted(self) -> bool:
        """Whether the rows may come in several parts, each of which counts its own."""
        return False

    @property
    def names(self) -> Sequence[str]:
        """The columns that `.` in a formula stands for: all but row names."""

    @property
    def omissions(self) -> Sequence[str]:
        """Sentences on the rows and cells that were left out or filled in. Ask after a pass."""

    def expect(self, names: Iterable[str]) -> None:
        """Say which columns are about to be looked up, so that a large file types only those.

        This is only a hint: without it, the first look-up types every column.
        """

    def with_codes(self, names: Sequence[str], always: bool = False) -> Source:
        """The same rows, for a model that uses these columns to name groups.

        Numbers that were written as text are then `spelt`: `always`, or if they are `coded`.
        """

    def variable(self, name: str) -> Variable:
        """Find a column, or raise an error that suggests one. Its true name is in the result."""

    def fold(
        self, names: Sequence[str], summarise: Callable[[Chunk], Summary], merge: Merge[Summary]
    ) -> Summary:
        """Summarise each chunk of the named columns, and merge earlier with later.

        There is always at least one chunk, which may be empty. Both functions may run in other
        threads or processes, so they must be pure and must not hold the source.
        """


def merge_each(earlier: Mapping[Key, Any], later: Mapping[Key, Any]) -> dict[Key, Any]:
    """Merge several summaries of the same rows, each with its own `merge`."""
    return {key: summary.merge(later[key]) for key, summary in earlier.items()}
