"""The notes under a model's own tables."""

from __future__ import annotations

import math

from slopewise.analysis.cautions import about_the_estimates
from slopewise.analysis.coefficients import Betas
from slopewise.analysis.predict import Predictions
from slopewise.analysis.standardize import Scaled
from slopewise.core.estimates import Estimates
from slopewise.document.nodes import Text
from slopewise.document.text import joined, say
from slopewise.fit.fit import Fit
from slopewise.narrate.cautions import caution_nodes
from slopewise.narrate.model import beta_interval_note, estimation, standardising
from slopewise.narrate.outcome import event_name
from slopewise.narrate.phrases import few, observed, plural
from slopewise.narrate.tables import interval_note
from slopewise.narrate.vocabulary import Vocabulary


def _level(level: float) -> Text:
    return () if level == 0.95 else (f"Intervals are at the {100 * level:g}% level.",)


def coefficient_notes(
    words: Vocabulary, scaled: Scaled, estimates: Estimates, odds: bool
) -> list[Text]:
    fit, parts = scaled.fit, [_level(estimates.level), estimation(scaled.fit)]
    if not fit.linear:
        scale = "Odds ratios" if odds else "Latent SDs" if scaled.method == "latent" else "Log-odds"
        parts.insert(0, say("{scale} for {event}.", scale=scale, event=event_name(words)))
        parts.append(interval_note(fit, estimates))
    if scaled.standardized:
        parts.append(standardising(scaled))
        parts.append(
            beta_interval_note(scaled) if fit.linear or estimates.interval == "robust" else ()
        )
    standard = scaled if scaled.standardized else None
    cautions = caution_nodes(words, about_the_estimates(fit, standard, estimates))
    return [joined(parts), *(paragraph.text for paragraph in cautions)]


def beta_notes(words: Vocabulary, betas: Betas) -> list[Text]:
    standard = betas.standard
    centred = say(
        "The model has products, so the estimates, correlations and VIFs come from the "
        "mean-centred fit, where the betas apply."
    )
    parts = [_level(betas.beta.level), standardising(standard), beta_interval_note(standard)]
    cautions = caution_nodes(words, about_the_estimates(standard.fit, standard, betas.beta))
    return [joined([*parts, centred if betas.centred else ()]), *(p.text for p in cautions)]


def prediction_notes(
    words: Vocabulary, fit: Fit, found: Predictions, interval: str, scale: str, level: float
) -> list[Text]:
    what = say("Predicted {name}", name=words.name(fit.design.outcome.node))
    if not fit.linear:
        kind = "log-odds" if scale == "link" else "probability"
        what = say("Predicted {kind} of {event}", kind=kind, event=event_name(words))
    elif scale == "standardized":
        what += (", in standard units",)
    aim = "a single new case" if interval == "prediction" else "the average case"
    bounds = f", with {100 * level:g}% intervals for {aim}"
    known = not math.isnan(fit.n) and fit.moments is not None
    notes = [(*what, bounds if known else "", ".")]
    if found.unit_weights:
        notes.append(say("Each new case is taken to have a weight of 1."))
    if found.beyond:
        nodes = [fit.design.inputs[text] for text in found.beyond]
        ranges = [
            say(
                "{name} ({range})",
                name=words.name(n),
                range=observed(words, n, fit.spreads[n.text]),
            )
            for n in nodes
        ]
        template = (
            "The prediction is an extrapolation in {rows}, beyond the fitted range of {ranges}."
        )
        notes.append(
            say(template, rows=plural(int(found.extrapolated.sum()), "row"), ranges=few(ranges))
        )
    if found.inestimable:
        template = "There is no prediction for {rows}: the data have no such combination of values."
        notes.append(say(template, rows=plural(found.inestimable, "row")))
    return notes
