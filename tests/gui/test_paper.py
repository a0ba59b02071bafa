"""A paper's work through the real window: the design, Table 1, a replication and the report."""

import numpy as np
import pytest

import kmeans_core
from kmeans_core.run.compare.replication import Discovery
from kmeans_gui.report.headless import write_report
from tests.core.present.test_survey_design import schools
from tests.gui.report_files import text_of
from tests.gui.shaping_driver import Shaper


def survey():
    frame = schools(pupils=10)
    return frame.assign(Score=frame.Score + 9 * (frame.index % 3), Wave=[*"AB"] * 100)


def test_the_design_the_table_and_a_replication_by_mouse(studio, tmp_path):
    survey().to_csv(path := tmp_path / "survey.csv", index=False)
    studio.open(path)
    studio.use_columns("Score")
    studio.set_k(3)
    studio.document.rename(0, "First")
    labels, hand = studio.result.labels, Shaper(studio)
    hand.show("Data")
    for name, *path_in_menu in (
        ("Region", "Survey design", "Strata"),
        ("School", "Survey design", "Sampling units"),
        ("Wave", "Replicate", "Fit on A, and test on the rest"),
    ):
        hand.header(name, *path_in_menu)
    assert studio.result.recipe.design_columns == ("Region", "School")
    assert np.array_equal(studio.result.labels, labels) and studio.result.names[0] == "First"
    compare = studio.space.compare
    assert compare.isVisible() and compare.summary.text().startswith("All 3 clusters replicate")

    hand.show("Summary")
    table = studio.controller.pages.by_title["Summary"].table
    studio.pick(table.form, "mean")
    table.rows.click()
    dialog = hand.dialog
    hand.click(dialog.columns.none)
    for name in ("Height", "Score", "Lunch"):
        lines = dialog.columns.lines
        hand.click(lines.viewport(), lines.visualItemRect(dialog.columns.items[name]).center())
    hand.click(dialog.order.viewport(), dialog.order.visualItemRect(dialog.order.item(2)).center())
    hand.click(dialog.up)
    hand.ok()
    assert studio.document.view.table_columns == ("Height", "Lunch", "Score")
    assert studio.cells(table.view)["Height"][-3].startswith("F(2, 9) =")

    studio.act("Save", project := tmp_path / "paper.kmeans")
    studio.open(project)
    assert studio.document.view.discovery == Discovery("Wave", "A")
    studio.act(
        "Report", lambda dialog: dialog.format.show_key(".html"), page := tmp_path / "r.html"
    )
    said = text_of(page)
    for words in "the strata (Region)", "adjusted Wald F", "Wave = A (n = 100)", "in z units":
        assert words in said


def test_a_small_table_names_its_rows_in_the_window_and_not_in_a_report(studio, tmp_path):
    frame = (
        survey()[["Score"]][:30]
        .assign(Rank=lambda own: own.Score + own.index % 7)
        .assign(Town=[f"Town {chr(65 + i)}x" for i in range(30)])
    )
    frame.to_csv(path := tmp_path / "towns.csv", index=False)
    studio.open(path)
    studio.document.edit_recipe("Ward", method="ward", k=3, distance="plain")
    studio.settle()
    studio.space.maximizer.fill(studio.space.views)  # only the names that fit are drawn
    studio.settle()
    (scatter := studio.space.map.scatter).grab()
    assert len(scatter.cases.drawn) > 20 and scatter.cases.drawn.keys() <= {*frame.Town}
    studio.tab(studio.space.views, "Hierarchy")
    (tree := studio.space.hierarchy.tree).grab()
    assert sorted(tree.branches.names) == sorted(frame.Town)
    heights = tree.branches.dendrogram.heights
    cuts = np.array([tree.cut_at(k) for k in range(2, 6)])
    halfway = (heights[:-1] + heights[1:])[::-1][:4] / 2
    assert np.corrcoef(cuts, halfway)[0, 1] == pytest.approx(-1)

    write_report(studio.result, page := tmp_path / "r.html", sections=["dendrogram", "map"])
    assert "Dendrogram" in text_of(page) and "Town" not in page.read_text("utf-8")


def test_the_command_and_python_replicate_alike(cli, tmp_path, application):
    survey().to_csv(path := tmp_path / "survey.csv", index=False)
    command = "cluster", path, "-k", 3, "--columns", "Score", "Height", "--no-log", "--replicate"
    result = kmeans_core.cluster(path, 3, columns=["Score", "Height"], log=[])
    half = cli(*command, "--json").json["replication"]
    assert half["adjusted_rand"] == kmeans_core.replicate(result).agreement
    more = (
        "--table-style",
        "mean",
        "--table-rows",
        "lunch",
        "w",
        "--sections",
        "table",
        "replication",
    )
    done = cli(*command, "Wave=B", "--report", page := tmp_path / "r.html", *more)
    kappa = f"κ {kmeans_core.replicate(result, 'Wave', 'B').kappa:.2f}"
    assert (
        kappa in done.out
        and kappa in text_of(page)
        and "Not used for clustering Lunch" in text_of(page)
    )
    refused = cli(*command, "Wave=C", "-o", out := tmp_path / "out.csv")
    assert refused.status and "They have A or B" in refused.err and not out.exists()


def test_a_refreshed_project_reports_with_its_design(cli, tmp_path, application):
    survey().to_csv(path := tmp_path / "survey.csv", index=False)
    result = kmeans_core.cluster(path, 3, columns=["Score"], log=[], strata="Region", psu="School")
    kmeans_core.save(result, project := tmp_path / "paper.kmeans")
    report = "--report", tmp_path / "r.html", "--table-style", "mean", "--sections", "table"
    assert cli("refresh", project, path, *report).status == 0
    assert "allow for the strata (Region)" in text_of(tmp_path / "r.html")
