"""Mediation against lavaan. mediation.R stores the results."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import slopewise as sw

DATA = Path(__file__).with_name("mediation.csv")
R = json.loads(Path(__file__).with_name("mediation.json").read_text(encoding="utf-8"))
ITERATED = {"rtol": 2e-5, "atol": 2e-6}
"""lavaan reaches least squares by an optimiser."""


def mediated(formulas, x="x", draws=50, **options):
    return sw.mediate(formulas, DATA, x=x, draws=draws, **options)


@pytest.mark.parametrize("name", R["plain"])
def test_effects_and_betas(name):
    case = R["plain"][name]
    table = mediated(case["formulas"], case["x"], **case["options"] or {}).effects()
    assert_allclose(table["estimate"], case["estimate"], **ITERATED)
    if case["beta"]:
        assert_allclose(table["beta"], case["beta"], **ITERATED)


@pytest.mark.parametrize("number", R["moderated"])
def test_the_moderated_models_of_process(number):
    case = R["moderated"][number]
    result = mediated(case["formulas"])
    table = result.effects(at={"w": [2, 4]})
    for path, expected in ("x -> m1 -> y", case["indirect"]), ("direct", case["direct"]):
        assert_allclose([table.row(path, w)["estimate"] for w in (2, 4)], expected, **ITERATED)
    [gap] = result.differences("w", at={"w": [2, 4]})
    assert (gap["first"], gap["second"]) == (4, 2)
    assert_allclose(gap["estimate"], np.diff(case["indirect"])[0], **ITERATED)
    if case["index"]:
        assert_allclose(result.index()["estimate"], case["index"], **ITERATED)
    else:
        with pytest.raises(sw.SlopewiseError, match="moderates more than one step"):
            result.index()


def test_a_cause_with_two_values_is_not_scaled():
    for cause in "treated", "factor(treated)":
        table = mediated([f"m1 ~ {cause}", f"y ~ {cause} + m1"], "treated").effects()
        assert_allclose(table["beta"], R["two_valued_beta"], **ITERATED)


def test_the_correlation_that_undoes_the_indirect_effect():
    [row] = mediated(["m1 ~ x + age", "y ~ x + m1 + age"]).sensitivity()
    assert_allclose([row["r"], row["r_squared"]], [R["undoing"], R["undoing"] ** 2], **ITERATED)


def test_the_total_of_a_plain_regression_is_given_where_it_differs():
    case = R["plain"]["covariates_differ"]
    gap = abs(case["estimate"][-1] - R["plain_total"])
    figures = f"though the two differ by only {gap:.2g}."
    assert figures in mediated(case["formulas"])


def test_percentile_intervals_agree_to_monte_carlo_error():
    result, expected = mediated(R["plain"]["serial"]["formulas"], draws=20_000), R["bootstrap"]
    rows = [*result.effects(), result.differences().to_dicts()[0]]
    assert_allclose([row["estimate"] for row in rows], expected["estimate"], **ITERATED)
    # Between 10,000 and 20,000 draws, a 2.5% quantile differs with an SD of 0.033 errors.
    slack = 4 * 0.033 * np.array([row["std_error"] for row in rows])
    for end in "low", "high":
        assert (
            np.abs([row[f"conf_{end}"] for row in rows] - np.array(expected[end])) < slack
        ).all()
