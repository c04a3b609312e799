"""Robust and clustered errors against R's sandwich. checks.R makes the data and stored results."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import slopewise as sw

DATA = Path(__file__).with_name("checks.csv")
R = json.loads(Path(__file__).with_name("robust.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("kind", ["HC0", "HC1", "HC2", "HC3", "cluster"])
@pytest.mark.parametrize("case", R, ids=lambda case: case["formula"])
def test_standard_errors(case, kind):
    errors = {"cluster": "site"} if kind == "cluster" else {"se": kind}
    family, weights = case.get("family", "gaussian"), case.get("weights")
    table = sw.glm(case["formula"], DATA, family, weights=weights, **errors).coefficients()
    found = [error for error in table["std_error"] if error is not None]
    assert_allclose(found, case["errors"][kind], rtol=1e-7)


def test_clustered_intervals_use_one_df_fewer_than_there_are_clusters():
    table = sw.lm(R[0]["formula"], DATA, cluster="site").coefficients()
    margins = np.subtract(table["conf_high"], table["estimate"])
    assert_allclose(margins, special.stdtrit(13, 0.975) * np.array(R[0]["errors"]["cluster"]))
