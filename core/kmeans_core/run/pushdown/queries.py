"""Writes the queries that run a plan's steps on a database's whole table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from sqlglot import exp

from kmeans_core.base.sql_dialects import Dialect
from kmeans_core.base.sql_nodes import Node, cell, double, filled_in, quoted, source_table
from kmeans_core.base.sql_text import count_trailing_spaces
from kmeans_core.run.model_columns import JoinedSource, ModelColumn, StepsModel, shared_reading
from kmeans_core.run.pushdown.distinct_counts import with_counts_apart
from kmeans_core.run.pushdown.tidy_text import Ask, tidiness_of
from kmeans_core.run.sql.spelled import cast_to_text
from kmeans_core.run.sql.steps import GROUP_ID, ROW_KEY, StepWriter
from kmeans_core.shape.formula.outputs import Grouping
from kmeans_core.shape.learned import Shaping
from kmeans_core.shape.plan import Plan
from kmeans_core.shape.running.runner import Runner
from kmeans_core.tables.ids import IdRule
from kmeans_core.tables.table import Table

_ROWS = "km_rows"  # the name of the query's column that counts each group's rows


class PushdownWriter(StepWriter):
    """Writes a query that runs the first data-shaping steps on a database's whole table.

    The dates that "days since" counts up to are known already, so they are written as constants.
    """

    def __init__(
        self,
        source: Table,
        plan: Plan,
        n_stages: int,
        runner: Runner,
        dialect: Dialect,
        table: Node,
        joined: Mapping[str, Node],
        ask: Ask,
        also_read: Sequence[str] = (),
    ) -> None:
        """Write the steps' SQL. `ask` runs a query, and `also_read` names extra columns to read."""
        read = [source.column(name) for name in {*plan.source_columns(), *also_read}]
        shaping = Shaping(
            scales=runner.learned_scales(), joins=tuple(each.shaping for each in plan.lookups)
        )
        model = StepsModel(
            shaping,
            tuple(replace(ModelColumn.for_steps(c), header=c.header) for c in read),
            shared_reading(read),
            tuple(map(JoinedSource.of, plan.lookups)),
        )
        super().__init__(model, table, dialect, joined, {}, plan)
        # Write short formulas inline, since clean text columns need as little SQL as typed ones.
        self._inlines = True
        self._start(table)
        self._last_days = {name: double(day) for name, day in runner.last_days.items()}
        self._grouping: Grouping | None = None
        self._tidiness = cache(lambda name: tidiness_of(name, model, table, dialect, ask))
        self._own_texts = {c.name for c in read if c.kind in ("text", "category")}
        for stage in plan.stages[:n_stages]:
            self._grouping = stage.grouping or self._grouping
            # The last summary keeps the rows without an id as one group, to count them.
            self._keeps_blank = stage is plan.stages[-1]
            stage.write_sql(self)

    def group_rows(self, grouping: Grouping) -> None:
        """Add the GROUP BY of a summary to the query, with the row counts that notices need."""
        assert self._grouping is not None
        key, count = exp.column(quoted(ROW_KEY)), exp.Count(this=exp.Star(), big_int=True)
        groups = self._groups(self._grouping, keeps_blank=self._keeps_blank)
        shown = groups.expressions[0].this.copy().as_(quoted(f"{GROUP_ID}_shown"))
        groups = groups.select(shown, key, count.as_(quoted(_ROWS)))
        # Give each COUNT(DISTINCT) its own subquery. Each reads the rows again, which pays only if
        # they are cheap to compute.
        (name, rows), *others = self._tables.items()
        if self._dialect.sorts_for_distinct and not (others or rows.find(exp.Lateral, exp.Var)):
            groups = with_counts_apart(groups, self._tables.pop(name), ROW_KEY)
        self._continue_on_groups(grouping, groups)

    def _is_tidy(self, name: str) -> bool:
        """Return whether this is a text column of the source, whose cells need no cleaning."""
        may_be = self._dialect.cleans_text_slowly and name in self._own_texts and not self._per
        return may_be and self._tidiness(name).is_tidy

    def _text(
        self, name: str, *, ids: bool = False, marked: bool = True, compared: bool = True
    ) -> Node:
        if self._is_tidy(name):
            return cast_to_text(self._stages, cell(self._columns[name].source_name))
        return super()._text(name, ids=ids, marked=marked, compared=compared)

    def _id_key(self, name: str, rule: IdRule) -> Node:
        is_cell = rule == "exact" and self._is_tidy(name)
        return self._text(name) if is_cell else super()._id_key(name, rule)

    def _identity(self, name: str, rule: IdRule) -> Node:
        # A column that groups a `zscore` must keep the id rule's form, in which the stored group
        # keys are written.
        is_scaled_by = any(key.name == name for c in self._plan.context.scalings for key in c.keys)
        may_be_cell = rule == "number" and not (is_scaled_by or self._is_whole_id(name))
        if may_be_cell and self._is_tidy(name) and self._tidiness(name).has_bare_numbers:
            return self._text(name)
        return super()._identity(name, rule)

    def source_rows(self, names: Sequence[str]) -> Node:
        """Return a SELECT, with no output columns yet, from these columns of the filtered rows."""
        return self._from(self._rows({name: cell(name) for name in names}, with_own=False))

    def groups(self, most: int) -> Node:
        """Return a query for the last summary's groups: all, or a seeded sample of `most`.

        Its columns are the number of groups, and each one's rows, key, id and aggregates. The id is
        text, unless it is a date or was computed. Any group without an id comes first.
        """
        assert self._grouping is not None
        per, n_aggregates = self._grouping.per, len(self._grouping.aggregates)
        names = [
            _ROWS,
            ROW_KEY,
            f"{GROUP_ID}_shown",
            *(f"km_aggregate_{i}" for i in range(n_aggregates)),
        ]
        query = self._from(self._rows({name: cell(name) for name in names}, with_own=False))
        rows, key, shown, *aggregates = map(cell, names)
        if not per.computed:
            shown = key if per.kind == "date" else cast_to_text(self._stages, shown)
        is_blank = filled_in("CASE WHEN x IS NULL THEN 1 ELSE 0 END", key)
        total = exp.Window(this=exp.Count(this=exp.Star(), big_int=True))
        columns = [total, rows, is_blank, shown, *aggregates]
        order = filled_in("-x", exp.paren(is_blank)), exp.MD5(this=cast_to_text(self._stages, key))
        return query.select(*_numbered(columns)).order_by(*order).limit(most)

    def by_value(self, keys: Sequence[Node], value: Node | None = None) -> Node:
        """Return a query that groups the rows by formulas, and gives each group's keys and count.

        With `value`, only rows that have one count, and its mean and standard deviation follow.
        """
        formulas = [*keys, *filter(None, [value])]
        inputs = {f"km_value_{i}": self._written(each) for i, each in enumerate(formulas)}
        query, cells = self._from(self._rows(inputs, with_own=False)), [*map(cell, inputs)]
        columns = [*cells[: len(keys)], exp.Count(this=exp.Star(), big_int=True)]
        if value is not None:
            number = exp.cast(cells[-1], "double")
            stdev = exp.Anonymous(this=self._dialect.stdev, expressions=[number])
            columns += [exp.Avg(this=number.copy()), stdev]
            query = query.where(exp.not_(cells[-1].is_(exp.null())))
        return query.select(*_numbered(columns)).group_by(*cells[: len(keys)])

    def _from(self, rows: Node) -> Node:
        """Return a SELECT, with no output columns yet, from `rows`, with the WITH clause so far."""
        query = exp.select().from_(source_table(self._add("result", rows)))
        for name, select in self._tables.items():
            query.with_(name, select, copy=False)
        count_trailing_spaces(query, self._dialect)
        return query


def _numbered(columns: Sequence[Node]) -> list[Node]:
    return [column.as_(f"c{place}") for place, column in enumerate(columns)]
