"""Takes the cells of a pandas data frame."""

from typing import TYPE_CHECKING

import pyarrow as pa

from kmeans_core.tables.formats.source import Source, grid_of
from kmeans_core.tables.values.cells import storable

if TYPE_CHECKING:
    from pandas import DataFrame, Series


def read_frame(frame: "DataFrame") -> Source:
    """Return a data frame's cells. An index with a name becomes a column."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    headers = [
        " ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns
    ]
    columns = [_cells(frame.iloc[:, place]) for place in range(len(headers))]
    categories = {
        place: {"kind": "category"}
        for place, column in enumerate(columns)
        if pa.types.is_dictionary(column.type)
    }
    grid = grid_of([storable(column) for column in columns])
    return Source("Data frame", iter([grid]), headers, categories)


def _cells(series: "Series") -> pa.Array | pa.ChunkedArray:
    shown = getattr(series.dtype, "categories", series).dtype
    # Store periods and intervals as text. Arrow would keep only their internal numbers.
    if str(shown).startswith(("period", "interval")):
        series = series.astype("str")
    try:
        # Copy the data, so that later changes to the data frame do not change the table.
        return pa.array(series.copy(), from_pandas=True)
    except (pa.ArrowException, OverflowError):  # a column of mixed types is read as text
        return pa.array(series.astype("str"), from_pandas=True)
