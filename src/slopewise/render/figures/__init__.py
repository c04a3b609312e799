"""Figures drawn with matplotlib, without pyplot and whatever the user's settings."""

from slopewise.render.figures.settings import load_matplotlib

load_matplotlib()

from slopewise.render.figures.drawing import Plot, draw, encoded, picture  # noqa: E402

__all__ = ["Plot", "draw", "encoded", "picture"]
