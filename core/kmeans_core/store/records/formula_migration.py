"""Finds the steps in a file of format 2, and rewrites their formulas in today's language."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from kmeans_core.base.records import from_record, to_record
from kmeans_core.shape.formula.fields import Field
from kmeans_core.shape.steps import Step
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.parse import Style

_Json = dict[str, Any]


def upgrade_formulas(owner: _Json, table: _Json | None, shaping: _Json) -> None:
    """Rewrite the formulas in an old file's JSON in today's syntax, in place.

    `table` and `shaping` are the stored records that give the columns' types.
    """
    lists = list(_lists_of_steps(owner))
    if not lists:
        return
    from kmeans_core.shape.upgrade import upgraded_steps  # imported late because it loads sqlglot

    fields = {column["name"]: _field_of(column) for column in (table or {}).get("columns", ())}
    # Prefer the model's record of a column, which includes any kind that the user chose for it.
    fields |= {f.name: f for f in from_record(shaping.get("fields", []), list[Field], "fields")}
    for stored in lists:
        steps = from_record(stored, list[Step], "steps")
        new_steps = upgraded_steps(steps, list(fields.values()), shaping.get("last_dated", ""))
        for step, new in zip(stored, map(to_record, new_steps), strict=True):
            step.update({key: new[key] for key in step.keys() & new.keys()})


def _field_of(column: _Json) -> Field:
    style, no_cells = from_record(column["style"], Style, "style"), pa.chunked_array([pa.nulls(0)])
    return Field.of(Column(column["name"], column["name"], no_cells, style))


def _lists_of_steps(value: object) -> Iterator[list[_Json]]:
    """Yield every non-empty "steps" list at any depth of a JSON value."""
    if isinstance(value, dict):
        if isinstance(steps := value.get("steps"), list) and steps:
            yield steps
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _lists_of_steps(item)
