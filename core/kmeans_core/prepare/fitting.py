"""Learns from a table the fill values, centres and scales that turn its rows into points."""

from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.base.wording import join_names
from kmeans_core.numerics.weights import quantiles
from kmeans_core.prepare.columns import is_mark
from kmeans_core.prepare.donors import fill_from_donors
from kmeans_core.prepare.ground import unwrapped
from kmeans_core.prepare.notes import RowNotes
from kmeans_core.prepare.place import Place
from kmeans_core.prepare.point_columns import describe_columns
from kmeans_core.prepare.preparation import (
    Preparation,
    Prepared,
    RowRules,
    leave_out_unusable,
    remove_level,
)
from kmeans_core.prepare.row_weights import row_weights
from kmeans_core.prepare.scaling import FLAG_STEP, measure_scaling
from kmeans_core.prepare.step_formats import formats_of
from kmeans_core.prepare.steps import UNMARKED, CategoryStep, ColumnStep, NumberStep
from kmeans_core.prepare.transforms import FORMS, find_log_unit, form_for
from kmeans_core.recipe.recipe import ColumnChoice, Recipe
from kmeans_core.tables.options import IMPORT_OPTIONS
from kmeans_core.tables.table import Column, Table, numbers_of

MOST_ENCODED_LEVELS = 1_000
# The most levels of a category that get their own dummy variable. Further and rare levels share
# one.
MOST_OWN_LEVELS = 20
RARE_SHARE = 0.01
# The largest value that can be clustered. Sums of squares of larger ones could overflow float64.
LARGEST_VALUE = 1e100

FILL_FIX = Fix("Fill with median", "recipe", {"missing": "fill"})
PARTIAL_FIX = Fix("Use what is known", "recipe", {"missing": "partial"})


def apply_column_choices(table: Table, recipe: Recipe) -> Table:
    """Return the table with the chosen types, missing-value codes, orders, labels and formats."""
    labels = dict(recipe.short_labels)
    formats = formats_of(recipe)
    if not (labels or formats or any(choice.rereads for choice in recipe.columns)):
        return table
    columns = (as_chosen(column, recipe.choice(column.name)) for column in table.columns)
    columns = (
        unwrapped(c) if formats.get(c.name) == "longitude" and c.kind == "number" else c
        for c in columns
    )
    shown = (c.with_label(labels.get(c.name, "")) for c in columns)
    return replace(table, columns=tuple(c.with_format(formats.get(c.name, "")) for c in shown))


def as_chosen(column: Column, choice: ColumnChoice) -> Column:
    """Return the column read with the kind, the codes for gaps and the order that were chosen."""
    if not choice.rereads:
        return column
    return column.reread(choice.kind, choice.missing_values, choice.order if choice.used else ())


def rows_left_out(table: Table, recipe: Recipe) -> RowNotes:
    """Return the rows that the run's settings keep out of the fit, each with its reason."""
    notes = RowNotes(table.n_rows)
    set_aside = np.zeros(table.n_rows, bool)
    set_aside[list(recipe.excluded_rows)] = True
    notes.leave_out(set_aside, "set aside")
    counted, required = _counted_columns(table, recipe), columns_that_cost_rows(table, recipe)
    leave_out_unusable(notes, table, counted, required, _row_rules(table, recipe))
    return notes


def columns_that_cost_rows(table: Table, recipe: Recipe) -> list[Column]:
    """Return the used columns in which one gap is enough to leave a row out."""
    counted = _counted_columns(table, recipe) if recipe.missing == "skip" else []
    return [column for column in counted if column.missing]


def prepare(
    table: Table, recipe: Recipe, progress: Progress = SILENT
) -> tuple[Preparation, Prepared, list[Notice]]:
    """Learn how to scale and encode the table, and return that with the points and notices.

    `table` must already have passed through `apply_column_choices`.
    """
    recipe = replace(recipe, scale=recipe.in_effect("scale"))
    weights = row_weights(table, recipe)
    left_out = rows_left_out(table, recipe)
    preparation, notices = _fit_preparation(table, recipe, left_out, weights, progress)
    if flat := [choice.name for choice in recipe.used if choice.name not in preparation.spans]:
        # Prepare again without the constant columns. The model will not ask for them, so their
        # missing values must not exclude any row.
        varying = recipe.with_columns(*flat, used=False)
        preparation, prepared, notices = prepare(table, varying, progress)
        titles = join_names([*map(recipe.title, flat)])
        text = f"The same value fills every row of {titles}, so it has no influence."
        constant = Notice("constant", text, (recipe.fix("Stop using it", *flat, used=False),))
        return preparation, prepared, [*notices, constant]
    return preparation, points_to_fit(preparation, table, left_out, weights, progress), notices


def points_to_fit(
    preparation: Preparation,
    table: Table,
    left_out: RowNotes,
    weights: Floats | None,
    progress: Progress,
) -> Prepared:
    """Return the prepared points, with likely values in their gaps and with the rows' weights."""
    prepared = preparation.apply(table, left_out, progress)
    if prepared.gaps:
        columns = describe_columns(table, preparation, prepared.points)
        fill_from_donors(prepared.points, prepared.gaps, progress, columns)
    prepared = replace(prepared, columns=describe_columns(table, preparation, prepared.points))
    return prepared if weights is None else replace(prepared, weights=weights[prepared.rows])


@dataclass(frozen=True, eq=False)
class _FittedRows:
    """Holds the rows from which centres and scales are measured, and their weights."""

    rows: Ints | slice
    weights: Floats | None


def _counted_columns(table: Table, recipe: Recipe) -> list[Column]:
    """Return the used columns in which a blank is a missing value, not an unticked box."""
    used = (table.column(choice.name) for choice in recipe.used)
    return [column for column in used if not is_mark(column)]


def _row_rules(table: Table, recipe: Recipe) -> RowRules:
    counted = _counted_columns(table, recipe)
    least = {"partial": -(-len(counted) // 2), "fill": min(1, len(counted))}.get(recipe.missing, 0)
    if recipe.algorithm.models_answers:
        least = min(least, 1)
    numbers = {column.name for column in counted if column.kind == "number"}
    batteries = (tuple(name for name in names if name in numbers) for names in recipe.batteries)
    series = (tuple(name for name in names if name in numbers) for names in recipe.series)
    return RowRules(
        keeps_gaps=recipe.missing == "partial",
        least_known=least,
        batteries=tuple(names for names in batteries if len(names) > 1),
        without_level=recipe.in_effect("rating_level") == "remove",
        without_one_answer=recipe.one_answer == "skip",
        series=tuple(names for names in series if len(names) > 1),
        by_shape=recipe.in_effect("series_by") == "shape",
    )


def _fit_preparation(
    table: Table, recipe: Recipe, left_out: RowNotes, weights: Floats | None, progress: Progress
) -> tuple[Preparation, list[Notice]]:
    """Return how to scale and encode each column that varies, and notices for the user."""
    kept = left_out.codes < 0 if weights is None else (left_out.codes < 0) & (weights > 0)
    _check_usable(table, recipe, kept)
    rows = slice(None) if kept.all() else np.flatnonzero(kept)
    fitted_rows = _FittedRows(rows, None if weights is None else weights[rows])
    notices: list[Notice] = []
    rules, lows = _row_rules(table, recipe), dict[str, Floats]()
    for names in rules.series:
        least = np.array([np.fmin.reduce(numbers_of(table.column(name))) for name in names])
        lows |= dict.fromkeys(names, least)

    def fit(choice: ColumnChoice) -> tuple[ColumnStep, float] | None:
        progress.report("Preparing the columns")
        column = table.column(choice.name)
        if column.numbers is None:
            return _fit_category(column, fitted_rows, recipe)
        return _fit_number(column, fitted_rows, choice, recipe, notices, lows.get(choice.name))

    fitted = {pair[0].name: pair for pair in parallel_map(fit, recipe.used) if pair}
    if not fitted:
        raise UserError("The chosen columns hold the same value in every row. Choose others.")
    for names in (*rules.batteries, *rules.series):
        fitted |= _on_one_scale([fitted[name] for name in names if name in fitted])
    for names in rules.series if rules.by_shape and recipe.scale != "none" else ():
        fitted |= _scaled_for_shape([fitted[n] for n in names if n in fitted], table, fitted_rows)
    for names in recipe.in_effect("coordinates"):
        fitted |= _on_the_ground(
            [fitted[n][0] for n in names if n in fitted], table, fitted_rows, recipe
        )
    # A category is scaled to the median variance of the number columns, unless the scaling is
    # "clipped".
    variances = [variance for step, variance in fitted.values() if isinstance(step, NumberStep)]
    typical = float(np.median(variances)) if variances else 1.0
    steps = []
    for step, variance in fitted.values():
        stretch = 1.0
        if isinstance(step, CategoryStep):
            # "clipped" scaling gives categories a fixed factor, so that a rare level's rows do not
            # land far from all others.
            is_fixed = recipe.scale == "clipped"
            stretch = FLAG_STEP / 2**0.5 if is_fixed else (typical / variance) ** 0.5
        weight = 1.0 if recipe.why_no_weights else recipe.choice(step.name).weight
        steps.append(replace(step, factor=step.factor * stretch * weight))

    # Sort the notices, since the threads that add them finish in any order.
    notices.sort(key=lambda notice: notice.text)
    for column in map(table.column, fitted):
        if column.kind == "text":
            levels = f"{len(column.categories()[1]):,} separate categories"
            text = f"{column.title} holds text, so it counts as {levels} and not as amounts."
            notices.append(Notice("text-as-category", text))
    return Preparation(tuple(steps), rules), notices


def _on_one_scale(battery: list[tuple[ColumnStep, float]]) -> dict[str, tuple[ColumnStep, float]]:
    """Give a set of columns one shared scale, so that a rating point counts the same in each.

    The scale is the root mean square of their spreads. Each scaler is paired with its variance.
    """
    factor = float(np.mean([step.factor**-2 for step, _ in battery] or 1)) ** -0.5
    return {
        step.name: (replace(step, factor=factor), variance * (factor / step.factor) ** 2)
        for step, variance in battery
    }


def _on_the_ground(
    pair: list[ColumnStep], table: Table, fitted: _FittedRows, recipe: Recipe
) -> dict[str, tuple[ColumnStep, float]]:
    """Return scalers in kilometres for a latitude and its longitude, or none unless both vary."""
    numbers = [step for step in pair if isinstance(step, NumberStep)]
    if len(numbers) < 2:
        return {}
    found = Place.fit((numbers[0], numbers[1]), table, fitted.rows, fitted.weights, recipe.scale)
    return {s.name: (s, found[1]) for s in (found[0].latitude, found[0].longitude)} if found else {}


def _scaled_for_shape(
    series: list[tuple[ColumnStep, float]], table: Table, fitted: _FittedRows
) -> dict[str, tuple[ColumnStep, float]]:
    """Scale up a time series' columns to restore the variance lost by subtracting rows' means.

    Otherwise any other clustered column would outweigh the shape of the series.
    """
    rows = np.arange(table.n_rows)[fitted.rows]
    weights = np.ones((len(rows), 1)) if fitted.weights is None else fitted.weights[:, None]
    points = np.empty((len(rows), len(series)), order="F")
    for place, (step, _) in enumerate(series):
        step.writer(table.column(step.name))(rows, points[:, place : place + 1])
    with_level = np.nansum(weights * points**2)
    remove_level(points, [*range(len(series))])
    without = np.nansum(weights * points**2)
    # If all rows' curves have the same shape, subtracting their means leaves only rounding errors,
    # which must not be scaled up.
    stretch = float(np.sqrt(with_level / without)) if without > 1e-12 * with_level else 1.0
    return {s.name: (replace(s, factor=s.factor * stretch), variance) for s, variance in series}


def _check_usable(table: Table, recipe: Recipe, kept: Mask) -> None:
    """Raise a `UserError` with a way out if no columns or no rows are left to cluster."""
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
        names = join_names([column.name for column in columns_that_cost_rows(table, recipe)])
        if names:
            text = f"Every row has a gap in {names}. Use fewer columns, or what is known."
            raise UserError(text, PARTIAL_FIX)
        if recipe.excluded_rows:
            raise UserError("Every row is set aside or left out. Bring some back.")
        raise UserError("No row has enough values to be placed. Use fewer columns.", FILL_FIX)


def _fit_number(
    column: Column, fitted: _FittedRows, choice: ColumnChoice, recipe: Recipe,
    notices: list[Notice], series_lows: Floats | None,
) -> tuple[NumberStep, float] | None:  # fmt: skip
    """Return a number column's unweighted scaler and scaled variance, or None if it is constant.

    `series_lows` has the lowest value in each column of its series, which all take one kind of log.
    """
    values, weights, fill = numbers_of(column)[fitted.rows], fitted.weights, None
    known = ~np.isnan(values) if column.missing else slice(None)
    known_weights = None if weights is None else weights[known]
    if isinstance(known, np.ndarray) and not known.any():
        return None
    if recipe.missing == "fill":
        fill = float(quantiles(values[known], [0.5], known_weights)[0])
        values = np.where(np.isnan(values), fill, values)
    else:
        values, weights = values[known], known_weights
    series = series_lows is not None
    form = form_for(choice.transform, numbers_of(column) if series_lows is None else series_lows)
    unit = 1.0
    if recipe.scale == "clipped" and form in ("log1p", "signed_log") and not series:
        unit = find_log_unit(values)
        values = values / unit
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
    scaling = measure_scaling(values, weights, recipe.scale)
    if scaling.lacks_iqr:
        text = (
            f"The middle half of {column.title} is all one value, so its interquartile range is "
            "zero. It is scaled by its standard deviation instead."
        )
        notices.append(Notice("zero-iqr", text))
    is_date, factor = column.kind == "date", 1 / scaling.spread
    # Do not clip a series that is clustered by shape, since that would flatten the curves of the
    # highest and the lowest rows.
    limits = None if series and recipe.series_by == "shape" else scaling.limits
    step = NumberStep(column.name, form, scaling.center, factor, fill, is_date, limits, unit)
    return step, (scaling.deviation / scaling.spread) ** 2


def _fit_category(
    column: Column, fitted: _FittedRows, recipe: Recipe
) -> tuple[CategoryStep, float] | None:
    """Return a category's unscaled one-hot encoder and its variance, or None if it is constant."""
    codes, levels = column.categories()
    if len(levels) > MOST_ENCODED_LEVELS:
        raise UserError(
            f"{column.name} has {len(levels):,} different values, and over "
            f"{MOST_ENCODED_LEVELS:,} are too many to say which rows are alike. Leave it out.",
            recipe.fix("Leave it out", column.name, used=False),
        )
    tally = np.bincount(codes[fitted.rows] + 1, fitted.weights, len(levels) + 1).tolist()
    counts = {level: count for level, count in zip(levels, tally[1:], strict=True) if count}
    # Sort the levels by frequency, then by name, so that the order of the rows changes nothing.
    commonest = sorted(counts, key=lambda level: (-counts[level], level))
    fill = None
    if is_mark(column):
        fill, counts[UNMARKED] = UNMARKED, tally[0]
        commonest.append(UNMARKED)
    elif recipe.missing == "fill" and commonest:
        fill = commonest[0]
        counts[fill] += tally[0]
    total = sum(counts.values())
    if max(counts.values(), default=0) == total:
        return None
    own = [level for level in commonest[:MOST_OWN_LEVELS] if counts[level] >= RARE_SHARE * total]
    # Give the levels their own columns if all of them, or just one, would be pooled as "other".
    if not own or len(own) == len(commonest) - 1:
        own = commonest[: MOST_OWN_LEVELS + 1]
    pooled = [level for level in commonest if level not in own]
    shares = [counts[level] / total for level in own]
    if pooled:
        shares.append(sum(counts[level] for level in pooled) / total)
    step = CategoryStep(column.name, tuple(own), tuple(pooled), tuple(shares), 1.0, fill)
    return step, 1 - sum(share * share for share in shares)
