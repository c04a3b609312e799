"""Bad input gets a SlopewiseError that names the cause, and never a wrong result."""

import pickle
import re
import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import slopewise as sw
from slopewise.core import limits
from slopewise.sources.cells.conventions import Conventions

RANDOM = np.random.default_rng(2)
DATA = dict(zip(["score", "hours", "sleep"], RANDOM.normal(9, 2, (3, 30)), strict=True))
DATA |= {"group": ["a", "b", "c"] * 10, "same": ["a"] * 30, "flat": [4] * 30, "blank": [None] * 30}
DATA |= {"count": np.arange(30), "signed": 3 - np.arange(30), "far": [1.0, 2.0, np.inf] * 10}
FIGURES = {"means": {"y": 1, "a": 2, "b": 3}, "sds": {"y": 1, "a": 1, "b": 2}}


def refusal(call, *arguments, **keywords):
    with pytest.raises(sw.SlopewiseError) as caught:
        call(*arguments, **keywords)
    return str(caught.value)


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("score ~ huors", {}, "'huors'.*Did you mean 'hours'"),
        ("score ~ sin(hours)", {}, "no function 'sin'"),
        ("score ~ hours + (1 | group)", {"cluster": "group"}, "mixed.*cluster"),
        ("group ~ hours", {}, "'group' holds text"),
        ("score ~ blank", {}, "no complete rows.*'blank'"),
        ("score ~ same", {}, "'same' has only one level"),
        ("score ~ hours", {"weights": "signed"}, "'signed'.*row 5.*negative"),
        ("score ~ hours", {"weights": "group"}, "'group'"),
        ("score ~ hours", {"weight": "count"}, "Did you mean 'weights'"),
        ("score ~ far", {}, "'far' is infinite in row 3"),
        ("score ~ log(count)", {}, r"'log\(count\)' is infinite in row 1"),
        ("sqrt(signed) ~ hours", {}, "undefined in row 5"),
        ("score ~ I(hours * 1e200)", {}, "limit"),
        ("score ~ scale(flat)", {}, "'flat' has an SD of zero"),
        ("score ~ log(group)", {}, "'group' holds categories"),
        ("score ~ I(group == hours)", {}, "'group' and 'hours' cannot be compared"),
        ("score ~ offset(poly(hours, 2))", {}, "makes several columns"),
        ("score ~ I(factor('a') == group)", {}, "same in every row"),
        ("score ~ score + hours", {}, "outcome 'score'"),
        ("score ~ 0", {}, "nothing to fit"),
        ("score ~ group", {"reference": {"group": "d"}}, "no level 'd'"),
        ("score ~ group", {"coding": {"group": "summ"}}, "Did you mean 'sum'"),
        ("score ~ group", {"coding": {"group": [[1, 2], [0, 0], [-1, -2]]}}, "redundant"),
        ("score ~ hours", {"coding": {"hours": "sum"}}, r"factor\(hours\)"),
        ("score ~ hours", {"labels": {"huors": "study"}}, "Did you mean 'hours'"),
        ("score ~ hours", {"cluster": "same"}, "one cluster"),
    ],
)
def test_fitting(formula, options, cause):
    assert re.search(cause, refusal(sw.lm, formula, DATA, **options))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("score ~ hours + ", "* sleep"),
        ("score ~ hours ", "sleep"),
        ("score ~ hours", ") + sleep"),
        ("score ~ hours ", "~ sleep"),
        ("score ~ ", "`hours + sleep"),
        ("score ~ hours + ", "2"),
    ],
)
def test_a_caret_points_at_the_fault(before, after):
    *_, formula, caret = refusal(sw.lm, before + after, DATA).splitlines()
    assert formula[caret.index("^") :] == after


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda model: model.standardize(), "'flat' has an SD of zero"),
        (lambda model: model.standardize("z"), "'variables'"),
        (lambda model: model.coefficients(level=95), "0.95"),
        (lambda model: model.coefficients()["estimates"], "Did you mean 'estimate'"),
        (lambda model: model.predict({"hours": 1, "flat": 4}), "needs 'group'"),
        (lambda model: model.predict({"hours": 1, "flat": 4, "group": "d"}), "no level 'd'"),
        (lambda model: model.predict({"hours": "x", "flat": 4, "group": "a"}), "'hours'"),
        (lambda model: model.explain(row=31), "no row 31"),
    ],
)
def test_asking(ask, cause):
    assert cause in refusal(ask, sw.lm("score ~ hours + flat + group", DATA))


@pytest.mark.parametrize(
    ("figures", "cause"),
    [
        ({"correlations": [[0.9], [0.9, -0.9]]}, "impossible"),
        ({"correlations": [[1.2], [0, 0]]}, "-1 to 1"),
        ({"correlations": [[1, 0.1, 0], [0.2, 1, 0], [0, 0, 1]]}, "two sides"),
        ({"correlations": [[1, 0.5], [0.5, 1]]}, "3 × 3"),
        ({"correlations": [[0.1], [0.2, 0.3]], "n": 2}, "n must"),
        ({"slopes": {"a": 1}, "betas": {"a": -1}}, "contradict"),
        ({"slopes": {"c": 1}}, "no mean for 'c'"),
        ({"slopes": {"a": 1}, "sds": {"y": 1, "a": 0}}, "SD of 'a' is 0"),
        ({"betas": {"a": 0.5}, "sds": {"y": 1e200, "a": 1}}, "must be under 1e+100"),
    ],
)
def test_summary_statistics(figures, cause):
    assert cause in refusal(sw.from_summary, "y", **FIGURES | figures)


def test_summary_statistics_invent_no_range_and_show_no_rounding():
    means, sds = {"y": 70, "a": 5, "b": 4}, {"y": 10, "a": 2, "b": 3}
    model = sw.from_summary("y", means=means, sds=sds, betas={"a": 0.9, "b": 0.9})
    assert model.predict({"a": 1000, "b": 1})["extrapolated"] == [None]
    assert "0.9 × (-1) = 0\n" in f"{model.explain(working=True, row={'a': 7, 'b': 1})}\n"


def test_a_long_id_column_is_refused_without_reading_every_value(monkeypatch):
    read, original = [], Conventions.read
    monkeypatch.setattr(Conventions, "read", lambda *args: read.append(1) or original(*args))
    data = {"y": np.arange(30_000.0), "id": [f"p{i}" for i in range(30_000)]}
    assert "ID column" in refusal(sw.lm, "y ~ id", data)
    assert len(read) < 6000


@pytest.mark.parametrize(
    ("data", "formula", "words"),
    [
        ({"y": [0.3, 0.5, 0.7, 1.1], "x": [1, 2, 3, 5]}, "y ~ x", "perfect fit"),
        ({"y": [1, 3], "x": [2, 5]}, "y ~ x", "degrees of freedom"),
        ({"y": [1], "x": [2]}, "y ~ x", "degrees of freedom"),
        ({"y": [2, 2, 2], "x": [1, 2, 4]}, "y ~ x", "same value in every row"),
        ({"y": [1, 3, 2], "x": [0, 0, 0]}, "y ~ 0 + x", "no estimate"),
    ],
)
def test_a_degenerate_fit_says_so_and_tests_nothing(data, formula, words):
    model = sw.lm(formula, data)
    assert words in model.overview(working=True)
    assert not re.search(r"p [<=]|\bnan\b", str(model.explain()))


WIDE = {"y": np.arange(6000.0), "id": [f"p{i}" for i in range(6000)], "k": np.arange(6000) % 97}
WIDE |= {f"x{j}": WIDE["y"] for j in range(30)}


@pytest.mark.parametrize(
    ("right", "limit"),
    [
        ("x0" + " + x0" * limits.FORMULA_LENGTH, limits.FORMULA_LENGTH),
        ("(" * 2000 + "x0" + ")" * 2000, limits.FORMULA_NESTING),
        ("I(" + "-" * 2000 + "x0)", limits.FORMULA_NESTING),
        ("I(" + "x0^" * 2000 + "1)", limits.FORMULA_NESTING),
        ("id", limits.DESIGN_COLUMNS),
        ("factor(k) * C(k)", limits.DESIGN_COLUMNS),
        (" * ".join(f"x{j}" for j in range(30)), limits.DESIGN_COLUMNS),
        (".^9", limits.DESIGN_COLUMNS),
        ("poly(x0, 1e9)", limits.POLYNOMIAL_DEGREE),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_limit_is_stated_before_much_is_allocated(right, limit):
    tracemalloc.start()
    try:
        message = refusal(sw.lm, f"y ~ {right}", WIDE)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert f"{limit:,}" in message
    assert len(message) < 500
    assert peak < 20e6


def test_a_model_keeps_small_data_as_they_were():
    data = {name: np.array(DATA[name]) for name in ("score", "hours")}
    model, expected = sw.lm("score ~ hours", data), sw.lm("score ~ hours", DATA)
    data["hours"][:] = 0
    assert model.betas().to_dicts() == expected.betas().to_dicts()
    assert pickle.loads(pickle.dumps(model)).betas().to_dicts() == expected.betas().to_dicts()


@pytest.mark.parametrize("change", [np.negative, np.flip], ids=["values", "order"])
def test_large_data_that_changed_after_the_fit_are_refused(change):
    data = dict(zip("yx", RANDOM.normal(1, 1, (2, 1_100_000)), strict=True))
    model = sw.lm("y ~ x", data)
    data["x"][:] = change(data["x"])
    for question in (model.betas, model.predict, model.overview):
        assert "changed" in refusal(question)


def test_one_changed_cell_of_large_data_is_refused():
    data = dict(zip("yx", RANDOM.normal(1, 1, (2, 1_100_000)), strict=True))
    model = sw.lm("y ~ x", data)
    data["x"][7] = 100
    for question in (model.betas, model.predict, model.fitted, model.overview):
        assert "changed" in refusal(question)


@pytest.mark.parametrize(("formula", "cluster"), [("y ~ x", "g"), ("y ~ x + (1 | g)", None)])
def test_a_model_keeps_the_groups_of_large_data_as_they_were(formula, cluster, monkeypatch):
    monkeypatch.setattr("slopewise.sources.memory.SNAPSHOT_CELLS", 0)
    (x, noise), g = np.random.default_rng(0).normal(size=(2, 2000)), np.arange(2000) % 20
    data = {"y": x + noise + np.sin(g), "x": x, "g": g}
    expected = sw.lm(formula, data, cluster=cluster).betas().to_dicts()
    model = sw.lm(formula, data, cluster=cluster)
    g[:100] = 0
    assert model.betas().to_dicts() == expected


def test_a_file_that_changed_after_the_fit_gives_no_mixed_result(tmp_path):
    table, path = pl.DataFrame(DATA).select("score", "hours"), tmp_path / "data.csv"
    table.write_csv(path)
    model = sw.lm("score ~ hours", path)
    table[:20].write_csv(path)
    assert model.residuals() == pytest.approx(sw.lm("score ~ hours", table).residuals())


@pytest.mark.parametrize(
    "code",
    [
        "I(open('made', 'w'))",
        "__import__('pathlib').Path('made').touch()",
        "I(hours.tofile('made'))",
        "`open('made', 'w')`",
        "C(group, \"open('made', 'w')\")",
        "hours; open('made', 'w')",
        "file.create('made')",
    ],
)
def test_a_formula_never_runs_code(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    refusal(sw.lm, f"score ~ {code}", DATA)
    assert not Path("made").exists()


def test_control_characters_never_reach_the_terminal():
    odd = "\x1b[2J\x07\x9b\u202e"
    data = {f"y{odd}": DATA["score"], f"x{odd}": DATA["hours"], "g": [f"a{odd}", f"b{odd}"] * 15}
    model = sw.lm(f"`y{odd}` ~ . * g", data, labels={"g": odd}, units={f"x{odd}": odd})
    shown = [model, model.overview(working=True), model.summary(), model.betas(), model.predict()]
    shown += [refusal(sw.lm, formula, data) for formula in ("y ~ g", f"g ~ {odd}", f"g ~ `{odd}`")]
    shown.append(refusal(model.predict, {f"x{odd}": 1, "g": odd}))
    assert [str(text) for text in shown if set(str(text)) & set("\x1b\x07\x9b\u202e")] == []


def test_z_scores_of_a_table_go_by_column():
    table = np.column_stack([DATA["score"], 100 * DATA["hours"]])
    assert sw.z_score(table) == pytest.approx((table - table.mean(0)) / table.std(0, ddof=1))
