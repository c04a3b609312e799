"""Logistic models against R, on simulated data. logistic.R makes the data and stored results."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import special

import slopewise as sw

DATA = pl.read_csv(Path(__file__).with_name("logistic.csv"))
R = json.loads(Path(__file__).with_name("logistic.json").read_text(encoding="utf-8"))
OPTIONS = ("weights", "se", "family")


def cases(topic):
    def name(case):
        return " ".join(case[key] for key in ("formula", *OPTIONS) if key in case)

    return pytest.mark.parametrize("case", R[topic], ids=name)


def fitted(case, **more):
    if "weights" in case and "family" not in case:
        # R's binomial family makes no allowance for overdispersion.
        more |= {"weight_type": "frequency", "se": "classical"}
    return sw.glm(case["formula"], DATA, **{k: case[k] for k in OPTIONS if k in case}, **more)


def columns(table, *names):
    return np.array([table[name] for name in names], float)


@cases("fits")
def test_coefficients(case):
    table = fitted(case).coefficients()
    found = columns(table, "estimate", "std_error", "statistic", "p_value")
    assert_allclose(found, case["wald"], rtol=1e-7)
    ends = columns(table, "conf_low", "conf_high")
    assert_allclose(ends, case["profile"], rtol=1e-7, atol=1e-8)
    # confint() reads its ends off a spline through a few points of the profile.
    assert np.abs((ends - case["mass"]) / found[1]).max() < 2e-3


@cases("fits")
def test_fit_statistics(case):
    found = fitted(case).fit_statistics().to_dicts()[0]
    assert {name: found[name] for name in case["statistics"]} == pytest.approx(
        case["statistics"], rel=1e-8
    )


@cases("fits")
def test_classification(case):
    table = fitted(case).classification(threshold=0.4)
    counts = columns(table, "predicted_event", "predicted_other")
    assert_allclose(counts[:, :2].ravel(), case["classified"])
    assert table["correct"][2] == pytest.approx(np.trace(counts) / counts[:, 2].sum())


@cases("fits")
def test_summary_text(case):
    def body(lines):
        """From the coefficients to the AIC. R goes on to count its own iterations."""
        last = next(i for i, line in enumerate(lines) if line.startswith("AIC"))
        return [line.rstrip() for line in lines[lines.index("Coefficients:") : last + 1]]

    assert body(fitted(case).summary().splitlines()) == body(case["text"])


@cases("effects")
def test_marginal_effects(case):
    table = fitted(case).marginal_effects()
    assert sorted(table["term"]) == sorted(case["effects"])
    expected = [case["effects"][term] for term in table["term"]]
    assert_allclose(columns(table, "estimate", "std_error").T, expected, rtol=1e-5)


@cases("firth")
def test_firth(case):
    model = fitted(case, firth=True)
    table = model.coefficients()
    assert_allclose(table["estimate"], case["estimate"], rtol=1e-5)
    assert_allclose(table["std_error"], case["std_error"], rtol=1e-5)
    assert_allclose(columns(table, "conf_low", "conf_high"), case["profile"], rtol=1e-5)
    assert_allclose(table["p_value"], special.chdtrc(1, case["ratios"]), rtol=1e-5)
    assert model.fit_statistics()["statistic"][0] == pytest.approx(case["overall"], rel=1e-7)
