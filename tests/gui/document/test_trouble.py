"""Mistakes, cancelling and crashes lose nothing."""

import sys
import threading

import pytest
from PySide6.QtWidgets import QMessageBox

from kmeans_core.run.clusterer import Clusterer
from kmeans_gui.base import system_libraries
from kmeans_gui.base.assets import resource
from kmeans_gui.commands import outputs
from kmeans_gui.document import sources
from kmeans_gui.shell.application import ErrorReporter
from tests.gui.driver import spin, wait_until

DIABETES = resource("samples/diabetes.csv")
STAGES = {
    "reading": (sources, "read_table"),
    "preparing": (Clusterer, "__init__"),
    "fitting": (Clusterer, "result"),
    "sweeping": (Clusterer, "curve"),
}


@pytest.fixture
def hold(monkeypatch):
    """Stops the next call of a stage until released. It then ends without noticing any Cancel."""
    reached, release = threading.Event(), threading.Event()

    def hold(owner, name):
        real = getattr(owner, name)

        def held(*arguments, **options):
            answer = real(*arguments, **options)
            if not reached.is_set():
                reached.set()
                release.wait(30)
            return answer

        monkeypatch.setattr(owner, name, held)
        return reached, release

    yield hold
    release.set()


def reach(studio, hold, stage):
    studio.settle(scores=True)
    reached, release = hold(*STAGES[stage])
    if stage == "reading":
        studio.window.open_file(resource("samples/tilted_synthetic.csv"))
    else:
        studio.document.edit_recipe("Scaling", scale="range")
    wait_until(reached.is_set)
    cancel = studio.controller.status.cancel
    wait_until(cancel.isVisible)
    spin()
    assert studio.window.childAt(cancel.mapTo(studio.window, cancel.rect().center())) is cancel
    return release


@pytest.mark.parametrize("stage", STAGES)
def test_cancel_keeps_the_result_on_screen(penguins, hold, stage):
    release = reach(penguins, hold, stage)
    shown = penguins.result
    penguins.controller.status.cancel.click()
    release.set()
    penguins.drain()
    penguins.settle()
    assert penguins.result is shown
    assert (penguins.space.map.scatter.coloring.codes == shown.labels).all()
    if stage in ("preparing", "fitting"):
        penguins.press_notice("cancelled", "Run again")
        assert penguins.result.recipe.scale == "range"


@pytest.mark.parametrize("stage", STAGES)
def test_a_late_answer_never_shows_over_another_file(penguins, hold, stage):
    release = reach(penguins, hold, stage)
    penguins.answers.append("Don't save")
    penguins.open(DIABETES)
    release.set()
    penguins.drain()
    penguins.settle(scores=True)
    assert penguins.result.table.name == "diabetes.csv"
    scatter = 442 * penguins.result.prepared.points.var(axis=0).sum()
    assert penguins.space.choose_k.plot.curve[1] == pytest.approx(scatter)


@pytest.mark.parametrize("stage", STAGES)
def test_closing_leaves_no_worker_behind(penguins, hold, stage):
    release = reach(penguins, hold, stage)
    threading.Timer(0.1, release.set).start()
    penguins.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("job-")]


def test_an_edit_never_cancels_an_export(penguins, hold, tmp_path):
    reached, release = hold(outputs, "write_export")
    penguins.answers.append(tmp_path / "out.csv")
    penguins.controller.menus.actions["Export"].trigger()
    wait_until(reached.is_set)
    penguins.document.edit_recipe("Clusters", k=7)
    release.set()
    penguins.settle()
    assert "Exported 344 rows" in penguins.notices["done"].text


def test_an_export_that_is_given_up_says_so(penguins, hold, tmp_path):
    release = reach(penguins, hold, "fitting")
    penguins.answers.append(tmp_path / "out.csv")
    penguins.controller.menus.actions["Export"].trigger()
    penguins.controller.status.cancel.click()
    release.set()
    penguins.drain()
    assert "not written" in penguins.space.notices.words.text()
    assert not (tmp_path / "out.csv").exists()


def test_an_edit_while_a_file_opens_is_not_lost(penguins, hold):
    release = reach(penguins, hold, "reading")
    penguins.document.rename(0, "Mine")
    release.set()
    penguins.settle()
    assert "Save your work" in penguins.questions[0] and penguins.result.names[0] == "Mine"


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"PK\x03\x04broken", "bad.csv")])
def test_a_bad_file_leaves_the_open_one_open(penguins, tmp_path, content, cause):
    shown = penguins.result
    (tmp_path / "bad.csv").write_bytes(content)
    penguins.open(tmp_path / "bad.csv")
    assert cause in penguins.space.notices.words.text()
    assert penguins.result is shown


def test_a_table_without_numbers_is_shown_and_says_so(studio, tmp_path):
    (tmp_path / "words.csv").write_text("name,town\nAda,Leeds\nBo,York\nCy,Leeds\n")
    studio.open(tmp_path / "words.csv")
    assert "no number columns" in studio.space.notices.words.text()
    assert studio.space.data.view.isVisible() and studio.space.data.view.rows.rowCount() == 3
    assert not studio.controller.menus.actions["Export"].isEnabled()
    studio.press_notice("error", "Use the categories")
    assert studio.result.rows_used == 3 and studio.space.clusters.isVisible()


def test_too_many_clusters_keeps_the_last_result(studio, cases):
    studio.open(cases / "two_values.csv")
    studio.set_k(3)
    assert "distinct" in studio.space.notices.words.text()
    assert studio.result.k == 2
    assert "earlier settings" in studio.space.headline.detail.text()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a symbolic link")
def test_an_unwritable_target_is_named(penguins, tmp_path):
    (tmp_path / "out.csv").symlink_to(tmp_path / "gone" / "out.csv")
    penguins.act("Export", tmp_path / "out.csv")
    assert "out.csv" in penguins.notices["error"].text


@pytest.mark.parametrize("answer", [None, "Replace it"])
def test_exporting_onto_the_source_needs_a_yes(studio, tmp_path, answer):
    source = tmp_path / "patients.csv"
    source.write_bytes(DIABETES.read_bytes())
    studio.open(source)
    studio.act("Export", source, answer)
    assert "Replace the source file" in studio.questions[0]
    assert (source.read_bytes() == DIABETES.read_bytes()) == (answer is None)


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_error_goes_to_the_log_and_one_dialog(penguins, monkeypatch):
    funnel = ErrorReporter(penguins.window)
    monkeypatch.setattr(sys, "excepthook", funnel.report)
    penguins._responder.stop()
    with monkeypatch.context() as broken:
        broken.setattr(Clusterer, "result", lambda *_: 1 / 0)
        for k in (4, 5):
            penguins.document.edit_recipe("Clusters", k=k)
            penguins.settle()
    assert funnel.path.read_text().count("ZeroDivisionError") == 2
    (dialog,) = penguins.window.findChildren(QMessageBox)
    dialog.accept()
    spin()
    penguins._responder.start()
    penguins.set_k(6)
    assert penguins.result.k == 6


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack Qt's libraries")
def test_a_missing_library_is_named_with_its_install_line(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(system_libraries, "_loads", lambda name: "cursor" not in name)
    assert "apt-get install libxcb-cursor0\n" in system_libraries.why_qt_cannot_start()
