"""What a model hands back: tables and text that print well in a terminal and a notebook."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, get_args

import numpy as np

from slopewise.core.choices import RecordFormat
from slopewise.core.errors import SlopewiseError, listed, one_of, quoted, unknown
from slopewise.document.inline import Style, Text, UserName
from slopewise.document.nodes import Document, Node
from slopewise.render.console import Printable

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


def _settled(make: Callable[[], Sequence[Any]]) -> Callable[[], Sequence[Any]]:
    """A function that gives the same items, and can be pickled."""
    return partial(list, make())


class Explanation:
    """Sentences, and perhaps tables. `str()` gives plain text, and notebooks show HTML."""

    def __init__(self, nodes: Callable[[], Sequence[Node]], inputs: Sequence[Path] = ()) -> None:
        self._nodes, self._inputs = nodes, inputs

    def __getstate__(self) -> dict[str, Any]:
        """Words that have yet to be made are made now, so that a copy needs no model or data."""
        return {**vars(self), "_nodes": _settled(self._nodes)}

    @cached_property
    def _document(self) -> Document:
        return Document(self._nodes())

    def __str__(self) -> str:
        return self.to_text()

    __repr__ = __str__

    def to_text(self, *, width: int = 88, whole: bool = False) -> str:
        """Plain text. A long table shows only its ends, unless it is to be `whole`.

        >>> text = model.explain().to_text(width=60)
        """
        from slopewise.render.saving import in_full
        from slopewise.render.text import as_text

        return as_text(in_full(self._document) if whole else self._document, width)

    def to_html(self) -> str:
        """HTML to set in a page of your own: no style sheet, and tables headed as in a report.

        >>> html = model.coefficients().to_html()
        """
        from slopewise.render.html import unstyled

        return unstyled(self._document)

    def __contains__(self, words: str) -> bool:
        from slopewise.render.text import as_text

        text = as_text(self._document, encoding="utf-8")
        return " ".join(words.split()) in " ".join(text.split())

    def _repr_html_(self) -> str:
        from slopewise.render.html import fragment

        return fragment(self._document)

    def __add__(self, more: Explanation) -> Explanation:
        if not isinstance(more, Explanation):
            return NotImplemented
        return Explanation(lambda: [*self._nodes(), *more._nodes()], [*self._inputs, *more._inputs])

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write this as .html, .docx, .tex, .md, .xlsx or .txt.

        >>> path = model.explain().save("meaning.docx")
        """
        from slopewise.render.saving import save

        return save(self._document, path, inputs=self._inputs)


class Table(Explanation):
    """Named columns of equal length. What cannot be estimated is None."""

    def __init__(
        self,
        columns: Mapping[str, Any],
        title: str | None = None,
        notes: Callable[[], Sequence[Text]] = tuple,
        sentences: Callable[[], Sequence[Node]] = tuple,
        styles: Mapping[str, Style] | None = None,
        inputs: Sequence[Path] = (),
    ) -> None:
        """Columns are lists, or arrays in which NaN is null. Words are made only if shown."""
        self._plain = partial(_table_nodes, columns, title, notes, sentences, styles)
        super().__init__(self._plain, inputs)
        self._columns, self._sentences = columns, sentences
        self._rest = title, notes, sentences, styles, inputs
        self._index: Any = None

    def __getstate__(self) -> dict[str, Any]:
        title, notes, sentences, styles, inputs = self._rest
        copy = Table(self._columns, title, _settled(notes), _settled(sentences), styles, inputs)
        if self._nodes is not self._plain:
            copy._showing(_settled(self._nodes))
        return vars(self) | vars(copy._indexed(self._index))

    def _indexed(self, index: Any) -> Self:
        """Give a new table the pandas index of the rows that it is about."""
        self._index = index
        return self

    def _showing(self, nodes: Callable[[], Sequence[Node]]) -> Self:
        """Make a new table print something other than its columns."""
        self._nodes = nodes
        return self

    def _after(self, keys: Mapping[str, Any]) -> Table:
        """The same table with some columns in front."""
        names = [UserName(f"{name} (given)" if name in self._columns else name) for name in keys]
        title, notes, sentences, styles, inputs = self._rest
        styles = {**dict.fromkeys(names, "exact"), **(styles or {})}
        # A case has several rows where the outcome has several categories.
        given = ([v for v in own for _ in range(len(self) // len(own))] for own in keys.values())
        columns = {**dict(zip(names, given, strict=True)), **self._columns}
        return Table(columns, title, notes, sentences, styles, inputs)._indexed(self._index)

    @property
    def columns(self) -> list[str]:
        """The names of the columns. `table[name]` gives one as a list."""
        return list(self._columns)

    def __len__(self) -> int:
        return len(next(iter(self._columns.values()), ()))

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.to_dicts())

    def __getitem__(self, name: str) -> list[Any]:
        if not isinstance(name, str) or name not in self._columns:
            error = unknown("column", name, self._columns, "in this table")
            if isinstance(name, str) and name in self._columns.get("term", ()):
                raise SlopewiseError(f"{error} For a term, use row({name!r}).")
            raise error
        values = self._columns[name]
        if isinstance(values, np.ndarray):
            if values.dtype.kind != "f" or not np.isnan(values).any():
                return list(values.tolist())
            values = values.tolist()
        return [None if value != value else value for value in values]

    def row(self, *keys: object) -> dict[str, Any]:
        """The one row that starts with these values, such as a term, or a group and a term.

        >>> round(model.coefficients().row("group[tutoring]")["estimate"], 2)
        4.73
        """
        places: Sequence[int] = range(len(self))
        for name, key in zip(self._columns, keys, strict=False):
            values = self[name]
            if not (
                found := [place for place in places if key in (values[place], str(values[place]))]
            ):
                known = (str(values[place]) for place in places)
                raise unknown("row", key, known, f"in the column {quoted(name)}")
            places = found
        if len(places) != 1 or len(keys) > len(self._columns):
            raise SlopewiseError(
                f"row() needs the values that pick out one row, and {len(places):,} start with "
                f"those given. Give them in the order of the columns: {listed(self._columns)}."
            )
        return {name: self[name][places[0]] for name in self._columns}

    def explain(self) -> Explanation:
        """The sentences that interpret this table, without the table.

        >>> words = model.anova().explain()
        """
        return Explanation(self._sentences, self._inputs)

    def save(self, path: str | os.PathLike[str], *, format: RecordFormat | None = None) -> Path:
        """Write .csv or .json with every digit, or a document as `Explanation.save` does.

        `format` writes CSV or JSON whatever the extension.

        >>> path = model.coefficients().save("coefficients.csv")
        """
        from slopewise.render.records import csv_file
        from slopewise.render.saving import DOCUMENT_SUFFIXES, check_destination, write_atomically

        records = get_args(RecordFormat)
        suffixes = () if format else (*DOCUMENT_SUFFIXES, *(f".{each}" for each in records))
        path = check_destination(path, suffixes, self._inputs)
        form = one_of("format", format, records) if format else path.suffix.lower()[1:]
        if form not in records:
            return super().save(path)
        write_atomically(
            path, csv_file(self.to_csv()) if form == "csv" else self.to_json().encode()
        )
        return path

    def to_csv(self) -> str:
        """CSV. Text that a spreadsheet would run, such as -ve, gains a leading apostrophe.

        >>> text = model.coefficients().to_csv()
        """
        from slopewise.render.records import as_csv

        return as_csv(self._data())

    def to_json(self) -> str:
        """A JSON list with an object for each row. Text is left as it is.

        >>> text = model.coefficients().to_json()
        """
        from slopewise.render.records import as_json

        return as_json(self._data())

    def to_dicts(self) -> list[dict[str, Any]]:
        """A dict for each row.

        >>> model.fit_statistics().to_dicts()[0]["n"]
        150
        """
        rows = zip(*(self[name] for name in self._columns), strict=True)
        return [dict(zip(self._columns, row, strict=True)) for row in rows]

    def to_polars(self) -> pl.DataFrame:
        """The columns as a Polars frame.

        >>> model.vcov().to_polars().drop("term").to_numpy().shape
        (4, 4)
        """
        import polars as pl

        series = (
            pl.Series(name, values, strict=False, nan_to_null=True)
            for name, values in self._data().items()
        )
        return pl.DataFrame([s.cast(pl.Float64) if s.dtype == pl.Null else s for s in series])

    def to_pandas(self) -> pd.DataFrame:
        """Predictions and observations keep the index of their rows, so they can be assigned.

        >>> model.vcov().to_pandas().set_index("term").shape
        (4, 4)
        """
        try:
            import pandas as pd
        except ImportError:
            raise SlopewiseError("to_pandas() needs pandas: pip install pandas") from None
        return pd.DataFrame(self._data(), index=self._index)

    def _data(self) -> dict[str, Any]:
        return {n: v if isinstance(v, np.ndarray) else self[n] for n, v in self._columns.items()}


def _table_nodes(
    columns: Mapping[str, Any],
    title: str | None,
    notes: Callable[[], Sequence[Text]],
    sentences: Callable[[], Sequence[Node]],
    styles: Mapping[str, Style] | None,
) -> list[Node]:
    from slopewise.wording.grids import plain_grid

    return [plain_grid(columns, title, notes(), styles), *sentences()]


class Summary(Printable):
    """Text that also prints as itself at a prompt."""

    _inputs: Sequence[Path]

    def __new__(cls, text: str, inputs: Sequence[Path] = ()) -> Self:
        made = super().__new__(cls, text)
        made._inputs = inputs
        return made

    def __repr__(self) -> str:
        return str(self)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write this to a text file.

        >>> path = model.summary().save("summary.txt")
        """
        from slopewise.render.saving import check_destination, write_atomically

        path = check_destination(path, inputs=self._inputs)
        if path.suffix.lower() not in ("", ".txt"):
            raise SlopewiseError("This result is plain text, so write it to a .txt file.")
        write_atomically(path, self.encode() + b"\n")
        return path
