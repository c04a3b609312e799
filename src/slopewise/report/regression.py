"""Regression tables: one model in full, or the steps of a hierarchy side by side."""

from __future__ import annotations

from collections.abc import Sequence

from slopewise.analyses.compare.fit_row_words import R2, test_kind
from slopewise.analyses.compare.grids import SideBySide
from slopewise.analyses.compare.sequence import Compared
from slopewise.analyses.compare.view_words import View
from slopewise.analyses.describe.paper import sample_size
from slopewise.core.estimates import JointTest
from slopewise.document.inline import Number, Text
from slopewise.document.nodes import Grid
from slopewise.document.text import joined
from slopewise.models.fit import Fit
from slopewise.models.goodness import adjusted_r_squared, overall_test
from slopewise.wording.apa import STAR_LIMITS, equals
from slopewise.wording.phrases import capital, test_phrase


def named_test(fit: Fit, test: JointTest, prefix: str = "") -> Text:
    """A test that says so if it is not the ordinary one."""
    return (test_kind(fit) + prefix, *phrase) if (phrase := test_phrase(test)) else ()


def fit_phrase(view: View, *more: Text) -> Text:
    """As in "R² = .52, adjusted R² = .50, F(5, 144) = 30.79, p < .001"."""
    fit = view.scaled.fit
    if not fit.df_model:
        return ()
    share = equals((view.outcome.whose, *R2), Number(view.share, "bounded"))
    adjusted = equals(
        ("adjusted ", view.outcome.whose, *R2), Number(adjusted_r_squared(fit), "bounded")
    )
    test = named_test(fit, overall_test(fit))
    return joined([share, adjusted if fit.squares else None, *more, test], ", ")


def regression_table(view: View, model: int | None = None) -> Grid:
    fit = view.scaled.fit
    # A beta's standard error allows for the SDs being estimated, and its test does not need to.
    tests = ["statistic", "p"] if view.scaled.interval == "classical" else ["p"]
    show = ["b", "se", "ratio", "ci", *["beta"] * fit.link.straight, *tests]
    title = f"{view.topic}{f' (model {model})' if model else ''}, in {view.units}"
    whole = fit_phrase(view)
    return SideBySide([view], show, [""]).grid(
        title[0].upper() + title[1:], [sample_size(fit), whole and (*capital(whole), ".")]
    )


def steps_table(views: Sequence[View], comparison: Compared) -> Grid:
    """A group of columns for each model, with its fit and its change in fit underneath."""
    last = views[-1]
    beside = "beta" if last.scaled.fit.link.straight else "ratio"
    show = ["b", "ci"] if last.scaled.standardized else ["b", "se", beside]
    table = SideBySide(views, show, stars=STAR_LIMITS, statistics=None, steps=comparison)
    return table.grid(f"Hierarchical {last.topic}, in {last.units}")
