"""Counts the people behind a value, a group or a cluster.

This is the one rule of privacy for all that is handed over without the table: reports, model files
and queries show nothing that is true of fewer than `FEWEST_PEOPLE` people. A person may have many
rows, as a customer has many order lines, so rows are counted by their ids.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.memo import memoize
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.result import Result
from kmeans_core.run.working_table import WorkingTables, source_for_steps
from kmeans_core.shape.lookup import Lookup
from kmeans_core.shape.steps import Compute, Step, group_keys, joins_in
from kmeans_core.shape.working import Working
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.ids import MOST_CATEGORIES
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.cells import as_text
from kmeans_core.vocabulary.folding import words_in
from kmeans_core.vocabulary.names import names_people

# The fewest people that a shared figure may describe, as is usual at statistical offices.
FEWEST_PEOPLE = 5
WITHHELD = "(rare value)"
PROBE = "km probe"  # the name of a temporary column that holds a formula's values
_ADDRESS = re.compile(r"\w@\w")
_CELLS_TO_CHECK = 200


def is_few(people: Ints) -> Mask:
    """Return a mask of the counts that are above zero but too small to be shown."""
    return (people > 0) & (people < FEWEST_PEOPLE)


def people_in_working_rows(result: Result, groups: Ints, n_groups: int) -> Ints:
    """Count the distinct people in each group of rows. `groups` has each row's group, or -1."""
    return _count(groups, n_groups, _ids_in(result.working.table))


def people_among(result: Result, rows: Ints | Mask | Sequence[int]) -> int:
    """Count the distinct people in some of a result's rows, given by number or as a mask."""
    groups = np.full(result.table.n_rows, -1)
    groups[np.asarray(rows) if len(rows) else []] = 0
    return int(people_in_working_rows(result, groups, 1)[0])


def shared_range(result: Result, values: Floats) -> tuple[float, float] | None:
    """Return the widest range whose ends are each reached by `FEWEST_PEOPLE` people or more.

    `values` has a number or NaN for each working row. With too few people there is no such range.
    """
    known = np.flatnonzero(~np.isnan(values))
    ends = []
    for signed in -values[known], values[known]:
        # Collect each row's value and, for each id column, each person's most extreme value.
        furthest = [signed]
        for people in _ids_in(result.working.table):
            own = np.full(people.max() + 1, -np.inf)
            np.maximum.at(own, people[known], signed)
            furthest.append(own[own > -np.inf])
        if min(map(len, furthest)) < 2 * FEWEST_PEOPLE:
            return None
        ends.append(min(np.partition(each, -FEWEST_PEOPLE)[-FEWEST_PEOPLE] for each in furthest))
    return -float(ends[0]), float(ends[1])


@memoize
def tiny_clusters(result: Result) -> Mask:
    """Return, for each cluster, whether it has too few people to be described."""
    return people_in_working_rows(result, result.labels, result.k) < FEWEST_PEOPLE


class SourcePeople:
    """Counts the people of a result's source table, also those whom its filters leave out.

    Of a file that was opened as a sample, only the sample is counted, so no count is too high.
    """

    def __init__(
        self, source: Table, recipe: Recipe, joined: Mapping[str, Table] | None = None
    ) -> None:
        self.is_sample = bool(source.source_rows)
        # Drop the mark of being a sample, so that steps run on the rows in memory and not on the
        # whole file.
        table = replace(source_for_steps(source, recipe), source_rows=None)
        self._tables = WorkingTables(table, spare_bytes=0, joined=joined)
        self.steps, self._source = recipe.steps, source
        added = (name for step in joins_in(self.steps) for name in step.new_columns())
        self._joined_choices = tuple(map(recipe.choice, added))

    def after(self, steps: Sequence[Step], *, filtered: bool = False) -> Working:
        """Return the original table after these steps, skipping filters unless `filtered`."""
        to_run = tuple(step for step in steps if filtered or not step.drops_rows)
        return self._tables.get(Recipe(self._joined_choices, steps=to_run))

    def after_join_of(self, name: str) -> Working | None:
        """Return the table just after the join that adds this column, or None if no join does."""
        places = (
            at for at, step in enumerate(self.steps) if step.join and name in step.new_columns()
        )
        return next((self.after(self.steps[: place + 1]) for place in places), None)

    def probed(self, steps: Sequence[Step], formula: str, *, filtered: bool = False) -> Working:
        """Return the table after these steps, with a temporary column of the formula's values."""
        return self.after([*steps, Compute(PROBE, formula)], filtered=filtered)

    def count(self, groups: Ints, n_groups: int, working: Working | None = None) -> Ints:
        """Count the distinct people in each group, where `groups` has each row's group or -1.

        The rows are those of the table `working` if it is given, or else of the original table.
        """
        if working is not None and working.passages:
            groups = np.append(groups, -1)[working.row_of_source]
        return _count(groups, n_groups, self._ids())

    def holding(self, column: Column, working: Working | None = None) -> Ints:
        """Count the people who hold each of a column's levels."""
        codes, levels = column.levels()
        return self.count(codes, len(levels), working)

    def is_id(self, name: str) -> bool:
        """Return whether a Summarise step groups by this column, which makes it an id."""
        return bool(names_alike(name, [key.column for key in group_keys(self.steps)]))

    @memoize
    def _ids(self) -> list[Ints]:
        places = [place for place, step in enumerate(self.steps) if step.group_key]
        ids = _ids_in(self._source)
        # The ids of people may be in a joined table, as when order lines are joined to their
        # orders.
        if joins_in(on_lines := self.steps[: places[0] if places else None]):
            ids = _ids_in(self.after(on_lines).table)
        if not places:
            return ids
        # Count each row of the last summary as one person. Rows without an id count as one person
        # together, to be safe.
        summarised = self.after(self.steps[: places[-1] + 1]).row_of_source + 1
        return [*ids, summarised]


@memoize
def source_people(result: Result) -> SourcePeople:
    recipe = replace(result.recipe, steps=result.working.steps)
    return SourcePeople(result.source, recipe, result.working_tables.joined)


@memoize
def joined_people(lookup: Lookup) -> SourcePeople:
    """Return an object that counts people in a joined table. A key is at most one person."""
    summary = lookup.shaping.summary
    return SourcePeople(lookup.source, Recipe((), steps=summary.steps if summary else ()))


@memoize
def _ids_in(table: Table) -> list[Ints]:
    """Return an array of person numbers, one a row, for each id column in which an id repeats."""
    found = []
    for column in filter(_holds_ids, table.columns):
        codes, levels = column.levels()
        if len(levels) < np.count_nonzero(codes >= 0):
            found.append(np.where(codes >= 0, codes, len(levels) + np.arange(len(codes))))
    return found


def _holds_ids(column: Column) -> bool:
    """Return whether a column identifies people.

    It does if it holds e-mail addresses, or has many values and a name such as "Customer".
    """
    is_text = column.kind in ("text", "category")
    if is_text:
        cells = as_text(column.cells[:_CELLS_TO_CHECK]).to_pylist()
        written = [cell for cell in cells if cell]
        if sum(bool(_ADDRESS.search(cell)) for cell in written) > len(written) / 2:
            return True
    return (
        names_people(column.name)
        # A number column such as "Employees" is a count, not an id.
        and (is_text or "id" in words_in(column.name))
        and column.has_more_levels_than(MOST_CATEGORIES)
    )


def _count(groups: Ints, n_groups: int, ids: Sequence[Ints]) -> Ints:
    """Count the people in each group: its rows, or its distinct ids if those are fewer."""
    rows = np.flatnonzero(groups >= 0)
    counts = np.bincount(groups[rows], minlength=n_groups)
    for people in ids if len(rows) else ():
        pairs = np.unique(people[rows].astype(np.int64) * n_groups + groups[rows])
        counts = np.minimum(counts, np.bincount(pairs % n_groups, minlength=n_groups))
    return counts


def clustered_people(result: Result, groups: Ints, n_groups: int) -> Ints:
    """Count the distinct people in each group of rows, leaving out rows without a cluster."""
    return people_in_working_rows(result, np.where(result.labels >= 0, groups, -1), n_groups)
