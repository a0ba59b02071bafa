"""Refuses a query that is too large for its database, with advice on how to shrink it."""

from sqlglot import exp

from kmeans_core.base.notices import UserError
from kmeans_core.base.sql_dialects import Dialect
from kmeans_core.base.sql_nodes import Node
from kmeans_core.base.wording import plural

_MOST_TERMS = 50_000  # the app's own limit on columns times clusters: a few megabytes of SQL
_FEWEST_BYTES_A_TERM = 30


def check_terms(dialect: Dialect, columns: int, centers: int) -> None:
    """Refuse a model whose query is sure to be too large, before spending time on writing it."""
    terms = columns * centers
    if terms > _MOST_TERMS:
        raise _too_large(
            f"{terms:,} terms, one for each column and cluster", "a query", _MOST_TERMS
        )
    if dialect.most_columns and columns > dialect.most_columns:
        raise _too_large(plural(columns, "column"), dialect.title, dialect.most_columns)
    if dialect.most_bytes and (size := terms * _FEWEST_BYTES_A_TERM) > dialect.most_bytes:
        raise _too_large(f"over {plural(size, 'byte')}", dialect.title, dialect.most_bytes)


def check_query_size(dialect: Dialect, query: Node, sql: str) -> None:
    """Refuse a finished query that exceeds the database's limits on bytes, columns or terms."""
    if dialect.most_bytes and (size := len(sql.encode())) > dialect.most_bytes:
        raise _too_large(plural(size, "byte"), dialect.title, dialect.most_bytes)
    if dialect.most_columns:
        widths = [len(select.expressions) for select in query.find_all(exp.Select)]
        # In the layout that uses SELECT *, each subquery carries the helper columns of all before
        # it, so their widths add up.
        width = sum(widths) if dialect.layout == "except" else max(widths)
        if width > dialect.most_columns:
            raise _too_large(plural(width, "column"), dialect.title, dialect.most_columns)
    if most := dialect.most_names_and_constants:
        count = sum(1 for _ in query.find_all(exp.Column, exp.Literal, exp.National))
        if count > most:
            raise _too_large(f"{count:,} names and constants", dialect.title, most)


def _too_large(size: str, taker: str, most: int) -> UserError:
    return UserError(
        f"This model's query would have {size}, and {taker} takes at most {most:,}. "
        "Use fewer columns or clusters, or apply the model to a file."
    )
