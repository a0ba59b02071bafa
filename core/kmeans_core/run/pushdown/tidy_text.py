"""Asks a database whether a text column is tidy, so that a query can use its cells as they are.

Trimming each cell and testing it for the words that mean "missing" takes PostgreSQL several times
as long as the summary itself. Here that is done once for each different cell.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pyarrow as pa
from sqlglot import exp

from kmeans_core.base.sql_dialects import Dialect
from kmeans_core.base.sql_nodes import Node, cell, filled_in, quoted, source_table
from kmeans_core.run.model_columns import StepsModel
from kmeans_core.run.sql.spelled import cast_to_text
from kmeans_core.run.sql.steps import StepWriter
from kmeans_core.shape.learned import Shaping

Ask = Callable[[Node], pa.Table]  # a function that runs a query and returns its rows


@dataclass(frozen=True)
class Tidiness:
    is_tidy: bool  # whether no cell has outer spaces, means "missing", or needs normalising
    has_bare_numbers: bool  # whether no cell is a number with needless zeros, as 007 is


def tidiness_of(name: str, model: StepsModel, table: Node, dialect: Dialect, ask: Ask) -> Tidiness:
    """Return how tidy all cells of one of the table's text columns are."""
    header = next(column.source_name for column in model.source_columns if column.name == name)
    text = filled_in(dialect.cell_as_text, cell(header), dialect.syntax)
    cells = exp.select(text.as_(quoted(header))).distinct().from_(source_table(table))
    writer = _Checker(
        replace(model, shaping=Shaping(), joined=()), cells.subquery(), dialect, {}, {}
    )
    untidy, padded = (column[0].as_py() for column in ask(writer.counts(name)).columns)
    return Tidiness(not untidy, not padded)


class _Checker(StepWriter):
    def counts(self, name: str) -> Node:
        """Return a query that counts the untidy cells, and those that may have spare zeros."""
        stages, dialect = self._stages, self._dialect
        written = cast_to_text(stages, cell(self._columns[name].source_name))
        read = self._text(name, ids=True, compared=False)
        rows = self._rows({"km_cell": written, "km_read": read}, with_own=False)
        x, y = cell("km_cell"), cell("km_read")
        odd = stages.native(dialect.needs_normalising, x)
        untidy = filled_in(
            "COUNT(x) - COUNT(CASE WHEN x = y AND NOT (odd) THEN 1 END)", x, y=y, odd=odd
        )
        padded = filled_in("COUNT(CASE WHEN x LIKE '0%' OR x LIKE '%.%' THEN 1 END)", x)
        return exp.select(untidy.as_("c0"), padded.as_("c1")).from_(source_table(rows.subquery()))
