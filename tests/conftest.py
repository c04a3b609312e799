"""The environment of every test, set before NumPy loads."""

import gc
import os

# Idle BLAS threads spin, and would take the cores of the other test workers.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Commands wrap their tables to the terminal, whose width must not decide a test.
os.environ["COLUMNS"] = "100"


def pytest_collection_finish():
    # The modules and cases stay to the end, so the collector need not keep searching them.
    gc.freeze()
