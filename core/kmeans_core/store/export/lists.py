"""Selects rows, clusters or columns from labelled batches, and names each cluster's list.

A list is the sheet or file that holds the rows of one cluster.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import UserError
from kmeans_core.store.shaped_files import Labelled
from kmeans_core.tables.column_names import name_among
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.arrow_buffers import from_numpy, to_numpy, whole
from kmeans_core.tables.values.cells import take
from kmeans_core.tables.values.parse import Style

NO_CLUSTER_NUMBER = 0  # the number exported for rows without a cluster; clusters count from 1
# The most bytes of a cluster's name that go into a file name, which is limited to 255.
_NAME_BYTES = 80


def only_rows(rows: Ints, batch: Labelled) -> Labelled:
    """Return the batch with only these rows, in this order."""
    table, added = batch
    columns = (replace(c, cells=pa.chunked_array([take(c.cells, rows)])) for c in table.columns)
    places = from_numpy(rows)
    taken = {name: cells.take(places) for name, cells in added.items()}
    return replace(table, columns=tuple(columns)), taken


def cluster_numbers(batch: Labelled) -> Ints:
    """Return each row's cluster number, counted from 1, or 0 if it has none."""
    return to_numpy(next(iter(batch[1].values())), NO_CLUSTER_NUMBER)


def only_clusters(numbers: Collection[int], batch: Labelled) -> Labelled:
    return only_rows(np.flatnonzero(np.isin(cluster_numbers(batch), [*numbers])), batch)


def only_columns(
    wanted: Sequence[str], batch: Labelled, *, with_previous: bool = False
) -> Labelled:
    """Return the batch with only the wanted columns, in that order.

    The cluster's number and name are kept too, unless `wanted` itself names an added column. So
    are the earlier number and name, `with_previous`.
    """
    table, added = batch
    known = [*(column.name for column in table.columns), *added]
    names = dict.fromkeys(name_among(str(name), known, table.name) for name in wanted)
    columns = tuple(table.column(name) for name in names if name not in added)
    if not columns:
        raise UserError(f"Keep at least one column of {table.name}, such as an id.")
    stem = next(iter(added))
    usual = [*added][:2] + [f"{stem}_previous", f"{stem}_previous_name"] * with_previous
    kept = [name for name in names if name in added] or usual
    return replace(table, columns=columns), {name: added[name] for name in kept}


def with_coded_clusters(name: str, labels: Sequence[str], batch: Labelled) -> Labelled:
    """Return the batch with the cluster numbers in `name` labelled by the clusters' names.

    SPSS and Stata store a category as numeric codes with value labels.
    """
    table, added = batch
    if name not in added:
        return batch
    pairs = tuple((str(number), label) for number, label in enumerate(labels, 1))
    style = Style("category", otherwise_numbers=True, labels=pairs, description="Cluster")
    coded = Column(name, name, pa.chunked_array([added[name]]), style)
    others = {other: cells for other, cells in added.items() if other != name}
    return replace(table, columns=(*table.columns, coded)), others


def concatenate_batches(batches: Sequence[Labelled]) -> Labelled:
    """Join batches that have the same columns into one."""

    def chunks(parts: Iterable[pa.ChunkedArray]) -> pa.ChunkedArray:
        return pa.chunked_array([chunk for part in parts for chunk in part[:].chunks])

    first, names = batches[0]
    columns = (
        replace(column, cells=chunks(table.columns[place].cells for table, _ in batches))
        for place, column in enumerate(first.columns)
    )
    added = {name: whole(pa.chunked_array([some[name] for _, some in batches])) for name in names}
    return replace(first, columns=tuple(columns)), added


def not_empty(batches: Iterable[Labelled]) -> Iterator[Labelled]:
    return (batch for batch in batches if batch[0].n_rows)


def list_title(number: int, names: Sequence[str]) -> str:
    """Return the title of a cluster's sheet or file, such as "2 High spend"."""
    return "No cluster" if number == NO_CLUSTER_NUMBER else f"{number} {names[number - 1]}"


def file_beside(path: Path, title: str) -> Path:
    """Return `path` with the title's letters and digits added to its file name."""
    words = "_".join(re.findall(r"[^\W_]+", title))
    ending = words.encode()[:_NAME_BYTES].decode(errors="ignore").rstrip("_")
    return path.with_name(f"{path.stem}_{ending}{path.suffix}")


def other_lists_beside(path: Path, written: Iterable[Path]) -> list[str]:
    """Return the names of per-cluster files beside `path` that this export did not write.

    They may be left over from an earlier export with other clusters.
    """
    title = r"(\d{1,3}(_\w+)?|No_cluster)"
    pattern = re.compile(f"{re.escape(path.stem)}_{title}{re.escape(path.suffix)}")
    alike = (file for file in path.parent.glob("*") if pattern.fullmatch(file.name))
    own = [*written]
    return sorted(f.name for f in alike if f.is_file() and not any(map(f.samefile, own)))
