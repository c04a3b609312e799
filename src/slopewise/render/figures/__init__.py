"""Figures drawn with matplotlib, without pyplot and without touching its global settings."""

from slopewise.render.figures.drawing import draw, encoded

__all__ = ["draw", "encoded"]
