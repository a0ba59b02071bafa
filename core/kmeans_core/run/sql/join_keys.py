"""Writes SQL for the key of a join, and for the check that the joined table has each key once."""

from collections.abc import Sequence
from functools import reduce

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node, case, double, filled_in
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.run.sql.ids import exact_key
from kmeans_core.run.sql.nodes import any_of, is_null
from kmeans_core.run.sql.spelled import cast_to_text
from kmeans_core.run.sql.stages import JOIN_KEY, Stages, cell
from kmeans_core.shape.steps import Join


def date_key(stages: Stages, days: Node) -> Node:
    """Return SQL for a date's whole seconds as text, which is the same however it is stored."""
    seconds = filled_in("CAST(FLOOR(x * y + 0.5) AS BIGINT)", days, y=double(SECONDS_PER_DAY))
    return stages.define("key", cast_to_text(stages, seconds))


def joined_key(stages: Stages, parts: Sequence[Node]) -> Node:
    """Return SQL for one text made of all parts of a key, or NULL if a part is NULL.

    Each part follows its length, so that "a", "bc" differs from "ab", "c".
    """
    if len(parts) == 1:
        return exact_key(stages, parts[0])
    counted = (
        filled_in("n || ':' || x", part, n=cast_to_text(stages, exp.Length(this=part.copy())))
        for part in parts
    )
    whole = reduce(lambda start, part: filled_in("x || y", start, y=part), counted)
    return exact_key(stages, case([(any_of([*map(is_null, parts)]), exp.null())], whole))


def require_unique(stages: Stages, step: Join) -> Node:
    """Return a query for the table's rows that fails if a key repeats, as a join would add rows."""
    key = cell(JOIN_KEY)
    repeats = exp.Count(this=key) - exp.Count(this=exp.Distinct(expressions=[key.copy()]))
    words = stages.text(f"The table for {step.table} must have each key once. Spare rows: ")
    message = filled_in("start || x", cast_to_text(stages, repeats.copy()), start=words)
    verdict = case([(repeats > 0, stages.native(stages.dialect.stop, message))])
    stages.require(is_null(exp.select(verdict).from_(stages.table()).subquery()))
    return stages.rows_with({}, with_own=True)
