"""The mixed-model solver against lme4 and lmerTest, on the simulated data of mixed_solver.R."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracle.mixed_cases import constant_of, fit_of, name

R = json.loads(Path(__file__).with_name("mixed_solver.json").read_text(encoding="utf-8"))
ROWS = np.array(R["rows"], float)


def assert_as_r(fit, case):
    assert fit.log_likelihood == pytest.approx(case["log_likelihood"], abs=1e-6)
    assert (fit.singular, fit.identified) == (case["singular"], True)
    assert_allclose(fit.basis.values, case["values"], atol=2e-5)
    assert_allclose(fit.basis.root @ fit.basis.root.T, case["covariance"], rtol=1e-4, atol=1e-6)
    assert fit.fixed_variance == pytest.approx(case["fixed_variance"], rel=1e-4)
    for term, wanted in zip(fit.terms, case["terms"], strict=True):
        for part in ("covariance", "modes", "sds", "variance"):
            assert_allclose(getattr(term, part), wanted[part], 1e-4, 2e-5, err_msg=part)


@pytest.mark.parametrize("case", R["linear"], ids=name)
def test_linear_models_equal_lmertest(case):
    fit = pickle.loads(pickle.dumps(fit_of(case)))
    assert_as_r(fit, case)
    assert fit.sigma == pytest.approx(case["sigma"], rel=1e-5)
    assert_allclose(fit.basis.df(), case["df"], 1e-4)
    assert_allclose(fit.basis.wald(ROWS).df, case["row_df"], 1e-4)
    tests = [fit.basis.joint(ROWS[which]) for which in ([0, 1, 2], [2, 3], [1])]
    assert_allclose([test.statistic for test in tests], case["f"], 1e-4)
    assert_allclose([test.df_residual for test in tests], case["f_df"], 1e-4)


@pytest.mark.parametrize("case", R["laplace"], ids=name)
def test_laplace_equals_glmer(case):
    assert_as_r(pickle.loads(pickle.dumps(fit_of(case, constant=constant_of(case)))), case)
