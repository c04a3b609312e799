"""`slopewise fit`: the main job."""

from __future__ import annotations

from typing import Any

import click

import slopewise as sw
from slopewise.cli.file_options import data_from
from slopewise.cli.options import (
    fitting_options,
    in_units,
    keywords_from,
    level_option,
    model_arguments,
    model_from,
    together,
    unit_options,
)
from slopewise.cli.output import (
    FIGURE_SUFFIXES,
    Output,
    output_options,
    report_options,
    write_figure,
)

_TABLES = {
    "betas": "the betas, correlations and VIFs",
    "ratios": "the odds ratios or rate ratios",
    "statistics": "the measures of fit",
    "vcov": "the covariance of the coefficients",
    "thresholds": "an ordinal model's thresholds",
    "variances": "a mixed model's variances",
    "group-effects": "each group's effects",
}
_BY_GROUP = ("betas", "ratios", "statistics")


@click.command(short_help="Fit a model, and explain it.")
@model_arguments
@click.option("--explain", is_flag=True, help="Add the lesson on every coefficient.")
@click.option("--all-levels", is_flag=True, help="List every level of a large factor.")
@click.option("--working", is_flag=True, help="Show the arithmetic.")
@click.option("--row", type=int, metavar="N", help="The row that the working rebuilds, from 1.")
@click.option("--summary", is_flag=True, help="Print R's summary() instead.")
@together(
    *(
        click.option(f"--{flag}", is_flag=True, help=f"Give {what} instead.")
        for flag, what in _TABLES.items()
    )
)
@click.option("--by", metavar="COLUMN", help="Fit the model in each group of this column.")
@click.option("--failures", is_flag=True, help="With --by, say why groups could not be fitted.")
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
    failures: bool,
    level: float,
    **options: Any,
) -> None:
    """Fit FORMULA to the data in FILE, or to standard input if FILE is -.

    \b
    slopewise fit study.csv "score ~ hours + motivation"
    slopewise fit study.csv "score ~ hours * anxiety" -o report.docx
    slopewise fit diary.csv "mood ~ day + (day | person)"
    """
    lesson = explain or working or row is not None
    tables = [flag for flag in _TABLES if options.pop(flag.replace("-", "_"))]
    views, table = sum([lesson, summary, len(tables), failures]), next(iter(tables), None)
    if views > 1:
        flags = ", ".join(f"--{flag}" for flag in _TABLES)
        raise click.UsageError(
            f"Choose one of --explain or --working, --summary, {flags} and --failures."
        )
    plain = options["by"] is None and not views
    output = Output(options, file, also=FIGURE_SUFFIXES if plain else ())
    if (by := options.pop("by")) is not None:
        if lesson or summary or table not in (None, *_BY_GROUP):
            raise click.UsageError(
                "--by gives one table: of coefficients, --betas, --ratios, --statistics or "
                "--failures."
            )
        groups = groups_from(data_from(file, options), formula, by, options)
        if failures:
            output.show(groups.failures)
            return
        output.show(lambda: _shared_table(groups, table, level))
        warn_of_failures(groups, output)
        return
    if failures:
        raise click.UsageError("--failures lists the groups that could not be fitted, so add --by.")
    model = model_from(file, formula, options)
    if summary:
        if output.form != "text":
            raise click.UsageError("--summary is text, so it cannot be given as json or csv.")
        if output.path:
            output.wrote(model.summary().save(output.path))
        else:
            click.echo(model.summary())
    elif table:
        output.show(lambda: _table(model, table, level))
    elif output.is_report:
        output.wrote(
            model.report(output.path, level=level, working=working, row=row, **output.for_report)
        )
    elif output.is_figure:
        write_figure(model, output.path, level=level)
    else:
        output.show(
            lambda: model.overview_table(level=level),
            lambda: model.overview(
                working=working, row=row, level=level, explain=explain, all_levels=all_levels
            ),
        )


def _table(model: sw.Model, flag: str, level: float) -> sw.Table:
    match flag:
        case "vcov":
            return model.vcov()
        case "thresholds":
            return model.thresholds(level=level)
        case "variances":
            return model.variances()
        case "group-effects":
            return model.group_effects()
    return _shared_table(model, flag, level)


def _shared_table(fitted: sw.Model | sw.Groups, flag: str | None, level: float) -> sw.Table:
    if flag == "statistics":
        return fitted.fit_statistics()
    if flag == "betas":
        return fitted.betas(level=level)
    return fitted.coefficients(level=level, exponentiate=flag == "ratios")


def groups_from(data: sw.Dataset, formula: str, by: str, options: dict[str, Any]) -> sw.Groups:
    return in_units(sw.lm_by(formula, data, by, **keywords_from(options)), options)


def warn_of_failures(groups: sw.Groups, output: Output) -> None:
    """Records have no notes, so their nulls would go unexplained."""
    if output.form != "text" and (count := len(groups.failures())):
        click.echo(
            f"Warning: {count:,} of the groups could not be fitted. `slopewise fit` with --by and "
            "--failures says why.",
            err=True,
        )
