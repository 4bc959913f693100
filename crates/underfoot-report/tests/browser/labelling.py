"""Labels moments in a real browser, and checks the file that the page saves.

Needs `pip install playwright`, and Chromium on the PATH or in the variable CHROMIUM. Run it from the workspace.
"""

import csv
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MARKUP = '<img src=x onerror="document.title=1">'
# What is typed, and the cell that it must become.
TYPED = [(" 雪 ", "雪"), (MARKUP, MARKUP), ("=1+1", "'=1+1"), ("-1", "-1")]


def open_page(page: Page, folder: Path, log: str) -> None:
    picture = folder / "ground.png"
    page.set_content('<body style="background: green">')
    page.screenshot(path=picture, clip={"x": 0, "y": 0, "width": 64, "height": 48})
    command = ["cargo", "run", "-q", "--release", "-p", "underfoot-report", "--example", "labelling_page", "--"]
    (folder / "page.html").write_bytes(subprocess.check_output([*command, log, *[str(picture)] * 8]))
    page.goto((folder / "page.html").as_uri())


def label_and_save(page: Page) -> list[list[str]]:
    cards = page.locator("figure")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [64] * 8
    cards.nth(0).get_by_role("button", name="grass").click()
    cards.nth(1).locator("input").focus()
    for text, _ in TYPED:
        page.keyboard.type(text)
        page.keyboard.press("Enter")
    cards.nth(5).get_by_role("button", name="雪").click()  # a typed class is offered to the others
    cards.nth(6).get_by_role("button", name="grass").dblclick()  # picked, and taken back
    assert page.get_by_role("status").inner_text() == "6 of 8 labelled"
    cards.nth(7).locator("input").fill("mud")  # saved though the field was never left
    assert page.title() == "Label the ground" and page.locator("img").count() == 8

    with page.expect_download() as download:
        page.get_by_role("button", name="Save").click()
    assert download.value.suggested_filename == "labels.csv"
    with open(download.value.path(), encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def expected_rows(log: str) -> list[list[str]]:
    labels = ["grass", *(cell for _, cell in TYPED), "雪", "", "mud"]
    rows = [["0.25", "", "glace noire, humide"]]
    rows += [[str(second), str(second + 1), label] for second, label in enumerate(labels, 1) if label]
    if not log:
        return [["start", "end", "label"], *rows]
    return [["start", "end", "label", "log"], *([*row, log] for row in rows)]


def main() -> None:
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        for log in ("", 'day "2", <b>.bag'):
            page = browser.new_page()
            errors: list[object] = []
            page.on("pageerror", errors.append)
            open_page(page, Path(folder), log)
            rows = label_and_save(page)
            assert rows == expected_rows(log), rows
            assert not errors, errors
    print("the labelling page saves what was picked and typed")


if __name__ == "__main__":
    main()
