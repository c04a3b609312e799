"""What all sources share: where they came from, and how a name finds its column."""

from __future__ import annotations

import unicodedata
from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import field, replace
from pathlib import Path
from typing import Any

from slopewise.core.data import Chunk, Source, Variable
from slopewise.core.errors import SlopewiseError, listed, quoted, unknown
from slopewise.core.frozen import frozen
from slopewise.sources.cells.fields import Field
from slopewise.sources.files.paths import expanded
from slopewise.sources.options import ReadOptions

ROW_NAMES = frozenset({"", "rownames", "row.names", "Unnamed: 0", "__index_level_0__"})


@frozen
class Provenance:
    """Where a table came from, and how it was read."""

    origin: str | None = None
    files: tuple[Path, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    paths: tuple[str, ...] = ()
    """The paths as the user gave them."""
    notes: tuple[str, ...] = ()
    """The choices made in reading it, as sentences for the user."""
    labels: Mapping[str, str] = field(default_factory=dict)
    omissions: tuple[str, ...] = ()
    """What reading left out or filled in, as sentences that every fit repeats."""
    weight: str | None = None

    def noting(self, *notes: str, labels: Mapping[str, str] | None = None) -> Provenance:
        return replace(self, notes=(*self.notes, *notes), labels=labels or self.labels)

    def omitting(self, *omissions: str) -> Provenance:
        return replace(self, omissions=(*self.omissions, *omissions))


NOWHERE = Provenance()


class BaseSource(Source):
    """A `Source` whose columns have headers, which may be blank or repeated."""

    index: Any = None
    """The pandas index of the user's rows, if they came with one."""

    def __init__(self, headers: Sequence[str], provenance: Provenance) -> None:
        self.headers = headers
        self.provenance = provenance
        given = (expanded(path).absolute() for path in provenance.paths)
        self.origin = provenance.origin
        self.files = tuple(dict.fromkeys([*provenance.files, *given]))
        self.read_options, self.weight = provenance.options.given, provenance.weight
        self._positions = {header: position for position, header in enumerate(headers)}

    @property
    def names(self) -> Sequence[str]:
        return [header for header in self.headers if header not in ROW_NAMES]

    @property
    def omissions(self) -> Sequence[str]:
        return self.provenance.omissions

    def expect(self, names: Iterable[str]) -> None:
        return  # Most sources type each column on its own, and need no warning.

    def worth_spelling(self) -> Collection[str]:
        """The columns to read as they are spelt, if a copy is to keep a code such as 007."""
        return self.headers

    def over(self, base: BaseSource) -> BaseSource:
        """These data, made from another reading of their files."""
        return base

    def variable(self, name: str) -> Variable:
        variable = self.variable_at(self.position(name))
        label = self.provenance.labels.get(variable.name)
        return replace(variable, label=label) if label and label != variable.name else variable

    @abstractmethod
    def variable_at(self, position: int) -> Variable: ...

    def matches(self, name: str) -> list[int]:
        """The columns with this very name or, failing that, with it in another case or form."""
        if name not in self._positions:
            wanted = _folded(name)
            return [i for i, header in enumerate(self.headers) if _folded(header) == wanted]
        if len(self._positions) == len(self.headers):
            return [self._positions[name]]
        return [i for i, header in enumerate(self.headers) if header == name]

    def position(self, name: str) -> int:
        found = self.matches(name)
        if len(found) == 1:
            return found[0]
        where = "in the data" if self.origin in (None, "-") else f"in {quoted(self.origin)}"
        if not found:
            raise unknown("column", name, self.names, where)
        spellings = dict.fromkeys(self.headers[i] for i in found)
        if len(spellings) > 1:
            raise SlopewiseError(
                f"{quoted(name)} could mean any of the columns {listed(spellings)} {where}. "
                "Write the name exactly."
            )
        raise SlopewiseError(
            f"The header {quoted(name)} is duplicated {where}: columns "
            f"{' and '.join(str(i + 1) for i in found)} have that name. Rename all but one."
        )


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def runs_of(size: int, width: int) -> list[slice]:
    """Runs of rows long enough to hide the cost of a chunk, yet quick and small to convert."""
    longest = min(max(2**22 // max(width, 1), 8192), 2**19)
    if size <= longest // 4:
        return [slice(0, size)]
    count = -(-size // longest)
    count += count % 2  # Threads then finish together.
    return [slice(size * k // count, size * (k + 1) // count) for k in range(count)]


def chunk_of(
    columns: Mapping[str, Field], run: slice, start: int = 0, part: str | None = None
) -> Chunk:
    values = {name: column.rows(run) for name, column in columns.items()}
    return Chunk(values, run.stop - run.start, start + run.start, part)
