"""The rows of a large text file, packed as they are read."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from kmeans_core.base.threads import parallel_map
from kmeans_core.tables.formats.source import grid_of
from kmeans_core.tables.values.cells import Cells, pieces
from kmeans_core.tables.values.packed import PackedCells, PackedTexts

_Runs = list[PackedTexts | pa.Array]


class PackedGrid:
    """Stands in for the batches stacked into one grid. They are never all unpacked at once."""

    def __init__(self, batches: Iterable[pa.Table]) -> None:
        self._batches = [parallel_map(_packed, batch.columns) for batch in batches]
        self._heights = [sum(map(len, batch[0])) for batch in self._batches]
        self.num_rows, self.num_columns = sum(self._heights), max(map(len, self._batches))

    def column(self, place: int) -> Cells:
        runs: _Runs = []
        for batch, height in zip(self._batches, self._heights, strict=True):
            runs += batch[place] if place < len(batch) else [pa.nulls(height, pa.string())]
        is_packed = any(isinstance(run, PackedTexts) for run in runs)
        return PackedCells(runs) if is_packed else pa.chunked_array(runs)

    def batches(self) -> Iterator[pa.Table]:
        for batch in self._batches:
            yield grid_of([PackedCells(runs)[:] for runs in batch])


def _packed(cells: pa.ChunkedArray) -> _Runs:
    return [PackedTexts.of(piece) or piece for _, piece in pieces(cells)]
