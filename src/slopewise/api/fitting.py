"""The calls that make a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

from slopewise.analysis.standardize import Scaled
from slopewise.api.model import Model
from slopewise.api.subject import Subject
from slopewise.core.data import Source
from slopewise.core.errors import SlopewiseError, one_of, quoted, unknown
from slopewise.core.families import BINOMIAL, GAUSSIAN
from slopewise.fit.fit import Fit, Specification
from slopewise.fit.fitting import fit_model
from slopewise.fit.sandwich import KINDS
from slopewise.formula.build import Choices
from slopewise.formula.coding import CodingChoice
from slopewise.formula.design import Design
from slopewise.narrate.vocabulary import Vocabulary
from slopewise.sources.opening import as_source


class Options(TypedDict, total=False):
    """The keywords that every way of fitting takes."""

    weights: str | None
    """The column of weights. Rows of weight zero are left out."""
    coding: Mapping[str, CodingChoice] | None
    """By factor: 'treatment', 'sum', 'helmert', 'successive', 'polynomial', or own contrasts."""
    reference: Mapping[str, object] | None
    """By factor: the level that comes first."""
    se: str | None
    """'HC0' to 'HC3' for robust standard errors."""
    cluster: str | None
    """The column of groups within which rows may be dependent."""
    labels: Mapping[str, str] | None
    """By variable: what to call it in tables and sentences."""
    units: Mapping[str, str] | None
    """By variable: its unit, in the plural, such as 'hours'."""
    client: object
    """A Dask client, or a scheduler's address, whose workers are to read the files."""


def lm(formula: str, data: object, **options: Unpack[Options]) -> Model:
    """Fit a linear model by least squares.

    `data` is a path, a pandas, Polars or Arrow table, a dict of columns, or `read(...)`. The
    keywords are `weights`, `coding`, `reference`, `se`, `cluster`, `labels`, `units` and `client`.
    """
    return glm(formula, data, "gaussian", **options)


def glm(
    formula: str,
    data: object,
    family: str = "binomial",
    *,
    event: object = None,
    firth: bool = False,
    **options: Unpack[Options],
) -> Model:
    """Fit a logistic model, with the keywords of `lm`.

    The outcome has two values, or is `cbind(successes, failures)`. The `event` is by default 1,
    true or the second level. `firth` penalises the likelihood, which copes with separation.
    """
    wanted = specification(formula, family, event, firth, options)
    source = as_source(data, options.get("client"))
    return model_of(fit_model(wanted, source), options, source)


def specification(
    formula: str, family: str, event: object, firth: bool, options: Options
) -> Specification:
    """Check the keywords, before any data are read."""
    for name in options.keys() - Options.__optional_keys__:
        raise unknown("keyword", name, Options.__annotations__)
    if not isinstance(formula, str):
        kind = type(formula).__name__
        raise SlopewiseError(f"The formula comes first, as text like 'y ~ x', and not a {kind}.")
    linear = one_of("family", family, ("binomial", "gaussian")) == "gaussian"
    if linear and (event is not None or firth):
        raise SlopewiseError("event= and firth= are for logistic models: glm (--family binomial).")
    weights, cluster, se = options.get("weights"), options.get("cluster"), options.get("se")
    for name, column in (("weights", weights), ("cluster", cluster)):
        if not isinstance(column, str | None):
            raise SlopewiseError(f"{name}= takes the name of one column of the data.")
    spellings = {kind.casefold(): kind for kind in KINDS}
    se = "classical" if se is None else spellings.get(str(se).casefold(), se)
    one_of("kind of standard error", se, KINDS)
    if cluster is not None and se not in ("classical", "HC1"):
        raise SlopewiseError(
            f"Clustered errors are CR1, so cluster= cannot go with se={quoted(se)}."
        )
    choices = Choices(_mapping(options, "coding"), _mapping(options, "reference"), event)
    errors = se if cluster is None else "CR1"
    return Specification(
        formula, GAUSSIAN if linear else BINOMIAL, choices, weights, errors, cluster, firth
    )


def _mapping(options: Mapping[str, Any], name: str) -> dict[str, Any]:
    given = options.get(name)
    if not isinstance(given, Mapping | None):
        raise SlopewiseError(f"{name}= takes a dict with a variable's name as each key.")
    return dict(given or {})


def model_of(fit: Fit, options: Options, source: Source | None) -> Model:
    return Model(Subject(Scaled(fit), vocabulary(fit.design, options, source)))


def vocabulary(design: Design, options: Options, source: Source | None) -> Vocabulary:
    labels, units = (
        _words(_mapping(options, kind), kind, design, source) for kind in ("labels", "units")
    )
    return Vocabulary(design, labels, units)


def _words(
    given: Mapping[str, Any], kind: str, design: Design, source: Source | None
) -> dict[str, str]:
    """Labels or units by true name. They may cover columns that this model does not use."""
    if not given:
        return {}
    terms = [design.outcome.name, *design.numbers, *design.factors]
    known = [*design.learned.variables, *terms, *(source.names if source else ())]
    spellings = {name.casefold(): name for name in reversed(known)} | {name: name for name in known}
    words = {}
    for name, word in given.items():
        if not (found := spellings.get(name) or spellings.get(str(name).casefold())):
            raise unknown("variable", name, known, f"for {kind}=")
        if word is not None and str(word).strip():
            words[found] = " ".join(str(word).split())
    return words


def from_summary(
    outcome: str,
    *,
    means: Mapping[str, float],
    sds: Mapping[str, float],
    slopes: Mapping[str, float] | None = None,
    betas: Mapping[str, float] | None = None,
    correlations: Sequence[Sequence[float]] | None = None,
    n: int | None = None,
    labels: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
) -> Model:
    """Make a linear model from a paper's or an exercise's figures, with no rows.

    Give one of `slopes`, `betas` and `correlations`. The last is a matrix, or its lower triangle,
    in the order of `means`, and with `n` it gives full inference.
    """
    from slopewise.fit.summaries import fit_summaries

    fit = fit_summaries(outcome, means, sds, slopes, betas, correlations, n)
    return model_of(fit, {"labels": labels, "units": units}, None)
