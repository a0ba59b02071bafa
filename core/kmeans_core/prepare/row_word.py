"""Finds the word for a table's rows, such as "customers", from the column that identifies them."""

from collections.abc import Sequence

from kmeans_core.base.arrays import sample_rows
from kmeans_core.shape.steps import Step, group_keys
from kmeans_core.tables.table import Column, Table
from kmeans_core.vocabulary.names import key_noun, row_noun

_ROWS_FOR_A_KEY = 20_000


def default_row_word(table: Table, steps: Sequence[Step]) -> str:
    """Return a plural from the key of the last summary, or else from an id column, or "rows"."""
    if keys := group_keys(steps):
        return key_noun(keys[-1].column) or "rows"
    nouns = ((row_noun(column.name), column) for column in table.columns)
    return next((noun for noun, column in nouns if noun and _is_key(column)), "rows")


def _is_key(column: Column) -> bool:
    texts = column.texts(sample_rows(len(column.cells), _ROWS_FOR_A_KEY))
    return len(set(texts)) >= 0.99 * len(texts)
