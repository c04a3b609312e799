"""The options that say how to read a command's file, and how to prepare its rows."""

from __future__ import annotations

from typing import Any

import click

import slopewise as sw
from slopewise.cli.parsing.steps import ORDER, STEP_OPTIONS, steps_from

_READING = ("sheet", "header_row", "na", "encoding", "separator", "decimal", "date_order")
_ROW_LISTS = ("keep_rows", "drop_rows")


def _row_list(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[int]:
    try:
        return [int(row) for rows in given for row in rows.split(",")]
    except ValueError:
        raise click.BadParameter("Give row numbers with commas between, such as 26,27.") from None


READING_OPTIONS = (
    click.option(
        "--sheet", metavar="NAME", help="The sheet of a workbook, or the object of an R file."
    ),
    click.option("--header-row", type=int, metavar="N", help="The row of column names, from 1."),
    click.option("--na", multiple=True, metavar="TEXT", help="A further spelling of missing."),
    click.option("--encoding", metavar="NAME", help="The text encoding, such as cp1250."),
    click.option("--separator", metavar="CHAR", help="What stands between cells."),
    click.option("--decimal", metavar="CHAR", help="The decimal mark: . or ,"),
    click.option("--date-order", metavar="ORDER", help="How to read 01/02/2024: dmy or mdy."),
    click.option(
        "--keep-rows",
        multiple=True,
        callback=_row_list,
        metavar="N,N",
        help="Rows of the file that are data, whatever they look like.",
    ),
    click.option(
        "--drop-rows",
        multiple=True,
        callback=_row_list,
        metavar="N,N",
        help="Rows of the file to leave out, from 1.",
    ),
    *STEP_OPTIONS,
    click.option(
        "--scheduler", metavar="ADDRESS", help="Work on the Dask cluster at this address."
    ),
)


def data_from(file: str, options: dict[str, Any]) -> sw.Dataset:
    """Open and prepare a command's file. The options that were used are taken out of `options`."""
    keywords = {name: options.pop(name) for name in (*_READING, *_ROW_LISTS)}
    steps = steps_from(options, click.get_current_context().meta[ORDER])
    return sw.read(file, client=options.pop("scheduler"), **keywords).replay(steps)
