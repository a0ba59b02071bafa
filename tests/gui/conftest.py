import gc

import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QDesktopServices

from kmeans_gui.base import user_folder
from kmeans_gui.base.assets import resource
from kmeans_gui.shell.application import set_up_process
from tests.gui.driver import Driver


@pytest.fixture(scope="session")
def application(qapp):
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    set_up_process(qapp)
    yield qapp
    # The offscreen clipboard outlives Python, and would crash on deleting data that Python made.
    qapp.clipboard().clear()
    gc.enable()


@pytest.fixture
def user_folders(application, tmp_path_factory, monkeypatch):
    """Keeps the tests out of the real user's settings and backups."""
    folder = tmp_path_factory.mktemp("user")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    monkeypatch.setattr(user_folder, "_data_folder", lambda: folder / "data")
    return folder


@pytest.fixture
def opened(monkeypatch):
    """The files and folders that the window hands to other programs, which are not started."""
    paths = []
    monkeypatch.setattr(
        QDesktopServices, "openUrl", lambda url: not paths.append(url.toLocalFile())
    )
    return paths


@pytest.fixture
def studio(user_folders, opened, qtbot):
    driver = Driver()
    yield driver
    if not driver.closed:
        driver.close()
    gc.collect()


@pytest.fixture
def donors(studio):
    studio.open(resource("samples/donors_synthetic.csv"))
    return studio


@pytest.fixture
def penguins(studio):
    studio.open(resource("samples/penguins.csv"))
    return studio
