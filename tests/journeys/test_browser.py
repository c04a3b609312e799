"""The HTML report in a real browser."""

import shutil
from pathlib import Path

import pytest
from journeys import render_samples as samples

import slopewise as sw
from slopewise.render.saving import save

STUDY = Path(__file__).parents[2] / "examples" / "study.csv"
CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    document = samples.report(samples.LONG, [samples.figures(30)["slopes"]])
    return save(document, tmp_path_factory.mktemp("page") / "report.html").as_uri()


@pytest.fixture
def page(browser, address):
    with browser.new_context(viewport={"width": 360, "height": 740}, offline=True) as phone:
        page = phone.new_page()
        page.goto(address)
        yield page


def units_shown(page):
    texts = ("In points.", "In standard deviations.")
    return [text for text in texts if page.get_by_text(text).is_visible()]


def test_the_switch_works_by_pointer_and_keyboard_and_print_shows_both(page):
    assert units_shown(page) == ["In points."]
    page.get_by_role("radio", name="Standard units").click()
    assert units_shown(page) == ["In standard deviations."]
    page.keyboard.press("ArrowLeft")
    assert units_shown(page) == ["In points."]
    page.emulate_media(media="print")
    assert units_shown(page) == ["In points.", "In standard deviations."]
    assert not page.get_by_role("radiogroup").is_visible()


def test_the_page_fits_a_phone_and_shows_its_figure_offline(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.get_by_role("img").evaluate("image => image.naturalWidth") > 0


@pytest.mark.parametrize("font", ["serif", "sans-serif", "monospace", "DejaVu Serif"])
@pytest.mark.parametrize("real", [False, True])
def test_no_table_is_cut_off_in_print(page, tmp_path, font, real):
    if real:
        steps = ["I(1000 * score) ~ hours", "anxiety + motivation", "group", "hours:anxiety"]
        page.goto(sw.blocks(steps, STUDY).report(tmp_path / "a.html", figures=False).as_uri())
    page.evaluate("font => { document.body.style.fontFamily = font }", font)
    page.set_viewport_size({"width": 627, "height": 900})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= 627


@pytest.mark.parametrize("standardized", [False, True])
def test_a_real_report_opens_in_its_models_units_and_switches(page, tmp_path, standardized):
    model = sw.lm("score ~ hours * anxiety", STUDY)
    model = model.standardize() if standardized else model
    page.goto(model.report(tmp_path / "real.html", figures="slopes").as_uri())
    parts = {
        "Original units": [
            "score, in original units",
            "In original units",
        ],
        "Standard units": ["score, in standard units", "One standard deviation (SD) of score"],
    }

    def visible():
        text = " ".join(page.locator("main").inner_text().split())
        return [units for units, texts in parts.items() for words in texts if words in text]

    first, second = reversed(parts) if standardized else parts
    assert visible() == [first, first]
    page.get_by_role("radio", name=second).click()
    assert visible() == [second, second]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
