"""A mediation's intervals equal those of refitting each resample, and its effects obey algebra."""

import pickle
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.analyses.bootstrap import cases

N, DRAWS = 80, 39


def simulated(n, seed=0):
    rng = np.random.default_rng(seed)
    x, w, z = rng.uniform(1, 9, n), rng.normal(4, 1, n), rng.normal(size=n)
    g, two = rng.choice(["a", "b", "c"], n), rng.integers(0, 2, n)
    m = 12 + 0.4 * x + 0.1 * x * w + (g == "b") + two + z + rng.normal(size=n)
    k = 0.3 * m - 0.5 * x + rng.normal(size=n)
    y = 0.5 * m - 0.4 * k + 0.2 * x + rng.normal(size=n)
    more = {"weight": rng.uniform(0.5, 3, n), "copies": rng.integers(1, 4, n)}
    site = np.sort(rng.integers(0, n // 4, n))
    return pl.DataFrame(dict(x=x, w=w, z=z, g=g, two=two, m=m, k=k, y=y, site=site, **more))


DATA = simulated(N)
SERIAL = ["m ~ x + z", "k ~ x + m + z", "y ~ x + m + k + z"]
NUMBERS = ("estimate", "std_error", "conf_low", "conf_high", "beta", "beta_low", "beta_high")


def mediated(formulas, data=DATA, x="x", draws=DRAWS, **options):
    return sw.mediate(formulas, data, x=x, draws=draws, **options)


def same(first, second, columns=NUMBERS):
    for name in columns:
        assert_allclose(first[name], second[name], rtol=1e-7, atol=1e-10, err_msg=name)


def resamples(data, cluster=None, draws=DRAWS):
    """The rows of each resample, from the counts that the engine draws."""
    unit = np.arange(len(data))
    if cluster:
        # Clusters are drawn in the order of their keys, which for these numbers is their own.
        unit = np.unique(data[cluster], return_inverse=True)[1]
    held = SimpleNamespace(units=unit.max() + 1, batch_size=256)
    counts = np.vstack([batch.counts for batch in cases.drawn(held, draws, 0)])
    return [data[np.arange(len(data)).repeat(own[unit])] for own in counts]


def slopes(formula, data, **options):
    table = sw.lm(formula, data, **options).coefficients()
    return dict(zip(table["term"], table["estimate"], strict=True))


def sd(data, name, weights=None):
    values, n = data[name].to_numpy(), len(data)
    w = data[weights].to_numpy() if weights else np.ones(n)
    return np.sqrt(np.cov(values, aweights=w, ddof=0) * n / (n - 1))


def summarised(values, prefix="conf"):
    """With 39 draws, the 95% limits are the smallest and the largest."""
    return {f"{prefix}_low": np.min(values, axis=0), f"{prefix}_high": np.max(values, axis=0)}


@pytest.mark.parametrize("cause", ["x", "two"])
@pytest.mark.parametrize("options", [{}, {"weights": "weight"}, {"cluster": "site"}], ids=str)
def test_intervals_are_those_of_refitting_and_restandardising(cause, options):
    formulas, weights = [f.replace("x", cause) for f in SERIAL], options.get("weights")

    def effects(data):
        m, k, y = (slopes(formula, data, weights=weights) for formula in formulas)
        routes = [m[cause] * y["m"], k[cause] * y["k"], m[cause] * k["m"] * y["k"]]
        raw = np.array([*routes, sum(routes), y[cause], sum(routes) + y[cause]])
        return raw, raw * (sd(data, "x", weights) if cause == "x" else 1) / sd(data, "y", weights)

    raw, beta = np.array([effects(d) for d in resamples(DATA, options.get("cluster"))]).swapaxes(
        0, 1
    )
    expected = dict(zip(("estimate", "beta"), effects(DATA), strict=True))
    expected |= summarised(raw) | summarised(beta, "beta") | {"std_error": raw.std(0, ddof=1)}
    result = mediated(formulas, x=cause, **options)
    same(result.effects(), expected)
    gaps = raw[:, [0, 0, 1]] - raw[:, [1, 2, 2]]
    same(result.differences(), summarised(gaps), ["conf_low", "conf_high"])


def test_conditional_effects_and_indices_are_those_of_refitting():
    formulas = ["m ~ x * w", "y ~ x + m * g"]

    def found(data):
        m, y = (slopes(formula, data) for formula in formulas)
        a = m["x"] + m["x:w"] * np.array([3, 5])
        b = y["m"] + np.array([0, y["m:g[b]"], y["m:g[c]"]])
        return [*np.outer(b, a).ravel(), *m["x:w"] * b, *np.outer(b[1:] - b[0], a).ravel()]

    result, at = mediated(formulas), {"w": [3, 5]}
    rows = [*result.effects(at=at).to_dicts()[:6], *result.index(at=at)]
    expected = {"estimate": found(DATA), **summarised([*map(found, resamples(DATA))])}
    same({name: [row[name] for row in rows] for name in expected}, expected, expected)
    assert [(row["moderator"], row["levels"], row["w"], row["g"]) for row in rows[8:10]] == [
        ("w", None, None, "c"),
        ("g", "b - a", 3, None),
    ]


def test_a_factor_on_both_steps_has_the_difference_as_its_index():
    result = mediated(["m ~ x * g", "y ~ x + m * g"])
    a, b, c = result.effects()["estimate"][:3]
    assert_allclose(result.index()["estimate"], [b - a, c - a])
    same(result.index(), {n: result.differences("g")[n][:2] for n in NUMBERS[:4]}, NUMBERS[:4])


@pytest.mark.parametrize("moderator", ["log(w)", "scale(w)", "I(w / 10)", "I(w / weight)", "two"])
def test_an_index_is_the_product_of_the_coefficients(moderator):
    formulas = [f"m ~ x * {moderator}", "y ~ x + m"]
    m, y = (slopes(formula, DATA) for formula in formulas)
    assert_allclose(mediated(formulas).index()["estimate"], list(m.values())[-1] * y["m"])


def test_a_resample_that_loses_a_level_counts_only_where_it_can():
    data = DATA.with_columns(g=pl.Series(["a"] * 2 + ["b", "c"] * 39))
    formulas, kept = ["m ~ x + x:g + g", "y ~ x + m"], resamples(data)
    lost = sum(own.filter(g="a")["x"].n_unique() < 2 for own in kept)
    in_b = [slopes("m ~ x", d.filter(g="b"))["x"] * slopes("y ~ x + m", d)["m"] for d in kept]
    result = mediated(formulas, data)
    row = result.effects().row("x -> m -> y", "b")
    assert_allclose([row["conf_low"], row["conf_high"]], [min(in_b), max(in_b)], 1e-6)
    assert f"Up to {lost} of the 39 resamples could not estimate an effect" in result
    assert "So many make it unreliable" in result
    assert "could not estimate" not in mediated(["m ~ x + g", "y ~ x + m + g"], data)


def test_frequency_weights_equal_the_expanded_rows():
    expanded = DATA[np.arange(N).repeat(DATA["copies"])]
    counted = mediated(SERIAL, weights="copies", weight_type="frequency")
    same(counted.effects(), mediated(SERIAL, expanded).effects())
    same(counted.sensitivity(), mediated(SERIAL, expanded).sensitivity(), ["r"])


def test_every_equation_uses_the_rows_that_are_complete_for_all():
    holed = DATA.with_columns(
        z=pl.when(pl.col("x") > 2).then("z"), y=pl.when(pl.col("w") < 5).then("y")
    )
    formulas = ["m ~ x + z", "y ~ x + m"]
    same(mediated(formulas, holed).effects(), mediated(formulas, holed.drop_nulls()).effects())


def test_the_order_of_the_mediators_formulas_changes_only_the_order_of_the_rows():
    first, second = (mediated(f).effects() for f in (SERIAL, [SERIAL[1], SERIAL[0], SERIAL[2]]))
    rows = [second.row(path) for path in first["path"]]
    same(first, {name: [row[name] for row in rows] for name in NUMBERS})


@pytest.mark.parametrize(
    "formulas",
    [
        ["scale(m) ~ x", "y ~ x + m"],
        ["m ~ center(x)", "y ~ x + scale(m)"],
        ["I(3 - m / 1000) ~ scale(x)", "y ~ I(x * 10) + I(1e6 + m)"],
    ],
    ids=str,
)
def test_origins_and_units_inside_the_formulas_cancel(formulas):
    same(mediated(formulas).effects(), mediated(["m ~ x", "y ~ x + m"]).effects())


def test_one_transformation_throughout_equals_a_transformed_column():
    logged = DATA.with_columns(pl.col("x", "m").log())
    written = mediated(["log(m) ~ log(x)", "y ~ log(x) + log(m)"]).effects()
    same(written, mediated(["m ~ x", "y ~ x + m"], logged).effects())
    assert written["path"][0] == "log(x) -> log(m) -> y"


def test_betas_are_the_effects_of_z_scores():
    scaled = mediated(["scale(m) ~ scale(x)", "scale(y) ~ scale(x) + scale(m)"])
    plain = mediated(["m ~ x", "y ~ x + m"])
    assert_allclose(scaled.effects()["estimate"], plain.effects()["beta"])
    assert_allclose(scaled.paths()["estimate"], plain.paths()["beta"])


def test_with_shared_covariates_the_paths_add_up_to_a_plain_regression():
    result = mediated(SERIAL)
    assert result.effects().row("total")["estimate"] == pytest.approx(
        slopes("y ~ x + z", DATA)["x"]
    )
    assert "add up" not in result


def test_the_coding_of_the_cause_picks_its_comparisons():
    def effects(**options):
        table = mediated(["m ~ g", "y ~ g + m"], x="g", **options).effects()
        return dict(zip(table["contrast"][:2], table["estimate"], strict=False))

    b, c = effects().values()
    assert list(effects()) == ["b - a", "c - a"]
    assert effects(coding={"g": "successive"}) == pytest.approx({"b - a": b, "c - b": c - b})
    assert effects(reference={"g": "c"}) == pytest.approx({"a - c": -c, "b - c": b - c})


@pytest.mark.parametrize("formula", ["y ~ x + m + z", "y ~ x + m * w"])
def test_a_confounder_of_the_stated_strength_leaves_no_slope(formula):
    """Take out of y what such a confounder put there, and look at the residuals that remain."""
    result, at = mediated(["m ~ x", formula]), {"w": 3} if "w" in formula else None
    [b] = [row["estimate"] for row in result.paths(at=at) if row["path"] == "m -> y"]
    left = sw.lm("m ~ x + " + formula[-1], DATA).residuals()
    moved = sw.lm(formula, DATA).residuals() + b * left
    assert_allclose(result.sensitivity(at=at)["r"], np.corrcoef(left, moved)[0, 1])


def test_a_share_of_large_data_gives_the_intervals_of_all(monkeypatch):
    data, formulas = simulated(6000), ["m ~ x", "y ~ x + m"]
    whole = mediated(formulas, data, draws=1000).effects()
    monkeypatch.setattr(cases, "MOST_CELLS", 30_000)
    result = mediated(formulas, data, draws=1000)
    assert "To bound the memory" in result
    same(result.effects(), whole, ["estimate", "beta"])
    for low, high in ("conf_low", "conf_high"), ("beta_low", "beta_high"):
        widths = (np.subtract(table[high], table[low]) for table in (result.effects(), whole))
        assert_allclose(*widths, 0.15)
        middles = (np.add(table[high], table[low]) / 2 for table in (result.effects(), whole))
        assert_allclose(*middles, atol=max(whole["std_error"]) / 2)


def test_a_seed_repeats_and_a_copy_answers_new_questions():
    formulas, at = ["m ~ x * w", "y ~ x + m"], {"w": 1}
    result = mediated(formulas, seed=3)
    same(
        pickle.loads(pickle.dumps(result)).effects(at=at), mediated(formulas, seed=3).effects(at=at)
    )
    assert result.effects()["conf_low"] != mediated(formulas).effects()["conf_low"]
    assert str(pickle.loads(pickle.dumps(result.index()))) == str(result.index())
