"""SPSS, Stata and SAS files, whose columns and values carry labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Coded, Variable
from slopewise.sources.base import Provenance
from slopewise.sources.cells import NUMBERS, read_cell, tidy
from slopewise.sources.column import Column, Raw, recode, spelling
from slopewise.sources.memory import MemorySource
from slopewise.sources.options import Conventions, Options
from slopewise.sources.parts import InputFile
from slopewise.sources.spss_weight import portable_weight, system_weight
from slopewise.sources.unreadable import reading

XPORT_RECORD_BYTES = 80


def read_labelled(
    file: InputFile, reader: str, title: str, options: Options, provenance: Provenance
) -> MemorySource:
    import pyreadstat

    from slopewise.sources.polars_frames import floats, polars_column

    keywords: dict[str, Any] = {"encoding": options.encoding} if options.encoding else {}
    # SAS keeps value labels in a catalogue beside the data.
    beside = (file.path.with_suffix(".sas7bcat"), file.path.with_name("formats.sas7bcat"))
    catalogue = next((path for path in beside if path.is_file()), None)
    with reading(file, title):
        read = getattr(pyreadstat, f"read_{reader}")
        frame, meta = read(file.path, output_format="polars", **keywords)
        value_labels = meta.variable_value_labels
        if reader == "sas7bdat" and catalogue:
            formats = pyreadstat.read_sas7bcat(catalogue, output_format="dict")[1].value_labels
            value_labels = {n: formats.get(f, {}) for n, f in meta.variable_to_label.items()}
        if meta.number_rows not in (None, frame.height):
            raise EOFError(f"it has {frame.height:,} of its {meta.number_rows:,} rows")
        if reader == "xport" and file.size % XPORT_RECORD_BYTES:
            raise EOFError("it ends in the middle of a record")
        weight = portable_weight(file.path) if reader == "por" else None
        if reader == "sav":
            types = meta.readstat_variable_types
            weight = system_weight(file.path, [n for n in types if types[n] != "string"])
    conventions = Conventions.of_file(options)

    def load(position: int) -> Raw:
        series = frame.to_series(position)
        name, labels = series.name, value_labels.get(series.name)
        if labels and series.dtype.is_numeric():
            return labelled_numbers(name, floats(series), labels, conventions)
        raw = polars_column(name, series)
        return (
            labelled_text(name, raw, labels or {}, conventions) if isinstance(raw, Coded) else raw
        )

    labels = {name: tidy(label) for name, label in meta.column_names_to_labels.items() if label}
    provenance = replace(provenance.noting(f"It is {title}.", labels=labels), weight=weight)
    return MemorySource(frame.columns, frame.height, load, provenance, conventions)


def labelled_numbers(
    name: str, values: Floats, labels: Mapping[Any, str], conventions: Conventions
) -> Column:
    """A factor in code order if every value has a word for a label, and otherwise numbers."""
    # Stata's labelled missing values, such as .a, come as letters.
    by_code = {float(c): tidy(label) for c, label in labels.items() if not isinstance(c, str)}
    absent = [code for code, label in by_code.items() if label in conventions.na]
    values = np.where(np.isin(values, absent), np.nan, conventions.hide_missing(values))
    present = ~np.isnan(values)
    codes = np.unique(values[present])
    words = [by_code.get(code, "") for code in codes.tolist()]
    if not words or not all(word and read_cell(word).form not in NUMBERS for word in words):
        return Column.holding(Variable(name, "number", value_labels=by_code), values)
    levels = _distinct(dict(zip(codes.tolist(), words, strict=True)))
    places = np.where(present, np.searchsorted(codes, values), -1)
    variable = Variable(name, "labelled", levels=levels, value_labels=by_code)
    return Column.holding(variable, Coded(places, levels, codes))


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
    return Column.holding(Variable(name, "text", levels=levels), values)


def _distinct(labels: Mapping[Any, str]) -> tuple[str, ...]:
    """Two codes with one label stay two levels."""
    uses = Counter(labels.values())
    return tuple(
        label if uses[label] == 1 else f"{label} ({spelling(code)})"
        for code, label in labels.items()
    )
