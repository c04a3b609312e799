"""A fit by group equals a fit to each group's own rows."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import slopewise as sw
from slopewise.cli import main


def simulated(n, groups, seed=0):
    rng = np.random.default_rng(seed)
    g = rng.integers(0, groups, n)
    x, year = rng.normal(size=n), rng.integers(2015, 2025, n)
    return pl.DataFrame(
        {
            "g": g,
            "site": [f"site {k}" for k in g],
            "x": np.where(rng.random(n) < 0.03, np.nan, x),
            "year": year,
            "stamp": 1.7e9 + 1e4 * g + rng.normal(0, 50, n),
            "f": rng.choice(["a", "b", "c"], n),
            "w": rng.integers(0, 4, n),
            "y": g + x * (1 + g % 3) + 0.1 * year + rng.normal(size=n) * (1 + abs(x)),
        }
    )


def rows_of(table, by, group):
    return [{k: v for k, v in row.items() if k != by} for row in table if row[by] == group]


def assert_same(got, want):
    assert len(got) == len(want)
    for mine, theirs in zip(got, want, strict=True):
        assert mine.pop("term", None) == theirs.get("term")
        got, want = (np.array([row[name] for name in mine], float) for row in (mine, theirs))
        np.testing.assert_allclose(got, want, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize(
    "options", [{}, {"weights": "w"}, {"se": "HC1"}, {"se": "HC3", "weights": "w"}]
)
@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x",
        "y ~ 0 + x",
        "y ~ 1",
        "y ~ x * f",
        "y ~ stamp + x",
        "y ~ x + g",
        "y ~ x + offset(year)",
    ],
)
def test_each_group_gets_its_own_fit(formula, options):
    data = simulated(1500, 12)
    groups = sw.lm_by(formula, data, by="site", **options)
    coefficients, statistics = groups.coefficients().to_dicts(), groups.fit_statistics().to_dicts()
    for site in ("site 0", "site 7"):
        alone = sw.lm(formula, data.filter(pl.col("site") == site), **options)
        assert_same(rows_of(coefficients, "site", site), alone.coefficients().to_dicts())
        assert_same(rows_of(statistics, "site", site), alone.fit_statistics().to_dicts())
        assert_same(groups[site].coefficients().to_dicts(), alone.coefficients().to_dicts())


@pytest.mark.parametrize("formula", ["y ~ x + f", "y ~ year + I(year^2)"])
def test_groups_merge_across_chunks(formula):
    data = simulated(300_000, 40).sort("f")
    table = sw.lm_by(formula, data, by="g").coefficients()
    alone = sw.lm(formula, data.filter(pl.col("g") == 39)).coefficients()
    assert list(dict.fromkeys(table["g"])) == list(range(40))
    assert_same(rows_of(table.to_dicts(), "g", 39), alone.to_dicts())


def test_a_group_too_small_to_fit_is_null_with_a_note():
    data = {"g": list("aaaabcc"), "x": [1, 2, 3, 5, 1, 1, 2], "y": [1, 3, 2, 6, 1, 1, 4]}
    table = sw.lm_by("y ~ x", data, by="g").coefficients()
    assert table["estimate"][2:] == [None, None, pytest.approx(-2), pytest.approx(3)]
    assert table["std_error"][2:] == [None] * 4
    assert "Too few rows to fit, so all null: 1 group (b)" in " ".join(str(table).split())


def test_a_group_without_the_reference_level_has_no_differences_from_it():
    data = simulated(600, 3).filter((pl.col("g") != 1) | (pl.col("f") != "a"))
    rows = rows_of(sw.lm_by("y ~ x + f", data, by="g").coefficients().to_dicts(), "g", 1)
    alone = sw.lm("y ~ x + f", data.filter(pl.col("g") == 1)).coefficients()
    assert [row["estimate"] for row in rows] == [
        None,
        pytest.approx(alone["estimate"][1]),
        None,
        None,
    ]


def test_the_command_fits_by_group(tmp_path):
    data = simulated(200, 2).fill_nan(None)
    data.write_csv(tmp_path / "sites.csv")
    arguments = ["fit", str(tmp_path / "sites.csv"), "y ~ x", "--by", "site", "--format", "csv"]
    printed = pl.read_csv(CliRunner().invoke(main, arguments).stdout.encode())
    assert printed["estimate"].to_list() == pytest.approx(
        sw.lm_by("y ~ x", data, "site").coefficients()["estimate"]
    )


def test_bad_requests_are_named():
    data = simulated(100, 3).with_columns(z=pl.col("x") / 0)
    with pytest.raises(sw.SlopewiseError, match="Did you mean 'site'"):
        sw.lm_by("y ~ x", data, by="sight")
    with pytest.raises(sw.SlopewiseError, match="'z' is infinite in row"):
        sw.lm_by("y ~ z", data, by="site")
    with pytest.raises(sw.SlopewiseError, match="no group '9'"):
        sw.lm_by("y ~ x", data, by="g")[9]


def assert_same_test_of_last_term(groups, group, alone):
    last = rows_of(groups.coefficients().to_dicts(), "g", group)[-1:]
    assert_same(last, alone.coefficients().to_dicts()[-1:])
    statistics = rows_of(groups.fit_statistics().to_dicts(), "g", group)
    assert_same(statistics, alone.fit_statistics().to_dicts())


@pytest.mark.parametrize("se", ["HC1", "HC3"])
def test_robust_errors_of_a_group_without_the_reference_level(se):
    data = simulated(600, 3).filter((pl.col("g") != 1) | (pl.col("f") != "a"))
    alone = sw.lm("y ~ f + x", data.filter(pl.col("g") == 1), se=se)
    assert_same_test_of_last_term(sw.lm_by("y ~ f + x", data, by="g", se=se), 1, alone)


def test_robust_errors_of_ill_conditioned_groups():
    data, formula = simulated(600, 3), "y ~ year + I(year^2)"
    alone = sw.lm(formula, data.filter(pl.col("g") == 1), se="HC3")
    assert_same_test_of_last_term(sw.lm_by(formula, data, by="g", se="HC3"), 1, alone)


def test_a_group_with_one_level_has_no_intercept_for_another():
    data = simulated(3000, 30).filter((pl.col("g") != 1) | (pl.col("f") == "b"))
    rows = rows_of(sw.lm_by("y ~ stamp + f", data, by="g").coefficients().to_dicts(), "g", 1)
    assert [row["estimate"] is None for row in rows] == [True, False, True, True]


def test_groups_without_tests_are_named():
    data = {"g": list("aaaabbbb"), "x": [1, 2, 3, 4, 0, 0, 0, 1], "y": [2, 4, 6, 8, 1, 3, 2, 9]}
    table = sw.lm_by("y ~ x", data, by="g", se="HC3").coefficients()
    assert table["p_value"] == [None] * 4
    said = " ".join(str(table).split())
    assert "perfect, so there are no tests: 1 group (a)" in said
    assert "undefined: 1 group (b)" in said


def test_the_advice_for_a_doubtful_group_column_works():
    data = simulated(100, 2).with_columns(site=pl.Series(["a", "A"] * 50))
    with pytest.raises(sw.SlopewiseError, match=r"write factor\(site\)"):
        sw.lm_by("y ~ x", data, by="site")
    assert list(sw.lm_by("y ~ x", data, by="factor(site)")) == ["a", "A"]


def test_a_group_is_found_by_its_date_or_time():
    midnight, noon = datetime(2024, 1, 1), datetime(2024, 1, 1, 12)
    data = simulated(100, 2).with_columns(at=pl.Series([midnight] * 40 + [noon] * 60))
    groups = sw.lm_by("y ~ year", data, by="at")
    sizes = [groups[key].fit_statistics()["n"] for key in (midnight, midnight.date(), noon)]
    assert sizes == [[40], [40], [60]]


def test_labels_reach_the_table_of_groups():
    data = simulated(100, 2)
    table = sw.lm_by("y ~ x", data, by="g", labels={"x": "dose"}).coefficients()
    assert table["label"] == ["(Intercept)", "dose"] * 2
    with pytest.raises(sw.SlopewiseError, match="no variable 'dose'"):
        sw.lm_by("y ~ x", data, by="g", labels={"dose": "x"})


def test_the_working_of_a_group_refuses_a_row_of_another():
    data = simulated(100, 2)
    with pytest.raises(sw.SlopewiseError, match="in another group"):
        sw.lm_by("y ~ year", data, by="g")[1 - data["g"][0]].explain(working=True, row=1)
