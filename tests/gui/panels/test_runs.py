"""The list of runs, comparing with a column, and the scores of rows and of each k."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QLineEdit
from sklearn import metrics

from kmeans_gui.document.listing import BORDERLINE
from tests.gui.commands.test_new_data import click_cell


def lines(table):
    shown = [place for place in range(table.columnCount()) if not table.isColumnHidden(place)]
    return [[table.item(line, place).text() for place in shown] for line in range(table.rowCount())]


def test_a_pinned_run_is_described_named_restored_and_removed(penguins, tmp_path):
    space, runs = penguins.space, penguins.space.runs
    penguins.set_k(2)
    penguins.document.rename(1, "Gentoo")
    pinned = penguins.result
    penguins.tab(space.views, "Compare")
    penguins.click(space.compare.pin)
    penguins.set_k(3)
    penguins.pick(runs.outcome, "species")
    penguins.settle(scores=True)

    both = (pinned.labels >= 0) & (penguins.result.labels >= 0)
    agreement = metrics.adjusted_rand_score(pinned.labels[both], penguins.result.labels[both])
    separation = metrics.silhouette_score(*pinned.unweighted)
    title, k, smallest, apart, stable, outcome, agrees, differs = lines(runs.list)[1]
    assert (title, k, differs) == ("Pin 1", "2", "Number of clusters: 2")
    assert (apart, agrees) == (f"{separation:.2f}", f"{agreement:.2f}")
    assert smallest == f"{min(pinned.shares):.0%}" and float(stable) > 0.9
    assert int(outcome[:-1]) < int(lines(runs.list)[0][5][:-1])

    click_cell(penguins, runs.list, 1, 1)
    penguins.click(runs.rename)
    penguins.type(runs.list.findChild(QLineEdit), "<b>Two</b>")
    assert "2 in <b>Two</b>." in space.compare.settings.text()
    penguins.act("Save", tmp_path / "runs.kmeans")
    penguins.open(tmp_path / "runs.kmeans")
    assert lines(runs.list)[1][0] == "<b>Two</b>"

    click_cell(penguins, runs.list, 1, 1)
    penguins.click(runs.restore)
    assert np.array_equal(penguins.result.labels, pinned.labels)
    assert penguins.result.names[1] == "Gentoo" and lines(runs.list)[1][-1] == "Nothing"
    penguins.click(runs.remove)
    assert len(lines(runs.list)) == 1 and "raw values" in space.compare.settings.text()


def test_a_column_is_the_other_side_and_other_preparations_are_tried(penguins):
    space, panel = penguins.space, penguins.space.compare
    penguins.set_k(3)
    penguins.tab(space.views, "Compare")
    penguins.pick(panel.other, "species")
    result = penguins.result
    rows = result.prepared.rows
    species, labels = np.array(result.table.column("species").texts(rows)), result.labels[rows]
    assert f" {metrics.adjusted_rand_score(species, labels):.2f} " in panel.summary.text()
    (_, *across), *counts = panel.moved.grid.as_text()
    expected = pd.crosstab(labels, species)[across].to_numpy()
    assert [[int(c.replace("·", "0")) for c in line[1:]] for line in counts] == expected.tolist()
    click_cell(penguins, panel.moved, 0, 0)
    assert len(space.data.view.rows.order) == expected[0, 0]

    penguins.tab(space.tables, "Other preparations")
    penguins.settle(scores=True)
    assert space.preparations.summary.text().startswith("Every cluster survives all ")


def test_scores_by_k_are_scikit_learns_and_borderline_rows_are_listed(penguins):
    space = penguins.space
    penguins.act("Scores")
    penguins.settle(scores=True)
    click_cell(penguins, space.scores.view, 3, 0)
    penguins.settle(scores=True)
    points, labels = penguins.result.unweighted
    *_, apart, _, variance_ratio, similarity = penguins.cells(space.scores.view)["4 clusters"]
    assert apart == f"{metrics.silhouette_score(points, labels):.2f}"
    assert apart == f"{space.scores.silhouettes.means.overall:.2f}"
    assert float(variance_ratio.replace(",", "")) == pytest.approx(
        metrics.calinski_harabasz_score(points, labels), abs=0.5
    )
    assert similarity == f"{metrics.davies_bouldin_score(points, labels):.2f}"
    widths = metrics.silhouette_samples(points, labels)
    ends = [outline[[0, -1]] for outline in space.scores.silhouettes.outlines]
    assert np.allclose(ends, pd.Series(widths).groupby(labels).agg(["max", "min"]))

    penguins.tab(space.tables, "Rows")
    penguins.pick(space.data.filter, BORDERLINE)
    view = space.data.view
    section = view.header.logicalIndex(1)
    penguins.click(view.header.viewport(), QPoint(view.columnViewportPosition(section) + 20, 8))
    shown = [view.rows.cell(line, section) for line in range(view.rows.rowCount())]
    assert shown and shown == [f"{width:z.2f}" for width in np.sort(widths[widths < 0.1])]
