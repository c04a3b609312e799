"""Options that several commands share, and their way into the library's keywords."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, get_args

import click

import slopewise as sw
from slopewise.cli.file_options import READING_OPTIONS, data_from

Command = TypeVar("Command", bound=Callable[..., Any])
Fitted = TypeVar("Fitted", "sw.Model", "sw.Blocks", "sw.Groups")
_FITTING = (
    "family",
    "event",
    "firth",
    "reml",
    "weights",
    "weight_type",
    "coding",
    "reference",
    "se",
    "cluster",
    "labels",
    "units",
)
_NEXT_NAME = re.compile(r',\s*(?=[^\W\d][^,="]*(?<![<>!])=(?:[^"]*"[^"]*")*[^"]*$)')
"""A comma outside quotes, before NAME=. Levels such as 2=high and age<=30 are no such thing."""


def together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def choice(words: object, case_sensitive: bool = True) -> click.Choice[str]:
    return click.Choice(get_args(words), case_sensitive)


def pairs(context: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    """Read repeated NAME=VALUE options."""
    found = {}
    for pair in given:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not (name and equals and value):
            raise click.BadParameter(f"{pair!r} is not of the form NAME=VALUE.")
        if name in found:
            raise click.BadParameter(f"{name!r} is given twice.")
        found[name] = value
    return found


def value_lists(
    context: click.Context, option: click.Parameter, given: Sequence[str]
) -> dict[str, list[str]]:
    """Read repeated NAME=A,B,C options, or A=1,B=2. Quotes keep a comma inside a value."""
    import csv

    lists = pairs(context, option, [p for text in given for p in _NEXT_NAME.split(text)]).items()
    return {name: next(csv.reader([text], skipinitialspace=True)) for name, text in lists}


def pair_option(*names: str, metavar: str, help: str) -> Callable[[Command], Command]:
    return click.option(*names, multiple=True, callback=pairs, metavar=metavar, help=help)


def at_option(help: str) -> Callable[[Command], Command]:
    return click.option("--at", multiple=True, callback=value_lists, metavar="NAME=A,B", help=help)


word_options = together(
    pair_option(
        "--label", "--labels", "labels", metavar="NAME=TEXT", help="What to call a variable."
    ),
    pair_option(
        "--unit", "--units", "units", metavar="NAME=UNIT", help="A variable's unit, such as hours."
    ),
)
fitting_options = together(
    click.option(
        "--family",
        type=choice(sw.choices.Family),
        default="gaussian",
        help="binomial is for events, poisson and negative_binomial for counts, ordinal for "
        "ratings and multinomial for choices.",
    ),
    click.option("--event", metavar="VALUE", help="The outcome's value whose odds are modelled."),
    click.option("--firth", is_flag=True, help="Penalise a logistic fit, to cope with separation."),
    click.option("--reml/--ml", default=True, help="Fit a linear mixed model by REML or ML."),
    click.option("--weights", metavar="COLUMN", help="Weight the rows."),
    click.option(
        "--weight-type",
        type=choice(sw.choices.WeightType),
        help="Whether the weights are inverse variances, counts of cases or survey weights.",
    ),
    click.option("--no-weights", is_flag=True, help="Ignore the weight that an SPSS file has on."),
    pair_option(
        "--coding", metavar="FACTOR=KIND", help="treatment, sum, helmert, successive or polynomial."
    ),
    pair_option(
        "--reference", metavar="FACTOR=LEVEL", help="The level to compare the others with."
    ),
    click.option("--se", metavar="KIND", help="robust, one of HC0 to HC3, or classical."),
    click.option(
        "--cluster",
        multiple=True,
        metavar="COLUMN",
        help="Cluster the errors. Repeat it for two ways.",
    ),
    word_options,
    *READING_OPTIONS,
)
unit_options = together(
    click.option("--standardize", is_flag=True, help="Give the results in standard units."),
    click.option(
        "--method",
        metavar="NAME",
        help="How to standardise: variables, columns, two_sd, x, y, median_mad, latent or level.",
    ),
    click.option(
        "--beta-interval", metavar="KIND", help="Intervals of betas: robust, normal or classical."
    ),
    click.option("--center", is_flag=True, help="Measure numeric predictors from their means."),
)
model_arguments = together(click.argument("file"), click.argument("formula"))
level_option = click.option(
    "--level", type=float, default=0.95, show_default=True, help="The confidence level."
)


def keywords_from(options: dict[str, Any]) -> dict[str, Any]:
    """The keywords of `glm`, taken out of `options`."""
    keywords = {name: options.pop(name) for name in _FITTING}
    if options.pop("no_weights"):
        if keywords["weights"] is not None:
            raise click.UsageError("Choose one of --weights and --no-weights.")
        keywords["weights"] = False
    return keywords


def require_file_first(file: str, formula: str) -> None:
    if "~" in file and "~" not in formula:
        raise click.UsageError("The file comes first, and then the formula.")


def model_from(file: str, formula: str, options: dict[str, Any]) -> sw.Model:
    """Fit a command's model, in the units that it asks for."""
    require_file_first(file, formula)
    model = sw.glm(formula, data_from(file, options), **keywords_from(options))
    return in_units(model, options)


def in_units(model: Fitted, options: dict[str, Any]) -> Fitted:
    method, interval = options.pop("method", None), options.pop("beta_interval", None)
    standardize, center = options.pop("standardize", False), options.pop("center", False)
    if standardize or method or interval:
        if center:
            raise click.UsageError("Standardising centres already, so leave out --center.")
        return model.standardize(method, interval=interval)
    return model.center() if center else model
