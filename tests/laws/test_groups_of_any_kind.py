"""Fitted one at a time, each group still equals a fit to its own rows, and fails alone."""

import pickle

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import slopewise as sw
from slopewise.cli import main
from slopewise.models.groups import samples


def simulated(n=600):
    rng = np.random.default_rng(4)
    g, x = rng.choice(["p", "q", "r"], n), rng.normal(size=n)
    eta = x * np.where(g == "q", -0.5, 0.7)
    return pl.DataFrame(
        {
            "g": g,
            "x": np.where(rng.random(n) < 0.03, np.nan, x * np.where(g == "r", 3, 1)),
            "f": rng.choice(["a", "b", "c"], n),
            "firm": [f"firm {k}" for k in rng.integers(0, 130, n)],
            "w": rng.integers(0, 4, n),
            "y": eta + rng.normal(size=n),
            "e": np.where(rng.logistic(size=n) < eta, "yes", "no"),
            "k": rng.poisson(np.exp(1 + eta) * np.where(g == "p", rng.gamma(1, 1, n), 1)),
            "r": np.digitize(eta + rng.logistic(size=n), [-1, 0, 1.5]),
        }
    ).fill_nan(None)


DATA = simulated()
CASES = [
    ("y ~ x * f", {"family": "gaussian", "cluster": "firm"}),
    ("y ~ x + f", {"family": "gaussian", "weights": "w"}),
    ("e ~ x + f", {"family": "binomial", "event": "no"}),
    ("e ~ x", {"family": "binomial", "firth": True}),
    ("e ~ x", {"family": "binomial", "weights": "w", "weight_type": "frequency"}),
    ("k ~ x + f", {"family": "poisson"}),
    ("k ~ x", {"family": "poisson", "weights": "w", "weight_type": "sampling"}),
    ("k ~ x", {"family": "negative_binomial"}),
    ("r ~ x + f", {"family": "ordinal", "weights": "w", "weight_type": "frequency"}),
    ("r ~ x", {"family": "multinomial", "reference": {"r": 2}, "se": "HC1"}),
]
QUESTIONS = [
    lambda m: m.coefficients(level=0.9),
    lambda m: m.betas(),
    lambda m: m.fit_statistics(),
    lambda m: m.standardize("two_sd").coefficients(),
    lambda m: m.center().coefficients(),
]


def said(result):
    return " ".join(str(result).split())


def assert_group_is(table, group, alone):
    rows = [row for row in table if row.pop("g") == group]
    assert rows == [pytest.approx({n: own[n] for n in rows[0]}) for own in alone]


@pytest.mark.parametrize(("formula", "options"), CASES)
def test_each_group_equals_a_fit_to_its_own_rows(formula, options):
    groups = sw.lm_by(formula, DATA, "g", **options)
    for group in "pr":
        alone = sw.glm(formula, DATA.filter(g=group), **options)
        for question in QUESTIONS:
            assert_group_is(question(groups), group, question(alone))
    assert groups.standardize()["r"].coefficients()["estimate"] == pytest.approx(
        alone.standardize().coefficients()["estimate"]
    )


@pytest.mark.parametrize("cells", [1, 1700, 10**6])
def test_files_and_the_room_for_rows_change_nothing(cells, tmp_path, monkeypatch):
    expected = sw.lm_by("e ~ x + f", DATA, "g", "binomial").coefficients(exponentiate=True)
    for i, part in enumerate(DATA.sort("f", descending=True).iter_slices(250)):
        part.write_parquet(tmp_path / f"part{i}.parquet")
    monkeypatch.setattr(samples, "_HELD_CELLS", cells)
    groups = pickle.loads(pickle.dumps(sw.lm_by("e ~ x + f", DATA, "g", "binomial")))
    for each in groups, sw.lm_by("e ~ x + f", tmp_path, "g", "binomial"):
        assert each.coefficients(exponentiate=True).to_dicts() == [*map(pytest.approx, expected)]


def test_ratios_are_those_of_the_group_alone():
    table = sw.lm_by("k ~ x", DATA, "g", "poisson").coefficients(exponentiate=True, interval="wald")
    alone = sw.glm("k ~ x", DATA.filter(g="q"), "poisson")
    assert_group_is(table, "q", alone.coefficients(exponentiate=True, interval="wald"))
    assert "Rate ratios for k" in said(table)


def test_only_an_overdispersed_group_is_called_so():
    data = DATA.filter(pl.col("g") != "r")
    assert "In p: Intervals are Wald intervals. The counts are overdispersed" in said(
        sw.lm_by("k ~ x", data, "g", "poisson")
    )


def troubled():
    more = {
        "g": ["split"] * 6 + ["tiny", "void"],
        "x": [-3.0, -2, -1, 1, 2, 3, 1, None],
        "e": ["no"] * 3 + ["yes"] * 5,
    }
    return pl.concat([DATA.select("g", "x", "e"), pl.DataFrame(more)])


def test_a_group_that_cannot_be_fitted_is_named_with_its_cause():
    groups = sw.lm_by("e ~ x", troubled(), "g", "binomial")
    table, causes = groups.coefficients(), {row["g"]: row["cause"] for row in groups.failures()}
    assert_group_is(table, "q", sw.glm("e ~ x", DATA.filter(g="q")).coefficients())
    assert table["estimate"][6:] == [None] * 4
    assert groups.fit_statistics()["n"][3:] == [6, 1]
    assert list(causes) == ["split", "tiny", "void"]
    assert "'x' predicts 'e' perfectly" in causes["split"]
    assert "fewer rows" in causes["tiny"]
    assert "missing value" in causes["void"]
    assert "all null: 1 group (split). Complete separation" in said(table)
    with pytest.raises(sw.SlopewiseError, match="group 'split': Complete separation"):
        groups["split"]
    journal = sw.side_by_side(groups)
    assert set(journal["model"]) == set("pqr")
    assert "left out: 1 group (split). Complete separation" in said(journal)
    assert sw.lm_by("e ~ x", troubled(), "g", "binomial", firth=True).failures()["g"] == [
        "tiny",
        "void",
    ]


def test_a_group_of_one_cluster_fails_alone():
    data = DATA.with_columns(firm=pl.when(g="q").then(pl.lit("one")).otherwise("firm"))
    (failure,) = sw.lm_by("y ~ x", data, "g", cluster="firm").failures()
    assert failure["g"] == "q"
    assert "only one cluster" in failure["cause"]


@pytest.mark.parametrize(("formula", "options"), CASES[:3])
def test_no_table_compares_a_level_with_an_absent_reference(formula, options):
    groups = sw.lm_by(
        formula, DATA.filter((pl.col("g") != "q") | (pl.col("f") != "a")), "g", **options
    )
    for table in groups.coefficients(), groups.betas():
        assert table.row("q", "f[b]")["estimate"] is None
        assert table.row("p", "f[b]")["estimate"] is not None
    rows = [row for row in sw.side_by_side(groups) if row["term"] == "f[b]"]
    assert [row["estimate"] is None for row in rows] == [False, True, False]


def test_faults_of_the_data_or_the_request_are_errors():
    negative = DATA.with_columns(k=pl.when(pl.int_range(600) == 41).then(-1).otherwise("k"), x=1.0)
    with pytest.raises(sw.SlopewiseError, match="-1 in row 42"):
        sw.lm_by("k ~ f", negative, "g", "poisson")
    with pytest.raises(sw.SlopewiseError, match="single cluster"):
        sw.lm_by("y ~ x", DATA, "g", cluster="g")
    with pytest.raises(sw.SlopewiseError, match="In every group: firth=True cannot go"):
        sw.lm_by("e ~ x", DATA, "g", "binomial", firth=True, se="HC1").coefficients()
    with pytest.raises(sw.SlopewiseError, match="needs a model from glm"):
        sw.lm_by("y ~ x", DATA, "g").coefficients(exponentiate=True)


@pytest.mark.parametrize(
    ("option", "question"),
    [
        ("--ratios", lambda groups: groups.coefficients(exponentiate=True)),
        ("--standardize", lambda groups: groups.standardize().coefficients()),
        ("--betas", sw.Groups.betas),
        ("--statistics", sw.Groups.fit_statistics),
        ("--failures", sw.Groups.failures),
    ],
)
def test_the_command_agrees_and_warns_where_records_have_no_notes(option, question, tmp_path):
    troubled().write_csv(path := tmp_path / "data.csv")
    words = ["fit", str(path), "e ~ x", "--by", "g", "--family", "binomial", "--format", "csv"]
    result = CliRunner().invoke(main, [*words, option])
    assert result.stdout == question(sw.lm_by("e ~ x", path, "g", "binomial")).to_csv()
    assert ("3 of the groups could not be fitted" in result.stderr) == (option != "--failures")


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x * f", {"family": "gaussian"}),
        ("y ~ x + f", {"family": "gaussian", "coding": {"f": "sum"}}),
        ("e ~ x + f", {"family": "binomial", "event": "no"}),
        ("f ~ x", {"family": "multinomial"}),
    ],
)
def test_a_group_that_lacks_the_reference_level_is_a_model_of_its_own_levels(formula, options):
    data = DATA.filter((pl.col("g") != "p") | (pl.col("f") != "a"))
    alone = sw.glm(formula, data.filter(g="p"), **options).coefficients()
    found = sw.lm_by(formula, data, "g", **options)["p"].coefficients()
    assert found["term"] == alone["term"]
    assert found["estimate"] == pytest.approx(alone["estimate"])


def test_a_group_with_one_level_keeps_its_slope_and_the_common_scale():
    data = DATA.filter((pl.col("g") != "p") | (pl.col("f") == "b")).drop_nulls()
    found = sw.lm_by("y ~ scale(x) + f", data, "g", coding={"f": "sum"})["p"].coefficients()
    z = data.with_columns(z=(pl.col("x") - pl.col("x").mean()) / pl.col("x").std())
    assert found["term"][2:] == ["f[a]", "f[c]"]
    alone = sw.lm("y ~ z", z.filter(g="p")).coefficients()["estimate"]
    assert found["estimate"] == pytest.approx([*alone, None, None])


def test_the_report_of_a_group_counts_its_own_levels(tmp_path):
    model = sw.lm_by("y ~ f", sw.read(DATA).filter("w > 0"), "g")["p"]
    own = DATA.filter(pl.col("w") > 0, g="p")
    text = " ".join(model.report(tmp_path / "r.md", figures=False).read_text().split())
    count = len(own.filter(f="a"))
    assert f"| f | a | {count} | {count / len(own):.1%} |" in text
    assert f"Within its group, the model uses all {len(own)} rows" in " ".join(
        str(model.overview()).split()
    )
