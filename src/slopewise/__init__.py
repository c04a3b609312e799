"""Fit regression models, standardise them, and say in plain sentences what each number means.

The examples in these docstrings run in the folder `examples`, after:

>>> import slopewise as sw
>>> model = sw.lm("score ~ hours + group", "study.csv")
>>> steps = sw.blocks(["score ~ hours", "group"], "study.csv")
>>> paths = ["hours ~ motivation", "score ~ motivation + hours"]
>>> mediation = sw.mediate(paths, "study.csv", x="motivation")
>>> groups = sw.lm_by("score ~ hours", "study.csv", "group")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from slopewise.core import choices
from slopewise.version import VERSION

if TYPE_CHECKING:
    from slopewise.analyses.terms.tables import Hypotheses
    from slopewise.api.comparing import Blocks, Comparison, blocks, compare
    from slopewise.api.conversions import b_to_beta, beta_to_b, from_z_score, z_score
    from slopewise.api.dataset import Dataset, read
    from slopewise.api.destination import check_output
    from slopewise.api.exercises.exercise import Exercise
    from slopewise.api.exercises.making import from_summary
    from slopewise.api.fitting import glm, lm
    from slopewise.api.grouped import Groups, lm_by
    from slopewise.api.mediating import Mediation, mediate
    from slopewise.api.model import Model
    from slopewise.api.odds import log_odds, odds, probability
    from slopewise.api.planning import PowerAnalysis, power
    from slopewise.api.tabulating import side_by_side
    from slopewise.core.errors import SlopewiseError
    from slopewise.render.figures import Plot
    from slopewise.results.table import Explanation, Summary, Table

__version__ = VERSION
__all__ = [
    "Blocks",
    "Comparison",
    "Dataset",
    "Exercise",
    "Explanation",
    "Groups",
    "Hypotheses",
    "Mediation",
    "Model",
    "Plot",
    "PowerAnalysis",
    "SlopewiseError",
    "Summary",
    "Table",
    "b_to_beta",
    "beta_to_b",
    "blocks",
    "check_output",
    "choices",
    "compare",
    "from_summary",
    "from_z_score",
    "glm",
    "lm",
    "lm_by",
    "log_odds",
    "mediate",
    "odds",
    "power",
    "probability",
    "read",
    "side_by_side",
    "z_score",
]

# Names load on first use, so that `slopewise --help` starts without NumPy.
_HOMES = {
    "api.comparing": ("Blocks", "Comparison", "blocks", "compare"),
    "api.grouped": ("Groups", "lm_by"),
    "api.tabulating": ("side_by_side",),
    "api.odds": ("log_odds", "odds", "probability"),
    "api.conversions": ("b_to_beta", "beta_to_b", "from_z_score", "z_score"),
    "api.exercises.exercise": ("Exercise",),
    "api.exercises.making": ("from_summary",),
    "api.fitting": ("glm", "lm"),
    "api.planning": ("PowerAnalysis", "power"),
    "api.mediating": ("Mediation", "mediate"),
    "api.model": ("Model",),
    "api.dataset": ("Dataset", "read"),
    "api.destination": ("check_output",),
    "analyses.terms.tables": ("Hypotheses",),
    "render.figures": ("Plot",),
    "results.table": ("Explanation", "Summary", "Table"),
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
