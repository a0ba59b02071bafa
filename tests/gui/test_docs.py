"""The manual's commands run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from kmeans_gui.base.assets import resource

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_tour_leads_to_every_page():
    tour = (ROOT / "docs" / "tour.md").read_text(encoding="utf-8")
    pages = {page.name for page in (ROOT / "docs").glob("*.md")}
    assert pages - set(re.findall(r"\]\(([^)]+)\)", tour)) == {"tour.md"}
