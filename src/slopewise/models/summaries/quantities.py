"""The figures of a regression, and the identities that tie them together."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import combinations
from typing import Literal, NamedTuple, TypeAlias, get_args

from slopewise.core.errors import quoted
from slopewise.core.frozen import frozen

QuantityKind: TypeAlias = Literal[
    "mean", "sd", "slope", "beta", "correlation", "intercept", "r_squared", "n", "1/sd", "raw", "z"
]
"""The last two are a case's value of a variable, and its z-score."""


class Quantity(NamedTuple):
    kind: QuantityKind
    name: str = ""
    other: str = ""
    """The second variable of a correlation."""

    @property
    def positive(self) -> bool:
        return self.kind in ("sd", "1/sd")


INTERCEPT, R_SQUARED, SIZE = Quantity("intercept"), Quantity("r_squared"), Quantity("n")
Known: TypeAlias = Mapping[Quantity, float]
Factors: TypeAlias = tuple[Quantity, ...]


class Equation(NamedTuple):
    """A product that equals a sum of products. No quantity occurs in it twice."""

    law: Literal["scaling", "normal", "means", "fit", "inverse", "z", "betas", "slopes"]
    left: Factors
    right: tuple[Factors, ...]


@frozen
class Regression:
    outcome: str
    predictors: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.outcome, *self.predictors

    def each(self, kind: QuantityKind) -> list[Quantity]:
        """All the quantities of a kind. Those of the outcome come first."""
        if kind == "correlation":
            return [self.correlation(*pair) for pair in combinations(self.names, 2)]
        names = self.predictors if kind in ("slope", "beta") else self.names
        return [Quantity(kind, name) for name in names]

    def correlation(self, one: str, other: str) -> Quantity:
        pair = sorted([one, other], key=lambda name: (name != self.outcome, name))
        return Quantity("correlation", *pair)

    def of_units(self) -> list[Equation]:
        """beta × s_y = b × s_x for each predictor, and then mean(y) = b0 + Σ b × mean(x)."""
        (s_y, *sds), (m_y, *means) = self.each("sd"), self.each("mean")
        slopes, betas = self.each("slope"), self.each("beta")
        scalings = zip(betas, slopes, sds, strict=True)
        return [
            *(Equation("scaling", (beta, s_y), ((b, sd),)) for beta, b, sd in scalings),
            Equation("means", (m_y,), ((INTERCEPT,), *zip(slopes, means, strict=True))),
        ]

    def of_correlations(self) -> list[Equation]:
        """The normal equations, r_y = R · beta, and then R² = Σ beta × r_y."""
        betas = self.each("beta")
        with_y = [self.correlation(self.outcome, name) for name in self.predictors]

        def term(name: str, beta: Quantity) -> Factors:
            return (beta,) if name == beta.name else (self.correlation(name, beta.name), beta)

        return [
            *(Equation("normal", (r,), tuple(term(r.other, b) for b in betas)) for r in with_y),
            Equation("fit", (R_SQUARED,), tuple(zip(betas, with_y, strict=True))),
        ]

    def of_inverse_units(self) -> list[Equation]:
        """The scalings once more, in the form that is linear while s_y and betas are unknown."""
        (s_y, *sds), inverse = self.each("sd"), Quantity("1/sd", self.outcome)
        scalings = zip(self.each("beta"), self.each("slope"), sds, strict=True)
        return [
            *(Equation("inverse", (beta,), ((b, sd, inverse),)) for beta, b, sd in scalings),
            Equation("inverse", (), ((s_y, inverse),)),
        ]

    def of_a_case(self) -> list[Equation]:
        """Each z-score, and the prediction from the betas and from the slopes."""
        (y, *raws), (z_y, *zs) = self.each("raw"), self.each("z")
        parts = zip(
            self.each("raw"), self.each("mean"), self.each("z"), self.each("sd"), strict=True
        )
        outcome, *predictors = (Equation("z", (raw,), ((m,), (z, sd))) for raw, m, z, sd in parts)
        return [
            *predictors,
            Equation("slopes", (y,), ((INTERCEPT,), *zip(self.each("slope"), raws, strict=True))),
            Equation("betas", (z_y,), tuple(zip(self.each("beta"), zs, strict=True))),
            outcome,
        ]


_NOUNS = {"sd": "SD", "intercept": "the intercept", "r_squared": "R²", "n": "the sample size"}
_KINDS, _MOST_NAMED = get_args(QuantityKind), 8


def described(quantities: Iterable[Quantity], name: Callable[[str], str] = quoted) -> str:
    """As in "the means of y and x, and the SD of y"."""
    by_kind: dict[str, list[str]] = {}
    for each in sorted(dict.fromkeys(quantities), key=lambda each: _KINDS.index(each.kind)):
        names = map(name, filter(None, [each.name, each.other]))
        by_kind.setdefault(each.kind, []).append(" with ".join(names))
    phrases = [
        f"the {_NOUNS.get(kind, kind)}{'s' * (len(own) > 1)} of {_series(own)}"
        if own[0]
        else _NOUNS[kind]
        for kind, own in by_kind.items()
    ]
    return _series(phrases, ", and " if any(" and " in p for p in phrases) else " and ")


def _series(items: list[str], last: str = " and ") -> str:
    if len(items) > _MOST_NAMED:
        items = [*items[: _MOST_NAMED - 1], f"{len(items) - _MOST_NAMED + 1:,} more"]
    return last.join(filter(None, [", ".join(items[:-1]), items[-1]]))
