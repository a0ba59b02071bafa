"""The compiled columns of a step, in the form that both DuckDB and the SQL writer take."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kmeans_core.base.notices import UserError
from kmeans_core.base.sql_nodes import Node
from kmeans_core.shape.formula.fields import Field, is_percent
from kmeans_core.shape.formula.terms import Term, fill_sql
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.ids import IdRule

_LONGEST_NAME = 200


class Output(NamedTuple):
    """A new column: its name and type, and the expression tree that computes its values."""

    field: Field
    node: Node


@dataclass(frozen=True)
class Grouping:
    """A compiled GROUP BY."""

    per: Field  # the column whose values define the groups
    ids: IdRule
    aggregates: tuple[Node, ...]  # SUM, MAX and the like, over the rows of each group
    outputs: tuple[Output, ...]  # the resulting columns, computed from the aggregates
    sentences: tuple[str, ...] = ()  # what the columns mean, for a notice
    # The meaning of each of the last outputs, which only count lines for the notice and are not
    # columns.
    tallies: tuple[str, ...] = ()
    # The column that each pivot (spread) goes across. For each, extra outputs find the values that
    # have no column.
    spread_across: tuple[str, ...] = ()
    helpers: tuple[Output, ...] = ()  # columns that the aggregates read, which are computed first
    # For each aggregate that covers only the rows meeting one condition: its index, the same
    # aggregate over all rows, and that condition.
    confinements: tuple[tuple[int, Node, Node], ...] = ()


def new_column_name(wanted: str, taken: Sequence[str]) -> str:
    """Return the name with its spaces tidied, or raise `UserError` if it is unusable or taken."""
    name = " ".join(wanted.split())
    if not name or len(name) > _LONGEST_NAME or not name.isprintable():
        raise UserError(f"Give the new column a name of 1 to {_LONGEST_NAME} characters.")
    if same := names_alike(name, taken):
        raise UserError(f"There is a column {same[0]} already. Give the new one another name.")
    return name


def output_of(name: str, term: Term) -> Output:
    """Return a compiled formula as a column. A column holds 12% as 12, and a formula as 0.12."""
    node = term.node
    if term.kind == "text":
        node = fill_sql("CAST(x AS TEXT)", node) if term.is_blank else node
    else:
        node = fill_sql(
            "CAST(x * 100 AS DOUBLE)" if is_percent(term.unit) else "CAST(x AS DOUBLE)", node
        )
    field = Field(
        name,
        term.kind,
        term.unit,
        computed=True,
        yes_no=term.yes_no,
        inexact=term.inexact,
        origin=term.origin,
    )
    return Output(field, node)
