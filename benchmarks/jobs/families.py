"""Models of events, counts and categories."""

from functools import partial

import numpy as np
import polars as pl

import slopewise as sw
from jobs.common import Race, formula_of, job, predictors, simulated, slope, with_events

SHAPES = (500_000, 10), (1_000_000, 4), (150_000, 30)


def with_eta(rows, width):
    """Predictors, also as a matrix, a linear predictor, and a generator."""
    # The peers' quasi-Newton methods are at their best on z-scores.
    frame = simulated(rows, width).select((pl.all() - pl.all().mean()) / pl.all().std())
    x = frame.select(predictors(frame)).to_numpy(order="c")
    return frame, x, x @ [(-1) ** j / (3 + j) for j in range(width)], np.random.default_rng(1)


def fit(frame, family):
    return lambda: slope(sw.glm(formula_of(frame), frame, family))


def scikit_learn(estimator, x, y, slope_of, target):
    """Its two solvers, by rows and by columns. They give no errors, and stop sooner than we do."""

    def solved(solver, matrix):
        return slope_of(estimator(solver=solver).fit(matrix, y).coef_)

    solvers = {"scikit-learn, Newton": "newton-cholesky", "scikit-learn, L-BFGS": "lbfgs"}
    matrices = x, np.asfortranarray(x)
    return {
        name: ([partial(solved, solver, matrix) for matrix in matrices], target)
        for name, solver in solvers.items()
    }


@job("Logistic: {} × {}", (1_000_000, 20), (2_000_000, 5), (200_000, 80))
def logistic(rows, width):
    from glum import GeneralizedLinearRegressor
    from sklearn.linear_model import LogisticRegression

    frame, x, eta, rng = with_eta(rows, width)
    y = (2 * eta + rng.logistic(size=rows) > 0.5).astype(float)
    glum = GeneralizedLinearRegressor(family="binomial", alpha=0)
    sklearn = scikit_learn(partial(LogisticRegression, C=np.inf), x, y, lambda b: b[0, 0], 2.5)
    peers = {**sklearn, "glum": (lambda: glum.fit(x, y).coef_[0], 2.5)}
    return Race(fit(frame.with_columns(y=y), "binomial"), peers, agree=1e-2)


@job(
    "Logistic `lm_by`: {} × {} in {} groups", (200_000, 5, 200), (500_000, 5, 10), (50_000, 3, 250)
)
def logistic_groups(rows, width, count):
    import statsmodels.api as sm

    rng = np.random.default_rng(1)
    frame = with_events(simulated(rows, width), rng).with_columns(g=rng.integers(0, count, rows))
    formula, names = formula_of(frame), predictors(frame)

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

    return Race(ours, {"a statsmodels loop": (peer, 1)})


@job("Poisson: {} × {}", *SHAPES)
def poisson(rows, width):
    from sklearn.linear_model import PoissonRegressor

    frame, x, eta, rng = with_eta(rows, width)
    y = rng.poisson(np.exp(0.5 + eta)).astype(float)
    peers = scikit_learn(partial(PoissonRegressor, alpha=0), x, y, lambda b: b[0], 2)
    return Race(fit(frame.with_columns(y=y), "poisson"), peers, agree=1e-2)


@job("Negative binomial: {} × {}", *SHAPES)
def negative_binomial(rows, width):
    from statsmodels.discrete.discrete_model import NegativeBinomial

    frame, x, eta, rng = with_eta(rows, width)
    y = rng.poisson(np.exp(0.5 + eta) * rng.gamma(2, 0.5, rows)).astype(float)
    x = np.column_stack([x, np.ones(rows)])

    def statsmodels():  # Its Newton's method takes twice as long.
        return NegativeBinomial(y, x).fit(method="bfgs", disp=0, maxiter=200).params[0]

    ours = fit(frame.with_columns(y=y), "negative_binomial")
    return Race(ours, {"statsmodels": (statsmodels, 4)}, agree=1e-3)


@job("Ordinal, five levels: {} × {}", *SHAPES)
def ordinal(rows, width):
    frame, _, eta, rng = with_eta(rows, width)
    y = np.digitize(3 * eta + rng.logistic(size=rows), [-2, -0.6, 0.6, 2])
    frame = frame.with_columns(y=y)
    clm = f"ordinal::clm({formula_of(frame).replace('y', 'factor(y)')}, data = d)"
    return Race(fit(frame, "ordinal"), {"R clm": (f"coef({clm})[['x0']]", 10)}, frame)


@job("Multinomial, four levels: {} × {}", *SHAPES)
def multinomial(rows, width):
    from sklearn.linear_model import LogisticRegression

    frame, x, eta, rng = with_eta(rows, width)
    y = (np.outer([0, 2, -1, 1], eta) + rng.gumbel(size=(4, rows))).argmax(axis=0)
    peers = scikit_learn(
        partial(LogisticRegression, C=np.inf), x, y, lambda b: b[1, 0] - b[0, 0], 2
    )
    return Race(fit(frame.with_columns(y=y), "multinomial"), peers, agree=1e-2)
