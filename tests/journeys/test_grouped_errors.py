"""A model with groups that cannot be fitted, or asked something, says why."""

import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import slopewise as sw
from slopewise.models.mixed.solver import descent

DATA = pl.read_csv(Path(__file__).parents[1] / "oracle" / "grouped.csv").with_columns(
    case=pl.row_index(), site=pl.lit("only")
)


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("y ~ x + (1 | site)", {}, "'site' has only one group"),
        ("y ~ x + (1 | case)", {}, "Each group of 'case' has one row"),
        ("y ~ x + (g * x * z | id)", {}, "360 effects .* only 300 rows"),
        ("age ~ x + (1 | id)", {}, "no residual variance"),
        ("y ~ x + (1 | id)", {"cluster": "school"}, "takes no se=, cluster="),
        ("y ~ x + (1 | id) * g", {}, "random term is added"),
        ("y ~ x + (1 | id) | item", {}, "not both"),
        ("event ~ x + I(event > 0) + (1 | id)", {"family": "binomial"}, "separat|outcome"),
        ("arm ~ x + (1 | id)", {"family": "binomial"}, "'arm' never varies within a group of 'id'"),
        ("w ~ x + (1 | id)", {"family": "ordinal"}, "[Rr]andom terms"),
        ("event ~ x | id", {"family": "binomial"}, "Absorbed effects are for linear models"),
        ("y ~ x | id | z ~ w", {}, "instrumental variables"),
        ("y ~ x | z ~ w", {}, "instrumental variables"),
        ("y ~ x + z | z + w", {}, "instrumental variables"),
        ("y ~ x | case", {}, "Every row is alone in its group of 'case'"),
        ("age ~ x | id", {}, "leave nothing of 'age'"),
        ("y ~ x | id + item", {"se": "HC3"}, "leverage"),
        ("y ~ ns(x, 2.5)", {}, "df must be a whole number"),
        ("y ~ ns(x, knots = 99)", {}, "knots .* inside its range"),
    ],
)
def test_a_refusal_to_fit_names_its_cause(formula, options, cause):
    with pytest.raises(sw.SlopewiseError, match=cause):
        sw.glm(formula, DATA, **{"family": "gaussian"} | options)


@pytest.mark.parametrize(
    ("formula", "ask", "cause"),
    [
        ("y ~ x + (1 | id) + (1 | item)", lambda m: m.bootstrap(), "'id', 'item' cross"),
        ("y ~ x + (1 | id)", lambda m: m.standardize("level"), r"within\(x, id\) \+ between"),
        ("y ~ x + z + (1 | id)", lambda m: m.importance(), "independent rows"),
        ("y ~ x | id", lambda m: m.variances(), "needs a mixed model"),
        ("y ~ x | id", lambda m: m.bootstrap(), "cluster"),
        ("y ~ within(x, id)", lambda m: m.predict({"x": 1, "id": 99}), "group that was fitted"),
    ],
)
def test_a_refusal_to_answer_names_its_cause(formula, ask, cause):
    model = sw.lm(formula, DATA)
    with pytest.raises(sw.SlopewiseError, match=cause):
        ask(model)


def test_a_search_that_is_cut_short_gives_no_numbers(monkeypatch):
    monkeypatch.setattr(descent, "_MOST_ROUNDS", 1)
    with pytest.raises(sw.SlopewiseError, match="did not converge"):
        sw.lm("y ~ x + (x | id)", DATA)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("y ~ 1 + (1 | a) + (1 | b)", "6,000 random effects .* limit is 5,000"),
        ("y ~ 1 + (factor(k) | few)", "325 variances and correlations, and the limit is 300"),
    ],
)
def test_a_design_past_a_limit_is_refused_before_it_is_allocated(formula, cause):
    row = np.arange(30_000)
    data = {"y": np.sin(row), "a": row // 4, "b": row % 6000, "k": row % 25, "few": row // 1000}
    tracemalloc.start()
    try:
        with pytest.raises(sw.SlopewiseError, match=cause):
            sw.lm(formula, data)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 60e6  # The crossed effects' matrix alone would take 288 MB.


def test_a_singular_fit_is_the_plain_models_result():
    mixed, plain = sw.lm("y ~ x + (1 | arm)", DATA), sw.lm("y ~ x", DATA)
    assert mixed.variances()["variance"][0] == mixed.fit_statistics()["icc"][0] == 0
    for name in ("estimate", "std_error", "p_value"):
        assert mixed.coefficients()[name] == pytest.approx(plain.coefficients()[name])


@pytest.mark.filterwarnings("error")
def test_a_redundant_column_does_not_hide_a_missing_random_slope():
    assert "(x | id)" in " ".join(
        str(sw.lm("y ~ x + I(2 * x) + (1 | id)", DATA).overview()).split()
    )


def test_effects_that_no_row_links_are_not_added_together():
    split = DATA.filter((pl.col("id").rank("dense") % 2) == (pl.col("item").rank("dense") % 2))
    model = sw.lm("y ~ x | id + item", split)
    dummies = sw.lm("y ~ x + factor(id) + factor(item)", split)
    cases = split.select("id").unique().join(split.select("item").unique(), how="cross")
    cases = cases.with_columns(x=1.0)
    found, wanted = model.predict(cases), dummies.predict(cases)["estimate"]
    assert 0 < wanted.count(None) < len(wanted)
    assert found["estimate"] == pytest.approx(wanted)
    assert "the data have no such combination" in " ".join(str(found).split())
    assert set(model.predict(cases.drop("item"))["estimate"]) == {None}


def test_an_absorbed_factor_is_not_taken_for_an_empty_cell():
    with pytest.raises(sw.SlopewiseError, match=r"'arm\[.*cannot be told apart"):
        sw.lm("y ~ x + arm + g | id", DATA).means("g")


def test_a_joint_test_does_not_rest_on_a_variance_that_was_mended():
    withheld = []
    for seed in range(20):
        rng, (firm, year) = np.random.default_rng(seed), np.divmod(np.arange(36), 6)
        columns = dict(zip("yabcd", rng.normal(size=(5, 36)), strict=True))
        data = columns | {"firm": firm, "year": year}
        model = sw.lm("y ~ a + b + c + d", data, cluster=["firm", "year"])
        x = np.column_stack([np.ones(36), *map(columns.get, "abcd")])
        scores = np.linalg.pinv(x) * model.residuals()
        sums = [scores @ np.eye(6)[each] for each in (firm, year)]
        plain = sum(each @ each.T for each in sums) - scores @ scores.T
        negative = np.linalg.eigvalsh(plain[1:3, 1:3])[0] < 0
        withheld.append(model.test("a = 0", "b = 0").joint["statistic"][0] is None)
        assert withheld[-1] or not negative
    assert 0 < sum(withheld) < len(withheld)


def test_a_block_may_add_only_a_random_term():
    formulas = "y ~ x + (1 | id)", "y ~ x + (1 | id) + (1 | item)"
    steps = sw.blocks([formulas[0], "(1 | item)"], DATA).comparison()
    apart = [
        sw.lm(each, DATA, reml=False).fit_statistics()["log_likelihood"][0] for each in formulas
    ]
    assert steps["statistic"][1] == pytest.approx(2 * (apart[1] - apart[0]))
