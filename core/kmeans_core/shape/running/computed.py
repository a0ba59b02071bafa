"""Turns the values that DuckDB returns for a formula into a table's column."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.rounding import round_significant
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.shape.formula.fields import Field
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.arrow_buffers import from_numpy, to_floats, whole
from kmeans_core.tables.values.cells import storable
from kmeans_core.tables.values.dates import FIRST_DAY, LAST_DAY
from kmeans_core.tables.values.parse import Style

# Computed numbers keep a spreadsheet's significant figures, so that 6 * 2.55 is written as 15.3.
_FIGURES = 15
_MOST_CATEGORIES = 100


def computed_column(field: Field, answers: pa.ChunkedArray, like: Column | None = None) -> Column:
    """Return a formula's values as a column.

    `like` is the same column from an earlier batch of the file, whose cell type this one keeps.
    """
    if field.kind == "text":
        few = pc.count_distinct(answers).as_py() <= _MOST_CATEGORIES
        style = like.style if like else Style("category" if few else "text", yes_no=field.yes_no)
        return Column(field.name, field.name, storable(answers), style)

    values = to_floats(whole(answers))
    if field.kind == "date":
        values = np.where((values >= FIRST_DAY) & (values < LAST_DAY + 1), values, np.nan)
        known = np.nan_to_num(values)
        if like.cells.type == pa.date32() if like else not (known % 1).any():
            cells = from_numpy(np.floor(known).astype(np.int32), np.isnan(values)).cast(pa.date32())
        else:
            seconds = np.rint(known * SECONDS_PER_DAY).astype(np.int64)
            cells = from_numpy(seconds, np.isnan(values)).cast(pa.timestamp("s"))
        style = Style("date")
    else:
        values = np.where(np.isinf(values), np.nan, values + 0.0)  # adding zero turns -0.0 into 0.0
        values = round_significant(values, _FIGURES) if field.inexact else values
        cells = from_numpy(values, np.isnan(values))
        prefix, suffix = field.unit
        style = Style("number", prefix=prefix, suffix=suffix, otherwise_numbers=True, computed=True)
        style = replace(style, series=field.series, spread=field.spread, trait=field.trait)
    return Column(field.name, field.name, pa.chunked_array([cells]), style).with_numbers(values)
