"""Finds the columns that could identify the same row in two files."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.wording import plural, shortened
from kmeans_core.insight.moves import ABSENT, matched_rows
from kmeans_core.run.new_data.changes import moves_of
from kmeans_core.run.result import Result
from kmeans_core.run.working_table import names_of
from kmeans_core.shape.id_notices import ID_BUTTONS, MERGING_RULES
from kmeans_core.shape.steps import group_keys
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.ids import IdRule, choose_rule
from kmeans_core.tables.table import Column, Table
from kmeans_core.vocabulary.names import may_name_an_id

_SAMPLE_ROWS = 2_000
# To check that row numbers pair the same rows, this many rows must reach this correlation.
# Unrelated columns do so about once in 10,000 times.
_LAST_ROWS, _ALIKE = 50, 0.5
_MOSTLY = 0.9  # A column is offered as an id if this share of its values are distinct.


def possible_ids(result: Result, later: Table) -> list[str]:
    """Return the unused columns whose values mostly differ, and which the later file has too.

    A sample has none, since its rows are there by chance.
    """
    if result.table.source_rows or is_only_sampled(result, later):
        return []
    used = {choice.name for choice in result.recipe.used}
    there = [*names_of(later), *(n for step in result.recipe.steps for n in step.new_columns())]
    spare = (c for c in result.table.columns if c.name not in used and names_alike(c.name, there))
    return [column.name for column in spare if _mostly_differs(column)]


def is_only_sampled(result: Result, later: Table) -> bool:
    """Return whether the later working table is a sample. A summary reads the whole file."""
    if later.input.database and result.working.is_from_database:
        return bool(result.table.source_rows)
    return bool(later.source_rows) and not result.working.shaping.summarises


def suggested_id(result: Result, later: Table, possible: list[str]) -> str | None:
    """Suggest the id column for matching two files' rows, or return None.

    It is the last one used, the one grouped by, or one that is named as an id. A column that only
    numbers the rows would match strangers, whatever its name.
    """
    keys = [key.column for key in group_keys(result.recipe.steps)][-1:]
    last = [result.earlier.id_column] if result.earlier else []
    named = [
        name
        for name in possible
        if may_name_an_id(name)
        and _matched(result.table, result.table, name, "exact") is not None
        and not _only_numbers_rows(result, later, name)
    ]
    return next((name for name in (*last, *keys, *named) if name in possible), None)


def matching_rule(before: Result, later: Table, name: str) -> IdRule:
    """Return the rule for when two files' ids count as the same, such as an exact match."""
    if before.earlier and before.earlier.id_column == name:
        return before.recipe.match_ids
    keys = group_keys(before.working.steps)
    if keys and names_alike(keys[-1].column, [name]):
        return keys[-1].ids or "exact"
    rule = choose_rule(before.table.column(name))
    # Compare ids exactly if the rule would give two rows of one file the same id.
    tables = [table for table in (before.table, later) if name in names_of(table)]
    return rule if all(_matched(t, t, name, rule) is not None for t in tables) else "exact"


def respelled_ids(result: Result) -> list[Notice]:
    """Return a notice if rows count as new only because their ids are spelled in another way."""
    moves, earlier = moves_of(result), result.earlier
    if not (moves and moves.new and moves.gone and earlier and (name := earlier.id_column)):
        return []
    for rule in MERGING_RULES:
        places = _matched(earlier.table, result.table, name, rule)
        if places is not None and len(
            rows := np.flatnonzero((places >= 0) & (moves.previous == ABSENT))
        ):
            now = shortened(result.table.column(name).texts(rows[:1])[0])
            then = shortened(earlier.table.column(name).texts(places[rows[:1]])[0])
            text = (
                f'{name} has new ids that look like earlier ones, such as "{now}" and "{then}" '
                f"({plural(len(rows), 'case')}). They count as new and gone."
            )
            return [
                Notice(
                    "ids-respelled", text, (Fix(ID_BUTTONS[rule], "recipe", {"match_ids": rule}),)
                )
            ]
    return []


def _only_numbers_rows(result: Result, later: Table, name: str) -> bool:
    """Return whether the column counts the rows in both files, and pairs rows that are unalike.

    Customers may be numbered 1, 2, 3 too. Then the rows with one number resemble each other, down
    to the last rows, where any inserted or deleted row would have shifted the numbers.
    """

    def both(name: str) -> list[Floats]:
        columns = (
            table.column(found)
            for table in (result.source, later)
            for found in names_alike(name, names_of(table))[:1]
        )
        numbers = [column.numbers for column in columns if column.numbers is not None]
        return numbers if len(numbers) == 2 else []

    if not (ids := both(name)) or not all(own[0] <= 2 and (np.diff(own) == 1).all() for own in ids):
        return False
    pairs = list(filter(None, (both(other) for other in names_of(result.source) if other != name)))
    # Check whether both tables are sorted, since a row's number is then only its rank and no id.
    is_sorted = any(all(map(_is_sorted, pair)) for pair in pairs)
    if is_sorted or not pairs or ids[0][0] != ids[1][0]:
        return True
    end = min(map(len, ids))
    for rows in slice(0, min(end, _SAMPLE_ROWS)), slice(max(0, end - _LAST_ROWS), end):
        if np.median([_correlation(old[rows], new[rows]) for old, new in pairs]) < _ALIKE:
            return True
    return False


def _is_sorted(values: Floats) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return bool(steps.any() and ((steps >= 0).all() or (steps <= 0).all()))


def _correlation(old: Floats, new: Floats) -> float:
    """Return Pearson's r over the rows known in both, or 0 where it has no value."""
    known = ~(np.isnan(old) | np.isnan(new))
    if known.sum() < 3 or not (np.ptp(old[known]) and np.ptp(new[known])):
        return 0.0
    return float(np.corrcoef(old[known], new[known])[0, 1])


def _mostly_differs(column: Column) -> bool:
    texts = column.texts(sample_rows(len(column.cells), _SAMPLE_ROWS))
    return len(set(texts)) >= _MOSTLY * len(texts)


def _matched(earlier: Table, later: Table, name: str, rule: IdRule) -> Ints | None:
    """Return each later row's index among the earlier rows by id, or None if an id repeats."""
    try:
        return matched_rows(earlier, later, name, rule)
    except UserError:
        return None
