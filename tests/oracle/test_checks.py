"""Checks, influence and the bootstrap against R. checks.R makes the data and stored results."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw

DATA = pl.read_csv(Path(__file__).with_name("checks.csv"), null_values="NA")
R = json.loads(Path(__file__).with_name("checks.json").read_text(encoding="utf-8"))


def cases(topic):
    return pytest.mark.parametrize("case", R[topic], ids=lambda case: case["formula"])


def fitted(case):
    data = DATA.head(case.get("rows", len(DATA)))
    options = {key: case[key] for key in ("weights",) if key in case}
    if options and "family" in case:
        options["weight_type"] = "sampling"
    return sw.glm(case["formula"], data, case.get("family", "gaussian"), **options)


def results(model):
    return {
        (row["check"], row["term"]): (row["statistic"], row["p_value"]) for row in model.check()
    }


@cases("influence")
def test_observations(case):
    table = fitted(case).observations(dfbetas=True)
    found = [table[name][:12] for name in table.columns if table[name][0] is not None]
    assert_allclose(found, case["table"], rtol=1e-7, atol=1e-12)


@pytest.mark.parametrize("case", [c for c in R["influence"] if not {"family", "weights"} <= set(c)])
def test_the_largest_residual(case):
    assert_allclose(results(fitted(case))["outliers", None], case["outlier"], rtol=1e-7)


@cases("errors")
def test_the_errors_of_a_linear_model(case):
    found = results(fitted(case))
    for name, expected in case["checks"].items():
        # SciPy holds Shapiro-Wilk's constants in single precision.
        rtol = 1e-5 if name == "shapiro_wilk" else 1e-7
        assert_allclose(found[name, None], expected, rtol=rtol, err_msg=name)


@cases("added")
def test_linearity(case):
    found = results(fitted(case))
    assert_allclose(found["reset", None], case["reset"], rtol=1e-6)
    assert_allclose(found["curvature", "x"], case["x"], rtol=1e-6)


@cases("inflation")
def test_variance_inflation_is_that_of_the_centred_fit(case):
    found = [row["statistic"] for row in fitted(case).check() if row["check"] == "vif"]
    assert_allclose(found, case["gvif"], rtol=1e-7)


def test_hosmer_lemeshow():
    found = results(sw.glm("event ~ x + log(z) + g", DATA))["calibration", None]
    assert_allclose(found, R["hosmer_lemeshow"], rtol=1e-7)


def test_leaving_one_out_equals_refitting():
    [found] = sw.lm("y ~ x + z + g", DATA).leave_one_out()
    assert {name: found[name] for name in R["left_out"]} == pytest.approx(R["left_out"])


@pytest.mark.parametrize("interval", ["percentile", "bca"])
@pytest.mark.parametrize("of", R["bootstrap"])
def test_the_bootstrap_agrees_with_boot_to_within_its_own_noise(of, interval):
    expected, model = R["bootstrap"][of], sw.lm("y ~ x + z", DATA)
    found = model.bootstrap(draws=20_000, of=of, interval=interval).to_dicts()[-1]
    assert found["std_error"] == pytest.approx(expected["std_error"], rel=0.025)
    # Two runs of this size differ at the 2.5th percentile by about 0.03 standard errors.
    gaps = np.subtract([found["conf_low"], found["conf_high"]], expected[interval])
    assert np.abs(gaps).max() < 0.12 * expected["std_error"]
