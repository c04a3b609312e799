"""`vcov()` against the errors that R's sandwich gives, and against the textbook's formulas."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw

HERE = Path(__file__).parent
DATA = pl.read_csv(HERE / "terms.csv")
ROBUST = json.loads((HERE / "robust.json").read_text(encoding="utf-8"))


def matrix(model):
    return model.vcov().to_polars().drop("term").to_numpy()


@pytest.mark.parametrize("kind", ["HC0", "HC1", "HC2", "HC3", "cluster"])
@pytest.mark.parametrize("case", ROBUST, ids=lambda case: case["formula"])
def test_the_diagonal_is_that_of_sandwich(case, kind):
    errors = {"cluster": "site"} if kind == "cluster" else {"se": kind}
    family, weights = case.get("family", "gaussian"), case.get("weights")
    model = sw.glm(case["formula"], HERE / "checks.csv", family, weights=weights, **errors)
    found = np.sqrt(matrix(model).diagonal())
    assert_allclose(found[~np.isnan(found)], case["errors"][kind], rtol=1e-7)


def test_every_cell_is_the_textbook_one():
    rng = np.random.default_rng(0)
    x = np.column_stack([np.ones(300), rng.normal(1, 1, (300, 2))])
    data = {"y": rng.negative_binomial(2, 0.2, 300), "a": x[:, 1], "b": x[:, 2]}
    linear, counts = sw.lm("y ~ a + b", data), sw.glm("y ~ a + b", data, "poisson", se="classical")
    e, bread = linear.residuals(), np.linalg.inv(x.T @ x)
    assert_allclose(matrix(linear), bread * (e @ e) / 297)
    assert_allclose(matrix(sw.lm("y ~ a + b", data, se="HC0")), bread @ (x.T * e**2) @ x @ bread)
    mean = counts.fitted()
    plain, dispersion = np.linalg.inv(x.T * mean @ x), sum((data["y"] - mean) ** 2 / mean) / 297
    assert_allclose(matrix(counts), plain, rtol=1e-6)
    assert_allclose(matrix(sw.glm("y ~ a + b", data, "poisson")), plain * dispersion, rtol=1e-6)


def test_standardising_gives_the_covariance_of_a_fit_to_z_scores():
    scores = DATA.with_columns((c - c.mean()) / c.std() for c in map(pl.col, "yxz"))
    assert_allclose(
        matrix(sw.lm("y ~ x * z", DATA).standardize()),
        matrix(sw.lm("y ~ x * z", scores)),
        atol=1e-12,
    )


def test_a_redundant_term_is_null_and_leaves_the_others():
    found = matrix(sw.lm("y ~ x + I(2 * x)", DATA))
    assert np.isnan([found[2], found[:, 2]]).all()
    assert_allclose(found[:2, :2], matrix(sw.lm("y ~ x", DATA)))


@pytest.mark.parametrize("formula", ["y ~ term", "y ~ a + ab"])
def test_names_that_clash_lose_no_column(formula):
    model = sw.lm(
        formula,
        DATA.with_columns(
            term="x",
            ab="z",
            a=pl.when(pl.col("v") > pl.col("v").median()).then(pl.lit("b")).otherwise(pl.lit("a")),
        ),
    )
    found = model.vcov().to_polars().to_numpy()[:, 1:].astype(float)
    assert_allclose(np.sqrt(found.diagonal()), model.coefficients()["std_error"])
