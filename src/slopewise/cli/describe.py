"""`slopewise describe`."""

from __future__ import annotations

from typing import Any

import click

from slopewise.cli.file_options import READING_OPTIONS, data_from
from slopewise.cli.options import together
from slopewise.cli.output import Output, output_options


@click.command(short_help="Show how a file is read, and what its columns hold.")
@click.argument("file")
@output_options
@together(*READING_OPTIONS)
def describe(file: str, **options: Any) -> None:
    """Show how FILE is read, and each column's type, label, missing count and values.

    \b
    slopewise describe study.sav
    """
    output = Output(options, file)
    output.show(data_from(file, options).describe)
