"""The rows of a source as a Polars frame, or as a data file.

Numbers that arrive spelt stay text if they look like codes or, in a `coded` variable, are padded.
"""

from __future__ import annotations

import os
import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from threading import Lock
from typing import Any, BinaryIO, cast, get_args

import numpy as np
import polars as pl

from slopewise.core.choices import DataSuffix
from slopewise.core.data import Chunk, Coded, Source, Values, Variable
from slopewise.core.errors import SlopewiseError, quoted, visible
from slopewise.core.frozen import frozen
from slopewise.core.rows import Screen, Selection, as_floats
from slopewise.render.records import csv_file, frame_as_csv
from slopewise.render.saving import check_destination, drafted
from slopewise.sources.cells.fields import by_alphabet, spelling
from slopewise.sources.cells.forms import CODE, PLAIN_NUMBER
from slopewise.sources.frames.forks import require_polars
from slopewise.sources.frames.from_polars import MICROSECONDS_A_DAY
from slopewise.sources.memory import index_of

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384
_CELL_LENGTH, _WIDEST_COLUMN = 32_767, 60
_CLOCKS = {pl.Date: "", pl.Datetime: " hh:mm:ss"}
_PADDED = re.compile(r"0\d+|\d*\.\d*0")
_NAME_RULES = {
    ".sav": (64, r"[^\w.@#$]+", "(?i)all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with"),
    ".dta": (32, r"\W+", r"byte|double|float|if|in|int|long|str\d+|strL|using|with"),
}
"""The bytes that a name may have, the characters that it may not, and the reserved words."""
_NEEDS = (pl.Int64, pl.Float64, pl.String)
"""Each can hold the values of those before it."""


@frozen
class _Pieces:
    """Each chunk as a frame, or what stands for it, and the type that each column needs."""

    frames: list[Any]
    needs: Sequence[int]
    rows: int
    ascii: bool

    def merge(self, later: _Pieces) -> _Pieces:
        needs = list(map(max, self.needs, later.needs))
        rows = self.rows + later.rows
        return _Pieces(self.frames + later.frames, needs, rows, self.ascii and later.ascii)


def as_frame(source: Source, variables: Sequence[Variable]) -> pl.DataFrame:
    require_polars()
    names = [variable.name for variable in variables]
    pieces = source.fold(names, partial(_piece, variables, lambda frame: frame), _Pieces.merge)
    return pl.concat(_typed(frame, variables, pieces.needs) for frame in pieces.frames)


def as_pandas(source: Source, variables: Sequence[Variable]) -> Any:
    if find_spec("pandas") is None:
        raise SlopewiseError("to_pandas() needs pandas: pip install pandas")
    frame, index = as_frame(source, variables).to_pandas(), index_of(source)
    for name, variable in zip(frame.columns, variables, strict=True):
        if variable.unordered and variable.levels:
            column = frame[name].astype("category")
            frame[name] = column.cat.set_categories(variable.levels, ordered=False)
    if index is not None:
        frame.index = index[Selection(source, Screen(())).positions()]
    return frame


def save_rows(source: Source, variables: Sequence[Variable], path: str | os.PathLike[str]) -> Path:
    """Chunks are finished in any order, so they wait in a temporary file, and not in memory."""
    path = check_destination(path, get_args(DataSuffix), source.files)
    require_polars()
    names, lock = [variable.name for variable in variables], Lock()
    with (
        drafted(path, inputs=source.files) as (draft, file),
        tempfile.TemporaryFile(dir=draft.parent) as waiting,
    ):

        def put(frame: pl.DataFrame) -> int:
            with lock:
                place = waiting.tell()
                pickle.dump(frame, waiting)
                return place

        def frames() -> Iterator[pl.DataFrame]:
            for held in pieces.frames:
                if not source.remote:
                    waiting.seek(held)
                    held = pickle.load(waiting)
                yield _typed(held, variables, pieces.needs)

        hold = (lambda frame: frame) if source.remote else put
        pieces = source.fold(names, partial(_piece, variables, hold), _Pieces.merge)
        match path.suffix.lower():
            case ".csv":
                _write_csv(frames(), file, pieces.ascii)
            case ".parquet":
                _write_parquet(frames(), file)
            case ".xlsx":
                _write_sheet(frames(), file, pieces.rows, len(names))
            case suffix:
                _write_labelled(pl.concat(frames()), variables, draft, suffix)
    return path


def _piece(
    variables: Sequence[Variable], hold: Callable[[pl.DataFrame], Any], chunk: Chunk
) -> _Pieces:
    columns = [_series(variable, chunk.columns[variable.name]) for variable in variables]
    frame = pl.DataFrame([series.alias(str(i)) for i, series in enumerate(columns)])
    texts = (series.str for series in columns if series.dtype == pl.String)
    ascii = all(text.len_bytes().sum() == text.len_chars().sum() for text in texts)
    return _Pieces([hold(frame)], [_NEEDS.index(type(s.dtype)) for s in columns], chunk.size, ascii)


def _series(variable: Variable, values: Values) -> pl.Series:
    if isinstance(values, Coded):
        losses = [CODE, _PADDED] if variable.coded else [CODE]
        spelt = any(form.fullmatch(level) for form in losses for level in values.levels)
        if variable.kind in ("text", "labelled") or (variable.kind == "number" and spelt):
            levels = pl.Series([*values.levels, None], dtype=pl.String)
            return levels.gather(np.where(values.codes < 0, len(values.levels), values.codes))
    numbers = as_floats(values)
    huge = (np.abs(numbers) >= 2**53).any()
    if huge and variable.coded:
        raise SlopewiseError(
            f"The identifier {quoted(variable.name)} holds numbers too long to copy exactly (past "
            "2^53). Store it as text, or leave it out with columns= (--columns)."
        )
    whole = not (huge or (np.floor(numbers) < numbers).any())
    series = pl.Series(values=numbers, nan_to_null=True)
    return series.cast(pl.Int64) if whole else series


def _typed(
    frame: pl.DataFrame, variables: Sequence[Variable], needs: Sequence[int]
) -> pl.DataFrame:
    columns = []
    for series, variable, need in zip(frame, variables, needs, strict=True):
        series = series.cast(_NEEDS[need])
        if variable.kind == "logical":
            series = series.cast(pl.Boolean)
        elif variable.kind == "date" and series.dtype == pl.Int64:
            series = series.cast(pl.Date)
        elif variable.kind == "date":
            series = (series * MICROSECONDS_A_DAY).round().cast(pl.Int64).cast(pl.Datetime("us"))
        elif variable.levels and not by_alphabet(variable):
            series = series.cast(pl.Enum(variable.levels))
        columns.append(series.alias(variable.name or "rownames"))
    return pl.DataFrame(columns)


def _write_csv(frames: Iterable[pl.DataFrame], file: BinaryIO, ascii: bool) -> None:
    for later, frame in enumerate(frames):
        text = frame_as_csv(frame, header=not later)
        file.write(text.encode() if later else csv_file(text, ascii))


def _write_parquet(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    from pyarrow import parquet

    first = next(frames).to_arrow()
    with parquet.ParquetWriter(file, first.schema) as writer:
        writer.write_table(first)
        for frame in frames:
            writer.write_table(frame.to_arrow())


def _write_sheet(frames: Iterable[pl.DataFrame], file: BinaryIO, rows: int, columns: int) -> None:
    from xlsxwriter import Workbook

    if rows > _SHEET_ROWS or columns > _SHEET_COLUMNS:
        raise SlopewiseError(
            f"The data have {rows:,} rows and {columns:,} columns, and a sheet holds only "
            f"{_SHEET_ROWS:,} and {_SHEET_COLUMNS:,}. Save them as .csv or .parquet."
        )
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with Workbook(file, {**options, "constant_memory": True}) as book:
        # Plain cells, since an Excel table is left empty if two names differ only in case.
        sheet, bold, done = book.add_worksheet(), book.add_format({"bold": True}), 1
        sheet.freeze_panes(1, 0)
        for later, frame in enumerate(frames):
            lengths = [_longest(series) for series in frame]
            for place, series in enumerate(() if later else frame):
                clock = _CLOCKS.get(type(series.dtype))
                form = (
                    None if clock is None else book.add_format({"num_format": "yyyy-mm-dd" + clock})
                )
                width = min(max(lengths[place], len(series.name)) + 2, _WIDEST_COLUMN)
                sheet.set_column(place, place, width, form)
                sheet.write_string(0, place, series.name, bold)
            for place, row in enumerate(frame.iter_rows(), done):
                sheet.write_row(place, 0, row)
            done += frame.height


def _longest(series: pl.Series) -> int:
    """About how many characters a sheet shows of its longest value."""
    if series.dtype not in (pl.String, pl.Enum):
        return 19 if series.dtype == pl.Datetime else 11
    length = cast("int | None", series.cast(pl.String).str.len_chars().max()) or 0
    if length > _CELL_LENGTH:
        raise SlopewiseError(
            f"{quoted(series.name)} holds a text of more than {_CELL_LENGTH:,} characters, "
            "which a cell cannot. Save the data as .csv or .parquet."
        )
    return length


def _allowed(names: Sequence[str], suffix: str) -> list[str]:
    """The names, of which those that the format forbids are spelt anew."""
    most, forbidden, reserved = _NAME_RULES[suffix]

    def spelt(name: str, end: str = "") -> str:
        name = re.sub(forbidden, "_", name).strip("_.") if re.search(forbidden, name) else name
        name = "v" * (not name[:1].isalpha()) + name + "_" * bool(re.fullmatch(reserved, name))
        return name.encode()[: most - len(end)].decode(errors="ignore") + end

    # Names that are allowed have the first claim.
    found, taken = {}, set()
    for name in sorted(names, key=lambda name: spelt(name) != name):
        tries = (spelt(name, f"_{number}" * (number > 1)) for number in count(1))
        found[name] = next(new for new in tries if new.casefold() not in taken)
        taken.add(found[name].casefold())
    return [found[name] for name in names]


def _codes(variable: Variable) -> Sequence[float | None]:
    """Each level's own code or else its own number, so that neither changes, or else its rank."""
    levels = variable.levels or ()
    own = [variable.code_of(level) for level in levels]
    numbers = [float(x) if PLAIN_NUMBER.fullmatch(x) and "," not in x else None for x in levels]
    whole = (codes for codes in (own, numbers) if len({*codes} - {None}) == len(levels))
    return next(whole, [float(rank) for rank in range(1, len(levels) + 1)])


def _write_labelled(
    frame: pl.DataFrame, variables: Sequence[Variable], path: Path, suffix: str
) -> None:
    """Ordered levels become labelled codes, which is how these formats keep an order."""
    import pyreadstat

    columns, value_labels, names = [], {}, _allowed(frame.columns, suffix)
    titles = []
    for own, name, variable in zip(frame, names, variables, strict=True):
        titles.append(variable.label or (None if name == own.name else own.name))
        series = own.alias(name)
        labels: Mapping[Any, str] = variable.value_labels
        if isinstance(series.dtype, pl.Enum) and variable.levels:
            codes = _codes(variable)
            labels = {**labels, **dict(zip(codes, variable.levels, strict=True))}
            series = pl.Series(series.name, codes, pl.Float64).gather(series.to_physical())
        # A number needs no label that only repeats it, and Stata has none for fractions.
        if labels := {code: word for code, word in labels.items() if word != spelling(code)}:
            value_labels[series.name] = {int(c) if c == int(c) else c: w for c, w in labels.items()}
        columns.append(
            series.cast(pl.Float64) if series.dtype in (pl.Boolean, pl.Int64) else series
        )
    write = pyreadstat.write_sav if suffix == ".sav" else pyreadstat.write_dta
    try:
        write(
            pl.DataFrame(columns),
            path,
            column_labels=titles,
            variable_value_labels=value_labels,
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise SlopewiseError(
            f"A {suffix} file cannot hold these data: {visible(str(error)).rstrip('.')}. Leave out "
            "any such column with columns= (--columns), or save them as .csv or .parquet."
        ) from None
