"""Fits a preparation to a table: the fills, centres and scales that a recipe asks for."""

from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.base.wording import listed
from kmeans_core.prepare.columns import gaps, is_mark
from kmeans_core.prepare.preparation import (
    BLANK,
    CategoryStep,
    NumberStep,
    Preparation,
    RowNotes,
    Step,
)
from kmeans_core.prepare.transforms import FORMS, form_for
from kmeans_core.recipe.recipe import ColumnChoice, Recipe, Scale
from kmeans_core.tables.options import IMPORT_OPTIONS
from kmeans_core.tables.table import Column, Table, numbers_of

MOST_LEVELS = 1_000
MOST_OWN_LEVELS = 20
RARE_SHARE = 0.01
LARGEST_VALUE = 1e100  # squares of larger numbers, summed, would leave float64
_IQR_OF_NORMAL = 1.349  # in standard deviations

FILL_FIX = Fix("Fill with median", "recipe", {"missing": "fill"})


def revised(table: Table, recipe: Recipe) -> Table:
    """The table with the kinds and the missing marks that the recipe gives its columns."""
    if not any(choice.kind or choice.missing_values for choice in recipe.columns):
        return table
    columns = (
        column.reread(c.kind, c.missing_values) if c.kind or c.missing_values else column
        for column, c in zip(table.columns, recipe.columns, strict=True)
    )
    return replace(table, columns=tuple(columns))


def rows_left_out(table: Table, recipe: Recipe) -> RowNotes:
    """The rows that the recipe keeps out of the fit, each with its reason."""
    notes = RowNotes(table.n_rows)
    set_aside = np.zeros(table.n_rows, bool)
    set_aside[list(recipe.excluded_rows)] = True
    notes.add(set_aside, "Left out: set aside as an outlier")
    for column in columns_that_cost_rows(table, recipe):
        notes.add(gaps(column), f"Left out: no {column.name}")
    return notes


def columns_that_cost_rows(table: Table, recipe: Recipe) -> list[Column]:
    if recipe.missing == "fill":
        return []
    used = (table.column(choice.name) for choice in recipe.used)
    return [column for column in used if column.missing and not is_mark(column)]


def fit_preparation(
    table: Table, recipe: Recipe, left_out: RowNotes, progress: Progress = SILENT
) -> tuple[Preparation, list[Notice]]:
    """The preparation of the revised `table`, measured on the rows that are not left out."""
    kept = left_out.codes < 0
    _check_usable(table, recipe, kept)
    rows = slice(None) if kept.all() else np.flatnonzero(kept)
    notices: list[Notice] = []

    def fit(choice: ColumnChoice) -> tuple[Step, float] | None:
        progress.report("Preparing the columns")
        column = table.column(choice.name)
        if column.numbers is None:
            return _fit_category(column, rows, recipe)
        return _fit_number(column, rows, choice, recipe, notices)

    fitted = [pair for pair in parallel_map(fit, recipe.used) if pair]
    if not fitted:
        raise UserError("The chosen columns hold the same value in every row. Choose others.")
    # A category is stretched until it varies as much as the typical number column.
    variances = [variance for step, variance in fitted if isinstance(step, NumberStep)]
    typical = float(np.median(variances)) if variances else 1.0
    weights = {c.name: 1.0 if recipe.why_no_weights else c.weight for c in recipe.used}
    steps = []
    for step, variance in fitted:
        stretch = (typical / variance) ** 0.5 if isinstance(step, CategoryStep) else 1.0
        steps.append(replace(step, factor=step.factor * stretch * weights[step.name]))
    preparation = Preparation(tuple(steps))

    notices.sort(key=lambda notice: notice.text)  # the threads finish in any order
    for column in (table.column(name) for name in preparation.spans):
        if column.kind == "text":
            levels = f"{len(column.categories()[1]):,} separate categories"
            text = f"{column.name} holds text, so it counts as {levels} and not as amounts."
            notices.append(Notice("text-as-category", text))
    if flat := [choice.name for choice in recipe.used if choice.name not in preparation.spans]:
        text = f"The same value fills every row of {listed(flat)}, so it has no influence."
        notices.append(Notice("constant", text, (recipe.fix("Stop using it", *flat, used=False),)))
    return preparation, notices


def _check_usable(table: Table, recipe: Recipe, kept: Mask) -> None:
    if table.n_rows == 1:
        raise UserError(f"{table.name} has only one row, and groups need more.", IMPORT_OPTIONS)
    if not recipe.used:
        if any(column.kind == "number" for column in table.columns):
            raise UserError("No column is chosen. Choose at least one whose values vary.")
        categories = [column.name for column in table.columns if column.kind == "category"]
        raise UserError(
            f"{table.name} has no number columns. Check the separator and the decimal mark, "
            "or choose category columns to cluster on.",
            *([recipe.fix("Use the categories", *categories, used=True)] if categories else []),
            IMPORT_OPTIONS,
        )
    for choice in recipe.used:
        if table.column(choice.name).missing == table.n_rows:
            text = f"{choice.name} holds no values. Leave it out."
            raise UserError(text, recipe.fix("Leave it out", choice.name, used=False))
    if not kept.any():
        names = listed([column.name for column in columns_that_cost_rows(table, recipe)])
        if not names:
            raise UserError("Every row is set aside. Bring some back.")
        raise UserError(
            f"Every row has a gap in {names}. Use fewer columns, or fill the gaps.", FILL_FIX
        )


def _fit_number(
    column: Column, rows: Ints | slice, choice: ColumnChoice, recipe: Recipe, notices: list[Notice]
) -> tuple[NumberStep, float] | None:
    """The unweighted step and the variance that it gives; None for a constant column."""
    values = numbers_of(column)[rows]
    fill = None
    if recipe.missing == "fill":
        known = ~np.isnan(values)
        if not known.any():
            return None
        fill = float(np.median(values[known]))
        values = np.where(known, values, fill)
    form = form_for(choice.transform, numbers_of(column))
    values = FORMS[form].apply(values)
    low, high = float(values.min()), float(values.max())
    size = max(abs(low), abs(high))
    if size > LARGEST_VALUE:
        raise UserError(
            f"{column.name} holds {size:.3g}, which is too large to measure distances with. "
            "Take its log, or mark that value as missing."
        )
    # Values that differ only by rounding, as 0.1 + 0.2 does from 0.3, must not be scaled up.
    if high - low <= max(4 * np.spacing(size), 1 / LARGEST_VALUE):
        return None
    deviation = float(values.std())
    center, spread = _center_and_spread(values, recipe.scale, deviation)
    if spread < 1e-9 * deviation:
        spread = _IQR_OF_NORMAL * deviation
        text = (
            f"The middle half of {column.name} is all one value, so its interquartile range is "
            "zero. It is scaled by its standard deviation instead."
        )
        notices.append(Notice("zero-iqr", text))
    step = NumberStep(column.name, form, center, 1 / spread, fill, column.kind == "date")
    return step, (deviation / spread) ** 2


def _center_and_spread(values: Floats, scale: Scale, deviation: float) -> tuple[float, float]:
    if scale == "robust":
        lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
        return median, upper - lower
    if scale == "range":
        return float(values.min()), float(np.ptp(values))
    # Unscaled columns are centred too: it changes no distance, and keeps sums precise.
    return float(values.mean()), deviation if scale == "zscore" else 1.0


def _fit_category(
    column: Column, rows: Ints | slice, recipe: Recipe
) -> tuple[CategoryStep, float] | None:
    codes, levels = column.categories()
    if len(levels) > MOST_LEVELS:
        raise UserError(
            f"{column.name} has {len(levels):,} different values, and over {MOST_LEVELS:,} are "
            "too many to say which rows are alike. Leave it out.",
            recipe.fix("Leave it out", column.name, used=False),
        )
    tally = np.bincount(codes[rows] + 1, minlength=len(levels) + 1)
    counts = {level: int(count) for level, count in zip(levels, tally[1:], strict=True) if count}
    # Ties go by name, so that the order of the rows changes nothing.
    commonest = sorted(counts, key=lambda level: (-counts[level], level))
    fill = None
    if is_mark(column):
        fill, counts[BLANK] = BLANK, int(tally[0])
        commonest.append(BLANK)
    elif recipe.missing == "fill" and commonest:
        fill = commonest[0]
        counts[fill] += int(tally[0])
    total = sum(counts.values())
    if max(counts.values(), default=0) == total:
        return None
    own = [level for level in commonest[:MOST_OWN_LEVELS] if counts[level] >= RARE_SHARE * total]
    if not own or len(own) == len(commonest) - 1:  # a pool of all levels, or of one, is no pool
        own = commonest[: MOST_OWN_LEVELS + 1]
    pooled = [level for level in commonest if level not in own]
    shares = [counts[level] / total for level in own]
    if pooled:
        shares.append(sum(counts[level] for level in pooled) / total)
    step = CategoryStep(column.name, tuple(own), tuple(pooled), tuple(shares), 1.0, fill)
    return step, 1 - sum(share * share for share in shares)
