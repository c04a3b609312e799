"""Figures show what their specification says."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from journeys import render_samples as samples

from slopewise.document import figures as f
from slopewise.document.nodes import Document, Figure
from slopewise.render.figures import draw, encoded
from slopewise.render.html import page

# Read as mathematics, this would raise an error.
LABEL = samples.LONG + r" $\nothing{$"


def single(*layers, x=None, y=None):
    return Figure([f.Panel(x or f.Axis("x"), y or f.Axis("y"), layers)], "Caption", "Alt")


@pytest.mark.parametrize("kind", samples.figures(10))
def test_long_labels_stay_inside(kind):
    figure = draw(samples.figures(50, LABEL)[kind])
    assert figure._repr_png_().startswith(b"\x89PNG")
    for axes in figure.axes:
        labels = [axes.xaxis, axes.yaxis, axes.zaxis] if kind == "plane" else [axes]
        for artist in (*labels, *figure.legends):
            assert figure.bbox.padded(1).count_contains(artist.get_tightbbox().corners()) == 4


def test_the_second_scale_is_the_linear_map_of_the_first():
    x = f.Axis("x", second=f.Rescaled("z", centre=10, spread=3))
    (axes,) = draw(single(f.Line([5, 15], [0, 1]), x=x)).axes
    axes.figure.draw_without_rendering()
    raw = axes.transData.transform([(7, 0), (13, 0)])[:, 0]
    standard = axes.child_axes[0].transData.transform([(-1, 0), (1, 0)])[:, 0]
    assert standard == pytest.approx(raw)


def test_rows_run_downwards_and_an_endless_interval_stays_in_view():
    layer = f.Intervals([0, 1], [2, 0.5], [1.5, 0], [np.inf, 0.9])
    (axes,) = draw(single(layer, x=f.Axis(log=True), y=f.Axis(levels=["a", "b"]))).axes
    assert axes.yaxis_inverted()
    low, high = axes.get_xlim()
    assert 0.3 < low < 0.5
    assert 2 < high < 3


@pytest.mark.parametrize("values", [[], [3.0], [3.0] * 3000, [np.nan, 1e-12, 2e-12], [0, 1e18]])
def test_degenerate_data_are_drawn(values):
    assert encoded(single(f.Points(values, values)), "svg").startswith(b"<?xml")


def test_a_page_stays_small_however_many_cases_there_are():
    assert len(page(Document(list(samples.figures(200_000).values())))) < 2_000_000


def test_threads_draw_the_same_picture():
    figure = samples.figures(30)["slopes"]
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: encoded(figure, "png", dpi=60), range(4)))) == 1


def test_heavy_libraries_load_only_when_needed():
    program = """
import sys
from render_samples import figures, report
from slopewise.render import html, saving, text
html.fragment(report()), text.as_text(report())
assert not {"matplotlib", "docx", "xlsxwriter"} & set(sys.modules)
html.page(report(pictures=[figures()["forest"]]))
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parent, check=True)
