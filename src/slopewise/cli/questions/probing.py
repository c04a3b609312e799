"""`slopewise means` and `slopewise slopes`."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import click

from slopewise import choices
from slopewise.cli.options import (
    at_option,
    fitting_options,
    level_option,
    model_arguments,
    model_from,
    together,
    unit_options,
    value_lists,
)
from slopewise.cli.output import Output, output_options

_probing_options = together(
    click.option("--by", multiple=True, metavar="NAME", help="Repeat for each level of this."),
    at_option("Set a variable to these levels or values, in its original units."),
    click.option(
        "--adjust", metavar="NAME", help="tukey, holm, bonferroni, sidak, scheffe, fdr or none."
    ),
    level_option,
    output_options,
    unit_options,
    fitting_options,
)


def _weights(
    context: click.Context, option: click.Parameter, given: list[str]
) -> dict[str, list[float]]:
    found = {}
    for name, texts in value_lists(context, option, given).items():
        try:
            found[name] = [float(Fraction(text) if "/" in text else text) for text in texts]
        except (ValueError, ArithmeticError):
            message = f"The weights of {name!r} must be numbers, such as 1,-1/2,-0.5."
            raise click.BadParameter(message) from None
    return found


@click.command(short_help="Give marginal means, and compare them.")
@model_arguments
@click.argument("variables", nargs=-1, required=True)
@click.option("--differences", is_flag=True, help="Compare every pair of means.")
@click.option(
    "--contrast",
    "contrasts",
    multiple=True,
    callback=_weights,
    metavar="NAME=W,W,W",
    help="Test a contrast of your own, with a weight for each level.",
)
@_probing_options
def means(
    file: str,
    formula: str,
    variables: tuple[str, ...],
    differences: bool,
    contrasts: dict[str, list[float]],
    adjust: choices.Adjustment | None,
    **options: Any,
) -> None:
    """Fit FORMULA to FILE, and give the marginal means for the levels of VARIABLES.

    \b
    slopewise means memory.csv "recall ~ practice * delay" practice --by delay --differences
    """
    if differences and contrasts:
        raise click.UsageError("Give --differences or --contrast, but not both.")
    if adjust and not (differences or contrasts):
        raise click.UsageError("--adjust corrects comparisons, so add --differences or --contrast.")
    output, asked = Output(options, file), {name: options[name] for name in ("by", "at", "level")}
    model = model_from(file, formula, options)
    if contrasts:
        table = model.contrasts(variables, contrasts, adjust=adjust, **asked)
    elif differences:
        table = model.differences(variables, adjust=adjust, **asked)
    else:
        table = model.means(variables, **asked)
    output.show(lambda: table)


@click.command(short_help="Give simple slopes, or Johnson-Neyman regions.")
@model_arguments
@click.argument("variable")
@click.option(
    "--johnson-neyman",
    "moderator",
    metavar="MODERATOR",
    help="Find the values of this at which the slope is significant.",
)
@_probing_options
def slopes(
    file: str,
    formula: str,
    variable: str,
    moderator: str | None,
    by: tuple[str, ...],
    at: dict[str, list[str]],
    adjust: choices.Adjustment | None,
    level: float,
    **options: Any,
) -> None:
    """Fit FORMULA to FILE, and give the slope of VARIABLE at values of its moderators.

    \b
    slopewise slopes study.csv "score ~ hours * anxiety" hours --at anxiety=30,40,50
    """
    if moderator and (by or adjust):
        raise click.UsageError(
            "--johnson-neyman takes neither --by nor --adjust. Set other moderators with --at."
        )
    output = Output(options, file)
    model = model_from(file, formula, options)
    if moderator:
        table = model.johnson_neyman(variable, moderator, at=at, level=level)
    else:
        table = model.slopes(variable, by=by, at=at, adjust=adjust, level=level)
    output.show(lambda: table)
