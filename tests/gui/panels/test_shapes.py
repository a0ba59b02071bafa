"""Groups that are not round, in the window."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_circles

from kmeans_gui.panels.choose_k import ChooseKPanel
from kmeans_gui.panels.map import MapPanel
from kmeans_gui.plots.map.picture import map_picture


def test_auto_says_why_it_follows_rings_and_can_be_overruled(studio, tmp_path):
    points, _ = make_circles(400, noise=0.04, factor=0.45, random_state=0)
    pd.DataFrame(points, columns=["x", "y"]).to_csv(path := tmp_path / "rings.csv", index=False)
    studio.open(path)
    studio.settle(scores=True)
    assert studio.result.sizes == (200, 200)
    assert "dense regions" in studio.window.findChild(ChooseKPanel).reason.text()
    axes = studio.window.findChild(MapPanel).scatter.axes
    badges = map_picture(axes, studio.result.labels, curved=True).centers
    assert np.allclose(sorted(np.linalg.norm(badges, axis=1)), [0.45, 1], atol=0.1)

    studio.document.edit_recipe("Method", method="kmeans")
    studio.settle(scores=True)
    assert studio.result.recipe.method == "kmeans"
    assert "dense regions" not in studio.window.findChild(ChooseKPanel).reason.text()
