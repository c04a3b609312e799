"""`slopewise mediate`: the paths from a cause to an outcome."""

from __future__ import annotations

from functools import partial
from typing import Any

import click

import slopewise as sw
from slopewise.cli.file_options import data_from
from slopewise.cli.options import at_option, choice, fitting_options, keywords_from, level_option
from slopewise.cli.output import FIGURE_SUFFIXES, Output, output_options, write_figure
from slopewise.cli.parsing.shorthand import formulas_of

_TABLES = ("index", "differences", "paths", "sensitivity")


@click.command(short_help="Trace a cause to an outcome through mediators.")
@click.argument("file")
@click.argument("formulas", nargs=-1)
@click.option("--x", required=True, metavar="NAME", help="The cause.")
@click.option("--m", multiple=True, metavar="NAME", help="A mediator, in place of formulas.")
@click.option("--y", metavar="NAME", help="The outcome, in place of formulas.")
@click.option(
    "--covariate", multiple=True, metavar="NAME", help="With --m, a covariate of every equation."
)
@click.option("--serial", is_flag=True, help="With --m, let each mediator lead to the later ones.")
@at_option("The values or levels of a moderator.")
@click.option("--explain", is_flag=True, help="Add the lesson, with the effects in SDs.")
@click.option("--working", is_flag=True, help="Show the arithmetic.")
@click.option("--index", is_flag=True, help="Give the index of moderated mediation instead.")
@click.option("--differences", is_flag=True, help="Compare the indirect effects instead.")
@click.option(
    "--across", metavar="NAME", help="The moderator whose values to compare, or to draw along."
)
@click.option("--paths", is_flag=True, help="Give the slope of each arrow instead.")
@click.option(
    "--sensitivity", is_flag=True, help="Give the confounding that would undo it instead."
)
@click.option(
    "--kind", type=choice(sw.choices.MediationFigure), help="For a figure (default paths)."
)
@click.option("--draws", type=int, default=5000, show_default=True, help="How many resamples.")
@click.option("--seed", type=int, default=0, show_default=True, help="The seed of the resamples.")
@level_option
@output_options
@click.option("--no-appendix", is_flag=True, help="Leave the lesson and checks out of a report.")
@fitting_options
def mediate(
    file: str,
    formulas: tuple[str, ...],
    explain: bool,
    working: bool,
    across: str | None,
    kind: sw.choices.MediationFigure | None,
    **options: Any,
) -> None:
    """Fit FORMULAS to FILE, one for each mediator and last the outcome's, and trace --x.

    Give --m and --y in place of formulas if no path is moderated. Repeat --m for more mediators.

    \b
    slopewise mediate study.csv --x stress --m sleep --y mood
    slopewise mediate study.csv "sleep ~ stress * age" "mood ~ stress + sleep" --x stress
    """
    asked = [name for name in _TABLES if options.pop(name)]
    if len(asked) + (explain or working) > 1:
        raise click.UsageError(
            "Choose one of --explain or --working, --index, --differences, --paths and "
            "--sensitivity."
        )
    output = Output(options, file, also=() if asked or explain or working else FIGURE_SUFFIXES)
    drawing = output.form == "text" and output.suffix in FIGURE_SUFFIXES
    if kind and not drawing:
        raise click.UsageError("--kind is for a figure, as in -o paths.png.")
    if across and not (drawing or asked == ["differences"]):
        raise click.UsageError("--across goes with --differences, or with --kind conditional.")
    shown = {"at": options.pop("at"), "level": options.pop("level")}
    result = _mediation(file, formulas, options)
    if drawing:
        write_figure(result, output.path, kind or "paths", across, **shown)
    elif asked == ["sensitivity"]:
        output.show(partial(result.sensitivity, at=shown["at"]))
    elif asked:
        output.show(partial(getattr(result, asked[0]), *filter(None, [across]), **shown))
    elif output.is_report:
        output.wrote(result.report(output.path, working=working, **shown, **output.for_report))
    else:
        text = partial(result.overview, explain=explain, working=working, **shown)
        output.show(partial(result.effects, **shown), text)


def _mediation(file: str, formulas: tuple[str, ...], options: dict[str, Any]) -> sw.Mediation:
    if "~" in file and not all("~" in formula for formula in formulas):
        raise click.UsageError("The file comes first, and then the formulas.")
    x, mediators, y, covariates, serial = map(options.pop, ("x", "m", "y", "covariate", "serial"))
    if formulas and (mediators or y or covariates or serial):
        raise click.UsageError(
            "Give either formulas, or --m and --y with any --covariate and --serial. For several "
            "mediators or covariates, repeat the option."
        )
    if len(formulas) < 2 and not (mediators and y):
        raise click.UsageError(
            "Give --m and --y, or else a formula for each mediator and then the outcome's."
        )
    keywords = keywords_from(options)
    if (keywords.pop("family"), keywords.pop("event"), keywords.pop("firth")) != _LINEAR:
        raise click.UsageError("Mediation is linear, so leave out --family, --event and --firth.")
    data = data_from(file, options)
    texts = formulas or formulas_of(x, mediators, y, covariates, serial, data.names)
    return sw.mediate(texts, data, x=x, draws=options["draws"], seed=options["seed"], **keywords)


_LINEAR = "gaussian", None, False
# The options of other families are taken, so that the refusal can say why, but not offered.
for _option in mediate.params:
    if isinstance(_option, click.Option) and _option.name in {"family", "event", "firth", "reml"}:
        _option.hidden = True
