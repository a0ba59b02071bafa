"""Finds extreme values that may be typing errors, such as one salary given in cents."""

from collections.abc import Iterator

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.wording import join_names
from kmeans_core.prepare.preparation import Preparation, Prepared
from kmeans_core.prepare.steps import NumberStep
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.tables.table import Table, numbers_of

# A value is extreme if it lies this many widths of the column's middle 96% from the median. For
# normal data that is about ten standard deviations, which chance does not reach.
_FAR = 2.5
_MOST_WILD = 0.01  # if a larger share of rows is extreme, they are a group and not errors
_MOST_MARKS = 10
_FEWEST_ROWS, _SAMPLE_ROWS = 10, 5_000


def check_wild_cells(
    table: Table, recipe: Recipe, preparation: Preparation, prepared: Prepared
) -> Iterator[Notice]:
    """Yield a notice about extreme values in the used number columns.

    It looks at the table's values, because scaling may clip them in the prepared points.
    """
    found = {}
    placed = slice(None) if len(prepared.rows) == table.n_rows else prepared.rows
    for step in preparation.steps:
        if isinstance(step, NumberStep):
            wild = _wild(numbers_of(table.column(step.name))[placed], step.form)
            if len(wild):
                found[step.name] = prepared.rows[wild].tolist()
    if found:
        count = sum(map(len, found.values()))
        rows = sorted({row for some in found.values() for row in some})
        names = join_names([*map(recipe.title, found)])
        text = (
            f"A single value lies far from all others in {names}. It may be a slip."
            if count == 1
            else f"{count:,} values lie far from all others in {names}. They may be slips."
        )
        fixes = (recipe.setting_aside(rows), *_as_missing(table, recipe, found))
        yield Notice("lone-value", text, fixes, rows)


def _as_missing(table: Table, recipe: Recipe, found: dict[str, list[int]]) -> Iterator[Fix]:
    """Yield a fix that marks the extreme values as missing and keeps their rows.

    It is offered only if they are few, and the marks would match no other cell.
    """
    if sum(map(len, found.values())) > _MOST_MARKS:
        return
    for name, rows in found.items():
        column = table.column(name)
        marks = tuple(
            dict.fromkeys(repr(v).removesuffix(".0") for v in numbers_of(column)[rows].tolist())
        )
        if column.reread(None, marks).missing != column.missing + len(rows):
            return
        recipe = recipe.with_columns(
            name, missing_values=recipe.choice(name).missing_values + marks
        )
    yield Fix("Treat as missing", "recipe", {"columns": recipe.columns})


def _wild(values: Floats, form: str) -> Ints:
    """Return the indices of a few extreme values that lie over twice as far out as any other.

    The values of a smooth long tail do not count.
    """
    none, transformed = np.empty(0, np.intp), FORMS[form].apply
    sample = np.sort(values[:: 1 + len(values) // _SAMPLE_ROWS])
    sample = sample[~np.isnan(sample)]
    if len(sample) < _FEWEST_ROWS:
        return none
    trimmed = max(len(sample) // 50, min(len(sample) // 10, 3))
    marks = sample[[0, trimmed, len(sample) // 2, -1 - trimmed, -1]]
    if len(values) >= _SAMPLE_ROWS:
        marks[[0, -1]] = np.fmin.reduce(values), np.fmax.reduce(values)
    lowest, low, middle, high, highest = transformed(marks).tolist()
    far = _FAR * (high - low)
    if not 0 < far < max(highest - middle, middle - lowest):
        return none
    distances = np.abs(transformed(values) - middle)
    outer = np.flatnonzero(distances > far / 2)
    outer = outer[np.argsort(-distances[outer])]
    falling = np.append(distances[outer], far / 2)
    breaks = np.flatnonzero(falling[:-1] > 2 * falling[1:]) + 1
    return outer[: breaks[breaks <= max(3, _MOST_WILD * len(values))].max(initial=0)]
