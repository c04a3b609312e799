"""Mediation: several equations, and the effects along the paths that they make."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, get_args

from slopewise.analyses.bootstrap.intervals import planned
from slopewise.analyses.compare.hierarchy import fit_together
from slopewise.analyses.mediation import tables
from slopewise.analyses.mediation.account import account_nodes
from slopewise.analyses.mediation.arrows import system_of
from slopewise.analyses.mediation.draws import resampled
from slopewise.analyses.mediation.effects import moderator_named
from slopewise.analyses.mediation.equations import graph_of, ready
from slopewise.analyses.mediation.naming_words import Telling
from slopewise.api.fitting import Options, model_of, opened
from slopewise.api.model import Model, Values
from slopewise.core.choices import MediationFigure
from slopewise.core.errors import SlopewiseError, known_keywords, one_of
from slopewise.document.nodes import Node
from slopewise.formula.design import Design, squeezed
from slopewise.results.table import Explanation, Table

if TYPE_CHECKING:
    from slopewise.render.figures import Plot


class Mediation(Explanation):
    """The paths from a cause to an outcome. It prints what they show, and the table of effects."""

    def __init__(self, told: Telling, x: str) -> None:
        self._told, self._x = told, x
        super().__init__(self._overview, told.last.inputs)

    def _overview(self) -> Sequence[Node]:
        return self.overview()._nodes()

    def __getstate__(self) -> dict[str, Any]:
        """Like a model, it takes its data along, and makes its words when they are wanted."""
        return vars(self)

    @property
    def models(self) -> list[Model]:
        """The model of each formula, in the order given."""
        return [Model(subject) for subject in self._told.subjects]

    @known_keywords
    def effects(self, *, at: Values = None, level: float = 0.95) -> Table:
        """Each indirect effect, their sum, and the direct and total effects, with their betas.

        `at` gives values of the moderators, which by default are those of `Model.slopes`.

        >>> mediation.effects()["path"]
        ['motivation -> hours -> score', 'indirect', 'direct', 'total']
        """
        return tables.effects_table(self._told, at, level)

    @known_keywords
    def paths(self, *, at: Values = None, level: float = 0.95) -> Table:
        """The slope of each single arrow, with its own equation's error and test.

        >>> mediation.paths()["path"]
        ['motivation -> hours', 'motivation -> score', 'hours -> score']
        """
        return tables.paths_table(self._told, at, level)

    @known_keywords
    def index(self, *, at: Values = None, level: float = 0.95) -> Table:
        """The index of moderated mediation, for each route that is linear in a moderator.

        >>> formulas = ["hours ~ motivation", "score ~ motivation + hours * anxiety"]
        >>> sw.mediate(formulas, "study.csv", x="motivation").index()["moderator"]
        ['anxiety']
        """
        return tables.index_table(self._told, at, level)

    @known_keywords
    def differences(
        self, moderator: str | None = None, *, at: Values = None, level: float = 0.95
    ) -> Table:
        """The differences between two indirect routes or, for each, between a moderator's values.

        >>> formulas = ["hours ~ motivation", "score ~ motivation + hours * anxiety"]
        >>> len(sw.mediate(formulas, "study.csv", x="motivation").differences("anxiety"))
        3
        """
        return tables.differences_table(self._told, moderator, at, level)

    @known_keywords
    def sensitivity(self, *, at: Values = None) -> Table:
        """The correlation of residuals, a mediator's and the outcome's, that would undo its path.

        >>> mediation.sensitivity()["mediator"]
        ['hours']
        """
        return tables.sensitivity_table(self._told, at)

    @known_keywords
    def overview(
        self,
        *,
        at: Values = None,
        level: float = 0.95,
        explain: bool = False,
        working: bool = False,
    ) -> Explanation:
        """What the paths show, the table of effects and any cautions, as the command prints them.

        >>> words = mediation.overview(level=0.9)
        """
        return self._account(at, level, table=True, lesson=explain, working=working)

    @known_keywords
    def explain(
        self, *, at: Values = None, level: float = 0.95, working: bool = False
    ) -> Explanation:
        """What each effect means, in its own and in standard units. `working` adds the arithmetic.

        >>> words = mediation.explain(working=True)
        """
        return self._account(at, level, table=False, lesson=True, working=working)

    def _account(self, at: Values, level: float, **parts: bool) -> Explanation:
        told = self._told
        return told.last.explanation(account_nodes(told, told.effects(at, level), **parts))

    @known_keywords
    def plot(
        self,
        kind: MediationFigure = "paths",
        moderator: str | None = None,
        *,
        at: Values = None,
        level: float = 0.95,
        path: str | os.PathLike[str] | None = None,
    ) -> Plot:
        """The path diagram, the same in standard units, or the effects along a moderator.

        `path` also saves it, as .png, .svg or .pdf.

        >>> figure = mediation.plot("standardized", path="paths.svg")
        """
        from slopewise.analyses.mediation import figures
        from slopewise.render.figures import draw
        from slopewise.render.saving import save_figure

        told, kind = self._told, one_of("kind of figure", kind, get_args(MediationFigure))
        if kind != "conditional" and (at or moderator is not None):
            raise SlopewiseError("A moderator and at= (--at) are for the kind 'conditional'.")
        found = told.effects(at, level)
        if kind == "conditional":
            along = None if moderator is None else moderator_named(told.system, moderator)
            drawn = draw(figures.conditional_effects(told, found, along))
        else:
            drawn = draw(figures.path_diagram(told, found, kind == "standardized"))
        if path is not None:
            save_figure(drawn, path, inputs=self._inputs)
        return drawn

    @known_keywords
    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        at: Values = None,
        level: float = 0.95,
        figures: bool = True,
        working: bool = False,
        appendix: bool = True,
    ) -> Path:
        """Write a results section as .html, .docx, .tex, .md or .xlsx. See `Model.report`.

        >>> path = mediation.report("mediation.docx", figures=False)
        """
        from slopewise.report.mediation import MediationReport

        report = MediationReport(self._told, self._x, title, at, level, figures, working, appendix)
        return report.write(path)


def mediate(
    formulas: Sequence[str],
    data: object,
    *,
    x: str,
    draws: int = 5000,
    seed: int = 0,
    **options: Unpack[Options],
) -> Mediation:
    """Trace the cause `x` to an outcome through mediators, with the keywords of `lm`.

    There is a formula for each mediator, and last one for the outcome. The paths follow from which
    variable is in which formula, and a product such as `x * w` moderates one. All are fitted to the
    same rows, and refitted to `draws` resamples of them.

    >>> formulas = ["hours ~ motivation", "score ~ motivation + hours"]
    >>> round(sw.mediate(formulas, "study.csv", x="motivation").effects()["estimate"][0], 2)
    1.52
    """
    texts = list(formulas) if isinstance(formulas, list | tuple) else []
    if len(texts) < 2 or not all(isinstance(text, str) for text in texts):
        raise SlopewiseError(
            "mediate() takes a list of formulas: one for each mediator, and last the outcome's, as "
            "in ['m ~ x', 'y ~ x + m']."
        )
    if not isinstance(x, str):
        raise SlopewiseError("x= takes the name of the cause, one column of the data.")
    wanted, source = opened(texts[0], data, "gaussian", None, False, options)
    source = ready(wanted, texts, source)
    graph = graph_of(wanted, texts, source, x)
    fits = fit_together(wanted, texts, source)
    system = system_of(graph, fits)
    widest = max(fits, key=lambda fit: fit.basis.rank)
    plan = planned(widest, draws, seed, None, "percentile", "coefficients", 0.95)
    designs = [fit.design for fit in fits]
    subjects = [model_of(f, _own(options, f.design, designs), source)._subject for f in fits]
    return Mediation(Telling(resampled(system, plan), subjects), x)


def _own(options: Options, design: Design, every: Sequence[Design]) -> Options:
    """One equation's labels and units, without those of expressions that only others have."""

    def expressions(each: Design) -> set[str]:
        texts = {each.outcome.name, *each.numbers, *each.factors} - each.learned.variables.keys()
        return set(map(squeezed, texts))

    foreign = {text for other in every for text in expressions(other)} - expressions(design)

    def kept(words: Mapping[str, str] | None) -> dict[str, str]:
        return {n: word for n, word in (words or {}).items() if squeezed(str(n)) not in foreign}

    return {"labels": kept(options.get("labels")), "units": kept(options.get("units"))}
