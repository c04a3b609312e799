"""What must not change a fit. Each law holds for every kind of model."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import reduce
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st

import slopewise as sw
from slopewise.core.moments import Moments, Products
from slopewise.formula.coding import CODINGS
from slopewise.models.kinds import HOMES
from slopewise.models.passes import sample

ROWS = 240
TERMS = ["x", "z", "log(p)", "g", "h", "x*z", "x*g", "z*h*x", "g*h", "x + I(x^2)", "h/z", "site"]
ESTIMATES = ["estimate", "std_error", "p_value"]
BETAS = ["beta", "beta_se", "conf_low", "conf_high", "p_value", "r", "partial_r", "vif"]
FIT = ["n", "df_residual", "log_likelihood", "statistic"]
# Each family's outcome, from the linear predictor and a random generator.
DRAWS = {
    "gaussian": lambda eta, random: 10 + (eta + random.logistic(size=len(eta))),
    "binomial": lambda eta, random: (eta + random.logistic(size=len(eta)) > 0) * 1.0,
    "poisson": lambda eta, random: random.poisson(np.exp(1 + eta / 2)) * 1.0,
    "negative_binomial": lambda eta, random: random.poisson(
        np.exp(1 + eta / 2) * random.gamma(3, 1 / 3, len(eta))
    ),
    "ordinal": lambda eta, random: np.digitize(eta + random.logistic(size=len(eta)), [-1, 0, 1.2]),
    "multinomial": lambda eta, random: (
        np.outer([0, 0.5, -0.3], eta) + random.gumbel(size=(3, len(eta)))
    ).argmax(axis=0),
}
families = pytest.mark.parametrize("family", DRAWS)


def test_every_kind_of_model_is_under_these_laws():
    assert set(DRAWS) == set(HOMES)


def simulated(seed, family, n=ROWS):
    random = np.random.default_rng(seed)
    x, z, logged = random.normal([[4], [-1], [2]], [[1.5], [1], [0.5]], (3, n))
    g, h, site = (random.permutation(n) % size for size in (3, 2, 9))
    signal = 0.3 * (x - 4) + 0.15 * (x - 4) * z + 0.4 * (g == 2) + 0.4 * (logged - 2)
    return pl.DataFrame(
        {
            "y": DRAWS[family](signal, random),
            "x": x,
            "z": z + x / 3,
            "p": np.exp(logged),
            "g": np.array(["a", "b", "c"])[g],
            "h": np.array(["no", "yes"])[h],
            "site": np.array(list("ABCDEFGHI"))[site],
            "w": random.integers(1, 4, n),
            "school": random.permutation(n) % 40,
        }
    )


@dataclass(frozen=True)
class Study:
    family: str
    terms: list[str]
    seed: int
    options: dict = field(default_factory=dict)

    @property
    def data(self):
        return simulated(self.seed, self.family)

    def fit(self, data=None, outcome="y", **options):
        formula, data = f"{outcome} ~ {' + '.join(self.terms)}", self.data if data is None else data
        options = self.options | options
        if "weights" in options and self.family != "gaussian":
            options.setdefault("weight_type", "frequency")
        return sw.glm(formula, data, self.family, **options)


def law(*strategies, options=({}, {"weights": "w"}, {"se": "HC3"}, {"cluster": "school"})):
    """Run a test on every family, for any terms, data and options, and any further values."""

    def decorate(test):
        @families
        @settings(
            max_examples=12,
            derandomize=True,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=[HealthCheck.too_slow],
        )
        @given(
            terms=st.lists(st.sampled_from(TERMS), min_size=1, max_size=4, unique=True),
            seed=st.integers(0, 1000),
            chosen=st.sampled_from(options),
            more=st.tuples(*strategies),
        )
        def run(family, terms, seed, chosen, more):
            study = Study(family, terms, seed, chosen)
            if family == "multinomial":  # An empty cell of the outcome by a factor leaves no fit.
                data = study.data
                assume((data.n_unique(["y", "site"]), data.n_unique(["y", "g", "h"])) == (27, 18))
            test(study, *more)

        return run

    return decorate


def numbers(table, columns):
    return np.array([table[column] for column in columns], float)


def same(first, second, columns):
    expected = numbers(second, columns)
    assert np.isfinite(expected[0]).all()
    np.testing.assert_allclose(numbers(first, columns), expected, rtol=1e-6, atol=1e-8)


def same_model(first, second):
    assert first.coefficients()["term"] == second.coefficients()["term"]
    same(wald(first), wald(second), ESTIMATES)
    same(first.fit_statistics(), second.fit_statistics(), FIT)
    same(first.betas(), second.betas(), BETAS)


def wald(model):
    profiled = "deviance" in model.fit_statistics()
    return model.coefficients(interval="wald" if profiled else None)


def same_predictions(first, second, data):
    same(first.predict(data), second.predict(data), ["estimate", "conf_low", "conf_high"])


SCALES, SHIFTS = st.sampled_from([1e-6, 0.3, 1, 2.54, 1e7]), st.sampled_from([0, -40, 2000])


@law(SCALES, SCALES, SHIFTS)
def test_betas_do_not_depend_on_units(study, times, other, shift):
    changes = {"x": (pl.col("x") + shift) * times, "z": pl.col("z") * other - shift * other}
    changes["p"] = pl.col("p") * times
    if study.family == "gaussian":
        changes["y"] = (pl.col("y") + shift) * other
    same(study.fit(study.data.with_columns(**changes)).betas(), study.fit().betas(), BETAS)


@law(st.sampled_from(["log2(p)", "log10(p)", "log(p, 7)", "log(p / 1000)", "scale(log(p))"]))
def test_betas_do_not_depend_on_the_base_of_a_logarithm(study, spelling):
    rest = [term for term in study.terms if term != "log(p)"]
    first, second = (replace(study, terms=[f"{log}*h", *rest]) for log in ("log(p)", spelling))
    same(first.fit().betas(), second.fit().betas(), BETAS)


@law(st.sampled_from([None, "g", "x"]))
def test_row_order_does_not_matter(study, by):
    same_model(study.fit(study.data.sort(by) if by else study.data.reverse()), study.fit())


@law()
def test_term_order_does_not_matter(study):
    study = replace(study, terms=[*(term for term in study.terms if "/" not in term), "p"])
    first, second = study.fit(), replace(study, terms=study.terms[::-1]).fit()
    tables = (
        model.betas().to_polars().sort(pl.col("term").str.split(":").list.sort().list.join(":"))
        for model in (first, second)
    )
    same(*tables, BETAS)
    same_predictions(first, second, study.data)


@law(st.sampled_from([7, 80, ROWS - 1]))
def test_slab_boundaries_do_not_matter(study, size):
    # Sorted rows leave most levels out of most slabs.
    data, whole = study.data.sort("site", "g"), study.fit()
    expected = wald(whole), whole.betas()
    with patch.object(sample, "SLAB_ROWS", size):
        model = study.fit(data)
        same(wald(model), expected[0], ESTIMATES)
        same(model.betas(), expected[1], BETAS)


@families
def test_the_kind_of_input_does_not_matter(family, tmp_path):
    study = Study(family, ["x*g", "log(p)", "site"], 1, {"weights": "w", "cluster": "school"})
    holes = {"x": pl.col("p") < 12, "g": pl.col("z") < 2}
    data = study.data.with_columns(pl.when(keep).then(name) for name, keep in holes.items())
    data.write_csv(tmp_path / "all.csv")
    data.write_parquet(tmp_path / "all.parquet", row_group_size=50)
    (tmp_path / "parts").mkdir()
    for number, part in enumerate(data.sort("site", descending=True).iter_slices(70)):
        part.write_csv(tmp_path / "parts" / f"{number}.csv")
    lists = data.to_dict(as_series=False)
    frame = pd.DataFrame(lists)
    for given_data in (
        *(data, data.lazy(), lists, pa.table(lists), frame, frame.convert_dtypes()),
        pl.concat([data[:9], data[9:]], rechunk=False).cast({"g": pl.Categorical}),
        *(tmp_path / name for name in ("all.csv", "all.parquet", "parts")),
    ):
        same_model(study.fit(given_data), study.fit(data.drop_nulls()))


@law(st.sampled_from(CODINGS), st.sampled_from("abc"))
def test_recoding_does_not_change_the_fit(study, coding, reference):
    study = replace(study, terms=[*study.terms, "g"])
    recoded = study.fit(coding={"g": coding}, reference={"g": reference})
    same(recoded.fit_statistics(), study.fit().fit_statistics(), FIT)
    same_predictions(recoded, study.fit(), study.data)


@law(options=[{}])
def test_whole_weights_give_the_estimates_of_repeated_rows(study):
    repeated = study.data[np.repeat(np.arange(ROWS), study.data["w"])]
    columns = ["estimate"] if study.family == "gaussian" else ESTIMATES
    same(wald(study.fit(weights="w")), wald(study.fit(repeated)), columns)


@law(st.sampled_from([0, None]))
def test_rows_of_no_weight_count_for_nothing(study, weight):
    study = replace(study, terms=[*study.terms, "poly(p, 2)"])
    idle = study.data[:9].with_columns(
        x=pl.lit(1e6), p=pl.lit(1e3), g=pl.lit("other"), school=99, w=pl.lit(weight)
    )
    padded = pl.concat([idle, study.data], how="vertical_relaxed")
    same_model(study.fit(padded, weights="w"), study.fit(weights="w"))


@pytest.mark.parametrize("terms", [["g*h"], ["x*g", "h"], ["site", "x"]], ids=" + ".join)
def test_counts_equal_the_rows_that_they_count(terms):
    study = Study("binomial", terms, 2)
    rows = study.data.with_columns(pl.col("x").round())
    counts = rows.group_by("x", "g", "h", "site").agg(s=pl.sum("y"), f=(1 - pl.col("y")).sum())
    counted, expanded = study.fit(counts, "cbind(s, f)"), study.fit(rows)
    same(counted.coefficients(), expanded.coefficients(), [*ESTIMATES, "conf_low", "conf_high"])
    same(counted.betas(), expanded.betas(), ["beta", "p_value"])


@law(st.sampled_from(["variables", "columns", "two_sd", "x", "median_mad", "outcome"]))
def test_standardising_never_changes_the_fit(study, method):
    if method == "outcome":
        method = {"gaussian": "y", "binomial": "latent", "ordinal": "latent"}.get(study.family, "x")
    model = study.fit()
    standard = model.standardize(method)
    same_predictions(standard, model, study.data)
    same(wald(standard.unstandardize()), wald(model), ESTIMATES)
    same(standard.fit_statistics(), model.fit_statistics(), ["n", "statistic", "p_value"])
    twice = standard.standardize(interval="classical")
    same(wald(twice), wald(model.standardize(interval="classical")), ESTIMATES)


@law(options=[{}, {"se": "HC3"}, {"cluster": "school"}])
def test_standardising_equals_fitting_z_scores(study):
    linear = study.family == "gaussian"
    data = study.data.with_columns(pl.col("p").log())
    columns = pl.col("x", "z", "p", *["y"] * linear)
    data = data.with_columns((columns - columns.mean()) / columns.std())
    refit = replace(study, terms=[term.replace("log(p)", "p") for term in study.terms]).fit(data)
    standard = study.fit().standardize(interval="classical")
    same(wald(standard), wald(refit), ESTIMATES)
    assert standard.fitted() == pytest.approx(refit.fitted(), abs=1e-7)
    if linear:
        z_scores = study.fit().predict(study.data, scale="standardized")
        same(z_scores, refit.predict(data), ["estimate", "conf_low", "conf_high"])


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(st.sets(st.integers(1, 59), max_size=8), st.booleans(), SHIFTS)
def test_merged_summaries_equal_one_summary(cuts, weighted, shift):
    assume(cuts)
    random = np.random.default_rng(len(cuts))
    values, weights = shift + random.normal(size=(4, 60)), random.uniform(0.1, 5, 60) ** weighted
    parts = np.split(np.arange(60), sorted(cuts))
    moments = [Moments.of(values[:, part], weights[part]) for part in parts]
    products = [Products(m.count, m.weight, m.means, m.root.T @ m.root) for m in moments]
    expected = np.cov(values, aweights=weights, ddof=0) * weights.sum()
    for merged in reduce(Moments.merge, moments), reduce(Products.merge, products[::-1]).moments():
        assert merged.count == 60
        assert merged.means == pytest.approx(np.average(values, axis=1, weights=weights))
        assert merged.root.T @ merged.root == pytest.approx(expected)


@families
def test_threads_may_share_data_and_models(family):
    data = simulated(0, family, n=20_000)
    studies = [Study(family, [term, "z"], 0, {"cluster": "school"}) for term in TERMS[5:]]
    shared = studies[0].fit(data)

    def work(study):
        return study.fit(data).betas(), shared.betas()

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, studies))
    for study, (own, common) in zip(studies, results, strict=True):
        same(own, study.fit(data).betas(), BETAS)
        same(common, results[0][0], BETAS)


@pytest.mark.parametrize(
    ("family", "method", "options"),
    [
        ("gaussian", "variables", {}),
        ("gaussian", "columns", {}),
        ("gaussian", "two_sd", {"weights": "w"}),
        ("gaussian", "x", {"coding": {"g": "sum"}}),
        ("gaussian", "y", {"cluster": "school"}),
        ("gaussian", "variables", {"weights": "w", "cluster": "school"}),
        ("binomial", "variables", {}),
        ("binomial", "latent", {"cluster": "school"}),
        ("poisson", "variables", {}),
        ("poisson", "two_sd", {"cluster": "school"}),
        ("negative_binomial", "variables", {"cluster": "school"}),
        ("ordinal", "latent", {}),
        ("ordinal", "variables", {"cluster": "school"}),
        ("multinomial", "variables", {}),
    ],
)
def test_robust_errors_of_betas_are_close_to_the_jackknife(family, method, options):
    # The two agree only to first order. CR1 ignores leverage, so it needs more rows to do so.
    n, count = (3000, 150) if "cluster" in options else (400, 400)
    # Like R's, a negative binomial's sandwich has the expected information, so needs a true mean.
    terms = ["x*z", "x*g", *["I(x^2)"] * (family == "negative_binomial")]
    study, units = Study(family, terms, 0, options), np.arange(n) % count
    data = simulated(4, family, n).with_columns(school=units)
    if family == "gaussian":
        # With a strong signal, the uncertainty of the means and SDs is much of the whole.
        data = data.with_columns(y=pl.col("y") + pl.col("x") * pl.col("z"))
    plain = {key: value for key, value in options.items() if key != "cluster"}
    refits = (replace(study, options=plain).fit(data.filter(units != u)) for u in range(count))
    tables = (wald(m.standardize(method, interval="classical")) for m in refits)
    left_out = [[r["estimate"] for r in table if r["term"] != "(Intercept)"] for table in tables]
    jackknife = np.sqrt((count - 1) * np.var(left_out, axis=0))
    errors = study.fit(data).standardize(method).betas()["beta_se"]
    assert errors == pytest.approx(jackknife, rel=0.05)
