"""`slopewise anova`, `importance` and `test`: questions about a model's terms."""

from __future__ import annotations

from typing import Any

import click

from slopewise import choices
from slopewise.cli.options import (
    fitting_options,
    level_option,
    model_arguments,
    model_from,
    unit_options,
)
from slopewise.cli.output import Output, output_options


@click.command(short_help="Test each term, with effect sizes.")
@model_arguments
@click.option(
    "--type", "kind", default="2", show_default=True, metavar="N", help="The type: 1, 2 or 3."
)
@output_options
@unit_options
@fitting_options
def anova(file: str, formula: str, kind: choices.AnovaType, **options: Any) -> None:
    """Test each term of FORMULA, by F or, in a logistic model, by likelihood ratio.

    \b
    slopewise anova memory.csv "recall ~ practice * delay" --type 3
    """
    output = Output(options, file)
    output.show(lambda: model_from(file, formula, options).anova(kind))


@click.command(short_help="Share out R² among the terms.")
@model_arguments
@output_options
@fitting_options
def importance(file: str, formula: str, **options: Any) -> None:
    """Give each term of FORMULA its share of R², averaged over orders of entry (LMG).

    \b
    slopewise importance study.csv "score ~ hours + motivation + group"
    """
    output = Output(options, file)
    output.show(lambda: model_from(file, formula, options).importance())


@click.command(short_help="Test hypotheses about the coefficients.")
@model_arguments
@click.argument("hypotheses", nargs=-1, required=True)
@click.option("--joint", is_flag=True, help="Give only the test of all the hypotheses together.")
@level_option
@output_options
@unit_options
@fitting_options
def test(
    file: str, formula: str, hypotheses: tuple[str, ...], joint: bool, level: float, **options: Any
) -> None:
    """Test linear HYPOTHESES about the coefficients of FORMULA, or its betas with --standardize.

    \b
    slopewise test study.csv "score ~ hours + motivation" "hours = motivation" --standardize
    """
    output = Output(options, file)
    table = model_from(file, formula, options).test(*hypotheses, level=level)
    output.show(lambda: table.joint if joint else table)
