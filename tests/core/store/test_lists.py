"""Lists for colleagues, read back with pandas and compared with the full export."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from kmeans_core import UserError, cluster, export
from kmeans_core.store.export.write import WouldOverwriteLists
from kmeans_core.tables import read
from kmeans_core.tables.formats.text import delimited
from kmeans_core.tables.options import ReadOptions

AWKWARD = {0: "../../up/and:out?", 1: "=1+1 [a]*" + "é" * 300, 2: "\x01"}


@pytest.fixture
def source(tmp_path):
    random = np.random.default_rng(0)
    group = np.arange(900) % 3
    frame = pd.DataFrame({"id": np.arange(900), "who": [f"c{n % 90}" for n in range(900)]})
    frame["x"], frame["y"] = (random.normal(20 + 10 * group).round(2) for _ in range(2))
    frame.loc[[5, 700], ["x", "y"]] = np.nan
    frame.to_csv(path := tmp_path / "source.csv", index=False)
    return path


@pytest.fixture(params=["whole", "sample", "source lines"])
def case(request, source, tmp_path, monkeypatch):
    """A result, the keywords that go with it, its full export, and an empty folder."""
    monkeypatch.setattr(read, "BATCH_BYTES", 1)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1 << 12)
    reading = ReadOptions(sample=200 if request.param == "sample" else None)
    lines = request.param == "source lines"
    steps = {"where": ["id > 3"], "per": "who", "summary": ["x=mean(x)", "y=mean(y)"]}
    result = cluster(source, 3, reading=reading, columns=["x", "y"], **(steps if lines else {}))
    result, keywords = result.renamed(AWKWARD), {"label_source": lines}
    export(result, tmp_path / "full.csv", **keywords)
    (folder := tmp_path / "lists").mkdir()
    return result, keywords, pd.read_csv(tmp_path / "full.csv").fillna({"cluster": 0}), folder


def test_chosen_clusters_and_columns(case):
    result, keywords, full, folder = case
    export(result, folder / "a.xlsx", only_cluster=[3, 1], keep_columns=["WHO", "id"], **keywords)
    (written,) = pd.read_excel(folder / "a.xlsx", sheet_name=None, engine="openpyxl").values()
    assert [*written] == ["who", "id", "cluster", "cluster_name"]
    assert written.id.tolist() == full.id[full.cluster.isin([1, 3])].tolist()


def test_a_sheet_for_each_cluster_loses_no_row(case):
    result, keywords, full, folder = case
    export(result, folder / "a.xlsx", split_by_cluster=True, **keywords)
    *lists, _, _ = pd.read_excel(folder / "a.xlsx", sheet_name=None, engine="openpyxl").items()
    assert [name[0] for name, _ in lists] == ["1", "2", "3", "N"]
    for number, (_, sheet) in zip([1, 2, 3, 0], lists, strict=True):
        assert sheet.id.tolist() == full.id[full.cluster == number].tolist()


def test_a_file_for_each_cluster_stays_in_the_folder_and_replaces_nothing_unasked(case):
    result, keywords, full, folder = case
    keywords |= {"split_by_cluster": True, "keep_columns": ["id", "cluster"]}
    export(result, folder / "a.csv", **keywords)
    files = sorted(folder.iterdir())
    assert [files[0].name, files[2].name] == ["a_1_up_and_out.csv", "a_3.csv"]
    for number, file in zip([1, 2, 3, 0], files, strict=True):
        assert [*pd.read_csv(file)] == ["id", "cluster"]
        assert pd.read_csv(file).id.tolist() == full.id[full.cluster == number].tolist()
    files[0].unlink()
    files[2].write_text("mine")
    with pytest.raises(WouldOverwriteLists, match=r"a_3\.csv"):
        export(result, folder / "a.csv", **keywords)
    assert files[2].read_text() == "mine" and not files[0].exists()
    export(result, folder / "a.csv", overwrite_lists=True, **keywords)
    assert sorted(folder.iterdir()) == files


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_the_cluster_is_a_labelled_code_for_spss_and_stata(source, tmp_path, suffix):
    result = cluster(source, 3, columns=["x", "y"]).renamed({0: "Low", 1: "Mid", 2: "Höch"})
    export(result, path := tmp_path / f"a.{suffix}")
    frame, about = getattr(pyreadstat, f"read_{suffix}")(path)
    assert about.variable_value_labels["cluster"] == {1: "Low", 2: "Mid", 3: "Höch"}
    assert frame.cluster.astype(float).fillna(0).tolist() == (result.labels + 1).tolist()


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"only_cluster": [0]}, "from 1 to 3"),
        ({"keep_columns": ["whom"]}, "Did you mean who"),
        ({"keep_columns": ["cluster"]}, "such as an id"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(source, tmp_path, keywords, cause):
    with pytest.raises(UserError, match=cause):
        export(cluster(source, 3, columns=["x", "y"]), tmp_path / "a.csv", **keywords)
    assert [*tmp_path.iterdir()] == [source]


def test_lists_from_the_command_line(cli, source, tmp_path):
    words = ["cluster", source, "-k", 3, "--only-cluster", 2, 3, "--keep-columns", "id"]
    assert cli(*words).status == 2
    words += ["--separate-files", "-o", tmp_path / "a.xlsx"]
    assert cli(*words).status == 0
    assert [
        {*pd.read_excel(f, engine="openpyxl").cluster} for f in sorted(tmp_path.glob("*.xlsx"))
    ] == [{2}, {3}]
    assert cli(*words).status == 2 and cli(*words, "--overwrite-lists").status == 0


def test_the_files_of_one_export_share_a_notice_on_formulas(tmp_path):
    frame = pd.DataFrame({"x": [1, 2, 3, 50, 51], "remark": ["=1", "=2", "=3", "=4", "fine"]})
    result = cluster(frame, 2, columns=["x"], log=[])
    notices = export(result, tmp_path / "out.csv", split_by_cluster=True)
    assert [notice.name for notice in notices] == ["formulas-guarded"]
