import json
import zipfile
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kmeans_core import UserError, export
from kmeans_core.base.progress import Cancelled
from kmeans_core.run.clusterer import run
from kmeans_core.run.set_up import recipe_for
from kmeans_core.store.model_file import load_model, save_model
from kmeans_core.store.project import Project, load_project, save_project
from kmeans_core.store.view_state import ViewState
from kmeans_core.tables.read import read_table


@pytest.fixture
def saved(table, fitted, tmp_path):
    result = fitted("kmeans")
    save_project(Project(table, result.recipe, result), tmp_path / "work.kmeans")
    return tmp_path / "work.kmeans"


def rewritten(path, change):
    """The project with `change` made to its JSON."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    index = json.loads(parts["project.json"])
    change(index)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (parts | {"project.json": json.dumps(index)}).items():
            archive.writestr(name, data)
    return path


def assert_same_run(found, wanted):
    assert (found.recipe, found.names, found.sizes) == (wanted.recipe, wanted.names, wanted.sizes)
    assert (found.model.names, found.given_names) == (wanted.model.names, wanted.given_names)
    assert (found.suggestion, found.cost) == (wanted.suggestion, wanted.cost)
    assert found.model.preparation == wanted.model.preparation
    assert [replace(notice, rows=list(notice.rows)) for notice in found.notices] == [
        replace(notice, rows=list(notice.rows)) for notice in wanted.notices
    ]
    np.testing.assert_array_equal(found.labels, wanted.labels)
    np.testing.assert_array_equal(found.points, wanted.points)
    for name, array in vars(wanted.model.labeller).items():
        if not name.startswith("_"):
            np.testing.assert_array_equal(getattr(found.model.labeller, name), array)


def test_every_method_reopens_as_it_was_left(any_result, table, tmp_path):
    result = any_result.renamed({1: 'Les "fidèles"'})
    save_project(Project(table, result.recipe, result), tmp_path / "work.kmeans")
    reopened = load_project(tmp_path / "work.kmeans").result
    assert_same_run(reopened, result)
    export(result, tmp_path / "before.csv")
    export(reopened, tmp_path / "after.csv")
    assert (tmp_path / "after.csv").read_bytes() == (tmp_path / "before.csv").read_bytes()


def test_pinned_runs_controls_and_view_survive_without_the_source(members, tmp_path):
    source = tmp_path / "source.csv"
    source.write_bytes(members.read_bytes())
    table = read_table(source)
    recipe = recipe_for(table, columns=["age", "spend", "visits"], k_max=4, excluded_rows=(0, 9))
    result, pinned = run(table, recipe), run(table, replace(recipe, k=2, scale="none"))
    assert result.suggestion is not None
    assert any(notice.fixes and notice.rows for notice in result.notices)
    ahead, view = replace(recipe, seed=5), ViewState(x="age", y=1, tabs=("Explain", "Data"))
    save_project(Project(table, ahead, result, (pinned,), view), tmp_path / "work.kmeans")
    source.unlink()

    project = load_project(tmp_path / "work.kmeans")
    assert (project.recipe, project.view, project.table.input.path) == (ahead, view, source)
    assert_same_run(project.result, result)
    assert_same_run(project.pinned[0], pinned)
    np.testing.assert_array_equal(run(project.table, recipe).labels, result.labels)


def test_a_project_without_a_result_opens_but_holds_no_model(table, tmp_path):
    save_project(Project(table, recipe_for(table), None), tmp_path / "work.kmeans")
    assert load_project(tmp_path / "work.kmeans").result is None
    with pytest.raises(UserError, match="no clusters yet"):
        load_model(tmp_path / "work.kmeans")


def test_the_parts_are_plain_json_and_parquet(saved, fitted):
    with zipfile.ZipFile(saved) as archive:
        index = json.loads(archive.read("project.json"), parse_constant=pytest.fail)
        others = set(archive.namelist()) - {"project.json"}
        parts = {name: pq.read_table(pa.BufferReader(archive.read(name))) for name in others}
    assert (index["format"], index["version"]) == ("kmeans-studio-project", 3)
    assert parts["table.parquet"]["cells_0"][0].as_py() == "M0000"
    labels = parts["result/rows.parquet"]["label"].to_pylist()
    assert labels == fitted("kmeans").assignment.labels.tolist()


def test_a_cut_or_scratched_file_never_opens_as_something_else(saved, fitted):
    whole, random = saved.read_bytes(), np.random.default_rng(0)
    for length in (0, 3, 100, len(whole) // 2, len(whole) - 1):
        saved.write_bytes(whole[:length])
        with pytest.raises(UserError, match="damaged"):
            load_project(saved)
    refused = 0
    for place in [*random.integers(len(whole), size=40), *range(len(whole) - 330, len(whole), 3)]:
        scratched = bytearray(whole)
        scratched[place] ^= 1 << random.integers(8)
        saved.write_bytes(scratched)
        try:
            assert_same_run(load_project(saved).result, fitted("kmeans"))  # as for a bit of a date
        except UserError:
            refused += 1
    assert refused > 40


@pytest.mark.parametrize(
    "change",
    [
        lambda index: index.pop("table"),
        lambda index: index["recipe"]["columns"][1].update(name="gone"),
        lambda index: index["recipe"].update(k="three"),
        lambda index: index["result"]["recipe"].update(excluded_rows=[1]),
        lambda index: index["result"]["model"]["clusters"].pop(),
        lambda index: index["result"]["model"]["columns"].pop(),
        lambda index: index["result"]["automatic_names"].pop(),
    ],
)
def test_parts_that_do_not_fit_together_are_called_damaged(saved, change):
    with pytest.raises(UserError, match=r"work\.kmeans is damaged"):
        load_project(rewritten(saved, change))


def test_a_newer_version_asks_for_an_update(saved):
    with pytest.raises(UserError, match="newer version"):
        load_project(rewritten(saved, lambda index: index.update(version=99, table="changed")))


def test_other_files_are_told_apart(members, fitted, tmp_path):
    export(fitted("kmeans"), tmp_path / "book.xlsx")
    save_model(fitted("kmeans"), tmp_path / "rules.kmodel")
    for path in (members, tmp_path / "book.xlsx", tmp_path / "rules.kmodel"):
        with pytest.raises(UserError, match="is not a K-Means Studio project"):
            load_project(path)
    for path in (tmp_path / "gone.kmeans", tmp_path):
        with pytest.raises(UserError, match="Cannot open"):
            load_project(path)


def test_cancelling_at_any_moment_leaves_the_earlier_file(saved, table, fitted, cancel_after):
    before, other = saved.read_bytes(), fitted("mixture")
    for checks in range(100):
        try:
            save_project(Project(table, other.recipe, other), saved, cancel_after(checks))
            break
        except Cancelled:
            assert saved.read_bytes() == before
            assert list(saved.parent.iterdir()) == [saved]
    assert checks > 2
    assert load_project(saved).recipe == other.recipe
    with pytest.raises(Cancelled):
        load_project(saved, cancel_after(1))
