"""The commands that need no model: `describe`, `reliability`, `correlations` and `prepare`."""

from __future__ import annotations

from typing import Any, get_args

import click

import slopewise as sw
from slopewise.cli.file_options import READING_OPTIONS, data_from
from slopewise.cli.options import level_option, together
from slopewise.cli.output import Output, echo, output_options

data_options = together(*READING_OPTIONS)


def _columns(given: tuple[str, ...], data: sw.Dataset) -> list[str] | None:
    """Names may be separate arguments, or have commas between them."""
    lists = ([text] if text in data.names else text.split(",") for text in given)
    return [name for names in lists for name in names] or None


@click.command(short_help="Show how a file is read, and what its columns hold.")
@click.argument("file")
@click.argument("columns", nargs=-1)
@click.option("--by", multiple=True, metavar="COLUMN", help="Describe each group of this column.")
@output_options
@data_options
def describe(file: str, columns: tuple[str, ...], by: tuple[str, ...], **options: Any) -> None:
    """Show how FILE is read, and the type, label, missing count and values of COLUMNS, or of all.

    \b
    slopewise describe study.sav
    slopewise describe study.sav score hours --by group
    """
    output, data = Output(options, file), data_from(file, options)
    output.show(lambda: data.describe(_columns(columns, data), by=_columns(by, data)))


@click.command(short_help="Give the alpha and omega of a scale.")
@click.argument("file")
@click.argument("scale", required=False)
@click.option("--by-item", is_flag=True, help="Give each item's part in the scale instead.")
@output_options
@data_options
def reliability(file: str, scale: str | None, by_item: bool, **options: Any) -> None:
    """Give the reliability of each scale that --score makes from FILE, or only of SCALE.

    \b
    slopewise reliability survey.csv --score stress=s1:s5 --reverse s3 --limits 1,5
    """
    output, data = Output(options, file), data_from(file, options)
    output.show(lambda: data.reliability(scale, by_item=by_item))


@click.command(short_help="Give a table of means, SDs and correlations.")
@click.argument("file")
@click.argument("columns", nargs=-1)
@click.option("--explain", is_flag=True, help="Add a sentence for each pair.")
@level_option
@output_options
@data_options
def correlations(
    file: str, columns: tuple[str, ...], explain: bool, level: float, **options: Any
) -> None:
    """Correlate COLUMNS of FILE, or all that hold numbers.

    \b
    slopewise correlations study.csv score hours motivation -o table1.docx
    """
    output, data = Output(options, file), data_from(file, options)
    table = data.correlations(_columns(columns, data), level=level)
    output.show(lambda: table, lambda: table + table.explain() if explain else table)


@click.command(short_help="Filter, score and reshape data, and save them.")
@click.argument("file")
@click.option("-o", "--output", metavar="PATH", help="A .csv, .parquet, .xlsx, .sav or .dta file.")
@click.option("--columns", multiple=True, metavar="COLUMN,COLUMN", help="Save only these.")
@data_options
def prepare(file: str, output: str | None, columns: tuple[str, ...], **options: Any) -> None:
    """Say what each step does to the rows of FILE and, with -o, save the result.

    \b
    slopewise prepare survey.csv --where "age >= 18" --score stress=s1:s5 -o clean.sav
    """
    if output is None and columns:
        raise click.UsageError("--columns says what to save, so it needs -o, as in -o clean.csv.")
    if output is not None:
        sw.check_output(output, file, suffixes=get_args(sw.choices.DataSuffix))
    data = data_from(file, options)
    history = data.history()
    saved = None if output is None else data.save(output, columns=_columns(columns, data))
    echo(history)
    if saved:
        Output.wrote(saved)
