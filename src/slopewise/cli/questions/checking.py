"""`slopewise check` and `slopewise bootstrap`."""

from __future__ import annotations

from typing import Any, get_args

import click

from slopewise import choices
from slopewise.cli.options import (
    choice,
    fitting_options,
    level_option,
    model_arguments,
    model_from,
    unit_options,
)
from slopewise.cli.output import Output, output_options


@click.command(short_help="Check a model's assumptions and its influential rows.")
@model_arguments
@click.option("--observations", is_flag=True, help="Give each row's residual and influence.")
@click.option("--dfbetas", is_flag=True, help="The same, with DFBETAS for each coefficient.")
@click.option("--leave-one-out", is_flag=True, help="Predict each row from the others.")
@output_options
@unit_options
@fitting_options
def check(
    file: str, formula: str, observations: bool, dfbetas: bool, leave_one_out: bool, **options: Any
) -> None:
    """Fit FORMULA to FILE, and give each assumption a verdict and a next step.

    \b
    slopewise check study.csv "score ~ hours + motivation"
    slopewise check study.csv "score ~ hours" --observations -o rows.csv
    """
    if leave_one_out and (observations or dfbetas):
        raise click.UsageError("Ask for --observations or --leave-one-out, but not both.")
    output = Output(options, file)
    model = model_from(file, formula, options)
    if observations or dfbetas:
        output.show(lambda: model.observations(dfbetas=dfbetas))
    else:
        output.show(model.leave_one_out if leave_one_out else model.check)


@click.command(short_help="Resample for standard errors and intervals.")
@model_arguments
@click.option("--draws", type=int, default=5000, show_default=True, help="How many resamples.")
@click.option("--seed", type=int, default=0, show_default=True, help="The random seed.")
@click.option(
    "--resample",
    type=choice(choices.BootstrapMethod),
    help="What to resample. The default is cluster with --cluster, and otherwise case.",
)
@click.option(
    "--interval",
    type=choice(choices.BootstrapInterval, case_sensitive=False),
    default="percentile",
    help="bca corrects the percentiles for bias and skew.",
)
@click.option(
    "--of",
    type=choice(choices.BootstrapTarget),
    default="coefficients",
    help="What to estimate.",
)
@level_option
@output_options
@unit_options
@fitting_options
def bootstrap(
    file: str,
    formula: str,
    draws: int,
    seed: int,
    resample: choices.BootstrapMethod | None,
    interval: choices.BootstrapInterval,
    of: choices.BootstrapTarget,
    level: float,
    **options: Any,
) -> None:
    """Fit FORMULA to FILE, and to thousands of resamples of its rows.

    \b
    slopewise bootstrap study.csv "score ~ hours + motivation" --of betas --interval bca
    """
    if resample is None and options["method"] in get_args(choices.BootstrapMethod):
        # Here --method is how to standardise, but nobody who types this means that.
        resample, options["method"] = options["method"], None
    output = Output(options, file)
    model = model_from(file, formula, options)
    table = model.bootstrap(
        draws=draws, seed=seed, method=resample, interval=interval, of=of, level=level
    )
    output.show(lambda: table)
