"""Writes a k-means model as one SELECT, so that a database can label its own rows."""

from dataclasses import replace
from pathlib import PurePath

from kmeans_core.base.notices import UserError
from kmeans_core.base.sql_dialects import DIALECTS
from kmeans_core.base.sql_names import dotted_name, name_parts
from kmeans_core.base.wording import join_names
from kmeans_core.methods.catalog import METHODS
from kmeans_core.shape.steps import joins_in
from kmeans_core.store.joined_tables import JoinedFiles, by_table
from kmeans_core.store.needed_joins import needed_tables, without_unused_joins
from kmeans_core.store.saved_model import SavedModel


def scoring_sql(
    saved: SavedModel,
    table_name: str,
    dialect: str = "duckdb",
    label_column: str | None = None,
    join: JoinedFiles = None,
) -> str:
    """Return a query for the table's columns plus `cluster`, `cluster_name` and `cluster_note`.

    Dots in `table_name` separate schema and table, unless they are inside double quotes.
    `label_column` replaces "cluster" in the new names, for a table that already has such a column.
    `join` names the database's joined tables, which by default are called as their files were.
    """
    if dialect not in DIALECTS:
        raise UserError(f'"{dialect}" is no SQL dialect here. Choose from {", ".join(DIALECTS)}.')
    if not METHODS[saved.method].has_sql:
        raise UserError(
            f"SQL is written for k-means, mixtures and connected groups, and this one's method is "
            f"{METHODS[saved.method].title}. Use one of those, or apply the model to a file."
        )
    parts, named = name_parts(table_name), _joined_names(saved, join)
    saved = without_unused_joins(saved, named)
    joined = {
        step.table: name_parts(named.get(step.table, default_table_name(step.table)))
        for step in joins_in(saved.shaping.steps)
    }
    if label_column is not None:
        if not label_column.strip():
            raise UserError("Give the new column a name, such as cluster.")
        saved = replace(saved, label_column=label_column.strip())

    from kmeans_core.store.sql.query import scoring_query  # imported late because it loads sqlglot

    return scoring_query(saved, parts, DIALECTS[dialect], joined)


def default_table_name(file_name: str) -> str:
    """Return what a database probably calls the table of a file, in the form that users type."""
    return dotted_name([PurePath(file_name.removesuffix(".gz")).stem])


def _joined_names(saved: SavedModel, given: JoinedFiles) -> dict[str, str]:
    """Return the database's name for each joined table that the user named."""
    names = [*dict.fromkeys(step.table for step in joins_in(saved.shaping.steps))]
    pairs, needed = by_table(given, names), needed_tables(saved)
    spare = [name for name in needed if name not in dict(pairs)]
    unnamed = [table for name, table in pairs if name is None]
    if unnamed and not len(unnamed) == len(spare) == 1:
        raise UserError(
            f"It is unclear which of {join_names(names, 9)} the table {unnamed[0]} stands for. "
            f'Say so, as in --join "{names[0]}={unnamed[0]}".'
        )
    return {name or spare[0]: table for name, table in pairs}
