"""The power curve."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from slopewise.analyses.power.plans import StudyPlan
from slopewise.analyses.power.words import achieved, effect_phrase, test_name
from slopewise.document import figures as f
from slopewise.document.nodes import Figure
from slopewise.document.text import plain, say
from slopewise.wording.phrases import plural

_POINTS = 120


def power_curve(plan: StudyPlan) -> Figure:
    study, end = plan.study, plan.curve()[-1]
    if plan.solved == "effect":
        across = np.linspace(0, end.f_squared, _POINTS)
        studies = [replace(study, f_squared=size) for size in across.tolist()]
        here, label, topic = study.f_squared, "Effect size (f²)", "effect size"
        fixed = say("with {n}", n=plural(study.n, "participant"))
        point = say("f² = {size:value}", size=here)
    else:
        across = np.unique(np.linspace(study.predictors + 2, end.n, _POINTS).round())
        studies = [replace(study, n=int(n)) for n in across]
        here, label, topic = study.n, "Sample size (n)", "sample size"
        fixed = say("for an effect of {effect}", effect=effect_phrase(plan))
        point = say("n = {n:count}", n=here)
    layers: list[f.Layer] = [
        f.Rule("y", study.power),
        f.Rule("x", here),
        f.Line(across, [each.power for each in studies]),
        f.Points([here], [study.power], plain((*point, ", power ", achieved(study.power)))),
    ]
    reached = say("At {point}, power is {power}.", point=point, power=achieved(study.power))
    return Figure(
        [f.Panel(f.Axis(label), f.Axis("Power", percent=True, limits=(0, 1.02)), layers)],
        f"Power by {topic}",
        f"Line chart. Power rises with the {topic}. {plain(reached)}",
        note=say(
            "The curve is for {test}, {fixed}. {reached}",
            test=test_name(plan),
            fixed=fixed,
            reached=reached,
        ),
    )
