"""The table of several models' coefficients."""

from __future__ import annotations

from collections.abc import Sequence

from slopewise.analyses.compare.side_by_side import SideBySide
from slopewise.document.inline import Cell, Number, Style, Text
from slopewise.document.nodes import Grid, GridColumn
from slopewise.document.text import as_parts, joined, say, series
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import sentence
from slopewise.wording.vocabulary import Vocabulary

_MOST_WITH_BETAS = 3


def side_by_side_grid(words: Sequence[Vocabulary], found: SideBySide) -> Grid:
    labels = {c.name: own.term(c) for own in words if own.has_labels() for c in own.design.columns}
    columns = [GridColumn(("Term",), [labels.get(term, term) for term in found.terms], "left")]
    for i, (scaled, figures) in enumerate(zip(found.models, found.figures, strict=True), 1):
        beta: tuple[Text, Style] = ("beta",), "fixed"
        looks: dict[str, tuple[Text, Style]] = {
            "estimate": beta if scaled.standardized else (say("*b*"), "estimate"),
            "std_error": (say("*SE*"), "estimate"),
            "beta": beta,
            "p_value": (say("*p*"), "p"),
        }
        names = scaled.fit.design.names
        for name, values in figures.items():
            if name == "beta" and len(found.models) > _MOST_WITH_BETAS:
                continue
            header, style = looks[name]
            shown = set(names[scaled.fit.design.intercept :] if name == "beta" else names)
            cells: list[Cell] = [
                Number(value, style) if term in shown else None
                for term, value in zip(found.terms, values.tolist(), strict=True)
            ]
            columns.append(GridColumn(header, cells, group=f"Model {i}"))
    return Grid(columns, "Coefficients", _notes(words, found))


def _notes(words: Sequence[Vocabulary], found: SideBySide) -> list[Text]:
    parts = []
    if (outcome := outcome_words(words[0], found.models[0])).ratios:
        parts.append(sentence(outcome.coefficients, "with Wald tests"))
        parts.append(as_parts(outcome.across_models or None))
    products = [
        str(i)
        for i, scaled in enumerate(found.models, 1)
        if scaled.fit.design.has_products
        or any(len(term.predictors) > 1 for term in scaled.fit.design.terms)
    ]
    if 0 < len(products) < len(found.models):
        template = (
            "In {models} {numbers}, a coefficient that is part of a product applies at just one "
            "value of the other parts, so it cannot be read across the row."
        )
        models = "model" if len(products) == 1 else "models"
        parts.append(say(template, models=models, numbers=series(products)))
    return [joined(parts)] if parts else []
