"""Applies a run's filters, formulas and summaries to a table, and caches the recent results.

Each column's type, missing-value codes and order of levels (its *reading*) hold inside formulas
too, so they are applied before those steps run.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import join_names
from kmeans_core.prepare.defaults.missing_codes import certain_codes
from kmeans_core.prepare.fitting import apply_column_choices
from kmeans_core.recipe.recipe import ColumnChoice, Recipe
from kmeans_core.shape.learned import Shaping
from kmeans_core.shape.mentions import columns_read, joined_columns_read
from kmeans_core.shape.periods import DayCounts
from kmeans_core.shape.repeated_rows import with_count_once_button
from kmeans_core.shape.steps import Join, Step, Summarise, joins_in
from kmeans_core.shape.working import FileSummary, Working
from kmeans_core.tables.column_names import free_name
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.cells import are_same

if TYPE_CHECKING:
    from kmeans_core.shape.lookup import Lookup
    from kmeans_core.shape.plan import Plan
    from kmeans_core.shape.running.runner import Runner
    from kmeans_core.shape.state import ShapeState

# The memory allowed for cached tables older than the last two, which Undo may need.
_SPARE_BYTES = 500_000_000
# Intermediate tables are cached for this many lists of steps: current, undo and preview.
_RECENT_RUNS = 3


class TableKey(NamedTuple):
    """Identifies a transformed table in the cache, by all the settings that it depends on."""

    readings: Recipe  # a recipe with only the readings of the source columns that the steps use
    kept: Shaping | None
    steps: tuple[Step, ...]

    def prefix(self, n_steps: int) -> "TableKey":
        return self._replace(steps=self.steps[:n_steps])


class WorkingTables:
    """Holds a loaded table and those joined to it, and caches the tables that steps make of them.

    Whoever opens a table makes one of these and passes it on, and each `Result` refers to its own.
    Threads may share it without a lock, since its dictionaries are replaced and never changed.
    """

    def __init__(
        self,
        source: Table,
        spare_bytes: int = _SPARE_BYTES,
        joined: Mapping[str, Table] | None = None,
    ) -> None:
        # The joined tables, by the names that steps use. A name always means the same table.
        self.joined = dict(joined or {})
        self.source, self._spare_bytes = source, spare_bytes
        # The cached tables, with the most recently used last.
        self._tables: dict[TableKey, Working] = {}
        # The table after each step is cached, so that one more step need not rerun the others.
        self._states: dict[TableKey, ShapeState] = {}
        # The cache keys of the intermediate tables of each recent run.
        self._recent: tuple[frozenset[TableKey], ...] = ()
        self._saved_summaries: dict[TableKey, FileSummary] = {}
        self._saved_shapings: dict[TableKey, Shaping] = {}
        # Cached counts of rows by day, for each way of reading a date column.
        self._day_counts: dict[ColumnChoice, DayCounts] = {}

    @classmethod
    def of(cls, source: "Table | WorkingTables") -> "WorkingTables":
        """Return `source` if it is a cache already, and otherwise an empty cache for that table."""
        return cls(source) if isinstance(source, Table) else source

    def add_joined(self, table: Table) -> str:
        """Keep a table for steps to join, and return its name, which no other table has."""
        for name, known in self.joined.items():
            if known is table or (known.name == table.name and _have_same_columns(known, table)):
                return name
        name = free_name(table.name, [*self.joined])
        self.joined = self.joined | {name: table}
        return name

    def joined_by(self, *recipes: Recipe) -> dict[str, Table]:
        """Return the tables that these runs join, including those in a fixed model's fit."""
        steps = [step for recipe in recipes for step in recipe.steps]
        steps += [step for recipe in recipes if recipe.locked_on for step in recipe.locked_on.steps]
        names = (step.table for step in joins_in(steps))
        return {name: self.joined[name] for name in names if name in self.joined}

    def key(self, recipe: Recipe) -> TableKey:
        """Return a cache key that is equal for settings that give the same transformed table."""
        return TableKey(_readings_for_steps(self.source, recipe), recipe.kept_shaping, recipe.steps)

    def get(self, recipe: Recipe, progress: Progress = SILENT) -> Working:
        """Return the table after a run's filters, formulas and summaries, from the cache if
        possible.

        Its original columns come back as the file reader read them. `apply_readings` does the rest.
        """
        working = self._tables.get(self.key(recipe)) or self._make(recipe, progress)
        self.put(recipe, working)
        return working

    def put(self, recipe: Recipe, working: Working) -> None:
        """Cache a table as the most recently used, and evict the oldest beyond the memory limit."""
        key = self.key(recipe)
        tables = {other: table for other, table in self._tables.items() if other != key}
        tables[key] = working
        while self._bytes_of(list(tables.values())[:-2]) > self._spare_bytes:
            del tables[next(iter(tables))]
        self._tables = tables

    def put_summary(self, recipe: Recipe, summary: FileSummary) -> None:
        """Keep a whole file's summary that came with a project, so that the file is not needed."""
        key = self.key(recipe)._replace(steps=summary.steps)
        self._saved_summaries = self._saved_summaries | {key: summary}
        if summary.earlier:
            self.put_summary(recipe, summary.earlier)

    def put_shaping(self, recipe: Recipe, shaping: Shaping) -> None:
        """Keep the values that a saved project's steps learned, to reuse until a step changes."""
        keys = (self.key(recipe).prefix(count + 1) for count in range(len(recipe.steps)))
        self._saved_shapings = dict.fromkeys(keys, shaping) | self._saved_shapings

    def states(
        self, recipe: Recipe, progress: Progress = SILENT, preview_from: int | None = None
    ) -> list["ShapeState"]:
        """Return the table as it stands before the first step, and after each step.

        The steps from number `preview_from` on run on a database's sample, and are not cached.
        """
        # Import the modules for steps late: they load DuckDB and sqlglot, which a table without
        # steps never needs.
        from kmeans_core.shape.plan import check_step_count
        from kmeans_core.shape.state import ShapeState

        check_step_count(len(recipe.steps))
        key, source = self.key(recipe), source_for_steps(self.source, recipe)
        whole_file = _WholeFile(self, key, source, progress)
        states = [self._states.get(key.prefix(0)) or ShapeState.start(source, key.kept)]
        for place, step in enumerate(key.steps):
            if place == preview_from and states[-1].samples_database(source):
                self._put_states(key, states)
                states[-1] = replace(states[-1], is_preview=True)
            if states[-1].is_preview or (state := self._states.get(key.prefix(place + 1))) is None:
                progress.report("Shaping the table", place / len(key.steps))
                saved = self._saved_shapings.get(key.prefix(place + 1))
                lookup = self._lookup(step.join, states[-1], key, progress) if step.join else None
                filled = lookup.step if lookup else step
                state = states[-1].run_step(filled, source, whole_file, saved, progress, lookup)
            states.append(state)
        if not states[-1].is_preview:
            self._put_states(key, states)
        return states

    def _lookup(
        self, step: Join, before: "ShapeState", key: TableKey, progress: Progress
    ) -> "Lookup":
        from kmeans_core.shape.joining import make_lookup, with_keys

        if (table := self.joined.get(step.table)) is None:
            raise UserError(
                f"The table {step.table} is not open. Remove its step, and add it again."
            )
        step = with_keys(step, before.frame, table, progress)
        if step.summaries is not None:
            table = _with_codes_marked(step, table)
        return make_lookup(
            step,
            table,
            lambda added: apply_column_choices(added, key.readings),
            progress,
            # Do not reuse the names of columns that a summary removed, since settings and last
            # dates are stored by name.
            taken=[*before.frame.views, *before.plan.source, *before.plan.joined_columns()],
            kept=key.kept.joined(step) if key.kept else None,
        )

    def _make(self, recipe: Recipe, progress: Progress) -> Working:
        if not recipe.steps:
            table, notices = self.source, tuple(with_count_once_button(self.source, (), ()))
            if notices != table.notices:
                table = replace(table, notices=notices)
            return Working(table, table.n_rows)
        state = self.states(recipe, progress)[-1]
        # Run again with the filled-in defaults, which may read more columns.
        if state.plan.steps != recipe.steps:
            return self.get(replace(recipe, steps=state.plan.steps), progress)
        return _without_readings(state.working(self.source, progress), self.source)

    def _put_states(self, key: TableKey, states: Sequence["ShapeState"]) -> None:
        """Cache each intermediate table under its steps, as given and with defaults filled in."""
        new = {key.prefix(place): state for place, state in enumerate(states)}
        new |= {key._replace(steps=state.plan.steps): state for state in states}
        run = frozenset(new)
        self._recent = (*(other for other in self._recent if not other <= run), run)[-_RECENT_RUNS:]
        wanted = frozenset().union(*self._recent)
        self._states = {k: state for k, state in (self._states | new).items() if k in wanted}

    def _bytes_of(self, tables: Sequence[Working]) -> int:
        """Return the bytes that cached tables add to the original, counting shared cells once."""
        cells = {id(c.cells): c.cells for each in tables for c in each.table.columns}
        for column in self.source.columns:
            cells.pop(id(column.cells), None)
        return sum(each.nbytes for each in cells.values())


@dataclass(frozen=True)
class _WholeFile:
    """Computes summaries and cut points on the whole file when only a sample is loaded."""

    tables: WorkingTables
    key: TableKey
    source: Table  # the source table, with its columns read as the steps need
    progress: Progress

    def summarise(self, plan: "Plan", runner: "Runner") -> FileSummary:
        from kmeans_core.shape.stream import summarise_whole_file

        saved = self.tables._saved_summaries.get(self.key._replace(steps=plan.steps))
        return saved or summarise_whole_file(self.source, plan, runner, self.key.kept)

    def learn_bands(self, before: "ShapeState", runner: "Runner") -> None:
        from kmeans_core.shape.stream import learn_bands_of_whole_file

        learn_bands_of_whole_file(self.source, before, runner)

    def learn_in_database(self, before: "ShapeState", runner: "Runner") -> list[Notice]:
        from kmeans_core.run.pushdown.scales import learn_in_database
        from kmeans_core.run.pushdown.whole_table import WholeTable

        return learn_in_database(WholeTable(self.source, self.progress), before, runner)

    def run_in_database(self, before: "ShapeState", runner: "Runner") -> FileSummary:
        from kmeans_core.run.pushdown.whole_table import WholeTable

        saved = self.tables._saved_summaries.get(self.key._replace(steps=before.plan.steps))
        return saved or WholeTable(self.source, self.progress).fetch(before, runner)

    def count_days(self, column: str) -> DayCounts:
        from kmeans_core.shape.stream import count_days_of_whole_file

        reading = self.key.readings.choice(column)
        if (days := self.tables._day_counts.get(reading)) is None:
            if self.source.source_rows and self.source.input.database:
                from kmeans_core.run.pushdown.whole_table import WholeTable

                days = WholeTable(self.source, self.progress).count_days(column)
            elif self.source.source_rows:
                days = count_days_of_whole_file(self.source, column, self.progress)
            else:
                days = DayCounts.of(self.source.column(column))
            self.tables._day_counts = self.tables._day_counts | {reading: days}
        return days


def run_steps(source: Table, steps: Sequence[Step], progress: Progress = SILENT) -> Working:
    """Return the table after these filters, formulas and summaries, for a caller with no cache."""
    return WorkingTables(source).get(Recipe((), steps=tuple(steps)), progress)


def source_for_steps(source: Table, recipe: Recipe) -> Table:
    """Return the table with the chosen types, missing codes and orders in the steps' inputs."""
    return apply_column_choices(source, _readings_for_steps(source, recipe))


def reading_only(choice: ColumnChoice) -> ColumnChoice:
    """Return a column's choice with its use, transform and weight reset, and the rest kept."""
    return replace(choice, used=False, transform="none", weight=1.0)


def names_of(table: Table) -> list[str]:
    return [column.name for column in table.columns]


def joined_columns(working: Working) -> list[Column]:
    """Return the columns that joins add, as they stand in their own tables before joining."""
    return [column for lookup in working.lookups for column in lookup.plain_columns]


def _with_codes_marked(step: Join, table: Table) -> Table:
    """Return a joined table with codes such as -999 as gaps, so that no summary adds them up."""
    summary, keys = Summarise("", step.summaries or ()), [key.theirs for key in step.on]
    read = columns_read([summary], names_of(table)) if step.summaries else names_of(table)
    numbers = (c for c in map(table.column, read) if c.kind == "number" and c.name not in keys)
    marks = {column.name: codes for column in numbers if (codes := certain_codes(column))}
    notices = (
        Notice("marked-missing", f"In {name}, {join_names(codes, last='or')} counts as a gap.")
        for name, codes in marks.items()
    )
    columns = (c.reread(None, marks[c.name]) if c.name in marks else c for c in table.columns)
    return replace(table, columns=tuple(columns), notices=(*table.notices, *notices))


def _have_same_columns(one: Table, other: Table) -> bool:
    return (one.input, names_of(one)) == (other.input, names_of(other)) and all(
        a.style == b.style and are_same(a.cells, b.cells)
        for a, b in zip(one.columns, other.columns, strict=True)
    )


def _readings_for_steps(source: Table, recipe: Recipe) -> Recipe:
    named = [*columns_read(recipe.steps, names_of(source)), *joined_columns_read(recipe.steps)]
    # Mark the columns that formulas read as used, since an order of levels applies only to used
    # columns.
    choices = (replace(reading_only(recipe.choice(name)), used=True) for name in named)
    return Recipe(tuple(choice for choice in choices if choice.rereads))


def _without_readings(working: Working, source: Table) -> Working:
    """Reset the original columns' types, missing codes and orders, so choices can be undone."""
    made = {name for step in working.steps for name in step.new_columns()}
    styles = {column.name: column.style for column in source.columns if column.name not in made}
    grouped = {name for step in working.steps if step.group_key for name in step.new_columns()}
    styles |= {c.name: c.style for c in joined_columns(working) if c.name not in grouped}
    columns = tuple(
        c if styles.get(c.name, c.style) == c.style else replace(c, style=styles[c.name])
        for c in working.table.columns
    )
    return replace(working, table=replace(working.table, columns=columns))
