"""Writes a k-means model as one SELECT, so that a database can label its own rows."""

import csv
from dataclasses import replace

from kmeans_core.base.notices import UserError
from kmeans_core.base.sql_dialects import DIALECTS
from kmeans_core.methods.catalog import METHODS
from kmeans_core.store.saved_model import SavedModel


def scoring_sql(
    saved: SavedModel, table_name: str, dialect: str = "duckdb", label_column: str | None = None
) -> str:
    """Return a query for the table's columns plus `cluster`, `cluster_name` and `cluster_note`.

    Dots in `table_name` separate schema and table, unless they are inside double quotes.
    `label_column` replaces "cluster" in the new names, for a table that already has such a column.
    """
    if dialect not in DIALECTS:
        raise UserError(f'"{dialect}" is no SQL dialect here. Choose from {", ".join(DIALECTS)}.')
    if not METHODS[saved.method].has_sql:
        raise UserError(
            f"SQL is written for k-means models and connected groups, and this one's method is "
            f"{METHODS[saved.method].title}. Use one of those, or apply the model to a file."
        )
    parts = next(csv.reader([" ".join(table_name.strip().splitlines())], delimiter="."))
    if not parts or not all(parts):
        raise UserError("Give the table's name, as in customers or sales.customers.")
    if label_column is not None:
        if not label_column.strip():
            raise UserError("Give the new column a name, such as cluster.")
        saved = replace(saved, label_column=label_column.strip())

    from kmeans_core.store.sql.query import scoring_query  # imported late because it loads sqlglot

    return scoring_query(saved, parts, DIALECTS[dialect])
