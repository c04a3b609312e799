"""Commands, each in a new process."""

import subprocess
import sys
from functools import partial

from jobs.common import Race, command, formula_of, job, simulated


def fit_command(rows, width):
    frame = simulated(rows, width)
    frame.write_csv("data.csv", float_precision=4)
    return formula_of(frame), partial(command, "fit", "data.csv", formula_of(frame))


@job("A cold `slopewise fit`: {} × {}", (150, 3), (1_000, 10), (10_000, 5))
def cold(rows, width):
    formula, ours = fit_command(rows, width)
    script = (
        "import pandas, statsmodels.formula.api as smf\n"
        f"print(smf.ols({formula!r}, pandas.read_csv('data.csv')).fit().summary())"
    )
    peer = partial(subprocess.run, [sys.executable, "-c", script], check=True, capture_output=True)
    return Race(ours, {"a statsmodels script": (peer, 1 / 0.35)}, in_process=False, agree=None)


@job("A cold HTML report: {} × {}", (200, 5), (10_000, 10), (1_000_000, 5))
def report(rows, width):
    _, fit = fit_command(rows, width)
    peers = {"a cold `slopewise fit`": (fit, 1 / 10)}
    return Race(partial(fit, "-o", "report.html"), peers, in_process=False, agree=None)
