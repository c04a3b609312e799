"""`slopewise table`: a journal table of several models."""

from __future__ import annotations

import shlex
from typing import Any

import click

import slopewise as sw
from slopewise.cli.file_options import data_from
from slopewise.cli.models.fit import groups_from, warn_of_failures
from slopewise.cli.options import (
    choice,
    fitting_options,
    in_units,
    keywords_from,
    level_option,
    pair_option,
    require_file_first,
    together,
    unit_options,
    value_lists,
)
from slopewise.cli.output import Output, output_options
from slopewise.cli.parsing.order import in_order
from slopewise.cli.parsing.steps import steps_from

_model_options = together(
    click.option("--by", metavar="COLUMN", help="Give each group of this column its own model."),
    unit_options,
    fitting_options,
)
_LOOKS = ("layout", "indicate", "statistics", "digits", "level", "title", "notes", "terms", "drop")


def _words(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    words = [word for text in given for word in text.replace(",", " ").split()]
    return ([] if words == ["none"] else words) if given else None


def _limits(_: click.Context, __: click.Parameter, given: str | None) -> list[float] | None:
    try:
        return None if given is None else [float(limit) for limit in given.split(",")]
    except ValueError:
        raise click.BadParameter("Give limits for p, such as .1,.05,.01.") from None


@click.command(short_help="Set models side by side in a journal table.")
@click.argument("file")
@click.argument("formulas", nargs=-1, required=True)
@click.option(
    "--name", "names", multiple=True, metavar="TEXT", help="Each model's heading, in turn."
)
@click.option(
    "--model",
    "apart",
    type=(str, str),
    multiple=True,
    metavar="N OPTIONS",
    help='Options for one model, by its number or name: --model 2 "--family binomial". They may '
    "include --file and steps.",
)
@click.option(
    "--show",
    multiple=True,
    callback=_words,
    metavar="A,B",
    help="b, beta or ratio, each followed by any of se, ci, statistic and p (default b,se).",
)
@click.option(
    "--layout",
    type=choice(sw.choices.TableLayout),
    default="stacked",
    help="Put errors and intervals beneath their estimates (the default), or beside them.",
)
@click.option("--stars", is_flag=True, help="Mark p below .05, .01 and .001.")
@click.option("--star-limits", callback=_limits, metavar="P,P", help="Stars at other limits.")
@click.option("--term", "terms", multiple=True, metavar="TERM", help="Show only these, in order.")
@click.option("--drop", multiple=True, metavar="TERM", help="Leave this term's rows out.")
@click.option(
    "--indicate",
    multiple=True,
    callback=value_lists,
    metavar="TEXT=A,B",
    help="One row of Yes and No in place of these terms.",
)
@pair_option("--rename", metavar="TERM=TEXT", help="What to call a coefficient or a variable.")
@click.option(
    "--statistics",
    multiple=True,
    callback=_words,
    metavar="A,B",
    help="The rows under the coefficients, such as n,r_squared,bic, or none.",
)
@click.option("--digits", type=int, metavar="N", help="The decimals of the estimates.")
@click.option("--title", metavar="TEXT", help="The table's title.")
@click.option("--note", "notes", multiple=True, metavar="TEXT", help="A note of your own.")
@level_option
@output_options
@_model_options
def table(
    file: str,
    formulas: tuple[str, ...],
    names: tuple[str, ...],
    apart: tuple[tuple[str, str], ...],
    show: list[sw.choices.TableFigure] | None,
    stars: bool,
    star_limits: list[float] | None,
    rename: dict[str, str],
    **options: Any,
) -> None:
    """Fit each of FORMULAS to its own complete rows of FILE, and set them side by side.

    \b
    slopewise table study.csv "score ~ hours" "anxiety ~ hours" --stars -o table.docx
    slopewise table study.csv "score ~ hours" --by group --show beta,ci
    slopewise table study.csv "score ~ hours" "passed ~ hours" --model 2 "--family binomial"
    """
    require_file_first(file, formulas[0])
    if names and not len(set(names)) == len(names) == len(formulas):
        raise click.UsageError(f"Give a different --name to each of the {len(formulas)} formulas.")
    looks = {name: options.pop(name) for name in _LOOKS}
    looks["terms"] = looks["terms"] or None
    own = _own_options(apart, names, len(formulas))
    output = Output(options, file, *(each.get("file") for each, _ in own))
    rest = dict(options)
    data, models = data_from(file, rest), []
    for number, (formula, (changes, steps)) in enumerate(zip(formulas, own, strict=True), 1):
        merged = options | {name: _added(options.get(name), v) for name, v in changes.items()}
        path, read_anew = merged.pop("file", file), changes.keys() - rest.keys()
        try:
            if read_anew and path == file == "-":
                raise sw.SlopewiseError("Standard input can be read in only one way. Name a file.")
            rows = data_from(path, merged) if read_anew else data
            models.append(_fitted(rows.replay(steps), formula, merged))
        except sw.SlopewiseError as error:
            raise sw.SlopewiseError(f"In model {number}: " * (len(own) > 1) + str(error)) from None
    given = dict(zip(names, models, strict=True)) if names else models
    output.show(
        lambda: sw.side_by_side(
            given, show=show or ["b", "se"], stars=star_limits or stars, labels=rename, **looks
        )
    )
    for groups in (each for each in models if isinstance(each, sw.Groups)):
        warn_of_failures(groups, output)


def _fitted(data: sw.Dataset, formula: str, options: dict[str, Any]) -> sw.Model | sw.Groups:
    if options["by"] is not None:
        return groups_from(data, formula, options["by"], options)
    return in_units(sw.glm(formula, data, **keywords_from(options)), options)


@click.command(add_help_option=False)
@click.option("--file")
@_model_options
def _one_model(**_: Any) -> None:
    """What --model takes."""


def _own_options(
    apart: tuple[tuple[str, str], ...], names: tuple[str, ...], count: int
) -> list[tuple[dict[str, Any], list[dict[str, Any]]]]:
    """For each model, the options that were given for it alone, and apart from them its steps."""
    places = {str(i + 1): i for i in range(count)} | {name: i for i, name in enumerate(names)}
    words: list[list[str]] = [[] for _ in range(count)]
    found = []
    try:
        for which, text in apart:
            if which not in places:
                raise ValueError(f"there is no model {which!r}. Give its name, or 1 to {count}.")
            lexer = shlex.shlex(text, posix=True)
            # A backslash is part of a path on Windows.
            lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
            words[places[which]] += lexer
        for own in words:
            context = _one_model.make_context("--model", list(own))
            order, given = in_order(context, own), context.params
            steps = steps_from(given, order)
            found.append(({name: v for name, v in given.items() if name in order}, steps))
    except (ValueError, click.UsageError) as error:
        cause = error.format_message() if isinstance(error, click.UsageError) else error
        raise click.UsageError(f"In --model: {cause}") from None
    return found


def _added(shared: Any, own: Any) -> Any:
    """An option that may be repeated adds to the shared one, and any other replaces it."""
    if isinstance(shared, dict):
        return shared | own
    return [*shared, *own] if isinstance(shared, list | tuple) else own
