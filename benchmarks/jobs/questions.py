"""Questions that are put to a model."""

import numpy as np

import slopewise as sw
from jobs.common import Race, formula_of, job, predictors, simulated
from jobs.linear import LARGE, beside_our_fit


def asking(question, rows, width, most):
    """A fit remembers its answers, so each run makes a new one, which counts on both sides."""
    frame = simulated(rows, width)
    return beside_our_fit(frame, lambda: question(sw.lm(formula_of(frame), frame)), 1 + most)


@job("A fit and its `overview()`: {} × {}", *LARGE)
def overview(rows, width):
    return asking(lambda model: str(model.overview()), rows, width, 3)


@job("The same, at its widest: {} × {}", (30_000, 4_990), (20_000, 3_000), (15_000, 2_000))
def widest(rows, width):
    return asking(lambda model: str(model.overview()), rows, width, 2)


@job("A fit and its `betas()`: {} × {}", *LARGE)
def betas(rows, width):
    return asking(lambda model: model.betas(), rows, width, 4)


@job("Bootstrap, 5,000 draws: {} × {}", (1_000, 5), (100, 3), (2_000, 10))
def bootstrap(rows, width):
    frame = simulated(rows, width)
    model, y = sw.lm(formula_of(frame), frame), frame["y"].to_numpy()
    x = np.column_stack([np.ones(rows), frame.select(predictors(frame)).to_numpy()])

    def loop():
        picks = (rng.integers(0, rows, rows) for rng in [np.random.default_rng(0)] * 5000)
        np.std([np.linalg.lstsq(x[own], y[own])[0] for own in picks], axis=0)
        return np.linalg.lstsq(x, y)[0][1]

    def ours():
        return model.bootstrap(draws=5000, seed=0)["estimate"][1]

    return Race(ours, {"a loop over NumPy's `lstsq`": (loop, 8)})


@job("Mediation, 5,000 draws: {} rows, {} mediators", (500, 2), (150, 3), (2_000, 2))
def mediation(rows, count):
    from pyprocessmacro import Process

    frame = simulated(rows, count + 1)
    table, mediators = frame.to_pandas(), predictors(frame)[1:]
    formulas = [*(f"{name} ~ x0" for name in mediators), formula_of(frame)]

    def peer():
        roles = {"x": "x0", "m": mediators, "y": "y"}
        found = Process(table, model=4, boot=5000, percent=True, suppr_init=True, **roles)
        return found.indirect_model.coeff_summary()["Effect"].iloc[0]

    def ours():
        return sw.mediate(formulas, table, x="x0", draws=5000).effects()["estimate"][0]

    return Race(ours, {"pyprocessmacro": (peer, 4)})


@job("Relative importance: {} × {}", (500, 15), (200, 6), (20_000, 10))
def importance(rows, width):
    import pingouin

    frame = simulated(rows, width)
    table = frame.to_pandas()

    def peer():
        fit = pingouin.linear_regression(table[predictors(frame)], table["y"], relimp=True)
        return fit["relimp"][1]

    def ours():
        return sw.lm(formula_of(frame), table).importance()["r_squared_share"][0]

    return Race(ours, {"pingouin": (peer, 10)})


@job("A sample size: f² of {}, {} predictors", (0.15, 3), (0.02, 1), (0.35, 12))
def power(size, count):
    from statsmodels.stats.power import FTestPowerF2

    def statsmodels():
        df = FTestPowerF2().solve_power(size, df_num=count, alpha=0.05, power=0.8)
        return np.ceil(df) + count + 1

    def ours():
        return sw.power(f_squared=size, predictors=count, power=0.8)["n"][0]

    return Race(ours, {"statsmodels": (statsmodels, 2)})
