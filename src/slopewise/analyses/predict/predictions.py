"""Predictions for new rows, aligned with them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from slopewise.core.arrays import Flags, Floats
from slopewise.core.data import Chunk, Coded, Source, Values, Variable
from slopewise.core.errors import SlopewiseError, one_of, quoted
from slopewise.core.estimates import estimate
from slopewise.core.moments import Spread
from slopewise.core.rows import Rows, Screen, as_floats
from slopewise.formula.design import Design
from slopewise.formula.encode import encode, encode_offset
from slopewise.formula.evaluate import Scope
from slopewise.formula.learn import require_defined
from slopewise.formula.levels import as_number, categorised, date_label, level_label, other_kind
from slopewise.inference.chances import Chances
from slopewise.inference.units import Scaled, in_standard_units
from slopewise.models.basis import Basis
from slopewise.models.links import Logit

SCALES = ("original", "standardized", "link")
_SLAB_CELLS = 400_000


@dataclass(frozen=True)
class Predictions:
    estimate: Floats
    std_error: Floats
    conf_low: Floats
    conf_high: Floats
    extrapolated: Flags
    beyond: Sequence[str]
    """The inputs that some row takes outside the range that was fitted."""
    inestimable: int
    unit_weights: bool
    """Whether prediction intervals had to assume a weight of 1."""
    each: int
    """How many predictions a row has, as with categories."""


def predict(scaled: Scaled, new: Source, interval: str, scale: str, level: float) -> Predictions:
    fit, design = scaled.fit, scaled.fit.design
    one_of("interval", interval, ("confidence", "prediction"))
    one_of("scale", scale, SCALES)
    if interval == "prediction":
        fit.require("single cases")
    if scale == "standardized":
        fit.require("outcome units")
    # Only a precision weight says how much a new case varies.
    precise = interval == "prediction" and fit.specification.weight_type == "precision"
    weights = fit.specification.weights if precise else None
    given_weights = weights if weights in new.names else None
    needed = [*design.predictor_variables, *filter(None, [given_weights])]
    new.expect(needed)
    new = _spelt_as_fitted(new, design)
    found = {name: _matching(new, name, design) for name in needed}
    chances = Chances.of(fit) if fit.categories and scale != "link" else None
    # With thresholds, a case has a line of its own at each cut.
    lines = [each.basis for each in (fit.cuts() if fit.first_listed else fit.equations)]
    measure = partial(_of_categories, chances) if chances else partial(_on_lines, lines)
    count = len(chances.categories.labels) if chances else len(lines)
    predictor = _Predictor(design, measure, count, fit.spreads, found, given_weights)
    parts = new.fold([variable.name for variable in found.values()], predictor, list.__add__)
    eta, error, weight, outside, used = np.concatenate([p[0] for p in parts], 1).reshape(5, -1)
    if interval == "prediction":
        error = np.sqrt(error**2 + fit.sigma**2 / weight)
    line = estimate(eta, error, fit.basis.df(), level, tested=False)
    values = np.array([eta, line.conf_low, line.conf_high])
    if scale == "standardized":
        unit = in_standard_units(scaled).outcome
        if unit.spread is None:
            unit = in_standard_units(Scaled(fit)).outcome
        values = (values - unit.centre) / unit.scale
    elif scale == "original":
        link = Logit() if chances else fit.link
        values, error = link.mean(values), error * link.slope(eta) if chances else error
    beyond = [text for text in design.inputs if any(text in part[1] for part in parts)]
    lost = int(np.isnan(eta[used > 0]).sum()) // count
    return Predictions(
        values[0],
        error,
        values[1],
        values[2],
        outside > 0,
        beyond,
        lost,
        weights != given_weights,
        count,
    )


def _on_lines(lines: Sequence[Basis], x: Floats, offset: Floats) -> Floats:
    return np.stack([[basis.combined(x) + offset, basis.errors(x)] for basis in lines], axis=-1)


def _of_categories(chances: Chances, x: Floats, offset: Floats) -> Floats:
    return np.reshape(chances.logits(chances.at(np.column_stack([x, offset]))), (2, len(x), -1))


def _spelt_as_fitted(new: Source, design: Design) -> Source:
    spelt = [name for name in design.predictor_variables if design.learned.variables[name].spelt]
    return new.with_codes([_matching(new, name, design).name for name in spelt], always=True)


def _matching(new: Source, name: str, design: Design) -> Variable:
    try:
        variable = new.variable(name)
    except SlopewiseError as error:
        raise SlopewiseError(f"A prediction needs {quoted(name)}. {error}") from None
    fitted = design.learned.variables.get(name)
    if variable.problem and (fitted is None or fitted.kind in ("number", "date")):
        raise SlopewiseError(variable.problem)
    return variable


@dataclass(frozen=True)
class _Predictor:
    design: Design
    measure: Callable[[Floats, Floats], Floats]
    """From the design's rows and their offsets, `count` values for each and then their errors."""
    count: int
    spreads: Mapping[str, Spread]
    found: Mapping[str, Variable]
    weights: str | None

    def __call__(self, chunk: Chunk) -> list[tuple[Floats, set[str]]]:
        chunk = _conformed(chunk, self.found, self.design)
        kept, _ = Screen(tuple(self.found), self.weights)(chunk)
        results, beyond = np.full((5, chunk.size, self.count), np.nan), set()
        for rows in Rows.of(
            chunk, kept, max(256, _SLAB_CELLS // len(self.design.columns) // self.count**2)
        ):
            with np.errstate(all="ignore"):
                results[:, rows.index], outside = self._slab(rows)
            beyond |= outside
        return [(results, beyond)]

    def _slab(self, rows: Rows) -> tuple[Floats, set[str]]:
        design, scope = self.design, Scope(self.design.learned, rows)
        x = encode(design.columns, scope, rows.size).T
        offset = encode_offset(design.offsets, scope)
        if not np.isfinite(x.sum() + (0 if offset is None else offset.sum())):
            require_defined(scope, [*design.numbers.values(), *design.offsets])
        results = np.ones((5, rows.size, self.count))
        results[:2] = self.measure(x, np.zeros(rows.size) if offset is None else offset)
        if self.weights:
            results[2] = as_floats(rows.column(self.weights))[:, None]
        outside = {t: self.spreads[t].excludes(scope.numbers(n)) for t, n in design.inputs.items()}
        results[3] = np.any(list(outside.values()), axis=0)[..., None]
        return results, {text for text, flags in outside.items() if flags.any()}


def new_case(design: Design, new: Source) -> Rows:
    """The one complete row of a source, ready to be encoded."""
    new = _spelt_as_fitted(new, design)
    found = {name: _matching(new, name, design) for name in design.predictor_variables}
    chunk, *more = new.fold([v.name for v in found.values()], lambda c: [c], list.__add__)
    chunk = _conformed(chunk, found, design)
    if more or chunk.size != 1 or Screen(tuple(found))(chunk)[0] is not None:
        raise SlopewiseError("A worked case needs exactly one value for each predictor.")
    return Rows.of(chunk)[0]


def _conformed(chunk: Chunk, found: Mapping[str, Variable], design: Design) -> Chunk:
    fitted = design.learned.variables
    columns = {
        name: _as_fitted(chunk.columns[new.name], new, fitted.get(name, new))
        for name, new in found.items()
    }
    return replace(chunk, columns=columns)


def _as_fitted(values: Values, new: Variable, variable: Variable) -> Values:
    """New values in the form that the column had when it was fitted."""
    dates = new.kind == "date"
    if variable.kind in ("number", "date"):
        if isinstance(values, Coded):
            if values.numbers is None or variable.kind == "date":
                numbers = np.array([as_number(level, variable) for level in values.levels])
                values = replace(values, numbers=numbers)
            return values if variable.spelt else as_floats(values)
        if new.kind != variable.kind and len(given := values[~np.isnan(values)]):
            raise other_kind(variable, date_label(given[0]) if dates else level_label(given[0]))
        return values
    coded = values if isinstance(values, Coded) else categorised(values, variable.name, dates)
    labels = {0.0: "FALSE", 1.0: "TRUE"} if variable.kind == "logical" else variable.value_labels
    if variable.kind == "text" or not labels:
        return coded
    codes = {label: code for code, label in labels.items()}
    spellings = {level_label(float(code)): label for code, label in labels.items()}
    spellings |= {label.casefold(): label for label in codes} | {label: label for label in codes}
    levels = tuple(
        spellings.get(text, spellings.get(text.casefold(), text)) for text in coded.levels
    )
    own = np.full(len(levels), np.nan) if coded.numbers is None else coded.numbers
    return Coded(
        coded.codes, levels, np.array([codes.get(t, n) for t, n in zip(levels, own, strict=True)])
    )
