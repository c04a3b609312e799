"""SPSS, Stata and SAS files, whose columns and values carry labels."""

from __future__ import annotations

import codecs
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Coded, Variable
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.sources.base import Provenance
from slopewise.sources.cells.conventions import Conventions
from slopewise.sources.cells.fields import Field, Raw, recode, spelling
from slopewise.sources.cells.forms import NUMBERS, read_cell, tidy
from slopewise.sources.files.formats import Format
from slopewise.sources.files.input_file import InputFile, quoted_path
from slopewise.sources.frames.forks import require_polars
from slopewise.sources.memory import MemorySource
from slopewise.sources.statistical.calendars import family, sas_moments, spss_moments, stata_moments
from slopewise.sources.statistical.spss_weight import portable_weight, system_weight

XPORT_RECORD_BYTES = 80

_MOMENTS = {"sav": spss_moments, "por": spss_moments, "dta": stata_moments}
_SAS_NUMBER = re.compile(r"|[DEFZ]|BESTD?X?|(COMMA|DOLLAR|EURO|NUM)X?|PERCENTN?")
"""The usual formats that SAS has built in for numbers, which need no catalogue."""
_ICONV_NAMES = {"mac-roman": "macintosh", "mac-latin2": "mac-centraleurope", "utf-8-sig": "utf-8"}


def read_labelled(file: InputFile, kind: Format, provenance: Provenance) -> MemorySource:
    from slopewise.sources.frames.from_polars import floats, polars_column

    reader, title, options = kind.key, kind.title, provenance.options
    with file.read_as(title):
        frame, meta = _read(file, reader, options.encoding)
        weight = portable_weight(file.path) if reader == "por" else None
        types = meta.readstat_variable_types
        if reader == "sav":
            weight = system_weight(file.path, [n for n in types if types[n] != "string"])
    notes, value_labels, broken = [f"It is {title}."], meta.variable_value_labels, None
    if reader == "sas7bdat" and (catalogue := _catalogue(file.path)):
        if (formats := _formats(catalogue, options.encoding)) is None:
            broken = f"the catalogue {quoted_path(catalogue.name)} beside the data cannot be read"
            notes.append(f"There are no value labels, because {broken}.")
        else:
            value_labels = {n: formats.get(f, {}) for n, f in meta.variable_to_label.items()}
    conventions, moments = options.conventions, _MOMENTS.get(reader, sas_moments)

    def load(position: int) -> Raw:
        series = frame.to_series(position)
        name, labels = series.name, value_labels.get(series.name) or {}
        if not series.dtype.is_numeric():
            raw = polars_column(name, series)
            return labelled_text(name, raw, labels, conventions) if isinstance(raw, Coded) else raw
        values, single = floats(series), types[name] == "float"
        display = meta.original_variable_types[name] or ""
        if dated := moments(name, conventions.hide_missing(values, single), display):
            return dated
        if labels:
            return labelled_numbers(name, values, labels, conventions, single)
        problem = None
        if broken and not _SAS_NUMBER.fullmatch(family(display)):
            problem = (
                f"The column {quoted(name)} has the format {quoted(display)}, so its numbers may "
                f"be codes, but {broken}. Replace the catalogue, move it away to use the numbers, "
                "or put the column in factor()."
            )
        return Field(Variable(name, "number", problem=problem), values.__getitem__, single)

    labels = {name: tidy(label) for name, label in meta.column_names_to_labels.items() if label}
    provenance = replace(provenance.noting(*notes, labels=labels), weight=weight)
    return MemorySource(frame.columns, frame.height, load, provenance, conventions)


def _read(file: InputFile, reader: str, encoding: str | None) -> tuple[Any, Any]:
    """A file's rows, with dates as the numbers that are stored, and its metadata."""
    import pyreadstat

    require_polars()
    read = getattr(pyreadstat, f"read_{reader}")
    try:
        frame, meta = read(
            file.path, output_format="polars", disable_datetime_conversion=True, **_iconv(encoding)
        )
    except (pyreadstat.ReadstatError, UnicodeDecodeError) as error:
        if not re.search("character set|encoding|decode", str(error)):
            raise
        which = quoted(encoding) if encoding else "the character set that it declares"
        raise SlopewiseError(
            f"The text in the file {file} cannot be read in {which}. Name its encoding, as in "
            "sw.read(..., encoding='windows-1252') or, for a file from an old Mac, "
            "--encoding mac-roman."
        ) from None
    if meta.number_rows not in (None, frame.height):
        raise EOFError(f"it has {frame.height:,} of its {meta.number_rows:,} rows")
    if reader == "xport" and file.size % XPORT_RECORD_BYTES:
        raise EOFError("it ends in the middle of a record")
    return frame, meta


def _iconv(encoding: str | None) -> dict[str, Any]:
    """The keyword for pyreadstat, which knows iconv's names for encodings and not Python's."""
    if not encoding:
        return {}
    name = codecs.lookup(encoding).name.replace("_", "-")
    return {"encoding": _ICONV_NAMES.get(name, name)}


def _catalogue(data: Path) -> Path | None:
    """SAS keeps value labels in a file beside the data."""
    beside = (data.with_suffix(".sas7bcat"), data.with_name("formats.sas7bcat"))
    return next((path for path in beside if path.is_file()), None)


def _formats(catalogue: Path, encoding: str | None) -> Mapping[str, Any] | None:
    """The value labels of each format, or None if they cannot be read."""
    import pyreadstat

    try:
        meta = pyreadstat.read_sas7bcat(catalogue, output_format="dict", **_iconv(encoding))[1]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeDecodeError, OSError):
        return None
    return dict(meta.value_labels)


def labelled_numbers(
    name: str,
    values: Floats,
    labels: Mapping[Any, str],
    conventions: Conventions,
    single: bool = False,
) -> Field:
    """A factor in code order if every value has a word for a label, and otherwise numbers."""
    # Stata's labelled missing values, such as .a, come as letters.
    by_code = {float(c): tidy(label) for c, label in labels.items() if not isinstance(c, str)}
    absent = [code for code, label in by_code.items() if label in conventions.na]
    values = np.where(np.isin(values, absent), np.nan, conventions.hide_missing(values, single))
    present = ~np.isnan(values)
    codes = np.unique(values[present])
    words = [by_code.get(code, "") for code in codes.tolist()]
    if not words or not all(word and read_cell(word).form not in NUMBERS for word in words):
        return Field.holding(Variable(name, "number", value_labels=by_code), values)
    levels = _distinct(dict(zip(codes.tolist(), words, strict=True)))
    places = np.where(present, np.searchsorted(codes, values), -1)
    variable = Variable(name, "labelled", levels=levels, value_labels=by_code)
    return Field.holding(variable, Coded(places, levels, codes))


def labelled_text(
    name: str, cells: Coded, labels: Mapping[Any, str], conventions: Conventions
) -> Raw:
    """Codes such as 'm' and 'f' go by their labels, if they all have one."""
    if not labels:
        return cells
    codes = sorted(level for level in cells.levels if tidy(level) not in ("", *conventions.na))
    if not codes or not all(labels.get(code) for code in codes):
        return cells
    levels = _distinct({code: tidy(labels[code]) for code in codes})
    by_code = dict(zip(codes, levels, strict=True))
    values = recode(cells, [by_code.get(level) for level in cells.levels])
    return Field.holding(Variable(name, "text", levels=levels), values)


def _distinct(labels: Mapping[Any, str]) -> tuple[str, ...]:
    """Two codes with one label stay two levels."""
    uses = Counter(labels.values())
    return tuple(
        label if uses[label] == 1 else f"{label} ({spelling(code)})"
        for code, label in labels.items()
    )
