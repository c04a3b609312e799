"""Fit regression models, standardise them, and say in plain sentences what each number means."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from slopewise.core.version import VERSION

if TYPE_CHECKING:
    from slopewise.api.comparing import Blocks, blocks, compare
    from slopewise.api.conversions import b_to_beta, beta_to_b, from_z_score, z_score
    from slopewise.api.dataset import read
    from slopewise.api.fitting import from_summary, glm, lm
    from slopewise.api.grouped import Groups, lm_by
    from slopewise.api.model import Model
    from slopewise.api.odds import log_odds, odds, probability
    from slopewise.core.errors import SlopewiseError
    from slopewise.results.table import Explanation, Table

__version__ = VERSION
__all__ = [
    "Blocks",
    "Explanation",
    "Groups",
    "Model",
    "SlopewiseError",
    "Table",
    "b_to_beta",
    "beta_to_b",
    "blocks",
    "compare",
    "from_summary",
    "from_z_score",
    "glm",
    "lm",
    "lm_by",
    "log_odds",
    "odds",
    "probability",
    "read",
    "z_score",
]

# Names load on first use, so that `slopewise --help` starts without NumPy.
_HOMES = {
    "api.comparing": ("Blocks", "blocks", "compare"),
    "api.grouped": ("Groups", "lm_by"),
    "api.odds": ("log_odds", "odds", "probability"),
    "api.conversions": ("b_to_beta", "beta_to_b", "from_z_score", "z_score"),
    "api.fitting": ("from_summary", "glm", "lm"),
    "api.model": ("Model",),
    "api.dataset": ("read",),
    "results.table": ("Explanation", "Table"),
    "core.errors": ("SlopewiseError",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                value = globals()[name] = getattr(import_module(f"slopewise.{home}"), name)
                return value
        raise AttributeError(f"module 'slopewise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
