"""The bootstrap: each resample equals a fit to its rows, and what goes wrong is reported."""

import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.analyses.bootstrap import cases, measures, median_mad
from slopewise.analyses.bootstrap.median_mad import median_mad_covariance
from slopewise.cli import main


def simulated(n, seed=0):
    rng = np.random.default_rng(seed)
    x, z, g = rng.normal(5, 2, n), rng.uniform(1, 9, n), rng.choice(["a", "b", "c"], n)
    return pl.DataFrame(
        {
            "x": x,
            "z": z,
            "g": g,
            "twice": 2 * x,
            "w": rng.uniform(0.5, 3, n),
            "o": rng.normal(1, 0.3, n),
            "site": rng.integers(0, n // 5, n),
            "y": x - z / 2 + (g == "b") + rng.normal(0, z / 3),
            "event": (rng.logistic(size=n) < (x - 5) / 2).astype(int),
            "s": rng.integers(1, 6, n),
            "f": rng.integers(0, 6, n),
        }
    )


DATA = simulated(90)
LINEAR = [
    ("y ~ x * z + g", {}),
    ("y ~ x + I(x^2) + log(z)", {"weights": "w"}),
    ("y ~ x * g", {"cluster": "site"}),
    ("y ~ 0 + x + z", {}),
    ("y ~ x + offset(o)", {}),
    ("y ~ twice + x * z", {}),
]
LOGISTIC = [
    ("event ~ x * z + g", {"weights": "w"}),
    ("event ~ x + offset(o)", {"cluster": "site"}),
    ("event ~ x + g", {"firth": True}),
    ("cbind(s, f) ~ x + z", {}),
]
MODELS = [(f, "gaussian", k) for f, k in LINEAR] + [(f, "binomial", k) for f, k in LOGISTIC]


def in_units(model, method):
    return model if method is None else model.standardize(method, interval="classical")


def estimates(model):
    kept = model._subject.fit.basis.kept
    return model._subject.scaled.basis.values[kept]


def resamples(model, wild=False):
    held = cases.Cases.of(model._subject.scaled, bool(model._subject.fit.clusters))
    return next(cases.drawn(held, 3, seed=1, wild=wild))


@pytest.mark.parametrize("method", [None, "variables", "columns", "two_sd", "median_mad", "last"])
@pytest.mark.parametrize(("formula", "family", "options"), MODELS, ids=[m[0] for m in MODELS])
def test_a_resample_equals_a_fit_to_its_rows(formula, family, options, method):
    method = {"gaussian": "y", "binomial": "latent"}[family] if method == "last" else method
    model = in_units(sw.glm(formula, DATA, family, **options), method)
    batch, fit = resamples(model), model._subject.fit
    found = measures.estimates(model._subject.scaled, batch)[fit.basis.kept]
    shares = measures.shares(fit, batch)[0]
    for counts, values, share in zip(batch.by_row(slice(None)), found.T, shares, strict=True):
        rows = DATA[np.repeat(np.arange(len(DATA)), counts.astype(int))]
        refit = in_units(sw.glm(formula, rows, family, **options), method)
        assert_allclose(values, estimates(refit), atol=1e-5)
        own = refit.fit_statistics()["r_squared" if fit.squares else "mcfadden_r_squared"]
        assert [share] == pytest.approx(own, abs=1e-5)


@pytest.mark.parametrize("method", [None, "variables", "median_mad"])
@pytest.mark.parametrize(("formula", "options"), LINEAR, ids=[m[0] for m in LINEAR])
def test_a_wild_resample_equals_a_fit_to_flipped_residuals(formula, options, method):
    plain = sw.lm(formula, DATA, **options)
    model = in_units(plain, method)
    batch = resamples(model, wild=True)
    found = measures.estimates(model._subject.scaled, batch)[model._subject.fit.basis.kept]
    for signs, values in zip(batch.by_row(slice(None)), found.T, strict=True):
        rows = DATA.with_columns(y=plain.fitted() + signs * plain.residuals())
        assert_allclose(
            values, estimates(in_units(sw.lm(formula, rows, **options), method)), atol=1e-8
        )


def test_wild_errors_are_those_of_hc2():
    found = sw.lm("y ~ x + z", DATA, weights="w").bootstrap(method="wild", draws=20_000)
    expected = sw.lm("y ~ x + z", DATA, weights="w", se="HC2").coefficients()
    assert_allclose(found["std_error"], expected["std_error"], rtol=0.02)


def test_copying_rows_within_clusters_adds_no_precision():
    once = DATA.with_row_index("id")
    found = sw.lm("y ~ x", pl.concat([once] * 4), cluster="id").bootstrap()
    assert_allclose(found["std_error"], sw.lm("y ~ x", once).bootstrap()["std_error"], rtol=0.05)
    assert "90 clusters" in str(found)


def test_the_seed_decides_everything():
    model = sw.lm("y ~ x + g", DATA)
    first, again, other = (model.bootstrap(draws=300, seed=s).to_dicts() for s in (1, 1, 2))
    assert first == again != other


def test_resamples_that_lose_a_level_are_counted():
    data = DATA.with_columns(g=pl.Series(["rare"] * 2 + ["a", "b"] * 44))
    table = sw.lm("y ~ x + g", data).bootstrap(draws=4000)
    draws = dict(zip(table["term"], table["draws"], strict=True))
    lost = 4000 - draws["g[rare]"]
    assert lost / 4000 == pytest.approx((88 / 90) ** 90, abs=0.02)
    assert draws["x"] == draws["g[b]"] == 4000
    assert f"{lost} of the 4,000 resamples were degenerate" in table.explain()


def test_separated_resamples_are_counted():
    x = np.arange(20.0)
    data = {"x": x, "y": np.where(np.isin(x, [9, 10]), x == 9, x > 9).astype(int)}
    table = sw.glm("y ~ x", data).bootstrap(draws=1000)
    # Only resamples with both of the two rows that overlap have a maximum.
    assert table["draws"][1] / 1000 == pytest.approx(1 - 2 * 0.95**20 + 0.9**20, abs=0.05)
    assert "firth=True" in table.explain()
    assert sw.glm("y ~ x", data, firth=True).bootstrap(draws=200)["draws"] == [200, 200]


@pytest.mark.parametrize("method", ["case", "wild", "cluster"])
def test_a_share_of_large_data_stands_in_for_all(monkeypatch, method):
    monkeypatch.setattr(cases, "MOST_CELLS", 20_000)
    errors = {"cluster": "site"} if method == "cluster" else {"se": "HC0"}
    model = sw.lm("y ~ x + z", simulated(30_000), **errors)
    table, expected = model.bootstrap(draws=1500, method=method), model.coefficients()
    assert "To bound the memory" in " ".join(str(table).split())
    assert_allclose(table["std_error"], expected["std_error"], rtol=0.1)
    assert_allclose(table["conf_low"], expected["conf_low"], atol=0.4 * expected["std_error"][0])


@pytest.mark.parametrize("method", ["case", "wild"])
def test_a_share_is_not_misled_by_what_it_lacks(monkeypatch, method):
    monkeypatch.setattr(cases, "MOST_CELLS", 20_000)
    data = simulated(30_000)
    data = data.with_columns(
        data["g"].clone().scatter(range(30), "rare"), data["y"].clone().scatter(99, 1000.0)
    )
    model = sw.lm("y ~ x + g", data, se="HC0")
    table = model.bootstrap(draws=1500, method=method)
    assert_allclose(table["std_error"][:-1], model.coefficients()["std_error"][:-1], rtol=0.1)
    assert table["std_error"][-1] is None
    assert "no interval for g[rare]" in " ".join(str(table.explain()).split())
    assert "degenerate" not in table.explain()


def test_a_wild_bootstrap_cannot_see_the_error_of_a_lone_row():
    data = DATA.with_columns(DATA["g"].clone().scatter(0, "lone"))
    table = sw.lm("y ~ x + g", data).bootstrap(draws=200, method="wild")
    assert [row["term"] for row in table if row["conf_low"] is None] == ["g[lone]"]
    assert "leverage 1" in " ".join(str(table.explain()).split())


def test_both_routes_to_the_errors_of_median_betas_agree(monkeypatch):
    def errors():
        scaled = sw.lm("y ~ x + g", simulated(600)).standardize("median_mad")._subject.scaled
        return np.sqrt(median_mad_covariance(scaled).diagonal())

    by_refitting = errors()
    monkeypatch.setattr(median_mad, "_MOST_PRODUCTS", 0)
    assert_allclose(errors(), by_refitting, rtol=0.06)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"draws": 1}, "whole number"),
        ({"draws": 10**12}, "whole number"),
        ({"seed": -1}, "seed"),
        ({"method": "cluster"}, "cluster="),
        ({"method": "wild"}, "impossible outcomes"),
        ({"interval": "basic"}, "percentile"),
        ({"of": "beta"}, "Did you mean 'betas'"),
        ({"level": 95}, "between 0 and 1"),
    ],
)
def test_bad_requests(options, words):
    with pytest.raises(sw.SlopewiseError, match=words):
        sw.glm("event ~ x", DATA).bootstrap(**options)


def test_the_command(tmp_path):
    DATA.write_csv(path := tmp_path / "data.csv")
    options = [
        "--draws",
        "200",
        "--seed",
        "3",
        "--resample",
        "wild",
        "--of",
        "betas",
        "--format",
        "json",
    ]
    result = CliRunner().invoke(main, ["bootstrap", str(path), "y ~ x + z", *options])
    expected = sw.lm("y ~ x + z", DATA).bootstrap(draws=200, seed=3, method="wild", of="betas")
    assert_allclose([row["conf_low"] for row in json.loads(result.stdout)], expected["conf_low"])


def test_a_mean_has_no_betas():
    with pytest.raises(sw.SlopewiseError, match="no betas"):
        sw.lm("y ~ 1", DATA).bootstrap(of="betas")
