"""Finds a model's columns in a new file, and reads them as they were read for the fit."""

from collections.abc import Iterator
from dataclasses import replace

from kmeans_core.base.notices import Notice
from kmeans_core.prepare.steps import CategoryStep, Step
from kmeans_core.store.saved_model import ModelColumn, SavedModel, unit_of
from kmeans_core.store.spellings import other_spellings
from kmeans_core.tables.column_names import find_columns
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.numerals import unit_key


def model_columns(saved: SavedModel, table: Table) -> Table:
    """The columns of `table` that the model needs, in its order and under its names."""
    found = find_columns(table, [wanted.name for wanted in saved.columns], "the model")
    columns = (
        _read_as(wanted, step, table.column(found[wanted.name]))
        for wanted, step in zip(saved.columns, saved.model.preparation.steps, strict=True)
    )
    return replace(table, columns=tuple(columns))


def doubts_settled(saved: SavedModel, table: Table) -> ReadOptions:
    """The table's options, with the fit's answer where 1,250 or 03/04/2024 reads two ways."""
    doubts = {notice.name for notice in table.notices}
    options, fitted = table.options, saved.reading
    # Another separator points to another country's spreadsheet, with its own decimal mark.
    if "decimal-mark" in doubts and fitted.separator == table.reading.separator:
        options = replace(options, decimal=fitted.decimal)
    if "date-order" in doubts:
        options = replace(options, day_first=fitted.day_first)
    return options


def unit_notices(saved: SavedModel, columns: Table) -> Iterator[Notice]:
    for fitted, column in zip(saved.columns, columns.columns, strict=True):
        units = fitted.unit, unit_of(column.style)
        # Money is often written without its sign, but a bare share may well be a hundredth.
        if unit_key(units[0]) != unit_key(units[1]) and (all(units) or "%" in units):
            old, new = (f"in {unit}" if unit else "without a unit" for unit in units)
            text = f"{fitted.name} was {old} in the fit and is {new} here. It was not converted."
            yield Notice("other-unit", text)


def _read_as(fitted: ModelColumn, step: Step, column: Column) -> Column:
    # Not `Column.reread`, which refuses a column with no readable cell: a batch may be one row.
    style = column.style
    spellings = other_spellings(step, fitted.spellings) if isinstance(step, CategoryStep) else ()
    style = replace(
        style,
        kind=fitted.kind,
        from_numbers=style.from_numbers or (style.kind, fitted.kind) == ("number", "date"),
        loose=fitted.written_as == "loose",
        labels=(*style.labels, *spellings),
        otherwise_numbers=fitted.numeric_codes,
        missing_values=(*style.missing_values, *fitted.missing_values),
        missing_ranges=(*style.missing_ranges, *fitted.missing_ranges),
    )
    return replace(column, name=fitted.name, style=style)
