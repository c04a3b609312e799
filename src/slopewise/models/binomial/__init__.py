"""The logistic model."""

from slopewise.models.binomial.kind import LogisticFit

KIND = LogisticFit
