"""`slopewise convert`: a model from summary statistics."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import click

import slopewise as sw
from slopewise.cli.options import (
    Command,
    at_option,
    in_units,
    level_option,
    pairs,
    value_lists,
    word_options,
)
from slopewise.cli.output import FIGURE_SUFFIXES, Output, output_options, write_figure
from slopewise.cli.questions.predict import prediction_options


def _number(text: str, name: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise click.BadParameter(f"{text!r} for {name!r} is not a number such as 2.5.") from None


def _figures(
    context: click.Context, option: click.Parameter, given: Sequence[str]
) -> dict[str, float]:
    """Read NAME=NUMBER, given repeatedly or with commas between."""
    split = [
        pair for text in given for pair in re.split(r"(?<=[\d.]),(?=[^=]*[^\d.,=][^=]*=)", text)
    ]
    return {name: _number(text, name) for name, text in pairs(context, option, split).items()}


def _figure_option(*names: str, help: str) -> Callable[[Command], Command]:
    return click.option(*names, multiple=True, callback=_figures, metavar="NAME=NUMBER", help=help)


def _correlations(
    context: click.Context, option: click.Parameter, given: Sequence[str]
) -> str | dict[tuple[str, ...], float] | None:
    """A file, or else figures by pair."""
    if len(given) == 1 and "=" not in given[0]:
        return given[0]
    found = {}
    for text, r in _figures(context, option, given).items():
        if text.count(":") != 1:
            raise click.BadParameter(f"{text!r} must name two variables, as in score:hours=.6")
        found[tuple(name.strip() for name in text.split(":"))] = r
    return found or None


@click.command(short_help="Work out a regression from summary statistics.")
@click.argument("outcome")
@_figure_option("--mean", "--means", "means", help="A variable's mean.")
@_figure_option("--sd", "--sds", "sds", help="A variable's SD.")
@_figure_option("--slope", "--slopes", "slopes", help="A predictor's slope in original units.")
@_figure_option("--beta", "--betas", "betas", help="A predictor's slope in standard units.")
@click.option(
    "--r",
    "--correlations",
    "correlations",
    multiple=True,
    callback=_correlations,
    metavar="A:B=NUMBER|FILE",
    help="The correlation of a pair, or a file with a table of them.",
)
@click.option("--intercept", type=float, help="The intercept in original units.")
@click.option("--r-squared", "--r2", type=float, help="The model's R².")
@click.option("--n", type=int, help="The sample size, for tests and intervals.")
@click.option("--predictors", metavar="A,B", help="Use only these variables as predictors.")
@at_option("Also predict at these values.")
@click.option(
    "--z",
    multiple=True,
    callback=value_lists,
    metavar="NAME=Z,Z",
    help="Also predict at these z-scores.",
)
@prediction_options
@click.option("--working", is_flag=True, help="Show the arithmetic.")
@click.option("--explain", is_flag=True, help="Add the lesson on every coefficient.")
@click.option("--figures", is_flag=True, help="List every figure, given or derived, instead.")
@click.option("--standardize", is_flag=True, help="Give the results in standard units.")
@word_options
@level_option
@output_options
@click.option("--no-appendix", is_flag=True, help="Leave the appendices out of a report.")
@click.option(
    "--anova-type",
    type=click.Choice(["1", "2", "3"]),
    help="Type 1 or 3 adds the tests of terms to a report.",
)
def convert(
    outcome: str,
    at: dict[str, list[str]],
    z: dict[str, list[str]],
    interval: sw.choices.PredictionInterval,
    scale: sw.choices.PredictionScale,
    working: bool,
    explain: bool,
    figures: bool,
    level: float,
    **options: Any,
) -> None:
    """Work out a regression of OUTCOME from whatever figures a paper or an exercise gives.

    \b
    slopewise convert score --sds score=10,hours=2 --slopes hours=3
    slopewise convert y --r y:a=.5,y:b=.3,a:b=.2 --z a=1,b=-0.5 --working
    """
    at = at | {f"z({name})": values for name, values in z.items()}
    if figures and (at or working or explain):
        raise click.UsageError("--figures gives one table, so it goes with no other view.")
    file = options["correlations"] if isinstance(options["correlations"], str) else None
    plain = not (at or working or explain or figures)
    output = Output(options, file, also=FIGURE_SUFFIXES if plain else ())
    if (names := options["predictors"]) is not None:
        options["predictors"] = [name.strip() for name in names.split(",")]
    units = {"standardize": options.pop("standardize")}
    exercise = sw.from_summary(outcome, **options)
    if figures:
        output.show(exercise.figures)
        return
    model = in_units(exercise, units)
    predict: dict[str, Any] = {"at": at, "interval": interval, "scale": scale}
    # The working rebuilds the first of the cases.
    case = {name: _number(values[0], name) for name, values in at.items() if working}
    asked: dict[str, Any] = {"level": level, "working": working, "row": case or None}
    if output.is_report:
        wanted = predict if at else None
        output.wrote(model.report(output.path, **asked, predict=wanted, **output.for_report))
    elif output.is_figure:
        write_figure(model, output.path, level=level)
    elif at:
        table = model.predict(level=level, **predict)
        output.show(lambda: table, lambda: model.overview(**asked, explain=explain) + table)
    else:
        output.show(
            lambda: model.overview_table(level=level),
            lambda: model.overview(**asked, explain=explain),
        )
