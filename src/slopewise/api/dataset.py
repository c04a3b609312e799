"""Open a data file, and show how it was read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from slopewise.core.choices import DateOrder, DecimalMark
from slopewise.core.data import Chunk, Source, Summary, Variable
from slopewise.core.errors import listed, quoted
from slopewise.render.console import Printable
from slopewise.results.table import Table
from slopewise.sources.base import BaseSource
from slopewise.sources.opening import PathLike, open_paths
from slopewise.sources.options import ReadOptions, missing_spellings, named_separator, row_numbers


class Dataset(BaseSource):
    """An open file, to give to any call that takes data. `names` lists its columns."""

    def __init__(self, source: BaseSource) -> None:
        super().__init__(source.headers, source.provenance)
        self._source, self.remote = source, source.remote

    def __repr__(self) -> str:
        return str(Printable(f"<Dataset {quoted(self.origin)} with columns {listed(self.names)}>"))

    def describe(self) -> Table:
        """How the file was read, and each column's type, label, missing count and values.

        >>> len(sw.read("memory.csv").describe())
        3
        """
        from slopewise.analyses.describe.words import column_records, description
        from slopewise.sources.inventory import inventory

        found = inventory(self)
        table = Table(column_records(found, self.names), inputs=self.files)
        notes = (*self.provenance.notes, *self.omissions)
        return table._showing(partial(description, found, self.names, str(self.origin), notes))

    @property
    def omissions(self) -> Sequence[str]:
        return self._source.omissions

    def expect(self, names: Iterable[str]) -> None:
        self._source.expect(names)

    def with_codes(self, names: Sequence[str], always: bool = False) -> Source:
        source = self._source.with_codes(names, always)
        return self if source is self._source else source

    def variable_at(self, position: int) -> Variable:
        return self._source.variable_at(position)

    def fold(
        self,
        names: Sequence[str],
        summarise: Callable[[Chunk], Summary],
        merge: Callable[[Summary, Summary], Summary],
    ) -> Summary:
        return self._source.fold(names, summarise, merge)


def read(
    path: PathLike | Sequence[PathLike],
    *,
    sheet: str | int | None = None,
    header_row: int | None = None,
    na: Iterable[object] | str | float | None = (),
    encoding: str | None = None,
    separator: str | None = None,
    decimal: DecimalMark | None = None,
    date_order: DateOrder | None = None,
    keep_rows: Iterable[int] | int | None = (),
    drop_rows: Iterable[int] | int | None = (),
    client: object = None,
) -> Dataset:
    """Open a file, a folder, a glob or a list of files. '-' is standard input.

    The keywords are for what the file does not settle, and an error says when one is needed.
    `sheet` is a name, or a place from 1, in a workbook or R file. `header_row` counts from 1.
    `na` adds to the usual spellings of missing. `decimal` is '.' or ',', and `date_order` is 'dmy'
    or 'mdy'. `keep_rows` are data whatever they look like, and `drop_rows` are left out. Both count
    as `header_row` does. The workers of a Dask `client`, or scheduler's address, read the files.

    >>> list(sw.read("memory.csv", na=-99).names)
    ['recall', 'practice', 'delay']
    """
    spellings, mark = missing_spellings(na), named_separator(separator)
    rows = row_numbers("keep_rows", keep_rows), row_numbers("drop_rows", drop_rows)
    options = ReadOptions(sheet, header_row, spellings, encoding, mark, decimal, date_order, *rows)
    return Dataset(open_paths(path, options, client))
