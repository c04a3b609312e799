"""R's .rds and .RData files. Columns are converted one by one, so no other object can interfere."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from zoneinfo import available_timezones

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Coded, Variable
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.sources.base import Provenance
from slopewise.sources.cells.conventions import Conventions
from slopewise.sources.cells.fields import Field, Raw, recode
from slopewise.sources.cells.forms import tidy
from slopewise.sources.files.input_file import InputFile, needs_extra
from slopewise.sources.frames.arrays import array_column, categorical_column, unmasked, unusable
from slopewise.sources.frames.forks import require_polars
from slopewise.sources.memory import MemorySource
from slopewise.sources.options import choose_sheet
from slopewise.sources.statistical.labelled import labelled_numbers, labelled_text


@frozen
class RObject:
    """An R object as rdata parses it."""

    parsed: Any
    converter: Any

    def pairs(self) -> Iterator[tuple[str, RObject]]:
        """The entries of a pairlist, which is how R stores a workspace and attributes."""
        entry = self.parsed
        while entry is not None and entry.info.type.name == "LIST":
            yield self.converter.convert(entry.tag), replace(self, parsed=entry.value[0])
            entry = entry.value[1]

    @property
    def attributes(self) -> dict[str, RObject]:
        return dict(replace(self, parsed=self.parsed.attributes).pairs())

    @property
    def values(self) -> Any:
        return self.converter.convert(replace(self.parsed, attributes=None))

    def attribute(self, name: str) -> list[Any]:
        node = self.attributes.get(name)
        return node.values.tolist() if node else []


def read_r(file: InputFile, provenance: Provenance) -> MemorySource:
    options, conventions = provenance.options, provenance.options.conventions
    try:
        import rdata
    except ImportError:
        raise needs_extra(f"Reading the R file {file}", "r") from None
    with file.read_as("an R file"), warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_data(file.path.read_bytes())
        encoding = options.encoding or parsed.extra.encoding or "utf-8"
        root = RObject(parsed.object, rdata.conversion.SimpleConverter(default_encoding=encoding))
        objects = dict(root.pairs()) or {file.path.stem: root}
        name, frame = _choose(objects, file, options.sheet)
        headers = frame.attribute("names")
        columns = [replace(frame, parsed=column) for column in frame.parsed.value]
        labels = {
            header: tidy(str(label[0]))
            for header, column in zip(headers, columns, strict=True)
            if (label := column.attribute("label"))
        }
        # R stores automatic row names as the pair (NA, -rows).
        row_names = frame.attribute("row.names")
        size = abs(row_names[1]) if row_names[:1] == [None] else len(row_names)

    def load(position: int) -> Raw:
        with file.read_as("an R file"):
            return _column(headers[position], columns[position], size, conventions)

    provenance = provenance.noting(f"It is the R data frame {quoted(name)}.", labels=labels)
    return MemorySource(headers, size, load, provenance, conventions)


def _choose(objects: dict[str, RObject], file: InputFile, sheet: Any) -> tuple[str, RObject]:
    frames = [name for name, node in objects.items() if "data.frame" in node.attribute("class")]
    if not frames:
        raise SlopewiseError(
            f"The R file {file} holds no data frame. Save one with saveRDS(as.data.frame(x), ...)."
        )
    name = choose_sheet(sheet, frames, "data frame", str(file))
    return name, objects[name]


def _column(name: str, node: RObject, size: int, conventions: Conventions) -> Raw:
    classes = set(node.attribute("class"))
    if node.parsed.info.type.name not in ("LGL", "INT", "REAL", "STR") or "integer64" in classes:
        raise unusable(name, min(classes, default="list"))
    values = node.values
    if len(values) != size:
        raise unusable(name, "matrix")
    if "factor" in classes:
        levels = ["NA" if level is None else level for level in node.attribute("levels")]
        return categorical_column(name, np.ma.filled(values, 0) - 1, levels, "ordered" in classes)
    codes, absent = node.attributes.get("labels"), node.attribute("na_values")
    pairs = zip(codes.values.tolist(), codes.attribute("names"), strict=True) if codes else ()
    labels = dict(pairs)
    if values.dtype.kind not in "fi":
        cells = array_column(name, values)
        if not isinstance(cells, Coded):
            return cells
        cells = recode(cells, [None if level in absent else level for level in cells.levels])
        return labelled_text(name, cells, labels, conventions)
    numbers = unmasked(values)
    if classes & {"Date", "POSIXct"}:
        days = numbers if "Date" in classes else _local_days(numbers, node.attribute("tzone"))
        return Field.holding(Variable(name, "date"), days)
    low, high = node.attribute("na_range") or (np.inf, -np.inf)
    declared = np.isin(numbers, absent) | (low <= numbers) & (numbers <= high)
    numbers = np.where(declared, np.nan, numbers)
    if labels:
        return labelled_numbers(name, numbers, labels, conventions)
    return Field.of_numbers(name, numbers)


def _local_days(seconds: Floats, zone: list[str]) -> Floats:
    """R counts seconds in UTC, and names the zone whose clock shows them."""
    if not zone or zone[0] not in available_timezones():
        return seconds / 86_400
    import polars as pl

    from slopewise.sources.frames.from_polars import days

    require_polars()
    moments = pl.Series(seconds * 1e6).cast(pl.Int64, strict=False).cast(pl.Datetime("us", "UTC"))
    return days(moments.dt.convert_time_zone(zone[0]))
