"""Plan a study before there are data."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING

from slopewise.analyses.power.plans import StudyPlan
from slopewise.analyses.power.request import plan_study
from slopewise.analyses.power.words import plan_sentences
from slopewise.document.inline import Style
from slopewise.results.table import Table

if TYPE_CHECKING:
    from slopewise.render.figures import Plot

_STYLES: dict[str, Style] = {
    "power": "p",
    "f_squared": "value",
    "r_squared": "p",
    "delta_r_squared": "p",
    "alpha": "value",
}


class PowerAnalysis(Table):
    """Made by `power`: one row, which prints with its sentences."""

    def __init__(self, plan: StudyPlan) -> None:
        study, self._plan = plan.study, plan
        row = {"n": study.n, "power": study.power, "f_squared": study.f_squared}
        row |= {"r_squared": plan.r_squared, "delta_r_squared": plan.delta_r_squared}
        row |= {"df": study.tested, "df_residual": study.df_residual, "alpha": study.alpha}
        row |= {"critical_f": study.critical_f} | (
            {"recruit": plan.recruit} if plan.dropout else {}
        )
        columns = {name: [value] for name, value in row.items()}
        super().__init__(columns, sentences=partial(plan_sentences, plan), styles=_STYLES)
        self._showing(lambda: [*self._sentences(), self._plain()[0]])

    def curve(self) -> Table:
        """Power at round sample sizes or, if the effect was solved for, at round effects.

        >>> sw.power(f_squared=0.15, predictors=3, power=0.8).curve()["n"][:3]
        [10, 20, 30]
        """
        studies = self._plan.curve()
        names = "n", "power", "f_squared"
        return Table({n: [getattr(each, n) for each in studies] for n in names}, styles=_STYLES)

    def plot(self, *, path: str | os.PathLike[str] | None = None) -> Plot:
        """The curve as a figure. `path` also saves it, as .png, .svg or .pdf.

        >>> figure = sw.power(r_squared=0.2, predictors=4, n=60).plot(path="power.svg")
        """
        from slopewise.analyses.power.figures import power_curve
        from slopewise.render.saving import drawn_and_saved

        return drawn_and_saved(power_curve(self._plan), path)


def power(
    *,
    f_squared: float | None = None,
    r_squared: float | None = None,
    delta_r_squared: float | None = None,
    predictors: int | None = None,
    tested: int | None = None,
    n: int | None = None,
    power: float | None = None,
    alpha: float = 0.05,
    dropout: float = 0,
) -> PowerAnalysis:
    """From two of the effect, `n` and `power`, find the third for a linear regression.

    The full model has `predictors` slopes, of which the test covers `tested`: all by default, and
    1 for one slope. The effect is `f_squared`, or the full model's `r_squared` with, for a step
    or a slope, the `delta_r_squared` that it adds. `dropout` is the share expected to be lost.

    >>> sw.power(f_squared=0.15, predictors=3, power=0.8)["n"]
    [77]
    """
    return PowerAnalysis(
        plan_study(
            f_squared=f_squared,
            r_squared=r_squared,
            delta_r_squared=delta_r_squared,
            predictors=predictors,
            tested=tested,
            n=n,
            power=power,
            alpha=alpha,
            dropout=dropout,
        )
    )
