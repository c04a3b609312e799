"""From the variables and values that a user names to the places at which a model is probed."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, listed, quoted
from slopewise.core.frozen import frozen
from slopewise.formula.design import Design, Factor, node_of
from slopewise.formula.functions import CATEGORICAL
from slopewise.formula.levels import as_number, date_label, level_label
from slopewise.formula.syntax import Expression, Name, bare, is_call
from slopewise.inference.conditions import Among, At, Condition, case_of
from slopewise.inference.grid import Case, at_level, design_rows, follows_inputs, typical_values
from slopewise.models.fit import Fit

MOST_ROWS = 10_000

Predictor: TypeAlias = Factor | Expression
Place: TypeAlias = Sequence[Condition]
Names: TypeAlias = str | Sequence[str] | None
Settings: TypeAlias = Mapping[str, Any] | None


@frozen
class Dimension:
    """One variable, and the levels or values that it takes in a table."""

    name: str
    predictor: Predictor
    points: Sequence[Condition]
    keys: Sequence[Any]
    """The points as the table shows them."""
    rule: str
    """How they were chosen: "levels", "given", or a rule of `typical_values`."""

    @property
    def node(self) -> Expression:
        return node_of(self.predictor)


@frozen
class Places:
    """Every combination of some axes' points. The first axis varies fastest, as in emmeans."""

    axes: Sequence[Dimension]

    def __len__(self) -> int:
        return math.prod(len(axis.points) for axis in self.axes)

    def __getitem__(self, row: int) -> Place:
        return self.conditions[row]

    @cached_property
    def conditions(self) -> list[Place]:
        return [*_crossed(axis.points for axis in self.axes)]

    @property
    def cases(self) -> list[Case]:
        return [case_of(place) for place in self.conditions]

    @property
    def texts(self) -> list[str]:
        return [axis.node.text for axis in self.axes]

    def keys(self, repeats: int = 1) -> dict[str, list[Any]]:
        """A column for each axis, for a table with `repeats` rows at each place."""
        rows = _crossed(axis.keys for axis in self.axes)
        return {
            axis.name: [row[i] for row in rows for _ in range(repeats)]
            for i, axis in enumerate(self.axes)
        }

    def labels(self) -> list[Any]:
        """One name for each place."""
        rows = _crossed(axis.keys for axis in self.axes)
        return [row[0] if len(row) == 1 else ", ".join(map(_short, row)) for row in rows]


def _crossed(lists: Iterable[Sequence[Any]]) -> list[tuple[Any, ...]]:
    return [row[::-1] for row in product(*reversed(list(lists)))]


def _short(key: object) -> str:
    return f"{key:.6g}" if isinstance(key, float) else str(key)


def names_in(names: Names) -> list[str]:
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def transformation(design: Design, name: object) -> Expression | None:
    """The numeric expression of the model, such as `log(x)`, that a name spells."""
    spelt = "".join(str(name).split())
    nodes = (node for node in design.numbers.values() if node.text not in design.inputs)
    return next((node for node in nodes if "".join(node.text.split()) == spelt), None)


def find(design: Design, name: object) -> Predictor:
    """As `Design.find`, except that `log(x)` stands for `x`, and a ratio for itself."""
    node = transformation(design, name)
    inputs = {found.text: found for found in design.inputs_of(node)} if node else {}
    if len(inputs) == 1:
        return inputs.popitem()[1]
    lines = design.powers.lines.items()
    if node and [t for t, found in lines for line in found if line.node.text == node.text] == [
        node.text
    ]:
        return node
    return design.find(name)


def _with_inputs(design: Design, texts: Iterable[str]) -> set[str]:
    """Setting a ratio leaves its inputs nothing to decide."""
    texts = set(texts)
    ratios = (design.numbers[text] for text in texts & design.numbers.keys())
    return texts | {found.text for node in ratios for found in design.inputs_of(node)}


def name_of(predictor: Predictor) -> str:
    """What a user would call a predictor: `cyl` for `factor(cyl)`."""
    node = node_of(predictor)
    while is_call(bare(node), *CATEGORICAL):
        node = bare(node).children[0]
    return node.name if isinstance(node, Name) else node.text


def axes_for(fit: Fit, names: Sequence[str], at: Settings) -> list[Dimension]:
    """An axis for each name, and then for each other variable that `at` gives values to."""
    if not isinstance(at, Mapping | None):
        raise SlopewiseError("at= takes values by variable, such as at={'age': [20, 40]}.")
    design, at = fit.design, at or {}
    named = _by_text(names, [find(design, name) for name in names])
    given = _by_text(list(at), [find(design, name) for name in at])
    for text, (name, _) in given.items():
        if (spelt := transformation(design, name)) and spelt.text != text:
            raise SlopewiseError(
                f"at= takes original units, so give values for {quoted(text)}, not {quoted(name)}."
            )
    axes = []
    for text, (name, predictor) in {**named, **given, **named}.items():
        values = _as_list(given[text][0], at[given[text][0]]) if text in given else None
        typed = name == text and isinstance(predictor, Factor) and not text.startswith("`")
        axes.append(_axis(fit, text if typed else name_of(predictor), predictor, values))
    require_apart(design, [axis.node for axis in axes])
    require_small(math.prod(len(axis.points) for axis in axes), axes)
    return axes


def require_apart(design: Design, nodes: Sequence[Expression]) -> None:
    """A ratio and one of its parts cannot both be set."""
    texts = {node.text for node in nodes}
    for text in texts:
        if parts := (_with_inputs(design, [text]) & texts) - {text}:
            raise SlopewiseError(
                f"{quoted(text)} is computed from {listed(parts)}, so name only one of them."
            )


def require_small(rows: int, axes: Sequence[Dimension]) -> None:
    if rows > MOST_ROWS:
        raise SlopewiseError(
            f"This table for {listed(axis.name for axis in axes)} would have {rows:,} rows, and "
            f"the limit is {MOST_ROWS:,}. Name fewer variables, or choose some of their levels "
            "or values with at= (--at)."
        )


def _by_text(
    names: Sequence[str], predictors: Sequence[Predictor]
) -> dict[str, tuple[str, Predictor]]:
    found: dict[str, tuple[str, Predictor]] = {}
    for name, predictor in zip(names, predictors, strict=True):
        if (text := node_of(predictor).text) in found:
            raise SlopewiseError(f"{quoted(name)} is named twice. Give each variable once.")
        found[text] = name, predictor
    return found


def _as_list(name: str, values: Any) -> list[Any]:
    if isinstance(values, np.ndarray | np.generic):
        values = values.ravel()
    single = isinstance(values, str) or not hasattr(values, "__len__")
    if not single and not 0 < len(values) <= MOST_ROWS:
        raise SlopewiseError(
            f"at= gives {len(values):,} values for {quoted(name)}. Give from 1 to {MOST_ROWS:,}."
        )
    return [values] if single else list(values)


def _axis(fit: Fit, name: str, predictor: Predictor, values: Sequence[Any] | None) -> Dimension:
    if isinstance(predictor, Factor):
        levels = predictor.levels
        chosen = dict.fromkeys(map(levels.find, values) if values else range(len(levels)))
        among = [Among(predictor, at_level(predictor, level)) for level in chosen]
        return Dimension(name, predictor, among, [levels.labels[i] for i in chosen], "levels")
    variable = fit.design.learned.variables.get(getattr(predictor, "name", ""))
    if values:
        rule, numbers = "given", list(dict.fromkeys(_value(fit, name, v) for v in values))
    else:
        rule, numbers = typical_values(fit, predictor)
    spread, numbers = fit.spreads[predictor.text], list(dict.fromkeys(numbers))
    points = [At(predictor, number, spread) for number in numbers]
    if rule == "sd" and len(numbers) == 3:
        points = [
            At(predictor, numbers[0], spread, "below"),
            At(predictor, numbers[1], spread, "mean"),
            At(predictor, numbers[2], spread, "above"),
        ]
    dated = variable is not None and variable.kind == "date"
    return Dimension(
        name, predictor, points, [*map(date_label, numbers)] if dated else numbers, rule
    )


def _value(fit: Fit, name: str, value: object) -> float:
    variable, text = fit.design.learned.variables.get(name), level_label(value)
    try:
        if isinstance(value, int | float | np.number | np.bool_) or variable is None:
            number = float(value)  # type: ignore[arg-type]
        else:
            number = as_number(text, variable)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    dated = variable is not None and variable.kind == "date"
    if not (-700_000 < number < 2_900_000 if dated else abs(number) < 1e145):
        wanted = "dates such as 2024-01-31" if dated else "finite numbers"
        raise SlopewiseError(f"The values for {quoted(name)} must be {wanted}, not {quoted(text)}.")
    return number


def defined(rows: Floats, places: Places) -> Floats:
    """The rows of some places, unless a function in the formula has no value at one of them."""
    for row in np.flatnonzero(~np.isfinite(rows).all(axis=1))[:1].tolist():
        numbers = [c for c in places[row] if isinstance(c, At)]
        suspects = [c for c in numbers if c.outside] or numbers
        where = " and ".join(f"{quoted(c.node.text)} is {c.value:g}" for c in suspects)
        raise SlopewiseError(
            f"The formula cannot be computed {f'where {where}' if where else 'at the means'}, as "
            "happens with the logarithm of zero. Choose other values with at= (--at)."
        )
    return rows


def rows_at(fit: Fit, places: Places) -> Floats:
    return defined(design_rows(fit, places.cases), places)


def predictors_by_term(design: Design, apart: Collection[str] = ()) -> list[dict[str, Predictor]]:
    """The factors and numeric inputs behind each term.

    A ratio or total is one predictor, unless a part of it has another use or is to stand `apart`.
    """
    nodes = [*design.powers.bases.values(), *design.offsets]
    uses = Counter(text for node in nodes for text in {n.text for n in design.inputs_of(node)})
    whole = {
        found.text: base
        for base in design.composites.values()
        if all(uses[n.text] == 1 and n.text not in apart for n in design.inputs_of(base))
        for found in design.inputs_of(base)
    }
    terms: list[dict[str, Predictor]] = []
    for term in design.terms:
        column = design.columns[term.columns[0]]
        inputs = (whole.get(n.text, n) for node in column.numbers for n in design.inputs_of(node))
        factors = {c.factor.name: c.factor for c in column.contrasts}
        terms.append({**{found.text: found for found in inputs}, **factors})
    return terms


def moderators_of(design: Design, texts: Iterable[str]) -> dict[str, Predictor]:
    """The other predictors that share a term with any of these."""
    named = set(texts)
    own = _with_inputs(design, named)
    terms = [term for term in predictors_by_term(design, named) if own & term.keys()]
    return {text: found for term in terms for text, found in term.items() if text not in own}


def left_over(fit: Fit, varied: Iterable[str]) -> dict[str, Condition]:
    """Where the predictors that a table does not vary stand: at their means, or averaged."""
    design, skipped = fit.design, _with_inputs(fit.design, varied)
    rest: dict[str, Condition] = {}
    free = {
        text: base
        for text, base in design.composites.items()
        if skipped.isdisjoint(node.text for node in base.walk())
    }
    # An input matters only through a base that is not held at its own mean.
    others = [base for text, base in design.powers.bases.items() if text not in free]
    needed = {found.text for node in (*others, *design.offsets) for found in design.inputs_of(node)}
    for text, node in ({t: n for t, n in design.inputs.items() if t in needed} | free).items():
        rest[text] = At(node, fit.spreads[text].mean, fit.spreads[text], "mean")
    for text, factor in design.factors.items():
        if not follows_inputs(factor, design):
            rest[text] = Among(factor, np.full(len(factor.levels), 1 / len(factor.levels)))
    return {text: condition for text, condition in rest.items() if text not in skipped}
