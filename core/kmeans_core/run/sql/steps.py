"""Writes a model's filters, formulas and summaries as the tables of an SQL WITH clause."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from kmeans_core.base.sql_dialects import Dialect
from kmeans_core.base.sql_nodes import Node, case, filled_in, quoted
from kmeans_core.run.model_columns import ModelColumn, StepsModel
from kmeans_core.run.sql.cells import value_of
from kmeans_core.run.sql.ids import WHOLE_AS_WHOLE, exact_key, number_key
from kmeans_core.run.sql.join_keys import date_key, joined_key, require_unique
from kmeans_core.run.sql.last_day import DAY, last_day, ranked_days
from kmeans_core.run.sql.nesting import flatten_nesting
from kmeans_core.run.sql.nodes import is_null
from kmeans_core.run.sql.scales import band_of, group_figure
from kmeans_core.run.sql.spelled import (
    Spelled,
    add_category_key,
    cast_to_text,
    composed_text,
    trimmed_text,
)
from kmeans_core.run.sql.stages import JOIN_KEY, Stages, cell, joined_cell
from kmeans_core.run.sql.typed import is_whole_id, stored_kind
from kmeans_core.shape.formula.fields import Field, Placeholder
from kmeans_core.shape.formula.outputs import Grouping, Output
from kmeans_core.shape.formula.terms import bound, join_balanced, slot
from kmeans_core.shape.formula.translation import in_dialect, moment_of_day
from kmeans_core.shape.formula.windows import lift_windows
from kmeans_core.shape.learned import CutPoints, Shaping
from kmeans_core.shape.lookup import GROUP_KEY
from kmeans_core.shape.periods import Period
from kmeans_core.shape.plan import Plan, plan_of
from kmeans_core.shape.steps import Join
from kmeans_core.tables.ids import IdRule
from kmeans_core.tables.options import ReadOptions
from kmeans_core.vocabulary.cells import MISSING_WORDS

ROW_KEY, GROUP_ID = "km_key", "km_id"


def shaped_tables(
    saved: StepsModel, table: Node, dialect: Dialect, joined: Mapping[str, Node]
) -> dict[str, Node]:
    """Return the name and query of each table of the WITH clause, in order.

    `joined` gives the database's table for each table that a step joins.
    """
    return StepWriter(saved, table, dialect, joined, {}).tables()


class StepWriter:
    """Builds an SQL query, to which each filter, formula, join or summary adds itself in turn."""

    def __init__(
        self,
        saved: StepsModel,
        table: Node,
        dialect: Dialect,
        joined: Mapping[str, Node],
        tables: dict[str, Node],
        plan: Plan | None = None,
    ) -> None:
        """Start a query on a table. `tables` collects the WITH clause, which joins share."""
        self._saved, self._dialect = saved, dialect
        self._plan, self._joined, self._n_joins = plan or plan_of(saved.shaping), joined, 0
        self._columns = {column.name: column for column in saved.source_columns}
        self._fields = dict(self._plan.source)  # the source's columns; joins add theirs later
        self._readings = dict.fromkeys(self._columns, saved.reading)
        self._tables = tables
        self._inlines = any(stored_kind(column, dialect) for column in saved.source_columns)
        self._last_days = {
            p.column: self._last_day(p, table)
            for p in saved.shaping.periods
            if p.column in self._columns
        }
        self._per: Field | None = None  # the column that the latest Summarise step grouped by
        self._start(table)

    def _start(self, table: Node) -> None:
        """Start a new query on `table`, for the steps up to the next Summarise step."""
        self._stages = Stages(self._dialect, table, inlines=self._inlines)
        self._inputs: dict[Placeholder, Node] = {}
        self._computed: dict[str, tuple[Field, Node]] = {}
        self._tests: list[Node] = []
        self._added: list[str] = []  # the columns that joins have added to `table`

    def tables(self) -> dict[str, Node]:
        for stage in self._plan.stages:
            stage.write_sql(self)
        columns = {
            field.name: moment_of_day(node, self._dialect) if field.kind == "date" else node
            for field, node in self._computed.values()
        }
        if self._per:
            columns = {name: cell(name) for name in self._added} | columns
        if self._per and not self._per.computed:
            name = self._columns[self._per.name].source_name
            columns = {name: cell(name), **columns}
        self._add("shaped", self._rows(columns, with_own=self._per is None))
        return self._tables

    def _add(self, what: str, query: Node) -> Node:
        name = f"km_{what}_{len(self._tables) + 1}"
        self._tables[name] = query
        return exp.to_identifier(name)

    def _rows(self, columns: dict[str, Node], *, with_own: bool) -> Node:
        test = join_balanced(exp.And, self._tests) if self._tests else None
        return self._stages.rows_with(columns, test, with_own=with_own)

    def filter_rows(self, test: Node) -> None:
        self._tests.append(self._written(test))

    def add_column(self, output: Output) -> None:
        field, node = output
        self._computed[field.name] = field, self._stages.define("computed", self._written(node))

    def group_rows(self, grouping: Grouping) -> None:
        self._continue_on_groups(grouping, self._groups(grouping))

    def _groups(self, grouping: Grouping, *, keeps_blank: bool = False) -> Node:
        """Return the query for each group's id and aggregates."""
        per = grouping.per
        key = self._input(Placeholder("identity", per.name, rule=grouping.ids))
        if per.computed:
            id_name, shown = GROUP_ID, self._computed[per.name][1]
        else:
            id_name = self._columns[per.name].source_name
            is_plain = per.kind != "text" or self._is_whole_id(per.name)
            shown = cell(id_name) if is_plain else self._text(per.name, compared=False)
        columns = {ROW_KEY: key, GROUP_ID: shown}

        def passed_on(wanted: Placeholder) -> Node:
            name = f"km_input_{len(columns)}"
            name = next((n for n, node in columns.items() if node is self._input(wanted)), name)
            columns[name] = self._input(wanted)
            return exp.column(quoted(name))

        values = [bound(self._translated(node), passed_on) for node in grouping.aggregates]
        self._tests += [] if keeps_blank else [exp.not_(is_null(key))]
        rows = self._add("rows", self._rows(columns, with_own=False))
        for windows in lift_windows(values, exp.column(quoted(ROW_KEY))):
            rows = self._add("windows", exp.select("*", *windows).from_(rows))
        groups = exp.select(
            exp.Min(this=exp.column(quoted(GROUP_ID))).as_(quoted(id_name)),
            *(value.as_(quoted(f"km_aggregate_{i}")) for i, value in enumerate(values)),
        )
        return groups.from_(rows).group_by(exp.column(quoted(ROW_KEY)))

    def _continue_on_groups(self, grouping: Grouping, groups: Node) -> None:
        self._start(self._add("groups", groups))
        self._per = per = grouping.per
        if per.computed:
            self._computed[per.name] = per, cell(GROUP_ID)
        for output in grouping.outputs:
            self.add_column(output)

    def left_join(self, step: Join, keys: Sequence[Field]) -> None:
        place, self._n_joins = self._n_joins, self._n_joins + 1
        source, joined = self._saved.joined[place], self._saved.shaping.joins[place]
        is_copied = joined.summary is None
        # Two columns of whole numbers are compared as they are, which lets a database use an index.
        is_native = (
            len(keys) == 1
            and self._is_whole_id(keys[0].name)
            and is_whole_id(source.inputs[0], self._dialect)
        )
        other = self._lookup(step, place, is_native)
        columns, periods = {}, {period.column: period for period in self._saved.shaping.periods}
        for number, column in enumerate(source.added):
            name, unit = column.name, column.unit if is_copied else ""
            self._readings[name] = source.reading if is_copied else ReadOptions(decimal=".")
            self._columns[name] = replace(column, header=_looked_up(number), unit=unit)
            if name in periods:
                self._last_days[name] = self._last_day(periods[name], other)
            self._columns[name] = replace(self._columns[name], header="")
            columns[name] = joined_cell(_looked_up(number))
        self._fields |= {field.name: field for field in joined.fields}
        self._added += columns
        columns |= {n: filled_in("COALESCE(x, 0)", columns[n]) for n in joined.zero_if_absent}
        query = self._stages.left_join(self._join_key(step, keys, is_native), other, columns)
        self._stages.continue_on(self._add("joined", query))

    def _lookup(self, step: Join, place: int, is_native: bool) -> Node:
        """Add the joined table with one row for each key, and only the columns to add."""
        theirs, source = self._saved.of_joined(place), self._saved.joined[place]

        def writer(saved: StepsModel, table: Node) -> "StepWriter":
            return StepWriter(saved, table, self._dialect, {}, self._tables)

        rows = writer(replace(theirs, shaping=Shaping()), self._joined[step.table])
        rows._fields = {
            c.name: Field(c.name, "date" if c.kind == "date" else "text") for c in source.inputs
        }
        key = rows._join_key(step, [rows._fields[key.theirs] for key in step.on], is_native)
        if step.summaries is None:
            columns = {_looked_up(i): cell(c.source_name) for i, c in enumerate(source.added)}
            keyed = self._add("keyed", rows._rows({JOIN_KEY: key, **columns}, with_own=False))
            return self._add("lookup", require_unique(Stages(self._dialect, keyed), step))
        keyed = self._add("keyed", rows._rows({GROUP_KEY: key}, with_own=True))
        group = ModelColumn(GROUP_KEY, "text", (), (), False, "", "plain", ())
        group = replace(group, sql_type=source.inputs[0].sql_type) if is_native else group
        made = writer(replace(theirs, source_columns=(group, *source.inputs)), keyed).tables()
        stages = Stages(self._dialect, exp.to_identifier([*made][-1]))
        columns = {_looked_up(i): cell(c.theirs) for i, c in enumerate(step.columns)}
        key = cell(GROUP_KEY) if is_native else exact_key(stages, cell(GROUP_KEY))
        return self._add("lookup", stages.rows_with({JOIN_KEY: key, **columns}))

    def _join_key(self, step: Join, fields: Sequence[Field], is_native: bool) -> Node:
        """Return SQL that combines a row's join keys into one value, or NULL if one is blank."""
        if is_native:
            return cell(self._columns[fields[0].name].source_name)

        def as_text(field: Field, rule: IdRule) -> Node:
            if field.kind == "date":
                return date_key(self._stages, self._input(Placeholder("number", field.name)))
            if field.computed and field.kind != "text":
                written = trimmed_text(self._stages, self._computed[field.name][1])
                text = self._stages.define("id", written)
                if rule == "number":
                    return number_key(self._stages, text)
                return filled_in(WHOLE_AS_WHOLE, text)
            return self._id_key(field.name, rule)

        rules = (key.ids or "exact" for key in step.on)
        return joined_key(self._stages, [*map(as_text, fields, rules)])

    def _is_whole_id(self, name: str) -> bool:
        return name not in self._computed and is_whole_id(self._columns[name], self._dialect)

    def _identity(self, name: str, rule: IdRule) -> Node:
        """Return SQL for comparing ids: the cell itself if its type allows, or else a text key."""
        if self._is_whole_id(name):
            return cell(self._columns[name].source_name)
        column = None if name in self._computed else self._columns[name]
        if column and stored_kind(column, self._dialect) == "uuid" and not column.missing_values:
            return cast_to_text(self._stages, cell(column.source_name))
        return self._id_key(name, rule)

    def _id_key(self, name: str, rule: IdRule) -> Node:
        """Return SQL for a key that is equal for the same id. It is NULL for a missing id."""
        per = self._computed[name][0] if name in self._computed else self._fields[name]
        if rule == "loose" or per.kind == "date" or (per.computed and per.kind != "text"):
            return self._loose_key(name)
        if per.computed:
            text = filled_in(
                "NULLIF(x, '')", trimmed_text(self._stages, self._computed[per.name][1])
            )
        else:
            written = trimmed_text(self._stages, cell(self._columns[per.name].source_name))
            text = case(
                [(is_null(self._text(name, ids=True, compared=False)), exp.null())], written
            )
        to_key = number_key if rule == "number" else exact_key
        return to_key(self._stages, self._stages.define("id", text))

    def _written(self, node: Node) -> Node:
        return self._bound(self._translated(node))

    def _bound(self, node: Node) -> Node:
        return bound(node, lambda wanted: self._input(wanted).copy())

    def _translated(self, node: Node) -> Node:
        """Return a formula in the dialect, with its deeply nested parts as helper columns."""

        def as_helper(part: Node) -> Node:
            # Make a placeholder with a new index to stand for the helper column.
            wanted = Placeholder("number", index=len(self._inputs))
            # Reserve the index first, since compiling this part adds placeholders too.
            self._inputs[wanted] = exp.null()
            self._inputs[wanted] = self._stages.define("part", self._bound(part))
            return slot(wanted)

        return flatten_nesting(in_dialect(node, self._dialect), as_helper)

    def _input(self, wanted: Placeholder) -> Node:
        # A query cannot know a level's commonest spelling, so it uses the cell's own text.
        if wanted.view == "commonest":
            wanted = Placeholder("text", wanted.name)
        # Look among the computed columns first, since an aggregate may have the name of a source
        # column.
        if wanted.view in ("number", "text") and wanted.name in self._computed:
            return self._computed[wanted.name][1]
        if wanted not in self._inputs:
            ways: dict[str, Callable[[], Node]] = {
                "number": lambda: self._number(self._stages, wanted.name),
                "text": lambda: self._text(wanted.name),
                "written": lambda: self._text(wanted.name, marked=False),
                "identity": lambda: self._identity(wanted.name, wanted.rule),
                "latest": lambda: self._stages.define("until", self._last_days[wanted.name].copy()),
                "mean": lambda: self._learned(wanted),
                "spread": lambda: self._learned(wanted),
                "band": lambda: self._learned(wanted),
                "aggregate": lambda: cell(f"km_aggregate_{wanted.index}"),
            }
            self._inputs[wanted] = ways[wanted.view]()
        return self._inputs[wanted]

    def _number(self, stages: Stages, name: str) -> Node:
        return value_of(stages, self._columns[name], self._readings[name])

    def _text(
        self, name: str, *, ids: bool = False, marked: bool = True, compared: bool = True
    ) -> Node:
        """Return SQL for the cell's level as the app names it, or NULL for a gap.

        Text that is `compared` stops the query if the app would normalise it first.
        """
        stages, column = self._stages, self._columns[name]
        source = cell(column.source_name)
        no_words = column.numeric_codes or (ids and column.kind == "text")
        gap_words = [*(MISSING_WORDS if no_words else [""]), *column.missing_values * marked]
        answers = [(gap_words, exp.null())]
        answers += [([spelling], stages.text(level)) for spelling, level in column.spellings]
        text = (
            composed_text(stages, source, column.name) if compared else trimmed_text(stages, source)
        )
        if column.numeric_codes:  # a database may write the code 7 as 7.0
            text = filled_in(WHOLE_AS_WHOLE, stages.define("text", text))
        spelled = Spelled(stages, source, [word for words, _ in answers for word in words])
        return stages.define("level", spelled.which(answers, text))

    def _loose_key(self, name: str) -> Node:
        if name in self._computed:
            field, node = self._computed[name]
            return add_category_key(self._stages, node) if field.kind == "text" else node
        if self._columns[name].kind == "date":
            return self._input(Placeholder("number", name))
        return add_category_key(self._stages, self._text(name, ids=True))

    def _learned(self, wanted: Placeholder) -> Node:
        """Return SQL for a row's `ntile` band, or its group's mean or deviation in a `zscore`."""
        scales = self._saved.shaping.scales[wanted.index]
        call, define = self._plan.context.scalings[wanted.index], self._stages.define
        if isinstance(scales, CutPoints):
            return define("band", band_of(define("ranked", self._written(call.value)), scales))
        figure = group_figure(call, scales, wanted.view == "mean", self._is_whole_id)
        return define(wanted.view, self._written(figure)) if call.keys else figure

    def _last_day(self, period: Period, table: Node) -> Node:
        stages = Stages(self._dialect, table)
        days = self._add("days", stages.rows_with({DAY: self._number(stages, period.column)}))
        return last_day(self._add("ranks", ranked_days(days)), period)


def _looked_up(number: int) -> str:
    """Return what a joined table's column is called until the join gives it its name."""
    return f"km_theirs_{number + 1}"
