"""What only some kinds of model offer, and why the others cannot."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, TypeAlias

Feature: TypeAlias = Literal[
    "events",
    "classification",
    "latent",
    "precision",
    "profile",
    "ratios",
    "outcome units",
    "single cases",
    "added variables",
    "wild",
]
REFUSALS: Mapping[Feature, str] = {
    "events": "event= and firth= are for logistic models: glm (--family binomial).",
    "classification": "Classification tables and probability curves need a logistic model: glm "
    "(--family binomial).",
    "latent": "The method 'latent' is for logistic models only.",
    "precision": "Precision weights are for linear models. Use weight_type='frequency' for counts "
    "of cases, or 'sampling' for survey weights (--weight-type).",
    "profile": "interval= chooses between 'profile' and 'wald' for models from glm(). For the "
    "intervals of betas, use standardize(interval=...).",
    "ratios": "exponentiate=True gives odds ratios or rate ratios, so it needs a model from glm().",
    "outcome units": "A {kind} model has no z-score of its outcome: that is for linear models "
    "only. Its predictors alone can be standardised.",
    "single cases": "A {kind} model has no prediction interval, which needs a linear model. Its "
    "predictions come with confidence intervals.",
    "added variables": "Added-variable plots are for linear models. Use the kind 'data'.",
    "wild": "The wild bootstrap flips residuals, which would give a {kind} model impossible "
    "outcomes. Leave out method= (--resample).",
}
