"""`slopewise predict`."""

from __future__ import annotations

from typing import Any

import click

import slopewise as sw
from slopewise.cli.options import (
    at_option,
    choice,
    fitting_options,
    level_option,
    model_arguments,
    model_from,
    together,
)
from slopewise.cli.output import Output, output_options

prediction_options = together(
    click.option(
        "--interval",
        type=choice(sw.choices.PredictionInterval),
        default="confidence",
        help="For the average case, or for a single new one.",
    ),
    click.option(
        "--scale",
        type=choice(sw.choices.PredictionScale),
        default="original",
        help="standardized gives z-scores, and link log-odds.",
    ),
)


@click.command(short_help="Predict for new cases.")
@model_arguments
@click.argument("new", required=False)
@at_option("Predict at every combination of these values, instead of a file's.")
@prediction_options
@level_option
@output_options
@fitting_options
def predict(
    file: str,
    formula: str,
    new: str | None,
    at: dict[str, list[str]],
    interval: sw.choices.PredictionInterval,
    scale: sw.choices.PredictionScale,
    level: float,
    **options: Any,
) -> None:
    """Fit FORMULA to FILE, and predict for each row of the file NEW, or else of FILE.

    \b
    slopewise predict study.csv "score ~ hours" --at hours=2,4,6
    """
    if new and at:
        raise click.UsageError("Give a file of new cases or --at, but not both.")
    output, na = Output(options, file, new), options["na"]
    steps = [name for name in ("derive", "recode", "score", "longer") if options[name]]
    model = model_from(file, formula, options)
    if new and steps:
        click.echo(
            f"Warning: --{steps[0]} does not apply to the new cases. If they are raw data, put "
            "them through `slopewise prepare` first.",
            err=True,
        )
    cases = sw.read(new, na=na) if new else None
    table = model.predict(cases, at=at or None, interval=interval, scale=scale, level=level)
    output.show(lambda: table)
