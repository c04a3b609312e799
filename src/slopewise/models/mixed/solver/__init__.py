"""The numerical core of mixed models.

`MixedRows.of` takes a fold over `MixedSlab`s. `fit_laplace` fits those rows, and `fit_linear` their
`MixedSummary`. Both give `MixedEstimates`, and either can be `restricted` to fewer fixed columns.

    design, rows, axes, placed   the rows, in well-scaled axes, and their sums by group
    pools, pattern, elimination  the linear algebra, which is the same for every distribution
    linear, laplace              each makes a `Height`: the deviance and its exact gradient
    height, chart, descent       Newton's method over covariance matrices
    estimates, satterthwaite, leaving_out   the results
"""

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
