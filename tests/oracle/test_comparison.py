"""Comparisons of models against R. terms.R simulates the data and stores the results."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import slopewise as sw

DATA = pl.read_csv(Path(__file__).with_name("terms.csv"))
R = json.loads(Path(__file__).with_name("comparison.json").read_text(encoding="utf-8"))
OPTIONS = ("family", "weights", "se", "cluster")

cases = pytest.mark.parametrize(
    "case", R, ids=lambda c: " ".join([c["formulas"][-1], *(c[k] for k in OPTIONS if k in c)])
)


def options(case):
    # R's binomial family makes no allowance for overdispersion.
    return {"family": "gaussian", "se": "classical"} | {
        key: case[key] for key in OPTIONS if key in case
    }


def agree(found, expected, rtol=1e-7):
    np.testing.assert_allclose(np.array(found, float), np.array(expected, float), rtol, 1e-12)


def check(table, case):
    for column, expected in case["expected"].items():
        agree(table[column], expected, 1e-5 if column == "p_value" else 1e-7)
    for model, estimates, errors in zip(
        table.models, case["estimates"], case["errors"], strict=True
    ):
        agree(model.coefficients()["estimate"], estimates)
        agree(model.coefficients()["std_error"], errors)
    assert "not nested" not in str(table)


@cases
@pytest.mark.parametrize("direction", [1, -1])
def test_compare_in_either_order(case, direction):
    models = [sw.glm(formula, DATA, **options(case)) for formula in case["formulas"]]
    check(sw.compare(*models[::direction]), case)


@cases
def test_blocks(case):
    check(sw.blocks(case["formulas"], DATA, **options(case)).comparison(), case)


@pytest.mark.parametrize("errors", [{"se": "HC3"}, {"cluster": "site"}])
@pytest.mark.parametrize(
    ("smaller", "larger", "hypothesis"),
    [
        ("y ~ I(x + z)", "y ~ x + z", "x = z"),
        ("y ~ z + offset(2 * x)", "y ~ z + x", "x = 2"),
        ("y ~ scale(x)", "y ~ poly(x, 2)", "poly(x, 2)[2]"),
        ("y ~ I(g == 'a')", "y ~ g", "g[b] = g[c]"),
    ],
)
def test_a_robust_change_is_the_wald_test_of_its_restriction(smaller, larger, hypothesis, errors):
    small, large = sw.lm(smaller, DATA, **errors), sw.lm(larger, DATA, **errors)
    agree(sw.compare(small, large)["p_value"][1], large.test(hypothesis)["p_value"][0])


@pytest.mark.parametrize("more", [{}, {"weights": "w"}, {"coding": {"g": "sum"}, "se": "HC1"}])
def test_an_early_block_is_the_model_that_lm_fits(more):
    formula = "y ~ log(x) * g + poly(z, 2)"
    early = sw.blocks([formula, "v * h + factor(site)"], DATA, **more).models[0]
    alone = sw.lm(formula, DATA, **more)
    assert str(early.overview()) == str(alone.overview())
    agree(early.predict(DATA[:5])["conf_low"], alone.predict(DATA[:5])["conf_low"])
    agree(early.betas()["beta_se"], alone.betas()["beta_se"])
    agree(early.fit_statistics()["aic"], alone.fit_statistics()["aic"])
