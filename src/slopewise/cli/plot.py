"""`slopewise plot`: one figure of a model."""

from __future__ import annotations

from typing import Any

import click

from slopewise.cli.options import (
    at_option,
    fitting_options,
    level_option,
    model_arguments,
    model_from,
    unit_options,
)
from slopewise.cli.output import files_read, write_figure


@click.command(short_help="Draw a figure of a model.")
@model_arguments
@click.option(
    "--kind",
    metavar="KIND",
    help="data, plane, added_variable, standardized, forest, means, slopes, johnson_neyman, "
    "probability, importance or checks. The default suits the model.",
)
@click.option(
    "--variable",
    "variables",
    multiple=True,
    metavar="NAME",
    help="The variable to show. Repeat it for moderators.",
)
@at_option("The values or levels of a moderator.")
@click.option(
    "--interval",
    type=click.Choice(["confidence", "prediction"]),
    default="confidence",
    help="prediction adds a band for single cases.",
)
@level_option
@click.option("-o", "--output", required=True, metavar="PATH", help="A .png, .svg or .pdf file.")
@unit_options
@fitting_options
def plot(file: str, formula: str, output: str, **options: Any) -> None:
    """Draw FORMULA, fitted to the data in FILE, and print the figure's caption.

    \b
    slopewise plot study.csv "score ~ hours * anxiety" -o slopes.png
    slopewise plot study.csv "score ~ hours + group" --kind means -o means.svg
    """
    from slopewise.render.saving import FIGURE_SUFFIXES, check_destination
    from slopewise.report.figure_kinds import kind_named

    path = check_destination(output, FIGURE_SUFFIXES, files_read(file))
    asked = {name: options.pop(name) for name in ("kind", "variables", "at", "interval", "level")}
    if asked["kind"] is not None:
        kind_named(asked["kind"])
    write_figure(model_from(file, formula, options), path, **asked)
