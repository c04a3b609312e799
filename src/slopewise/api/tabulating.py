"""A journal table of any models."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, TypeAlias, get_args

from slopewise.analyses.compare.grids import SideBySide
from slopewise.analyses.compare.tables import long_columns
from slopewise.analyses.compare.view_words import View
from slopewise.api.comparing import Blocks, Comparison
from slopewise.api.grouped import Groups
from slopewise.api.model import Model
from slopewise.core.choices import TableFigure, TableLayout
from slopewise.core.errors import SlopewiseError, known_keywords, one_of, quoted, unknown
from slopewise.core.tails import checked_level
from slopewise.document.inline import Cell
from slopewise.formula.design import INTERCEPT, Design, squeezed
from slopewise.inference.units import standardize
from slopewise.results.subject import Subject
from slopewise.results.table import Table
from slopewise.wording.apa import STAR_LIMITS

Tabled: TypeAlias = Model | Groups | Blocks | Comparison
Names: TypeAlias = str | Sequence[str]
MOST_MODELS, _MOST_DIGITS = 100, 7


@known_keywords
def side_by_side(
    *models: Tabled | Sequence[Tabled] | Mapping[Any, Tabled],
    show: TableFigure | Sequence[TableFigure] = ("b", "se"),
    layout: TableLayout = "stacked",
    stars: bool | Sequence[float] = False,
    terms: Names | None = None,
    drop: Names = (),
    indicate: Mapping[str, Names] | None = None,
    labels: Mapping[str, str] | None = None,
    statistics: Names | None = None,
    digits: int | None = None,
    level: float = 0.95,
    title: str | None = None,
    notes: Names = (),
) -> Table:
    """A journal table of models, whatever their outcomes, samples or families. A dict names them.

    `show` lists estimates ('b', 'beta', 'ratio'), each followed by what goes with it ('se', 'ci',
    'statistic', 'p'). `terms` chooses and orders the rows, `drop` leaves some out, `indicate` gives
    some one row of Yes and No, and `labels` renames them. `statistics` chooses the rows of fit.

    >>> table = sw.side_by_side({"All": model, "By": groups}, show=["beta", "ci"], stars=True)
    >>> path = table.save("table.docx")
    """
    figures = [one_of("figure", each, get_args(TableFigure)) for each in _listed("show", show)]
    one_of("layout", layout, get_args(TableLayout))
    if not (digits is None or (isinstance(digits, int) and 0 <= digits <= _MOST_DIGITS)):
        raise SlopewiseError(f"digits= takes a whole number from 0 to {_MOST_DIGITS}.")
    if not isinstance(title, str | None):
        raise SlopewiseError("title= takes text.")
    given = list(_entries(models))
    names, subjects = _models(given)
    words = _labels(_mapping("labels", labels), [subject.fit.design for subject in subjects])
    views = [_view(each, words, checked_level(level), "beta" in figures) for each in subjects]
    if "ratio" in figures and not any(view.outcome.ratios for view in views):
        raise SlopewiseError(
            "'ratio' shows odds ratios or rate ratios, and none of these models has any. Use 'b'."
        )
    first = given[0][1].comparison() if isinstance(given[0][1], Blocks) else given[0][1]
    table = SideBySide(
        views,
        figures or ["b"],
        names,
        layout == "stacked",
        _limits(stars),
        None if terms is None else _listed("terms", terms),
        _listed("drop", drop),
        {str(k): _listed("indicate", v) for k, v in _mapping("indicate", indicate).items()},
        words,
        None if statistics is None else _listed("statistics", statistics),
        digits,
        first._found if isinstance(first, Comparison) and len(given) == 1 else None,
        alone=True,
    )
    if title is None:
        topics = {view.topic for view in views}
        title = topics.pop() if len(topics) == 1 else "regression models"
        title = title[0].upper() + title[1:]
    failures = [note for _, each in given if isinstance(each, Groups) for note in each._failed()]
    last: list[Cell] = [
        *failures,
        *(n if n.endswith((".", "?", "!")) else f"{n}." for n in _listed("notes", notes) if n),
    ]
    inputs = [path for subject in subjects for path in subject.inputs]
    return Table(long_columns(table), inputs=inputs)._showing(
        lambda: [table.grid(title or None, last=last)]
    )


def _entries(given: Sequence[object]) -> Iterator[tuple[str | None, Tabled]]:
    for each in given:
        if isinstance(each, Mapping):
            pairs: list[tuple[str | None, object]] = [(str(k), v) for k, v in each.items()]
        else:
            pairs = [(None, item) for item in (each if isinstance(each, list | tuple) else [each])]
        for name, item in pairs:
            if not isinstance(item, Tabled):
                raise SlopewiseError(
                    "side_by_side() takes fitted models, groups or blocks, as in "
                    f"side_by_side({{'Men': m1, 'Women': m2}}), and not a {type(item).__name__}."
                )
            yield name, item


def _models(given: Sequence[tuple[str | None, Tabled]]) -> tuple[list[str], list[Subject]]:
    """Each column's heading and model."""
    count = sum(
        len(e.models) if isinstance(e, Blocks) else 1 if isinstance(e, Model) else len(e)
        for _, e in given
    )
    if not 0 < count <= MOST_MODELS:
        raise SlopewiseError(
            f"A table holds from 1 to {MOST_MODELS} models, and there are {count:,}. For many "
            "groups, use their coefficients() (fit --by)."
        )
    names: list[str] = []
    subjects: list[Subject] = []
    for number, (name, each) in enumerate(given, 1):
        if isinstance(each, Groups):
            lead = f"{name or f'Model {number}'}, " if name or len(given) > 1 else ""
            own = {lead + group: model for group, model in each._headed().items()}
        elif isinstance(each, Model):
            own = {name or f"Model {len(names) + 1}": each}
        else:
            lead, start = (f"{name} ", 1) if name else ("Model ", len(names) + 1)
            own = {f"{lead}{i}": model for i, model in enumerate(each.models, start)}
        names += own
        subjects += [model._subject for model in own.values()]
    for name, times in Counter(names).items():
        if times > 1:
            raise SlopewiseError(f"Two models are called {quoted(name)}. Give each its own name.")
    return names, subjects


def _view(subject: Subject, labels: Mapping[str, str], level: float, betas: bool) -> View:
    words = replace(subject.words, labels={**subject.words.labels, **labels})
    wanted = betas and not subject.scaled.standardized and subject.fit.design.terms
    standard = standardize(subject.fit, lenient=True) if wanted else None
    return View(words, subject.scaled, level, standard)


def _labels(given: Mapping[Any, Any], designs: Sequence[Design]) -> dict[str, str]:
    """Labels by the true name of a variable or coefficient."""
    known = [
        name
        for d in designs
        for name in (*d.names, d.outcome.name, *d.factors, *d.learned.variables)
    ]
    spellings = {squeezed(name): name for name in known} | {name: name for name in known}
    spellings.setdefault("intercept", INTERCEPT)
    labels = {}
    for name, label in given.items():
        if not (found := spellings.get(name) or spellings.get(squeezed(str(name)))):
            raise unknown("variable or coefficient", name, known, "to label")
        if label is not None and str(label).strip():
            labels[found] = " ".join(str(label).split())
    return labels


def _limits(stars: object) -> Sequence[float]:
    if isinstance(stars, bool | None):
        return STAR_LIMITS if stars else ()
    given: Sequence[Any] = stars if isinstance(stars, list | tuple) else [stars]
    if not all(isinstance(limit, Real) and 0 < float(limit) < 1 for limit in given):
        raise SlopewiseError("stars= takes True, or limits for p such as [0.1, 0.05, 0.01].")
    return sorted(set(map(float, given)), reverse=True)


def _listed(keyword: str, given: object) -> list[str]:
    names: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(name, str) for name in names):
        raise SlopewiseError(f"{keyword}= takes text, or a list of texts.")
    return list(names)


def _mapping(keyword: str, given: object) -> Mapping[Any, Any]:
    if not isinstance(given, Mapping | None):
        raise SlopewiseError(f"{keyword}= takes a dict.")
    return given or {}
