"""What only logistic models have, against R. logistic.R makes the data and stored results."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracle.stored import INTERVAL, cases, columns, fitted
from scipy import special


@cases("fits", "mass")
def test_profile_intervals_are_near_those_of_confint(case):
    table = fitted(case).coefficients()
    # confint() reads its ends off a spline through a few points of the profile.
    assert np.abs((columns(table, *INTERVAL) - case["mass"]) / table["std_error"]).max() < 2e-3


@cases("fits", "classified")
def test_classification(case):
    table = fitted(case).classification(threshold=0.4)
    counts = columns(table, "predicted_event", "predicted_other")
    assert_allclose(counts[:, :2].ravel(), case["classified"])
    assert table["correct"][2] == pytest.approx(np.trace(counts) / counts[:, 2].sum())


@cases("firth")
def test_firth(case):
    model = fitted(case, firth=True)
    table = model.coefficients()
    assert_allclose(table["estimate"], case["estimate"], rtol=1e-5)
    assert_allclose(table["std_error"], case["std_error"], rtol=1e-5)
    assert_allclose(columns(table, "conf_low", "conf_high"), case["profile"], rtol=1e-5)
    assert_allclose(table["p_value"], special.chdtrc(1, case["ratios"]), rtol=1e-5)
    assert model.fit_statistics()["statistic"][0] == pytest.approx(case["overall"], rel=1e-7)
