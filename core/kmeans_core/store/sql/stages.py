"""Lays a query out in stages, so that each value is written once and worked out once a row.

A value that others build on becomes a helper column. The result must not show those, and databases
hide them in three ways: `SELECT * EXCEPT`, lateral joins, or a subquery for each added column.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from kmeans_core.base.sql_dialects import Dialect
from kmeans_core.base.sql_nodes import Node, case, filled_in, quoted, text

SOURCE = "source"
_PREFIX = "km"  # of the query's own names, which must differ from the database's


def cell(name: str) -> Node:
    # Without its table, SQLite would read the name of a column that is not there as a string.
    return exp.column(quoted(name), quoted(SOURCE))


@dataclass(frozen=True)
class _Helper:
    value: Node
    stage: int  # from 0: one more than the last stage that it reads
    reads: frozenset[str]  # the names of other helpers


class Stages:
    """A query being written, which reads `table`."""

    def __init__(self, dialect: Dialect, table: Node) -> None:
        self.dialect = dialect
        self._table = table
        self._helpers: dict[str, _Helper] = {}
        self._checks: list[Node] = []

    def text(self, value: str) -> Node:
        return text(value, self.dialect)

    def among(self, value: Node, texts: Sequence[str]) -> Node:
        return value.isin(*map(self.text, dict.fromkeys(texts)))

    def native(self, template: str, x: Node, **others: Node) -> Node:
        """One of the dialect's own templates, filled in."""
        return filled_in(template, x, self.dialect.syntax, **others)

    def table(self) -> Node:
        return exp.Table(this=self._table.copy(), alias=exp.TableAlias(this=quoted(SOURCE)))

    def define(self, what: str, value: Node) -> Node:
        """A new helper column. `what` is a plain word for its name."""
        name, reads = f"{_PREFIX}_{what}_{len(self._helpers) + 1}", self._read_by(value)
        stage = max((self._helpers[other].stage + 1 for other in reads), default=0)
        self._helpers[name] = _Helper(value, stage, reads)
        return exp.column(name)

    def require(self, check: Node) -> None:
        """`check` concerns the whole table, and is either true or stops the query."""
        self._checks.append(check)

    def select(self, stem: str, label: Node, names: Sequence[str], note: Node) -> Node:
        """The table's columns, then the helper `label`, its name, and the note."""
        added = [stem, f"{stem}_name", f"{stem}_note"]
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
            first, *last = named(self._subquery(label), name_of(cell(stem)), self._subquery(note))
            labelled = _unmerged(rows.select(first, copy=False))
            return exp.select("*", *last).from_(labelled.subquery(quoted(SOURCE), copy=False))
        columns = named(label, name_of(label), note)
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
        """These columns for the rows that pass `test`, after the table's own if asked."""
        own = [exp.Column(this=exp.Star(), table=quoted(SOURCE))]
        rows = self._rows([*columns]) if with_own and columns else self._checked(*own * with_own)
        if test is not None:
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

    def _checked(self, *columns: Node) -> Node:
        return exp.select(*columns).from_(self.table()).where(*self._checks)

    def _rows(self, added: Sequence[str]) -> Node:
        """The table's rows. The query stops if the table has a column named as an added one.

        Such a name is ambiguous here. Otherwise some databases would rename the new column without
        a word, and `cluster` would be the old number.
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
        """`value` for one row. A stage passes on only the helpers that a later one reads."""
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
        """The names of the helpers that `values` need, stage by stage."""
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
    """The last of `selects`, with each reading the one before it."""
    for number, select in enumerate(selects[1:], 1):
        before = exp.Table(this=_stage_name(number), alias=alias and exp.TableAlias(this=alias))
        select.from_(before, copy=False)
    for number, select in enumerate(selects[:-1], 1):
        selects[-1].with_(exp.TableAlias(this=_stage_name(number)), select, copy=False)
    return selects[-1]


def _unmerged(select: Node) -> Node:
    """SQLite pastes a subquery's values into each place that uses them, unless it has an offset."""
    return select.limit(-1, copy=False).offset(0, copy=False)
