"""Print or save a command's result."""

from __future__ import annotations

import os
import shutil
import stat
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from slopewise.cli.options import together

if TYPE_CHECKING:
    from slopewise.api.model import Model
    from slopewise.results.table import Explanation, Table

_RECORDS = (".csv", ".json")
_REPORTS = (".html", ".docx", ".tex", ".md", ".xlsx")

output_options = together(
    click.option(
        "--format",
        "form",
        type=click.Choice(["text", "json", "csv"]),
        default="text",
        help="json and csv give the table at full precision.",
    ),
    click.option(
        "-o", "--output", metavar="PATH", help="Write to a file, in the format of its extension."
    ),
)


class Output:
    """Where a result goes. Make it first, so that a bad path is refused before any long work."""

    def __init__(
        self, options: dict[str, Any], *inputs: str | None, also: Sequence[str] = ()
    ) -> None:
        from slopewise.render.saving import DOCUMENT_SUFFIXES, check_destination

        self.form, self.path = options.pop("form"), options.pop("output")
        if self.path is not None:
            self.inputs = files_read(*inputs)
            suffixes = (*DOCUMENT_SUFFIXES, *_RECORDS, *also) if self.form == "text" else ()
            self.path = check_destination(self.path, suffixes, self.inputs)
            if self.form == "text" and self.suffix in _RECORDS:
                self.form = self.suffix[1:]

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower() if self.path else ""

    @property
    def is_report(self) -> bool:
        return self.form == "text" and self.suffix in _REPORTS

    def show(
        self, table: Callable[[], Table], text: Callable[[], Explanation] | None = None
    ) -> None:
        """Give people `text`, or else the table, and give programs the table's records."""
        if self.form != "text":
            self._records(table())
        elif self.path:
            self.wrote((text or table)().save(self.path))
        else:
            from slopewise.render.saving import in_full
            from slopewise.render.text import as_text

            document = (text or table)()._document
            width = max(60, min(100, shutil.get_terminal_size((100, 24)).columns - 1))
            click.echo(as_text(in_full(document) if _printing_to_a_file() else document, width))

    def _records(self, table: Table) -> None:
        from slopewise.render.records import as_csv, as_json

        self.text(
            (as_csv if self.form == "csv" else as_json)(table._data()).rstrip("\n"), table._inputs
        )

    def text(self, text: str, inputs: Sequence[Path] = ()) -> None:
        """Print or write text as it is."""
        from slopewise.render.records import csv_file
        from slopewise.render.saving import write_atomically

        if self.form == "text" and self.suffix not in ("", ".txt"):
            raise click.UsageError("This result is plain text, so write it to a .txt file.")
        if self.path:
            encoded = csv_file if self.form == "csv" else str.encode
            write_atomically(self.path, encoded(text + "\n"), inputs=[*self.inputs, *inputs])
            self.wrote(self.path)
        else:
            click.echo(text)

    @staticmethod
    def wrote(path: Path) -> None:
        click.echo(f"Wrote {click.format_filename(path)}", err=True)


def files_read(*origins: str | None) -> list[Path]:
    """The files behind a command's arguments, which may be folders or patterns."""
    from slopewise.sources.files.paths import files_named

    return [file for origin in origins if origin for file in files_named(origin)]


def _printing_to_a_file() -> bool:
    try:
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    except (AttributeError, OSError):  # Standard output is closed, or is not the system's.
        return False


def write_report(
    model: Model,
    path: Path,
    level: float,
    working: bool,
    row: int | Mapping[str, Any] | None = None,
    predict: Mapping[str, Any] | None = None,
) -> None:
    written = model.report(path, level=level, working=working, row=row, predict=predict)
    Output.wrote(written)


def write_figure(model: Model, path: Path, **options: Any) -> None:
    """Save a figure, and print the caption and note that the picture leaves out."""
    from slopewise.document.text import plain
    from slopewise.render.saving import save_figure
    from slopewise.report.plotting import figure

    specified = figure(model._subject, **options)
    Output.wrote(save_figure(specified, path, inputs=model._subject.inputs))
    click.echo(f"{plain(specified.caption)}. {plain(specified.note)}".rstrip())
