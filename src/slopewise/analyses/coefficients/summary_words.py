"""A model in the layout and digits of R's `summary()`, for following a course or a textbook."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from slopewise.analyses.coefficients.estimates import thresholds
from slopewise.analyses.coefficients.residuals import ResidualSummary
from slopewise.core.arrays import Floats
from slopewise.core.errors import visible
from slopewise.core.estimates import Estimates
from slopewise.document import r_digits as r
from slopewise.document.text import plain
from slopewise.inference.units import Scaled, wald_coefficients
from slopewise.models.fit import Fit
from slopewise.models.goodness import (
    adjusted_r_squared,
    information_criteria,
    overall_test,
    r_squared,
)
from slopewise.wording.model import estimation, standardising
from slopewise.wording.outcome import outcome_words
from slopewise.wording.vocabulary import Vocabulary

_DIGITS = 4
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))


def r_summary(words: Vocabulary, scaled: Scaled, residuals: ResidualSummary | None) -> str:
    fit = scaled.fit
    arguments = [f"formula = {' '.join(fit.design.formula.split())}"]
    outcome = outcome_words(words, scaled)
    family = "quasi" * fit.quasi + (outcome.r_family and fit.specification.family)
    arguments += [f"family = {family}"] if family else []
    arguments += [f"weights = {fit.specification.weights}"] if fit.specification.weights else []
    lines = [
        "Call:",
        f"{'glm' if family else 'lm'}{'er' * bool(fit.mixed)}({', '.join(arguments)})",
        "",
    ]
    if residuals is not None:
        lines += [*_residuals(fit, residuals), ""]
    lines += [
        *_tables(words, scaled),
        "",
        *(_random(fit) if fit.mixed else _deviances(fit, family) if family else _squares(scaled)),
    ]
    remarks = [
        plain(outcome.definition),
        plain(standardising(scaled)) if scaled.standardized else "",
        plain(estimation(fit)) if fit.robust or fit.counted or fit.specification.firth else "",
        "These are Wald tests: coefficients() has the penalised ones."
        if fit.specification.firth
        else "",
        "Essentially perfect fit: the tests mean nothing."
        if fit.perfect and fit.df_residual
        else "",
    ]
    if any(remarks):
        lines += ["", *filter(None, remarks)]
    return "\n".join(visible(line.rstrip()).replace(",\\tAdj", ",\tAdj") for line in lines)


def _residuals(fit: Fit, residuals: ResidualSummary) -> Iterator[str]:
    yield "Weighted Residuals:" if fit.weighted else "Residuals:"
    if not fit.df_residual:
        yield f"ALL {fit.basis.rank} residuals are 0: no residual degrees of freedom!"
        return
    values = residuals.values if residuals.rows else r.zapped(residuals.values, _DIGITS + 1)
    names = list(map(str, residuals.rows or ("Min", "1Q", "Median", "3Q", "Max")))
    cells = r.r_format(values, _DIGITS)
    width = max(map(len, [*names, *cells]))
    across = max(1, 80 // (width + 1))
    for start in range(0, len(cells), across):
        for row in (names, cells):
            yield " ".join(text.rjust(width) for text in row[start : start + across])


def _tables(words: Vocabulary, scaled: Scaled) -> Iterator[str]:
    fit, starred = scaled.fit, False
    first, lost = fit.first_listed, int((~fit.basis.kept).sum())
    for each in scaled.equations:
        found = wald_coefficients(each).among(slice(first, None))
        whose = f" for {outcome_words(words, each).modelled}" if each.fit.level else ""
        yield from [""] * bool(each.fit.equation)
        yield f"Coefficients{whose}:" + f" ({lost} not defined because of singularities)" * bool(
            lost
        )
        yield from _coefficients(found, found.keys["term"]) if len(found) else ["(none)"]
        starred |= bool((found.p_value < 0.1).any())
    if starred:
        yield "---"
        yield "Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"
    if fit.has_thresholds:
        found = thresholds(scaled, 0.95)
        yield from ["", "Threshold coefficients:"]
        yield from _coefficients(
            found, map("|".join, zip(*found.keys.values(), strict=True)), False
        )


def _coefficients(found: Estimates, terms: Iterable[str], tested: bool = True) -> Iterator[str]:
    kept, size = ~np.isnan(found.estimate), len(found)
    both = r.estimates_and_errors([*found.estimate.tolist(), *found.std_error.tolist()], _DIGITS)
    letter = "z" if found.normal else "t"
    columns = {
        "Estimate": both[:size],
        "Std. Error": both[size:],
        **(
            {"df": r.r_format(found.df.tolist(), _DIGITS)}
            if found.lists_df and np.ptp(found.df)
            else {}
        ),
        f"{letter} value": r.statistics(found.statistic.tolist(), _DIGITS),
        f"Pr(>|{letter}|)": r.p_values(found.p_value.tolist(), _DIGITS - 1),
    }
    columns = dict(list(columns.items())[: None if tested else -1])
    # R pads the estimates and the errors to one width before it sets the headings.
    padded = max(map(len, both))
    widths = [
        max(len(name), *map(len, cells), padded * (i < 2))
        for i, (name, cells) in enumerate(columns.items())
    ]
    names = [visible(name) for name in terms]
    left = max(map(len, names))
    yield " " * left + _row(list(columns), widths)
    for j, name in enumerate(names):
        cells = [column[j] if kept[j] else "NA" for column in columns.values()]
        stars = next((mark for cut, mark in _STARS if tested and found.p_value[j] <= cut), "")
        yield f"{name.ljust(left)}{_row(cells, widths)} {stars}"


def _row(cells: Sequence[str], widths: Sequence[int]) -> str:
    return "".join(" " + cell.rjust(width) for cell, width in zip(cells, widths, strict=True))


def _deleted(fit: Fit) -> Iterator[str]:
    if fit.tally and (count := fit.tally.incomplete):
        yield f"  ({count} observation{'s' * (count > 1)} deleted due to missingness)"


def _squares(scaled: Scaled) -> Iterator[str]:
    fit = scaled.fit
    if math.isnan(fit.deviance):
        yield "The figures given do not determine the residual standard error or R-squared."
        return
    if not math.isnan(fit.n):
        sigma = r.signif(fit.sigma / scaled.outcome.scale)
        yield f"Residual standard error: {sigma} on {fit.df_residual:.0f} degrees of freedom"
    yield from _deleted(fit)
    if fit.df_model:
        plain_r2, adjusted = r.with_digits(r_squared(fit)), r.with_digits(adjusted_r_squared(fit))
        if fit.design.absorbed:
            whole = r.with_digits(fit.statistics(1.0)["r_squared"])
            yield f"Multiple R-squared:  {whole:>5}"
        which = "Within" if fit.design.absorbed else "Multiple"
        yield f"{which} R-squared:  {plain_r2:>5},\tAdjusted R-squared:  {adjusted:>5}"
    if fit.df_model and not math.isnan(fit.n):
        test = overall_test(fit)
        df, p = f"{test.df:.0f} and {test.df_residual:.0f}", r.p_values([test.p_value], _DIGITS)[0]
        yield f"F-statistic: {r.with_digits(test.statistic):>5} on {df} DF,  p-value: {p}"


def _random(fit: Fit) -> Iterator[str]:
    assert fit.mixed is not None
    rows = [
        (own.part.grouping.name * (not j), column.name, own.covariance[j, j])
        for own in fit.mixed.parts
        for j, column in enumerate(own.part.columns)
    ]
    groups, names, variances = zip(
        *rows, *[("Residual", "", fit.scale)] * fit.link.straight, strict=True
    )
    figures = (r.r_format(list(each), _DIGITS) for each in (variances, np.sqrt(variances)))
    columns = [
        [head, *map(visible, own)]
        for head, own in zip(
            ("Groups", "Name", "Variance", "Std.Dev."), (groups, names, *figures), strict=True
        )
    ]
    correlations = [
        _correlations(own.covariance, j)
        for own in fit.mixed.parts
        for j in range(len(own.covariance))
    ]
    if any(correlations):
        columns.append(["Corr", *correlations, *[""] * fit.link.straight])
    yield "Random effects:"
    for cells in zip(*columns, strict=True):
        yield " " + " ".join(
            c.ljust(max(map(len, own))) for c, own in zip(cells, columns, strict=True)
        )
    sizes = "; ".join(f"{name}, {len(each)}" for name, each in fit.design.groupings.items())
    yield f"Number of obs: {fit.n:.0f}, groups:  {sizes}"
    yield from _deleted(fit)
    restricted = fit.link.straight and fit.specification.reml
    criterion = "REML criterion at convergence" if restricted else "-2*log(L)"
    yield f"{criterion}: {-2 * fit.log_likelihood:.1f}"


def _correlations(covariance: Floats, j: int) -> str:
    """Of one random effect with each before it."""
    sds = np.sqrt(covariance.diagonal())
    return " ".join(
        f"{covariance[j, k] / (sds[j] * sds[k]):5.2f}" if sds[j] * sds[k] else "  NaN"
        for k in range(j)
    )


def _deviances(fit: Fit, family: str) -> Iterator[str]:
    scale = r.r_format([fit.scale], 7)[0]
    if not fit.categories:
        yield from [f"(Dispersion parameter for {family} family taken to be {scale})", ""]
    deviances = r.r_format([fit.null_deviance, fit.deviance], _DIGITS + 1)
    dfs = [f"{df:.0f}" for df in (fit.df_residual + fit.df_model, fit.df_residual)]
    for name, deviance, df in zip(("    Null", "Residual"), deviances, dfs, strict=True):
        deviance, df = deviance.rjust(max(map(len, deviances))), df.rjust(len(dfs[0]))
        yield f"{name} deviance: {deviance}  on {df}  degrees of freedom"
    yield from _deleted(fit)
    aic = information_criteria(fit, fit.log_likelihood)["aic"]
    yield f"AIC: {'NA' if math.isnan(aic) else r.r_format([aic], _DIGITS + 1)[0]}"
