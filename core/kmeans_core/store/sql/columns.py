"""A preparation's steps in SQL. Each class mirrors its step in `prepare.preparation`."""

import re
import sys
from collections.abc import Sequence

import numpy as np
from sqlglot import exp, parse_one

from kmeans_core.base.arrays import Floats
from kmeans_core.base.notices import UserError
from kmeans_core.prepare.steps import CategoryStep, NumberStep
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.store.privacy import WITHHELD, DiscreetStep
from kmeans_core.store.saved_model import ModelColumn
from kmeans_core.store.spellings import other_spellings
from kmeans_core.store.sql.nodes import Node, case, cell, double, minus, text, times
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.values.arrow_buffers import from_texts
from kmeans_core.tables.values.parse import ANSWERS, MISSING_WORDS, Style, read_values

Notes = list[tuple[Node, str]]

_NUMERIC = exp.DataType(this=exp.DataType.Type.USERDEFINED, kind="NUMERIC")
_WITHOUT_TRY_CAST = ("sqlite", "postgres", "snowflake")  # the last has it for text alone
_SECONDS_A_DAY = 86_400
_SECONDS_SINCE_1970 = {
    "duckdb": "EPOCH(TRY_CAST(x AS TIMESTAMP))",
    "sqlite": "CAST(STRFTIME('%s', x) AS REAL)",
    "postgres": "EXTRACT(EPOCH FROM CAST(x AS TIMESTAMP))",
    "spark": "TIMESTAMPDIFF(SECOND, TIMESTAMP_NTZ '1970-01-01', TRY_CAST(x AS TIMESTAMP_NTZ))",
    "bigquery": "UNIX_SECONDS(SAFE_CAST(x AS TIMESTAMP))",
    "snowflake": "DATE_PART(EPOCH_SECOND, CAST(x AS TIMESTAMP_NTZ))",
    "tsql": "DATEDIFF_BIG(SECOND, '1970-01-01', TRY_CAST(x AS DATETIME2))",
}
_FORMS = {
    "none": "x",
    "log": "LN(x)",
    "log1p": "LN(1 + x)",
    "signed_log": "SIGN(x) * LN(1 + ABS(x))",
    "sqrt": "SQRT(x)",
    "signed_sqrt": "SIGN(x) * SQRT(ABS(x))",
}


class NumberInSql:
    def __init__(
        self, column: ModelColumn, step: NumberStep, reading: ReadOptions, dialect: str
    ) -> None:
        self._step = step
        source = (
            _without_signs(step.name, dialect) if column.written_as == "loose" else cell(step.name)
        )
        value = _as_number(source, column, dialect)
        tests = [exp.Abs(this=value.copy()) <= double(sys.float_info.max)]  # not NaN, not infinite
        is_cast = not step.is_date and column.written_as != "yes_no"
        if dialect == "sqlite" and is_cast:  # it would cast "" and "NA" to 0
            tests.append(exp.Cast(this=source.copy(), to=_NUMERIC.copy()).eq(source))
        if marks := _marked_values(column, reading):
            tests.append(exp.not_(value.isin(*map(double, marks))))
        for ends in column.missing_ranges:
            low, high = np.nan_to_num(ends)
            tests.append(exp.not_(value.between(double(low), double(high))))
        known = exp.and_(*tests)
        self._gap = exp.or_(value.is_(exp.null()), exp.not_(known))

        filled = value if step.fill is None else case([(known, value)], double(step.fill))
        centred = minus(_filled_in(_FORMS[step.form], filled), step.center)
        self._prepared = times(centred, double(step.factor))
        self._filled = filled

    def obstacles(self) -> Notes:
        step = self._step
        found = [(self._gap, f"no {step.name}")] if step.fill is None else []
        if step.form in ("log", "log1p", "sqrt"):
            low = self._filled <= 0 if step.form == "log" else self._filled < 0
            found.append((low, f"{step.name} is too low for {FORMS[step.form].label}"))
        return found

    def remarks(self) -> Notes:
        filled = f"{self._step.name} filled with the median"
        return [] if self._step.fill is None else [(self._gap, filled)]

    def squared_gap(self, center: Floats) -> Node:
        return exp.Pow(this=minus(self._prepared, center[0]), expression=exp.Literal.number(2))

    def weighted(self, slopes: Floats) -> Node:
        return times(self._prepared, double(slopes[0]))


class CategoryInSql:
    def __init__(self, column: ModelColumn, step: CategoryStep, dialect: str) -> None:
        self._column, self._step, self._dialect = column, step, dialect
        source = cell(step.name)
        self._others = other_spellings(step, column.spellings)
        self._key = _lower_text(source, dialect)
        blanks = MISSING_WORDS if column.numeric_codes else ("",)
        self._gap = exp.or_(source.is_(exp.null()), self._among([*blanks, *column.missing_values]))
        groups = [*([level] for level in step.levels), step.pooled]
        self._named = {slot: g for slot, g in enumerate(groups) if g and g != [WITHHELD]}
        # A row of prepared values for each slot, and last for a level that the step does not name.
        in_slot = (np.eye(step.width) - step.shares) * step.factor
        other = in_slot[step.rare_slot] if isinstance(step, DiscreetStep) else np.zeros(step.width)
        self._points = np.vstack([in_slot, other])

    def obstacles(self) -> Notes:
        return [(self._gap, f"no {self._step.name}")] if self._step.fill is None else []

    def remarks(self) -> Notes:
        step = self._step
        how = "rare or not seen" if isinstance(step, DiscreetStep) else "not seen"
        seen = self._among([level for group in self._named.values() for level in group])
        found: Notes = [
            (exp.not_(exp.or_(self._gap, seen)), f"This {step.name} was {how} in the fit")
        ]
        if step.fill:
            found.append((self._gap, f"{step.name} filled with its commonest value"))
        return found

    def squared_gap(self, center: Floats) -> Node:
        return self._looked_up(((self._points - center) ** 2).sum(axis=1))

    def weighted(self, slopes: Floats) -> Node:
        return self._looked_up(self._points @ slopes)

    def _looked_up(self, values: Floats) -> Node:
        fill = self._step.fill
        branches = [(self._gap, slot) for slot, group in self._named.items() if fill in group]
        branches += [(self._among(group), slot) for slot, group in self._named.items()]
        return case([(test, double(values[slot])) for test, slot in branches], double(values[-1]))

    def _among(self, levels: Sequence[str]) -> Node:
        spellings = []
        for level in (*levels, *(other for other, level in self._others if level in levels)):
            level = level.strip(" ")
            # The level as it is comes too: SQLite's LOWER knows only the letters A to Z.
            spellings += [level.lower(), level.lower() if level.isascii() else level]
            if self._column.numeric_codes and re.fullmatch(r"-?\d+", level):
                spellings += [f"{level}.0", f"{level}.00"]
        literals = [(s, text(s, self._dialect)) for s in dict.fromkeys(spellings)]
        return self._key.isin(*(n if s == s.lower() else exp.Lower(this=n) for s, n in literals))


def _as_number(source: Node, column: ModelColumn, dialect: str) -> Node:
    if column.written_as == "numbers":
        raise UserError(
            f"The dates of {column.name} are written as numbers, which the query cannot read. "
            "Store them as dates and fit again, or apply the model to a file."
        )
    if column.written_as == "yes_no":
        key = _lower_text(source, dialect)
        return case(
            [
                (key.isin(*(text(word, dialect) for word in words)), double(number))
                for number, words in ANSWERS.items()
            ]
        )
    if column.kind == "date":
        seconds = _filled_in(_SECONDS_SINCE_1970[dialect], source, dialect)
        day = double(_SECONDS_A_DAY)
        return exp.paren(exp.Div(this=exp.cast(seconds, "double"), expression=day, typed=True))
    cast = "CAST" if dialect in _WITHOUT_TRY_CAST else "TRY_CAST"
    return _filled_in(f"{cast}(x AS DOUBLE)", source)


def _without_signs(name: str, dialect: str) -> Node:
    """The 5 of "<5" and the 3 of "3+"."""
    source = _lower_text(cell(name), dialect)
    for sign in "<>=+":
        source = _filled_in(f"REPLACE(x, '{sign}', '')", source)
    return _filled_in("NULLIF(x, '')", source)


def _lower_text(source: Node, dialect: str) -> Node:
    unicode_text = "NVARCHAR(MAX)" if dialect == "tsql" else "TEXT"
    return _filled_in(f"LOWER(TRIM(CAST(x AS {unicode_text})))", source)


def _filled_in(template: str, x: Node, dialect: str | None = None) -> Node:
    tree = parse_one(template, dialect=dialect)
    return tree.transform(lambda node: x.copy() if isinstance(node, exp.Column) else node)


def _marked_values(column: ModelColumn, reading: ReadOptions) -> list[float]:
    """The marks of "missing" that are numbers or dates. The others fail the cast anyway."""
    marks = from_texts(column.missing_values)
    own, plain = (
        read_values(marks, Style(column.kind, decimal, bool(reading.day_first)))
        for decimal in (reading.decimal or ".", ".")
    )
    values = np.where(np.isnan(own), plain, own)
    return values[~np.isnan(values)].tolist()
