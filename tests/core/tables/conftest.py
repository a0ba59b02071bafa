import csv

import pytest


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file, and gives its path."""

    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture(scope="session")
def rows_of():
    """A table's cells, row by row."""

    def rows(table):
        columns = (column.texts(range(table.n_rows)) for column in table.columns)
        return [list(row) for row in zip(*columns, strict=True)]

    return rows


@pytest.fixture(scope="session")
def csv_rows():
    """An exported file, as Python's own reader sees it."""

    def rows(path, separator=","):
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file, delimiter=separator, strict=True))

    return rows


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a small file take the path of a large one."""
    monkeypatch.setattr("kmeans_core.tables.formats.text.delimited.BLOCK_BYTES", 2_000)
    monkeypatch.setattr("kmeans_core.tables.read.BATCH_BYTES", 8_000)
