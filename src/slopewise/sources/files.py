"""Open files with the reader for their format, in memory if they are small."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from slopewise.core.errors import SlopewiseError
from slopewise.sources.base import BaseSource, Provenance
from slopewise.sources.delimited import open_text
from slopewise.sources.formats import TEXT, Format, format_of
from slopewise.sources.options import Conventions, Options
from slopewise.sources.parts import InputFile, Part
from slopewise.sources.paths import input_files
from slopewise.sources.stream import StreamSource
from slopewise.sources.text_stream import TextStream

SMALL_COLUMNAR_CELLS = 1_000_000
TASK_BYTES = 2**25
"""How much of a large text file one task on a cluster reads."""

_APPLY_TO = {
    "sheet": ("workbook", "r"),
    "header_row": ("text", "workbook"),
    "keep_rows": ("text", "workbook"),
    "drop_rows": ("text", "workbook"),
    "separator": ("text",),
    "encoding": ("text", "sav", "dta", "sas7bdat", "xport", "r"),
}


def open_files(origins: Sequence[str], options: Options, client: object = None) -> BaseSource:
    files = [file for origin in origins for file in input_files(origin)]
    formats = [format_of(file) for file in files]
    kind = formats[0]
    for file, other in zip(files, formats, strict=True):
        if other is not kind:
            raise SlopewiseError(
                f"The parts disagree: {files[0]} is {kind.title}, and {file} is {other.title}. "
                f"Choose one kind with a pattern, such as '*{kind.extensions[0]}'."
            )
    for option in options.given:
        if option in _APPLY_TO and kind.key not in _APPLY_TO[option]:
            raise SlopewiseError(f"{files[0]} is {kind.title}, to which {option} does not apply.")
    origin = origins[0] if len(origins) == 1 else f"{origins[0]} and {len(origins) - 1:,} more"
    provenance = Provenance(origin, tuple(file.path for file in files), options, (*origins,))
    if files[1:] and options.drop_rows:
        raise SlopewiseError(
            f"drop_rows counts the rows of one file, and there are {len(files):,} files. Delete "
            "the rows from the file that holds them."
        )
    if files[1:]:
        provenance = provenance.noting(
            f"They come from {len(files):,} files, starting with {files[0]}."
        )
    if kind is TEXT:
        return _text_source(files, options, provenance, client)
    if kind.key in ("parquet", "arrow"):
        return _columnar_source(files, kind, options, provenance, client)
    if files[1:] or client is not None:
        raise SlopewiseError(
            f"{files[0]} is {kind.title}. Only CSV, Parquet and Arrow files can be read several "
            "at a time or on a cluster."
        )
    return _whole_file(files[0], kind, options, provenance)


def _whole_file(
    file: InputFile, kind: Format, options: Options, provenance: Provenance
) -> BaseSource:
    if kind.key == "workbook":
        from slopewise.sources.sheets import read_workbook

        return read_workbook(file, options, provenance)
    if kind.key == "r":
        from slopewise.sources.r_files import read_r

        return read_r(file, options, provenance)
    from slopewise.sources.labelled import read_labelled

    return read_labelled(file, kind.key, kind.title, options, provenance)


def _text_source(
    files: list[InputFile], options: Options, provenance: Provenance, client: object
) -> BaseSource:
    parts = [open_text(file, options) for file in files]
    first = parts[0]
    provenance = provenance.noting(*first.notes, labels=first.layout.labels)
    if len(parts) == 1 and first.small and client is None:
        return first.in_memory(provenance)
    # What one file settles holds for all, unless another settles it differently.
    marks = {part.parser.conventions.decimal for part in parts} - {None}
    doubt = len(marks) > 1 or (not marks and any(p.parser.conventions.doubt_points for p in parts))
    decimal = marks.pop() if len(marks) == 1 else None
    conventions = replace(first.parser.conventions, decimal=decimal, doubt_points=doubt)
    parts = [replace(part, parser=replace(part.parser, conventions=conventions)) for part in parts]
    return TextStream(parts, provenance, conventions, client, TASK_BYTES)


def _columnar_source(
    files: list[InputFile], kind: Format, options: Options, provenance: Provenance, client: object
) -> BaseSource:
    from slopewise.sources.columnar import open_columnar
    from slopewise.sources.partitions import folder_columns
    from slopewise.sources.polars_frames import polars_source

    folders = folder_columns([file.name for file in files], provenance.paths)
    parquet = kind.key == "parquet"
    parts = [open_columnar(f, parquet, each) for f, each in zip(files, folders, strict=True)]
    first, conventions = parts[0], Conventions.of_file(options)
    provenance = provenance.noting(f"It is {kind.title}.")
    if (
        client is None
        and not parts[1:]
        and first.weight * len(first.schema) <= SMALL_COLUMNAR_CELLS
    ):
        return polars_source(first.whole(), provenance, conventions)
    return _stream(parts, provenance, conventions, client)


def _stream(
    parts: Sequence[Part], provenance: Provenance, conventions: Conventions, client: object
) -> StreamSource:
    if client is None:
        return StreamSource(parts, provenance, conventions)
    from slopewise.sources.cluster import DaskCluster

    return StreamSource(parts, provenance, conventions, DaskCluster(parts, client))
