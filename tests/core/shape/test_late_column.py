from kmeans_core.run.working_table import run_steps
from kmeans_core.shape.steps import Aggregate, Summarise
from kmeans_core.tables import read
from kmeans_core.tables.formats.text import delimited
from kmeans_core.tables.options import ReadOptions


def test_a_sample_is_summarised_though_a_column_starts_far_down(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2_000)
    monkeypatch.setattr(read, "BATCH_BYTES", 8_000)
    lines = (f"c{row % 7},2" + (",late" if row > 4_000 else "") for row in range(7_000))
    (path := tmp_path / "lines.csv").write_text("\n".join(["customer,amount", *lines]))
    sample = read.read_table(path, ReadOptions(sample=100))
    assert len(sample.columns) == 3
    step = Summarise("customer", (Aggregate("spend", "sum(amount)"),))
    assert run_steps(sample, [step]).table.column("spend").numbers.tolist() == [2_000] * 7
