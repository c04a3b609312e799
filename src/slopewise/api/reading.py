"""Open a data file."""

from slopewise.sources.opening import read

__all__ = ["read"]
