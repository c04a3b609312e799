"""What only models of counts have, against R. counts.R makes the data and stored results."""

import numpy as np
from numpy.testing import assert_allclose
from oracle.stored import OPTIONS, R, cases, columns, fitted

import slopewise as sw


def with_ends(table, name):
    return columns(table, name, f"{name}_low", f"{name}_high")


def test_the_cases_fall_on_both_sides_of_the_dispersion_rule():
    plain = (case for case in R["counts"]["fits"] if not set(case) & set(OPTIONS))
    assert {case["quasi"] for case in plain} == {True, False}


@cases("margins", only="counts")
def test_differences_as_ratios_and_counts(case):
    differences = fitted(case).differences("g")
    assert_allclose(with_ends(differences, "rate_ratio"), case["ratios"], rtol=1e-5)
    assert_allclose(with_ends(differences, "counts"), case["count_differences"], atol=1e-4)


@cases("widened")
def test_negative_binomial_against_poisson(case):
    models = [fitted(case, family="poisson"), fitted(case)]
    for order in models, models[::-1]:
        step = columns(sw.compare(*order), "statistic", "p_value")[:, 1]
        assert_allclose(step, case["step"], rtol=1e-7)


@cases("zeros")
def test_the_excess_of_zeros(case):
    (row,) = (row for row in fitted(case).check() if row["check"] == "zeros")
    found = np.array([row["statistic"], row["p_value"], row["size"]])
    assert_allclose(found, case["zeros"], rtol=1e-5)


@cases("influence")
def test_influence(case):
    table = fitted(case).observations(dfbetas=True)
    for name, expected in case["rows"].items():
        assert_allclose(table[name][: len(expected)], expected, rtol=1e-6, err_msg=name)
