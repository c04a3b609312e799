"""The jobs that are timed: simulated data, and each tool's way of doing the same work."""

from jobs import commands, families, grouped, linear, questions  # noqa: F401
from jobs.common import JOBS, command, predictors, simulated

__all__ = ["JOBS", "command", "predictors", "simulated"]
