"""Builds a query in stages, so that each value is written once and computed once a row.

A value that others use becomes a helper column, which the final result must not show. Depending on
the database, helper columns are hidden by `SELECT * EXCEPT`, lateral joins or subqueries.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from kmeans_core.base.sql_dialects import Dialect
from kmeans_core.base.sql_nodes import (
    SOURCE,
    Node,
    case,
    cell,
    filled_in,
    quoted,
    source_table,
    text,
)

_PREFIX = "km"  # names that the query invents start with this, to avoid the table's own
_MOST_INLINED_NODES = 40  # about one line of SQL, such as a product of two columns
_JOINED, JOIN_KEY = f"{_PREFIX}_joined", f"{_PREFIX}_join_key"


def joined_cell(name: str) -> Node:
    """Return a reference to a column of the table that `Stages.left_join` joins."""
    return exp.column(quoted(name), quoted(_JOINED))


@dataclass(frozen=True)
class _Helper:
    value: Node
    # The query stage that computes this column, from 0: one more than the latest stage that it
    # reads.
    stage: int
    reads: frozenset[str]  # the names of the helper columns that it uses


class Stages:
    """Collects the helper columns of a query on `table`, and arranges them into stages."""

    def __init__(self, dialect: Dialect, table: Node, *, inlines: bool = False) -> None:
        """Start a query on a table. With `inlines`, short expressions get no helper column."""
        self._inlines = inlines
        self.dialect = dialect
        self._table = table
        self._helpers: dict[str, _Helper] = {}
        self._checks: list[Node] = []

    def text(self, value: str) -> Node:
        return text(value, self.dialect)

    def among(self, value: Node, texts: Sequence[str]) -> Node:
        return value.isin(*map(self.text, dict.fromkeys(texts)))

    def native(self, template: str, x: Node, **others: Node) -> Node:
        """Return a template in the dialect's own syntax, parsed and filled with these nodes."""
        return filled_in(template, x, self.dialect.syntax, **others)

    def table(self) -> Node:
        return source_table(self._table)

    def define(self, what: str, value: Node) -> Node:
        """Add a helper column and return a reference to it. `what` becomes part of its name."""
        name, reads = f"{_PREFIX}_{what}_{len(self._helpers) + 1}", self._read_by(value)
        if self._inlines and not reads and sum(1 for _ in value.walk()) <= _MOST_INLINED_NODES:
            return value if isinstance(value, exp.Column | exp.Func) else exp.paren(value)
        stage = max((self._helpers[other].stage + 1 for other in reads), default=0)
        self._helpers[name] = _Helper(value, stage, reads)
        return exp.column(name)

    def require(self, check: Node) -> None:
        """Add a check on the whole table. It must be SQL that is either true or raises an error."""
        self._checks.append(check)

    def select(
        self, stem: str, label: Node, names: Sequence[str], note: Node, more: Mapping[str, Node]
    ) -> Node:
        """Return the query for the table's columns plus the cluster's number, name and note.

        The columns of `more` come before the note.
        """
        added = [stem, f"{stem}_name", *more, f"{stem}_note"]
        rows = self._rows(added)

        def name_of(number: Node) -> Node:
            ifs = [
                exp.If(this=exp.Literal.number(place), true=self.text(name))
                for place, name in enumerate(names, 1)
            ]
            return exp.Case(this=number.copy(), ifs=ifs)

        def named(*values: Node) -> list[Node]:
            return [exp.alias_(v, quoted(name)) for v, name in zip(values, added, strict=True)]

        if self.dialect.layout == "subquery":
            others = map(self._subquery, (*more.values(), note))
            first, *last = named(self._subquery(label), name_of(cell(stem)), *others)
            labelled = _unmerged(rows.select(first, copy=False))
            return exp.select("*", *last).from_(labelled.subquery(quoted(SOURCE), copy=False))
        columns = named(label, name_of(label), *more.values(), note)
        stages = self._stages_for(*columns)
        if self.dialect.layout in ("lateral", "apply"):
            return self._joined(rows, stages).select(*columns, copy=False)
        selects = [rows.select(*self._written(stages[0]), copy=False)]
        selects += [exp.select("*", *self._written(stage), copy=False) for stage in stages[1:]]
        hidden = exp.Star(except_=[exp.column(name) for stage in stages for name in stage])
        return _chained([*selects, exp.select(hidden, *columns, copy=False)], quoted(SOURCE))

    def rows_with(
        self, columns: Mapping[str, Node], test: Node = None, *, with_own: bool = False
    ) -> Node:
        """Return a query for `columns` in the rows that pass `test`.

        With `with_own`, the table's own columns come first.
        """
        own = [exp.Column(this=exp.Star(), table=quoted(SOURCE))]
        rows = self._rows([*columns]) if with_own and columns else self._checked(*own * with_own)
        if test is not None and self._inlines and not self._read_by(test):
            rows, test = rows.where(test), None
        elif test is not None:
            test = self.define("keep", case([(test, exp.Literal.number(1))]))
        if self.dialect.layout == "subquery":
            named = (self._subquery(value).as_(quoted(name)) for name, value in columns.items())
            rows.select(*named, copy=False)
            return _unmerged(rows if test is None else rows.where(self._subquery(test).eq(1)))
        shown = [value.as_(quoted(name)) for name, value in columns.items()]
        stages = self._stages_for(*shown, *filter(None, [test]))
        if self.dialect.layout in ("lateral", "apply"):
            last = self._joined(rows, stages).select(*shown, copy=False)
        elif not stages:
            last = rows.select(*shown, copy=False)
        else:
            rows.select(*own * (not with_own), *self._written(stages[0]), copy=False)
            later = (exp.select("*", *self._written(stage), copy=False) for stage in stages[1:])
            hidden = exp.Star(except_=[exp.column(name) for stage in stages for name in stage])
            last = exp.select(*[hidden] * with_own, *shown, copy=False)
            last = _chained([rows, *later, last], quoted(SOURCE))
        return last if test is None else last.where(test.eq(1), copy=False)

    def left_join(self, key: Node, other: Node, columns: Mapping[str, Node]) -> Node:
        """Return a query for the table's columns, and `columns` of the row of `other` with `key`.

        `other` must have each `JOIN_KEY` once. Refer to its columns with `joined_cell`.
        """
        rows, stages = self._rows([*columns]), self._stages_for(key)
        if self.dialect.layout == "subquery":
            key = self._subquery(key)
        elif self.dialect.layout in ("lateral", "apply"):
            rows = self._joined(rows, stages)
        elif stages:
            rows.select(*self._written(stages[0]), copy=False)
            later = (exp.select("*", *self._written(stage), copy=False) for stage in stages[1:])
            hidden = exp.Star(except_=[exp.column(name) for stage in stages for name in stage])
            own = exp.select(exp.Column(this=hidden, table=quoted(SOURCE)))
            rows = _chained([rows, *later, own], quoted(SOURCE))
        table = exp.Table(this=other.copy(), alias=exp.TableAlias(this=quoted(_JOINED)))
        rows.append("joins", exp.Join(this=table, side="LEFT", on=joined_cell(JOIN_KEY).eq(key)))
        return rows.select(*(v.as_(quoted(name)) for name, v in columns.items()), copy=False)

    def continue_on(self, table: Node) -> None:
        """Switch the query to a table with the same columns and more, keeping helper columns."""
        self._table = table

    def _checked(self, *columns: Node) -> Node:
        return exp.select(*columns).from_(self.table()).where(*self._checks)

    def _rows(self, added: Sequence[str]) -> Node:
        """Return a query for the table's rows that fails if it has a column named in `added`.

        The query makes such a name ambiguous on purpose. Otherwise some databases would silently
        rename the new column, and `cluster` would still hold the old numbers.
        """
        taken = exp.select(*(exp.Literal.number(1).as_(quoted(name)) for name in added))
        free = (exp.column(quoted(name)).eq(1) for name in added)
        return (
            exp.select(exp.Column(this=exp.Star(), table=quoted(SOURCE)))
            .from_(self.table())
            .join(taken.subquery(f"{_PREFIX}_added"), join_type="cross")
            .where(*free, *self._checks)
        )

    def _joined(self, rows: Node, stages: Sequence[Sequence[str]]) -> Node:
        applies = self.dialect.layout == "apply"
        for number, stage in enumerate(stages, 1):
            select = exp.select(*self._written(stage), copy=False)
            if self.dialect.fence == "offset":
                select.offset(0, copy=False)
            elif self.dialect.fence == "limit":
                select.limit(1, copy=False)
            lateral = exp.Lateral(
                this=select.subquery(copy=False),
                alias=exp.TableAlias(this=_stage_name(number)),
                cross_apply=True if applies else None,
            )
            rows.append("joins", exp.Join(this=lateral, kind=None if applies else "CROSS"))
        return rows

    def _subquery(self, value: Node) -> Node:
        """Return a subquery that computes `value` for one row, with the helper columns it needs."""
        selects, wanted = [exp.select(value)], self._read_by(value)
        for stage in reversed(self._stages_for(value)):
            passed_on = wanted.difference(stage)
            columns = [*map(exp.column, sorted(passed_on)), *self._written(stage)]
            selects.insert(0, _unmerged(exp.select(*columns, copy=False)))
            wanted = passed_on.union(*(self._helpers[name].reads for name in stage))
        return _chained(selects).subquery(copy=False)

    def _read_by(self, value: Node) -> frozenset[str]:
        names = (column.name for column in value.find_all(exp.Column) if not column.table)
        return frozenset(name for name in names if name in self._helpers)

    def _stages_for(self, *values: Node) -> list[list[str]]:
        """Return the names of the helper columns that `values` need, grouped by stage."""
        needed = set[str]().union(*map(self._read_by, values))
        for name in reversed(self._helpers):
            if name in needed:
                needed |= self._helpers[name].reads
        stages: dict[int, list[str]] = {}
        for name, helper in self._helpers.items():
            if name in needed:
                stages.setdefault(helper.stage, []).append(name)
        return [stages[number] for number in sorted(stages)]

    def _written(self, stage: Sequence[str]) -> list[Node]:
        return [self._helpers[name].value.as_(name) for name in stage]


def _stage_name(number: int) -> Node:
    return exp.to_identifier(f"{_PREFIX}_stage_{number}")


def _chained(selects: Sequence[Node], alias: Node = None) -> Node:
    """Chain the queries with WITH, each reading the one before, and return the last."""
    for number, select in enumerate(selects[1:], 1):
        before = exp.Table(this=_stage_name(number), alias=alias and exp.TableAlias(this=alias))
        select.from_(before, copy=False)
    for number, select in enumerate(selects[:-1], 1):
        selects[-1].with_(exp.TableAlias(this=_stage_name(number)), select, copy=False)
    return selects[-1]


def _unmerged(select: Node) -> Node:
    """Add OFFSET 0 to a subquery, so that SQLite computes it once and does not inline it."""
    return select.limit(-1, copy=False).offset(0, copy=False)
