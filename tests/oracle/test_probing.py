"""Means, differences, slopes and regions against emmeans, on data simulated by probing.R."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import slopewise as sw
from slopewise.core.tails import t_p_values
from slopewise.inference.studentized_range import critical_range, range_tail

DATA = Path(__file__).with_name("probing.csv")
R = json.loads(DATA.with_suffix(".json").read_text(encoding="utf-8"))


def lm(formula, **options):
    return sw.lm(formula, DATA, **options)


def factorial(**options):
    return lm("y ~ g * h + x", **options)


def logistic():
    return sw.glm("event ~ g + h * x + x * z", DATA)


def logged():
    return lm("log(y) ~ g + log(p) + offset(z / 10)")


OWN = {"first": [3, -1, -1, -1], "second": {"b": 1, "c": -1}, "level": [0.5, 0.5, 0, 0]}
CASES = {
    "means": lambda: factorial().means("g"),
    "means_by": lambda: factorial(coding={"g": "polynomial", "h": "sum"}).means("g", by="h"),
    "means_at": lambda: factorial().means("g", at={"g": ["c", "a"], "x": [8, "12"]}, level=0.9),
    **{
        method: lambda method=method: factorial().differences("g", adjust=method)
        for method in ("holm", "bonferroni", "sidak", "scheffe", "fdr", "none")
    },
    "simple": lambda: factorial().center().differences("g", by="h"),
    "simple_scheffe": lambda: factorial().differences("g", by="h", adjust="scheffe"),
    "own": lambda: factorial().contrasts("g", OWN, by="h"),
    "weighted": lambda: factorial(weights="w").means("g"),
    "binary_means": lambda: lm("y ~ b * x + g").means("b"),
    "binary_held": lambda: lm("y ~ b * x + g").means("g"),
    "numeric_means": lambda: lm("y ~ b * x + g").means("x"),
    "empty_means": lambda: lm("y ~ cell * h").means("cell"),
    "empty_pairs": lambda: lm("y ~ cell * h", coding={"cell": "sum"}).differences("cell", by="h"),
    "logged": lambda: logged().means("g"),
    "standard_means": lambda: lm("y ~ x * z + g").standardize().means("g"),
    "standard_slopes": lambda: lm("y ~ x * z + g").standardize().slopes("x"),
    "standard_log": lambda: lm("y ~ log(p) * h").standardize().slopes("p"),
    "centred": lambda: lm("y ~ x * z + I(x^2) + g * x").center().coefficients(),
    "centred_logistic": lambda: sw.glm("event ~ x * z", DATA).center().coefficients(),
    "three_way": lambda: lm("y ~ x * z * h + g").slopes("x"),
    "averaged_slopes": lambda: lm("y ~ x * z * h + g").slopes(
        "x", at={"z": [-1, 2]}, adjust="Šidák"
    ),
    "factor_slopes": lambda: lm("y ~ x * z * h + g").slopes("h", at={"z": [-1, 2]}),
    "square": lambda: lm("y ~ (x + I(x^2)) * h").slopes("x", by="h", at={"x": [8, 12]}),
    "poly": lambda: lm("y ~ poly(x, 2) * h").slopes("x", by="h", at={"x": [8, 12]}),
    "log_slopes": lambda: lm("y ~ log(p) * h").slopes("p"),
    "per_log": lambda: lm("y ~ log(p) * h").slopes("log(p)"),
    "chances": lambda: logistic().standardize("latent").means("g", by="h"),
    "logistic_slopes": lambda: logistic().slopes("x", at={"z": [-1, 1]}),
    "counted": lambda: sw.glm("cbind(wins, losses) ~ g + x", DATA, se="classical").means(
        "g", at={"x": 10}
    ),
    "regions": lambda: lm("y ~ x * z + g").standardize().johnson_neyman("x", "z"),
    "regions_clustered": lambda: lm("y ~ x * z + g", cluster="school").johnson_neyman("x", "z"),
    "regions_log": lambda: lm("y ~ x * log(p)").johnson_neyman("x", "p"),
    "regions_root": lambda: lm("y ~ x * sqrt(p)").johnson_neyman("x", "p"),
    "regions_square": lambda: lm("y ~ x * poly(z, 2)").johnson_neyman("x", "z"),
    "regions_own": lambda: lm("y ~ x + I(x^2)").johnson_neyman("x", "x"),
    "regions_factor": lambda: lm("y ~ h * z").johnson_neyman("h", "z"),
    "regions_three_way": lambda: lm("y ~ x * z * h").johnson_neyman("x", "z", at={"h": "yes"}),
    "regions_logistic": lambda: sw.glm(
        "cbind(wins, losses) ~ h * z", DATA, se="classical"
    ).johnson_neyman("h", "z"),
}
TUKEY_CASES = {
    "tukey": lambda: factorial().differences("g"),
    "cell_pairs": lambda: factorial().differences(["g", "h"]),
    "simple_tukey": lambda: factorial().differences("g", by="h", adjust="tukey"),
    "robust": lambda: factorial(weights="w", se="HC3").differences("g"),
    "clustered": lambda: factorial(weights="w", cluster="school").differences("g"),
    "ratios": lambda: logged().differences("g"),
    "odds": lambda: logistic().differences("g"),
}


def agree(table, expected, **tolerance):
    for column, values in expected.items():
        assert values, "R gave no rows"
        near = [pytest.approx(v, **tolerance) if isinstance(v, float) else v for v in values]
        assert table[column] == near, column


@pytest.mark.parametrize("name", CASES)
def test_tables_equal_r(name):
    table = CASES[name]()
    agree(table, R[name], rel=1e-7)
    assert "nan" not in str(table)


@pytest.mark.parametrize("name", TUKEY_CASES)
def test_tukey_equals_r_to_the_eight_decimals_of_ptukey(name):
    agree(TUKEY_CASES[name](), R[name], rel=1e-6, abs=1e-7)


def test_tukey_counts_only_the_means_that_can_be_estimated():
    rows = lm("y ~ cell * h").differences("cell").to_dicts()
    assert [row["second"] for row in rows if row["estimate"] is None] == ["d"] * 3
    known = [row["p_value"] for row in rows if row["second"] != "d"]
    assert known == pytest.approx(R["empty_tukey"]["p_value"], abs=1e-7)


def test_studentised_range_equals_r():
    for q, means, df, tail, critical in zip(*R["range"].values(), strict=True):
        df = df or math.inf
        # R's own quadrature is coarse with few df, and its help promises four decimals of qtukey.
        assert range_tail(np.array([q]), means, df)[0] == pytest.approx(tail, abs=1e-5)
        assert critical_range(0.95, means, df) == pytest.approx(critical, abs=1e-4)


@pytest.mark.parametrize(("means", "df"), [(3, 2), (8, 5), (30, 5), (141, 60), (5, math.inf)])
def test_studentised_range_equals_scipy_closely(means, df):
    from scipy.stats import studentized_range

    q = np.array([2, 5, critical_range(0.95, means, df)])
    expected = studentized_range.sf(q, means, df)
    assert range_tail(q, means, df) == pytest.approx(expected, abs=1e-11)
    assert expected[-1] == pytest.approx(0.05, abs=1e-9)


@pytest.mark.parametrize("df", [1, 3, 40, 1e6, math.inf])
def test_the_range_of_two_means_is_a_t_test_far_into_the_tail(df):
    t = np.array([0, 0.1, 2, 8, 25])
    assert range_tail(t * math.sqrt(2), 2, df) == pytest.approx(t_p_values(t, df), rel=1e-9, abs=0)
