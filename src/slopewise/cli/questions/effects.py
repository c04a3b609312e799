"""`slopewise effects`: average marginal effects, and the classification table."""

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


@click.command(short_help="Give average marginal effects, or a classification table.")
@model_arguments
@click.option(
    "--classification", is_flag=True, help="Set observed outcomes against predicted ones instead."
)
@click.option(
    "--threshold",
    type=float,
    metavar="P",
    help="Classify, and predict the event from this probability up.  [default: 0.5]",
)
@level_option
@output_options
@unit_options
@fitting_options
def effects(
    file: str,
    formula: str,
    classification: bool,
    threshold: float | None,
    level: float,
    **options: Any,
) -> None:
    """Say how the prediction changes with each variable, on average over the rows.

    \b
    slopewise effects study.csv "passed ~ hours + group" --family binomial
    """
    output = Output(options, file)
    model = model_from(file, formula, options)
    if classification or threshold is not None:
        output.show(lambda: model.classification(threshold=0.5 if threshold is None else threshold))
    else:
        output.show(lambda: model.marginal_effects(level=level))
