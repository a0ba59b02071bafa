"""Writes a query's short values and subqueries on one line each, so that it is quick to read."""

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node, verbatim

_VALUES_A_LINE = 16  # in a list after IN, where sqlglot would give each value a line


def compact(query: Node, syntax: str, width: int) -> None:
    """Replace each short part of `query` by its text, which sqlglot would spread over lines."""

    def on_one_line(node: Node) -> Node | None:
        has_inner_query = any(node.unnest() is not inner for inner in node.find_all(exp.Select))
        text = "" if has_inner_query else node.sql(syntax)
        return verbatim(text) if 0 < len(text) <= width else None

    for join in list(query.find_all(exp.Join)):
        if isinstance(join.this, exp.Lateral) and (line := on_one_line(join.this.this)):
            join.this.set("this", line)
        elif isinstance(join.this, exp.Subquery) and (line := on_one_line(join.this)):
            join.set("this", line)
    for named in list(query.find_all(exp.Alias)):
        if not named.this.find(exp.Select) and (line := on_one_line(named.this)):
            named.set("this", line)
    for test in list(query.find_all(exp.In)):
        values, n = [value.sql(syntax) for value in test.expressions], _VALUES_A_LINE
        lines = (", ".join(values[start : start + n]) for start in range(0, len(values), n))
        test.set("expressions", [*map(verbatim, lines)])
