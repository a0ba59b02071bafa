"""Writes notices about missing values, and about codes such as 999 that may mean "missing"."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import numpy as np

from kmeans_core.base.arrays import Mask, sample_rows
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import join_names, percent
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.profile import NumberProfile, Profile, profile
from kmeans_core.insight.profiles.short_labels import labels_of_long_names
from kmeans_core.prepare.columns import gaps, is_mark, known_values
from kmeans_core.prepare.defaults.meaning import meaning_of
from kmeans_core.prepare.defaults.missing_codes import likely_code
from kmeans_core.prepare.fitting import FILL_FIX, PARTIAL_FIX
from kmeans_core.prepare.preparation import NO_DATA, ONE_ANSWER_NOTE, Prepared
from kmeans_core.prepare.row_word import counted
from kmeans_core.recipe.recipe import ColumnChoice, Recipe
from kmeans_core.tables.table import Column, Table, numbers_of

# A difference of this many standard deviations is marked: Cohen's (1988) medium effect.
MARKED_DIFFERENCE = 0.5
# The fewest rows that a level needs to be named, since a rarer one could identify a person.
_FEWEST_TO_NAME = 5
_MOST_NAMED, _ROWS_FOR_CODES = 5, 5_000
_FEWEST_TO_COMPARE, _MOST_OTHER_COLUMNS = 10, 60


def check_gaps(
    source: Table, table: Table, recipe: Recipe, prepared: Prepared, progress: Progress
) -> Iterator[Notice]:
    """Yield notices about codes for "missing", and about incomplete rows, kept or left out.

    `table` is `source` with the chosen column types and missing-value codes applied.
    """
    yield from _marks(source, table, recipe)
    used = (table.column(choice.name) for choice in recipe.used)
    if with_gaps := [column for column in used if column.missing and not is_mark(column)]:
        with_gaps.sort(key=lambda column: -column.missing)
        has_gap = reduce(np.logical_or, map(gaps, with_gaps))
        placed = prepared.for_all_rows(np.ones(len(prepared.rows), bool), False)
        lost = has_gap & ~placed & ~prepared.notes.saying(ONE_ANSWER_NOTE)
        lost[list(recipe.excluded_rows)] = False
        if lost.any():
            empty = bool(prepared.notes.saying(NO_DATA)[lost].all())
            lack = _what_is_lacking(recipe, with_gaps, lost, empty)
            yield _rows_left_out(table, recipe, lack, lost, placed, progress)
        yield from _rows_placed(recipe, with_gaps, has_gap & placed)
    yield from _likely_codes(table, recipe)


def _marks(source: Table, table: Table, recipe: Recipe) -> Iterator[Notice]:
    idle, marked, rows = [], [], np.zeros(table.n_rows, bool)
    for choice in (
        c for column in table.columns if (c := recipe.choice(column.name)).missing_values
    ):
        before, after = source.column(choice.name).reread(choice.kind), table.column(choice.name)
        if after.missing == before.missing:
            idle.append(choice)
        elif choice.used:
            marked.append(choice)
            rows |= gaps(after) & ~gaps(before)
    # Warn of a missing-value code that matches no cell, unless a step may have filtered those cells
    # out.
    if idle and not recipe.steps:
        yield Notice("mark-matches-nothing", f"No cell holds {_marks_in_words(recipe, idle)}.")
    if marked:
        yield Notice(
            "marked-missing",
            f"Read as missing: {_marks_in_words(recipe, marked)}.",
            (_using_as_values(recipe, marked),),
            np.flatnonzero(rows).tolist(),
        )


def _marks_in_words(recipe: Recipe, choices: list[ColumnChoice]) -> str:
    """Return the columns' codes for "missing" as text, such as "-200 in temp; -1 in age"."""
    names: dict[str, list[str]] = {}
    for choice in choices:
        names.setdefault(" and ".join(choice.missing_values), []).append(recipe.title(choice.name))
    parts = [f"{marks} in {join_names(some, _MOST_NAMED)}" for marks, some in names.items()]
    return "; ".join([*parts[:3], "and others"] if len(parts) > 3 else parts)


def _using_as_values(recipe: Recipe, marked: list[ColumnChoice]) -> Fix:
    """Return a suggested action that reads values marked as "missing" as data again.

    It also drops any order, since an answer such as "Don't know" has no place in one.
    """
    fix = recipe.fix("Use as values", *(c.name for c in marked), missing_values=(), order=())
    if any(choice.order for choice in marked):
        return fix
    return replace(fix, option=("--missing-value", *(f"{c.name}=" for c in marked)))


def _likely_codes(table: Table, recipe: Recipe) -> Iterator[Notice]:
    sample = sample_rows(table.n_rows, _ROWS_FOR_CODES)
    found, rows = {}, np.zeros(table.n_rows, bool)
    for choice in recipe.used:
        column = table.column(choice.name)
        may_be_coded = column.kind == "number" and not column.style.computed
        code = likely_code(known_values(column, sample)) if may_be_coded else None
        if code is not None:
            found[choice.name] = replace(choice, missing_values=(str(code),))
            rows |= numbers_of(column) == code
    if found:
        codes = _marks_in_words(recipe, [*found.values()])
        text = f"Far from all other values, and perhaps a code for unknown: {codes}."
        marked = (
            replace(c, missing_values=c.missing_values + found[c.name].missing_values)
            if c.name in found
            else c
            for c in recipe.columns
        )
        columns = tuple(marked)
        marks = (
            f"{c.name}={mark}" for c in columns if c.name in found for mark in c.missing_values
        )
        fix = Fix("Treat as missing", "recipe", {"columns": columns}, ("--missing-value", *marks))
        yield Notice("code-for-unknown", text, (fix,), np.flatnonzero(rows).tolist())


def _names_with_gaps(with_gaps: list[Column], rows: Mask, last: str = "and") -> str:
    return join_names([column.title for column in with_gaps if gaps(column)[rows].any()], 2, last)


def _rows_placed(recipe: Recipe, with_gaps: list[Column], placed: Mask) -> Iterator[Notice]:
    if not placed.any():
        return
    rows, names = np.flatnonzero(placed).tolist(), _names_with_gaps(with_gaps, placed)
    count = counted(len(rows), recipe.rows_are)
    if recipe.missing == "fill":
        text = f"Gaps in {names} were filled in {count}, placed by a guess."
        yield Notice("filled", text, (PARTIAL_FIX,), rows)
    else:
        verb = "is" if len(rows) == 1 else "are"
        text = f"{count} with gaps in {names} {verb} placed by the other columns."
        yield Notice("partly-known", text, rows=rows)


def _what_is_lacking(recipe: Recipe, with_gaps: list[Column], lost: Mask, empty: bool) -> str:
    if recipe.missing == "skip" or len(with_gaps) == 1:
        return f"no {_names_with_gaps(with_gaps, lost, 'or')}"
    return "no values in the columns used" if empty else "values in under half of the columns"


def _rows_left_out(
    table: Table, recipe: Recipe, lack: str, lost: Mask, kept: Mask, progress: Progress
) -> Notice:
    rows = np.flatnonzero(lost).tolist()
    has, is_ = ("has", "is") if len(rows) == 1 else ("have", "are")
    text = f"{counted(len(rows), recipe.rows_are)} {has} {lack} and {is_} left out."
    if difference := _how_lost_rows_differ(table, recipe, lost, kept, progress):
        text += f" They differ from the rest: {difference}."
    fixes = (PARTIAL_FIX, FILL_FIX) if recipe.missing == "skip" else ()
    return Notice("left-out-differ" if difference else "left-out", text, fixes, rows)


def _how_lost_rows_differ(
    table: Table, recipe: Recipe, lost: Mask, kept: Mask, progress: Progress
) -> str:
    """Describe the column in which the left-out rows differ most from the rest, or return ""."""
    if np.count_nonzero(lost) < _FEWEST_TO_COMPARE:
        return ""
    groups = Groups(np.select([kept, lost], [0, 1], -1).astype(np.int8), 2)
    sizes = np.array([np.count_nonzero(kept), np.count_nonzero(lost)])
    unused = [table.column(choice.name) for choice in recipe.columns if not choice.used]
    columns = [table.column(choice.name) for choice in recipe.used]
    columns += filter(_describes_rows, unused[:_MOST_OTHER_COLUMNS])
    differences, labels = [(MARKED_DIFFERENCE, "")], labels_of_long_names(table)
    for column in columns:
        progress.check()
        found = profile(column, groups)
        # Compare only columns that have a value in at least half of both the kept and the left-out
        # rows.
        if found and (found.known[:2] >= np.maximum(sizes / 2, _FEWEST_TO_COMPARE)).all():
            size, words = _difference(found, labels.get(column.name, column.title))
            if size > 4 / np.sqrt(found.known.min()):  # the difference is over four standard errors
                differences.append((size, words))
    return max(differences)[1]


def _describes_rows(column: Column) -> bool:
    if column.kind == "category":
        return len(column.categories()[1]) <= 10
    return meaning_of(column).role in ("amount", "flag")


def _difference(found: Profile, name: str) -> tuple[float, str]:
    differences = found.effects[1] - found.effects[0]
    if isinstance(found, NumberProfile):
        kept, lost = (found.text(mean) for mean in found.means[:2])
        return float(abs(differences)), f"mean {name} {lost} against {kept}"
    level = int(differences.argmax())
    if found.shares[1, level] * found.known[1] < _FEWEST_TO_NAME:
        return 0, ""
    kept, lost = (percent(share) for share in found.shares[:2, level])
    words = f'{name} is "{found.levels[level]}" in {lost} against {kept}'
    return float(differences[level]), words
