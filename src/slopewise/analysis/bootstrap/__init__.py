"""The bootstrap: resample rows, clusters or the signs of residuals, and fit each resample."""

from slopewise.analysis.bootstrap.intervals import Bootstrap, Plan, bootstrap, planned
from slopewise.analysis.bootstrap.median_mad import median_mad_covariance

__all__ = ["Bootstrap", "Plan", "bootstrap", "median_mad_covariance", "planned"]
