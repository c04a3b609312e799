"""What a streamed source needs from each of its files or partitions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Protocol, TypeAlias

from slopewise.core.data import Summary, Variable
from slopewise.core.frozen import frozen
from slopewise.sources.cells.fields import Raw


@frozen
class Batch:
    """Consecutive rows of a part, as they were read."""

    columns: Mapping[str, Raw]
    size: int
    weight: int = 0
    """How much of the part's weight they account for."""
    start: int = 0
    part: str | None = None


OfBatch: TypeAlias = Callable[[Batch], Summary]


class AuditNeededError(Exception):
    """A part has met rows that only a look at its whole file can judge. It gives that file."""


class StreamPart(Protocol):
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
