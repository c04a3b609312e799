"""`slopewise power`: plan a study."""

from __future__ import annotations

from typing import Any

import click

import slopewise as sw
from slopewise.cli.output import FIGURE_SUFFIXES, Output, output_options, write_figure


@click.command(short_help="Find a sample size, power or the smallest detectable effect.")
@click.option("--predictors", type=int, help="The number of slopes in the full model.")
@click.option("--tested", type=int, help="How many of them the test covers: all by default.")
@click.option("--f-squared", "--f2", type=float, help="The effect, as Cohen's f².")
@click.option("--r-squared", "--r2", type=float, help="The full model's R².")
@click.option(
    "--delta-r-squared", "--delta-r2", type=float, help="What the tested predictors add to R²."
)
@click.option("--n", "-n", type=int, help="The sample size.")
@click.option("--power", type=float, help="The chance of a significant result, such as 0.8.")
@click.option("--alpha", type=float, default=0.05, show_default=True, help="The test's level.")
@click.option("--dropout", type=float, default=0, help="The share of recruits who will be lost.")
@click.option("--curve", is_flag=True, help="Give the power curve as a table instead.")
@output_options
def power(curve: bool, **options: Any) -> None:
    """From two of the effect, --n and --power, find the third for a linear regression.

    An output that ends in .png, .svg or .pdf gets the power curve.

    \b
    slopewise power --predictors 3 --f-squared 0.15 --power 0.8
    slopewise power --predictors 5 --tested 1 --r-squared 0.3 --delta-r-squared 0.05 --n 100
    """
    output = Output(options, also=FIGURE_SUFFIXES)
    plan = sw.power(**options)
    if output.is_figure:
        write_figure(plan, output.path)
    else:
        output.show(plan.curve if curve else lambda: plan)
