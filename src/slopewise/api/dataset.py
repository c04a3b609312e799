"""Open data, prepare them, and show what they hold."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slopewise.core.choices import DateOrder, DecimalMark, ScoreMethod
from slopewise.core.data import Chunk, Source, Summary, Variable
from slopewise.core.errors import SlopewiseError, known_keywords, listed, one_of, quoted
from slopewise.formula.expressions import Compiled
from slopewise.render.console import Printable
from slopewise.results.table import Table
from slopewise.sources.base import BaseSource
from slopewise.sources.opening import as_source, names_files, open_paths
from slopewise.sources.options import ReadOptions, missing_spellings, named_separator, row_numbers
from slopewise.sources.steps.prepared import PreparedSource, records_of
from slopewise.sources.steps.step import Preparation, columns_named, new_name

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

_STEPS = ("filter", "derive", "recode", "score", "longer")


class Dataset(BaseSource):
    """Data, to give to any call that takes them. `names` lists their columns.

    A dataset never changes: each step gives a new one. Wherever several columns are named,
    'a1:a5' stands for those two and all between.
    """

    def __init__(self, source: BaseSource) -> None:
        super().__init__(source.headers, source.provenance)
        self._source, self.remote, self.index = source, source.remote, source.index
        self.held = source.held

    def __repr__(self) -> str:
        origin = f" {quoted(self.origin)}" if self.origin else ""
        steps = f", after {', '.join(step['step'] for step in self.steps)}," if self.steps else ""
        return str(Printable(f"<Dataset{origin}{steps} with columns {listed(self.names)}>"))

    # Steps

    @known_keywords
    def filter(self, condition: str, *, reason: str | None = None) -> Dataset:
        """Keep the rows where a condition is true. Those where it is missing are counted apart.

        `reason` says why the others are excluded, for the output and the report.

        >>> adults = sw.read("survey.csv").filter("age >= 18", reason="under 18")
        """
        from slopewise.sources.steps.computing import Filtering

        why = " ".join(str(reason or "").split()) or None
        return self._then(Filtering(self._compiled(condition), why))

    def derive(self, /, **expressions: str | float) -> Dataset:
        """Add columns, each of which may use those before it.

        >>> data = sw.read("survey.csv").derive(minutes="seconds / 60", hasty="minutes < 2")
        """
        if not expressions:
            raise SlopewiseError("derive takes names with expressions, as in bmi='kg / m^2'.")
        from slopewise.sources.steps.computing import Deriving

        data = self
        for name, text in expressions.items():
            spelt = str(text).upper() if isinstance(text, bool) else str(text)
            expression = data._compiled(spelt if isinstance(text, Real) else text)
            data = data._then(Deriving(expression, new_name(name, data)))
        return data

    @known_keywords
    def recode(
        self, column: str | Sequence[str], mapping: Mapping[Any, Any] | Sequence[Sequence[Any]]
    ) -> Dataset:
        """Replace values in a column, or in each of several. None stands for missing.

        Values that are not mentioned stay, unless that would mix numbers with words.

        >>> data = sw.read("survey.csv").recode("year", {1: "first", 2: "later", 3: "later"})
        """
        from slopewise.sources.steps.recoding import Recoding

        data = self
        for name in columns_named(column, self, "recode"):
            data = data._then(Recoding.of(name, mapping, self.provenance.options.conventions))
        return data

    @known_keywords
    def score(
        self,
        name: str,
        items: str | Sequence[str],
        *,
        reverse: str | Sequence[str] | None = (),
        limits: Sequence[float] | None = None,
        levels: Sequence[object] | None = None,
        min_items: int | None = None,
        method: ScoreMethod = "mean",
    ) -> Dataset:
        """Add a scale's score: the mean of its items, or that mean times their number.

        `limits` are the lowest and highest possible answers, and `levels` lists answers in words,
        from lowest to highest. Reversing an item needs one of the two. A score needs `min_items`
        answers, by default 80% of the items.

        >>> data = sw.read("survey.csv").score("stress", "s1:s5", reverse="s3", limits=(1, 5))
        """
        from slopewise.sources.steps.scoring import Scoring

        return self._then(Scoring.of(self, name, items, reverse, limits, levels, min_items, method))

    @known_keywords
    def longer(
        self, columns: str | Sequence[str], *, names_to: str = "name", values_to: str = "value"
    ) -> Dataset:
        """Turn each row into one for each of some columns, whose order the new levels keep.

        >>> data = sw.read("survey.csv").longer(["mood_am", "mood_pm"], names_to="time")
        """
        from slopewise.sources.steps.lengthening import Lengthening

        return self._then(Lengthening.of(self, columns, names_to, values_to))

    @property
    def steps(self) -> list[dict[str, Any]]:
        """A copy of each step, as JSON can hold it: its kind under 'step', then its arguments."""
        return records_of(self._source)

    def replay(self, steps: Iterable[Mapping[str, Any]]) -> Dataset:
        """Do some steps, given as `steps` lists them. Means and SDs are those of these data.

        >>> data = sw.read("survey.csv").replay([{"step": "filter", "condition": "age >= 18"}])
        """
        from inspect import signature

        data = self
        for record in steps:
            if not isinstance(record, Mapping):
                raise SlopewiseError("replay takes a list of dicts, such as another's steps.")
            arguments = dict(record)
            kind = one_of("step", arguments.pop("step", None), _STEPS)
            call = data._derive_one if kind == "derive" else getattr(data, kind)
            try:
                signature(call).bind(**arguments)
            except TypeError as error:
                raise SlopewiseError(f"The step {quoted(kind)} is amiss: {error}.") from None
            data = call(**arguments)
        return data

    def _derive_one(self, name: str, expression: str) -> Dataset:
        return self.derive(**{new_name(name, self): expression})

    def _compiled(self, text: object) -> Compiled:
        if not isinstance(text, str):
            kind = type(text).__name__
            raise SlopewiseError(f"An expression is text, such as 'age >= 18', and not a {kind}.")
        return Compiled.of(text, lambda name: self.headers[self.position(name)])

    def _then(self, step: Preparation) -> Dataset:
        return Dataset(self._prepared().then(step))

    def _prepared(self) -> PreparedSource:
        source = self._source
        return source if isinstance(source, PreparedSource) else PreparedSource(source)

    # Tables

    def history(self) -> Table:
        """A row for the data as read and for each step: the rows it leaves, and those it drops.

        >>> sw.read("survey.csv").filter("age >= 18").history()["step"]
        ['read', 'filter']
        """
        from slopewise.analyses.describe.tables import history_table

        return history_table(self._prepared())

    @known_keywords
    def describe(
        self, columns: str | Sequence[str] | None = None, *, by: str | Sequence[str] | None = None
    ) -> Table:
        """How the data were read, and each column's type, label, counts and values.

        With `by`, there is a row for each column and group.

        >>> len(sw.read("memory.csv").describe("recall", by=["practice", "delay"]))
        6
        """
        from slopewise.analyses.describe.tables import columns_table

        groups = columns_named(by or (), self, "by")
        return columns_table(self._source, self._chosen(columns), groups)

    @known_keywords
    def reliability(self, name: str | None = None, *, by_item: bool = False) -> Table:
        """Alpha and omega of a scale that was scored, or of each, from its complete rows.

        >>> data = sw.read("survey.csv").score("stress", "s1:s5", reverse="s3", limits=(1, 5))
        >>> data.reliability("stress", by_item=True)["item"]
        ['s1', 's2', 's3', 's4', 's5']
        """
        from slopewise.analyses.describe.tables import reliability_table

        return reliability_table(self._prepared(), name, by_item)

    @known_keywords
    def correlations(
        self, columns: str | Sequence[str] | None = None, *, level: float = 0.95
    ) -> Table:
        """Pearson's r for each pair of columns, by default of all those that hold numbers.

        It prints as a matrix, with means, SDs and intervals.

        >>> sw.read("study.csv").correlations(["score", "hours"])["n"]
        [150]
        """
        from slopewise.analyses.describe.tables import correlations_table

        return correlations_table(self._source, self._chosen(columns), level)

    def _chosen(self, columns: object) -> Sequence[str] | None:
        return None if columns is None else columns_named(columns, self, "columns") or None

    # The rows themselves

    def to_polars(self, columns: str | Sequence[str] | None = None) -> pl.DataFrame:
        """The rows, with ordered levels as an Enum and whole numbers as integers.

        >>> sw.read("study.csv").filter("hours > 15").to_polars().width
        7
        """
        from slopewise.results.exporting import as_frame

        return as_frame(*self._exported(columns))

    def to_pandas(self, columns: str | Sequence[str] | None = None) -> pd.DataFrame:
        """The same for pandas. Rows that came from a pandas frame keep their index.

        >>> sw.read("study.csv").derive(days="hours / 24").to_pandas().shape
        (150, 8)
        """
        from slopewise.results.exporting import as_pandas

        return as_pandas(*self._exported(columns))

    @known_keywords
    def save(
        self, path: str | os.PathLike[str], *, columns: str | Sequence[str] | None = None
    ) -> Path:
        """Write the rows as .csv, .parquet, .xlsx, .sav or .dta, and never over their own file.

        >>> path = sw.read("survey.csv").filter("age >= 18").save("adults.sav")
        """
        from slopewise.results.exporting import save_rows

        return save_rows(*self._exported(columns), path)

    def _exported(self, columns: object) -> tuple[Source, list[Variable]]:
        """An ID or a code such as 007 keeps its spelling."""
        from slopewise.analyses.coefficients.traps import names_a_case

        names, worth = self._chosen(columns) or self.headers, self._prepared().base.worth_spelling()
        spelt = [name for name in names if names_a_case(name) or name in worth]
        self.expect(names)
        source = self.with_codes(spelt, always=True)
        return source, [replace(source.variable(name), coded=names_a_case(name)) for name in names]

    # What a fit reads

    @property
    def omissions(self) -> Sequence[str]:
        return self._source.omissions

    @property
    def parted(self) -> bool:
        return self._source.parted

    def expect(self, names: Iterable[str]) -> None:
        self._source.expect(names)

    def with_codes(self, names: Sequence[str], always: bool = False) -> Source:
        return self._source.with_codes(names, always)

    def over(self, base: BaseSource) -> BaseSource:
        return self._source.over(base)

    def variable(self, name: str) -> Variable:
        return self._source.variable(name)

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
    path: object,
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
    """Open a file, a folder, a glob, a list of files, a frame or a dict. '-' is standard input.

    The keywords are for what a file does not settle, and an error says when one is needed.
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
    if names_files(path):
        return Dataset(open_paths(path, options, client))
    source = as_source(path, client)
    for option in options.given:
        raise SlopewiseError(
            f"{option}= says how to read a file, and these data are a table already. Make values "
            "missing with recode(column, {-99: None}), and drop rows with filter()."
        )
    return source if isinstance(source, Dataset) else Dataset(source)
