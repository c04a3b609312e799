"""Checks as people meet them: verdicts, next steps that work, and the rows that matter."""

import re
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.cli import main


def simulated(n=400, seed=0):
    rng = np.random.default_rng(seed)
    x, z, e, logistic = *rng.normal(size=(3, n)), rng.logistic(size=n)
    columns = {"x": x, "z": z, "g": rng.choice(["a", "b", "c"], n), "site": np.arange(n) // 8}
    return pl.DataFrame(
        columns
        | {
            "my x": x,
            "near": x + 0.05 * z,
            "sound": x + z + e,
            "slight": x + z + 0.04 * x**2 + e * np.exp(0.04 * x),
            "curved": x + z + x**2 + e,
            "cubic": x + z + x**3 + e,
            "uneven": x + e * np.exp(0.7 * x),
            "skewed": np.exp(x / 2 + z / 2 + e / 2),
            "grouped": x + e + 2 * rng.normal(size=n)[columns["site"]],
            "event": (logistic < x).astype(int),
            "bent": (logistic < x + x**2 - 1).astype(int),
        }
    )


DATA = simulated()


def warnings(model):
    return {row["check"]: row for row in model.check() if row["verdict"] in ("warning", "serious")}


def line(model):
    """What the overview says of the checks."""
    paragraphs = (" ".join(each.split()) for each in str(model.overview()).split("\n\n"))
    return " ".join(
        p for p in paragraphs if re.search("slopewise check|finding hangs|similar residuals", p)
    )


def changed(data, row, **values):
    return data.with_columns(data[name].clone().scatter(row - 1, v) for name, v in values.items())


@pytest.mark.parametrize("model", [sw.lm("sound ~ x * g + z", DATA), sw.glm("event ~ x + g", DATA)])
def test_a_clean_model_reads_clean(model):
    assert "No check draws a warning" in model.check().explain()
    assert line(model) == ""


def test_many_rows_do_not_fail_on_trifles():
    model = sw.lm("slight ~ x + z", simulated(100_000))
    found = {row["check"]: row for row in model.check() if not row["term"]}
    assert found["breusch_pagan"]["p_value"] < 1e-9
    assert found["breusch_pagan"]["verdict"] == found["reset"]["verdict"] == "minor"
    assert found["shapiro_wilk"]["statistic"] is None
    assert not warnings(model)


def test_few_rows_do_not_pass_everything():
    assert "could go unseen" in sw.lm("sound ~ x + z", DATA.head(20)).check().explain()


@pytest.mark.parametrize(
    ("formula", "family", "check"),
    [
        ("curved ~ x + z", "gaussian", "curvature"),
        ("curved ~ `my x` + z + g - 1", "gaussian", "curvature"),
        ("cubic ~ poly(x, 2) + z", "gaussian", "curvature"),
        ("cubic ~ x + I(x^2) + z", "gaussian", "reset"),
        ("skewed ~ x + z", "gaussian", "shapiro_wilk"),
        ("skewed ~ x + z", "gaussian", "breusch_pagan"),
        ("sound ~ x + near + g", "gaussian", "vif"),
        ("bent ~ x + z", "binomial", "curvature"),
        ("bent ~ x + z", "binomial", "calibration"),
    ],
)
def test_the_formula_advised_cures_the_fault(formula, family, check):
    advice = warnings(sw.glm(formula, DATA, family))[check]["advice"]
    better = re.search(r"""(["'])(.+?~.+?)\1""", advice)[2]
    assert check not in warnings(sw.glm(better, DATA, family))


def test_the_options_advised_cure_the_fault_and_are_not_advised_twice():
    assert "se='HC3' (--se HC3)" in line(sw.lm("uneven ~ x", DATA))
    assert "cluster=" in line(sw.lm("grouped ~ x", DATA))
    few = DATA.head(16)
    assert "firth=True" in warnings(sw.glm("event ~ x + z", few))["events"]["advice"]
    for cured, name in [
        (sw.lm("uneven ~ x", DATA, se="HC3"), "breusch_pagan"),
        (sw.lm("grouped ~ x", DATA, cluster="site"), "durbin_watson"),
        (sw.glm("event ~ x + z", few, firth=True), "events"),
    ]:
        assert [row["verdict"] for row in cured.check() if row["check"] == name] == ["handled"]
        assert not re.search("se=|firth=", str(cured.check()) + line(cured))


def test_hc3_is_not_advised_where_it_is_undefined():
    data = changed(DATA, 1, g="alone")
    assert "se='HC1'" in warnings(sw.lm("uneven ~ x + g", data))["breusch_pagan"]["advice"]


def test_robust_tests_of_linearity_ignore_the_scale_of_the_weights():
    def statistics(weight):
        model = sw.glm("event ~ x + z", DATA.with_columns(w=weight), weights="w", se="HC1")
        return [
            row["statistic"] for row in model.check() if row["check"] in ("reset", "calibration")
        ]

    assert_allclose(statistics(1000.0), statistics(1.0), rtol=1e-6)


def test_sorting_by_the_outcome_is_not_taken_for_dependence():
    assert not warnings(sw.lm("sound ~ x", DATA.sort("sound")))


def test_products_do_not_inflate_the_vif():
    data = DATA.with_columns(x=pl.col("x") + 100, z=pl.col("z") + 50)
    table = sw.lm("sound ~ x * z + x * g", data).check()
    assert max(row["size"] for row in table if row["check"] == "vif") < 1.2


def test_of_two_predictors_that_overlap_equally_the_first_is_named():
    for x, noise, y in np.random.default_rng(0).normal(size=(30, 3, 5_000)):
        model = sw.lm("y ~ x + near", {"y": y, "x": x, "near": x + noise / 20})
        assert "x overlaps" in " ".join(str(model.check()).split())


def test_overdispersion_is_not_taken_for_other_faults():
    rng = np.random.default_rng(0)
    s = rng.binomial(40, rng.beta(2, 2, len(DATA)))
    data = DATA.with_columns(s=s)
    assert set(warnings(sw.glm("cbind(s, 40 - s) ~ x", data, se="classical"))) == {"overdispersion"}
    assert not warnings(sw.glm("cbind(s, 40 - s) ~ x", data))
    assert not warnings(sw.glm("cbind(s, 40 - s) ~ x", data, se="HC3"))


def test_large_weights_raise_no_false_alarm():
    survey = sw.glm(
        "event ~ x + z", DATA.with_columns(w=pl.col("site") + 900), weights="w", se="HC1"
    )
    table = DATA.group_by("g", "event", high=pl.col("x") > 0).len()
    for model in (
        survey,
        sw.glm("event ~ g + high", table, weights="len", weight_type="frequency"),
    ):
        assert not warnings(model)
        assert line(model) == ""


def test_a_rare_event_is_counted_over_all_the_rows():
    data = simulated(100_000).with_columns(event=pl.int_range(100_000) % 5000 == 0)
    assert line(sw.glm("event ~ x + z", data)) == ""


def test_a_linear_model_of_two_values_is_sent_to_glm():
    assert "glm()" in warnings(sw.lm("event ~ x", DATA))["shapiro_wilk"]["advice"]


def test_several_files_read_as_one(tmp_path):
    data = changed(DATA, 260, x=50.0)
    for name, part in zip("ab", (data[:250], data[250:]), strict=True):
        part.write_parquet(tmp_path / f"{name}.parquet")
    whole, parts = (sw.lm("sound ~ x + z", d) for d in (data, sorted(tmp_path.iterdir())))
    assert_allclose(parts.check()["statistic"], whole.check()["statistic"], rtol=1e-9)
    assert parts.observations()["row"] == whole.observations()["row"]
    assert parts.bootstrap(draws=50)["conf_low"] == pytest.approx(
        whole.bootstrap(draws=50)["conf_low"]
    )
    assert re.search(r"row (260|10 of \S*b.parquet) ", line(parts))


@pytest.mark.parametrize("n", [60, 60_000])
@pytest.mark.parametrize("wrong", [{"x": 1e4}, {"sound": 1e4}])
def test_a_mistyped_row_is_named_by_its_place_in_the_data(n, wrong):
    data = changed(changed(simulated(n), 2, x=None), n - 7, **wrong)
    model = sw.lm("sound ~ x + z", data)
    assert f"row {n - 7} " in line(model)
    table = model.observations()
    assert table["row"][np.argmax(table["cooks_d"])] == n - 7
    assert "x" not in wrong or "the coefficient of x would go" in table.explain()
    assert "x" not in wrong or "so leave its confidence interval" in table.explain()


@pytest.mark.parametrize("options", [{}, {"se": "HC1"}, {"cluster": "site"}])
def test_a_conclusion_that_hangs_on_one_row(options):
    data = changed(DATA.head(60), 5, z=12.0, event=6)
    said = sw.lm("event ~ x + z", data, **options).observations().explain()
    rest = data.with_row_index().filter(pl.col("index") != 4)
    p = sw.lm("event ~ x + z", rest, **options).coefficients()["p_value"][2]
    assert "(row 5;" in said
    assert "would change a conclusion" in said
    assert "the coefficient of z would go" in said
    assert f"(p = {p:.3f})".replace("0.", ".") in said
    assert "would change no conclusion" in sw.lm("sound ~ x + z", DATA).observations().explain()


def test_one_group_is_checked_on_its_own_rows():
    data = changed(DATA, DATA["g"].index_of("b") + 1, z=25.0, sound=-30.0)
    group = sw.lm_by("sound ~ x + z", data, by="g")["b"]
    alone = sw.lm("sound ~ x + z", data.with_columns(pl.when(g="b").then("sound")))
    assert "would change a conclusion" in alone.observations().explain()
    assert str(group.observations()) == str(alone.observations())


def test_standardising_changes_only_the_units():
    model = sw.lm("curved ~ x + z", DATA)
    standard, sd = model.standardize(), DATA["curved"].std()
    assert standard.check().to_dicts() == model.check().to_dicts()
    assert_allclose(standard.observations()["residual"], model.residuals() / sd)
    assert_allclose(standard.leave_one_out()["loo_rmse"][0] * sd, model.leave_one_out()["loo_rmse"])


def test_leaving_out_a_logistic_row_is_close_to_refitting():
    data = DATA.head(80).with_row_index()
    refits = (sw.glm("event ~ x", data.filter(pl.col("index") != i)) for i in range(80))
    chances = [refit.predict(data[i])["estimate"][0] for i, refit in enumerate(refits)]
    expected = np.mean((data["event"].to_numpy() - chances) ** 2)
    assert sw.glm("event ~ x", data).leave_one_out()["loo_brier"][0] == pytest.approx(
        expected, rel=2e-3
    )


def test_a_perfect_fit_has_nothing_to_check():
    model = sw.lm("near ~ x + z", DATA)
    assert "no residuals to check" in model.check().explain()
    assert set(model.observations()["student_residual"]) == {None}
    assert line(model) == ""


def test_a_model_without_rows_says_what_it_would_need():
    model = sw.from_summary(
        "y", means={"x": 0, "y": 0}, sds={"x": 1, "y": 1}, betas={"x": 0.5}, n=50
    )
    assert line(model) == ""
    for ask in (model.check, model.observations, model.leave_one_out, model.bootstrap):
        with pytest.raises(sw.SlopewiseError, match="would need the rows"):
            ask()


def test_the_command(tmp_path):
    DATA.write_csv(path := tmp_path / "data.csv")

    def run(*options):
        return CliRunner().invoke(main, ["check", str(path), "curved ~ x + z", *options])

    assert '"curved ~ x + z + I(x^2)"' in run().stdout
    assert run("--format", "csv").stdout.startswith("check,term,statistic,p_value")
    assert "predicted from the others" in run("--leave-one-out").stdout
    run("--dfbetas", "-o", str(rows := tmp_path / "rows.csv"))
    assert pl.read_csv(rows).shape == (400, 11)
    assert run("--observations", "--leave-one-out").exit_code == 2


def test_the_line_under_a_fit_does_not_load_scipy_stats():
    code = (
        "import sys, slopewise as sw;"
        "model = sw.lm('y ~ x', {'x': list(range(40)), 'y': [x * x for x in range(40)]});"
        "assert 'Caution' in model.overview() and 'scipy.stats' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    "formula",
    [
        "sound ~ x + factor(site)",
        "sound ~ 0 + factor(site)",
        "sound ~ z * factor(wide) + factor(site) + near + x + `my x`",
        "sound ~ I(z + 1e6) * factor(wide)",
        "event ~ x + factor(wide)",
    ],
)
def test_leverage_with_wide_factors_is_the_diagonal_of_the_hat_matrix(formula):
    data = changed(DATA.with_columns(wide=pl.int_range(400) % 12, w=1 + DATA["skewed"]), 1, site=99)
    model = sw.glm(formula, data, "binomial" if "event" in formula else "gaussian", weights="w")
    fit = model._subject.fit
    rows = fit.collect(lambda f: {"x": f.slab.x * np.sqrt(f.working_weights)})["x"]
    expected = np.sum(np.linalg.qr(rows[fit.basis.kept].T)[0] ** 2, axis=1)
    assert_allclose(model.observations()["leverage"], expected, rtol=1e-6)
    assert ("leverage" in warnings(model)) == ("site" in formula)


def test_a_row_that_decides_the_fit_comes_before_what_it_causes():
    said = " ".join(str(sw.lm("sound ~ x", changed(DATA, 9, x=90.0)).check().explain()).split())
    assert said.index("Influence (serious)") < said.index("start here") < said.index("Linearity (")
    assert said.count("check the data for a mistake") == 1


def test_a_slope_that_needs_one_row_is_not_called_safe():
    data = {"x": [1.0] * 11 + [9.0], "y": DATA["sound"][:12]}
    assert "such as row 12, some" in " ".join(
        str(sw.lm("y ~ x", data).observations().explain()).split()
    )


def test_firth_and_robust_errors_are_never_advised_together():
    few = sw.glm("event ~ x + z", DATA.head(16), se="HC1")
    assert warnings(few)["events"]["advice"] == "Fit fewer terms."
    assert "firth" not in few.bootstrap(draws=200).explain()
    rng = np.random.default_rng(0)
    data = DATA.with_columns(s=rng.binomial(40, rng.beta(2, 2, len(DATA))))
    spread = warnings(sw.glm("cbind(s, 40 - s) ~ x", data, firth=True, se="classical"))[
        "overdispersion"
    ]
    assert "bootstrap()" in spread["advice"]


def test_weights_that_add_up_to_one_raise_no_false_alarm():
    assert not warnings(sw.glm("event ~ x", DATA.with_columns(w=1 / 400), weights="w"))


def test_counts_are_judged_by_their_trials():
    rows = simulated(4000).with_columns(x=pl.col("x").round())
    counts = rows.group_by("x").agg(s=pl.sum("event"), n=pl.len()).sort("x")
    model = sw.glm("cbind(s, n - s) ~ x", counts)
    expected = sw.glm("event ~ x", rows).fit_statistics()["mcfadden_r_squared"]
    assert "could go unseen" not in " ".join(str(model.check().explain()).split())
    assert_allclose(model.leave_one_out()["mcfadden_r_squared"], expected)
    assert_allclose(model.bootstrap(of="r_squared", draws=50)["estimate"], expected)


def test_the_error_of_a_logged_outcome_names_its_scale():
    assert "on the log scale." in sw.lm("log(skewed) ~ x", DATA).leave_one_out().explain()


def test_a_logistic_model_is_refitted_without_its_influential_rows():
    assert "would change no conclusion" in sw.glm("event ~ x", DATA).observations().explain()
