"""`slopewise run`: repeat an analysis that the app saved."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

import slopewise as sw
from slopewise.cli.output import Output, echo

if TYPE_CHECKING:
    from slopewise.stored.description import Record
    from slopewise.stored.running import Runner


@click.command(short_help="Repeat an analysis that the app saved.")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--data", metavar="PATH", help="The data, if they are not beside FILE.")
@click.option(
    "-o", "--output", metavar="PATH", help="Write the report, in the format of its extension."
)
@click.option(
    "--figures",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Also draw the figures into this folder.",
)
def run(file: Path, data: str | None, output: str | None, figures: Path | None) -> None:
    """Print the results of the analysis in FILE, and warn if its data have changed.

    \b
    slopewise run study.slopewise.json
    slopewise run study.slopewise.json --data wave2.csv -o report.docx
    """
    from slopewise.stored import files
    from slopewise.stored.running import Runner

    description = files.load(file)
    inputs = [str(file)]
    if "data" in description:
        own = files.beside(file, description)
        data = data or own
        inputs += [own, data]  # Its own data are kept safe even while others stand in for them.
        if not (found := files.fingerprint(data)):
            raise sw.SlopewiseError(
                f"There are no data at {data!r}. Put them beside the analysis, or give their path "
                "with --data."
            )
        if notice := files.change_notice(description, data, found):
            click.echo(f"Warning: {notice}", err=True)
    elif data is not None:
        raise click.UsageError("This analysis uses no data, so leave out --data.")
    suffixes = [each for each in get_args(sw.choices.DocumentSuffix) if each != ".txt"]
    report = sw.check_output(output, *inputs, suffixes=suffixes) if output else None

    repeated, results = Runner(description, data), description.get("results", [])
    plots = [each for each in results if each["call"] == "plot"]
    if report:
        Output.wrote(repeated.report(report))
    elif not results:
        raise sw.SlopewiseError("This analysis has no results yet.")
    elif results == plots and not figures:
        raise sw.SlopewiseError("This analysis has only figures. Draw them with --figures FOLDER.")
    else:
        _print(repeated, [each for each in results if each not in plots])
    if figures:
        if not plots:
            click.echo("Warning: This analysis has no figures.", err=True)
        for number, result in enumerate(plots, 1):
            path = sw.check_output(figures / f"figure-{number}.png", *inputs)
            repeated.answer(result, path=path)
            Output.wrote(path)


def _print(repeated: Runner, results: list[Record]) -> None:
    for number, result in enumerate(results):
        answer = repeated.answer(result)
        if number:
            click.echo()
        (echo if isinstance(answer, sw.Explanation) else click.echo)(answer)
