"""The words that options may take. The command reads them here, without loading NumPy."""

from __future__ import annotations

from typing import Literal, TypeAlias

Method: TypeAlias = Literal["variables", "columns", "two_sd", "x", "y", "median_mad", "latent"]
BetaInterval: TypeAlias = Literal["robust", "normal", "classical"]
WeightType: TypeAlias = Literal["precision", "frequency", "sampling"]
