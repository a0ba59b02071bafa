"""Projects, crash recovery, applying, SQL and the report."""

import re
import shutil
import sqlite3
import sys

import pandas as pd
import pytest
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QApplication

from kmeans_core.run.clusterer import Clusterer
from kmeans_gui.base.assets import resource
from kmeans_gui.dialogs.help import HelpWindow
from kmeans_gui.plots.figure import Figure
from tests.gui.driver import Driver, wait_until
from tests.shells import words_of

PENGUINS = resource("samples/penguins.csv")


def work_on(studio):
    studio.use_z_scores()
    studio.set_k(2)
    studio.act("Pin to compare")
    studio.set_k(3)
    studio.document.rename(1, "Gentoo")
    studio.pick(studio.space.map.color, "island")


def assert_restored(studio):
    assert studio.result.sizes == (132, 123, 87) and studio.result.names[1] == "Gentoo"
    assert [run.k for run in studio.document.state.pinned] == [2]
    assert studio.space.map.color.key == "island"


def test_a_project_reopens_as_it_was_left(studio, tmp_path, monkeypatch):
    source = shutil.copy(PENGUINS, tmp_path / "birds.csv")
    studio.open(source)
    work_on(studio)
    studio.act("Save", tmp_path / "birds")
    assert not studio.window.isWindowModified()
    source.unlink()
    studio.open(resource("samples/diabetes.csv"))
    monkeypatch.setattr(Clusterer, "result", lambda *_: pytest.fail("refitted"))
    studio.open(tmp_path / "birds.kmeans")
    assert_restored(studio)


def test_a_name_that_waits_for_its_cluster_is_saved(penguins, tmp_path):
    work_on(penguins)
    penguins.set_k(9)
    assert "Gentoo" not in penguins.result.names
    penguins.act("Save", tmp_path / "birds")
    penguins.open(tmp_path / "birds.kmeans")
    penguins.set_k(3)
    assert penguins.result.names[1] == "Gentoo"


def test_import_options_that_change_nothing_leave_the_work_alone(penguins):
    work_on(penguins)
    penguins.act("Import options")
    QApplication.activeModalWidget().accept()
    penguins.settle()
    assert_restored(penguins)
    assert not penguins.questions


def test_a_project_is_never_saved_over_a_table(penguins, tmp_path):
    table = shutil.copy(PENGUINS, tmp_path / "birds.csv")
    penguins.act("Save", table)
    assert table.read_bytes() == PENGUINS.read_bytes()
    assert (tmp_path / "birds.csv.kmeans").exists()


def test_closing_with_unsaved_work_asks(penguins, tmp_path):
    penguins.set_k(4)
    assert not penguins.window.close() and "Save your work" in penguins.questions[0]
    penguins.answers += ["Save", tmp_path / "work.kmeans"]
    penguins.window.close()
    wait_until(penguins.window.isHidden)
    assert (tmp_path / "work.kmeans").exists()


def test_after_a_crash_the_work_is_offered_back(penguins, user_folders):
    work_on(penguins)
    folder = user_folders / "data" / "recovery"
    penguins.document.jobs.cancel("backup")
    for stale in folder.rglob("*.kmeans"):
        stale.unlink()
    penguins.document.edited.emit()
    wait_until(lambda: list(folder.glob("*/unsaved.kmeans")))
    assert sys.platform == "win32" or folder.stat().st_mode & 0o077 == 0
    beside = Driver()
    assert "recovery" not in beside.notices  # the first window still lives
    beside.close()
    # What a crash leaves: the backup, with no living owner.
    shutil.copytree(
        next(folder.iterdir()), folder / "crashed", ignore=shutil.ignore_patterns("lock")
    )
    penguins.close()

    Driver().close()  # an offer that is not answered is made again
    again = Driver()
    again.press_notice("recovery", "Restore it")
    assert_restored(again)
    assert again.window.isWindowModified() and again.document.project_path is None
    again.close()
    assert not any(folder.iterdir())


def test_the_result_labels_a_new_file(studio, cases, tmp_path):
    studio.open(cases / "apply_train.csv")
    studio.use_columns(*(column.name for column in studio.document.table.columns))
    studio.leave_out_rows_with_gaps()
    studio.set_k(2)
    studio.act("Apply to file", cases / "apply_new.csv", tmp_path / "now.csv")
    dialog = QApplication.activeModalWidget()
    assert "3 got a cluster and 1 could not" in dialog.summary.text()
    dialog.reject()
    labels = pd.read_csv(tmp_path / "now.csv", sep=";").cluster
    assert labels[0] == labels[1] != labels[3] and pd.isna(labels[2])


def test_a_saved_model_is_applied_later(studio, tmp_path):
    studio.open(PENGUINS)
    studio.act("Save model", tmp_path / "birds.kmodel")
    studio.act("Apply a saved model", tmp_path / "birds.kmodel", PENGUINS, tmp_path / "later.csv")
    QApplication.activeModalWidget().reject()
    assert (
        pd.read_csv(tmp_path / "later.csv").cluster.fillna(0).tolist()
        == (studio.result.labels + 1).tolist()
    )


def test_the_copied_sql_gives_the_labels(penguins):
    penguins.act("SQL")
    dialog = QApplication.activeModalWidget()
    penguins.pick(dialog.dialect, "sqlite")
    penguins.click(dialog.copy)
    dialog.reject()
    database = sqlite3.connect(":memory:")
    pd.read_csv(PENGUINS).to_sql("penguins", database, index=False)
    scored = pd.read_sql(QApplication.clipboard().text(), database)
    assert scored.cluster.fillna(0).tolist() == (penguins.result.labels + 1).tolist()


def test_the_copied_command_gives_the_labels(penguins, cli, tmp_path):
    penguins.set_k(3)
    penguins.act("Copy as command")
    words = words_of(QApplication.clipboard().text())
    assert cli(*words[1:], "-o", tmp_path / "out.csv").status == 0
    labels = pd.read_csv(tmp_path / "out.csv").cluster.fillna(0)
    assert labels.tolist() == (penguins.result.labels + 1).tolist()


def test_the_report_holds_the_findings_and_no_row(donors, tmp_path):
    donors.act("Pin to compare")
    donors.set_k(3)
    donors.act("Report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    document = QTextDocument()
    document.setHtml(page)
    words = document.toPlainText()
    logs = "average_gift and months_since_gift (transformed by log(x))"
    assert [p for p in (*donors.result.names, "Compared with pin 1", logs) if p not in words] == []
    assert page.count('src="data:image/png') == page.count("src=") == 4
    assert "00017" not in words and str(resource("samples")) not in words


def test_a_report_gives_no_person_away(application, cli, tmp_path):
    people = [f"Ann {letter}son" for letter in "ABCDEFGHIJ"]
    frame = pd.DataFrame({"Wer": people * 20, "count": [*range(199), 87_654], "weight": 60})
    frame["Patient"] = [f"p{letter}x" for letter in "abcdefghij"] * 20
    frame["ward"] = ["east", "west"] * 98 + ["isolation"] * 4
    frame.loc[199, "weight"] = 43_210
    frame.to_csv(source := tmp_path / "visits.csv", index=False)
    report = tmp_path / "report.html"
    cli("cluster", source, "--columns", "count", "--no-log", "-k", 2, "--report", report)
    page = re.sub(r'base64,[^"]*', "", report.read_text(encoding="utf-8"))
    assert "1 row, 0.5%" in page and ">ward: " in page
    mean_of_all = f">{frame['count'].mean():.0f}<"  # it would give the last count back
    secrets = (
        "Ann A",
        "pax",
        "87,654",
        "43,210",
        "isolation",
        "high count",
        "count above",
        mean_of_all,
    )
    assert [secret for secret in secrets if secret in page] == []


def test_a_report_leaves_no_plot_for_pythons_exit_to_crash_on(application, cli, tmp_path):
    def plots():
        return {id(widget) for widget in application.allWidgets() if isinstance(widget, Figure)}

    before = plots()
    assert cli("cluster", PENGUINS, "--report", tmp_path / "report.html").status == 0
    assert plots() <= before


def test_help_opens_the_tour(studio):
    studio.act("Tour and manual")
    assert "Export" in studio.window.findChild(HelpWindow).pages.toPlainText()
