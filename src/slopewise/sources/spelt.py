"""A view of a stream in which codes such as 1.1 and 1.10 stay apart."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from slopewise.core.data import Chunk, Summary, Variable
from slopewise.sources.base import BaseSource

if TYPE_CHECKING:
    from slopewise.sources.stream import StreamSource


class SpeltStream(BaseSource):
    """The stream itself is left as it is, since other models may use these columns as numbers."""

    def __init__(self, stream: StreamSource, spelt: frozenset[str]) -> None:
        super().__init__(stream.headers, stream.provenance)
        self._stream, self._spelt, self.remote = stream, spelt, stream.remote

    @property
    def omissions(self) -> Sequence[str]:
        return self._stream.omissions

    def expect(self, names: Iterable[str]) -> None:
        self._stream.expect(names)

    def with_codes(self, names: Sequence[str], always: bool = False) -> BaseSource:
        return SpeltStream(self._stream, self._spelt | self._stream.codes(names, always))

    def variable_at(self, position: int) -> Variable:
        variable = self._stream.variable_at(position)
        return replace(variable, spelt=variable.name in self._spelt)

    def fold(
        self,
        names: Sequence[str],
        summarise: Callable[[Chunk], Summary],
        merge: Callable[[Summary, Summary], Summary],
    ) -> Summary:
        return self._stream.fold(names, summarise, merge, self._spelt)
