"""The notes under a model's own tables."""

from __future__ import annotations

from slopewise.analyses.coefficients.caution_words import caution_notices
from slopewise.analyses.coefficients.cautions import about_the_estimates
from slopewise.analyses.coefficients.estimates import Betas
from slopewise.core.estimates import Estimates
from slopewise.document.inline import Text
from slopewise.document.text import joined, say
from slopewise.inference.units import Scaled
from slopewise.wording.grids import interval_note
from slopewise.wording.model import beta_interval_note, estimation, standardising
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import sentence
from slopewise.wording.vocabulary import Vocabulary


def _level(level: float) -> Text:
    return () if level == 0.95 else (f"Intervals are at the {100 * level:g}% level.",)


def coefficient_notes(
    words: Vocabulary, scaled: Scaled, estimates: Estimates, ratios: bool
) -> list[Text]:
    fit, parts = scaled.fit, [_level(estimates.level), estimation(scaled.fit)]
    outcome = outcome_words(words, scaled)
    if (
        scale := (f"{outcome.ratio_name}s for ", outcome.modelled)
        if ratios
        else outcome.coefficients
    ):
        parts = [sentence(scale), *parts, interval_note(fit, estimates)]
    if scaled.standardized:
        parts.append(standardising(scaled))
        parts.append(
            beta_interval_note(scaled)
            if fit.link.straight or estimates.interval == "robust"
            else ()
        )
    standard = scaled if scaled.standardized else None
    cautions = caution_notices(words, about_the_estimates(fit, standard, estimates))
    return [joined(parts), *(notice.paragraph.text for notice in cautions)]


def beta_notes(words: Vocabulary, betas: Betas) -> list[Text]:
    standard = betas.standard
    centred = say(
        "The model has products, so the estimates, correlations and VIFs come from the "
        "mean-centred fit, where the betas apply."
    )
    parts = [_level(betas.beta.level), standardising(standard), beta_interval_note(standard)]
    cautions = caution_notices(words, about_the_estimates(standard.fit, standard, betas.beta))
    return [
        joined([*parts, centred if betas.centred else ()]),
        *(n.paragraph.text for n in cautions),
    ]
