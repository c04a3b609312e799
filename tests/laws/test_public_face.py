"""The public names are typed, exported, documented with examples, and enough for the command."""

import ast
import doctest
import inspect
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import pandas as pd
import polars as pl
import pytest

import slopewise as sw
from slopewise.api.fitting import Options
from slopewise.sources.base import BaseSource

ROOT = Path(__file__).parents[2]
STUDY = ROOT / "examples" / "study.csv"
REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
EXPORTED = {name: getattr(sw, name) for name in sw.__all__}


def members(kind):
    """A class's own public members, without those by which a fit reads data or Matplotlib draws."""
    inner = {sw.Dataset: BaseSource, sw.Plot: sw.Plot}.get(kind, object)
    return {n: m for n, m in vars(kind).items() if n[0] != "_" and not hasattr(inner, n)}


MEMBERS = {f"sw.{name}": each for name, each in EXPORTED.items() if inspect.isfunction(each)} | {
    f"{owner}.{name}": member
    for owner, kind in EXPORTED.items()
    if inspect.isclass(kind)
    for name, member in members(kind).items()
}
CALLS = {name: member for name, member in MEMBERS.items() if inspect.isfunction(member)}
FREE_TEXT = {
    "simple_effects",
    *("formula", "outcome", "blocks", "hypotheses", "variable", "variables", "moderator", "by"),
    *("path", "data", "suffixes", "sheet", "na", "encoding", "separator", "title", "figures"),
    *("weights", "cluster", "predictors", "correlations"),
    *("terms", "drop", "statistics", "notes"),
    *("condition", "reason", "expressions", "column", "columns", "name", "items", "reverse"),
    *("names_to", "values_to", "formulas", "x"),
    "kind",  # Of plot(), where a variable may stand in its place.
}


def hints(member):
    return get_type_hints(getattr(member, "fget", member), localns=EXPORTED | {"pd": pd, "pl": pl})


def parts(hint):
    """The types that a hint is made of, leaving out what a mapping holds."""
    yield get_origin(hint) or hint
    if get_origin(hint) not in (Literal, Mapping):
        for argument in get_args(hint):
            yield from parts(argument)


@pytest.mark.parametrize("name", MEMBERS)
def test_every_type_returned_is_exported(name):
    returned = parts(hints(MEMBERS[name])["return"])
    ours = [kind for kind in returned if getattr(kind, "__module__", "").startswith("slopewise")]
    assert [kind for kind in ours if kind not in EXPORTED.values()] == []


@pytest.mark.parametrize("typed", [*CALLS.values(), Options], ids=[*CALLS, "options"])
def test_text_is_a_literal_unless_it_is_the_users_own(typed):
    loose = {name for name, hint in hints(typed).items() if str in parts(hint)}
    assert loose <= {*FREE_TEXT, "return"}


def model():
    return sw.lm("score ~ hours + group", STUDY)


WRONG = {
    "Family": lambda word: sw.glm("passed ~ hours", STUDY, word),
    "WeightType": lambda word: sw.lm("score ~ 1", STUDY, weights="hours", weight_type=word),
    "StandardError": lambda word: sw.lm("score ~ 1", STUDY, se=word),
    "CodingName": lambda word: sw.lm("score ~ group", STUDY, coding={"group": word}),
    "DecimalMark": lambda word: sw.read(STUDY, decimal=word),
    "DateOrder": lambda word: sw.read(STUDY, date_order=word),
    "ScoreMethod": lambda word: sw.read(STUDY).score("s", ["hours"], method=word),
    "DataSuffix": lambda word: sw.read(STUDY).save(word),
    "Method": lambda word: model().standardize(word),
    "BetaInterval": lambda word: model().standardize(interval=word),
    "CoefficientInterval": lambda word: sw.glm("passed ~ hours", STUDY).coefficients(interval=word),
    "PredictionInterval": lambda word: model().predict(interval=word),
    "PredictionScale": lambda word: model().predict(scale=word),
    "AnovaType": lambda word: model().anova(word),
    "Adjustment": lambda word: model().differences("group", adjust=word),
    "BootstrapMethod": lambda word: model().bootstrap(method=word),
    "BootstrapInterval": lambda word: model().bootstrap(interval=word),
    "BootstrapTarget": lambda word: model().bootstrap(of=word),
    "FigureKind": lambda word: model().plot(word),
    "MediationFigure": lambda word: sw.mediate(
        ["hours ~ motivation", "score ~ hours"], STUDY, x="motivation", draws=9
    ).plot(word),
    "TableFigure": lambda word: sw.side_by_side(model(), show=word),
    "TableLayout": lambda word: sw.side_by_side(model(), layout=word),
    "RecordFormat": lambda word: model().vcov().save("a.txt", format=word),
    "DocumentSuffix": lambda word: model().explain().save(word),
    "FigureSuffix": lambda word: model().plot(path=word),
}


@pytest.mark.parametrize("name", [n for n, v in vars(sw.choices).items() if get_origin(v)])
def test_a_literal_lists_what_the_call_accepts(name):
    with pytest.raises(sw.SlopewiseError) as refusal:
        WRONG[name]("zzz")
    offered = re.split("The choices are|Use one of", str(refusal.value))[1]
    assert set(re.findall("'(.+?)'", offered)) == set(map(str, get_args(getattr(sw.choices, name))))


@pytest.mark.parametrize(
    "path", sorted(Path(sw.__file__).parent.glob("cli/**/*.py")), ids=lambda p: p.name
)
def test_the_command_uses_public_names_only(path):
    used = []
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            used += [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            used += [f"{node.module}.{each.name}" for each in node.names]
        elif isinstance(node, ast.Attribute):
            owner = getattr(node.value, "id", None)
            assert owner == "self" or not node.attr.startswith("_"), ast.unparse(node)
            used += [f"slopewise.{node.attr}"] * (owner == "sw")
    inner = {name.split(".")[1] for name in used if name.startswith("slopewise.")}
    assert inner <= {*sw.__all__, "__version__", "cli", "app", "stored"}


def written(name, member):
    """A call as the reference shows it: its arguments, without types or defaults."""
    if not inspect.isfunction(member):
        return name
    bare = [
        each.replace(annotation=each.empty, default=each.empty)
        for each in inspect.signature(member).parameters.values()
        if each.name != "self"
    ]
    return f"{name}{inspect.Signature(bare)}"


def test_the_reference_lists_every_call_and_no_other():
    types = {f"sw.{name}" for name in EXPORTED} - set(MEMBERS)
    listed = set(re.findall(r"`((?:sw|[A-Z]\w+)\.\w+(?:\(.*?\))?)`", REFERENCE))
    assert listed == types | {written(name, member) for name, member in MEMBERS.items()}
    assert [name for name in Options.__annotations__ if f"`{name}`" not in REFERENCE] == []
    assert "(docs/reference.md)" in (ROOT / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", CALLS)
def test_every_call_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "examples"))
    assert ">>>" in CALLS[name].__doc__
    text = sw.__doc__ + "\n" + inspect.getdoc(CALLS[name])
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, None)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0
