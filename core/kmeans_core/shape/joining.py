"""Prepares a table for joining: fills in the join's defaults, and gives each key one row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NoReturn

import numpy as np
import pyarrow as pa
from msgspec import structs

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import join_names, plural
from kmeans_core.shape.formula.fields import Field
from kmeans_core.shape.formula.syntax import Part, parse
from kmeans_core.shape.frame import Frame, View
from kmeans_core.shape.join_keys import likely_keys, rule_for_both
from kmeans_core.shape.join_notices import ABOUT_JOINED, RepeatedKeys, key_examples
from kmeans_core.shape.learned import JoinShaping, Shaping
from kmeans_core.shape.lookup import GROUP_KEY, KeyIndex, Lookup
from kmeans_core.shape.periods import DayCounts
from kmeans_core.shape.state import ShapeState
from kmeans_core.shape.steps import Join, Summarise
from kmeans_core.shape.steps.join import JoinedColumn, JoinKey, words_for_keys
from kmeans_core.shape.working import Working
from kmeans_core.tables.column_names import find_column, free_name, name_among, names_alike
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.arrow_buffers import from_numpy
from kmeans_core.tables.values.parse import Style


def with_keys(step: Join, frame: Frame, theirs: Table, progress: Progress) -> Join:
    """Return the join with its key columns and their rules for matching, guessed if not given."""
    choices = [step.on] if step.on else likely_keys(frame, theirs, progress)
    if len(choices) > 1:
        ways = "; or by ".join(map(words_for_keys, choices[:3]))
        raise UserError(f"{step.table} could be matched by {ways}. Say which with --on.")
    if not choices:
        raise UserError(
            f"No column of {step.table} shares its values with one of the table. "
            "Choose another file."
        )

    def filled(key: JoinKey) -> JoinKey:
        own = frame.views[name_among(key.column, [*frame.views], "The table")].column
        other = theirs.column(find_column(theirs, key.theirs))
        return JoinKey(own.name, other.name, key.ids or rule_for_both(own, other))

    return structs.replace(step, on=tuple(map(filled, choices[0])))


def make_lookup(
    step: Join,
    theirs: Table,
    read: Callable[[Table], Table],
    progress: Progress,
    *,
    taken: Sequence[str] = (),
    kept: JoinShaping | None = None,
) -> Lookup:
    """Return the table to join, with one row for each key. The join's keys must be filled in.

    `read` applies the user's settings to the columns that are added. `taken` are the names that
    those must avoid. `kept` is what a summary learned from an earlier version of the table.
    """
    keys = [theirs.column(key.theirs) for key in step.on]
    index = KeyIndex(keys, [key.ids or "exact" for key in step.on], progress)
    summary, notices = None, [*theirs.notices]
    if step.summaries is None:
        _refuse_repeats(step, keys, index)
        rows, offered = index.first_rows, theirs
    else:
        theirs = _with_group_key(step, theirs, index)
        summary = _summarised(step, theirs, kept.summary if kept else None, progress)
        aggregates = summary.steps[-1].summaries  # type: ignore[union-attr]
        step = structs.replace(step, summaries=aggregates)
        rows, offered = summary.row_of_source[index.first_rows], summary.table
    key_rows = np.full(index.n_keys, -1, np.int32)
    key_rows[index.numbers[index.first_rows]] = rows

    step = structs.replace(step, columns=_columns_to_add(step, offered, taken))
    plain = tuple(_renamed(offered.column(each.theirs), each.name) for each in step.columns)
    columns = read(replace(offered, columns=plain)).columns
    formulas = {each.name: parse(each.formula) for each in step.summaries or ()}
    zeros = (
        each.name
        for each, column in zip(step.columns, columns, strict=True)
        if each.theirs in formulas and column.kind == "number" and _is_zero(formulas[each.theirs])
    )
    shaping = JoinShaping(
        tuple(map(Field.of, columns)), summary.shaping if summary else None, tuple(zeros)
    )
    notices += summary.notices if summary else ()
    key_names = join_names([key.name for key in keys], len(keys))
    named = (
        Notice(ABOUT_JOINED, f"{step.table}: {notice.text.replace(GROUP_KEY, key_names)}")
        for notice in notices
    )
    return Lookup(step, theirs, index, key_rows, columns, plain, shaping, tuple(named))


def _refuse_repeats(step: Join, keys: Sequence[Column], index: KeyIndex) -> None:
    counts = np.bincount(index.numbers[index.numbers >= 0])
    if len(rows := index.first_rows[counts[index.numbers[index.first_rows]] > 1]):
        names = join_names([key.name for key in keys], len(keys))
        example = key_examples([*map(View, keys)], rows)[0]
        raise RepeatedKeys(
            f"{step.table} has several rows for {plural(len(rows), 'value')} of {names}, such as "
            f"{example}."
        )


def _with_group_key(step: Join, theirs: Table, index: KeyIndex) -> Table:
    """Return the table to join with its key columns combined into one, to group its rows by."""
    if not len(index.first_rows):
        raise UserError(f"{step.on[0].theirs} is blank in every row of {step.table}.")
    cells = from_numpy(index.numbers, index.numbers < 0).cast(pa.string())
    key = Column(GROUP_KEY, GROUP_KEY, pa.chunked_array([cells]), Style("text"))
    return replace(theirs, columns=(key, *theirs.columns), notices=())


@dataclass(frozen=True)
class _InMemory:
    """Answers questions about all rows of a joined table, which is always whole in memory."""

    table: Table

    def summarise(self, *_: object) -> NoReturn:
        raise AssertionError("Only a sample is summarised from its file.")

    def learn_bands(self, *_: object) -> NoReturn:
        raise AssertionError("Only a sample learns its cut points from its file.")

    def count_days(self, column: str) -> DayCounts:
        return DayCounts.of(self.table.column(column))


def _summarised(step: Join, theirs: Table, kept: Shaping | None, progress: Progress) -> Working:
    if not step.summaries:  # Hide the key columns, or the suggested summaries would repeat them.
        keys = {key.theirs for key in step.on}
        theirs = replace(theirs, columns=tuple(c for c in theirs.columns if c.name not in keys))
    summary = Summarise(GROUP_KEY, step.summaries or (), "exact")
    if any((part.kind, part.value) == ("call", "zscore") for part in summary.formula_parts()):
        raise UserError("zscore cannot summarise a joined table. Add it as a column afterwards.")
    state = ShapeState.start(theirs, kept).run_step(
        summary, theirs, _InMemory(theirs), None, progress
    )
    return state.working(theirs, progress)


def _is_zero(formula: Part) -> bool:
    """Return whether a summary is 0 for a key without rows, as counts and totals are."""
    if formula.kind != "call":
        return False
    if formula.value in ("+", "-"):
        return all(map(_is_zero, formula.arguments))
    if formula.value in ("round", "abs", "ifblank"):
        return _is_zero(formula.arguments[0])
    if formula.value == "sum_once":
        return True
    return formula.value in ("count", "distinct", "sum") and len(formula.arguments) <= 1


def _columns_to_add(step: Join, offered: Table, taken: Sequence[str]) -> tuple[JoinedColumn, ...]:
    """Return the columns that a join adds, by default all but the keys, under unused names."""
    keys = {GROUP_KEY} if step.summaries is not None else {key.theirs for key in step.on}
    every = (JoinedColumn(c.name, c.name) for c in offered.columns if c.name not in keys)
    names, columns = [*taken], []
    for column in step.columns or every:
        names.append(name := _name_for(column.name, step.table, names))
        theirs = name_among(column.theirs, [c.name for c in offered.columns], step.table)
        columns.append(JoinedColumn(name, theirs))
    if not columns:
        raise UserError(f"{step.table} has no column but its key, so there is nothing to add.")
    return tuple(columns)


def _name_for(wanted: str, table: str, taken: Sequence[str]) -> str:
    """Return a joined column's name: its own, or if that is taken, as in "Price (products)"."""
    name = " ".join(wanted.split())
    return (
        free_name(f"{name} ({PurePath(table).stem})", taken) if names_alike(name, taken) else name
    )


def _renamed(column: Column, name: str) -> Column:
    if name == column.name:
        return column
    copy = replace(column, name=name, header=name)
    return copy if column.numbers is None else copy.with_numbers(column.numbers)
