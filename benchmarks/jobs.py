"""The jobs that are timed: simulated data, and each tool's way of doing the same work.

Every contender returns the slope of `x0`, so that the answers can be compared.
"""

import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import slopewise as sw


@dataclass
class Job:
    title: str
    ours: object
    peers: dict
    """By name: a function, and the target for its time divided by ours, if there is one."""
    in_r: dict = field(default_factory=dict)
    """By name: R code that computes the same slope from the data frame `d`."""
    frame: pl.DataFrame | None = None
    in_process: bool = True
    """Whether the work is done in this process, where its memory can be seen."""
    agree: float | None = 1e-6
    """How closely the answers must agree, where there are answers."""
    r_target: float | None = None


def simulated(rows, width, seed=0):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=rows)
    columns = {f"x{j}": rng.normal(j, 1 + j % 3, rows) + 0.3 * shared for j in range(width)}
    signal = sum((columns[f"x{j}"] - j) * (-1) ** j / (2 + j) for j in range(width))
    return pl.DataFrame({"y": signal + rng.normal(size=rows), **columns})


def predictors(frame):
    return [name for name in frame.columns if name.startswith("x")]


def formula_of(frame):
    return "y ~ " + " + ".join(predictors(frame))


def slope(model):
    table = model.coefficients()
    return table["estimate"][table["term"].index("x0")]


def polars_ds_report(frame):
    import polars_ds

    return frame.select(polars_ds.lin_reg_report(*predictors(frame), target="y", add_bias=True))


def linear(rows, width, polars_ds_target, statsmodels_target):
    import statsmodels.api as sm

    frame = simulated(rows, width)
    formula, y = formula_of(frame), frame["y"].to_numpy()
    x = sm.add_constant(frame.select(predictors(frame)).to_numpy())

    def statsmodels():
        result = sm.OLS(y, x).fit()
        result.conf_int()
        return result.params[1]

    peers = {
        "polars-ds": (
            lambda: polars_ds_report(frame).to_series().struct["beta"][0],
            polars_ds_target,
        ),
        "statsmodels": (statsmodels, statsmodels_target),
    }
    in_r = {
        "R lm": f"coef(summary(lm({formula}, d)))['x0', 1]",
        "R fixest": f"fixest::coeftable(fixest::feols({formula}, d))['x0', 1]",
    }
    return Job(f"{rows:,} rows × {width}", lambda: slope(sw.lm(formula, frame)), peers, in_r, frame)


def tall(folder):
    return linear(2_000_000, 20, 2.5, 25)


def wide(folder):
    return linear(200_000, 200, 2.5, None)


def small(folder):
    import statsmodels.formula.api as smf

    frame = simulated(150, 3)
    table, formula = frame.to_pandas(), formula_of(frame)

    def statsmodels():
        result = smf.ols(formula, table).fit()
        result.conf_int(), result.pvalues
        return result.params["x0"]

    peers = {
        "statsmodels formula": (statsmodels, 4),
        "polars-ds": (lambda: polars_ds_report(frame).to_series().struct["beta"][0], None),
    }
    return Job("150 rows × 3", lambda: slope(sw.lm(formula, table)), peers)


def factor(folder):
    import pyfixest

    frame = simulated(1_000_000, 2)
    codes = np.random.default_rng(1).integers(0, 50, frame.height)
    frame = frame.with_columns(g=pl.Series([f"level {k:02}" for k in range(50)]).gather(codes))
    table, formula = frame.to_pandas(), "y ~ x0 * g + x1"
    peers = {"pyfixest": (lambda: pyfixest.feols(formula, table).tidy().loc["x0", "Estimate"], 15)}
    in_r = {"R fixest": f"fixest::coeftable(fixest::feols({formula}, d))['x0', 1]"}
    title = "1,000,000 rows, a 50-level text factor and its interaction"
    return Job(title, lambda: slope(sw.lm(formula, table)), peers, in_r, frame)


def groups(folder):
    import polars_ds

    frame = simulated(1_000_000, 5)
    frame = frame.with_columns(g=np.random.default_rng(1).integers(0, 10_000, frame.height))
    report = polars_ds.lin_reg_report(*predictors(frame), target="y", add_bias=True).alias("fit")

    def peer():
        fits = frame.group_by("g").agg(report)
        return fits.filter(g=0)["fit"][0].struct["beta"][0]

    def ours():
        return sw.lm_by(formula_of(frame), frame, "g").coefficients()["estimate"][1]

    return Job("10,000 groups in 1,000,000 rows × 5", ours, {"polars-ds": (peer, 3)})


def logistic_groups(folder):
    import statsmodels.api as sm

    frame, rng = simulated(200_000, 5), np.random.default_rng(1)
    event = (pl.col("y") + rng.logistic(size=frame.height) > 0.5).cast(float)
    formula, names = formula_of(frame), predictors(frame)
    frame = frame.with_columns(y=event, g=rng.integers(0, 200, frame.height))

    def peer():
        parts = frame.sort("g").partition_by("g")
        designs = ((p["y"].to_numpy(), sm.add_constant(p.select(names).to_numpy())) for p in parts)
        fits = [sm.Logit(y, x).fit(disp=0) for y, x in designs]
        for fit in fits:
            fit.conf_int()
        return fits[0].params[1]

    def ours():
        groups = sw.lm_by(formula, frame, "g", "binomial")
        return groups.coefficients(interval="wald")["estimate"][1]

    return Job("200 logistic groups in 200,000 rows × 5", ours, {"statsmodels": (peer, 1)})


def logistic(folder):
    from glum import GeneralizedLinearRegressor
    from sklearn.linear_model import LogisticRegression

    frame = simulated(1_000_000, 20)
    noise = np.random.default_rng(1).logistic(size=frame.height)
    frame = frame.with_columns(y=(pl.col("y") + noise > 0.5).cast(float))
    x, y = frame.select(predictors(frame)).to_numpy(order="c"), frame["y"].to_numpy()
    # Both keep their default tolerances, so they stop sooner than we do.
    glum = GeneralizedLinearRegressor(family="binomial", alpha=0)
    sklearn = LogisticRegression(C=np.inf, solver="newton-cholesky")
    peers = {
        "glum, no errors": (lambda: glum.fit(x, y).coef_[0], 2.5),
        "scikit-learn, no errors": (lambda: sklearn.fit(x, y).coef_[0, 0], 2.5),
    }
    return Job(
        "Logistic, 1,000,000 rows × 20",
        lambda: slope(sw.glm(formula_of(frame), frame)),
        peers,
        agree=1e-3,
    )


def with_eta():
    """500,000 rows of 10 predictors, also as a matrix, a linear predictor, and a generator."""
    # The peers' quasi-Newton methods are at their best on z-scores.
    frame = simulated(500_000, 10).select((pl.all() - pl.all().mean()) / pl.all().std())
    x = frame.select(predictors(frame)).to_numpy(order="c")
    return frame, x, x @ [(-1) ** j / (3 + j) for j in range(10)], np.random.default_rng(1)


def poisson(folder):
    from sklearn.linear_model import PoissonRegressor

    frame, x, eta, rng = with_eta()
    y = rng.poisson(np.exp(0.5 + eta)).astype(float)
    frame = frame.with_columns(y=y)
    by_columns = np.asfortranarray(x)
    sklearn = PoissonRegressor(alpha=0, solver="newton-cholesky")
    return Job(
        "Poisson, 500,000 rows × 10",
        lambda: slope(sw.glm(formula_of(frame), frame, "poisson")),
        {
            "scikit-learn, no errors": (lambda: sklearn.fit(x, y).coef_[0], 2),
            "the same, by columns": (lambda: sklearn.fit(by_columns, y).coef_[0], 2),
        },
        agree=1e-3,
    )


def negative_binomial(folder):
    from statsmodels.discrete.discrete_model import NegativeBinomial

    frame, x, eta, rng = with_eta()
    y = rng.poisson(np.exp(0.5 + eta) * rng.gamma(2, 0.5, len(eta))).astype(float)
    frame, x = frame.with_columns(y=y), np.column_stack([x, np.ones(len(y))])

    def statsmodels(method):
        return NegativeBinomial(y, x).fit(method=method, disp=0, maxiter=200).params[0]

    return Job(
        "Negative binomial, 500,000 rows × 10",
        lambda: slope(sw.glm(formula_of(frame), frame, "negative_binomial")),
        {f"statsmodels, {m}": (partial(statsmodels, m), 4) for m in ("bfgs", "newton")},
        agree=1e-3,
    )


def ordinal(folder):
    frame, _, eta, rng = with_eta()
    y = np.digitize(3 * eta + rng.logistic(size=len(eta)), [-2, -0.6, 0.6, 2])
    frame = frame.with_columns(y=y)
    clm = f"ordinal::clm({formula_of(frame).replace('y', 'factor(y)')}, data = d)"
    return Job(
        "Ordinal, five levels, 500,000 rows × 10",
        lambda: slope(sw.glm(formula_of(frame), frame, "ordinal")),
        {},
        {"R clm": f"coef({clm})[['x0']]"},
        frame,
        r_target=10,
    )


def multinomial(folder):
    from sklearn.linear_model import LogisticRegression

    frame, x, eta, rng = with_eta()
    y = (np.outer([0, 2, -1, 1], eta) + rng.gumbel(size=(4, len(eta)))).argmax(axis=0)
    frame = frame.with_columns(y=y)

    def sklearn(solver):
        first, second = LogisticRegression(C=np.inf, solver=solver).fit(x, y).coef_[:2, 0]
        return second - first

    return Job(
        "Multinomial, four levels, 500,000 rows × 10",
        lambda: slope(sw.glm(formula_of(frame), frame, "multinomial")),
        {
            "scikit-learn, no errors": (lambda: sklearn("lbfgs"), 2),
            "the same, by Newton's method": (lambda: sklearn("newton-cholesky"), 2),
        },
        agree=1e-2,
    )


def bootstrap(folder):
    frame = simulated(1000, 5)
    model, y = sw.lm(formula_of(frame), frame), frame["y"].to_numpy()
    x = np.column_stack([np.ones(1000), frame.select(predictors(frame)).to_numpy()])

    def loop():
        picks = (rng.integers(0, 1000, 1000) for rng in [np.random.default_rng(0)] * 5000)
        np.std([np.linalg.lstsq(x[rows], y[rows])[0] for rows in picks], axis=0)
        return np.linalg.lstsq(x, y)[0][1]

    def ours():
        return model.bootstrap(draws=5000, seed=0)["estimate"][1]

    in_r = {"R car::Boot": f"car::Boot(lm({formula_of(frame)}, d), R = 5000)$t0[['x0']]"}
    return Job(
        "Bootstrap, 5,000 draws of 1,000 rows × 5",
        ours,
        {"NumPy lstsq loop": (loop, 8)},
        in_r,
        frame,
    )


def mediation(folder):
    from pyprocessmacro import Process

    table = simulated(500, 3).to_pandas()
    formulas = ["x1 ~ x0", "x2 ~ x0", "y ~ x0 + x1 + x2"]

    def peer():
        roles = {"x": "x0", "m": ["x1", "x2"], "y": "y"}
        found = Process(table, model=4, boot=5000, percent=True, suppr_init=True, **roles)
        return found.indirect_model.coeff_summary()["Effect"].iloc[0]

    def ours():
        return sw.mediate(formulas, table, x="x0", draws=5000).effects()["estimate"][0]

    return Job("Two mediators, 5,000 draws of 500 rows", ours, {"pyprocessmacro": (peer, 4)})


def importance(folder):
    import pingouin

    frame = simulated(500, 15)
    table = frame.to_pandas()

    def peer():
        fit = pingouin.linear_regression(table[predictors(frame)], table["y"], relimp=True)
        return fit["relimp"][1]

    def ours():
        return sw.lm(formula_of(frame), table).importance()["r_squared_share"][0]

    return Job("Relative importance of 15 terms", ours, {"pingouin": (peer, 10)})


def command(*arguments):
    program = shutil.which("slopewise", path=Path(sys.executable).parent)
    return subprocess.run([program, *map(str, arguments)], check=True, capture_output=True).stdout


def cold(folder):
    frame, path = simulated(150, 3), folder / "small.csv"
    frame.write_csv(path)
    script = (
        "import sys, pandas, statsmodels.formula.api as smf\n"
        f"print(smf.ols({formula_of(frame)!r}, pandas.read_csv(sys.argv[1])).fit().summary())"
    )

    def peer():
        subprocess.run([sys.executable, "-c", script, path], check=True, capture_output=True)

    title, peers = "A cold `slopewise fit`, 150 rows", {"statsmodels script": (peer, 2)}
    return Job(
        title, lambda: command("fit", path, formula_of(frame)), peers, in_process=False, agree=None
    )


def csv(folder):
    frame, path = simulated(1_000_000, 20), folder / "clean.csv"
    frame.write_csv(path, float_precision=6)
    peers = {"polars.read_csv alone": (lambda: pl.read_csv(path), 1 / 1.5)}
    return Job(
        "Fit from a CSV of 1,000,000 rows × 20",
        lambda: slope(sw.lm(formula_of(frame), path)),
        peers,
        agree=None,
    )


def against_our_fit(title, work, most, rows=2_000_000):
    """A job whose yardstick is our own clean fit of the same size."""

    def make(folder):
        frame = simulated(rows, 20)
        formula = formula_of(frame)
        peers = {"our clean fit": (lambda: slope(sw.lm(formula, frame)), 1 / most)}
        return Job(f"{title}, {rows:,} rows × 20", work(formula, frame), peers, agree=None)

    return make


def with_missing(of_cells, nulls):
    """5% of all cells are missing, or else 5% of the rows each lack one value in some column."""

    def make(formula, frame):
        rng, (rows, width) = np.random.default_rng(1), frame.shape
        lacking = np.where(rng.random(rows) < 0.05, rng.integers(0, width, rows), -1)
        holes = (rng.random(rows) < 0.05 if of_cells else lacking == j for j in range(width))
        columns = {c.name: np.where(hole, np.nan, c) for c, hole in zip(frame, holes, strict=True)}
        holed = pl.DataFrame(columns, nan_to_null=nulls)
        return lambda: slope(sw.lm(formula, holed))

    return make


def with_weights(formula, frame):
    weighted = frame.with_columns(w=np.random.default_rng(1).uniform(0.5, 2, frame.height))
    return lambda: slope(sw.lm(formula, weighted, weights="w"))


def from_pandas(formula, frame):
    table = frame.to_pandas()
    return lambda: slope(sw.lm(formula, table))


def asking(method):
    """Only the question is timed. A model remembers its answers, so each run gets a fresh view."""

    def make(formula, frame):
        model = sw.lm(formula, frame)
        return lambda: getattr(model.unstandardize(), method)()

    return make


def prepared(folder):
    frame, rng = simulated(2_000_000, 2), np.random.default_rng(1)
    items = [f"a{i}" for i in range(1, 6)]
    answers = (pl.Series(item, rng.integers(1, 6, frame.height)) for item in items)
    frame = frame.with_columns(
        *(own.scatter(np.flatnonzero(rng.random(frame.height) < 0.02), None) for own in answers),
        age=rng.integers(15, 70, frame.height),
    )
    formula = "y ~ x0 + x1 + trait"

    def ours():
        adults = sw.read(frame).filter("age >= 18")
        return slope(sw.lm(formula, adults.score("trait", items, reverse="a2", limits=(1, 5))))

    def in_polars():
        keyed = [6 - pl.col(item) if item == "a2" else pl.col(item) for item in items]
        enough = pl.sum_horizontal(pl.col(items).is_not_null()) >= 4
        trait = pl.when(enough).then(pl.mean_horizontal(keyed))
        rows = frame.lazy().filter(pl.col("age") >= 18).select("y", "x0", "x1", trait=trait)
        return slope(sw.lm(formula, rows.collect()))

    peers = {"the steps in Polars, then our fit": (in_polars, 1)}
    return Job("Filter and score five items, 2,000,000 rows", ours, peers)


def report(rows):
    def make(folder):
        frame, path = simulated(rows, 5), folder / f"report{rows}.csv"
        frame.write_csv(path, float_precision=4)
        arguments = ["fit", path, formula_of(frame)]
        peers = {"a cold `slopewise fit`": (lambda: command(*arguments), 1 / 10)}
        title = f"A cold HTML report, {rows:,} rows"
        return Job(
            title,
            lambda: command(*arguments, "-o", folder / "report.html"),
            peers,
            in_process=False,
            agree=None,
        )

    return make


def power(folder):
    from statsmodels.stats.power import FTestPowerF2

    def statsmodels():
        return np.ceil(FTestPowerF2().solve_power(0.15, df_num=3, alpha=0.05, power=0.8)) + 4

    def ours():
        return sw.power(f_squared=0.15, predictors=3, power=0.8)["n"][0]

    return Job("A sample size", ours, {"statsmodels": (statsmodels, 2)})


JOBS = {
    **{job.__name__: job for job in (tall, wide, small, factor, groups, logistic, poisson)},
    **{job.__name__: job for job in (negative_binomial, ordinal, multinomial)},
    **{job.__name__: job for job in (bootstrap, mediation, importance, cold, csv, logistic_groups)},
    **{job.__name__: job for job in (power, prepared)},
    "null-cells": against_our_fit("5% of cells null", with_missing(True, nulls=True), 1.5),
    "nan-rows": against_our_fit("5% of rows with a NaN", with_missing(False, nulls=False), 1.5),
    "null-rows": against_our_fit("5% of rows with a null", with_missing(False, nulls=True), 1.5),
    "weights": against_our_fit("Weights", with_weights, 1.5),
    "pandas": against_our_fit("pandas input", from_pandas, 1.5),
    "betas": against_our_fit("`betas()`", asking("betas"), 4),
    "explain": against_our_fit("`explain()`", asking("explain"), 4),
    "influence": against_our_fit("`observations()`", asking("observations"), 5, 1_000_000),
    "report-small": report(200),
    "report-large": report(1_000_000),
}
