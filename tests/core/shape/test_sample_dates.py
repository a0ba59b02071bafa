"""The export of a whole file agrees with the sample that was clustered."""

import csv
from datetime import date, timedelta

import kmeans_core
from kmeans_core.tables.options import ReadOptions


def test_a_late_date_outside_the_sample_moves_no_row(tmp_path):
    days = [date(2024, 1, 1) + timedelta(n % 20 + 200 * (n % 2)) for n in range(1_000)]
    days[500] = date(2042, 1, 1)
    lines = [f"P{n},{day}" for n, day in enumerate(days)]
    (tmp_path / "a.csv").write_text("\n".join(["id,seen", *lines]))
    result = kmeans_core.cluster(
        tmp_path / "a.csv", 2, reading=ReadOptions(sample=50),
        add={"Days": "days_since(seen)"}, columns=["Days"], log=[],
    )  # fmt: skip
    sampled = result.table.column("id").texts(range(50))
    assert "P500" not in sampled
    kmeans_core.export(result, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        exported = {row["id"]: row["cluster"] for row in csv.DictReader(file)}
    assert [int(exported[each]) - 1 for each in sampled] == result.labels.tolist()
