"""Files that a release has saved open in every later one. Never write these files anew.

Each folder holds a project and a model made from invented rows, and the export made with them.
"""

import json
import zipfile
from pathlib import Path

import pytest

from kmeans_core import export
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.model_file import SavedModel, load_model, save_model
from kmeans_core.store.project import load_project, save_project
from kmeans_core.store.records.container import FORMAT_VERSION

HERE = Path(__file__).parent
every_version = pytest.mark.parametrize(
    "folder", sorted(HERE.glob("version_[0-9]")), ids=lambda folder: folder.name
)


def clusters(rows, stem="cluster"):
    return [(row[stem], row[f"{stem}_name"], row[f"{stem}_distance"]) for row in rows]


def keys(value, path=""):
    """The path of every key in a JSON value."""
    if isinstance(value, list):
        return {key for item in value for key in keys(item, path)}
    if isinstance(value, dict):
        return {key for name, item in value.items() for key in keys(item, f"{path}/{name}")}
    return {path}


@every_version
def test_a_saved_project_opens(folder, read_rows, tmp_path):
    project = load_project(folder / "members.kmeans")
    export(project.result, tmp_path / "out.csv")
    assert read_rows(tmp_path / "out.csv") == read_rows(folder / "labelled.csv")
    assert project.result.names[0] == "Regulars"
    assert project.result.suggestion.k == project.result.k
    assert project.recipe.choice("age").missing_values == ("999",)
    assert [given.look.name for given in project.names] == ["Early birds", "Regulars"]
    assert project.view.tabs == ("Map", "Clusters")


@every_version
def test_its_pinned_runs_of_every_method_still_label_rows(folder, read_rows, tmp_path):
    pinned = load_project(folder / "members.kmeans").pinned
    assert [run.recipe.method for run in pinned[:4]] == [
        "kmeans",
        "mixture",
        "bayesian",
        "spectral",
    ]
    for run in pinned:
        apply_to_file(SavedModel.of(run), folder / "labelled.csv", tmp_path / "out.csv")
        found = [int(row["cluster_2"] or 0) - 1 for row in read_rows(tmp_path / "out.csv")]
        assert found == run.labels.tolist()


@every_version
@pytest.mark.parametrize("name", ["members.kmodel", "members.kmeans"])
def test_a_saved_model_gives_the_labels_it_gave(folder, name, read_rows, tmp_path):
    apply_to_file(load_model(folder / name), folder / "labelled.csv", tmp_path / "out.csv")
    rows = read_rows(tmp_path / "out.csv")
    assert clusters(rows, "cluster_2") == clusters(rows)


def test_what_is_written_has_the_keys_of_its_version(tmp_path):
    folder = HERE / f"version_{FORMAT_VERSION}"
    if not folder.exists():
        pytest.skip(f"Add {folder.name} before this format is released")
    project = load_project(folder / "members.kmeans")
    save_project(project, tmp_path / "members.kmeans")
    save_model(project.result, tmp_path / "members.kmodel")

    def written(place):
        with zipfile.ZipFile(place / "members.kmeans") as archive:
            index, parts = json.loads(archive.read("project.json")), set(archive.namelist())
        return keys(index), parts, keys(json.loads((place / "members.kmodel").read_bytes()))

    assert written(tmp_path) == written(folder)
