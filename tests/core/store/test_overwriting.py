"""No output replaces a file that the work rests on, and lists are written whole or not at all."""

import errno
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kmeans_core
from kmeans_core import UserError, cluster, export
from kmeans_core.base import atomic
from kmeans_core.tables.write import WouldOverwriteSource


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(params=[{}, {"per": "id", "summary": ["x=sum(x)", "y=sum(y)"]}])
def quarters(request, tmp_path, monkeypatch):
    """The result of q1.csv, saved as p.kmeans, in the present folder beside q2.csv."""
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("q1.csv", "q2.csv")):
        x, y = np.random.default_rng(seed).normal(np.arange(120) % 4 * 10, size=(2, 120))
        pd.DataFrame({"id": [f"c{n}" for n in range(120)], "x": x, "y": y}).to_csv(
            name, index=False
        )
    result = cluster("q1.csv", 4, columns=["x", "y"], scale="zscore", **request.param)
    kmeans_core.save(result, "p.kmeans")
    return result


def test_no_command_replaces_a_source_or_a_project_unasked(quarters, cli, tmp_path):
    before = contents(tmp_path)
    for line in (
        "refresh p.kmeans q2.csv -o q1.csv",
        "refresh p.kmeans q2.csv -o new.csv --save p.kmeans",
        "refresh p.kmeans q2.csv --save q2.csv",
        "apply p.kmeans q2.csv -o q1.csv",
        "cluster q1.csv -k 2 -o new.csv --save q1.csv",
        "cluster q1.csv -k 2 --save q2.csv",
        "cluster q1.csv -k 2 --save-model p.kmeans",
        "cluster q1.csv -k 2 --save a --save-model a",
    ):
        assert cli(*line.split()).status == 2, line
        assert contents(tmp_path) == before, line


def test_a_script_may_write_its_outputs_again_and_its_project_if_it_says_so(quarters, cli):
    for _ in range(2):
        assert (
            cli(*["refresh", "p.kmeans", "q2.csv", "-o", "o.csv", "--save", "p2.kmeans"]).status
            == 0
        )
    assert (
        cli("refresh", "p.kmeans", "q2.csv", "--save", "p.kmeans", "--overwrite-source").status == 0
    )
    kmeans_core.save(kmeans_core.load("p.kmeans"), "p.kmeans")
    assert kmeans_core.load("p.kmeans").source.name == "q2.csv"


def test_python_spares_the_same_files(quarters, tmp_path):
    before, later = contents(tmp_path), kmeans_core.refresh("p.kmeans", "q2.csv")
    for write in (
        lambda: export(later, "q1.csv"),
        lambda: kmeans_core.save(later, "p.kmeans"),
        lambda: kmeans_core.save_model(quarters, "q1.csv"),
        lambda: kmeans_core.apply(quarters, "q2.csv", "q1.csv"),
    ):
        with pytest.raises(WouldOverwriteSource):
            write()
    assert contents(tmp_path) == before


def test_lists_of_earlier_clusters_are_named(quarters, tmp_path):
    export(quarters, "l.csv", split_by_cluster=True)
    old = {file.name for file in tmp_path.glob("l_*")}
    Path("l_2024_notes.csv").touch()
    two = cluster("q1.csv", 2).renamed({0: "One", 1: "Two"})
    (notice,) = export(two, "l.csv", split_by_cluster=True, overwrite_lists=True)
    assert len(old) == 4 and all(name in notice.text for name in old)
    assert "One" not in notice.text and "2024" not in notice.text


@pytest.mark.parametrize(("owner", "call"), [(atomic.os, "fsync"), (Path, "replace")])
def test_a_failure_half_way_leaves_all_the_old_lists(quarters, tmp_path, monkeypatch, owner, call):
    export(quarters, "l.csv", split_by_cluster=True, keep_columns=["id"])
    min(tmp_path.glob("l_*")).unlink()
    before, real, calls = contents(tmp_path), getattr(owner, call), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == 4:
            raise OSError(errno.ENOSPC, "full")
        return real(*arguments)

    monkeypatch.setattr(owner, call, failing)
    with pytest.raises(UserError, match="disk is full"):
        export(quarters, "l.csv", split_by_cluster=True, overwrite_lists=True)
    assert contents(tmp_path) == before
    export(quarters, "l.csv", split_by_cluster=True, overwrite_lists=True)
    assert len(contents(tmp_path)) == len(before) + 1
