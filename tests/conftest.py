import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from kmeans_cli.main import main
from kmeans_core.tables.formats.databases import access
from tests.databases import postgres_server

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# The tests never touch the system's store of passwords.
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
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


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A PostgreSQL of the tests' own, which is also the ODBC source Shop."""
    with postgres_server() as started, pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("odbc")
        started.sqlite = folder / "lite.db"
        (folder / "odbc.ini").write_text(
            f"[Shop]\nDriver=PostgreSQL Unicode\nServername={started.folder}\nPort=5432\n"
            "Database=postgres\nCommLog=0\n"
            f"[Lite]\nDriver=SQLite3\nDatabase={started.sqlite}\nBigInt=1\n"
            f"[Broken]\nDriver={folder / 'absent.so'}\n"
        )
        patch.setenv("ODBCINI", str(folder / "odbc.ini"))
        yield started


@pytest.fixture
def new_run(monkeypatch):
    """Forgets the approved databases and typed passwords, now and whenever it is called."""

    def forget():
        monkeypatch.setattr(access, "_approved", set())
        monkeypatch.setattr(access, "_typed_passwords", {})

    for name in (access.PASSWORD_VARIABLE, "PGPASSWORD"):
        monkeypatch.delenv(name, raising=False)
    forget()
    return forget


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
