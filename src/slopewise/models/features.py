"""What only some kinds of model offer, and why the others cannot."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, TypeAlias

Feature: TypeAlias = Literal[
    "events",
    "classification",
    "probabilities",
    "latent",
    "precision",
    "profile",
    "ratios",
    "outcome units",
    "single cases",
    "added variables",
    "wild",
    "thresholds",
    "group effects",
    "variances",
    "independent rows",
    "random terms",
    "resampled rows",
    "one response",
    "one equation",
]
REFUSALS: Mapping[Feature, str] = {
    "events": "event= and firth= are for logistic models: glm (--family binomial).",
    "classification": "A classification table needs a logistic model: glm (--family binomial).",
    "probabilities": "Probability curves need an outcome with categories: glm (--family binomial, "
    "ordinal or multinomial).",
    "latent": "The method 'latent' is for logistic and ordinal models only.",
    "precision": "Precision weights are for linear models. Use weight_type='frequency' for counts "
    "of cases, or 'sampling' for survey weights (--weight-type).",
    "profile": "The {kind} model has no choice of interval=, which is for models from glm() with "
    "no random terms. For the intervals of betas, use standardize(interval=...).",
    "ratios": "exponentiate=True gives odds ratios or rate ratios, so it needs a model from glm().",
    "outcome units": "The {kind} model has no z-score of its outcome: that is for linear models "
    "only. Its predictors alone can be standardised.",
    "single cases": "This model has no prediction interval, which needs a linear model with no "
    "absorbed effects. Its predictions come with confidence intervals.",
    "added variables": "Added-variable plots are for linear models. Use the kind 'data'.",
    "group effects": "Only a model with groups has their effects, as in 'y ~ x + (1 | id)'.",
    "independent rows": "This rests on independent rows, which a mixed model does not have. Use "
    "anova() to test its terms, and check() for its influential groups.",
    "random terms": "Random terms are for linear, logistic and Poisson models. In the {kind} "
    "model, allow for the groups with cluster= (--cluster).",
    "variances": "This needs a mixed model, as in 'y ~ x + (1 | id)'.",
    "resampled rows": "The rows of a group belong together, so only whole groups can be resampled. "
    "Absorbed effects need cluster= (--cluster) for that, and method= (--resample) must not be "
    "'case'.",
    "thresholds": "Thresholds belong to ordinal models: glm (--family ordinal).",
    "one response": "The {kind} model predicts a probability for each category, which this figure "
    "has no room for. Use the kind 'probability'.",
    "one equation": "The {kind} model has a slope for each category, which this figure has no room "
    "for. Use the kind 'probability', or johnson_neyman() for the boundaries.",
    "wild": "The wild bootstrap flips residuals, which would give events, counts or categories "
    "impossible outcomes, and ignores groups. For the {kind} model, leave out method= "
    "(--resample).",
}
