"""Stores in a project the earlier data file and its clusters, to compare a new file with."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from kmeans_core.base.records import BadRecord
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.earlier import Earlier
from kmeans_core.run.model_columns import ModelColumn
from kmeans_core.store.records.model import model_from, model_record
from kmeans_core.store.records.table import StoredTable, table_from_parts, table_to_parts
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.values.arrow_buffers import from_numpy, to_numpy
from kmeans_core.tables.values.cells import Cells

_LABEL = "label"


@dataclass(frozen=True)
class StoredEarlier:
    """Mirrors the JSON that describes the previous file and its clusters."""

    table: StoredTable
    model: dict[str, Any]
    recipe: Recipe
    id_column: str | None
    usual_cost: float
    project: str | None


def earlier_to_parts(earlier: Earlier) -> tuple[StoredEarlier, dict[str, Cells]]:
    """Return the JSON record and the Arrow columns that store the previous file's clusters."""
    about_table, cells = table_to_parts(earlier.table)
    model, project = earlier.model, str(earlier.project) if earlier.project else None
    columns = tuple(ModelColumn.of(earlier.table.column(name)) for name in model.preparation.spans)
    saved = SavedModel(model, earlier.recipe.method, columns, ReadOptions(), 0.0, "")
    stored = StoredEarlier(
        about_table, model_record(saved), earlier.recipe, earlier.id_column, earlier.usual_cost,
        project,
    )  # fmt: skip
    return stored, cells | {_LABEL: from_numpy(earlier.labels)}


def earlier_from_parts(stored: StoredEarlier, arrow: pa.Table) -> Earlier:
    """Rebuild what `earlier_to_parts` stored. Raise `BadRecord` if the parts disagree."""
    table, model = table_from_parts(stored.table, arrow), model_from(stored.model).model
    names = {column.name for column in table.columns}
    if _LABEL not in arrow.column_names or stored.id_column not in {None, *names}:
        raise BadRecord("earlier: A column is missing")
    labels = to_numpy(arrow[_LABEL])
    if ((labels < -1) | (labels >= model.k)).any():
        raise BadRecord("earlier: The labels belong to another model")
    project = Path(stored.project) if stored.project else None
    return Earlier(
        table, labels, model, stored.recipe, stored.id_column, stored.usual_cost, project
    )
