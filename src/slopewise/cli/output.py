"""Print or save a command's result."""

from __future__ import annotations

import os
import shutil
import stat
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

import click

import slopewise as sw
from slopewise.cli.options import together

FIGURE_SUFFIXES = get_args(sw.choices.FigureSuffix)
_DOCUMENTS, _RECORDS = get_args(sw.choices.DocumentSuffix), get_args(sw.choices.RecordFormat)

output_options = together(
    click.option(
        "--format",
        "form",
        type=click.Choice(["text", *_RECORDS]),
        default="text",
        help="json and csv give the table at full precision.",
    ),
    click.option(
        "-o", "--output", metavar="PATH", help="Write to a file, in the format of its extension."
    ),
)

report_options = together(
    click.option(
        "--no-appendix", is_flag=True, help="Leave the lesson and checks out of a report."
    ),
    click.option(
        "--anova-type",
        type=click.Choice(["1", "2", "3"]),
        help="The sums of squares in a report (default 2).",
    ),
    click.option(
        "--simple-effects",
        metavar="VARIABLE",
        help="In a report, give this variable's effects at the values of its moderators.",
    ),
)


class Output:
    """Where a result goes. Make it first, so that a bad path is refused before any long work."""

    def __init__(
        self, options: dict[str, Any], *inputs: str | None, also: Sequence[str] = ()
    ) -> None:
        self.form, self.path = options.pop("form"), options.pop("output")
        self.for_report: dict[str, Any] = {
            name: value
            for name in ("anova_type", "simple_effects")
            if (value := options.pop(name, None)) is not None
        } | ({"appendix": False} if options.pop("no_appendix", False) else {})
        if self.path is not None:
            known = (*_DOCUMENTS, *(f".{form}" for form in _RECORDS), *also)
            suffixes = known if self.form == "text" else ()
            self.path = sw.check_output(self.path, *filter(None, inputs), suffixes=suffixes)
            if self.form == "text" and self.suffix[1:] in _RECORDS:
                self.form = self.suffix[1:]
        if self.for_report and not self.is_report:
            raise click.UsageError(
                "--no-appendix, --anova-type and --simple-effects are for a report, as in "
                "-o results.docx."
            )

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower() if self.path else ""

    @property
    def is_report(self) -> bool:
        return self.form == "text" and self.suffix in _DOCUMENTS and self.suffix != ".txt"

    @property
    def is_figure(self) -> bool:
        return self.form == "text" and self.suffix in FIGURE_SUFFIXES

    def show(
        self, table: Callable[[], sw.Table], text: Callable[[], sw.Explanation] | None = None
    ) -> None:
        """Give people `text`, or else the table, and give programs the table's records."""
        if self.form != "text" and self.path:
            self.wrote(table().save(self.path, format=self.form))
        elif self.form != "text":
            click.echo(table().to_csv() if self.form == "csv" else table().to_json(), nl=False)
        elif self.path:
            self.wrote((text or table)().save(self.path))
        else:
            echo((text or table)())

    @staticmethod
    def wrote(path: Path) -> None:
        click.echo(f"Wrote {click.format_filename(path)}", err=True)


def echo(text: sw.Explanation) -> None:
    width = max(60, min(100, shutil.get_terminal_size((100, 24)).columns - 1))
    click.echo(text.to_text(width=width, whole=_printing_to_a_file()))


def _printing_to_a_file() -> bool:
    try:
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    except (AttributeError, OSError):  # Standard output is closed, or is not the system's.
        return False


def write_figure(
    model: sw.Model | sw.Mediation | sw.PowerAnalysis, path: Path, *what: Any, **options: Any
) -> None:
    """Save a figure, and print the caption and note that the picture leaves out."""
    drawn = model.plot(*what, path=path, **options)
    Output.wrote(path)
    click.echo(f"{drawn.caption}. {drawn.note}".rstrip())
