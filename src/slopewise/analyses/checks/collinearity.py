"""Each term's generalised variance inflation factor (Fox and Monette 1992)."""

from __future__ import annotations

import math

import numpy as np

from slopewise.analyses.checks.formulas import without
from slopewise.core.arrays import Floats
from slopewise.core.estimates import row_norms
from slopewise.core.moments import upper_root
from slopewise.inference.units import mean_centred
from slopewise.models.fit import Fit
from slopewise.models.verdicts import Check, Verdict

_NOTICEABLE, _HIGH = 5, 10


def collinearity(fit: Fit) -> list[Check]:
    """The size is GVIF^(1/df), which reads like the VIF of one column."""
    design, kept, centred = fit.design, fit.basis.kept, mean_centred(fit)
    if len(design.terms) < 2 or not (design.intercept or centred.centred):
        return [Check("vif", "skipped", reason="alone" if len(design.terms) < 2 else "uncentred")]
    columns = np.linalg.solve(centred.change.T, _information_root(fit).T).T
    _centre_products(fit, columns)
    # The root is triangular, so its first row is all that the intercept accounts for.
    first = int(design.intercept)
    varying = columns[first:, kept][:, first:]
    varying /= row_norms(varying.T)
    inverse = np.linalg.inv(varying)
    places, checks = np.cumsum(kept) - 1 - first, []
    for term in design.terms:
        own = places[term.columns][kept[term.columns]]
        if not len(own):
            checks.append(
                Check(
                    "vif",
                    "warning",
                    term=term.name,
                    reason="dependent",
                    formula=without(design, term),
                )
            )
            continue
        log_gvif = sum(
            2 * np.log(np.abs(upper_root(m).diagonal())).sum()
            for m in (varying[:, own], inverse[own].T)
        )
        size = math.exp(log_gvif / len(own))
        verdict: Verdict = (
            "warning" if size >= _HIGH else "minor" if size >= _NOTICEABLE else "fine"
        )
        gvif = math.exp(log_gvif) if log_gvif < 700 else math.inf
        checks.append(
            Check(
                "vif",
                verdict,
                gvif,
                size=size,
                term=term.name,
                numbers={"df": len(own)},
                formula=without(design, term) if size >= _HIGH else None,
            )
        )
    return checks


def _information_root(fit: Fit) -> Floats:
    """Triangular, in the columns that are kept."""
    rows = fit.information_root
    axes = np.linalg.qr(rows[:, fit.basis.kept])[0]
    root: Floats = axes.T @ rows
    return root


def _centre_products(fit: Fit, columns: Floats) -> None:
    """Dummies are not centred, so take out of a factor's products what their margins explain."""
    design, kept = fit.design, fit.basis.kept
    parts = [{node.text for node in term.predictors} for term in design.terms]
    for term, own in zip(design.terms, parts, strict=True):
        if len(own) > 1 and not own.isdisjoint(design.factors):
            margins = [t for t, other in zip(design.terms, parts, strict=True) if other < own]
            lower = [*range(design.intercept), *(j for t in margins for j in t.columns if kept[j])]
            basis = np.linalg.qr(columns[:, lower])[0]
            columns[:, term.columns] -= basis @ (basis.T @ columns[:, term.columns])
