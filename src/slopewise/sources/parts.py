"""What a streamed source needs from each of its files or partitions."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from slopewise.core.data import Variable
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.sources.column import Raw


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of a part, as they were read."""

    columns: Mapping[str, Raw]
    size: int
    weight: int = 0
    """How much of the part's weight they account for."""
    start: int = 0
    part: str | None = None


class AuditNeededError(Exception):
    """A part has met rows that only a look at its whole file can judge. It gives that file."""


class Part(Protocol):
    """Small enough to send to another process, which can then read the rows for itself."""

    @property
    def name(self) -> str | None: ...

    @property
    def headers(self) -> Sequence[str]: ...

    @property
    def weight(self) -> int:
        """The work of reading it, in bytes or rows, or 0 if that is unknown."""

    def declared(self, name: str) -> Variable | None:
        """A column's type, if that is known without reading its rows."""

    def batches(self, names: Sequence[str], as_text: Collection[str]) -> Iterator[Batch]:
        """At least one batch. The cells of columns in `as_text` must be left as they are spelt."""


@dataclass(frozen=True)
class InputFile:
    """A file as it was when it was opened."""

    path: Path
    name: str
    """What to call it in messages."""
    size: int
    modified: int

    @classmethod
    def at(cls, path: Path, name: str) -> InputFile:
        status = path.stat()
        return cls(path.absolute(), name, status.st_size, status.st_mtime_ns)

    def __str__(self) -> str:
        return quoted_path(self.name)

    def check_unchanged(self) -> None:
        try:
            same = InputFile.at(self.path, self.name) == self
        except OSError as error:
            raise SlopewiseError(
                f"The file {self} can no longer be read ({error.strerror}). It has to stay in "
                "place while its model is in use, and on a cluster every worker must see it."
            ) from None
        if not same:
            raise SlopewiseError(
                f"The file {self} has changed since it was first read. Fit the model again."
            )


def quoted_path(path: object) -> str:
    """The end of a long path tells more than its start."""
    text = str(path)
    return quoted(text if len(text) <= 80 else "..." + text[-77:])
