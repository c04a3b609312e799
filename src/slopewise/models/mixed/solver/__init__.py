"""The numerical core of mixed models."""

from slopewise.models.mixed.solver.descent import MixedFailure
from slopewise.models.mixed.solver.design import RandomTerm
from slopewise.models.mixed.solver.estimates import MixedEstimates, TermEstimates
from slopewise.models.mixed.solver.laplace import fit_laplace, linearised
from slopewise.models.mixed.solver.leaving_out import GroupInfluence, group_influence
from slopewise.models.mixed.solver.linear import MixedSummary, fit_linear
from slopewise.models.mixed.solver.rows import MixedRows, MixedSlab, survey

__all__ = [
    "GroupInfluence",
    "MixedEstimates",
    "MixedFailure",
    "MixedRows",
    "MixedSlab",
    "MixedSummary",
    "RandomTerm",
    "TermEstimates",
    "fit_laplace",
    "fit_linear",
    "group_influence",
    "linearised",
    "survey",
]
