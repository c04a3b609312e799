"""`slopewise predict`."""

from __future__ import annotations

import math
from contextlib import suppress
from itertools import product
from typing import Any

import click

import slopewise as sw
from slopewise.cli.options import (
    at_option,
    fitting_options,
    level_option,
    model_arguments,
    model_from,
    together,
)
from slopewise.cli.output import Output, output_options
from slopewise.core.errors import SlopewiseError, unknown
from slopewise.core.limits import PREDICTION_GRID

prediction_options = together(
    click.option(
        "--interval",
        type=click.Choice(["confidence", "prediction"]),
        default="confidence",
        help="For the average case, or for a single new one.",
    ),
    click.option(
        "--scale",
        type=click.Choice(["original", "standardized", "link"]),
        default="original",
        help="standardized gives z-scores, and link log-odds.",
    ),
)


def every_combination(at: dict[str, list[str]], model: sw.Model) -> dict[str, list[Any]]:
    """The cases that --at asks for, with numbers as numbers."""
    if (rows := math.prod(map(len, at.values()))) > PREDICTION_GRID:
        raise SlopewiseError(
            f"The values of --at make {rows:,} combinations, and the limit is "
            f"{PREDICTION_GRID:,}. Give fewer values."
        )
    variables = model._subject.fit.design.learned.variables
    needed = {name.casefold(): name for name in model._subject.fit.design.predictor_variables}
    values: dict[str, list[Any]] = {}
    for given, texts in at.items():
        name = given if given in needed.values() else needed.get(given.casefold())
        if name is None:
            raise unknown("predictor", given, needed.values(), "in the model")
        values[name] = texts
        if variables[name].kind == "number" and not variables[name].spelt:
            with suppress(ValueError):
                values[name] = [float(text) for text in texts]
    return dict(zip(values, map(list, zip(*product(*values.values()), strict=True)), strict=True))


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
    interval: str,
    scale: str,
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
    model = model_from(file, formula, options)
    given = every_combination(at, model) if at else {}
    cases = sw.read(new, na=na) if new else given or None
    table = model.predict(cases, interval=interval, scale=scale, level=level)
    output.show(lambda: table._after(given))
