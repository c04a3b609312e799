"""Term tests, importance and hypotheses against R. terms.R simulates the data and stores these."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import slopewise as sw

DATA = pl.read_csv(Path(__file__).with_name("terms.csv"))
R = json.loads(Path(__file__).with_name("terms.json").read_text(encoding="utf-8"))
OPTIONS = ("family", "weights", "se", "cluster")


def cases(topic):
    def name(case):
        return " ".join(str(case[key]) for key in ("formula", "type", *OPTIONS) if key in case)

    return pytest.mark.parametrize("case", R[topic], ids=name)


def fitted(case, **more):
    options = {"family": "gaussian"} | {key: case[key] for key in OPTIONS if key in case}
    return sw.glm(case["formula"], DATA, **options, **more)


def agree(found, expected, rtol=1e-7):
    np.testing.assert_allclose(np.array(found, float), np.array(expected, float), rtol, 1e-12)


@cases("anovas")
def test_term_tests(case):
    table, count = fitted(case).anova(case["type"]), len(case["terms"])
    assert table["term"] == case["terms"] + ([] if "family" in case else ["Residuals"])
    for column, expected in case["expected"].items():
        agree(table[column][:count], expected, 1e-5 if column == "p_value" else 1e-7)
    assert str(table.explain())


@pytest.mark.parametrize("coding", ["treatment", "sum", "helmert", "polynomial"])
def test_type_three_with_an_empty_cell_tests_what_emmeans_does(coding):
    table = sw.lm("y ~ g * cell", DATA, coding={"g": coding, "cell": coding}).anova(3)
    assert table["df"][:3] == R["empty_cell"]["df"]
    # emmeans rounds its F ratios to three decimals.
    assert table["statistic"][:3] == pytest.approx(R["empty_cell"]["statistic"], abs=5e-4)
    assert "Empty cells" in table.explain()


@pytest.mark.parametrize("type", [1, 2, 3])
def test_standardising_equals_fitting_z_scores(type):
    formula = "y ~ x * g + I(x^2) + z"
    scores = DATA.with_columns((c - c.mean()) / c.std() for c in map(pl.col, "yxz"))
    converted, refitted = sw.lm(formula, DATA).standardize(), sw.lm(formula, scores)
    for column in ("sum_sq", "statistic", "partial_omega_sq"):
        agree(converted.anova(type)[column], refitted.anova(type)[column])


def test_robust_type_one_ends_where_type_two_does():
    model = sw.lm("y ~ x * g", DATA, se="HC3")
    agree(model.anova(1)["statistic"][1:], model.anova(2)["statistic"][1:])


def test_firth_uses_the_penalised_likelihood_ratio():
    model = sw.glm("event ~ v + g", DATA, firth=True)
    agree(model.anova()["statistic"], R["firth"])
    step = sw.compare(sw.glm("event ~ v", DATA, firth=True), model)
    agree(step["statistic"][1], R["firth"][1])


@cases("importances")
def test_importance(case):
    agree(fitted(case).importance()["r_squared_share"], case["shares"])


def test_importance_of_powers_owes_nothing_to_their_origin():
    formula, years = "y ~ x + I(x^2) + I(x^3) + z", DATA.with_columns(pl.col("x") + 2000)
    shares = sw.lm(formula, DATA).importance()["r_squared_share"]
    agree(sw.lm(formula, years).importance()["r_squared_share"], shares, 1e-5)


def test_orthogonal_terms_each_get_their_squared_correlation():
    rng = np.random.default_rng(0)
    raw = rng.normal(size=(60, 17))
    x = np.linalg.qr(raw - raw.mean(axis=0)).Q
    y = x @ rng.normal(size=17) + rng.normal(size=60) / 5
    model = sw.lm("y ~ .", {"y": y} | {f"x{j}": column for j, column in enumerate(x.T)})
    agree(model.importance()["r_squared_share"], np.corrcoef(y, x.T)[0, 1:] ** 2)


@cases("hypotheses")
def test_hypotheses(case):
    table = fitted(case).test(case["hypotheses"])
    agree(table["estimate"], case["estimate"])
    agree(table["std_error"], case["std_error"])
    agree(table.joint["statistic"] + table.joint["p_value"], case["joint"], 1e-6)


def test_two_betas_differ_with_the_uncertainty_of_their_sds():
    table = sw.lm("y ~ x + z + v", DATA).standardize().test("x = z")
    agree(table["estimate"] + table["std_error"], R["betas"])


def test_summary_statistics_give_what_the_rows_give():
    part = DATA.select("y", "x", "z", "v")
    figures = {"means": part.mean().row(0, named=True), "sds": part.std().row(0, named=True)}
    summary = sw.from_summary("y", **figures, correlations=part.corr().to_numpy(), n=len(part))
    rows = sw.lm("y ~ x + z + v", DATA)
    for type in (1, 2, 3):
        agree(summary.anova(type)["sum_sq"], rows.anova(type)["sum_sq"])
    agree(summary.importance()["r_squared_share"], rows.importance()["r_squared_share"])
    normal = rows.standardize(interval="normal")
    agree(summary.standardize().test("x = z")["p_value"], normal.test("x = z")["p_value"])
