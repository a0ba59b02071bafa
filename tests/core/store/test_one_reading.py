"""For generated files, the fit, the applied model and the query give the same labels."""

import os
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

from kmeans_core import cluster
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.model_file import SavedModel
from kmeans_core.store.sql.scoring import scoring_sql
from kmeans_core.tables import read
from kmeans_core.tables.formats.text import delimited

SEEDS = range(int(os.environ.get("KMEANS_TEST_SEEDS", "12")))
ROWS = 150
CITIES = ["Łódź", "Straße", "O'Hare", "-north", "Köln"]


class Kind(NamedTuple):
    """Both functions take a whole number from 1 to 99."""

    written: Callable  # in the file
    stored: Callable  # in a database
    type: str = "double"
    sql_reads_the_text: bool = True


def day(n):
    return np.datetime64("2023-01-01") + 5 * n


def city(n):
    return CITIES[n // 20].upper() if n % 7 == 0 else CITIES[n // 20]


KINDS = {
    "count": Kind(str, int, "int"),
    "measure": Kind(lambda n: f"{n * 0.37 - 9:.2f}", lambda n: round(n * 0.37 - 9, 2)),
    "money": Kind(lambda n: f"${n * 123.25:,.2f}", lambda n: n * 123.25, "decimal(18,4)"),
    "share": Kind(lambda n: f"{n}%", float),
    "bound": Kind(lambda n: "≤20" if n <= 20 else str(n), lambda n: max(n, 20)),
    "took": Kind(lambda n: f"{n // 60}:{n % 60:02}:30", lambda n: 60 * n + 30),
    "reach": Kind(lambda n: f"{n * 9}K", lambda n: n * 9000, sql_reads_the_text=False),
    "rate": Kind(lambda n: f"{n}.5" + " p" * (n % 3 == 0), lambda n: n + 0.5, "double", False),
    "balance": Kind(
        lambda n: f"{abs(n - 50)}.00 {'DR' if n < 50 else 'CR'}", lambda n: n - 50, "double", False
    ),
    "joined": Kind(lambda n: str(day(n)), lambda n: str(day(n)), "date"),
    "seen": Kind(lambda n: f"{day(n).item():%d/%m/%Y}", lambda n: str(day(n)), "date", False),
    "city": Kind(city, city, "text"),
    "member": Kind(lambda n: "Yes" if n > 50 else "no", lambda n: float(n > 50)),
}


def generated(seed):
    """Numbers for some of the kinds, with 0 for a gap, and settings to cluster them with."""
    random = np.random.default_rng(seed)
    names = random.choice(list(KINDS), random.integers(2, 6), replace=False).tolist()
    groups = random.integers(3, size=ROWS)
    numbers = {}
    for name in names:
        column = np.clip(random.normal(random.permutation([20, 50, 80])[groups], 12), 1, 99)
        column[random.random(ROWS) < random.choice([0, 0.1])] = 0
        numbers[name] = column.astype(int).tolist()
    if random.random() < 0.4:  # the first batch has no value in this column
        numbers[names[0]][: ROWS // 3] = [0] * (ROWS // 3)
    settings = {
        "columns": names,
        "missing": random.choice(["partial", "partial", "skip", "fill"]).item(),
        "scale": random.choice(["zscore", "robust", "range", "clipped"]).item(),
        "distance": random.choice(["plain", "adapted", "decorrelated", "learned"]).item(),
    }
    return numbers, settings


@pytest.fixture(scope="module", params=SEEDS)
def case(request, tmp_path_factory, write_rows):
    numbers, settings = generated(request.param)
    rows = [
        {"id": f"row {row} " + "." * 200}
        | {name: KINDS[name].written(ns[row]) if ns[row] else "" for name, ns in numbers.items()}
        for row in range(ROWS)
    ]
    path = write_rows(tmp_path_factory.mktemp("generated") / "rows.csv", rows)
    return numbers, cluster(path, 3, **settings)


def test_the_applied_model_gives_the_fits_labels(case, read_rows, tmp_path, monkeypatch):
    result = case[1]
    monkeypatch.setattr(read, "BATCH_BYTES", 1)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1 << 13)
    apply_to_file(SavedModel.of(result), result.table.input.path, tmp_path / "out.csv")
    written = read_rows(tmp_path / "out.csv")
    assert [int(row["cluster"] or 0) - 1 for row in written] == result.labels.tolist()


def test_the_query_gives_the_fits_labels_or_stops(case, database):
    numbers, result = case
    sql = scoring_sql(SavedModel.of(result), "rows", database.dialect)

    def labels(types, cell):
        cells = [[cell(KINDS[name], n) for n in column] for name, column in numbers.items()]
        found = database.answer("rows", types, list(zip(*cells, strict=True)), sql)
        return [(row["cluster"] or 0) - 1 for row in found]

    def as_text():
        return labels(dict.fromkeys(numbers, "text"), lambda kind, n: kind.written(n) if n else "")

    types = {name: KINDS[name].type for name in numbers}
    assert labels(types, lambda kind, n: kind.stored(n) if n else None) == result.labels.tolist()
    if all(KINDS[name].sql_reads_the_text for name in numbers):
        assert as_text() == result.labels.tolist()
    else:
        with pytest.raises(database.error, match="The query cannot read"):
            as_text()
