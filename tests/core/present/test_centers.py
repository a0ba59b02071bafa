"""Centres in z units, sums of squares and Ward's heights, beside those of R and pandas."""

import numpy as np
import pandas as pd
import pytest

import kmeans_core
from kmeans_core.base.progress import SILENT
from kmeans_core.present.case_names import case_names
from kmeans_core.present.centers import sums_of_squares
from kmeans_core.run.findings import Findings
from kmeans_core.run.segments.hierarchy import Hierarchy

CRIMES = ["Murder", "Assault", "UrbanPop", "Rape"]
# R's `scale` divides by the sample standard deviation, and the app by the population's.
AS_IN_R = 49 / 50


@pytest.fixture(scope="module")
def arrests(shared_data):
    return pd.read_csv(shared_data / "published" / "usarrests.csv")


def test_usarrests_has_the_sums_of_squares_of_r(arrests):
    result = kmeans_core.cluster(arrests, 4, columns=CRIMES, log=[], details=True)
    clusters = result.details["clusters"]
    found = sorted(
        (size, AS_IN_R * own["within"]) for size, own in zip(result.sizes, clusters, strict=True)
    )
    expected = [(8, 8.316), (13, 11.952), (13, 19.922), (16, 16.212)]
    assert np.array(found) == pytest.approx(np.array(expected), abs=5e-4)
    assert result.details["between_share"] == pytest.approx(0.712, abs=5e-4)
    z = (arrests[CRIMES] - arrests[CRIMES].mean()) / arrests[CRIMES].std(ddof=0)
    centers = pd.DataFrame(result.details["z_centers"])[CRIMES]
    assert centers.to_numpy() == pytest.approx(z.groupby(result.labels).mean().to_numpy())


def test_usarrests_has_the_heights_of_r_and_a_leaf_for_each_state(arrests):
    result = kmeans_core.cluster(arrests, 4, columns=CRIMES, log=[], method="ward")
    hierarchy = Hierarchy(Findings(result).clusterer())
    whole = hierarchy.branches(result, SILENT, case_names(result.table))
    heights = whole.dendrogram.heights[::-1][:4] * AS_IN_R**0.5
    assert heights == pytest.approx([13.516, 7.188, 6.462, 3.734], abs=5e-4)
    assert [whole.names[leaf] for leaf in whole.dendrogram.leaf_of_point] == [*arrests.State]

    top = hierarchy.branches(result, SILENT, may_show=lambda rows: len(rows) >= 5)
    assert not top.names and np.bincount(top.dendrogram.leaf_of_point).min() >= 5
    assert (
        {*whole.dendrogram.heights[-3:]} <= {*top.dendrogram.heights} < {*whole.dendrogram.heights}
    )
    assert np.array_equal(top.all_heights, whole.dendrogram.heights[-len(top.all_heights) :])
    assert ((top.shares > 0).sum(axis=1) == 1).all()
    assert hierarchy.branches(result, SILENT, may_show=lambda rows: len(rows) >= 8) is None


def test_weighted_sums_of_squares_are_those_of_repeated_rows():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        random.normal(size=(90, 2)) + 5 * (np.arange(90) % 3)[:, None], columns=[*"xy"]
    )
    frame["n"] = random.integers(1, 4, 90)
    result = kmeans_core.cluster(frame, 3, columns=[*"xy"], scale="none", log=[], row_weight="n")
    rows = frame.assign(cluster=result.labels).loc[frame.index.repeat(frame.n)]
    within = (rows[[*"xy"]] - rows.groupby("cluster")[[*"xy"]].transform("mean")) ** 2
    total = ((rows[[*"xy"]] - rows[[*"xy"]].mean()) ** 2).to_numpy().sum()
    found = sums_of_squares(result)
    assert found.between_share == pytest.approx(1 - within.to_numpy().sum() / total)
    assert found.within.sum() == pytest.approx(result.cost)
