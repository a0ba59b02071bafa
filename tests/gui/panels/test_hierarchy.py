import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from scipy.cluster.hierarchy import linkage

from tests.gui.driver import LEFT


def on_screen(drawing, place):
    drawing.grab()  # places are known once it has been drawn
    return drawing.mapFromScene(place() - drawing.on_canvas(QPointF()))


def test_the_flow_shows_the_fits_that_a_click_gives(penguins):
    flow = penguins.space.hierarchy.flow
    penguins.set_k(3)
    penguins.act("Hierarchy")
    three, stage = penguins.result.labels, flow.stages[3]
    assert [each.k for each in flow.stages] == [*range(1, 11)]
    penguins.click(flow.viewport(), on_screen(flow, lambda: flow.columns[4].center()))
    assert penguins.document.recipe.k == flow.current == 4
    moved = pd.crosstab(three[three >= 0], penguins.result.labels[three >= 0], normalize=True)
    assert np.sort(stage.shares.sum(axis=2), None) == pytest.approx(np.sort(moved, None))
    QTest.keyClick(flow, Qt.Key.Key_Left)
    assert penguins.document.recipe.k == 3


def test_wards_cut_is_dragged_as_one_step(penguins):
    settings, tree = penguins.space.settings, penguins.space.hierarchy.tree
    penguins.leave_out_rows_with_gaps()
    penguins.click(settings.fold)
    penguins.pick(settings.choices["distance"], "plain")
    penguins.pick(settings.choices["method"], "ward")
    penguins.set_k(2)
    penguins.tab(penguins.space.views, "Hierarchy")
    top = tree.branches.dendrogram
    assert top.heights == pytest.approx(linkage(penguins.result.points, "ward")[-39:, 2])
    steps = penguins.document.undo_stack.index()
    start, *way = (on_screen(tree, lambda k=k: QPointF(200, tree.cut_at(k))) for k in (2, 4, 6))
    QTest.mousePress(tree.viewport(), LEFT, pos=start)
    for place in way:
        QTest.mouseMove(tree.viewport(), place)
    QTest.mouseRelease(tree.viewport(), LEFT, pos=way[-1])
    penguins.settle()
    assert penguins.result.k == 6 and penguins.document.undo_stack.index() == steps + 1
    # Each cluster is one unbroken run of leaves.
    owners = tree.branches.shares[top.leaves_under()[-1]] > 0
    assert (owners.sum(axis=1) == 1).all() and np.count_nonzero(np.diff(owners.argmax(axis=1))) == 5
