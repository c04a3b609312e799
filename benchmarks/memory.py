"""The peak memory of the whole `fit` command as a simulated file grows. Linux and macOS only.

python benchmarks/memory.py [MILLIONS ...]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MAKE = """
import sys, numpy as np, polars as pl
from jobs import simulated
folder, millions = sys.argv[1], int(sys.argv[2])
with open(f"{folder}/all.csv", "wb") as text:
    for seed in range(millions):
        part = simulated(1_000_000, 10, seed)
        noise = np.random.default_rng(seed).logistic(size=part.height)
        part = part.with_columns(event=(pl.col("y") + noise > 0).cast(int))
        part.write_parquet(f"{folder}/parts/{seed}.parquet")
        part.write_csv(text, include_header=not seed, float_precision=4)
"""
TERMS = " + ".join(f"x{j}" for j in range(10))
FITS = {
    "linear": [f"y ~ {TERMS}"],
    "linear, HC3": [f"y ~ {TERMS}", "--se", "HC3"],
    "filtered and scored": ["y ~ x0 + s", "--where", "x1 > 0", "--score", "s=x5:x9"],
    "logistic": [f"event ~ {TERMS}", "--family", "binomial"],
}


def measured(arguments):
    """A child's peak counts from this process's size, which is why the data are made elsewhere."""
    start = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, "-m", "slopewise", "fit", *arguments], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{megabytes:.0f} MB, {time.perf_counter() - start:.0f} s"


def main(sizes):
    print("| Rows × 10 | Data | " + " | ".join(FITS) + " |\n" + "|---" * (len(FITS) + 2) + "|")
    for millions in sizes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "parts").mkdir()
            subprocess.run(
                [sys.executable, "-c", MAKE, name, millions], cwd=Path(__file__).parent, check=True
            )
            for kind, path in (("One CSV", "all.csv"), ("A folder of Parquet", "parts")):
                cells = (measured([folder / path, *fit]) for fit in FITS.values())
                print(f"| {millions}M | {kind} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(sys.argv[1:] or ["5", "20"])
