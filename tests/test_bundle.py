"""Tries the built app outside the checkout, with no Python on the path. It needs an X screen.

A library that is imported late, and that the bundle lacks, shows only when its feature is used.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import pyreadstat
import pytest

from kmeans_gui.base.assets import resource
from tests import shop
from tests.writers import write_damaged_sav, write_xls

pytestmark = pytest.mark.skipif(
    "KMEANS_BUNDLE" not in os.environ, reason="KMEANS_BUNDLE names no built app"
)
BIRDS = pd.read_csv(resource("samples/penguins.csv")).iloc[:, 2:6].set_axis(list("abcd"), axis=1)
WRITERS = {
    "t.csv": lambda path: BIRDS.to_csv(path, index=False),
    "t.csv.gz": lambda path: BIRDS.assign(größe="é").to_csv(
        path, index=False, sep=";", encoding="cp1252"
    ),
    "t.xlsx": lambda path: BIRDS.to_excel(path, index=False),
    "t.xls": lambda path: write_xls(BIRDS, path),
    "t.ods": lambda path: BIRDS.to_excel(path, index=False),
    "t.parquet": BIRDS.to_parquet,
    "t.sav": lambda path: pyreadstat.write_sav(BIRDS, path),
    "t.dta": lambda path: pyreadstat.write_dta(BIRDS, path),
    "t.xpt": lambda path: pyreadstat.write_xport(BIRDS, path),
}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return shutil.copytree(
        os.environ["KMEANS_BUNDLE"], tmp_path_factory.mktemp("app") / "app", symlinks=True
    )


@pytest.fixture
def place(tmp_path):
    """Where and how the programs run."""
    BIRDS.to_csv(tmp_path / "birds.csv", index=False)
    screen = {name: os.environ[name] for name in ("DISPLAY", "XAUTHORITY") if name in os.environ}
    return {
        "cwd": tmp_path,
        "env": {"PATH": "", "HOME": str(tmp_path), "LANG": "C.UTF-8", **screen},
    }


@pytest.fixture
def run(bundle, place):
    def run(*arguments):
        done = subprocess.run(
            [bundle / "kmeans-cli", *arguments], capture_output=True, text=True, **place
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def eventually(look):
    deadline = time.monotonic() + 90
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def xdotool(*arguments):
    return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout.split()


def test_it_is_small_and_has_its_licences(bundle):
    assert sum(file.lstat().st_size for file in bundle.rglob("*")) <= 600e6
    assert "Redistribution" in (bundle / "licenses" / "numpy.txt").read_text()
    assert "FreeType" in (bundle / "licenses" / "native" / "FreeType.txt").read_text()
    assert list((bundle / "licenses" / "system").glob("libglib*.txt"))
    assert "PostgreSQL Global" in (bundle / "licenses" / "adbc-driver-postgresql.txt").read_text()
    assert not list(bundle.rglob("*irtual*eyboard*"))


@pytest.mark.parametrize("name", WRITERS)
def test_it_reads(run, tmp_path, name):
    WRITERS[name](tmp_path / name)
    columns = json.loads(run("inspect", name, "--json"))["columns"]
    assert columns[3]["mean"] == pytest.approx(BIRDS.d.mean())


@pytest.mark.parametrize("connect", [sqlite3.connect, duckdb.connect])
def test_it_reads_a_database_file(run, tmp_path, connect):
    with closing(connect(str(tmp_path / "t.db"))) as made:
        made.execute("CREATE TABLE t AS SELECT 1 AS a UNION SELECT 2")
        made.commit()
    assert json.loads(run("inspect", "t.db", "--json"))["rows"] == 2


@pytest.mark.parametrize("through_odbc", [False, True])
def test_postgresql_runs_its_steps(run, place, server, through_odbc):
    server.load("lines", shop.LINES, lines := shop.order_lines())
    place["env"]["ODBCINI"] = os.environ["ODBCINI"]
    url = "odbc://test@Shop" if through_odbc else server.url()
    steps = "--sample", "200", "--per", "customer", "-k", "3", "--json"
    said = json.loads(run("cluster", "--database", url, "--table", "lines", *steps))
    assert said["rows"] == len({line[1] for line in lines} - {None})


def test_it_survives_a_damaged_spss_file(bundle, place, tmp_path):
    write_damaged_sav(tmp_path / "t.sav")
    done = subprocess.run([bundle / "kmeans-cli", "inspect", "t.sav"], capture_output=True, **place)
    assert (done.returncode, b"damaged" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    "option",
    [
        "--method=kmeans",
        "--method=mixture",
        "--method=bayesian",
        "--method=spectral",
        "--method=ward",
        "--method=classes",
        "--method=density",
        "--where=a > 35",
        "--distance=decorrelated",
        "--distance=learned",
    ],
)
def test_it_runs_saves_and_applies(run, tmp_path, option):
    run("cluster", "birds.csv", option, "-o", "out.xlsx", "--save", "p.kmeans")
    run("apply", "p.kmeans", "birds.csv", "-o", "again.parquet")
    first, again = (
        pd.read_excel(tmp_path / "out.xlsx", engine="openpyxl"),
        pd.read_parquet(tmp_path / "again.parquet"),
    )
    assert first.cluster.nunique() > 1
    assert first.cluster.fillna(0).tolist() == again.cluster.fillna(0).tolist()


def test_it_writes_a_report_and_sql(run, tmp_path):
    run("cluster", "birds.csv", "--report", "r.pdf", "--save-model", "m.kmodel")
    assert (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF")
    assert "SELECT" in run("sql", "m.kmodel", "--table", "birds", "--dialect", "snowflake")
    run("cluster", "birds.csv", "--report", "r.html", "--typing-tool", "tool.xlsx")
    assert b"<html" in (tmp_path / "r.html").read_bytes()
    assert (tmp_path / "tool.xlsx").read_bytes().startswith(b"PK")
    for name in ("r.pptx", "r.xlsx"):
        run("cluster", "birds.csv", "--report", name)
        assert (tmp_path / name).read_bytes().startswith(b"PK")


def test_its_window_shows_every_view_exports_and_reports(bundle, place, tmp_path):
    def focus(title):
        window = eventually(lambda: xdotool("search", "--onlyvisible", "--name", title))[0]
        xdotool("windowfocus", "--sync", window)

    def save(keys, title, path):
        focus("birds.csv")
        eventually(
            lambda: xdotool("key", keys, "sleep", "1", "search", "--onlyvisible", "--name", "^What")
        )
        focus("^What to")
        xdotool("key", "Return")
        focus(title)
        xdotool("key", "ctrl+a", "type", path)
        xdotool("key", "Return")
        eventually(path.exists)

    app = subprocess.Popen([bundle / "kmeans-gui", "birds.csv"], **place)
    try:
        save("ctrl+e", "^Export$", tmp_path / "out.csv")
        focus("birds.csv")
        for view in "24653":
            xdotool("key", f"ctrl+{view}", "sleep", "1")
        save("ctrl+r", "^Report$", tmp_path / "report.html")
        focus("birds.csv")
        xdotool("key", "F1")
        eventually(lambda: xdotool("search", "--name", "manual"))
        focus("birds.csv")
        xdotool("key", "ctrl+q")
        assert app.wait(60) == 0
    finally:
        app.kill()
    assert pd.read_csv(tmp_path / "out.csv").cluster.count() == 342
    assert "Compared with raw values" in (tmp_path / "report.html").read_text()
    assert not list(Path(tmp_path).rglob("errors.log"))
