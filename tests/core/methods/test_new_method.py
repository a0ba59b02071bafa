"""A method that is added as docs/architecture.md says works from the fit to a saved project."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from kmeans_core import cluster
from kmeans_core.base.progress import SILENT
from kmeans_core.methods.catalog import METHODS
from kmeans_core.methods.k_scores import Suggestion
from kmeans_core.methods.kmeans.nearest import squared_distances
from kmeans_core.methods.labeller import Assignment, Fit
from kmeans_core.methods.method import Method
from kmeans_core.numerics.distances import cluster_centers
from kmeans_core.recipe.choices import METHOD_CHOICES
from kmeans_core.recipe.setting import SettingChoice
from kmeans_core.store.model_file import load_model
from kmeans_core.store.project import Project, load_project, save_project

GAP_ROWS = [0, 1, 2]
ANSWERS = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")


@dataclass(frozen=True, eq=False)
class SoftCenters:
    """Gives its nearest centre 0.8 and shares out the rest. A row with gaps joins the last."""

    centers: np.ndarray

    def assign(self, points, progress=SILENT):
        nearest = ((points[:, None] - self.centers) ** 2).sum(axis=2).argmin(axis=1)
        return self._assignment(points, nearest, 0.8)

    places_gaps = True

    def assign_with_gaps(self, points, gaps, progress=SILENT):
        assert gaps.any(axis=1).all()
        return self._assignment(points, np.full(len(points), self.centers[:, 0].argmax()), 0.5)

    def _assignment(self, points, labels, own):
        k = len(self.centers)
        memberships = np.where(np.eye(k)[labels], own, (1 - own) / (k - 1))
        squares = squared_distances(points, self.centers, labels, SILENT)
        return Assignment.of(labels, squares, memberships)

    def reordered(self, order):
        return SoftCenters(self.centers[order])

    def record(self):
        return {}

    @classmethod
    def from_record(cls, centers, record):
        return cls(centers)


class ByLevel(Method):
    """A cluster for each level of the first category."""

    key, title, when_to_use, description, k_criterion = "levels", "Levels", "", "levels", ""
    labeller = SoftCenters
    uses_distance = False

    def fit(self, k, progress):
        ByLevel.last = self
        category = next(column for column in self.columns if column.kind == "category")
        labeller = SoftCenters(cluster_centers(self.points, category.level_codes(self.points)))
        return Fit(labeller, labeller.assign(self.points))

    def suggest(self, k_max, progress):
        return Suggestion(3, "It has three levels.", {}, len(self.points))


@pytest.fixture
def frame(monkeypatch):
    monkeypatch.setitem(METHODS, "levels", ByLevel)
    monkeypatch.setitem(METHOD_CHOICES, "levels", SettingChoice("Levels", ""))
    rng, group = np.random.default_rng(0), np.repeat([0, 1, 2], [60, 40, 20])
    table = pd.DataFrame({"x": 9 * group + rng.normal(size=120)})
    table["plan"] = np.array(["basic", "plus", "family"])[group]
    table["mood"] = np.array(ANSWERS)[group + np.arange(120) % 3]
    table[["north", "south"]] = np.eye(2, dtype=int)[(group > 0) * 1]
    table.loc[GAP_ROWS, "x"] = np.nan
    return table


def fitted(frame, **settings):
    return cluster(frame, method="levels", columns=list(frame), **settings)


def test_it_is_told_each_columns_kind_levels_and_gaps(frame):
    fitted(frame)
    x, plan, mood, region = ByLevel.last.columns
    assert [c.kind for c in (x, plan, mood, region)] == ["number", "category", "rating", "category"]
    assert mood.levels == ANSWERS
    assert region.levels == ("north", "south")
    assert [plan.levels[code] for code in plan.level_codes(ByLevel.last.points)] == [*frame.plan]
    gaps = ByLevel.last.gaps
    assert (gaps.rows.tolist(), np.nonzero(gaps.cells)[1].tolist()) == (GAP_ROWS, [0, 0, 0])


def test_it_places_rows_with_gaps_itself(frame):
    found = fitted(frame).assignment
    assert found.labels.tolist() == [2] * 3 + [0] * 57 + [1] * 40 + [2] * 20
    assert found.memberships[[0, 3]] == pytest.approx(
        np.array([[0.25, 0.25, 0.5], [0.8, 0.1, 0.1]])
    )
    assert found.probabilities == pytest.approx([0.5] * 3 + [0.8] * 117)


def test_a_merge_adds_up_memberships_also_after_saving(frame, tmp_path):
    result = fitted(frame, merge="1+2")
    wanted = [0.5] * 3 + [0.9] * 97 + [0.8] * 20
    assert result.assignment.probabilities == pytest.approx(wanted)
    assert result.assignment.memberships.sum(axis=1) == pytest.approx(1)

    save_project(Project(result.table, result.recipe, result), path := tmp_path / "work.kmeans")
    assert load_project(path).result.assignment.probabilities == pytest.approx(wanted)
    model = load_model(path).model
    _, placed = model.place(model.preparation.apply(result.table))
    assert np.array_equal(placed.labels, result.labels)
    assert placed.memberships == pytest.approx(result.assignment.memberships)
