import pytest

from kmeans_core.tables import read, reader
from kmeans_core.tables.inputs import FileInput


@pytest.mark.parametrize(("total", "passes"), [("", 1), (f",{7 * 70_000}\n", 2)])
def test_a_rising_id_costs_no_second_pass_as_a_total_does(tmp_path, monkeypatch, total, passes):
    rows = "".join(f"{row**2},7\n" for row in range(70_000))
    (path := tmp_path / "lines.csv").write_text(f"id,amount\n{rows}{total}")
    opened, open_source = [], reader.open_source
    monkeypatch.setattr(read, "BATCH_BYTES", 1)
    monkeypatch.setattr("kmeans_core.tables.formats.text.delimited.BLOCK_BYTES", 1 << 18)
    monkeypatch.setattr(reader, "open_source", lambda *a: opened.append(a) or open_source(*a))
    n_rows = read.work_through_batches(
        lambda batches: sum(b.n_rows for b in batches()), FileInput(path)
    )
    assert (n_rows, len(opened)) == (70_000, passes)
