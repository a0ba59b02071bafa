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
    dialect: str | None = None,
    label_column: str | None = None,
    join: JoinedFiles = None,
    *,
    view: str | None = None,
    query: str = "",
) -> str:
    """Return a query for the table's columns plus `cluster`, `cluster_name` and `cluster_note`.

    Dots in `table_name` separate schema and table, unless they are inside double quotes.
    `label_column` replaces "cluster" in the new names, for a table that already has such a column.
    `join` names the database's joined tables, which by default are called as their files were.
    With `view`, the query is the CREATE VIEW of that name. A `query` takes the place of the table.
    """
    dialect = dialect or source_dialect(saved) or "duckdb"
    if dialect not in DIALECTS:
        raise UserError(f'"{dialect}" is no SQL dialect here. Choose from {", ".join(DIALECTS)}.')
    if not METHODS[saved.method].has_sql:
        raise UserError(
            f"SQL is written for k-means, mixtures and connected groups, and this one's method is "
            f"{METHODS[saved.method].title}. Use one of those, or apply the model to a file."
        )
    parts, named = [] if query else name_parts(table_name), _joined_names(saved, join)
    saved = without_unused_joins(saved, named)
    joined = {
        name: name_parts(named.get(name, usual))
        for name, usual in joined_table_names(saved).items()
    }
    if label_column is not None:
        if not label_column.strip():
            raise UserError("Give the new column a name, such as cluster.")
        saved = replace(saved, label_column=label_column.strip())

    # These modules are imported late because they load sqlglot.
    from kmeans_core.base.sql_nodes import table_path
    from kmeans_core.store.sql.query import scoring_query
    from kmeans_core.tables.formats.databases.connection import query_relation

    syntax = DIALECTS[dialect].syntax
    rows = query_relation(query, syntax) if query else table_path(parts)
    select = scoring_query(saved, rows, DIALECTS[dialect], joined)
    if view is None:
        return select
    return f"CREATE VIEW {table_path(name_parts(view)).sql(syntax)} AS\n{select}"


def source_dialect(saved: SavedModel) -> str | None:
    """Return the kind of database that the model's rows came from, or None if there was none."""
    types = (column.sql_type for column in (*saved.source_columns, *saved.columns))
    return next((each.dialect for each in types if each), None)


def joined_table_names(saved: SavedModel) -> dict[str, str]:
    """Return what a database probably calls each table that the model joins."""
    return {
        step.table: (step.sheet or step.table)
        if source.inputs[0].sql_type
        else default_table_name(step.table)
        for step, source in zip(joins_in(saved.shaping.steps), saved.joined, strict=True)
    }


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
