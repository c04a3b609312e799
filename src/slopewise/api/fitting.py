"""The calls that make a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypedDict, Unpack, get_args

from slopewise.api.guesses import unknown_keyword
from slopewise.api.model import Model
from slopewise.core.choices import Family, StandardError, WeightType
from slopewise.core.data import Source
from slopewise.core.errors import SlopewiseError, one_of, quoted, unknown
from slopewise.formula.build import Choices
from slopewise.formula.coding import CodingChoice
from slopewise.formula.design import Design, squeezed
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.models.fitting import fit_model
from slopewise.models.kinds import kind_of_model
from slopewise.models.robust.sandwich import KINDS
from slopewise.models.specification import Specification
from slopewise.results.subject import Subject
from slopewise.sources.opening import as_source
from slopewise.wording.vocabulary import Vocabulary


class Options(TypedDict, total=False):
    """The keywords that every way of fitting takes."""

    weights: str | Literal[False] | None
    """The column of weights, or False to ignore the one that an SPSS file has switched on."""
    weight_type: WeightType | None
    """Whether the weights are inverse variances, counts of cases, or survey weights."""
    coding: Mapping[str, CodingChoice] | None
    """By factor: 'treatment', 'sum', 'helmert', 'successive', 'polynomial', or own contrasts."""
    reference: Mapping[str, object] | None
    """By factor: the level that comes first."""
    se: StandardError | Literal["robust"] | None
    """'robust' (HC3), 'HC0' to 'HC3', or 'classical' to make no allowance for overdispersion."""
    cluster: str | Sequence[str] | None
    """The column, or two columns, of groups within which rows may be dependent."""
    reml: bool
    """False fits a linear mixed model by maximum likelihood."""
    labels: Mapping[str, str] | None
    """By variable: what to call it in tables and sentences."""
    units: Mapping[str, str] | None
    """By variable: its unit, in the plural, such as 'hours'."""
    client: object
    """A Dask client, or a scheduler's address, whose workers are to read the files."""


def lm(formula: str, data: object, **options: Unpack[Options]) -> Model:
    """Fit a linear model by least squares.

    `data` is a path, a pandas, Polars or Arrow table, a dict of columns, or `read(...)`. The
    keywords are `weights`, `weight_type`, `coding`, `reference`, `se`, `cluster`, `reml`,
    `labels`, `units` and `client`. The formula may have random terms, or absorbed effects.

    >>> round(sw.lm("y ~ x", {"x": [1, 2, 3], "y": [2, 5, 6]}).coefficients()["estimate"][1], 6)
    2.0
    """
    return glm(formula, data, "gaussian", **options)


def glm(
    formula: str,
    data: object,
    family: Family = "binomial",
    *,
    event: object = None,
    firth: bool = False,
    **options: Unpack[Options],
) -> Model:
    """Fit a model of events, counts or categories, with the keywords of `lm`.

    A logistic outcome has two values, or is `cbind(successes, failures)`. The `event` is by default
    1, true or the second level. `firth` penalises the likelihood, which copes with separation.

    >>> round(sw.glm("passed ~ hours", "study.csv").coefficients()["estimate"][1], 2)
    0.36
    """
    wanted, source = opened(formula, data, family, event, firth, options)
    return model_of(fit_model(wanted, source), options, source)


def opened(
    formula: str, data: object, family: str, event: object, firth: bool, options: Options
) -> tuple[Specification, Source]:
    """What is asked for, and the data, which may bring weights of their own."""
    wanted = _specification(formula, family, event, firth, options)
    source = as_source(data, options.get("client"))
    if options.get("weights") is None:
        wanted = replace(wanted, weights=source.weight)
    if wanted.weights is None:
        if options.get("weight_type") is not None:
            raise SlopewiseError("weight_type= needs the column of weights: weights= (--weights).")
        wanted = replace(wanted, weight_type=None)
    return wanted, source


def _specification(
    formula: str, family: str, event: object, firth: bool, options: Options
) -> Specification:
    """Check the keywords, before any data are read."""
    for name in options.keys() - Options.__optional_keys__:
        raise unknown_keyword(name, Options.__annotations__)
    if not isinstance(formula, str):
        kind = type(formula).__name__
        raise SlopewiseError(f"The formula comes first, as text like 'y ~ x', and not a {kind}.")
    model = kind_of_model(family)
    if event is not None or firth:
        model.require("events")
    weights, cluster, se = options.get("weights"), _clusters(options), options.get("se")
    if not (weights is False or isinstance(weights, str | None)):
        raise SlopewiseError("weights= takes the name of one column of the data.")
    spellings = {kind.casefold(): kind for kind in KINDS} | {"robust": "HC1" if cluster else "HC3"}
    kind = "classical" if se is None else spellings.get(str(se).casefold(), se)
    one_of("kind of standard error", kind, KINDS)
    if cluster and kind not in ("classical", "HC1"):
        raise SlopewiseError(
            f"Clustered errors are CR1, so cluster= cannot go with se={quoted(kind)}."
        )
    kind = "CR1" if cluster else kind
    return Specification(
        formula,
        family,
        Choices(_mapping(options, "coding"), _mapping(options, "reference"), event),
        None if weights is False else weights,
        _weight_type(options, model, robust=kind != "classical"),
        kind,
        cluster,
        may_be_quasi=se is None,
        firth=firth,
        reml=bool(options.get("reml", True)),
        named=frozenset(
            squeezed(str(n)) for own in ("labels", "units") for n in _mapping(options, own)
        ),
    )


def _clusters(options: Options) -> tuple[str, ...]:
    given = options.get("cluster")
    names = () if given is None else tuple(given) if isinstance(given, list | tuple) else (given,)
    if len(names) > 2 or not all(isinstance(name, str) for name in names):
        raise SlopewiseError("cluster= takes the name of one column of the data, or a list of two.")
    return tuple(map(str, names))


def _weight_type(options: Options, model: type[Fit], robust: bool) -> str | None:
    """The kind of weights, unless it depends on whether they are whole numbers."""
    if (given := options.get("weight_type")) is None:
        if "precision" in model.offers:
            return "precision" if options.get("weights") else None
        return "sampling" if robust else None
    if one_of("kind of weight", given, get_args(WeightType)) == "precision":
        model.require("precision")
    return given


def _mapping(options: Mapping[str, Any], name: str) -> dict[str, Any]:
    given = options.get(name)
    if not isinstance(given, Mapping | None):
        raise SlopewiseError(f"{name}= takes a dict with a variable's name as each key.")
    return dict(given or {})


def model_of(fit: Fit, options: Options, source: Source | None) -> Model:
    return Model(
        Subject(Scaled(fit), replace(vocabulary(fit.design, options, source), spreads=fit.spreads))
    )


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
    spellings = {squeezed(name): name for name in reversed(known)} | {name: name for name in known}
    words = {}
    for name, word in given.items():
        if not (found := spellings.get(name) or spellings.get(squeezed(str(name)))):
            raise unknown("variable", name, known, f"for {kind}=")
        if word is not None and str(word).strip():
            words[found] = " ".join(str(word).split())
    return words
