"""What only models of categories have, against R. categories.R makes the data and results."""

import pytest
from oracle.stored import DATA, WALD, cases, close, columns, fitted


@cases("fits", "thresholds")
def test_thresholds(case):
    table = fitted(case).thresholds()
    assert (table["first"], table["second"]) == (["1", "2", "3"], ["2", "3", "4"])
    close(columns(table, *WALD), case["thresholds"], case)


@cases("fits", "vcov")
def test_the_covariance_of_all_the_parameters(case):
    table = fitted(case).vcov()
    close(columns(table, *table["term"]), case["vcov"], case, atol=1e-10)


@cases("predictions", "errors")
def test_predictions_have_a_row_for_each_case_and_level(case):
    table = fitted(case).predict(DATA["categories"][:6])
    modes = ["walk", "bus", "car"] if "reference" in case else ["bus", "car", "walk"]
    levels = list("1234") if case["family"] == "ordinal" else modes
    assert [(r["row"], r["level"]) for r in table] == [(i + 1, x) for i in range(6) for x in levels]
    close(table["std_error"], case["errors"], case)


@cases("joint")
def test_robust_errors_give_walds_test_of_a_term(case):
    assert fitted(case).anova().row("x:g")["p_value"] == pytest.approx(case["p_value"], rel=1e-5)


@cases("betas", "latent")
def test_latent_betas(case):
    close(fitted(case).standardize("latent").betas()["beta"], case["latent"], case)


@cases("parallel")
def test_proportional_odds(case):
    tests = fitted(case).check().to_polars().filter(check="proportional_odds")
    assert tests["term"].to_list() == [None, *fitted(case).anova()["term"]]
    close(columns(tests, "statistic", "p_value"), case["tests"], case)
