"""The linear model."""

from slopewise.models.linear.kind import LinearFit

KIND = LinearFit
