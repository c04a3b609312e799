"""Logistic fits on awkward simulated data: separation, wild values, and large samples."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special
from scipy.optimize import linprog

import slopewise as sw
from slopewise.models.binomial import discrimination
from slopewise.models.likelihood import irls

ENDS = ("estimate", "conf_low", "conf_high")


def simulated(n=300, seed=1):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, n))
    y = (rng.random(n) < special.expit(x + z / 2)).astype(int)
    return {"x": x, "z": z, "g": rng.choice([*"abcd"], n), "h": rng.choice([*"uv"], n), "y": y}


DATA = simulated()
X, Z, G, H, Y = DATA.values()
FIRST_EVENT = np.arange(len(Y)) == Y.argmax()


def numbers(table, names=ENDS):
    return np.array([table[name] for name in names], float)


@pytest.mark.parametrize(
    ("formula", "changes", "said"),
    [
        ("y ~ z + x + g", {"y": X > 0}, "Complete separation: 'x' predicts"),
        ("y ~ z + x + g", {"y": X + Z > 0}, "'z' and 'x' together predict"),
        ("y ~ x + g", {"y": Y * (G != "a")}, "Quasi-complete .* always '0' where 'g' is 'a'"),
        (
            "y ~ x + g * h",
            {"y": Y | (G == "b") & (H == "u")},
            "'1' where 'g' is 'b' and 'h' is 'u'",
        ),
        ("y ~ g + h", {"y": Y * (G != "b") * (H != "u")}, "(?=.*'g' is 'b')(?=.*'h' is 'u')"),
        (
            "y ~ t + I(t^2) + I(t^3) + g",
            {"t": 2000 + np.round(5 * X), "y": Y * (G != "a")},
            "'g' p",
        ),
        (
            "y ~ t + z",
            {"t": 1.7e9 + X.round(), "y": np.where(X.round() == 0, Y, X > 0)},
            "Quasi.*'t'",
        ),
        ("y ~ x + once", {"x": np.where(FIRST_EVENT, 900, X), "once": FIRST_EVENT * 1}, "'once'"),
        ("cbind(y, misses) ~ x", {"y": 0 * Y, "misses": Y + 1}, "same result every time"),
    ],
)
def test_separation_is_named_and_firth_fits_it(formula, changes, said):
    with pytest.raises(sw.SlopewiseError, match=said) as error:
        sw.glm(formula, DATA | changes)
    assert "separation" in str(error.value)
    assert "firth=True (--firth)" in str(error.value)
    estimate, low, high = numbers(sw.glm(formula, DATA | changes, firth=True).coefficients())
    assert ((low < estimate) & (estimate < high)).all()


@pytest.mark.parametrize("seed", range(40))
def test_just_the_separated_data_are_refused(seed):
    data = simulated(10 + seed // 3, seed)
    x, z, y = data["x"].round(), data["z"].round(1), data["y"]
    signed = np.column_stack([np.ones(len(y)), x, z, x * z]) * (2 * y - 1)[:, None]
    separated = linprog(-signed.sum(axis=0), -signed, 0 * y, bounds=(-1, 1)).fun < -1e-7
    data |= {"x": x * 1e-5, "z": z + 2000}
    if separated:
        with pytest.raises(sw.SlopewiseError, match="separation"):
            sw.glm("y ~ x * z", data)
    else:
        assert_allclose(np.abs(sw.glm("y ~ x * z", data).residuals()) @ signed, 0, atol=1e-7)


def test_one_separated_row_is_found_among_many():
    data = simulated(60_000)
    data["once"] = np.arange(60_000) == np.flatnonzero(data["y"])[20_000]
    with pytest.raises(sw.SlopewiseError, match="'once' predicts"):
        sw.glm("y ~ x + z + once", data)


def test_a_strong_but_finite_effect_is_fitted():
    x = np.linspace(-1, 1, 20_000)
    y = (x > 0) ^ (np.abs(x) < 1e-4)
    model = sw.glm("y ~ x", {"x": x, "y": y})
    assert model.coefficients()["estimate"][1] > 1_000
    assert_allclose([model.residuals().sum(), model.residuals() @ x], 0, atol=1e-10)


@pytest.mark.parametrize("wild", [1e4, 1e12, 1e30])
def test_a_wild_value_that_fits_is_as_if_absent(wild):
    model = sw.glm("y ~ x + z", DATA | {"x": np.where(FIRST_EVENT, wild, X)})
    without = sw.glm("y ~ x + z", {name: column[~FIRST_EVENT] for name, column in DATA.items()})
    assert_allclose(numbers(model.coefficients()), numbers(without.coefficients()), rtol=1e-6)


def test_firth_is_not_caught_by_a_wild_value():
    wild = sw.glm("y ~ x + z", DATA | {"x": np.where(FIRST_EVENT, 1e4, X)}, firth=True)
    without = sw.glm("y ~ x + z", {k: v[~FIRST_EVENT] for k, v in DATA.items()}, firth=True)
    assert_allclose(wild.coefficients()["estimate"], without.coefficients()["estimate"], rtol=1e-6)


def test_extreme_offsets_only_shift_the_coefficients():
    plain = numbers(sw.glm("y ~ x + h", DATA).coefficients())
    offset = 500 + 40 * X - 80 * (H == "v")
    shifted = numbers(sw.glm("y ~ x + h + offset(o)", DATA | {"o": offset}).coefficients())
    assert_allclose(shifted + np.array([500, 40, -80]), plain, atol=1e-6)


def test_a_cubic_in_calendar_year_equals_one_in_years_since():
    years = np.round(5 * X)
    since, calendar = (
        numbers(sw.glm("y ~ t + I(t^2) + I(t^3)", DATA | {"t": years + start}).coefficients())
        for start in (0, 2000)
    )
    assert_allclose(calendar[:, -1], since[:, -1], rtol=1e-4)


def test_failure_to_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(irls, "MOST_STEPS", 2)
    with pytest.raises(sw.SlopewiseError, match="did not converge"):
        sw.glm("y ~ x", DATA)


@pytest.mark.parametrize("cells", [(7, 0, 3, 9), (5, 0, 0, 4), (12, 5, 3, 9)])
def test_firth_adds_a_half_to_each_cell_of_a_table(cells):
    rows = {"x": np.repeat([1, 1, 0, 0], cells), "y": np.repeat([1, 0, 1, 0], cells)}
    a, b, c, d = np.array(cells) + 0.5
    found = sw.glm("y ~ x", rows, firth=True).coefficients(exponentiate=True)["estimate"]
    assert_allclose(found, [c / d, a * d / (b * c)], rtol=1e-8)


def test_firth_refuses_robust_errors():
    with pytest.raises(sw.SlopewiseError, match="firth=True cannot go with"):
        sw.glm("y ~ x", DATA, firth=True, se="HC3")


def test_profiles_in_other_units_equal_those_of_a_refit():
    scores = DATA | {"x": sw.z_score(X), "z": sw.z_score(Z)}
    model = sw.glm("y ~ x * z + g", DATA | {"x": 50 + 7 * X, "z": Z / 100})
    assert_allclose(
        numbers(model.standardize().coefficients(interval="profile")),
        numbers(sw.glm("y ~ x * z + g", scores).coefficients()),
        atol=1e-7,
    )


def test_a_dependent_column_leaves_the_other_intervals_alone():
    found = numbers(sw.glm("y ~ x + twice + z", DATA | {"twice": 2 * X}).coefficients())
    assert np.isnan(found[:, 2]).all()
    assert_allclose(found[:, [0, 1, 3]], numbers(sw.glm("y ~ x + z", DATA).coefficients()))


def test_robust_errors_have_wald_intervals_only():
    model = sw.glm("y ~ x", DATA, se="HC0")
    assert "Wald" in str(model.coefficients())
    with pytest.raises(sw.SlopewiseError, match="interval='wald'"):
        model.coefficients(interval="profile")


def test_many_rows_equal_their_counts(monkeypatch):
    """The rows take the routes for large data, and the counts do not."""
    monkeypatch.setattr(discrimination, "_SORTED_ROWS", 40_000)
    data = simulated(150_000)
    cells = np.column_stack([data["x"].round(1), data["z"].round()])
    distinct, cell = np.unique(cells, axis=0, return_inverse=True)
    rows = sw.glm("y ~ x * z", {"x": cells[:, 0], "z": cells[:, 1], "y": data["y"]})
    outcomes = {"s": np.bincount(cell, data["y"]), "f": np.bincount(cell, 1 - data["y"])}
    counts = sw.glm("cbind(s, f) ~ x * z", {"x": distinct[:, 0], "z": distinct[:, 1], **outcomes})
    assert "Wald" in str(rows.coefficients())
    measures = ("statistic", "mcfadden_r_squared", "nagelkerke_r_squared", "tjur_r_squared", "auc")
    for ask, names in [
        (lambda model: model.coefficients(interval="profile"), (*ENDS, "std_error")),
        (sw.Model.marginal_effects, ENDS),
        (sw.Model.fit_statistics, measures),
    ]:
        assert_allclose(numbers(ask(rows), names), numbers(ask(counts), names), rtol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_firth_fits_converge_with_few_rows_to_a_level(seed):
    rng = np.random.default_rng(seed)
    x, k, w = rng.normal(size=40), np.arange(40) % 10, rng.integers(1, 4, 40)
    y = (rng.logistic(size=40) < 2 * x).astype(int)
    model = sw.glm(
        "y ~ x + factor(k)",
        {"x": x, "k": k, "y": y, "w": w},
        weights="w",
        weight_type="frequency",
        firth=True,
    )
    rows = model.observations()
    p, leverage = np.array(rows["fitted"]), np.array(rows["leverage"])
    adjusted = w * (y - p) + w * leverage * (0.5 - p)
    assert np.abs([x @ adjusted, *np.bincount(k, adjusted)]).max() < 1e-6
