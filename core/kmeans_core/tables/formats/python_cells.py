"""Makes cells of the Python values that the workbook and statistics libraries give."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.tables.values.arrow_buffers import from_numpy, from_texts
from kmeans_core.tables.values.cells import CellType, as_text, mixed

_TYPES: dict[type, int] = {
    float: CellType.NUMBER,
    int: CellType.NUMBER,
    bool: CellType.BOOLEAN,
    date: CellType.DATE,
    datetime: CellType.MOMENT,
    time: CellType.TIME,
    timedelta: CellType.TIME,
}


def mixed_cells(values: Sequence[Any], precision: type = np.float64) -> pa.Array:
    """Convert Python values of any types to `MIXED` cells, each with its text and type."""
    present = {kind: int(_TYPES.get(kind, CellType.TEXT)) for kind in set(map(type, values))}
    types = np.frombuffer(bytes(map(present.__getitem__, map(type, values))), np.int8)
    is_number = types == CellType.NUMBER
    if is_number.all():
        return mixed(as_text(from_numpy(np.array(values, precision))), types)
    objects = np.array(values, object)
    numbers: np.ndarray = np.full(len(values), np.nan, precision)
    numbers[is_number] = objects[is_number]
    others = from_texts(
        [text if type(text) is str else _spell(text) for text in objects[~is_number]]
    )
    texts = pc.replace_with_mask(as_text(from_numpy(numbers)), from_numpy(~is_number), others)
    return mixed(texts, types)


def _spell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds()), 3), 60)
        clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return "-" * (value < timedelta(0)) + clock
    return str(value)
