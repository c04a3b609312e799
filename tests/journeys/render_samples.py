"""Simulated documents and figures that use every kind of node and layer."""

import numpy as np

from slopewise.document import figures as f
from slopewise.document.inline import Code, Italic, Number
from slopewise.document.nodes import (
    Bullets,
    Document,
    Figure,
    Grid,
    GridColumn,
    Heading,
    Paragraph,
    UnitSwitch,
    Verbatim,
)
from slopewise.document.text import say

LONG = "How satisfied are you, all things considered, with your life as a whole nowadays? (0–10)"


def figures(n=200, name="Study time (hours a week)"):
    rng = np.random.default_rng(7)
    x, z = rng.normal(10, 3, n), rng.normal(50, 10, n)
    fitted = 20 + 2 * x + 0.4 * z
    y = fitted + rng.normal(0, 6, n)
    residual = y - fitted
    grid = np.linspace(x.min(), x.max(), 60)
    line, margin = 40 + 2 * grid, np.hypot(1, (grid - 10) / 3)
    hours, score = f.Axis(name), f.Axis("Exam score (points)")
    rows = f.Axis(levels=[name, "Motivation", "Group: tutoring", "Age (years)"])
    groups = ["Control", name, "Online course"]
    worst = np.argsort(-abs(residual))[:3]

    def lines(curve):
        for k, series in enumerate(["40.0 (−1 SD)", "50.0 (mean)", "60.0 (+1 SD)"]):
            middle = line + (k - 1) * (grid - 4)
            yield f.Band(grid, curve(middle - margin), curve(middle + margin), series)
            yield f.Line(grid, curve(middle), series)

    def check(title, across, *layers):
        return f.Panel(f.Axis(across), f.Axis("Residual"), layers, title)

    panels = {
        "data": [
            f.Panel(
                f.Axis(name, second=f.Rescaled(f"{name}, in standard deviations", 10, 3)),
                f.Axis(score.label, second=f.Rescaled("Exam score, in standard deviations", 60, 9)),
                [
                    f.Segments(x, 40 + 2 * x, y),
                    f.Points(x, y),
                    f.Line(grid, line),
                    f.Band(grid, line - margin, line + margin, label="95% confidence band"),
                    f.Band(grid, line - 14, line + 14, label="95% prediction band"),
                ],
            )
        ],
        "plane": [
            f.Surface(
                (name, "Motivation", score.label),
                grid,
                np.linspace(20, 80, 11),
                20 + 2 * grid[:, None] + 0.4 * np.linspace(20, 80, 11),
                np.array([x, z, y, fitted])[:, :500],
            )
        ],
        "forest": [
            f.Panel(
                f.Axis("Odds ratio", log=True),
                rows,
                [
                    f.Rule("x", 1),
                    f.Intervals([0, 1], [1.8, 0.7], [1.2, 0.4], [2.7, 1.1], "Step 1"),
                    f.Intervals(
                        range(4),
                        [1.6, 0.8, 6, 1],
                        [1.1, 0, 2, 0.9],
                        [2.4, 1.3, np.inf, 1.1],
                        "Step 2",
                    ),
                ],
            )
        ],
        "means": [
            f.Panel(
                f.Axis("Group", levels=groups),
                score,
                [
                    f.Intervals(range(3), means, means - 2, means + 2, series, joined=True)
                    for series, means in [(name, np.r_[55, 62, 60]), ("Men", np.r_[56, 58, 64])]
                ],
            )
        ],
        "slopes": [f.Panel(hours, score, [f.Points(x, y), *lines(lambda value: value)])],
        "region": [
            f.Panel(
                hours,
                f.Axis("Slope of motivation"),
                [
                    f.Span(11.9, np.inf, "p < .05"),
                    f.Histogram(*np.histogram(x, 30), marginal=True),
                    f.Band(grid, (grid - 9) * 0.48 - margin, (grid - 9) * 0.48 + margin),
                    f.Line(grid, (grid - 9) * 0.48),
                    f.Rule("y", 0),
                    f.Rule("x", 11.9, "11.9"),
                ],
            )
        ],
        "probability": [
            f.Panel(
                hours,
                f.Axis("Probability of passing", percent=True, limits=(0, 1)),
                list(lines(lambda value: 1 / (1 + np.exp((60 - value) / 6)))),
            )
        ],
        "importance": [
            f.Panel(
                f.Axis("Share of variance explained", percent=True),
                rows,
                [f.Bars([0.31, 0.12, 0.05, 0.004], ["31%", "12%", "5.0%", "0.40%"])],
            )
        ],
        "checks": [
            check("Linearity", "Fitted value", f.Points(fitted, residual), f.Rule("y", 0)),
            check("Equal spread", name, f.Points(np.resize(x, 3000), np.resize(residual, 3000))),
            f.Panel(
                f.Axis("Income ($)"),
                f.Axis("Cases"),
                [f.Histogram(*np.histogram(y * 20_000, 20))],
                "Normality",
            ),
            check(
                "Influence",
                "Leverage",
                f.Points((x - 10) ** 2 / 2000, residual),
                f.Labels((x[worst] - 10) ** 2 / 2000, residual[worst], [str(i) for i in worst]),
                f.Rule("x", 0.03, "Twice the mean"),
            ),
        ],
    }
    legends = {"slopes": "Motivation", "probability": "Motivation", "means": "Gender"}
    return {
        kind: Figure(
            shown,
            f"Exam Score and {name}",
            f"A {kind} plot of {name}.",
            note=("The data are simulated.",),
            legend=legends.get(kind, ""),
        )
        for kind, shown in panels.items()
    }


def regression(name, scale=1.0, blocks=3):
    terms = ["(Intercept)", name, "Motivation", "Study time × motivation"]
    columns = [GridColumn(("Predictor",), [*terms, say("*R*²"), say("Δ*R*²")], "left")]
    for block in range(blocks):
        slopes = [scale * b for b in (41.23456789, 1.38, -0.0042, -12.5)[: block + 2]]
        blank = [None] * (4 - len(slopes))
        starred = [(Number(b), "*" * (3 - i)) for i, b in enumerate(slopes)]
        intervals = [say("[{low}, {high}]", low=b - 2, high=b + 2) for b in slopes]
        fit = [Number(0.21 + block / 10, "bounded"), Number(0.1, "bounded") if block else None]
        p_values = [Number(p, "p") for p in (1e-9, 0.004, 0.0497, float("nan"))[: len(slopes)]]
        columns += [
            GridColumn(header, [*cells, *blank, *foot], group=f"Step {block + 1}")
            for header, cells, foot in [
                (say("*b*"), starred, fit),
                (("95% CI",), intervals, [None, None]),
                (say("*p*"), p_values, [None, None]),
            ]
        ]
    notes = [say("*N* = 200. CI = confidence interval."), ("*", *say("*p* < .05."))]
    return Grid(columns, f"Regression of Exam Score on {name}", notes, rules=[4])


def correlations(name, size=5):
    r = np.corrcoef(np.random.default_rng(1).normal(size=(size, 30)))
    names = [f"{i + 1}. {name if i == 1 else 'Motivation'}" for i in range(size)]
    columns = [
        GridColumn(("Variable",), names, "left"),
        GridColumn((Italic("M"),), [Number(3.1 ** (i % 8)) for i in range(size)]),
        GridColumn(("Share of cases missing",), [Number(i / 40, "percent") for i in range(size)]),
    ]
    for j in range(size - 1):
        cells = [Number(r[i, j], "bounded") if i > j else None for i in range(size)]
        columns.append(GridColumn((str(j + 1),), cells))
    return Grid(columns, "Descriptive Statistics and Correlations")


def report(name="Study time (hours a week)", pictures=(), extra=()):
    result = say(
        "{name} predicted exam score, *b* {b:=}, β {beta:=fixed}, χ²(2) {chi:=fixed}, *p* {p:=p}, "
        "Δ*R*² {change:=bounded}, with the other predictors held constant.",
        name=name,
        b=-1.38,
        beta=-0.41,
        chi=23.4,
        p=1e-6,
        change=0.1,
    )
    nodes = [
        Heading("Results"),
        Paragraph(result),
        Paragraph(("Three cases have a large influence on the slope of ", name), "caution"),
        correlations(name),
        Heading(name, 2),
        UnitSwitch(
            [Paragraph(("In points.",)), regression(name, blocks=2)],
            [Paragraph(("In standard deviations.",)), regression(name, 0.1)],
        ),
        Bullets([(name,), ("Try ", Code(name), " instead.")]),
        *extra,
        *pictures,
        Heading("Reproducing this report"),
        Verbatim([(f'sw.lm("score ~ hours", labels={{"hours": "{name}"}})',), ("  .report()",)]),
        Paragraph(("The data are simulated.",), "note"),
    ]
    return Document(nodes, f"Exam score and {name}")
