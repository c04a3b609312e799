"""The cases that R has fitted by maximum likelihood, and the same models as ours."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import slopewise as sw

HERE = Path(__file__).parent
FAMILIES = {"logistic": "binomial", "counts": "poisson", "categories": None}
"""For each script, the family of a case that names none."""
DATA = {script: pl.read_csv(HERE / f"{script}.csv") for script in FAMILIES}
R = {name: json.loads((HERE / f"{name}.json").read_text(encoding="utf-8")) for name in FAMILIES}
OPTIONS = ("family", "weights", "se", "cluster", "reference")
INTERVAL = ("conf_low", "conf_high")
WALD = ("estimate", "std_error", "p_value", *INTERVAL)


def cases(topic, having="formula", only=None):
    found = [
        {"script": script, "family": family} | case
        for script, family in FAMILIES.items()
        for case in R[script].get(topic, ())
        if having in case and only in (None, script)
    ]
    assert found
    names = [" ".join(str(c[key]) for key in ("formula", *OPTIONS) if key in c) for c in found]
    return pytest.mark.parametrize("case", found, ids=names)


def fitted(case, **changes):
    options = {key: case[key] for key in ("formula", *OPTIONS) if key in case} | changes
    if case.get("weights") == "w" and case["family"] != "gaussian":
        options["weight_type"] = "frequency"
        if case["family"] == "binomial":  # R's makes no allowance for overdispersion.
            options["se"] = "classical"
    return _fitted(case["script"], json.dumps(options))


@cache
def _fitted(script, options):
    return sw.glm(data=DATA[script], **json.loads(options))


def close(found, expected, case, rtol=1e-7, atol=0.0, **more):
    """nnet's optimiser leaves its estimates out by up to a millionth, which is no fault of ours."""
    if case["family"] == "multinomial":
        rtol, atol = max(rtol, 1e-5), max(atol, 1e-6)
    np.testing.assert_allclose(found, expected, rtol, atol, **more)


def columns(table, *names):
    return np.array([table[name] for name in names], float)
