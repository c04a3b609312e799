"""A caution appears when the data call for it, and following its advice removes it."""

import numpy as np
import polars as pl
import pytest

import slopewise as sw


def simulated(ages=()):
    rng = np.random.default_rng(0)
    age, x = rng.integers(20, 61, 120).astype(float), rng.normal(size=120)
    age[: len(ages)] = ages
    return {"age": age, "x": x, "y": x + rng.normal(size=120)}


def test_a_clean_model_reads_clean():
    assert "Caution" not in sw.lm("y ~ age + x", simulated()).overview()


def test_every_likely_missing_code_is_named_and_the_advice_works(tmp_path):
    pl.DataFrame(simulated(ages=[999, -9, 999])).write_csv(path := tmp_path / "ages.csv")
    said = sw.lm("y ~ age + x", path).explain()
    assert "age holds -9 and 999 in 3 of the rows" in said
    assert "na=[-9, 999] (--na=-9 --na=999)" in said
    assert "Caution" not in sw.lm("y ~ age + x", sw.read(path, na=[-9, 999])).explain()


def test_a_code_close_to_the_other_values_is_a_value():
    assert "code for missing" not in sw.lm("y ~ age", simulated(ages=[99, 91, 85])).explain()


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ x^2", "write I(x^2)"),
        ("I(y > 0) ~ x", "A model of its probability suits it"),
        ("y ~ exp(2 * x)", "strongly skewed"),
        ("y ~ x + I(x + age / 100)", "nearly determine"),
        ("I(age + y) ~ x + I(x + age / 100)", "The betas of x and"),
        ("y ~ x + I(2 * x)", "follows exactly from x"),
    ],
)
def test_what_the_data_call_for(formula, words):
    assert words in sw.lm(formula, simulated()).explain()


def test_hc1_errors_that_rest_on_a_single_row_draw_a_caution():
    data = simulated() | {"g": ["a", "b"] * 59 + ["a", "rare"]}
    model = sw.lm("y ~ x + g", data, se="HC1")
    assert "tests and intervals of g[rare] are not to be trusted" in model.explain()
    assert [error is None for error in model.betas()["beta_se"]] == [False, False, True]
    assert "Do not trust" not in sw.lm("y ~ x + age", data, se="HC1").explain()


def test_a_caution_uses_labels():
    model = sw.lm("y ~ x + I(2 * x)", simulated(), labels={"x": "stress"})
    assert "2 * stress has no estimate, because it follows exactly from stress" in model.explain()
