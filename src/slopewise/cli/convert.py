"""`slopewise convert`: a model from summary statistics."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import click

import slopewise as sw
from slopewise.cli.options import Command, at_option, in_units, level_option, pairs, word_options
from slopewise.cli.output import Output, output_options
from slopewise.cli.predict import prediction_options


def _figures(
    context: click.Context, option: click.Parameter, given: Sequence[str]
) -> dict[str, float]:
    """Read NAME=NUMBER, given repeatedly or with commas between."""
    split = [
        pair for text in given for pair in re.split(r"(?<=[\d.]),(?=[^=]*[^\d.,=][^=]*=)", text)
    ]
    figures = {}
    for name, text in pairs(context, option, split).items():
        try:
            figures[name] = float(text.replace("−", "-"))
        except ValueError:
            raise click.BadParameter(
                f"{text!r} for {name!r} is not a number such as 2.5."
            ) from None
    return figures


def _figure_option(
    *names: str, help: str, metavar: str = "NAME=NUMBER"
) -> Callable[[Command], Command]:
    return click.option(*names, multiple=True, callback=_figures, metavar=metavar, help=help)


def _pair(text: str) -> tuple[str, ...]:
    if text.count(":") != 1:
        raise click.UsageError(f"{text!r} must name two variables, as in --r score:hours=.6")
    return tuple(name.strip() for name in text.split(":"))


@click.command(short_help="Convert between slopes and betas, from summary statistics.")
@click.argument("outcome")
@_figure_option("--mean", "--means", "means", help="A variable's mean. Give one for each.")
@_figure_option("--sd", "--sds", "sds", help="A variable's SD. Give one for each.")
@_figure_option("--slope", "--slopes", "slopes", help="A predictor's slope in original units.")
@_figure_option("--beta", "--betas", "betas", help="A predictor's beta, instead of its slope.")
@_figure_option(
    "--r",
    "--correlations",
    "correlations",
    metavar="A:B=NUMBER",
    help="A correlation. Give one for each pair, instead of slopes.",
)
@click.option("--n", type=int, help="The sample size, for tests and intervals.")
@at_option("Also predict at these values.")
@prediction_options
@click.option("--working", is_flag=True, help="Show the arithmetic.")
@click.option("--standardize", is_flag=True, help="Give the results in standard units.")
@word_options
@level_option
@output_options
def convert(
    outcome: str,
    at: dict[str, list[str]],
    interval: sw.choices.PredictionInterval,
    scale: sw.choices.PredictionScale,
    working: bool,
    level: float,
    **options: Any,
) -> None:
    """Explain a regression of OUTCOME from a paper's or an exercise's figures.

    \b
    slopewise convert score --means score=70,hours=5 --sds score=10,hours=2 --slopes hours=3
    """
    output, units = Output(options), {"standardize": options.pop("standardize")}
    given: dict[str, Any] = {
        name: options.pop(name) or None for name in ("slopes", "betas", "correlations")
    }
    if given["correlations"]:
        given["correlations"] = {_pair(text): r for text, r in given["correlations"].items()}
    model = in_units(sw.from_summary(outcome, **given, **options), units)
    predict: dict[str, Any] = {"at": at, "interval": interval, "scale": scale}
    first = {name: values[0] for name, values in at.items()} if at and working else None
    if output.is_report:
        asked = predict if at else None
        output.wrote(
            model.report(output.path, level=level, working=working, row=first, predict=asked)
        )
    elif at:
        table = model.predict(level=level, **predict)
        output.show(lambda: table, lambda: model.overview(row=first, level=level) + table)
    else:
        output.show(
            lambda: model.overview_table(level=level),
            lambda: model.overview(working=working, level=level),
        )
