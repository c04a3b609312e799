"""Linear fits, from frames as they come."""

import numpy as np
import polars as pl

import slopewise as sw
from jobs.common import Race, formula_of, job, predictors, simulated, slope

LARGE = (2_000_000, 20), (4_000_000, 6), (500_000, 50)


def polars_ds_report(frame):
    import polars_ds

    return polars_ds.lin_reg_report(*predictors(frame), target="y", add_bias=True)


def polars_ds_slope(frame):
    return frame.select(polars_ds_report(frame)).to_series().struct["beta"][0]


def linear(rows, width, target):
    import statsmodels.api as sm

    frame = simulated(rows, width)
    formula, y = formula_of(frame), frame["y"].to_numpy()
    x = frame.select(pl.lit(1.0), *predictors(frame)).to_numpy()

    def statsmodels():
        result = sm.OLS(y, x).fit()
        result.conf_int()
        return result.params[1]

    peers = {
        "polars-ds": (lambda: polars_ds_slope(frame), target),
        "statsmodels": (statsmodels, None),
        "R lm": (f"coef(summary(lm({formula}, d)))['x0', 1]", None),
    }
    return Race(lambda: slope(sw.lm(formula, frame)), peers, frame)


@job("Tall: {} × {}", (2_600_000, 17), (1_000_000, 10), (5_000_000, 4), (700_000, 40))
def tall(rows, width):
    return linear(rows, width, 3)


@job("Wide: {} × {}", (160_000, 230), (300_000, 100), (50_000, 500))
def wide(rows, width):
    return linear(rows, width, 2.5)


@job("Small: {} × {}", (150, 3), (150, 10), (1_000, 5))
def small(rows, width):
    import statsmodels.formula.api as smf

    frame = simulated(rows, width)
    table, formula = frame.to_pandas(), formula_of(frame)

    def statsmodels():
        result = smf.ols(formula, table).fit()
        result.conf_int(), result.pvalues
        return result.params["x0"]

    peers = {
        "polars-ds": (lambda: polars_ds_slope(frame), 1 / 1.5),
        "statsmodels formula": (statsmodels, 4),
    }
    return Race(lambda: slope(sw.lm(formula, frame)), peers)


@job(
    "Text factor and its interaction: {} rows, {} levels",
    (1_000_000, 50),
    (2_000_000, 10),
    (200_000, 100),
)
def factor(rows, levels):
    import pyfixest

    frame, codes = simulated(rows, 2), np.random.default_rng(1).integers(0, levels, rows)
    frame = frame.with_columns(g=pl.Series([f"level {k:03}" for k in range(levels)]).gather(codes))
    table, formula = frame.to_pandas(), "y ~ x0 * g + x1"
    peers = {"pyfixest": (lambda: pyfixest.feols(formula, table).tidy().loc["x0", "Estimate"], 15)}
    return Race(lambda: slope(sw.lm(formula, table)), peers)


@job(
    "`lm_by`: {} × {} in {} groups",
    (1_000_000, 5, 10_000),
    (2_000_000, 3, 100),
    (200_000, 10, 2_000),
)
def groups(rows, width, count):
    frame = simulated(rows, width).with_columns(g=np.random.default_rng(1).integers(0, count, rows))

    def peer():
        fits = frame.group_by("g").agg(fit=polars_ds_report(frame))
        return fits.filter(g=0)["fit"][0].struct["beta"][0]

    def ours():
        return sw.lm_by(formula_of(frame), frame, "g").coefficients()["estimate"][1]

    return Race(ours, {"polars-ds": (peer, 3)})


@job("From a CSV: {} × {}", (900_000, 15), (3_000_000, 4), (200_000, 60))
def csv(rows, width):
    frame = simulated(rows, width)
    frame.write_csv("clean.csv", float_precision=6)
    peers = {"`polars.read_csv` alone": (lambda: pl.read_csv("clean.csv"), 1 / 1.33)}
    return Race(lambda: slope(sw.lm(formula_of(frame), "clean.csv")), peers, agree=None)


@job("Filter, then score: {} rows, {} items", (2_000_000, 5), (4_000_000, 3), (500_000, 20))
def prepared(rows, count):
    frame, rng = simulated(rows, 2), np.random.default_rng(1)
    items = [f"a{i}" for i in range(1, count + 1)]
    answers = (pl.Series(item, rng.integers(1, 6, rows)) for item in items)
    frame = frame.with_columns(
        *(own.scatter(np.flatnonzero(rng.random(rows) < 0.02), None) for own in answers),
        age=rng.integers(15, 70, rows),
    )
    formula = "y ~ x0 + x1 + trait"

    def ours():
        adults = sw.read(frame).filter("age >= 18")
        return slope(sw.lm(formula, adults.score("trait", items, reverse="a2", limits=(1, 5))))

    def in_polars():
        keyed = [6 - pl.col(item) if item == "a2" else pl.col(item) for item in items]
        enough = pl.sum_horizontal(pl.col(items).is_not_null()) >= 0.8 * count
        trait = pl.when(enough).then(pl.mean_horizontal(keyed))
        rows = frame.lazy().filter(pl.col("age") >= 18).select("y", "x0", "x1", trait=trait)
        return slope(sw.lm(formula, rows.collect()))

    return Race(ours, {"Polars, then our fit": (in_polars, 1)})


def beside_our_fit(frame, work, most):
    """A race whose yardstick is our own clean fit of the same size."""
    peers = {"our clean fit": (lambda: slope(sw.lm(formula_of(frame), frame)), 1 / most)}
    return Race(work, peers, agree=None)


def holed(frame, holes, nulls):
    columns = {c.name: np.where(hole, np.nan, c) for c, hole in zip(frame, holes, strict=True)}
    return fit_of(frame, pl.DataFrame(columns, nan_to_null=nulls))


def fit_of(frame, data, **options):
    return beside_our_fit(frame, lambda: slope(sw.lm(formula_of(frame), data, **options)), 1.5)


@job("5% of cells null: {} × {}", *LARGE)
def null_cells(rows, width):
    holes = np.random.default_rng(1).random((width + 1, rows)) < 0.05
    return holed(simulated(rows, width), holes, nulls=True)


@job("A NaN in 5% of rows: {} × {}", *LARGE)
def nan_rows(rows, width):
    lacking = np.random.default_rng(1).integers(0, 20 * (width + 1), rows)
    return holed(simulated(rows, width), (lacking == j for j in range(width + 1)), nulls=False)


@job("Weights: {} × {}", *LARGE)
def weights(rows, width):
    frame = simulated(rows, width)
    weighted = frame.with_columns(w=np.random.default_rng(1).uniform(0.5, 2, rows))
    return fit_of(frame, weighted, weights="w")


@job("From pandas: {} × {}", *LARGE)
def pandas(rows, width):
    frame = simulated(rows, width)
    return fit_of(frame, frame.to_pandas())
