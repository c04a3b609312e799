"""`slopewise plot`: one figure of a model."""

from __future__ import annotations

from typing import Any, get_args

import click

import slopewise as sw
from slopewise.cli.options import (
    at_option,
    choice,
    fitting_options,
    level_option,
    model_arguments,
    model_from,
    unit_options,
)
from slopewise.cli.output import FIGURE_SUFFIXES, write_figure


class _Kind(click.Choice[str]):
    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return "_".join(str(choice).lower().replace("-", " ").split()).replace("ised", "ized")


@click.command(short_help="Draw a figure of a model.")
@model_arguments
@click.option(
    "--kind",
    type=_Kind(get_args(sw.choices.FigureKind)),
    help="The default suits the model.",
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
    type=choice(sw.choices.PredictionInterval),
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
    path = sw.check_output(output, file, suffixes=FIGURE_SUFFIXES)
    what = options.pop("kind"), *options.pop("variables")
    asked = {name: options.pop(name) for name in ("at", "interval", "level")}
    write_figure(model_from(file, formula, options), path, *what, **asked)
