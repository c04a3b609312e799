"""Mixed models, absorbed effects and splines against R. grouped.R simulates the data."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw

DATA = pl.read_csv(Path(__file__).with_name("grouped.csv"))
R = json.loads(Path(__file__).with_name("grouped.json").read_text(encoding="utf-8"))
NEW = DATA[[0, 49, 119, 199, 289]]
OPTIONS = ("weights", "se", "cluster", "reml")
INTERVAL = ("conf_low", "conf_high")
# Both programs search for the variances, and R differentiates numerically.
SEARCHED = {"rtol": 1e-4, "atol": 1e-5}


def cases(topic, having=None):
    def name(case):
        return " ".join(str(case[key]) for key in ("formula", "formulas", *OPTIONS) if key in case)

    return pytest.mark.parametrize("case", [c for c in R[topic] if having in (None, *c)], ids=name)


def fitted(case, formula=None):
    options = {key: case[key] for key in OPTIONS if key in case}
    return _fitted(formula or case["formula"], case.get("family", "gaussian"), json.dumps(options))


@cache
def _fitted(formula, family, options):
    return sw.glm(formula, DATA, family, **json.loads(options))


def columns(table, *names):
    return np.array([table[name] for name in names], float)


@cases("fits")
def test_mixed_coefficients(case):
    names = ["estimate", "std_error", *["df"] * ("family" not in case), "statistic", "p_value"]
    assert_allclose(columns(fitted(case).coefficients(), *names), case["coefficients"], **SEARCHED)


@cases("fits")
def test_mixed_statistics(case):
    (found,), expected = fitted(case).fit_statistics(), case["statistics"]
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)


@cases("fits")
def test_variances(case):
    table = fitted(case).variances()
    sds = table["sd"][: -1 if "family" in case else None]
    assert_allclose(sorted(sds), sorted(case["sds"]), **SEARCHED)
    correlations = columns(table, *table.columns[4:]).ravel()
    assert_allclose(correlations[~np.isnan(correlations)], case["correlations"], **SEARCHED)


@cases("fits", "effects")
def test_group_effects(case):
    found = columns(fitted(case).group_effects(), "estimate", "std_error")
    assert_allclose(found, case["effects"], **SEARCHED)


@cases("fits", "anova")
@pytest.mark.parametrize("kind", [1, 2, 3])
def test_f_tests(case, kind):
    found = columns(fitted(case).anova(kind), "df", "df_denominator", "statistic", "p_value")
    assert_allclose(found, case["anova"][kind - 1], **SEARCHED)


@cases("fits")
def test_fitted_values(case):
    assert_allclose(fitted(case).fitted()[:12], case["fitted"], **SEARCHED)


@cases("fits", "known")
def test_predictions_for_known_and_new_groups(case):
    model, groups = fitted(case), ["id", "item", "school", "class", "wave"]
    assert_allclose(model.predict(NEW)["estimate"], case["known"], **SEARCHED)
    strangers = NEW.with_columns(id=99, wave=1, item=pl.lit("new"), school=pl.lit("new"))
    for rows in strangers, NEW.drop(groups):
        assert_allclose(model.predict(rows)["estimate"], case["unknown"], **SEARCHED)


@cases("margins")
def test_means_differences_and_slopes(case):
    model = fitted(case)
    tables = {
        "means": model.means("g"),
        "differences": model.differences("g"),
        "arms": model.differences("arm"),
        "contrasts": model.contrasts("g", {"one": [2, -1, -1]}),
        "slopes": model.slopes("x", by="g"),
    }
    for name, table in tables.items():
        found = columns(table, "estimate", "std_error", *INTERVAL)
        assert_allclose(found, case[name], **SEARCHED, err_msg=name)


@cases("comparisons")
def test_likelihood_ratio_tests(case):
    table = sw.compare(*(fitted(case, formula) for formula in case["formulas"]))
    assert_allclose(table["aic"], case["aic"], atol=1e-5)
    assert_allclose(columns(table, "statistic", "df", "p_value")[:, 1:], case["steps"], **SEARCHED)


@cases("absorbed")
def test_absorbed_effects(case):
    model = fitted(case)
    rows = [row for row in model.coefficients() if row["estimate"] is not None]
    rows = [row for row in rows if row["term"] != "(Intercept)"]
    assert [row["term"] for row in rows] == case["terms"]
    names = ("estimate", "std_error", "statistic", "p_value", *INTERVAL)
    assert_allclose([[row[name] for row in rows] for name in names], case["coefficients"], 1e-6)
    (found,), expected = model.fit_statistics(), case["statistics"]
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-7)
    assert_allclose(model.fitted()[:6], case["fitted"], 1e-8)
    used = np.array(model.observations()["row"][:6]) - 1
    assert_allclose(model.predict(DATA[used])["estimate"], case["fitted"], 1e-8)


@cases("splines")
def test_natural_splines_even_with_tied_knots(case):
    assert_allclose(fitted(case).fitted()[:12], case["fitted"], 1e-8)


@cases("splines", "coefficients")
def test_spline_coefficients_and_predictions_beyond_the_data(case):
    model = fitted(case)
    found = columns(model.coefficients(), "estimate", "std_error")
    assert_allclose(found, case["coefficients"], 1e-7)
    outside = model.predict(R["outside"], scale="link")
    assert_allclose(columns(outside, "estimate", *INTERVAL), case["outside"], 1e-7)
