"""What is asked of a fit."""

from __future__ import annotations

from dataclasses import field

from slopewise.core.frozen import frozen
from slopewise.formula.build import Choices


@frozen
class Specification:
    """Everything that the user asked of a fit, apart from the data."""

    formula: str
    family: str = "gaussian"
    choices: Choices = field(default_factory=Choices)
    weights: str | None = None
    weight_type: str | None = None
    """"precision", "frequency" or "sampling". Until the weights are read, it may be open."""
    se: str = "classical"
    """"classical", "HC0" to "HC3", or "CR1" with `cluster`."""
    cluster: tuple[str, ...] = ()
    may_be_quasi: bool = True
    """Whether classical errors give way to quasi-likelihood ones if counts are overdispersed."""
    firth: bool = False
    reml: bool = True
    """Whether a linear mixed model maximises the restricted likelihood."""
    named: frozenset[str] = frozenset()
    """What has a label or unit, in squeezed spelling. Sentences take such an expression whole."""
    also_complete: tuple[str, ...] = ()
    """Further columns that a row must have, so that several models share their rows."""

    @property
    def reserved(self) -> list[str]:
        """The columns that are read beside the formula's, and that `.` leaves out."""
        return [*([] if self.weights is None else [self.weights]), *self.cluster]
