"""A mixture gives the same probabilities in the export, a project, a model file and a query."""

import json

import numpy as np
import pandas as pd
import pytest

import kmeans_core
from kmeans_core import UserError

TYPES = {"a": "double", "b": "double", "c": "double", "stars": "double", "colour": "text"}
TYPES |= {"north": "double", "south": "double"}
SET_UPS = {
    "classes": {"method": "classes"},
    "merged": {"method": "classes", "covariance": "shared", "merge": "1+3"},
    "split": {"method": "mixture", "split": 1, "scale": "range"},
    "filled": {"method": "mixture", "missing": "fill", "leave_out": 3},
    "complete": {"method": "mixture", "covariance": "equal", "missing": "skip"},
}


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=300)
    numbers = rng.normal(size=(300, 3)) @ rng.normal(size=(3, 3)) + 2 * truth[:, None]
    frame = pd.DataFrame(numbers.round(3), columns=[*"abc"])
    frame["stars"] = rng.binomial(3, 0.2 + 0.3 * truth).astype(float)
    frame["colour"] = np.array(["red", "green", "blue"])[(truth + (rng.random(300) < 0.3)) % 3]
    north = (rng.random(300) < 0.2 + 0.3 * truth).astype(float)
    return frame.mask(rng.random(frame.shape) < 0.12).assign(north=north, south=1 - north)


@pytest.fixture(scope="module", params=SET_UPS)
def result(request, frame):
    return kmeans_core.cluster(frame, 3, columns=[*frame], log=[], **SET_UPS[request.param])


def probabilities(rows, k):
    return pd.DataFrame(rows)[[f"cluster_probability_{i + 1}" for i in range(k)]].astype(float)


def test_every_placed_row_has_every_probability_in_files(result, frame, tmp_path):
    assert np.array_equal(np.isfinite(result.memberships).all(axis=1), result.labels >= 0)
    if "left out" not in str(result.prepared.notes.texts):
        assert result.memberships[result.labels >= 0].sum(axis=1) == pytest.approx(1)
    frame.to_csv(source := tmp_path / "rows.csv", index=False)
    kmeans_core.save(result, project := tmp_path / "work.kmeans")
    kmeans_core.save_model(result, model := tmp_path / "work.kmodel")
    kmeans_core.export(loaded := kmeans_core.load(project), tmp_path / "exported.csv")
    kmeans_core.apply(model, source, tmp_path / "applied.csv")
    assert loaded.fit == result.fit
    for name in ("exported", "applied"):
        found = probabilities(pd.read_csv(tmp_path / f"{name}.csv"), result.k)
        assert np.allclose(found, result.memberships, atol=1e-6, equal_nan=True)


def test_a_query_gives_the_same_labels_and_probabilities(result, frame, database, tmp_path):
    new = frame[:80].copy()
    new.loc[:5, "colour"], new.loc[3:8, "stars"], new.loc[9, "a"] = "pink", 7, 500
    new.to_csv(source := tmp_path / "new.csv", index=False)
    kmeans_core.apply(result, source, tmp_path / "applied.csv")
    applied, cells = pd.read_csv(tmp_path / "applied.csv"), new.astype(object)
    sql = kmeans_core.sql(result, "people", database.dialect)
    rows = database.answer("people", TYPES, cells.where(new.notna(), None).to_numpy().tolist(), sql)
    assert [row["cluster"] or 0 for row in rows] == applied.cluster.fillna(0).tolist()
    expected = probabilities(applied, result.k)
    assert np.allclose(probabilities(rows, result.k), expected, atol=1e-5, equal_nan=True)


def test_a_model_does_not_list_a_number_that_few_people_gave(frame, tmp_path):
    rare = frame.assign(stars=frame.stars.mask(frame.index == 0, 17))
    result = kmeans_core.cluster(rare, 2, method="classes", columns=[*frame], log=[])
    with pytest.raises(UserError, match="values of stars that fewer than 5 people hold"):
        kmeans_core.save_model(result, tmp_path / "work.kmodel")


@pytest.mark.parametrize("change", [{"start": 99}, {"values": [3, 2, 1, 0]}, {"values": []}])
def test_a_damaged_item_is_refused(frame, tmp_path, change):
    result = kmeans_core.cluster(frame, 2, method="classes", columns=["stars", "a"], log=[])
    kmeans_core.save_model(result, path := tmp_path / "work.kmodel")
    record = json.loads(path.read_text())
    record["mixture"]["items"][0] |= change
    path.write_text(json.dumps(record))
    with pytest.raises(UserError):
        kmeans_core.sql(path, "people")
