import numpy as np
import pyarrow.parquet as pq
import pytest

from kmeans_core import UserError, cluster
from kmeans_core.store.export.write import export
from kmeans_core.tables import read
from kmeans_core.tables.formats.text import delimited
from kmeans_core.tables.options import ReadOptions


@pytest.fixture
def sampled(members, read_rows, write_rows, tmp_path, monkeypatch):
    """Fits a sample of a copy of the members, whose export is read in several batches."""
    monkeypatch.setattr(read, "BATCH_BYTES", 1)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1 << 13)

    def fit(rows=None, **settings):
        source = write_rows(tmp_path / "all.csv", rows or read_rows(members))
        options = ReadOptions(sample=100)
        return cluster(source, 2, reading=options, columns=["balance", "visits"], **settings)

    return fit


def test_chosen_rows_are_written_in_their_order(fitted, read_rows, tmp_path):
    result, rows = fitted("kmeans"), np.array([599, 3, 0])
    export(result, tmp_path / "all.csv")
    export(result, tmp_path / "some.csv", rows=rows)
    every = read_rows(tmp_path / "all.csv")
    assert read_rows(tmp_path / "some.csv") == [every[row] for row in rows]
    export(result, tmp_path / "some.parquet", rows=rows)
    assert pq.read_table(tmp_path / "some.parquet")["member"][0].as_py() == "M0599"
    with pytest.raises(UserError, match="no rows"):
        export(result, tmp_path / "none.csv", rows=rows[:0])


def test_rows_set_aside_in_a_sample_stay_out_of_the_export(sampled, read_rows, tmp_path):
    result = sampled(excluded_rows=[4, 97])
    export(result, tmp_path / "out.csv")
    written = read_rows(tmp_path / "out.csv")
    out = [row for row in written if not row["cluster"]]
    assert len(written) == 600
    assert [row["member"] for row in out] == result.table.column("member").texts([4, 97])
    assert all("set aside" in row["cluster_note"] for row in out)


def test_one_row_set_aside_does_not_take_its_twins_along(sampled, read_rows, tmp_path):
    rows = [{"balance": n % 3, "visits": n % 2} for n in range(3000)]
    export(sampled(rows, excluded_rows=[50]), tmp_path / "out.csv")
    assert sum(not row["cluster"] for row in read_rows(tmp_path / "out.csv")) == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows[:-1],
        lambda rows: [*rows, rows[0]],
        lambda rows: [row | {"visits": int(row["visits"]) + 1} for row in rows],
        lambda rows: [{"balance": row["balance"], "visits": row["visits"]} for row in rows],
    ],
    ids=["shorter", "longer", "other values", "other columns"],
)
def test_a_sampled_file_that_was_replaced_is_not_exported(
    change, sampled, read_rows, write_rows, tmp_path
):
    result = sampled()
    write_rows(result.table.input.path, change(read_rows(result.table.input.path)))
    with pytest.raises(UserError, match="has changed since"):
        export(result, tmp_path / "out.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["all.csv"]
