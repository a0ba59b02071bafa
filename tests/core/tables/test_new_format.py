"""A format needs only a reader and an entry in the catalogue."""

import csv

import kmeans_core
from kmeans_core.tables.formats import catalog, opening
from kmeans_core.tables.formats.source import Source, grid_of
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.values.arrow_buffers import from_texts


def read_columns(given):
    """Read a made-up format: a signature, and then a line for each column."""
    columns = [line.split() for line in given.file.read().decode().splitlines()[1:]]
    grid = grid_of([from_texts(cells[1:]) for cells in columns])
    return Source(given.path.name, iter([grid]), headers=[cells[0] for cells in columns])


def test_a_new_format_is_sampled_exported_and_labelled(saved, tmp_path, monkeypatch):
    added = catalog.Format("Columns", (".cols",), read_columns, signatures=(b"COLUMNS",))
    monkeypatch.setattr(opening, "FORMATS", [*catalog.FORMATS, added])
    values = " ".join(str(50 * (n % 2) + n / 100) for n in range(60))
    path = saved(f"COLUMNS\nx {values}\ny {values}", "a.cols")
    result = kmeans_core.cluster(path, 2, reading=ReadOptions(sample=30))
    assert kmeans_core.apply(result, path, tmp_path / "applied.csv").sizes == (30, 30)
    kmeans_core.export(result, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        labels = [row["cluster"] for row in csv.DictReader(file)]
    assert labels == labels[:2] * 30 and labels[0] != labels[1]
