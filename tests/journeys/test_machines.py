"""Results do not depend on the console, the fonts or the matplotlib settings of a machine."""

import io
import os
import re
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import click
import docx
import matplotlib as mpl
import pytest
from journeys import render_samples as samples
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

import slopewise as sw
from slopewise.cli import main
from slopewise.render.figures import draw, encoded

STUDY = Path(__file__).parents[2] / "examples" / "study.csv"
ODD_SETTINGS = {
    "text.usetex": True,
    "font.size": 30,
    "axes.grid": True,
    "axes.facecolor": "black",
    "figure.constrained_layout.use": True,
    "lines.marker": "x",
    "pdf.use14corefonts": True,
    "savefig.bbox": "tight",
    "svg.fonttype": "none",
    "svg.image_inline": False,
}


def printed(result, encoding):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)) as console:
        print(result)
    return console.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii", "cp932"])
def test_results_print_in_any_encoding(encoding):
    model = sw.lm("score ~ hours * anxiety", STUDY, labels={"hours": "Łódź"})
    odds = sw.glm("passed ~ hours", STUDY)
    results = [model, model.explain(working=True), model.check(), model.anova(), odds.overview()]
    for result in [*results, model.plot().alt, sw.lm_by("score ~ hours", STUDY, "group")]:
        numbers = [re.findall(r"\d*\.\d+", printed(result, each)) for each in (encoding, "utf-8")]
        assert numbers[0] == numbers[1]


def test_symbols_are_spelt_out_and_columns_stay_in_line():
    odds = sw.glm("passed ~ hours + anxiety", STUDY, labels={"hours": "Δt"})
    assert "chi²(2)" in printed(odds.overview(), "cp1252")
    assert "chi^2(2)" in printed(odds.overview(), "ascii")
    _, rule, *rows = printed(odds.coefficients(), "ascii").splitlines()[:5]
    assert "Deltat" in rows[1]
    assert set(rule) == {"-"}
    assert len({row.index(".") for row in rows}) == 1


def test_a_saved_file_does_not_follow_the_console(tmp_path):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "ascii")):
        path = sw.lm("score ~ hours", STUDY).explain().save(tmp_path / "a.txt")
    assert "R²" in path.read_text("utf-8")


def test_click_is_told_to_expand_nothing_on_windows(monkeypatch):
    monkeypatch.setattr(click.Command, "main", lambda self, **options: options)
    assert main()["windows_expand_args"] is False


@pytest.mark.parametrize("font", ["DejaVu Serif", "DejaVu Sans"])
def test_word_has_room_for_every_number_in_a_wide_font(tmp_path, font):
    model = sw.lm("I(1000 * score) ~ hours * anxiety + group", STUDY)
    tables = docx.Document(model.report(tmp_path / "a.docx", figures=False)).tables
    cells = [cell for table in tables for row in table.rows for cell in row.cells]
    numbers = [c for c in cells if re.fullmatch(r"[−<\[\]\d.,*%\s]+", c.text)]
    assert len(numbers) > 100
    for cell in numbers:
        (paragraph,) = cell.paragraphs
        size, spacing = paragraph.style.font.size.pt, paragraph.paragraph_format
        face = FontProperties(family=font, size=size)
        width = text_to_path.get_text_width_height_descent(cell.text, face, ismath=False)[0]
        indents = sum(side.pt for side in (spacing.left_indent, spacing.right_indent) if side)
        margins = cell._tc.xpath("ancestor::w:tbl//w:tblCellMar/*/@w:w")
        assert width + indents + sum(map(int, margins)) / 20 <= cell.width.pt, cell.text


@pytest.mark.parametrize("kind", ["png", "svg", "pdf"])
def test_a_users_settings_neither_alter_a_figure_nor_are_altered(kind):
    figure = samples.figures(3000)["slopes"]
    usual = encoded(figure, kind, dpi=50)
    with mpl.rc_context(ODD_SETTINGS):
        before = mpl.rcParams.copy()
        assert encoded(figure, kind, dpi=50) == usual
        assert dict.items(mpl.rcParams) == dict.items(before)


def test_no_pdf_has_type_3_fonts():
    figure, by_the_user = samples.figures(10)["slopes"], io.BytesIO()
    with mpl.rc_context({"text.usetex": True}):
        draw(figure).savefig(by_the_user, format="pdf")
    for pdf in encoded(figure, "pdf"), by_the_user.getvalue():
        assert b"/FontFile2" in pdf
        assert b"/Type3" not in pdf


@pytest.mark.parametrize(("backend", "kept"), [("absent", None), ("svg", "svg")])
def test_the_backend_is_not_needed_and_not_changed(tmp_path, backend, kept):
    program = f"""
import slopewise as sw
sw.lm("score ~ hours", {str(STUDY)!r}).report("a.html", figures="data")
import matplotlib
assert matplotlib.get_backend(auto_select=False) == {kept!r}
"""
    environment = {**os.environ, "MPLBACKEND": backend}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)


def test_a_summary_and_a_dataset_print_in_ascii(tmp_path):
    (tmp_path / "a.csv").write_text(STUDY.read_text().replace("hours", "Łódź"), "utf-8")
    data = sw.read(tmp_path / "a.csv")
    model = sw.lm("score ~ Łódź", data)
    for result in data, model.summary():
        assert r"\u0141\xf3d\u017a" in printed(result, "ascii")
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "ascii")):
        assert "R²" in model.explain()
