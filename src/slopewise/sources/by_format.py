"""Open files with the reader for their format, in memory if they are small."""

from __future__ import annotations

from collections.abc import Sequence

from slopewise.core.errors import SlopewiseError
from slopewise.sources.base import BaseSource, Provenance
from slopewise.sources.files.formats import TEXT, format_of
from slopewise.sources.files.paths import input_files
from slopewise.sources.options import ReadOptions
from slopewise.sources.text.stream import open_texts

_APPLY_TO = {
    "sheet": ("workbook", "r"),
    "header_row": ("text", "workbook"),
    "keep_rows": ("text", "workbook"),
    "drop_rows": ("text", "workbook"),
    "separator": ("text",),
    "encoding": ("text", "sav", "dta", "sas7bdat", "xport", "r"),
}


def open_files(origins: Sequence[str], options: ReadOptions, client: object = None) -> BaseSource:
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
        note = f"They come from {len(files):,} files, starting with {files[0]}."
        provenance = provenance.noting(note)
    if kind is TEXT:
        return open_texts(files, provenance, client)
    if kind.key in ("parquet", "arrow"):
        from slopewise.sources.columnar.lazy import open_columnar

        return open_columnar(files, kind, provenance, client)
    if files[1:] or client is not None:
        raise SlopewiseError(
            f"{files[0]} is {kind.title}. Only CSV, Parquet and Arrow files can be read several "
            "at a time or on a cluster."
        )
    if kind.key == "workbook":
        from slopewise.sources.workbooks.sheets import read_workbook

        return read_workbook(files[0], provenance)
    if kind.key == "r":
        from slopewise.sources.statistical.r_files import read_r

        return read_r(files[0], provenance)
    from slopewise.sources.statistical.labelled import read_labelled

    return read_labelled(files[0], kind, provenance)
