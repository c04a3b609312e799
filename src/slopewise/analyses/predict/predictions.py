"""Predictions for new rows, aligned with them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.data import Chunk, Coded, Source, Values, Variable
from slopewise.core.errors import SlopewiseError, one_of, quoted
from slopewise.core.estimates import estimate
from slopewise.core.frozen import frozen
from slopewise.core.moments import Spread
from slopewise.core.rows import Rows, Screen, as_floats
from slopewise.formula.design import Design
from slopewise.formula.encode import encode, encode_offset
from slopewise.formula.evaluate import Scope
from slopewise.formula.learn import require_defined
from slopewise.formula.learned.groupings import Grouping
from slopewise.formula.levels import as_number, categorised, date_label, level_label, other_kind
from slopewise.inference.chances import Chances
from slopewise.inference.units import Scaled, in_standard_units
from slopewise.models.basis import Basis
from slopewise.models.fit import Fit
from slopewise.models.links import Logit
from slopewise.models.passes.effects import GroupEffects

SCALES = ("original", "standardized", "link")
_SLAB_CELLS, _FIGURES = 400_000, 8


@frozen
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
    groups: Sequence[str]
    """The groupings in which each row's own group was looked up."""
    unseen: int
    """The rows whose group was not among those fitted."""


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
    named = _named_groups(fit, new)
    slopes = [n for c in (fit.effects.columns if fit.effects else ()) for n in c.variables]
    groups = [name for each in named.values() for name in each.variables]
    needed = [*design.predictor_variables, *slopes, *groups, *filter(None, [given_weights])]
    new.expect(needed)
    new = _spelt_as_fitted(new, design, needed)
    found = {name: _matching(new, name, design) for name in needed}
    chances = Chances.of(fit) if fit.categories and scale != "link" else None
    # With thresholds, a case has a line of its own at each cut.
    lines = [each.basis for each in (fit.cuts() if fit.has_thresholds else fit.equations)]
    measure = partial(_of_categories, chances) if chances else partial(_on_lines, lines)
    count = len(chances.categories.labels) if chances else len(lines)
    own = _InGroups.of(fit, fit.effects, named) if fit.effects else None
    predictor = _Predictor(design, measure, count, fit.spreads, found, given_weights, own)
    parts = new.fold([variable.name for variable in found.values()], predictor, list.__add__)
    joined = np.concatenate([part[0] for part in parts], 1).reshape(_FIGURES, -1)
    eta, error, df, weight, outside, used, among, unseen = joined
    if interval == "prediction":
        error = np.sqrt(error**2 + among + fit.sigma**2 / weight)
    line = estimate(
        eta,
        error,
        np.where(df > 0, df, np.inf) if fit.design.random else fit.basis.df(),
        level,
        tested=False,
    )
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
    lost = int(np.isnan(eta[(used > 0) & ~(unseen > 0)]).sum()) // count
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
        list(named),
        int((unseen > 0).sum()),
    )


def _on_lines(lines: Sequence[Basis], x: Floats, offset: Floats) -> Floats:
    figures = ([b.combined(x) + offset, b.errors(x), np.full(len(x), b.df(x))] for b in lines)
    return np.stack(list(figures), axis=-1)


def _of_categories(chances: Chances, x: Floats, offset: Floats) -> Floats:
    logits, errors = chances.logits(chances.at(np.column_stack([x, offset])))
    return np.reshape([logits, errors, np.full(len(errors), chances.basis.df())], (3, len(x), -1))


def _named_groups(fit: Fit, new: Source) -> dict[str, Grouping]:
    """The groupings whose columns the new rows have."""

    def has(name: str) -> bool:
        with suppress(SlopewiseError):
            return bool(new.variable(name))
        return False

    return {name: own for name, own in fit.design.groupings.items() if all(map(has, own.variables))}


def _spelt_as_fitted(new: Source, design: Design, needed: Sequence[str]) -> Source:
    known = design.learned.variables
    spelt = [name for name in needed if name in known and known[name].spelt]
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


@frozen
class _InGroups:
    """Each row's eta and error in its own groups, the variance among others, and if it is new."""

    basis: Basis
    effects: GroupEffects
    named: Collection[str]
    sizes: Floats
    """How much of each column the groups' effects can make up for."""
    sets: Sequence[Ints]
    """Which set of linked groups each group is in, if there are several."""

    @classmethod
    def of(cls, fit: Fit, effects: GroupEffects, named: Collection[str]) -> _InGroups:
        shares = (each.shares for each in effects.parts if each.shares is not None)
        sizes = np.max([np.abs(each).max(axis=(0, 2)) for each in shares], axis=0)
        sets = effects.find_sets() if effects.find_sets and named else ()
        return cls(fit.basis, effects, named, sizes, sets if sets and sets[0].any() else ())

    def __call__(self, scope: Scope, x: Floats, offset: Floats) -> Floats:
        shift, variance, among, unseen = self.effects.of_new_rows(scope, len(x), self.named)
        rest = x - self.effects.share_of(scope, x.T, self.named).T
        # A predictor that the effects absorb needs no slope, at the value that its group has.
        known = self.basis.estimable(rest, np.abs(x) + self.sizes)
        # Nothing is known of a new group whose effect would have been absorbed.
        known &= ~(unseen & np.isnan(variance))
        known &= self._linked(scope) if self.sets else True
        eta = np.where(known, x @ self.basis.values + offset + shift, np.nan)
        return np.array([eta, np.sqrt(self.basis.errors(rest) ** 2 + variance), among, unseen])

    def _linked(self, scope: Scope) -> Flags | bool:
        """Effects add up to something that the data determine only within one set."""
        groupings = [each.part.grouping for each in self.effects.parts]
        if any(each.name not in self.named for each in groupings):
            return False
        own = np.array([s[scope.groups(g)] for s, g in zip(self.sets, groupings, strict=True)])
        linked: Flags = (own == own[0]).all(axis=0)
        return linked


@frozen
class _Predictor:
    design: Design
    measure: Callable[[Floats, Floats], Floats]
    """From the design's rows and their offsets, `count` values for each, their errors and df."""
    count: int
    spreads: Mapping[str, Spread]
    found: Mapping[str, Variable]
    weights: str | None
    in_groups: _InGroups | None

    def __call__(self, chunk: Chunk) -> list[tuple[Floats, set[str]]]:
        chunk = _conformed(chunk, self.found, self.design)
        kept, _ = Screen(tuple(self.found), self.weights)(chunk)
        results, beyond = np.full((_FIGURES, chunk.size, self.count), np.nan), set()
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
        results = np.ones((_FIGURES, rows.size, self.count))
        offset = np.zeros(rows.size) if offset is None else offset
        results[:3] = self.measure(x, offset)
        results[6:] = 0
        if self.in_groups:
            results[[0, 1, 6, 7], :, 0] = self.in_groups(scope, x, offset)
        if self.weights:
            results[3] = as_floats(rows.column(self.weights))[:, None]
        outside = {t: self.spreads[t].excludes(scope.numbers(n)) for t, n in design.inputs.items()}
        results[4] = np.any(list(outside.values()), axis=0)[..., None]
        return results, {text for text, flags in outside.items() if flags.any()}


def new_case(design: Design, new: Source) -> Rows:
    """The one complete row of a source, ready to be encoded."""
    new = _spelt_as_fitted(new, design, design.predictor_variables)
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
