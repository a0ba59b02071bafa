"""Finds a model's columns in a new file, and reads them as they were read for the fit."""

from collections.abc import Sequence
from dataclasses import replace

from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import number
from kmeans_core.prepare.steps import ColumnStep
from kmeans_core.run.model_columns import ModelColumn, typical_size, unit_of
from kmeans_core.run.spellings import Spellings, other_spellings, padded_codes
from kmeans_core.store.matching.units import (
    AS_IT_IS,
    DURATION_UNIT,
    Conversion,
    change_in_words,
    conversion,
)
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.column_names import find_columns
from kmeans_core.tables.formats.text.formula_guard import guard_text
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.table import Column, Table, numbers_of
from kmeans_core.tables.values.arrow_buffers import from_texts
from kmeans_core.tables.values.notations import Notation, split_endings
from kmeans_core.tables.values.parse import Style


class ModelReader:
    """Reads a model's columns from the batches of one new file.

    The first batch with values in a column decides the unit conversion for all later batches.
    """

    def __init__(self, saved: SavedModel, progress: Progress = SILENT) -> None:
        self._saved, self._progress = saved, progress
        self._conversions: dict[str, Conversion] = {}
        self.notices: list[Notice] = []

    def columns_of(self, batch: Table) -> Table:
        """Return a batch's columns to cluster on, in the model's order, names and units."""
        return self._read(batch, self._saved.columns, self._saved.model.preparation.steps)

    def source_columns_of(self, batch: Table) -> Table:
        """Return the columns that the model's steps read, in the model's order, names and units."""
        wanted = self._saved.source_columns
        return self._read(batch, wanted, [None] * len(wanted)) if wanted else batch

    def has_converted(self, name: str) -> bool:
        return self._conversions.get(name, AS_IT_IS) != AS_IT_IS

    def columns_among(self, table: Table, names: Sequence[str]) -> list[Column]:
        """Return the named columns, read as in the fit, whether for the steps or for clustering."""
        saved = self._saved
        pairs = [
            *((column, None) for column in saved.source_columns),
            *zip(saved.columns, saved.model.preparation.steps, strict=True),
        ]
        if saved.shaping.summarises:
            del pairs[len(saved.source_columns) :]
        named = {column.name: (column, step) for column, step in pairs if column.name in names}
        return [*self._read(table, *zip(*named.values(), strict=True)).columns] if named else []

    def _read(
        self, batch: Table, wanted: Sequence[ModelColumn], steps: Sequence[ColumnStep | None]
    ) -> Table:
        found = find_columns(batch, [fitted.name for fitted in wanted], "the model")
        columns = []
        for fitted, step in zip(wanted, steps, strict=True):
            column = _read_as(fitted, step, batch.column(found[fitted.name]))
            column.parse(self._progress)
            columns.append(self._converted(fitted, step, column))
        return replace(batch, columns=tuple(columns))

    def _converted(self, fitted: ModelColumn, step: ColumnStep | None, column: Column) -> Column:
        unit = DURATION_UNIT if column.style.duration else unit_of(column.style)
        old = DURATION_UNIT if fitted.duration else fitted.unit
        if column.kind != "number" or fitted.order or unit == old:
            return column
        values = numbers_of(column)
        convert = self._conversions.get(fitted.name)
        if convert is None:
            convert = conversion(fitted.name, unit, values, old, fitted.typical_under(step))
            if not typical_size(values) and not convert.shift:
                return column
            self._conversions[fitted.name] = convert
            if convert != AS_IT_IS:
                how = "converted" if convert.shift else f"multiplied by {number(convert.factor)}"
                text = (
                    f"{change_in_words(fitted.name, old, unit)}. Its numbers were {how} to match."
                )
                self.notices.append(Notice("other-unit", text))
        return column if convert == AS_IT_IS else column.with_numbers(convert(values))


def doubts_settled(saved: SavedModel, table: Table) -> ReadOptions:
    """Return the table's read options, changed to read ambiguous cells as the fit did.

    1,250 and 03/04/2024 are such cells.
    """
    doubts = {notice.name for notice in table.notices}
    options, fitted = table.options, saved.reading
    # Assume the fit's decimal mark only if the separator is the same too. Otherwise the file may
    # come from another country.
    is_alike = fitted.separator == table.reading.separator
    marks = {column.style.decimal for column in table.columns}
    if "decimal-mark" in doubts and is_alike and marks != {fitted.decimal}:
        options = replace(options, decimal=fitted.decimal)
    orders = {column.style.day_first for column in table.columns}
    if "date-order" in doubts and orders != {fitted.day_first}:
        options = replace(options, day_first=fitted.day_first)
    return options


def _read_as(fitted: ModelColumn, step: ColumnStep | None, column: Column) -> Column:
    # Build the column's style here, since `Column.reread` refuses a column with no readable cell,
    # which is normal in a batch of one row.
    style = column.style
    spellings: Spellings = ()
    if levels := fitted.levels_under(step):
        spellings = other_spellings(levels, fitted.spellings)
        spellings += padded_codes(column, levels, spellings)
    marks = (*fitted.missing_values, *map(guard_text, fitted.missing_values))
    # A duration such as 5:06 may be minutes and seconds or hours and minutes, so follow the fit.
    two_parts = {style.duration, fitted.duration} == {"m:ss", "h:mm"}
    as_in_the_fit = two_parts or style.kind != "number"
    style = replace(
        style,
        kind=fitted.kind,
        from_numbers=style.from_numbers or (style.kind, fitted.kind) == ("number", "date"),
        loose=fitted.written_as == "loose",
        duration=fitted.duration if as_in_the_fit else style.duration,
        last_short_year=fitted.last_short_year or style.last_short_year,
        in_utc=fitted.in_utc,
        order=fitted.order,
        open_ends=fitted.open_ends,
        labels=(*style.labels, *spellings),
        otherwise_numbers=fitted.numeric_codes,
        missing_values=tuple(dict.fromkeys((*style.missing_values, *marks))),
        missing_ranges=(*style.missing_ranges, *fitted.missing_ranges),
    )
    return replace(column, name=fitted.name, style=_in_notation(fitted, style))


def _in_notation(fitted: ModelColumn, style: Style) -> Style:
    """Return `style` with the fit's reading of endings such as "5 million" or "100 CR".

    A small batch has too few cells to show what an ending means, or whether CR or DR is negative.
    """
    old_suffix = fitted.unit.removeprefix(style.prefix.strip())
    # If the fit read "5 million" as 5 with the unit "million", read the new file that way too.
    if _is_ending(old_suffix, style.notation):
        return replace(style, notation="", suffix=old_suffix)
    if not fitted.notation or (style.notation and fitted.notation not in ("credits", "debits")):
        return style
    suffix = "" if _is_ending(style.suffix, fitted.notation) else style.suffix
    return replace(style, notation=fitted.notation, suffix=suffix)


def _is_ending(suffix: str, notation: Notation) -> bool:
    if not suffix or not notation:
        return False
    return bool(split_endings(from_texts([f"1 {suffix.strip()}"]), notation)[0][0].as_py() == "1")
