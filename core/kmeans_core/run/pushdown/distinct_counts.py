"""Moves each COUNT(DISTINCT x) of a grouping into a subquery of its own.

With one such count, PostgreSQL computes every aggregate in a single process. Without it, several
processes share that work, and only the counted column and the id need sorting.
"""

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node, filled_in, quoted
from kmeans_core.run.sql.nodes import is_null

_GROUPS, _PAIRS, _VALUE, _COUNT = "km_grouped", "km_pairs", "km_counted", "km_count"


def with_counts_apart(groups: Node, rows: Node, key: str) -> Node:
    """Return a query that equals `groups`, which groups the query `rows` by its column `key`."""

    def of_rows(select: Node) -> Node:
        return select.from_(rows.subquery("km_lines"))

    counts = {
        named.alias: count.this.expressions[0]
        for named in groups.expressions
        if isinstance(cast := named.unalias(), exp.Cast)
        and isinstance(count := cast.this, exp.Count)
        and isinstance(count.this, exp.Distinct)
    }
    others = (named for named in groups.expressions if named.alias not in counts)
    grouped = of_rows(groups.select(*others, append=False))
    query = exp.select(f"{_GROUPS}.*").from_(grouped.subquery(_GROUPS))
    for name, value in counts.items():
        own_key, table = exp.column(quoted(key)), f"{name}_count"
        # DISTINCT ON makes PostgreSQL sort the pairs. For 20 million order lines that takes 6 to
        # 9 s, and the hash table that it picks for a plain DISTINCT takes 12 to 14 s.
        pairs = of_rows(exp.select(own_key, value.as_(_VALUE)).distinct(_VALUE, own_key.copy()))
        counted = exp.select(own_key.copy(), f"COUNT({_VALUE}) AS {_COUNT}")
        counted = counted.from_(pairs.subquery(_PAIRS)).where(exp.not_(is_null(own_key)))
        counted = counted.group_by(own_key.copy())
        is_same = exp.column(quoted(key), table).eq(exp.column(quoted(key), _GROUPS))
        number = filled_in("CAST(x AS DOUBLE)", exp.column(_COUNT, table))
        # Use a full join, which rules out a nested loop that could take hours. It adds no rows,
        # since every count has its group.
        query = query.join(counted.subquery(table), on=is_same, join_type="full")
        query = query.select(number.as_(quoted(name)))
    return query
