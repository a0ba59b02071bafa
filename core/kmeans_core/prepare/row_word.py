"""Finds the word for a table's rows, such as "customers", from the column that identifies them."""

from collections.abc import Sequence

from kmeans_core.base.arrays import sample_rows
from kmeans_core.shape.steps import Step, group_keys
from kmeans_core.tables.table import Column, Table
from kmeans_core.vocabulary.names import (
    key_noun,
    names_a_personal_trait,
    names_people,
    row_noun,
    singular,
)

_ROWS_FOR_A_KEY = 20_000


def default_row_word(table: Table, steps: Sequence[Step]) -> str:
    """Return a plural noun for the table's rows, such as "customers", or else "rows".

    It comes from the column last grouped by, an id column, or columns that describe people.
    """
    if keys := group_keys(steps):
        return key_noun(keys[-1].column) or "rows"
    nouns = ((row_noun(column.name), column) for column in table.columns)
    found = next((noun for noun, column in nouns if noun and _is_key(column)), None)
    return found or ("people" if _lists_people(table) else "rows")


def counted(n_rows: int, rows_are: str) -> str:
    """Return a number of rows in words, such as "312 customers" or "1 customer"."""
    return f"{n_rows:,} {singular(rows_are) if n_rows == 1 else rows_are}"


def _lists_people(table: Table) -> bool:
    """Return whether rows have categories such as education, and no person has several rows."""
    traits = [c for c in table.columns if names_a_personal_trait(c.name) and c.kind == "category"]
    # One trait is too few, since animals have a sex.
    return len(traits) > 1 and all(_is_key(c) for c in table.columns if names_people(c.name))


def _is_key(column: Column) -> bool:
    texts = column.texts(sample_rows(len(column.cells), _ROWS_FOR_A_KEY))
    return len(set(texts)) >= 0.99 * len(texts)
