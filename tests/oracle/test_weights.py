"""Sampling weights, two-way clusters and overdispersion against R. weights.R stores the results."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import slopewise as sw

DATA = Path(__file__).with_name("weights.csv")
R = json.loads(Path(__file__).with_name("weights.json").read_text(encoding="utf-8"))
QUASI = ["cbind(s, f) ~ z", "cbind(s, f) ~ z + g", "cbind(s, f) ~ z + g + x"]


def agrees(model, expected):
    table = model.coefficients()
    found = [table[name] for name in ("estimate", "std_error", "statistic", "p_value")]
    assert_allclose(found, expected["table"], rtol=1e-6)


@pytest.mark.parametrize("case", R["two_way"], ids=lambda case: case["formula"])
def test_two_way_clusters_equal_fixest(case):
    assert {each["mended"] for each in R["two_way"]} == {True, False}
    agrees(sw.lm(case["formula"], DATA, cluster=case["cluster"], weights=case.get("weights")), case)


def test_fractional_weights_in_a_logistic_model_are_sampling_weights():
    model, expected = sw.glm("event ~ x + g", DATA, weights="w"), R["sampling_logistic"]
    agrees(model, expected)
    [found] = model.fit_statistics()
    assert_allclose(
        [found["deviance"], found["statistic"]], [expected["deviance"], expected["wald"]]
    )
    assert (found["n"], found["log_likelihood"], found["aic"], found["bic"]) == (180, *[None] * 3)


def test_sampling_weights_in_a_linear_model():
    model = sw.lm("y ~ x + g", DATA, weights="w", weight_type="sampling")
    agrees(model, R["sampling_linear"])
    [found] = model.fit_statistics()
    assert found["sigma"] == pytest.approx(R["sampling_linear"]["sigma"])
    assert found["aic"] is None


def test_overdispersed_counts_get_the_errors_and_tests_of_the_quasi_family():
    model, expected = sw.glm(QUASI[-1], DATA), R["quasi"]
    agrees(model, expected)
    table = model.coefficients()
    margins = np.subtract(table["conf_high"], table["estimate"])
    assert_allclose(margins, special.stdtrit(175, 0.975) * np.array(expected["table"][1]), 1e-6)
    assert_allclose(model.anova()["statistic"], expected["f"], 1e-6)
    assert_allclose(model.anova()["p_value"], expected["p"], 1e-5)
    assert_allclose(model.observations()["student_residual"][:6], expected["student"], 1e-6)
    assert_allclose(model.observations()["cooks_d"][:6], expected["cooks"], 1e-6)
    assert_allclose(model.fit_statistics()["aic"], expected["aic"])
    assert f"they vary {expected['dispersion']:.2f} times as much" in model.overview()


def test_nested_quasi_models_are_tested_on_the_dispersion_of_the_largest():
    table = sw.compare([sw.glm(formula, DATA) for formula in QUASI])
    assert_allclose(table["statistic"][1:], R["quasi"]["change_f"], 1e-6)
    assert_allclose(table["p_value"][1:], R["quasi"]["change_p"], 1e-5)
