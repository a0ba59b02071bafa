"""Writes SQL for a column whose type is known, because it was read from this kind of database.

Such a column needs none of the SQL that reads numbers and dates from text.
"""

from sqlglot import exp

from kmeans_core.base.sql_dialects import DIALECTS, Dialect, SqlKind
from kmeans_core.base.sql_nodes import Node, case, cell, double, filled_in
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.run.model_columns import ModelColumn
from kmeans_core.run.sql.nodes import divided_by


def stored_kind(column: ModelColumn, dialect: Dialect) -> SqlKind | None:
    """Return the column's type, or None unless a query in this dialect can use it as it is."""
    stored = column.sql_type
    is_known = stored and stored.kind != "other" and DIALECTS.get(stored.dialect) == dialect
    return stored.kind if stored and is_known else None


def is_whole_id(column: ModelColumn, dialect: Dialect) -> bool:
    """Return whether the cells are whole numbers, which are the same id only if they are equal."""
    has_marks = column.missing_values or column.missing_ranges
    return stored_kind(column, dialect) == "whole" and column.kind != "date" and not has_marks


def typed_value(column: ModelColumn, dialect: Dialect) -> Node | None:
    """Return SQL for the cell's number, or its days since 1970, or None if its type is no help."""
    kind, source = stored_kind(column, dialect), cell(column.source_name)
    if column.order or column.unit or column.duration or column.written_as != "plain":
        return None
    if kind in ("whole", "number") and column.kind != "date":
        value = exp.cast(source, "double")
        is_finite = filled_in(dialect.is_finite, source, dialect.syntax)
        return value if kind == "whole" else case([(is_finite, value)])
    if kind in ("date", "time") and column.kind == "date":
        if template := dialect.days.get(kind):
            return filled_in(template, source, dialect.syntax)
        seconds = exp.cast(filled_in(dialect.seconds, source, dialect.syntax), "double")
        return divided_by(seconds, double(SECONDS_PER_DAY))
    return None
