"""Marginal effects, classification and odds, as users ask for them."""

import json
import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.cli import main

STUDY = Path(__file__).parents[2] / "examples" / "study.csv"
DATA = pl.read_csv(STUDY)


def average(model, **settings):
    return np.mean(model.predict(DATA.with_columns(**settings))["estimate"])


@pytest.mark.parametrize("coding", ["treatment", "sum", "helmert"])
def test_effects_are_changes_in_the_average_prediction(coding):
    model = sw.glm("passed ~ log(anxiety) * group + hours", DATA, coding={"group": coding})
    table = model.marginal_effects()
    found = dict(zip(table["term"], table["estimate"], strict=True))
    tutored, control = (average(model, group=pl.lit(level)) for level in ("tutoring", "control"))
    more, less = (average(model, anxiety=pl.col("anxiety") + step) for step in (1e-3, -1e-3))
    assert found["group[tutoring]"] == pytest.approx(tutored - control)
    assert found["anxiety"] == pytest.approx((more - less) / 2e-3)
    assert_allclose(table["percentage_points"], 100 * np.array(table["estimate"]))


def test_an_additive_linear_model_has_its_coefficients_as_effects():
    model = sw.lm("score ~ hours + group", DATA, cluster="school")
    for view in (model, model.standardize(interval="classical")):
        for name in ("term", "estimate", "std_error", "conf_low", "p_value"):
            assert view.marginal_effects()[name] == pytest.approx(view.coefficients()[name][1:])


@pytest.mark.parametrize("method", ["variables", "latent"])
def test_standardised_effects_are_per_sd(method):
    model = sw.glm("passed ~ hours * group", DATA)
    expected = np.array(model.marginal_effects()["estimate"]) * [DATA["hours"].std(), 1, 1]
    table = model.standardize(method).marginal_effects()
    assert_allclose(table["estimate"], expected)
    assert "per SD of hours" in table.explain()


def test_sentences_give_percentage_points_for_a_readable_step():
    data = DATA.with_columns(seconds=pl.col("hours") * 3600)
    table = sw.glm("passed ~ seconds", data, units={"seconds": "seconds"}).marginal_effects()
    points = 10_000 * table["percentage_points"][0]
    assert "the probability of passed = yes rises at a rate of" in table.explain()
    assert f"{points:.2f} percentage points per 10,000 seconds" in table.explain()


def test_what_the_data_do_not_determine_is_null():
    data = DATA.with_columns(extra=(pl.col("hours") - 10).clip(0), keen=pl.col("motivation") > 5)
    assert sw.glm("passed ~ sqrt(extra)", data).marginal_effects()["estimate"] == [None]
    gapped = data.filter((pl.col("group") != "workshop") | pl.col("keen"))
    table = sw.glm("passed ~ group * keen", gapped).marginal_effects()
    assert [value is None for value in table["estimate"]] == [False, True, True]
    assert "there is no estimate when" in table.explain()


def test_classification_says_when_every_prediction_is_the_same():
    table = sw.glm("passed ~ anxiety", DATA).classification(threshold=0.99)
    assert table["predicted_event"] == [0, 0, 0]
    assert "try a lower one" in table.explain()


@pytest.mark.parametrize(
    ("ask", "said"),
    [
        (lambda: sw.glm("passed ~ hours", DATA).classification(threshold=50), "between 0 and 1"),
        (lambda: sw.lm("score ~ hours", DATA).classification(), "logistic"),
        (lambda: sw.glm("passed ~ 1", DATA).marginal_effects(), "no predictors"),
        (lambda: sw.odds(probability=75), "give 0.75"),
        (lambda: sw.probability(odds=[1, -2]), "log_odds="),
        (lambda: sw.log_odds(probability=0.5, odds=1), "either"),
        (sw.odds, "either"),
    ],
)
def test_mistakes_are_named(ask, said):
    with pytest.raises(sw.SlopewiseError, match=said):
        ask()


def test_conversions_agree():
    probability = [0, 0.2, 0.5, 0.75, 1, math.nan]
    odds = [0, 0.25, 1, 3, math.inf, math.nan]
    log_odds = [-math.inf, -math.log(4), 0, math.log(3), math.inf, math.nan]
    forms = {"probability": probability, "odds": odds, "log_odds": log_odds}
    for wanted, expected in forms.items():
        for given in forms.keys() - {wanted}:
            assert_allclose(getattr(sw, wanted)(**{given: forms[given]}), expected)
    assert repr(sw.odds(probability=0.75)) == "3.0"


@pytest.mark.parametrize(
    ("options", "ask"),
    [
        ([], sw.Model.marginal_effects),
        (["--classification"], sw.Model.classification),
        (["--threshold", "0.3"], lambda model: model.classification(threshold=0.3)),
    ],
)
def test_the_command_gives_the_same_tables(options, ask):
    formula = "passed ~ hours + group"
    words = ["effects", str(STUDY), formula, "--family", "binomial", "--format", "json", *options]
    result = CliRunner().invoke(main, words)
    assert json.loads(result.stdout) == ask(sw.glm(formula, STUDY)).to_dicts()


def test_a_steep_rate_is_not_turned_into_a_percentage():
    rng = np.random.default_rng(0)
    x = np.exp(rng.normal(size=200))
    data = {"x": x, "y": x * np.exp(rng.normal(size=200))}
    assert "log(y) rises at a rate" in sw.lm("log(y) ~ log(x)", data).marginal_effects().explain()
    assert "% higher" in sw.lm("log(y) ~ x", data).marginal_effects().explain()
