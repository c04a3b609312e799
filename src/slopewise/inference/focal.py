"""The variable whose slope is wanted."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.formula.design import Factor, node_of
from slopewise.formula.evaluate import Scope
from slopewise.formula.syntax import Expression
from slopewise.inference.combinations import combined
from slopewise.inference.dials import Dials, dial_of
from slopewise.inference.grid import Case, at_level, complex_step, design_rows
from slopewise.inference.places import Predictor, find, name_of
from slopewise.models.fit import Fit


@frozen
class Focal:
    """The variable whose slope is wanted. With only two values, that is their difference."""

    fit: Fit
    predictor: Predictor
    base: Expression | None = None
    """The one expression, such as `log(x)`, in which the model is straight, if there is one."""
    bends: bool = False
    """Whether the slope depends on the variable's own value."""

    @classmethod
    def of(cls, fit: Fit, name: object) -> Focal:
        predictor = find(fit.design, name)
        if isinstance(predictor, Factor):
            if len(predictor.levels) != 2:
                raise SlopewiseError(
                    f"{quoted(name)} is a factor with {len(predictor.levels)} levels, so it has no "
                    "one slope. Compare its levels with differences() (slopewise means "
                    "--differences)."
                )
            return cls(fit, predictor)
        dials, text = Dials(fit), predictor.text
        if text not in fit.design.inputs:
            return cls(fit, predictor, predictor)
        bases = [b for b, inputs in dials.inputs.items() if any(i.text == text for i in inputs)]
        if not bases:
            raise SlopewiseError(
                f"{quoted(name)} is only an offset, so its slope is not estimated."
            )
        offset = any(i.text == text for o in fit.design.offsets for i in fit.design.inputs_of(o))
        if offset or bases != dials.siblings[text][:1] or bases[0] in dials.curved:
            return cls(fit, predictor, bends=not fit.spreads[text].two_valued)
        dial = dial_of(fit.design.powers.bases[bases[0]], Scope(fit.design.learned, None))
        straight = fit.spreads[text].two_valued or (dial.node.text == text and not dial.logged)
        return cls(fit, predictor, fit.design.powers.bases[bases[0]], not straight)

    @property
    def node(self) -> Expression:
        return node_of(self.predictor)

    @property
    def name(self) -> str:
        return name_of(self.predictor)

    @property
    def curves(self) -> bool:
        """Whether even the slope's test depends on the variable's own value, as with a square."""
        return self.bends and self.base is None

    @property
    def ends(self) -> tuple[float, float] | tuple[Floats, Floats] | None:
        """The variable's only two values."""
        if isinstance(self.predictor, Factor):
            return at_level(self.predictor, 0), at_level(self.predictor, 1)
        spread = self.fit.spreads[self.node.text]
        return (spread.low, spread.high) if spread.two_valued else None

    @property
    def width(self) -> float:
        """How many units lie between those two values."""
        spread = None if isinstance(self.predictor, Factor) else self.fit.spreads[self.node.text]
        return spread.high - spread.low if spread else 1.0

    def rows_with(self, cases: Sequence[Case], value: object) -> Floats:
        return design_rows(self.fit, [{**case, self.node.text: value} for case in cases])

    def rows(self, cases: Sequence[Case]) -> Floats:
        """The slope per unit of the variable itself, as a combination of the coefficients."""
        if self.ends is None:
            return design_rows(self.fit, cases, self.node)
        both = np.stack([self.rows_with(cases, end) for end in self.ends], axis=1)
        with np.errstate(invalid="ignore"):
            return combined(np.array([-1.0, 1.0]), both) / self.width

    def rate_of(self, node: Expression, cases: Sequence[Case]) -> Floats:
        """How fast an expression in this variable moves with it."""
        text, learned = self.node.text, self.fit.design.learned
        if self.ends is not None:
            values = Scope(learned, None, {text: np.array(self.ends)}).numbers(node)
            return np.full(len(cases), (values[1] - values[0]) / self.width)
        own = [case.get(text, self.fit.spreads[text].mean) for case in cases]
        with np.errstate(all="ignore"):
            return complex_step(
                lambda x: Scope(learned, None, {text: x}).numbers(node), np.array(own)
            )
