"""Reads the column whose total is to be equal in all clusters, as sales are in territories."""

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.wording import percent, plural
from kmeans_core.prepare.preparation import Prepared
from kmeans_core.tables.table import Column, Table, numbers_of

NO_LIMIT = Fix("Allow any size", "recipe", {"size_limit": None})


def totalled_column(table: Table, name: str) -> Column:
    """Return the column to total, or raise a `UserError` if the table has no such numbers."""
    column = next((column for column in table.columns if column.name == name), None)
    if column is None or column.kind != "number":
        raise UserError(f"{name} is no column of numbers, so it has no total to share.", NO_LIMIT)
    return column


def amounts_of(column: Column, prepared: Prepared) -> Floats:
    """Return what each point adds to its cluster's total: its value times its weight, or 0."""
    amounts = np.nan_to_num(numbers_of(column)[prepared.rows])
    amounts = amounts if prepared.weights is None else amounts * prepared.weights
    if not 0 < amounts.sum() < np.inf:
        text = f"{column.title} adds up to {column.format.text(amounts.sum())}"
        raise UserError(f"{text}, which cannot be shared out. Choose another column.", NO_LIMIT)
    return amounts


def why_uneven(column: Column, prepared: Prepared, shares: Floats, k: int) -> str:
    """Return a sentence on why the totals cannot be equal. `shares` has each point's share."""
    largest = int(shares.argmax())
    if shares[largest] * k < 0.01:
        return "Too many rows are identical, and identical rows stay together."
    return (
        f"Rows are never divided, and row {prepared.rows[largest] + 1:,} alone holds "
        f"{percent(shares[largest])} of {column.title}."
    )


def gaps_notice(column: Column, prepared: Prepared) -> list[Notice]:
    """Return a notice if some clustered rows have no value to add to the totals."""
    rows = prepared.rows[np.isnan(numbers_of(column)[prepared.rows])].tolist()
    text = f"{column.title} is missing in {plural(len(rows), 'row')}, counted as 0 in the totals."
    return [Notice("total-gaps", text, (), rows)] if rows else []
