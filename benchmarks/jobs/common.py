"""What a job is, and the data that most of them share.

Every contender returns the slope of `x0`, so that the answers can be compared. A job may write
files in the current folder.
"""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

JOBS = {}


@dataclass
class Job:
    title: str
    """With a field for each part of a shape."""
    shapes: tuple
    race: object
    """Makes the `Race` of a shape."""


@dataclass
class Race:
    ours: object
    peers: dict
    """By name: a function, a list of ways or R's code, and any target for its time over ours."""
    frame: pl.DataFrame | None = None
    """What R's code knows as `d`."""
    in_process: bool = True
    """Whether the work is done in this process, where its memory can be seen."""
    agree: float | None = 1e-6
    """How closely the answers must agree, where there are answers."""


def job(title, *shapes):
    def register(race):
        JOBS[race.__name__] = Job(title, shapes, race)
        return race

    return register


def simulated(rows, width, seed=0):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=rows)
    columns = {f"x{j}": rng.normal(j, 1 + j % 3, rows) + 0.3 * shared for j in range(width)}
    signal = sum((columns[f"x{j}"] - j) * (-1) ** j / (2 + j) for j in range(width))
    return pl.DataFrame({"y": signal + rng.normal(size=rows), **columns})


def with_events(frame, rng):
    return frame.with_columns((pl.col("y") + rng.logistic(size=frame.height) > 0.5).cast(float))


def predictors(frame):
    return [name for name in frame.columns if name.startswith("x")]


def formula_of(frame):
    return "y ~ " + " + ".join(predictors(frame))


def slope(model):
    table = model.coefficients()
    return table["estimate"][table["term"].index("x0")]


def command(*arguments):
    program = shutil.which("slopewise", path=Path(sys.executable).parent)
    return subprocess.run([program, *map(str, arguments)], check=True, capture_output=True).stdout
