"""`slopewise fit`: the main job."""

from __future__ import annotations

from typing import Any

import click

import slopewise as sw
from slopewise.cli.file_options import data_from
from slopewise.cli.options import (
    fitting_options,
    keywords_from,
    level_option,
    model_arguments,
    model_from,
    unit_options,
)
from slopewise.cli.output import (
    FIGURE_SUFFIXES,
    Output,
    output_options,
    report_options,
    write_figure,
)


@click.command(short_help="Fit a model, and explain it.")
@model_arguments
@click.option("--explain", is_flag=True, help="Add the lesson on every coefficient.")
@click.option("--all-levels", is_flag=True, help="List every level of a large factor.")
@click.option("--working", is_flag=True, help="Show the arithmetic.")
@click.option("--row", type=int, metavar="N", help="The row that the working rebuilds, from 1.")
@click.option("--summary", is_flag=True, help="Print R's summary() instead.")
@click.option("--betas", is_flag=True, help="Give the betas, correlations and VIFs instead.")
@click.option("--statistics", is_flag=True, help="Give the measures of fit instead.")
@click.option("--vcov", is_flag=True, help="Give the covariance of the coefficients instead.")
@click.option("--by", metavar="COLUMN", help="Fit the model in each group of this column.")
@level_option
@output_options
@report_options
@unit_options
@fitting_options
def fit(
    file: str,
    formula: str,
    explain: bool,
    all_levels: bool,
    working: bool,
    row: int | None,
    summary: bool,
    betas: bool,
    statistics: bool,
    vcov: bool,
    level: float,
    **options: Any,
) -> None:
    """Fit FORMULA to the data in FILE, or to standard input if FILE is -.

    \b
    slopewise fit study.csv "score ~ hours + motivation"
    slopewise fit study.csv "score ~ hours * anxiety" -o report.docx
    """
    views = [explain or working or row is not None, summary, betas, statistics, vcov]
    if sum(views) > 1:
        raise click.UsageError(
            "Choose one of --explain or --working, --summary, --betas, --statistics and --vcov."
        )
    plain = options["by"] is None and not any(views)
    output = Output(options, file, also=FIGURE_SUFFIXES if plain else ())
    if (by := options.pop("by")) is not None:
        if any(views) and not statistics:
            raise click.UsageError("--by gives one table, of coefficients or of --statistics.")
        groups = _groups(file, formula, by, options)
        output.show(
            groups.fit_statistics if statistics else lambda: groups.coefficients(level=level)
        )
        return
    model = model_from(file, formula, options)
    if summary:
        if output.form != "text":
            raise click.UsageError("--summary is text, so it cannot be given as json or csv.")
        if output.path:
            output.wrote(model.summary().save(output.path))
        else:
            click.echo(model.summary())
    elif vcov:
        output.show(model.vcov)
    elif betas or statistics:
        output.show(model.fit_statistics if statistics else lambda: model.betas(level=level))
    elif output.is_report:
        output.wrote(
            model.report(output.path, level=level, working=working, row=row, **output.for_report)
        )
    elif output.form == "text" and output.suffix in FIGURE_SUFFIXES:
        write_figure(model, output.path, level=level)
    else:
        output.show(
            lambda: model.overview_table(level=level),
            lambda: model.overview(
                working=working, row=row, level=level, explain=explain, all_levels=all_levels
            ),
        )


def _groups(file: str, formula: str, by: str, options: dict[str, Any]) -> sw.Groups:
    keywords = keywords_from(options)
    logistic = [keywords.pop("family") != "gaussian", keywords.pop("event"), keywords.pop("firth")]
    if any(
        [
            *logistic,
            *(options.pop(name) for name in ("standardize", "method", "beta_interval", "center")),
        ]
    ):
        raise click.UsageError(
            "--by fits linear models in original units. For z-scores, use scale() in the formula."
        )
    return sw.lm_by(formula, data_from(file, options), by, **keywords)
