import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from kmeans_cli.main import main

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if os.name == "nt":  # there the offscreen plugin finds no fonts by itself
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"]) / "Fonts"))

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of reference data beside the checkout, which may not be redistributed."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data is not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def cases():
    """The folder of small tricky inputs with known right answers."""
    return Path(__file__).parent / "cases"


@pytest.fixture
def cli(capsys):
    """Runs kmeans-cli in this process, and gives its status, output and error output."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Finished(status, *capsys.readouterr())

    return run


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """With KMEANS_NO_SKIPS set, as `.ci/run` does where it has the reference data, a skip fails."""
    report = yield
    if report.skipped and os.environ.get("KMEANS_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"{item.nodeid} {report.longrepr[-1]}"
    return report
