"""Start the app, and use it by its labels as a person would."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from bs4 import BeautifulSoup

EXAMPLES = Path(__file__).parents[2] / "examples"
STUDY = EXAMPLES / "study.csv"
_TEXT = """() => [...document.querySelectorAll(".answer:not([aria-busy=true])")].map((each) => {
    const copy = each.cloneNode(true);
    copy.querySelectorAll(".actions").forEach((buttons) => buttons.remove());
    return copy.textContent.replace(/\\s+/g, "");
}).join("")"""


@contextmanager
def started(*arguments, **environment):
    command = [sys.executable, "-m", "slopewise", "app", "--no-browser", *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "text": True, "env": os.environ | environment}
    with subprocess.Popen(command, **options) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.terminate()


class User:
    def __init__(self, page):
        self.page = page

    def press(self, *names):
        for name in names:
            self.page.get_by_role("button", name=name, exact=True).first.click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True).and_(
            self.page.locator(":not(div, section, [type=radio])")
        )

    def choose(self, label, option):
        self.field(label).select_option(option)

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).blur()

    def tick(self, *labels):
        for label in labels:
            self.field(label).last.click()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def open(self, path, button="Open"):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(path)

    def model(self, path, formula):
        self.open(path)
        self.press("Go on to the model")
        self.type("Formula", formula)

    def download(self, button, folder):
        with self.page.expect_download() as download:
            self.press(button)
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path

    def finds(self, *results):
        """Wait for every word and number of the library's own results, or for some text."""
        for result in results:
            if not isinstance(result, str):
                result = BeautifulSoup(result.to_html(), "html.parser").get_text()
            wanted = "".join(result.split())
            try:
                found = f"(wanted) => ({_TEXT})().includes(wanted)"
                self.page.wait_for_function(found, arg=wanted, polling=20)
            except Exception:
                assert wanted in self.page.evaluate(_TEXT)
                raise

    def sees(self, text):
        self.page.get_by_text(text).first.wait_for()

    def formula(self):
        return self.field("Formula").input_value()
