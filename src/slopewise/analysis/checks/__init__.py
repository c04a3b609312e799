"""Checks of a model's assumptions, each judged by the size of a departure as well as its p."""

from slopewise.analysis.checks.gathering import Checks, all_checks, has_residuals, serious_checks
from slopewise.analysis.checks.verdicts import Check

__all__ = ["Check", "Checks", "all_checks", "has_residuals", "serious_checks"]
