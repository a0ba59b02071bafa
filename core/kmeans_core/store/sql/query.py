"""Builds the query that labels a table's rows, as a sqlglot tree so that names are quoted safely.

Like the app, it reads the cells, prepares them, measures to each centre and takes the nearest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from kmeans_core.base.sql_dialects import Dialect
from kmeans_core.base.sql_nodes import Node, case, table_path
from kmeans_core.base.sql_text import count_trailing_spaces
from kmeans_core.methods.patches import NearestPatch
from kmeans_core.prepare.notes import RowNote
from kmeans_core.run.model import CLUSTER_LEFT_OUT
from kmeans_core.run.sql.nodes import is_null
from kmeans_core.run.sql.stages import Stages
from kmeans_core.run.sql.steps import shaped_tables
from kmeans_core.run.sql.typed import stored_kind
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.store.sql.columns import CellReader
from kmeans_core.store.sql.compact import compact
from kmeans_core.store.sql.limits import check_query_size, check_terms
from kmeans_core.store.sql.nearest import PartsInSql
from kmeans_core.store.sql.rows import RowInSql

_LINE_WIDTH = 200  # this width keeps most columns' terms on one line of SQL each


def scoring_query(
    saved: SavedModel, path: Node, dialect: Dialect, joined: Mapping[str, Sequence[str]]
) -> str:
    """Return the SQL text that labels `path`, which is a table's name or a query in brackets."""
    model = saved.model
    paths = {name: table_path(parts) for name, parts in joined.items()}
    shaped = shaped_tables(saved.steps_model, path, dialect, paths) if saved.shaping.steps else {}
    # Columns that the steps compute are plain numbers, so there is no unit to strip from them.
    made = {name for step in saved.shaping.steps for name in step.new_columns()}
    made -= saved.copied_columns().keys()
    added = {column.name for source in saved.joined for column in source.added}
    columns = (replace(c, unit="") if c.name in made else c for c in saved.columns)
    if stored := next((c.sql_type for c in saved.source_columns if stored_kind(c, dialect)), None):
        double = replace(stored, kind="number")
        columns = (
            replace(c, sql_type=double) if c.name in made and c.kind == "number" else c
            for c in columns
        )
    columns = (replace(c, header="") if c.name in added else c for c in columns)
    saved = replace(saved, columns=tuple(columns))
    stages = Stages(dialect, exp.to_identifier([*shaped][-1]) if shaped else path)
    label, notes, parts = label_and_notes(CellReader(stages), saved)
    probabilities = {
        f"{saved.label_column}_probability_{cluster}": case([(exp.not_(is_null(label)), value)])
        for cluster, value in enumerate(parts.probabilities(), 1)
    }
    query = stages.select(saved.label_column, label, model.names, case(notes), probabilities)
    for name, select in reversed(shaped.items()):
        query.with_(name, select, copy=False)
        query.args["with_"].set("expressions", [query.ctes[-1], *query.ctes[:-1]])
    count_trailing_spaces(query, dialect)
    written = query
    if any(stored_kind(column, dialect) for column in saved.columns):
        compact(written := query.copy(), dialect.syntax, _LINE_WIDTH)
    sql: str = written.sql(dialect.syntax, pretty=True, max_text_width=_LINE_WIDTH)
    check_query_size(dialect, query, sql)
    return sql


def label_and_notes(
    reader: CellReader, saved: SavedModel
) -> tuple[Node, list[tuple[Node, Node]], PartsInSql]:
    """Return SQL for a row's cluster or NULL, (test, text) for each note, and its SQL writer."""
    stages, model, number = reader.stages, saved.model, exp.Literal.number
    cluster_of_part = model.part_map.cluster_of_part if model.part_map else range(model.k)
    patches = model.labeller.landmarks if isinstance(model.labeller, NearestPatch) else ()
    check_terms(stages.dialect, len(saved.columns), len(cluster_of_part) + len(patches))

    def left_out(reason: str) -> Node:
        return stages.text(RowNote(reason, left_out=True).text)

    row = RowInSql(reader, saved)
    parts = PartsInSql(stages, model, row)
    part = parts.part()
    clusters = [(number(p), number(c + 1)) for p, c in enumerate(cluster_of_part) if c >= 0]
    label = case(clusters, of=part) if model.part_map else part + 1
    notes = []
    if obstacles := [(test, left_out(reason)) for test, reason in row.obstacles()]:
        reason = stages.define("reason", case(obstacles))
        label = case([(is_null(reason), label)])
        notes.append((exp.not_(is_null(reason)), reason))
    label = stages.define("cluster", label)
    if model.part_map:
        notes.append((is_null(label), left_out(CLUSTER_LEFT_OUT)))
    notes += [(test, stages.text(words)) for test, words in row.remarks()]
    return label, notes, parts
