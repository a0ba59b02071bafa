"""The filters that a menu offers in one click, for a column or for one of its cells."""

import numpy as np

from kmeans_core.base.wording import shortened
from kmeans_core.shape.assist.conditions import blank_filter, in_range
from kmeans_core.shape.formula.tokens import written_name, written_text
from kmeans_core.shape.steps import Filter
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.display import day_text


def column_filters(column: Column) -> dict[str, Filter]:
    """Under their labels, and only those that would remove some rows and not all."""
    offers, numbers = {}, column.numbers
    is_amount = column.kind == "number" and not column.style.order
    if is_amount and numbers is not None and (numbers <= 0).any() and (numbers > 0).any():
        offers["Keep only rows above 0"] = Filter(f"{written_name(column.name)} > 0")
    if 0 < column.missing < len(column.cells):
        offers["Leave out the blanks"] = blank_filter(column.name, is_blank=False)
    return offers


def cell_filters(column: Column, row: int) -> dict[str, Filter]:
    """Under their labels."""
    name, numbers = column.name, column.numbers
    if column.levels()[0][row] < 0 if numbers is None else np.isnan(numbers[row]):
        return {
            f"Keep only rows with no {shortened(name)}": blank_filter(name, is_blank=True),
            f"Leave out rows with no {shortened(name)}": blank_filter(name, is_blank=False),
        }
    if numbers is None:
        codes, levels = column.levels()
        value = levels[codes[row]].as_py()
        return {
            f"{verb} {shortened(value)}": Filter(
                f"{written_name(name)} {sign} {written_text(value)}"
            )
            for verb, sign in (("Keep only", "="), ("Leave out", "<>"))
        }
    if column.kind == "date":
        edge = float(np.floor(numbers[row]))
        said, ways = day_text(edge), ("later", "earlier")
    else:
        edge = float(numbers[row])
        said, ways = shortened(column.texts([row])[0]), ("above", "below")
    return {
        f"Keep {said} and {ways[0]}": in_range(column, edge, None),
        f"Keep {said} and {ways[1]}": in_range(column, None, edge),
    }
