"""Means, differences and slopes, as probabilities. The last axis but one is the category."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from slopewise.analyses.margins import means as margins
from slopewise.analyses.slopes.simple import Slopes, simple_slopes
from slopewise.core.arrays import Floats
from slopewise.core.estimates import Estimates
from slopewise.core.frozen import frozen
from slopewise.inference.chances import Chances
from slopewise.inference.combinations import Estimated
from slopewise.inference.corrections import corrected, correction_named, require_pairs
from slopewise.inference.places import Names, Settings, require_small, rows_at
from slopewise.inference.units import Scaled


@frozen
class Probabilities:
    margins: margins.Margins
    line: Estimated
    """The same cases on the scale of one eta, which says what the data lack."""
    estimates: Estimates

    @classmethod
    def of(
        cls, scaled: Scaled, variable: Names, by: Names, at: Settings, level: float
    ) -> Probabilities:
        means, chances = (
            margins.marginal_means(Scaled(scaled.fit), variable, by, at, level),
            Chances.of(scaled.fit),
        )
        return cls(
            means.margins, means.found, chances.probabilities(chances.at(means.found.rows), level)
        )

    @property
    def grid(self) -> Floats:
        """By group, cell and category."""
        return self.estimates.estimate.reshape(
            len(self.margins.groups), len(self.margins.cells), -1
        )


def of_contrasts(found: margins.Contrasts, adjust: str) -> Estimated:
    """The same sums of each category's probabilities: by group, then category, then contrast."""
    chances, groups = Chances.of(found.found.scaled.fit), len(found.margins.groups)
    cells = chances.at(found.cell_rows).reshape(groups, len(found.margins.cells), -1)
    sums = found.weights @ np.nan_to_num(cells)
    sums[(found.weights != 0) @ np.isnan(cells)] = np.nan
    count = len(chances.categories.labels)
    sums = sums.reshape(groups, len(found.weights), count, -1).swapaxes(1, 2)
    require_small(groups * count * len(found.weights), found.margins.places.axes)
    sets = (~np.isnan(cells[..., 0])).sum(axis=1).repeat(count).tolist()
    return _corrected(found.found, chances, sums, adjust, [] if found.names else sets)


def of_slopes(
    scaled: Scaled, variable: str, by: Names, at: Settings, adjust: str | None, level: float
) -> tuple[Slopes, Estimated]:
    """By place, and then category. A two-valued variable goes from one value to the other."""
    slopes, chances = simple_slopes(scaled, variable, by, at, None, level), Chances.of(scaled.fit)
    focal, cases = slopes.focal, slopes.places.cases
    if focal.ends is None:
        found = chances.rates(rows_at(focal.fit, slopes.places), slopes.found.rows)
    else:
        low, high = (chances.at(focal.rows_with(cases, end)) for end in focal.ends)
        found = high - low
    return slopes, _corrected(slopes.found, chances, found, adjust or "none", [])


def _corrected(
    line: Estimated, chances: Chances, found: Floats, adjust: str, sets: list[int]
) -> Estimated:
    method = correction_named(adjust)
    require_pairs(method, sets, "these changes in probability")
    rank = chances.joint(found).df if method == "scheffe" else 1
    estimates, correction = corrected(
        chances.estimates(found, line.estimates.level), method, rank, sets
    )
    rows = found.reshape(-1, found.shape[-1])
    gap = line.gap and replace(line.gap, rows=int(np.isnan(rows[:, -1]).sum()))
    return Estimated(line.scaled, rows, estimates, estimates, correction, gap)
