"""The shape of a mixed model, and the shapes that are refused."""

from __future__ import annotations

from collections.abc import Sequence

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, listed, quoted
from slopewise.core.frozen import frozen
from slopewise.core.limits import MIXED_CROSSED_EFFECTS, MIXED_SUMS, MIXED_VARIANCES
from slopewise.models.mixed.solver.axes import FixedAxes, RandomAxes
from slopewise.models.mixed.solver.pattern import (
    Incidence,
)


@frozen
class RandomTerm:
    """One bracket of a formula, with a full covariance matrix. `||` makes several."""

    group: str
    """Terms with the same name share their groups."""
    levels: int
    width: int


@frozen(eq=False)
class MixedDesign:
    """All that is known of a mixed model before its rows are summed."""

    terms: tuple[RandomTerm, ...]
    names: tuple[str, ...]
    """The factors, in the order of elimination."""
    fixed: FixedAxes
    random: RandomAxes
    cases: int
    weight: float

    @property
    def pattern(self) -> Incidence:
        return self.random.pattern

    @property
    def outermost(self) -> str | None:
        """The factor whose groups hold those of every other, if they are all nested."""
        return self.names[-1] if self.pattern.nested else None

    def copied(self, copies: Floats | None) -> Floats | float:
        """How many times each effect counts, given how many times each outermost group does."""
        if copies is None:
            return 1.0
        self.require_outermost()
        if copies.shape != self.pattern.sizes[-1:] or not (copies >= 0).all():
            raise ValueError("There must be a number of copies, from 0 up, for each group.")
        inherited: Floats = self.pattern.inherited(copies)
        return inherited

    def require_outermost(self) -> None:
        if not self.outermost:
            raise SlopewiseError(
                f"The groups of {listed(self.names)} are not nested in one another, so no group "
                "can be left out or repeated on its own."
            )

    def require_enough_rows(self, spare: bool) -> None:
        """A row must be left to `spare`, unless single rows can show that they vary too much."""
        for term in self.terms:
            effects, name = term.levels * term.width, quoted(term.group)
            if spare and term.levels == self.cases:
                raise SlopewiseError(
                    f"Each group of {name} has one row, so differences between groups cannot be "
                    "told from those between rows. Leave out that random term."
                )
            if effects + spare > self.cases:
                raise SlopewiseError(
                    f"A random term of {name} has {effects:,} effects ({term.width} for each of "
                    f"{term.levels:,} groups), and there are only {self.cases:,} rows. Give it "
                    "fewer slopes."
                )


def require_room(sums: int, advice: str) -> None:
    if sums > MIXED_SUMS:
        raise SlopewiseError(
            f"The groups would need {sums:,} sums, and the limit is {MIXED_SUMS:,}. {advice}"
        )


def require_possible(terms: Sequence[RandomTerm], fixed: int) -> None:
    for term in terms:
        if term.levels < 2:
            raise SlopewiseError(
                f"{quoted(term.group)} has only one group, so it cannot show how groups differ. "
                "Leave out that random term."
            )
    variances = sum(term.width * (term.width + 1) // 2 for term in terms)
    if variances > MIXED_VARIANCES:
        raise SlopewiseError(
            f"The random terms have {variances:,} variances and correlations, and the limit is "
            f"{MIXED_VARIANCES}. Use fewer random slopes, or '||' to leave out their correlations."
        )
    width = sum(term.width for term in terms)
    sums = width * max(term.levels for term in terms) * width
    sums += sum(term.width * term.levels for term in terms) * (fixed + 1 + variances)
    require_room(sums, "Use fewer predictors or random slopes, or a sample of the groups.")


def require_few_crossed(pattern: Incidence, names: Sequence[str], rows: int) -> None:
    crossed = pattern.crossed
    if crossed.effects > MIXED_CROSSED_EFFECTS:
        raise SlopewiseError(
            f"{listed(names[pattern.depth :])}, crossed with {quoted(names[0])}, would need "
            f"{crossed.effects:,} random effects (groups × columns), and the limit is "
            f"{MIXED_CROSSED_EFFECTS:,}. Use fewer slopes, or a sample of the groups."
        )
    entries = min(rows * sum(crossed.widths), pattern.sizes[0] * crossed.effects)
    require_room(
        entries * pattern.chain.stop, "Use fewer random slopes, or a sample of the groups."
    )
