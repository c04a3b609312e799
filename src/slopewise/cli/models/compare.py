"""`slopewise compare`: several models of one outcome, or a hierarchical regression."""

from __future__ import annotations

from typing import Any

import click

import slopewise as sw
from slopewise.cli.file_options import data_from
from slopewise.cli.options import (
    fitting_options,
    in_units,
    keywords_from,
    require_file_first,
    unit_options,
)
from slopewise.cli.output import Output, output_options, report_options


@click.command(short_help="Compare models, or build one up in blocks.")
@click.argument("file")
@click.argument("formulas", nargs=-1, required=True)
@click.option("--add", multiple=True, metavar="TERMS", help="The terms of a further block.")
@click.option("--coefficients", is_flag=True, help="Give only the coefficients, side by side.")
@output_options
@report_options
@unit_options
@fitting_options
def compare(
    file: str, formulas: tuple[str, ...], add: tuple[str, ...], coefficients: bool, **options: Any
) -> None:
    """Compare FORMULAS on the rows of FILE that are complete for all of them.

    A formula with no ~, or one given with --add, is a block of terms added to the one before.

    \b
    slopewise compare study.csv "score ~ hours" "score ~ anxiety"
    slopewise compare study.csv "score ~ hours" --add "motivation + anxiety" --add group
    """
    require_file_first(file, formulas[0])
    steps = [*formulas, *add]
    if len(steps) < 2:
        raise click.UsageError("Give a second formula, or a block of terms with --add.")
    output = Output(options, file)
    blocks = in_units(sw.blocks(steps, data_from(file, options), **keywords_from(options)), options)
    if all(step.partition("~")[0].strip(" .") and "~" in step for step in steps):
        table = sw.compare(blocks.models)
    elif output.is_report and not coefficients:
        output.wrote(blocks.report(output.path, **output.for_report))
        return
    else:
        table = blocks.comparison()
    output.show(table.coefficients if coefficients else lambda: table)
