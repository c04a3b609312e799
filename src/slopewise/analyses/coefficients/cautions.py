"""What a reader should know before trusting a model's numbers. A clean model has nothing here."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from slopewise.analyses.coefficients.estimates import coefficients
from slopewise.analyses.coefficients.topics import Caution
from slopewise.analyses.coefficients.traps import traps
from slopewise.analyses.coefficients.values import about_the_values
from slopewise.core.arrays import Floats
from slopewise.core.estimates import Estimates, row_norms
from slopewise.formula.design import INTERCEPT
from slopewise.formula.functions import BY_GROUP
from slopewise.formula.syntax import Component, Expression, Name, is_call
from slopewise.inference.dials import Dials
from slopewise.inference.units import Scaled, as_listed
from slopewise.models.fit import Fit
from slopewise.models.goodness import adjusted_r_squared, r_squared
from slopewise.models.solving.solve import solve
from slopewise.sources.cells.missing_codes import MISSING_LABEL

_FEW_CLUSTERS, _MANY_DROPPED, _FEW_ROWS, _HIGH_VIF = 30, 0.3, 5, 10
_FEW_GROUPS = 5


def cautions(
    scaled: Scaled, standard: Scaled | None, level: float, bracketed: Collection[str] | None
) -> list[Caution]:
    """`bracketed` names the betas whose intervals the reader sees, unless that is all of them."""
    fit = scaled.fit
    found = [*_about_the_fit(fit), *_about_the_design(fit)]
    if fit.sample is not None:
        found += [*about_the_values(fit, standard is not None), *_traps(fit)]
    if (own := coefficients(scaled.equations[0], level)).interval == "profile":
        found += [Caution("profile_disagrees", names)] if (names := _torn(own)) else []
    if standard is not None and fit.df_residual != 0 and not fit.perfect:
        found += _about_the_betas(standard, scaled.standardized)
        if bracketed is None or bracketed:
            betas = as_listed(standard, lambda each: coefficients(each, level))
            for caution in _about_the_intervals(standard, betas):
                names = [name for name in caution.names if bracketed is None or name in bracketed]
                found += [replace(caution, names=names)] if names else []
    return sorted(found, key=lambda caution: caution.rank)


def _traps(fit: Fit) -> Iterator[Caution]:
    """Whoever gives a predictor a random slope means it as a number, however few its values."""
    sloped = {name for part in fit.design.random for c in part.columns for name in c.variables}
    for caution in traps(fit):
        if caution.topic != "codes":
            yield caution
        elif names := [name for name in caution.names if name not in sloped]:
            yield replace(caution, names=names)


def about_the_estimates(fit: Fit, standard: Scaled | None, estimates: Estimates) -> list[Caution]:
    """The cautions without which a table of coefficients would puzzle, at no cost in passes."""
    topics = (
        "no_df",
        "constant_outcome",
        "perfect",
        "few_clusters",
        "few_groups",
        "one_cluster",
        "understated",
        "idle_power",
        "dependent",
        "empty_column",
        "absorbed",
        "labelled_factor",
    )
    found = [c for c in (*_about_the_fit(fit), *_about_the_design(fit)) if c.topic in topics]
    if standard is not None:
        found += _about_the_intervals(standard, estimates)
        found += [] if standard.centred else [Caution("uncentred")]
    return found


def _about_the_intervals(standard: Scaled, betas: Estimates) -> Iterator[Caution]:
    fit, names = standard.fit, np.array(betas.keys["term"], object)
    slopes = ~np.isnan(betas.estimate) & (names != INTERCEPT)
    if (
        (lost := slopes & np.isnan(betas.conf_low)).any()
        and betas.interval == "robust"
        and fit.df_residual
        and not fit.clusters
    ):
        yield Caution("full_leverage", list(dict.fromkeys(names[lost])))
    # The beta of a group's mean is its distance from the overall mean, which nothing else tests.
    means = {
        c.name for c in fit.design.columns if not c.numbers and all(k.dummy for k in c.contrasts)
    }
    torn = [name for name in _torn(betas) if name not in means]
    if torn and betas.interval in ("robust", "normal"):
        yield Caution("interval_disagrees", torn)


def _torn(estimates: Estimates) -> list[str]:
    """The terms whose interval and p-value disagree about zero."""
    return list({name: None for j, name in enumerate(estimates.keys["term"]) if estimates[j].torn})


def _about_the_fit(fit: Fit) -> Iterator[Caution]:
    outcome = fit.design.outcome.name
    if fit.df_residual == 0 and fit.squares:
        yield Caution("no_df", numbers={"n": fit.n})
    elif fit.squares and fit.spreads[outcome].sd == 0:
        yield Caution("constant_outcome", [outcome])
    elif fit.perfect:
        yield Caution("perfect", [outcome])
    elif fit.squares and fit.df_model > 1 and fit.n < _FEW_ROWS * fit.df_model and _flattered(fit):
        yield Caution("few_rows", numbers={"n": fit.n, "slopes": fit.df_model})
    if fit.link.straight and fit.spreads[outcome].two_valued and fit.n > 2:
        yield Caution("two_valued_outcome", [outcome])
    if fit.clusters and fit.clusters < _FEW_CLUSTERS:
        yield Caution("few_clusters", numbers={"clusters": fit.clusters})
    few = [part.grouping for part in fit.design.random if len(part.grouping) < _FEW_GROUPS]
    for each in dict.fromkeys(few):
        yield Caution("few_groups", [each.name], {"groups": len(each)})
    if fit.mixed and not fit.mixed.identified:
        yield Caution("unidentified")
    if fit.design.absorbed and not fit.robust and fit.df_model:
        largest = max(fit.design.absorbed, key=len)
        yield from [Caution("unclustered", largest.variables[:1])] * (len(largest) >= _FEW_CLUSTERS)
    if (alone := fit.basis.unsupported() & fit.basis.kept)[fit.first_listed :].any():
        names = (
            ["the thresholds", *fit.design.names[1:]] if fit.has_thresholds else fit.design.names
        )
        alone[0] &= not fit.design.absorbed
        yield Caution("one_cluster", list(compress(names, alone)))
    if fit.understated and not fit.perfect:
        yield Caution("understated", fit.understated)
    if (tally := fit.tally) and tally.incomplete > _MANY_DROPPED * tally.total:
        yield Caution("many_dropped", numbers={"share": tally.incomplete / tally.total})


def _flattered(fit: Fit) -> bool:
    return r_squared(fit) - adjusted_r_squared(fit) > 0.02


def _about_the_design(fit: Fit) -> Iterator[Caution]:
    design, basis = fit.design, fit.basis
    empty = []
    for j, direction in zip(np.flatnonzero(~basis.kept), basis.null_space.T, strict=True):
        others = [
            design.names[i] for i in np.flatnonzero(direction) if i != j and i >= design.intercept
        ]
        if others:
            yield Caution("dependent", [design.names[j]], others=others)
        else:
            empty.append(design.names[j])
    if empty:
        yield Caution(
            "absorbed" if design.absorbed else "empty_column", empty, others=[*design.groupings]
        )
    fixed = {name for column in design.columns for name in column.variables}
    sloped = (term for part in design.random for term in part.terms)
    if lone := [t.name for t in sloped if not any(fixed & {*n.variables} for n in t.predictors)]:
        yield Caution("no_average", list(dict.fromkeys(lone)))
    if design.idle_powers:
        yield Caution("idle_power", design.idle_powers)
    if splines := _splines(design.powers.bases.values()):
        yield Caution("spline", splines)
    if not design.intercept:
        yield Caution("no_intercept")
    dials = Dials(fit)
    users: dict[str, dict[str, None]] = defaultdict(dict)
    subjects = [
        *map(dials.subject, design.powers.bases.values()),
        *(f.node for f in design.factors.values()),
    ]
    # A variable's parts within and between groups are made so as to move apart.
    for node in (node for node in subjects if not is_call(node, *BY_GROUP)):
        for name in node.variables:
            users[name][node.text] = None
    for texts in dict.fromkeys(map(tuple, users.values())):
        if len(texts) > 1 and basis.kept.all():
            yield Caution("shared_variable", texts)
    labelled = []
    for factor in design.factors.values():
        if (
            isinstance(factor.node, Name)
            and design.learned.variables[factor.node.name].kind == "labelled"
        ):
            labelled.append(factor.name)
            if suspects := list(filter(MISSING_LABEL.search, factor.levels.labels)):
                yield Caution("missing_level", [factor.name], others=suspects)
    if labelled:
        yield Caution("labelled_factor", labelled)


def _splines(nodes: Iterable[Expression]) -> list[str]:
    """Those of which some of the nodes are pieces."""
    return list(
        {n.polynomial.text: None for n in nodes if isinstance(n, Component) and n.of_spline}
    )


def _about_the_betas(standard: Scaled, in_focus: bool) -> Iterator[Caution]:
    fit, design = standard.fit, standard.fit.design
    betas, names = standard.basis.values, np.array(design.names, object)
    slopes = fit.basis.kept & (np.arange(len(names)) >= design.intercept)
    plain = slopes & [
        len(design.powers.of(c.numbers)) == 1 and not (c.contrasts or _splines(c.numbers))
        for c in design.columns
    ]
    in_sds = fit.link.straight and standard.method in ("variables", "columns")
    if fit.moments is not None:
        vif = np.where(plain, _main_effect_inflation(fit), 0)
        if (high := vif > _HIGH_VIF).any():
            yield Caution("collinear", names[high].tolist(), {"vif": float(np.nanmax(vif))})
    if in_sds and (beyond := plain & (np.abs(betas) >= 1.005)).any():
        dials = Dials(fit)
        causes = {
            "several": len(
                {dials.subject(b).text for b in design.powers.bases.values()} | {*design.factors}
            )
            > 1,
            "products": design.has_products or bool(dials.curved),
            "uncentred": not standard.centred,
            "grouped": bool(design.groupings),
        }
        yield Caution("beta_beyond_one", names[beyond].tolist(), causes)
    if not standard.centred:
        yield Caution("uncentred")
    binary = [text for text in design.powers.bases if fit.spreads[text].two_valued]
    continuous = len(binary) < len(design.powers.bases)
    if (
        in_focus
        and continuous
        and standard.method not in ("two_sd", "y", "level")
        and (binary or design.factors)
    ):
        yield Caution("unlike_betas", [*design.factors, *binary])


def _main_effect_inflation(fit: Fit) -> Floats:
    """VIFs among the main effects alone, since products and powers overlap by construction."""
    design, vif = fit.design, np.zeros(len(fit.design.columns))
    degrees = [design.powers.degree(c.numbers) + len(c.contrasts) for c in design.columns]
    main = np.flatnonzero(fit.basis.kept & (np.array(degrees) <= 1))
    if design.intercept:
        if fit.squares and len(main) == fit.basis.rank:
            errors = row_norms(fit.basis.whitening)[main]
        else:
            errors = row_norms(solve(fit.compressed[:, [*main, -1]]).inverse)
        vif[main] = (row_norms(fit.compressed[1:].T)[main] * errors) ** 2
    return vif
