"""Every format shows the same numbers, and keeps users' text as text."""

import re
import shutil
import subprocess
from pathlib import Path

import docx
import matplotlib
import openpyxl
import pytest
from bs4 import BeautifulSoup
from journeys import render_samples as samples
from markdown_it import MarkdownIt

from slopewise.document.inline import Number
from slopewise.document.nodes import Document, Grid, GridColumn, Paragraph
from slopewise.document.text import say
from slopewise.render import html, layout, paper
from slopewise.render.saving import save

AWKWARD = [
    "=1+1",
    "<r><t>x</t></r>",
    '<script>alert(1)</script> &amp; "it\'s"',
    r"\input{x} $a_1^2$ 5% #1 ~ {b} \end{document}",
    "[a](http://b.example) ![c](d) `e` **f** _g_ | h ~~i~~",
    "1. one",
    "- two",
    "# three",
    "[4]: x",
    "* five -- six",
]
ROW = ["(Intercept)", *["41.23***", "[39.23, 43.23]", "< .001"] * 2]


def saved(document, folder, suffix):
    return save(document, folder / f"my report{suffix}")


def as_soup(document, folder, suffix):
    text = saved(document, folder, suffix).read_text(encoding="utf-8")
    if suffix == ".md":
        text = MarkdownIt().enable(["table", "strikethrough"]).render(text)
    return BeautifulSoup(text, "html.parser")


def spaced(text):
    return text.replace("\u00a0", " ")


@pytest.fixture(scope="module")
def picture():
    return samples.figures(30)["forest"]


@pytest.mark.parametrize("suffix", [".html", ".md"])
def test_pages_hold_the_tables_and_figures(tmp_path, suffix, picture):
    soup = as_soup(samples.report(pictures=[picture]), tmp_path, suffix)
    rows = soup.select("table")[1].select("tbody tr")
    assert [spaced(cell.text) for cell in rows[0].select("th, td")] == ROW
    assert "−0.0042*" in rows[2].text
    numbers = [bold.text for bold in soup.select("b, strong") if bold.text[-1].isdigit()]
    assert numbers == ["Table 1", "Table 2", "Table 3", "Figure 1"]
    assert soup.img["alt"] == picture.alt
    assert soup.img["src"].startswith("data:") or (tmp_path / soup.img["src"]).is_file()


@pytest.mark.parametrize("suffix", [".html", ".md"])
@pytest.mark.parametrize("name", AWKWARD)
def test_pages_keep_text_as_text(tmp_path, suffix, name):
    ordinary, awkward = (
        as_soup(samples.report(label, extra=[Paragraph((label,))]), tmp_path, suffix)
        for label in ("NAME", name)
    )
    assert [tag.name for tag in awkward()] == [tag.name for tag in ordinary()]
    assert spaced(awkward.text) == spaced(ordinary.text).replace("NAME", name)


def test_a_fragment_styles_only_itself_and_has_no_switch():
    soup = BeautifulSoup(html.fragment(samples.report()), "html.parser")
    selectors = ",".join(re.findall(r"([^{}]+)\{", soup.style.string)).split(",")
    assert all(selector.strip().startswith(".slopewise") for selector in selectors)
    assert not soup.select("script, input")
    assert len(soup.select("table")) == 3


def test_a_page_has_a_switch_only_if_there_is_something_to_switch():
    assert "<input" not in html.page(Document([samples.correlations("x")]))


def test_notes_that_are_no_sentences_do_not_run_together():
    grid = Grid([GridColumn(("a",), ["b"])], notes=[("Model 1: y ~ x",), ("It fits.",)])
    assert "Model 1: y ~ x. It fits.</p>" in html.fragment(Document([grid]))


def test_degrees_of_freedom_stay_on_one_line():
    text = say("*F*({df}) {f:=fixed}", df="2, 144", f=4.37)
    assert " " not in layout.flat(layout.runs(text))


def test_no_letter_is_wider_in_times_than_a_table_allows_for():
    metrics = Path(matplotlib.get_data_path(), "fonts", "pdfcorefonts", "Times-Roman.afm")
    widths = re.findall(r"WX (\d+) ; N ([A-Za-z]) ;", metrics.read_text(encoding="latin-1"))
    assert len(widths) == 52
    assert [letter for width, letter in widths if int(width) / 1000 > paper.TIMES.ems(letter)] == []


def test_word_has_real_tables(tmp_path, picture):
    name = AWKWARD[2] + "\x00"
    file = docx.Document(saved(samples.report(name, [picture]), tmp_path, ".docx"))
    spanners, header, first, second, *_ = file.tables[1].rows
    assert [cell.text for cell in spanners.cells] == ["", *["Step 1"] * 3, *["Step 2"] * 3]
    assert [spaced(cell.text) for cell in first.cells] == ROW
    assert second.cells[0].text == AWKWARD[2] + "\\x00"
    assert header.cells[1].paragraphs[0].runs[0].italic
    assert len(file.tables[1]._tbl.xpath(".//w:tblHeader")) == 2
    assert not file.element.xpath("//w:tcBorders/w:left | //w:tcBorders/w:right")
    assert file.inline_shapes[0]._inline.docPr.get("descr") == picture.alt


def test_a_table_too_wide_for_paper_is_continued_without_loss(tmp_path):
    grid = samples.regression("x", blocks=7)
    tables = docx.Document(saved(Document([grid]), tmp_path, ".docx")).tables
    assert len(tables) > 1
    assert all(sum(column.width.pt for column in table.columns) < 452 for table in tables)
    groups = [cell.text for table in tables for cell in table.rows[0].cells[1:]]
    assert groups == [column.group for column in grid.columns[1:]]


@pytest.mark.parametrize("name", AWKWARD[:3])
def test_excel_has_unrounded_numbers_and_no_formulas(tmp_path, name):
    book = openpyxl.load_workbook(saved(samples.report(name), tmp_path, ".xlsx"))
    assert book.sheetnames == ["Text", "Table 1", "Table 2", "Table 3"]
    sheet = book["Table 2"]
    values = [cell.value for cell in sheet[5][1:5]]
    assert values == pytest.approx([41.23456789, 39.23456789, 43.23456789, 1e-9], rel=1e-15)
    assert sheet["B5"].number_format == '0.00"***";-0.00"***"'
    assert sheet["A6"].value == name
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_fits_the_page_whatever_the_labels(tmp_path, picture):
    blocks = [
        (0xA0, 0x460),
        (0x1E00, 0x1F00),
        (0x2000, 0x2300),
        (0x4E00, 0x4E04),
        (0x1F600, 0x1F602),
    ]
    alphabets = [Paragraph((" ".join(map(chr, range(*block))),)) for block in blocks]
    labels = [*AWKWARD, samples.LONG, "a_very_long_name" * 6, "ŷ x̄ β̂ ά"] * 5
    long = Grid(
        [GridColumn(("[x]",), labels, "left"), GridColumn(("b",), [Number(-1.5)] * 65)], "*Long"
    )
    extra = [*alphabets, long, samples.correlations("x", 20), samples.regression("x", blocks=5)]
    path = saved(samples.report(AWKWARD[3], [picture], extra), tmp_path, ".tex")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
    run = subprocess.run([*command, path.name], cwd=tmp_path, capture_output=True, check=False)
    log = run.stdout.decode(errors="replace")
    assert run.returncode == 0, log[-1500:]
    assert "Overfull" not in log
    source = path.read_text(encoding="utf-8")
    assert r"\input" not in source
    assert source.count(r"\end{document}") == 1
    assert "41.23***" in source
    assert "$-$0.0042*" in source
