"""What a reader should know before trusting a model's numbers. A clean model has nothing here."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, get_args

import numpy as np

from slopewise.analysis.coefficients import coefficients
from slopewise.analysis.dials import Dials
from slopewise.analysis.standardize import Scaled
from slopewise.core.arrays import Floats
from slopewise.core.estimates import Estimates, row_norms
from slopewise.core.moments import weighted_sums
from slopewise.fit.fit import Fit, FittedBlock
from slopewise.fit.solve import solve
from slopewise.formula.syntax import Component, Expression, Name

Topic = Literal[
    "no_df",
    "constant_outcome",
    "perfect",
    "missing_code",
    "missing_level",
    "idle_power",
    "dependent",
    "empty_column",
    "two_valued_outcome",
    "few_clusters",
    "many_dropped",
    "few_rows",
    "collinear",
    "shared_variable",
    "beta_beyond_one",
    "full_leverage",
    "interval_disagrees",
    "skewed",
    "uncentred",
    "unlike_betas",
    "no_intercept",
    "labelled_factor",
]
"""Most important first."""

_CODES = np.array(
    [-9999, -999, -99, -98, -88, -77, -9, -8, 77, 88, 97, 98, 99, 888, 998, 999, 9999, 99999]
)
_MISSING_LABEL = re.compile(
    r"missing|refus|declin|don.?t know|no (answer|response)|not (applicable|answered|asked)|^n/?a$",
    re.I,
)
_FEW_CLUSTERS, _MANY_DROPPED, _FEW_ROWS, _HIGH_VIF, _HIGH_SKEW = 30, 0.3, 5, 10, 2


@dataclass(frozen=True)
class Caution:
    topic: Topic
    names: Sequence[str] = ()
    """Of variables, terms or columns, as the formula spells them."""
    numbers: Mapping[str, float] = field(default_factory=dict)
    others: Sequence[str] = ()


def cautions(
    scaled: Scaled, standard: Scaled | None, level: float, spoken: Collection[str] | None = None
) -> list[Caution]:
    """`spoken` names the betas that the reader sees, unless a table shows them all."""
    fit = scaled.fit
    found = [*_about_the_fit(fit), *_about_the_design(fit)]
    if fit.sample is not None:
        found += _about_the_values(fit, standard is not None)
    if standard is not None and fit.df_residual != 0 and not fit.perfect:
        found += _about_the_betas(standard, level, scaled.standardized)
        if spoken is not None and not scaled.standardized:
            found = [shown for caution in found if (shown := _only_spoken(caution, spoken))]
    return sorted(found, key=lambda caution: get_args(Topic).index(caution.topic))


def _only_spoken(caution: Caution, spoken: Collection[str]) -> Caution | None:
    if caution.topic not in ("interval_disagrees", "beta_beyond_one", "full_leverage"):
        return caution if spoken or caution.topic not in ("skewed", "uncentred") else None
    names = [name for name in caution.names if name in spoken]
    return replace(caution, names=names) if names else None


def about_the_estimates(fit: Fit, standard: Scaled | None, estimates: Estimates) -> list[Caution]:
    """The cautions without which a table of coefficients would puzzle, at no cost in passes."""
    topics = (
        "no_df",
        "constant_outcome",
        "perfect",
        "few_clusters",
        "idle_power",
        "dependent",
        "empty_column",
        "labelled_factor",
    )
    found = [c for c in (*_about_the_fit(fit), *_about_the_design(fit)) if c.topic in topics]
    return [*found, *(_about_the_intervals(standard, estimates) if standard else ())]


def _about_the_intervals(standard: Scaled, betas: Estimates) -> Iterator[Caution]:
    fit, names = standard.fit, np.array(standard.fit.design.names, object)
    slopes = fit.solution.kept & (np.arange(len(names)) >= fit.design.intercept)
    if (
        (lost := slopes & np.isnan(betas.conf_low)).any()
        and betas.interval == "robust"
        and fit.df_residual
    ):
        yield Caution("full_leverage", names[lost].tolist())
    spans, significant = (
        (betas.conf_low < 0) & (betas.conf_high > 0),
        betas.p_value < 1 - betas.level,
    )
    slopes &= [bool(c.numbers) or not all(k.dummy for k in c.contrasts) for c in fit.design.columns]
    torn = slopes & (spans == significant) & ~np.isnan(betas.conf_low + betas.p_value)
    if torn.any() and betas.interval in ("robust", "normal"):
        yield Caution("interval_disagrees", names[torn].tolist())
    if not standard.centred:
        yield Caution("uncentred")


def _about_the_fit(fit: Fit) -> Iterator[Caution]:
    outcome = fit.design.outcome.name
    if fit.df_residual == 0 and fit.linear:
        yield Caution("no_df", numbers={"n": fit.n})
    elif fit.linear and fit.spreads[outcome].sd == 0:
        yield Caution("constant_outcome", [outcome])
    elif fit.perfect:
        yield Caution("perfect", [outcome])
    elif fit.linear and fit.df_model > 1 and fit.n < _FEW_ROWS * fit.df_model:
        yield Caution("few_rows", numbers={"n": fit.n, "slopes": fit.df_model})
    if fit.linear and fit.spreads[outcome].two_valued and fit.n > 2:
        yield Caution("two_valued_outcome", [outcome])
    if fit.clusters and fit.clusters < _FEW_CLUSTERS:
        yield Caution("few_clusters", numbers={"clusters": fit.clusters})
    if (tally := fit.tally) and tally.incomplete > _MANY_DROPPED * tally.total:
        yield Caution("many_dropped", numbers={"share": tally.incomplete / tally.total})


def _about_the_design(fit: Fit) -> Iterator[Caution]:
    design, solution = fit.design, fit.solution
    empty = []
    for j, direction in zip(np.flatnonzero(~solution.kept), solution.null_space.T, strict=True):
        others = [
            design.names[i] for i in np.flatnonzero(direction) if i != j and i >= design.intercept
        ]
        if others:
            yield Caution("dependent", [design.names[j]], others=others)
        else:
            empty.append(design.names[j])
    if empty:
        yield Caution("empty_column", empty)
    if design.idle_powers:
        yield Caution("idle_power", design.idle_powers)
    if not design.intercept and fit.linear:
        yield Caution("no_intercept")
    dials = Dials(fit)
    users: dict[str, dict[str, None]] = defaultdict(dict)
    subjects = [
        *map(dials.subject, design.powers.bases.values()),
        *(f.node for f in design.factors.values()),
    ]
    for node in subjects:
        for name in node.variables:
            users[name][node.text] = None
    for name, texts in users.items():
        if len(texts) > 1 and solution.kept.all():
            yield Caution("shared_variable", list(texts), others=[name])
    labelled = []
    for factor in design.factors.values():
        if (
            isinstance(factor.node, Name)
            and design.learned.variables[factor.node.name].kind == "labelled"
        ):
            labelled.append(factor.name)
            if suspects := list(filter(_MISSING_LABEL.search, factor.levels.labels)):
                yield Caution("missing_level", [factor.name], others=suspects)
    if labelled:
        yield Caution("labelled_factor", labelled)


def _about_the_betas(standard: Scaled, level: float, in_focus: bool) -> Iterator[Caution]:
    fit, design = standard.fit, standard.fit.design
    betas, names = coefficients(standard, level), np.array(design.names, object)
    slopes = fit.solution.kept & (np.arange(len(names)) >= design.intercept)
    plain = slopes & [
        len(design.powers.of(c.numbers)) == 1 and not c.contrasts for c in design.columns
    ]
    in_sds = fit.linear and standard.method in ("variables", "columns")
    if fit.moments is not None:
        vif = np.where(plain, _main_effect_inflation(fit), 0)
        if (high := vif > _HIGH_VIF).any():
            yield Caution("collinear", names[high].tolist(), {"vif": float(np.nanmax(vif))})
    if in_sds and (beyond := plain & (np.abs(betas.estimate) > 1 + 1e-9)).any():
        yield Caution("beta_beyond_one", names[beyond].tolist(), {"products": design.has_products})
    yield from _about_the_intervals(standard, betas)
    binary = [text for text in design.powers.bases if fit.spreads[text].two_valued]
    continuous = len(binary) < len(design.powers.bases)
    if (
        in_focus
        and continuous
        and standard.method not in ("two_sd", "y")
        and (binary or design.factors)
    ):
        yield Caution("unlike_betas", [*design.factors, *binary])


def _main_effect_inflation(fit: Fit) -> Floats:
    """VIFs among the main effects alone, since products and powers overlap by construction."""
    design, vif = fit.design, np.zeros(len(fit.design.columns))
    degrees = [design.powers.degree(c.numbers) + len(c.contrasts) for c in design.columns]
    main = np.flatnonzero(fit.solution.kept & (np.array(degrees) <= 1))
    if design.intercept:
        rows = fit.compressed[:, [*main, -1]]
        vif[main] = (row_norms(rows[1:, :-1].T) * row_norms(solve(rows).inverse)) ** 2
    return vif


def _about_the_values(fit: Fit, with_betas: bool) -> Iterator[Caution]:
    design, spreads = fit.design, fit.spreads
    outcome = [design.outcome.node] if fit.linear else []
    inputs = [*design.inputs.values(), *(n for node in outcome for n in design.inputs_of(node))]
    coded = {
        n.text: (n, codes)
        for n in inputs
        if isinstance(n, Name) and (codes := _possible_codes(fit, n))
    }
    scaled = [*design.powers.bases.values(), *outcome] if with_betas else []
    scaled = [node for node in scaled if not isinstance(node, Component)]
    shaped = [n for n in scaled if spreads[n.text].sd > 0 and not spreads[n.text].two_valued]
    if not coded and not shaped:
        return
    centred = [(node, spreads[node.text].mean) for node in shaped]
    cubes, counts, ends = fit.fold(partial(_measure, centred, list(coded.values())), _merged)
    flagged = set()
    for (node, codes), count, (low, high) in zip(
        coded.values(), counts, ends * [1, -1], strict=True
    ):
        labels = design.learned.variables[node.name].value_labels
        gaps = [max(low - code, code - high) * (4 if code < 0 <= low else 1) for code in codes]
        far = [
            c
            for c, gap in zip(codes, gaps, strict=True)
            if gap > high - low > 0 or _MISSING_LABEL.search(labels.get(c, ""))
        ]
        if far:
            flagged.add(node.text)
            numbers = {"code": far[-1], "count": count, "low": low, "high": high}
            yield Caution("missing_code", [node.text], numbers)
    assert fit.moments is not None
    skews = cubes / fit.moments.weight / np.array([spreads[n.text].sd for n in shaped]) ** 3
    if skewed := [
        n.text
        for n, s in zip(shaped, skews, strict=True)
        if abs(s) > _HIGH_SKEW and n.text not in flagged
    ]:
        yield Caution("skewed", skewed)


def _possible_codes(fit: Fit, node: Name) -> list[float]:
    """The ends of a variable's range that look like codes, and values labelled as missing."""
    spread, variable = fit.spreads[node.text], fit.design.learned.variables[node.name]
    labelled = [c for c, label in variable.value_labels.items() if _MISSING_LABEL.search(label)]
    ends = [end for end in (spread.low, spread.high) if end in _CODES]
    return sorted({*ends, *(code for code in labelled if not spread.excludes(code))})


def _measure(
    centred: Sequence[tuple[Expression, float]],
    coded: Sequence[tuple[Name, list[float]]],
    fitted: FittedBlock,
) -> tuple[Floats, Floats, Floats]:
    """Sums of cubes; and counts of codes, with the lowest and minus the highest other value."""
    block = fitted.block
    cubes, counts, ends = np.zeros(len(centred)), np.zeros(len(coded)), np.zeros((len(coded), 2))
    for i, (node, mean) in enumerate(centred):
        deviations = block.scope.numbers(node) - mean
        weighted = deviations if block.weights is None else deviations * block.weights
        cubes[i] = weighted_sums(deviations * deviations, weighted)
    for i, (node, codes) in enumerate(coded):
        values = block.scope.numbers(node)
        # Codes come in families, such as 98 for "refused" beside 99 for "missing".
        family = [
            c for c in _CODES if any(abs(c - code) <= 22 for code in codes) and c * codes[-1] > 0
        ]
        rest = values[~np.isin(values, [*codes, *family])]
        counts[i] = np.isin(values, codes).sum()
        ends[i] = rest.min(initial=np.inf), -rest.max(initial=-np.inf)
    return cubes, counts, ends


def _merged(
    first: tuple[Floats, Floats, Floats], second: tuple[Floats, Floats, Floats]
) -> tuple[Floats, Floats, Floats]:
    return first[0] + second[0], first[1] + second[1], np.minimum(first[2], second[2])
