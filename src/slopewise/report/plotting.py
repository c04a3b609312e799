"""A model's figures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from slopewise.analyses.checks.gathering import checks_of
from slopewise.analyses.drawing.scene import Scene
from slopewise.analyses.explain.account import Account
from slopewise.analyses.explain.category_account import account_of
from slopewise.core.errors import SlopewiseError, listed, one_of
from slopewise.core.tails import checked_level
from slopewise.document.nodes import Figure
from slopewise.inference.places import Settings
from slopewise.report import figure_kinds as kinds
from slopewise.results.subject import Subject

if TYPE_CHECKING:
    pass


def figure(
    subject: Subject,
    kind: str | None = None,
    variables: Sequence[str] = (),
    *,
    at: Settings = None,
    interval: str = "confidence",
    level: float = 0.95,
) -> Figure:
    """What a figure shows, before it is drawn."""
    scene = scene_of(account_of(subject, checked_level(level)))
    names: Sequence[str] = [
        name
        for given in variables
        for name in (given if isinstance(given, list | tuple) else [given])
    ]
    if isinstance(kind, str) and kind in scene.predictors and kind not in kinds.KINDS:
        names = [kind, *names]
        kind = None
    kind, names = kinds.best(scene, names) if kind is None else (kinds.kind_named(kind), names)
    band = one_of("interval", interval, ("confidence", "prediction")) == "prediction"
    if band:
        subject.fit.require("single cases")
    if band and subject.fit.mixed:
        raise SlopewiseError(
            "For the spread of single groups, use the kind 'groups', or predict()."
        )
    if band and kind not in kinds.WITH_LINES:
        raise SlopewiseError(
            "A prediction interval is drawn around a line, so it needs the kind 'data' or 'slopes'."
        )
    if at and kind not in kinds.WITH_VALUES:
        raise SlopewiseError(f"at= (--at) is for the kinds {listed(kinds.WITH_VALUES)}.")
    scene = replace(scene, at=at, prediction_band=band)
    return kinds.drawn(kind, with_checks(scene, subject) if kind == "checks" else scene, names)


def scene_of(account: Account) -> Scene:
    return Scene(account.subject.words, account.subject.scaled, account.standard, account.level)


def with_checks(scene: Scene, subject: Subject) -> Scene:
    return replace(scene, extremes=checks_of(subject.scaled).extremes)
