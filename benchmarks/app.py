"""How long the app takes, as a user in Chromium sees it, on simulated data. Needs Playwright.

python benchmarks/app.py
"""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from jobs import simulated
from playwright.sync_api import sync_playwright

PREDICTORS, STARTS = 10, 3
OFFLINE = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
TICK = """async (name) => {
    const until = async (ready) => {
        while (!ready()) await new Promise(requestAnimationFrame);
        return performance.now() - start;
    };
    const settled = (part) => document.querySelector(`.answer[aria-busy=false] ${part}`);
    const start = performance.now();
    document.querySelector(`input[aria-label=${name}]`).click();
    const text = await until(() => settled("h2")?.textContent.includes(name));
    return [text, await until(() => settled("img")?.complete)];
}"""
"""Tick a predictor, and give the milliseconds until its text and its figure are on the page."""


@contextmanager
def opened(browser, *arguments):
    """A page of a new app, and the milliseconds from the command until its first screen."""
    command = [sys.executable, "-m", "slopewise", "app", "--no-browser", *map(str, arguments)]
    with browser.new_page() as page:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                page.goto(process.stdout.readline().split()[-1], wait_until="commit")
                page.wait_for_function("() => document.querySelector('main h1')")
                yield page, 1000 * (time.perf_counter() - start)
            finally:
                process.terminate()


def first_page(browser):
    with opened(browser) as (_, milliseconds):
        return milliseconds


def changes(browser, folder, rows):
    """The times of text and of figure for each further predictor. No answer is a repeated one."""
    simulated(rows, PREDICTORS, 0).write_csv(path := Path(folder, f"{rows}.csv"), float_precision=4)
    with opened(browser, path) as (page, _):
        page.get_by_role("button", name="Go on to the model").click()
        page.get_by_label("Formula").fill("y ~ x0")
        page.locator(".drawn img").wait_for()
        return zip(*(page.evaluate(TICK, f"x{j}") for j in range(1, PREDICTORS)), strict=True)


def main():
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        starts = [first_page(browser) for _ in range(STARTS)]
        text, figure = changes(browser, folder, 10_000)
        large, _ = changes(browser, folder, 1_000_000)
    print("| Wait | Median, ms | Slowest, ms | Target, ms |\n|---|--:|--:|--:|")
    for name, times, target in (
        ("From the command to the first page", starts, 1500),
        ("New text, 10,000 rows", text, 150),
        ("New figure, 10,000 rows", figure, 500),
        ("New text, 1,000,000 rows", large, 2000),
    ):
        print(f"| {name} | {median(times):,.0f} | {max(times):,.0f} | {target:,} |")


if __name__ == "__main__":
    main()
