import uuid
from datetime import datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import kmeans_core
from kmeans_core.tables.formats.catalog import WRITE_SUFFIXES
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import from_dataframe, read_table
from kmeans_core.tables.write import write_table


def test_a_named_index_is_a_column(cases):
    table = read_table(cases / "reading/named_index.parquet")
    assert table.column("customer_id").numbers.tolist() == list(range(1_001, 1_061))


def test_a_range_index_counts_on_over_batches_unless_rows_were_removed(tmp_path, monkeypatch):
    monkeypatch.setattr("kmeans_core.tables.formats.parquet._BYTES_AT_ONCE", 100)
    frame = pd.DataFrame({"x": np.arange(50.0)}, pd.RangeIndex(500, 0, -10, name="id"))
    frame.to_parquet(tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet").column("id").numbers.tolist() == list(frame.index)
    pq.write_table(pq.read_table(tmp_path / "a.parquet")[5:], tmp_path / "b.parquet")
    assert [column.name for column in read_table(tmp_path / "b.parquet").columns] == ["x"]


def test_an_unnamed_index_is_kept_and_not_clustered_on(cases, tmp_path):
    given = cases / "reading/unnamed_index.parquet"
    frame = pd.read_parquet(given)
    frame.set_index([frame.index.to_numpy() % 3, frame.index * 1.5]).to_parquet(tmp_path / "a.pq")
    for path, width in [(given, 3), (tmp_path / "a.pq", 4)]:
        result = kmeans_core.cluster(path, 2)
        assert [choice.name for choice in result.recipe.used] == ["x", "y"]
        assert len(result.table.columns) == width


def test_far_int96_dates(cases, tmp_path):
    column = read_table(cases / "reading/far_dates.parquet").column("c")
    assert {"9999-12-31", "0001-01-01"} <= {t[:10] for t in column.texts(range(len(column.cells)))}
    moments = pa.table({"c": [datetime(1500, 6, 1, 12, 0, 0, 250), datetime(2400, 2, 29)]})
    pq.write_table(moments, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    assert read_table(tmp_path / "a.parquet").column("c").cells.equals(moments["c"])


def test_binary_views(cases):
    assert read_table(cases / "reading/binary_view.parquet").column("c").kind != "number"


ID = uuid.UUID(int=7)
RARE = {
    "ab": pa.array([b"ab", None], pa.binary_view()),
    "cd": pa.array(["cd", None], pa.string_view()),
    "ff00": pa.array([b"\xff\0", None], pa.binary(2)),
    str(ID): pa.array([ID.bytes, None], pa.uuid()),
    '{"a": 1}': pa.array(['{"a": 1}', None], pa.json_()),
    "TRUE": pa.array([1, None], pa.int8()).cast(pa.bool8()),
    "1.5": pa.array([Decimal("1.5"), None], pa.decimal32(3, 1)),
    "2.5": pa.array([Decimal("2.5"), None], pa.decimal256(50, 1)),
    "0.5": pa.array([0.5, None], pa.float16()),
    str(2**64 - 1): pa.array([2**64 - 1, None], pa.uint64()),
    "-30:05:00.25": pa.array([-timedelta(hours=30, minutes=5, seconds=0.25), None]),
    "00:00:10": pa.array([10, None], pa.duration("s")),
    "[1]": pa.array([[1], None], pa.list_view(pa.int8())),
    "['a']": pa.array([["a"], None], pa.large_list(pa.string_view())),
    "[('k', 1)]": pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int8())),
    "{'a': 1}": pa.array([{"a": 1}, None]),
    "1970-01-01 01:00:00+0100": pa.array([0, None], pa.timestamp("ms", "+01:00")),
}


def test_rare_types_open_sample_and_export(tmp_path):
    far = pa.array([[2**62], None], pa.list_(pa.timestamp("us")))
    columns = {f"c{n}": pa.concat_arrays([c] * 3) for n, c in enumerate([*RARE.values(), far])}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet")
    assert [column.texts([0, 1]) for column in table.columns[:-1]] == [[t, ""] for t in RARE]
    assert read_table(tmp_path / "a.parquet", ReadOptions(sample=3)).n_rows == 3
    for suffix in WRITE_SUFFIXES:
        write_table(table, {"n": pa.array(range(6))}, tmp_path / f"out{suffix}")
        assert read_table(tmp_path / f"out{suffix}").n_rows == 6


@pytest.mark.parametrize("kind", [pa.large_string(), pa.dictionary(pa.int32(), pa.string())])
def test_more_text_than_one_array_holds_is_cut_into_several(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("kmeans_core.tables.values.cells._STRING_BYTES", 1_000)
    texts = [None if n % 7 == 0 else "é" * n for n in range(200)]
    pq.write_table(pa.table({"t": pa.array(texts).cast(kind)}), tmp_path / "a.parquet")
    cells = read_table(tmp_path / "a.parquet").column("t").cells
    assert (cells.type, cells.to_pylist()) == (pa.string(), texts)
    assert max(chunk.nbytes for chunk in cells.chunks) < 2_000


def test_doubles_serve_as_numbers_and_keep_their_gaps_and_infinities(tmp_path, monkeypatch):
    monkeypatch.setattr("kmeans_core.tables.formats.parquet._BYTES_AT_ONCE", 100)
    source = pa.table({"gap": [1.5, None, -0.0] * 20, "far": [1.5, np.inf, 2.0] * 20})
    pq.write_table(source, tmp_path / "a.parquet")
    gap, far = read_table(tmp_path / "a.parquet").columns
    assert [gap.cells.to_pylist(), far.cells.to_pylist()] == [*source.to_pydict().values()]
    assert gap.cells.chunk(0).buffers()[1].address == gap.numbers.ctypes.data
    assert (gap.missing, far.missing) == (20, 20)


def test_only_numbers_that_repeat_get_a_dictionary(tmp_path):
    rows = np.arange(1_000)
    table = from_dataframe(pd.DataFrame({"id": rows, "price": rows % 20 / 4, "weight": rows / 7}))
    write_table(table, {}, tmp_path / "a.parquet")
    group = pq.read_metadata(tmp_path / "a.parquet").row_group(0)
    assert [group.column(at).has_dictionary_page for at in range(3)] == [False, True, False]
