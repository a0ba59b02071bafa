"""A large text file's cells are packed, and every use of them gives what plain cells give."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kmeans_core
from kmeans_core.tables import read
from kmeans_core.tables.formats.text import delimited
from kmeans_core.tables.values.cells import are_same, take
from kmeans_core.tables.values.packed import PackedCells, PackedTexts

DIGITS = st.text("0123456789+,-./:", max_size=12)
RUNS = st.lists(st.lists(DIGITS | DIGITS | st.text(max_size=2), min_size=1), min_size=1, max_size=4)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(RUNS, st.data())
def test_any_cells_come_back_as_they_were(runs, data):
    runs = [[*run, "1234567890" * 25] for run in runs]  # digits enough to be worth packing
    arrays = [pa.array(run, pa.string()) for run in runs]
    cells = PackedCells([PackedTexts.of(array) or array for array in arrays])
    texts = [text for run in runs for text in run]
    rows = slice(*data.draw(st.tuples(*[st.integers(0, len(texts) + 1)] * 2)))
    picks = data.draw(st.lists(st.integers(0, len(texts) - 1)))
    kept = [place in picks for place in range(len(texts))]
    assert cells[rows].to_pylist() == texts[rows]
    assert take(cells, np.array(picks, np.intp)).to_pylist() == [texts[at] for at in picks]
    assert cells.filter(pa.array(kept)).to_pylist() == [texts[at] for at in sorted({*picks})]


@pytest.mark.parametrize("texts", [["1", None], ["1" * 256], ["north", "south"]])
def test_nulls_long_cells_and_words_stay_unpacked(texts):
    assert PackedTexts.of(pa.array(texts)) is None


@pytest.fixture
def orders(tmp_path):
    """With a short row, a long row, cells that are no numbers, and a total."""
    rng = np.random.default_rng(0)
    amounts = rng.gamma(2, 50, 3_000).round(2)
    lines = [
        f"{row:05},{('north', 'south')[row % 2]},{amount:.2f},2024-03-{row % 28 + 1:02},{row % 7}"
        for row, amount in enumerate(amounts)
    ]
    lines[700], lines[1_500] = "00700,north,1e-05,2024-03-01,NA", "01500,north,1.00"
    lines[2_900] += ",extra"
    total = sum(float(line.split(",")[2]) for line in lines)
    path = tmp_path / "orders.csv"
    path.write_text("\n".join(["code,region,amount,day,items", *lines, f"Total,,{total:.2f},,"]))
    return path


def pack_small_files(monkeypatch):
    monkeypatch.setattr(read, "PACKED_FROM", 1)
    monkeypatch.setattr(read, "BATCH_BYTES", 20_000)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 4_000)


def test_a_packed_file_opens_as_the_same_table(orders, monkeypatch):
    plain = read.read_table(orders)
    pack_small_files(monkeypatch)
    packed = read.read_table(orders)
    assert isinstance(packed.column("amount").cells, PackedCells)
    assert packed.n_rows == 3_000
    assert [(n.text, n.rows) for n in packed.notices] == [(n.text, n.rows) for n in plain.notices]
    for one, other in zip(plain.columns, packed.columns, strict=True):
        assert one.style == other.style
        assert are_same(one.cells, other.cells)
        np.testing.assert_array_equal(one.numbers, other.numbers)


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx", "dta", "kmeans"])
def test_a_packed_file_is_written_as_the_same_cells(orders, monkeypatch, ending):
    def written(name):
        result = kmeans_core.cluster(orders, 3, columns=["amount", "items"], log=[])
        path = orders.with_name(f"{name}.{ending}")
        (kmeans_core.save if ending == "kmeans" else kmeans_core.export)(result, path)
        if ending == "parquet":
            return pq.read_table(path).to_pydict()
        table = kmeans_core.load(path).table if ending == "kmeans" else read.read_table(path)
        return [column.texts(range(table.n_rows)) for column in table.columns]

    plain = written("plain")
    pack_small_files(monkeypatch)
    assert written("packed") == plain
