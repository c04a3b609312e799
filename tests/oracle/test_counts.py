"""Poisson models against R, on simulated data. counts.R makes the data and stored results."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw

DATA = pl.read_csv(Path(__file__).with_name("counts.csv"))
R = json.loads(Path(__file__).with_name("counts.json").read_text(encoding="utf-8"))
OPTIONS = ("weights", "se", "cluster")
INTERVAL = ("conf_low", "conf_high")


def cases(topic, having="formula"):
    def name(case):
        return " ".join(case[key] for key in ("formula", *OPTIONS) if key in case)

    return pytest.mark.parametrize("case", [c for c in R[topic] if having in c], ids=name)


def fitted(case, formula=None):
    options = {key: case[key] for key in OPTIONS if key in case}
    if case.get("weights") == "w":
        options["weight_type"] = "frequency"
    return sw.glm(formula or case["formula"], DATA, "poisson", **options)


def columns(table, *names):
    return np.array([table[name] for name in names], float)


def with_ends(table, name):
    return columns(table, name, f"{name}_low", f"{name}_high")


def test_the_cases_fall_on_both_sides_of_the_dispersion_rule():
    assert {case["quasi"] for case in R["fits"] if not set(case) & set(OPTIONS)} == {True, False}


@cases("fits")
def test_coefficients(case):
    table = fitted(case).coefficients(interval="wald")
    found = columns(table, "estimate", "std_error", "p_value", *INTERVAL)
    assert_allclose(found, case["wald"], rtol=1e-7, atol=1e-100)


@cases("fits")
def test_default_intervals_and_rate_ratios(case):
    model, ends = fitted(case), case.get("profile", case["wald"][3:])
    assert_allclose(columns(model.coefficients(), *INTERVAL), ends, rtol=1e-7, atol=1e-8)
    ratios = columns(model.coefficients(exponentiate=True), "estimate", *INTERVAL)
    assert_allclose(ratios, np.exp([case["wald"][0], *ends]), rtol=1e-7)


@cases("fits", "statistics")
def test_fit_statistics(case):
    (found,) = fitted(case).fit_statistics()
    expected = case["statistics"]
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-8)


@cases("fits", "text")
def test_summary_text(case):
    lines = [line.rstrip() for line in fitted(case).summary().splitlines()]
    start, expected = lines.index("Coefficients:"), [line.rstrip() for line in case["text"]]
    assert lines[start : start + len(expected)] == expected


@cases("predictions")
def test_expected_counts(case):
    table = fitted(case).predict(DATA[:6])
    assert_allclose(columns(table, "estimate", *INTERVAL), case["expected"], rtol=1e-7)


@cases("margins")
def test_means_contrasts_and_slopes(case):
    model = fitted(case)
    differences = model.differences("g")
    for name, table in {
        "means": model.means("g"),
        "differences": differences,
        "contrasts": model.contrasts("g", {"one": [2, -1, -1]}),
        "slopes": model.slopes("x", by="g"),
    }.items():
        found = columns(table, "estimate", "std_error", *INTERVAL)
        # R finds the quantile of the studentised range to about four decimals.
        slack = 1e-4 * found[1].max() * (name == "differences")
        assert_allclose(found[:2], case[name][:2], rtol=1e-7, err_msg=name)
        assert_allclose(found[2:], case[name][2:], rtol=1e-7, atol=slack, err_msg=name)
    assert_allclose(with_ends(differences, "rate_ratio"), case["ratios"], rtol=1e-5)
    assert_allclose(with_ends(differences, "counts"), case["count_differences"], atol=1e-4)


@cases("effects")
def test_marginal_effects(case):
    table = fitted(case).marginal_effects()
    assert sorted(table["term"]) == sorted(case["effects"])
    expected = [case["effects"][term] for term in table["term"]]
    assert_allclose(columns(table, "estimate", "std_error").T, expected, rtol=1e-5)


@cases("tests")
def test_terms_and_comparison(case):
    model = fitted(case)
    for number, name in (1, "first"), (2, "second"):
        assert_allclose(columns(model.anova(number), "statistic", "p_value"), case[name], rtol=1e-6)
    smaller = fitted(case, case["formula"].replace("x * g + z", "x"))
    step = columns(sw.compare(smaller, model), "statistic", "p_value")[:, 1]
    assert_allclose(step, case["step"], rtol=1e-6)


@cases("influence")
def test_influence(case):
    table = fitted(case).observations(dfbetas=True)
    for name, expected in case["rows"].items():
        assert_allclose(table[name][: len(expected)], expected, rtol=1e-6, err_msg=name)


@cases("betas")
def test_betas(case):
    assert_allclose(fitted(case).betas()["beta"], case["betas"], rtol=1e-7)
