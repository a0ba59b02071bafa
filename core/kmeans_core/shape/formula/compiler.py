"""Compiles a formula to a sqlglot tree.

Only the listed functions create nodes, so a formula from a project file cannot inject SQL.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import reduce
from inspect import signature

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node, double
from kmeans_core.base.wording import join_names, shortened
from kmeans_core.shape.formula.aggregates import AGGREGATES, distinct_where
from kmeans_core.shape.formula.ambiguities import (
    Ambiguity,
    AmbiguousFormula,
    check_negated_powers,
    check_percentages,
)
from kmeans_core.shape.formula.catalog import ADVICE, CATALOG, OTHER_NAMES
from kmeans_core.shape.formula.conditions import TESTS
from kmeans_core.shape.formula.confining import Rows, confined
from kmeans_core.shape.formula.context import Context, ScalingCall
from kmeans_core.shape.formula.elapsed import days_between, last_day, whole_on_anniversaries
from kmeans_core.shape.formula.fields import Field, Placeholder
from kmeans_core.shape.formula.functions import DAYS, FUNCTIONS, blank_term, calendar, whole_number
from kmeans_core.shape.formula.ranked import partition_key
from kmeans_core.shape.formula.syntax import TOO_DEEP, Part, parse
from kmeans_core.shape.formula.terms import (
    Misuse,
    Term,
    as_date,
    as_number,
    as_test,
    column_term,
    day_in,
    fill_sql,
    number_in,
    slot,
    trimmed,
)
from kmeans_core.shape.formula.tokens import FormulaError, written_name, written_text
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.ids import IdRule

# The most nodes in a formula's tree: functions that repeat an argument let a short formula grow
# hugely.
_MOST_NODES = 20_000
_DEEPEST_TREE = 120  # the greatest depth of a formula's tree, as sqlglot writes it by recursion
_DAYS_A_YEAR = 365.25
_MOST_BANDS = 100
RULE_FUNCTIONS: dict[str, IdRule] = {"exact": "exact", "loose": "loose"}
_BUILD_TEXT = ("&", "left", "right", "if")  # the functions that get their text untrimmed


class RowCompiler:
    """Compiles formulas that give one value for each row."""

    def __init__(self, fields: Mapping[str, Field], context: Context) -> None:
        self.fields, self.context = fields, context

    def compile(self, formula: str, convert: Callable[[Term], Term]) -> Term:
        """Compile a formula and `convert` it to the kind needed, or raise `FormulaError`."""
        whole = parse(formula)
        try:
            check_negated_powers(whole, formula)
            return convert(self.term(whole))
        except Ambiguity as doubt:
            part = doubt.part or whole
            error = AmbiguousFormula(doubt.problem, formula, part.start, part.end)
            error.spelled_out = doubt.spelled_out
            raise error from None
        except Misuse as misuse:
            part = misuse.part or whole
            raise FormulaError(misuse.problem, formula, part.start, part.end) from None

    def term(self, part: Part, *, keep_spaces: bool = False) -> Term:
        """Compile one node of the syntax tree. Text is trimmed unless `keep_spaces`."""
        legacy = self.context.legacy
        try:
            if part.kind == "name":
                return replace(self.column(part), part=part, legacy=legacy)
            if part.kind == "call" and part.value in RULE_FUNCTIONS:
                term = _called(part.value, lambda value: self.term(value), part.arguments)
                return replace(term, ids=RULE_FUNCTIONS[part.value])
            term = self.call(part) if part.kind == "call" else _literal(part)
            _check_size(term.node)
            term = term if keep_spaces and not legacy else trimmed(term)
            return replace(term, part=part, field=None, legacy=legacy, ids=self._rule_in(part))
        except Misuse as misuse:
            misuse.part = misuse.part or part
            raise

    def column(self, part: Part) -> Term:
        name = _known_name(part, list(self.fields))
        term = column_term(self.fields[name], self.context.legacy)
        return replace(term, ids=self.context.id_rules.get(name, "loose"))

    def _rule_in(self, part: Part) -> IdRule:
        """Return "exact" if an expression reads ids that must match exactly, else "loose"."""
        exact = [name for name, rule in self.context.id_rules.items() if rule == "exact"]
        typed = (inner.value for inner in part.walk() if inner.kind == "name")
        return "exact" if exact and any(names_alike(each, exact) for each in typed) else "loose"

    def call(self, part: Part) -> Term:
        name = OTHER_NAMES.get(part.value, part.value)
        if name in AGGREGATES and (len(part.arguments) < 2 or name not in FUNCTIONS):
            return self.aggregate(name, part)
        own: dict[str, Callable[..., Term]] = {
            "days_since": self._days_since,
            "years_since": self._years_since,
            "latest": self._latest,
            "zscore": self.zscore,
            "ntile": self._ntile,
            "legacy": self._legacy,
            "among": self.among,
            "overall": self.overall,
        }
        if name in own:
            return _called(name, own[name], part.arguments)
        if (function := TESTS.get(name) or FUNCTIONS.get(name)) is None:
            close = get_close_matches(name, CATALOG)
            hint = f"Did you mean {join_names(close, last='or')}?" if close else ""
            raise Misuse(
                f"There is no function {shortened(name)}. {ADVICE.get(name, hint)}".strip()
            )
        terms = self._terms(part.arguments, keep_spaces=name in _BUILD_TEXT)
        check_percentages(name, terms)
        return _called(name, function, terms)

    def _legacy(self, value: Part) -> Term:
        """Compile an expression with the rounding and text rules of old saved files (format 2)."""
        outer, self.context.legacy = self.context.legacy, True
        try:
            return self.term(value)
        finally:
            self.context.legacy = outer

    def _terms(self, parts: Sequence[Part], *, keep_spaces: bool) -> list[Term]:
        terms, size = [], 0
        for part in parts:
            terms.append(self.term(part, keep_spaces=keep_spaces))
            size = _check_size(terms[-1].node, size)
        return terms

    def aggregate(self, name: str, part: Part) -> Term:
        other = f" Within a row, list several columns: {name}(A, B, C)." * (name in FUNCTIONS)
        raise Misuse(f"This {name} would go over many rows, which only a summary does.{other}")

    def among(self, summary: Part, condition: Part) -> Term:
        raise Misuse("among goes over many rows, which only a summary does.")

    def overall(self, summary: Part) -> Term:
        raise Misuse("overall goes over many rows, which only a summary does.")

    def moment(self, part: Part) -> Term:
        """Compile the start date of a `days_since` or `years_since`."""
        return self.term(part)

    def zscore(self, value: Part, *groups: Part) -> Term:
        node = as_number(self.term(value)).node
        terms = [self.term(group) for group in groups]
        keys = tuple(Placeholder("identity", t.field.name, rule=t.ids) for t in terms if t.field)
        if len(keys) < len(terms):
            raise Misuse("Name the columns that make the groups, as in: zscore(Height, Sex).")
        index = len(self.context.scalings)
        self.context.scalings.append(
            ScalingCall(node, tuple(t.field for t in terms if t.field), keys)
        )
        mean, spread = (slot(Placeholder(view, index=index)) for view in ("mean", "spread"))
        return Term(fill_sql("(x - y) / z", node, y=mean, z=spread), "number", inexact=True)

    def _ntile(self, value: Part, count: Part) -> Term:
        """Compile `ntile`, a row's quantile band. Its SQL names the value, to mark it as read."""
        term, n_bands = self.term(value), whole_number(self.term(count), 2, _MOST_BANDS)
        node = (term if term.kind == "date" else as_number(term)).node
        band = slot(Placeholder("band", index=len(self.context.scalings)))
        self.context.scalings.append(ScalingCall(node, (), (), n_bands, term.field))
        return Term(fill_sql("CASE WHEN x IS NOT NULL THEN y END", node, y=band), "number")

    def _latest(self, column: Part) -> Term:
        dates = self.context.source_dates
        found = names_alike(column.value, dates) if column.kind == "name" else []
        if len(found) != 1:
            known = f"Choose from {join_names(dates, 8, 'or')}." if dates else "It has none."
            raise Misuse(f"latest needs one of the file's own date columns. {known}", column)
        return last_day(found[0])

    def _until(self, until: Part | None, column: str) -> Term:
        """Compile the end date of a "since" call, which by default is the last day in `column`."""
        if until is not None:
            return self.term(until)
        if not column:
            raise Misuse("After a comma, give the date to count to, such as '2024-12-31'.")
        return last_day(column)

    def _days_since(self, date: Part, until: Part | None = None) -> Term:
        start = as_date(self.moment(date))
        return Term(days_between(start, self._until(until, start.origin)), "number", DAYS)

    def _years_since(self, date: Part, until: Part | None = None) -> Term:
        """Compile `years_since`. An end date that the user left out has been added by now."""
        start, end = self.moment(date), self._until(until, "")
        if start.kind == "number":
            year = end if end.kind == "number" else calendar("YEAR", end)
            node = fill_sql("y - x", start.node, y=year.node)
        else:
            node = fill_sql("x / y", days_between(as_date(start), end), y=double(_DAYS_A_YEAR))
            node = node if start.legacy else whole_on_anniversaries(node, start, end)
        return Term(node, "number", ("", " years"))


class SummaryCompiler(RowCompiler):
    """Compiles formulas that give one value for each group, from aggregates of its rows."""

    def __init__(self, rows: RowCompiler, per: Field) -> None:
        super().__init__({per.name: per}, rows.context)
        self._rows, self._per = rows, per
        self.aggregates: list[Term] = []
        self._indexes: dict[Node, int] = {}  # the index of each tree in `aggregates`
        # The aggregates that cover only some rows, in the form of `Grouping.confinements`.
        self.confinements: list[tuple[int, Node, Node]] = []
        self.earlier: dict[str, Term] = {}  # the summaries so far, which later ones may name
        self._among: tuple[Rows, ...] = ()  # the row conditions of the enclosing `among` calls

    def column(self, part: Part) -> Term:
        if found := names_alike(part.value, list(self.earlier)):
            return self.earlier[found[0]]
        name = _known_name(part, [*self._rows.fields, *self.earlier])
        if name == self._per.name:
            return self.aggregate("only", replace(part, arguments=(part,)))
        kind = self._rows.fields[name].kind
        ways = {"number": ("sum", "mean"), "date": ("min", "max")}.get(kind, ("only", "distinct"))
        calls = " or ".join(f"{way}({written_name(name)})" for way in ways)
        raise Misuse(f"{name} has many values for each {self._per.name}. Write {calls}.")

    def aggregate(self, name: str, part: Part) -> Term:
        function, arguments = AGGREGATES[name], part.arguments
        if name == "distinct" and len(arguments) == 1 and arguments[0].is_conditional:
            inner = arguments[0].arguments
            # Ids that are compared loosely keep the plain `distinct`, since projects saved in
            # format 2 compared such a value as text.
            if self._rows.term(inner[1]).ids != "loose":
                function, arguments = distinct_where, inner
        term = _called(name, function, [self._rows.term(p) for p in arguments])
        of_all_rows = term.node
        term = replace(term, node=reduce(confined, self._among, term.node))
        index = self._indexes.setdefault(term.node, len(self.aggregates))
        if index == len(self.aggregates):
            self.aggregates.append(term)
            if len(self._among) == 1:
                self.confinements.append((index, of_all_rows, self._among[0].test))
        return replace(term, node=slot(Placeholder("aggregate", index=index)))

    def among(self, summary: Part, condition: Part) -> Term:
        """Compile a summary of those rows of each group that meet a condition."""
        test = as_test(self._rows.term(condition)).node
        key = fill_sql("CASE WHEN x THEN 1 ELSE 0 END", test)
        if (condition.kind, condition.value) == ("call", "="):
            # Partition by the column itself if possible, so that all of a pivot's columns share
            # their SQL windows.
            column, value = map(self._rows.term, condition.arguments)
            is_plain = column.kind == value.kind == "number" and not column.inexact
            is_plain = is_plain or (column.kind == "text" and not column.yes_no and _is_word(value))
            if is_plain and value.literal and not (column.field and column.field.marks):
                key = partition_key(column)
        return self._within((*self._among, Rows(test, key)), summary)

    def overall(self, summary: Part) -> Term:
        """Compile an aggregate over all of a group's rows, ignoring any enclosing condition."""
        return self._within((), summary)

    def _within(self, rows: tuple[Rows, ...], summary: Part) -> Term:
        outer, self._among = self._among, rows
        try:
            return self.term(summary)
        finally:
            self._among = outer

    def moment(self, part: Part) -> Term:
        """Compile the start date of a "since" call. A bare column means the group's last date."""
        if part.kind == "name" and not names_alike(part.value, list(self.earlier)):
            return self.aggregate("max", replace(part, arguments=(part,)))
        return self.term(part)

    def zscore(self, value: Part, *groups: Part) -> Term:
        raise Misuse("Add zscore as a column of its own, after the summary.")

    def compile(self, formula: str, convert: Callable[[Term], Term]) -> Term:
        # Refuse ntile inside a summary: a large file is summarised in batches, and one batch cannot
        # give the cut points.
        for part in (p for p in parse(formula).walk() if (p.kind, p.value) == ("call", "ntile")):
            problem = "Add ntile as a column of its own, before or after the summary."
            raise FormulaError(problem, formula, part.start, part.end)
        return super().compile(formula, convert)


def _is_word(term: Term) -> bool:
    return term.kind == "text" and number_in(term.literal or "0") is None


def _literal(part: Part) -> Term:
    if part.kind == "text":
        return Term(exp.Literal.string(part.value), "text") if part.value else blank_term()
    if part.kind == "date":
        return Term(double(day_in(Term(None, "date", part=part))), "date")
    if (value := number_in(part.value)) is None:
        raise Misuse("This number is too large.")
    return Term(double(value), "number")


def _known_name(part: Part, names: list[str]) -> str:
    found = names_alike(part.value, names)
    if len(found) == 1:
        return found[0]
    name = shortened(part.value)
    close = [written_name(other) for other in found or get_close_matches(name, names)]
    hint = f"Did you mean {join_names(close, last='or')}? " if close else ""
    hint += f"If it is text, write {written_text(name)}."
    raise Misuse(f"There is no column {name}. {hint}", part)


def _called(name: str, function: Callable[..., Term], arguments: Sequence[object]) -> Term:
    """Compile a function call, after checking that it has the right number of arguments."""
    try:
        signature(function).bind(*arguments)
        fits = bool(arguments) or name not in ("and", "or")
    except TypeError:
        fits = False
    if not fits:
        usage = f"Write it as {CATALOG[name].usage}." if name in CATALOG else ""
        raise Misuse(f"{name} cannot take {len(arguments)} values. {usage}".strip())
    return function(*arguments)


def _check_size(tree: Node, before: int = 0) -> int:
    """Return a running count of expression nodes. Refuse a formula too large or too deep."""
    level, size = [tree], before
    for _ in range(_DEEPEST_TREE):
        if (size := size + len(level)) > _MOST_NODES:
            break
        if not (level := [child for node in level for child in node.iter_expressions()]):
            return size
    raise Misuse(TOO_DEEP)
