"""Laws of the negative binomial, ordinal and multinomial models."""

import numpy as np
import polars as pl
import pytest
from laws.test_invariances import simulated
from laws.test_weights import same
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.analyses.bootstrap import cases

FORMULA = "y ~ x * z + g"
KINDS = ["negative_binomial", "ordinal", "multinomial"]
ERRORS = [{}, {"se": "HC3"}, {"cluster": "school"}, {"weights": "w", "weight_type": "sampling"}]
ESTIMATES = ["estimate", "std_error", "p_value", "conf_low", "conf_high"]


def numbers(table, names=ESTIMATES, **only):
    rows = table.to_polars().filter(**only) if only else table.to_polars()
    return rows.select(names).to_numpy()


@pytest.mark.parametrize("errors", ERRORS, ids=str)
def test_another_reference_changes_no_probability_or_test(errors):
    data = simulated(1, "multinomial")
    models = [sw.glm(FORMULA, data, "multinomial", reference={"y": y}, **errors) for y in (0, 2)]
    assert [set(m.coefficients()["level"]) for m in models] == [{"1", "2"}, {"0", "1"}]
    for ask in (
        lambda m: m.predict(data[:9]),
        lambda m: m.means("g"),
        lambda m: m.differences("g"),
        lambda m: m.slopes("x", by="z"),
        lambda m: m.marginal_effects(),
    ):
        for level in "012":
            found = (numbers(ask(m), ["estimate", "conf_low"], level=level) for m in models)
            assert_allclose(*found, rtol=1e-6, atol=1e-9)
    for name in "anova", "fit_statistics", "importance", "observations", "leave_one_out":
        same(*(getattr(m, name)() for m in models))
    same(*(m.test("g").joint for m in models))


@pytest.mark.parametrize("errors", ERRORS, ids=str)
@pytest.mark.parametrize("family", ["ordinal", "multinomial"])
def test_two_categories_equal_logistic_regression(family, errors):
    data = simulated(2, "binomial")
    own, logistic = (sw.glm(FORMULA, data, each, **errors) for each in (family, "binomial"))
    first, interval = int(family == "ordinal"), {"interval": "wald" if errors else "profile"}
    expected = numbers(logistic.coefficients(**interval))
    assert_allclose(numbers(own.coefficients(**interval)), expected[first:], rtol=1e-6)
    if first:
        assert_allclose(numbers(own.thresholds())[0, :3], expected[0, :3] * [-1, 1, 1])
    for ask, names in (
        (lambda m: m.predict(data[:9]), ["estimate", "conf_low", "conf_high"]),
        (lambda m: m.means("g"), ["estimate", "conf_low", "conf_high"]),
        (lambda m: m.marginal_effects(), ESTIMATES),
    ):
        assert_allclose(numbers(ask(own), names, level="1"), numbers(ask(logistic), names), 1e-6)
    for ask, names in (
        (lambda m: m.betas(), ["beta", "beta_se"]),
        (lambda m: m.anova(3), ["statistic", "p_value"]),
        (lambda m: m.observations(), ["leverage", "student_residual", "cooks_d"]),
        (lambda m: m.bootstrap(draws=30, of="betas"), ["std_error", "conf_low"]),
    ):
        assert_allclose(numbers(ask(own), names), numbers(ask(logistic), names), 1e-5)


@pytest.mark.parametrize("errors", ERRORS, ids=str)
def test_reversing_a_scale_changes_only_the_signs(errors):
    data = simulated(3, "ordinal")
    up, down = (sw.glm(f"{y} ~ x * z + g", data, "ordinal", **errors) for y in ("y", "I(3 - y)"))
    names, signs = ESTIMATES[:3], [-1, 1, 1]
    assert_allclose(numbers(down.coefficients(), names), numbers(up.coefficients(), names) * signs)
    assert_allclose(
        numbers(down.thresholds(), names)[::-1], numbers(up.thresholds(), names) * signs
    )
    assert_allclose(down.fitted()[:, ::-1], up.fitted())
    checks = (numbers(m.check(), ["statistic"], check="proportional_odds") for m in (up, down))
    assert_allclose(*checks, rtol=1e-6)


def test_counts_that_vary_too_little_give_the_poisson_fit():
    data = simulated(0, "binomial")
    own, poisson = (sw.glm(FORMULA, data, family) for family in ("negative_binomial", "poisson"))
    same(own.coefficients(), poisson.coefficients())
    assert own.fit_statistics()["theta"] == [np.inf]
    assert "theta is infinite and this is the Poisson fit" in " ".join(str(own).split())
    assert sw.compare(poisson, own)["p_value"][1] >= 0.5


@pytest.mark.parametrize("family", KINDS)
def test_errors_do_not_depend_on_the_origin(family):
    data, formula = simulated(5, family), "y ~ x + I(x^2) + x * z"
    far = data.with_columns(x=pl.col("x") + 2000, z=pl.col("z") * 1e7 + 1e9)
    near, moved = (sw.glm(formula, rows, family).predict(rows[:20]) for rows in (data, far))
    assert_allclose(*(numbers(t, ["estimate", "conf_low"]) for t in (near, moved)), rtol=1e-6)


@pytest.mark.parametrize("family", KINDS)
@pytest.mark.parametrize("of", ["coefficients", "betas"])
def test_the_bootstrap_agrees_with_refitting_resampled_rows(family, of):
    data, random = simulated(6, family), np.random.default_rng(0)
    model, found = sw.glm("y ~ x + h", data, family), []
    for _ in range(150):
        refit = sw.glm("y ~ x + h", data[random.integers(len(data), size=len(data))], family)
        refit = refit.standardize(interval="classical") if of == "betas" else refit
        found.append(numbers(refit.coefficients(interval="wald"), ["estimate"], term="x")[:, 0])
    errors = numbers(model.bootstrap(draws=600, of=of), ["std_error"], term="x")[:, 0]
    # With these numbers of draws, the ratio has a standard error of .065.
    assert_allclose(errors, np.std(found, axis=0, ddof=1), rtol=0.2)


@pytest.mark.parametrize("family", KINDS)
def test_a_bootstrap_of_a_share_of_the_rows_has_the_errors_of_them_all(family, monkeypatch):
    monkeypatch.setattr(cases, "MOST_CELLS", 8_000)
    model = sw.glm("y ~ x + h", simulated(6, family, n=6000), family, se="HC0")
    table = model.bootstrap(draws=300)
    assert "To bound the memory" in " ".join(str(table).split())
    assert_allclose(table["std_error"], model.coefficients()["std_error"], rtol=0.2)


@pytest.mark.parametrize("family", ["ordinal", "multinomial"])
def test_deletion_measures_are_close_to_refits(family):
    data = simulated(7, family, n=600)
    model = sw.glm("y ~ x + h", data, family)
    rows, table = model.observations(dfbetas=True).to_polars(), model.coefficients(interval="wald")
    measures = rows.select(pl.col("^dfbetas_.*$"))
    for row in rows.top_k(3, by="cooks_d")["row"]:
        refit = sw.glm("y ~ x + h", data.filter(pl.int_range(600) != row - 1), family)
        moves = np.subtract(table["estimate"], refit.coefficients(interval="wald")["estimate"])
        assert_allclose(measures.row(row - 1), moves / table["std_error"], atol=0.01)
