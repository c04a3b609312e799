"""The notes that let a table of coefficients stand alone."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from slopewise.analyses.compare.coding_words import reference_levels
from slopewise.analyses.compare.view_words import Shown, View
from slopewise.document.inline import Cell, Text
from slopewise.document.text import as_parts, joined, plain, say, series
from slopewise.formula.design import Factor
from slopewise.inference.agenda import is_crossed
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.wording.model import errors_and_weights, estimation, standardising
from slopewise.wording.phrases import confidence, few

_APART = say("β can apply at another point than *b*, so it needs a table of its own.")
QUASI = "The counts are overdispersed, and the errors and tests allow for that."
OWN_SDS = "Each β uses its own sample's SDs, so βs can differ where slopes do not."
_ACROSS = "It cannot be compared with the same row of a model that lacks the product."


def attributed(names: Sequence[str], notes: Sequence[Sequence[Cell]]) -> list[Text]:
    """What holds for all, and then what holds for some, after their names."""
    whose: dict[Text, dict[str, None]] = {}
    for name, own in zip(names, notes, strict=True):
        for note in filter(None, own):
            whose.setdefault(as_parts(note), {})[name] = None
    said: dict[tuple[str, ...], list[Text]] = {tuple(names): []}
    for text, some in whose.items():
        said.setdefault(tuple(some), []).append(text)
    common = joined(said.pop(tuple(names)))
    rest = (say("In {who}: {x}", who=few(some, 6), x=joined(own)) for some, own in said.items())
    return [*([common] if common else []), *rest]


def key(models: Sequence[Sequence[Shown]], stacked: bool) -> Text:
    """What the symbols and brackets mean."""
    every = [each for own in models for each in own]
    parts = {part for each in every for part in each.parts}
    brackets = {
        "se": "standard errors in parentheses",
        "ci": f"{confidence(every[0].view.level)}s in brackets",
    }
    beneath = series(text for part, text in brackets.items() if part in parts)
    symbols = series(dict.fromkeys(each.symbol for each in every), "or")
    meanings = [
        (*each.symbol, f" = {each.view.outcome.ratio_name}.")
        if each.ratios
        else ("β = standardised coefficient.",)
        for each in every
        if each.kind != "b"
    ]
    entries = say("Entries are {b}{more}.", b=symbols, more=beneath and (", with ", *beneath))
    if len(every) > len(models):  # The columns are then headed by their symbols.
        entries = beneath and say("Beneath the estimates are {x}.", x=beneath)
    return joined([entries if stacked else None, *dict.fromkeys(meanings)])


def model_notes(
    views: Sequence[View],
    models: Sequence[Sequence[Shown]],
    terms: Collection[str],
    betas: bool,
    stars: bool,
) -> list[list[Cell]]:
    """Each model's notes, for a table that shows some `terms`, and `betas` where it can."""
    fits = [view.scaled.fit for view in views]
    references = reference_levels([(view.words, _factors(view, terms)) for view in views])
    alike = len(set(map(estimation, fits))) == 1
    mixed = not all(is_crossed(fit.design) for fit in fits)
    growing = len({frozenset(v.words.design.names) for v in views if v.outcome.across_models}) > 1
    # The fullest account of a method is true of all the models that use it.
    standard = [e.view.scaled for own in models for e in own if e.view.scaled.standardized]
    texts = sorted(
        ((_method(s), standardising(s)) for s in standard), key=lambda p: len(plain(p[1]))
    )
    methods = dict(texts)
    return [
        [
            *_units(own, methods),
            _APART if betas and len({e.view.scaled for e in own}) == 1 and _apart(view) else None,
            *_centring(own[0].view, _ACROSS if mixed else None),
            *levels,
            estimation(fit) if alike else _estimation(fit),
            *(note for each in own for note in _uncertainty(each)),
            _tests(own, stars),
            view.outcome.across_models if growing else None,
        ]
        for view, fit, own, levels in zip(views, fits, models, references, strict=True)
    ]


def own_sds(models: Sequence[Sequence[Shown]]) -> str | None:
    """A warning where the betas of one variable rest on different SDs."""
    fits = [e.view.scaled.fit for own in models for e in own if e.view.scaled.standardized]
    sds = {(name, f"{s.sd:.8g}") for fit in fits for name, s in fit.spreads.items()}
    return OWN_SDS if len(sds) > len(dict(sds)) else None


def _apart(view: View) -> bool:
    return view.standard is not None and not view.shares_rows


def _factors(view: View, terms: Collection[str]) -> list[Factor]:
    columns = (column for column in view.words.design.columns if column.name in terms)
    return list({each.factor: None for column in columns for each in column.contrasts})


def _method(scaled: Scaled) -> object:
    return scaled.method, scaled.centred, scaled.outcome.spread is None


def _units(own: Sequence[Shown], methods: Mapping[object, Text]) -> list[Cell]:
    # Beside a linear model's b, "standardised coefficient" says all that there is to say of β.
    views = [each.view for each in own if not each.ratios]
    told = views[:1] if own[0].view.scaled.fit.link.straight else views
    return [
        *(say("{b} is in {scale}.", b=view.symbol, scale=view.outcome.scale) for view in told),
        None if told else own[0].view.outcome.definition,
        *(
            methods[_method(view.scaled)]
            for view in (*told, own[0].view)
            if view.scaled.standardized
        ),
    ]


def _centring(view: View, on_products: Cell) -> list[Cell]:
    scaled, notes = view.scaled, list[Cell]()
    if scaled.method == "centered" and scaled.centred:
        notes.append("Numeric predictors are centred on their means.")
    if is_crossed(scaled.fit.design):
        moved = scaled.centred and scaled.method not in ("columns", "y")
        centre = "medians" if scaled.method == "median_mad" else "means"
        where = f", which for centred variables is at their {centre}." if moved else "."
        product = "A coefficient that is part of a product applies where the other parts are 0"
        notes.append(joined([product + where, on_products]))
    return notes


def _estimation(fit: Fit) -> Text:
    """Without the figures, so that models which differ only in those share a note."""
    source = fit.sample.selection.source if fit.sample else None
    return joined([errors_and_weights(fit.specification, source), QUASI * fit.quasi])


def _uncertainty(shown: Shown) -> list[Cell]:
    view, errors = shown.view, None
    if "se" in shown.parts and shown.ratios:
        errors = say("The *SE* of {ratio} is by the delta method.", ratio=shown.symbol)
    elif "se" in shown.parts and view.scaled.standardized and "ci" not in shown.parts:
        known = view.wald or view.scaled.interval == "classical"
        how = "treats the SDs as known" if known else "allows for the SDs being estimated"
        errors = say("The *SE* of β {how}.", how=how)
    return [errors, view.intervals if "ci" in shown.parts else None]


def _tests(own: Sequence[Shown], stars: bool) -> Cell:
    """Why a test is not the estimate over its standard error, where it is not."""
    view, parts = own[0].view, {part for each in own for part in each.parts}
    if not (stars or parts & {"p", "statistic"}) or np.isnan(view.estimates.p_value).all():
        return None
    if view.wald:
        return "Tests are Wald's." if view.outcome.ratios else None
    if view.scaled.interval != "classical" and parts & {"se", "ci"}:
        other = say("of β/*SE*" if "se" in parts else "drawn from the intervals")
        return say("The *p*-values are those of the model's own tests, not {other}.", other=other)
    if view.scaled.fit.specification.firth and "statistic" in parts:
        return say("Each *z* is the signed root of the likelihood-ratio χ².")
    return None
