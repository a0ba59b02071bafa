"""Gives a newer table the column names, units and spellings of the one that was fitted."""

from dataclasses import replace

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import shortened
from kmeans_core.recipe.recipe import ColumnChoice
from kmeans_core.run.result import Result
from kmeans_core.shape.steps import joins_in
from kmeans_core.store.matching.columns import ModelReader
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.column_names import find_columns, names_alike
from kmeans_core.tables.table import Column, Table, numbers_of

# A column that is empty in the new file is refused only if it has this many rows. Fewer may all
# lack a value by chance.
_FEWEST_GAPS = 10


def needed_columns(before: Result, saved: SavedModel, id_column: str | None) -> list[str]:
    """Return the names of the columns that a new file must have for the model to label it."""
    made = {name for step in saved.shaping.steps for name in step.new_columns()}
    later = [*(column.name for column in saved.columns), *before.recipe.design_columns, id_column]
    own = [] if saved.shaping.summarises else [n for n in later if n and n not in made]
    return list(dict.fromkeys([*(column.name for column in saved.source_columns), *own]))


def table_as_fitted(
    before: Result, source: Table, id_column: str | None, progress: Progress
) -> tuple[Table, list[Notice]]:
    """Return the new table with the fit's column names, units and spellings, and any notices."""
    saved = SavedModel.of(before, progress)
    needed = needed_columns(before, saved, id_column)
    renamed = {new: old for old, new in find_columns(source, needed, "the project").items()}
    # Drop columns that the steps compute: a file that was exported earlier already has them.
    made = [name for step in saved.shaping.steps for name in step.new_columns()]
    stale = [] if saved.shaping.summarises else made
    columns = {
        name: column if name == column.name else replace(column, name=name)
        for column in source.columns
        if (name := renamed.get(column.name, column.name)) in needed or not names_alike(name, stale)
    }
    reader, table = ModelReader(saved, progress), replace(source, columns=(*columns.values(),))
    for column in reader.columns_among(table, needed):
        fitted = before.source.column(column.name)
        refuse_unreadable(column, fitted, before.source.name)
        if reader.has_converted(name := column.name):
            columns[name] = _in_unit_of(fitted, column)
        else:
            columns[name] = _before_choice(column, columns[name], before.recipe.choice(name))
    return replace(source, columns=(*columns.values(),)), [*reader.notices]


def joined_as_fitted(
    before: Result, name: str, table: Table, notices: list[Notice], progress: Progress
) -> Table:
    """Return a new version of a joined table in the fit's units and spellings, and add notices."""
    saved, old = SavedModel.of(before, progress), before.working_tables.joined[name]
    columns = {column.name: column for column in table.columns}
    for step, source in zip(joins_in(saved.shaping.steps), saved.joined, strict=True):
        if step.table != name:
            continue
        copied = step.columns if step.summaries is None else ()
        added = {new.theirs: own for new, own in zip(copied, source.added, strict=False)}
        wanted = (*source.inputs, *(replace(own, name=theirs) for theirs, own in added.items()))
        reader = ModelReader(replace(saved, source_columns=wanted), progress)
        for column in reader.source_columns_of(table).columns:
            fitted, own = old.column(column.name), added.get(column.name)
            refuse_unreadable(column, fitted, name)
            if reader.has_converted(column.name):
                columns[column.name] = _in_unit_of(fitted, column)
            else:
                choice = before.recipe.choice(own.name) if own else ColumnChoice(column.name)
                columns[column.name] = _before_choice(column, table.column(column.name), choice)
        notices += reader.notices
    return replace(table, columns=tuple(columns.values()))


def refuse_unreadable(column: Column, fitted: Column, fitted_file: str) -> None:
    """Refuse a needed number column that has no readable value in the new file.

    Otherwise every row would be placed without that column, and the run would seem to succeed.
    """
    if column.numbers is None or column.missing < len(column.cells):
        return
    if len(strays := column.strays()):
        raise UserError(
            f"No cell of {column.name} could be read as in {fitted_file}, starting with "
            f'"{shortened(column.texts(strays[:1])[0])}". Write it as that file did.'
        )
    if column.missing >= _FEWEST_GAPS and fitted.missing < len(fitted.cells) / 2:
        raise UserError(f"{column.name} is empty in the new file, and the clusters need it.")


def _before_choice(column: Column, as_read: Column, choice: ColumnChoice) -> Column:
    """Return the column without the kind, order and missing marks that the user chose.

    The recipe applies those later, so the user can still undo them.
    """
    own = as_read.style
    marks = (m for m in column.style.missing_values if m not in choice.missing_values)
    style = replace(column.style, missing_values=(*dict.fromkeys([*own.missing_values, *marks]),))
    if choice.kind or choice.order:
        style = replace(style, kind=own.kind, order=own.order)
    return column if style == column.style else replace(column, style=style)


def _in_unit_of(fitted: Column, column: Column) -> Column:
    """Return a converted column with the fit's unit in its style, to match its new numbers."""
    unit = fitted.style
    style = replace(column.style, prefix=unit.prefix, suffix=unit.suffix, duration=unit.duration)
    return replace(column, style=style).with_numbers(numbers_of(column))
