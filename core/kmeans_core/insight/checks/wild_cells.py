"""Points out slips such as a salary in cents, which can hide in a cluster and spoil its mean."""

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

# From the median, in widths of the column's middle 96%. For a normal spread that is about ten
# standard deviations, which chance does not reach. A small table trims three rows at each end.
_FAR = 2.5
_MOST_WILD = 0.01  # of the rows; more are a group
_MOST_MARKS = 10
_FEWEST_ROWS, _SAMPLE_ROWS = 10, 5_000


def check_wild_cells(
    table: Table, recipe: Recipe, preparation: Preparation, prepared: Prepared
) -> Iterator[Notice]:
    """It reads the table, since a scale that clips the tails hides such cells in the points."""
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
    """It keeps the rows. It is offered where a few marks take exactly these cells."""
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
    """The few values that are far out, and over twice as far as any other. A long tail is not."""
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
