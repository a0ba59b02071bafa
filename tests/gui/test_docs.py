"""The manual's commands run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QWidget

from kmeans_gui.base.assets import resource
from kmeans_gui.dialogs.help import HelpWindow, heading_anchor

ROOT = Path(__file__).parents[2]
TOUR = ROOT / "docs" / "guide" / "tour.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def commands(page):
    return re.findall(r"^kmeans-cli .*", page.read_text(encoding="utf-8").replace("\\\n", ""), re.M)


def programs(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands(p) or programs(p)], ids=lambda p: p.name
)
def test_the_examples_run(application, cli, page, tmp_path, monkeypatch):
    shutil.copytree(resource("samples"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for line in commands(page):
        done = cli(*shlex.split(line.partition(" > ")[0], comments=True)[1:])
        assert done.status == 0, f"{line}: {done.err}"
    names = {}
    for program in programs(page):
        exec(program, names)


def links(page):
    """Return the (file, heading) pairs that a page links to; the heading may be empty."""
    found = re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8"))
    return [((page.parent / path).resolve() if path else page, part) for path, part in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return set(map(heading_anchor, headings))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, heading in links(page):
        assert target.exists()
        assert not heading or heading in anchors(target)


def test_the_tour_leads_to_every_page():
    reached = {target for target, _ in links(TOUR)}
    assert {page.resolve() for page in PAGES[1:] if page != TOUR} - reached == set()


def test_a_link_in_the_help_window_opens_its_page_at_its_heading(application, qtbot):
    qtbot.addWidget(parent := QWidget())
    parent.resize(1366, 768)
    (window := HelpWindow(parent)).show()
    pages = window.pages

    def click(words):
        assert pages.find(words)
        place = pages.cursorRect().center() - QPoint(20, 0)
        qtbot.mouseClick(pages.viewport(), Qt.MouseButton.LeftButton, pos=place)

    assert pages.find("What to read next")
    click("Hand it over")
    click("what it leaves out")
    assert pages.source().fileName() == "handing-over.md"
    assert pages.find("What a report leaves out") and pages.cursorRect().top() < 300
