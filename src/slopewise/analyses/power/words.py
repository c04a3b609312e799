"""A power analysis in sentences that can go into an ethics form."""

from __future__ import annotations

import math

from slopewise.analyses.power.plans import StudyPlan
from slopewise.document.inline import Cell, Number, Text
from slopewise.document.nodes import Node, Paragraph
from slopewise.document.text import joined, say
from slopewise.wording.phrases import plural

_USUAL_POWER = 0.8


def plan_sentences(plan: StudyPlan) -> list[Node]:
    study = plan.study
    fields: dict[str, Cell] = {
        "n": plural(study.n, "participant"),
        "power": achieved(study.power),
        "target": asked(plan.target or 0),
        "effect": effect_phrase(plan),
        "test": test_name(plan),
    }
    templates = {
        "n": "A sample of {n} is needed for {target} power to detect an effect of {effect} in "
        "{test}.",
        "power": "A sample of {n} gives {power} power to detect an effect of {effect} in {test}.",
        "effect": "With {n}, the smallest effect that can be detected with {target} power is "
        "{effect}, in {test}.",
    }
    recruit = say(
        "To allow for a dropout of {share}, {count:count} should be recruited.",
        share=asked(plan.dropout),
        count=plan.recruit,
    )
    answer = [say(templates[plan.solved], **fields), recruit if plan.dropout else None]
    return [Paragraph(joined(answer)), Paragraph(joined([_meaning(plan), _advice(plan)]))]


def _meaning(plan: StudyPlan) -> Text:
    return say(
        "If the true effect is that size, {power} of such studies will find it significant. This "
        "takes the predictors' values as fixed, and the errors as independent and normal with "
        "equal variance.",
        power=achieved(plan.study.power),
    )


def _advice(plan: StudyPlan) -> Text:
    if plan.out_of_reach:
        return say(
            "No step in a model with *R*² = {r2} can be that large, so this sample is too small.",
            r2=_share(plan.r_squared),
        )
    if plan.solved != "power" or plan.study.power >= _USUAL_POWER:
        return ()
    larger = plan.study.large_enough(_USUAL_POWER)
    if larger.power < _USUAL_POWER:
        return ()
    template = "The usual aim of {aim} power would need {n}."
    return say(template, aim=asked(_USUAL_POWER), n=plural(larger.n, "participant"))


def test_name(plan: StudyPlan) -> Text:
    study = plan.study
    if study.tested == 1:
        test = say("the two-sided *t* test of {which} slope", which="the" if plan.whole else "one")
    elif plan.whole:
        test = say("the overall *F* test")
    else:
        test = say("the *F* test of a step of {k:count} predictors", k=study.tested)
    return say(
        "{test} {of} a linear regression with {k}{in_all} (α = {alpha})",
        test=test,
        of="of" if plan.whole else "in",
        k=plural(study.predictors, "predictor"),
        in_all="" if plan.whole or study.tested == 1 else " in all",
        alpha=f"{study.alpha:.4g}".removeprefix("0"),
    )


def effect_phrase(plan: StudyPlan) -> Text:
    """Cohen's f², and the same effect in the terms that researchers think in."""
    study, same = plan.study, list[Text]()
    if plan.whole:
        same.append(say("*R*² = {r2}", r2=_share(plan.r_squared)))
    elif not math.isnan(plan.delta_r_squared):
        gain, full = _share(plan.delta_r_squared), _share(plan.r_squared)
        same.append(say("Δ*R*² = {gain} of a full *R*² of {full}", gain=gain, full=full))
    if study.tested == 1:
        r = _share(math.sqrt(study.partial_r_squared))
        same.append(say("{kind}*r* = ±{r}", kind="" if plan.whole else "partial ", r=r))
    same = same or [say("partial *R*² = {r2}", r2=_share(study.partial_r_squared))]
    size = Number(study.f_squared, "fixed", places=_places(study.f_squared))
    return say("*f*² = {size} ({same})", size=size, same=joined(same, "; "))


def _share(value: float) -> Number:
    return Number(value, "bounded", places=_places(value))


def _places(value: float) -> int:
    """Three significant digits, since n follows the effect closely, but no trailing zeros."""
    return max(2, len(f"{float(f'{value:.3g}'):.12f}".rstrip("0").partition(".")[2]))


def achieved(power: float) -> Number:
    """No study is sure to succeed, so the most that is said is "> 99.9%"."""
    return Number(min(power, 0.9999), "percent", places=1)


def asked(share: float) -> str:
    return f"{100 * share:.10g}%"
