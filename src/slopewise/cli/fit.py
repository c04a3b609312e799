"""`slopewise fit`: the main job."""

from __future__ import annotations

from typing import Any

import click

from slopewise.cli.options import (
    fitting_options,
    level_option,
    model_arguments,
    model_from,
    unit_options,
)
from slopewise.cli.output import Output, output_options


@click.command(short_help="Fit a model, and explain it.")
@model_arguments
@click.option("--working", is_flag=True, help="Show the arithmetic.")
@click.option("--row", type=int, metavar="N", help="The row that the working rebuilds, from 1.")
@click.option("--summary", is_flag=True, help="Print R's summary() instead.")
@level_option
@output_options
@unit_options
@fitting_options
def fit(
    file: str,
    formula: str,
    working: bool,
    row: int | None,
    summary: bool,
    level: float,
    **options: Any,
) -> None:
    """Fit FORMULA to the data in FILE, or to standard input if FILE is -.

    \b
    slopewise fit study.csv "score ~ hours + motivation"
    """
    output = Output(options, file)
    model = model_from(file, formula, options)
    if summary:
        click.echo(model.summary())
        return
    output.show(
        lambda: model._with_betas(level),
        lambda: model.overview(working=working, row=row, level=level),
    )
