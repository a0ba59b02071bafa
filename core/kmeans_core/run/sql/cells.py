"""Writes SQL that reads a cell as a number or a date, as `tables.values.parse` does for files.

The query knows fewer ways to write a number than the app does. It fails on text that has a digit
and that it cannot read, because treating that as a gap might give another cluster than the app
gives.
"""

import sys

import numpy as np
from sqlglot import exp

from kmeans_core.base.sql_nodes import Node, case, double, filled_in
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.run.model_columns import ModelColumn
from kmeans_core.run.spellings import other_spellings
from kmeans_core.run.sql.nodes import divided_by, is_null
from kmeans_core.run.sql.spelled import Spelled, cast_to_text, is_text, lower_text
from kmeans_core.run.sql.stages import Stages, cell
from kmeans_core.run.sql.typed import typed_value
from kmeans_core.shape.formula.translation import DialectLacks
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.values.arrow_buffers import from_texts
from kmeans_core.tables.values.numerals import unit_key
from kmeans_core.tables.values.parse import Style, read_values
from kmeans_core.vocabulary.cells import ANSWERS, MISSING_WORDS, NO_ANSWER_PHRASES, NO_ANSWER_WORDS

# The query fails if over `_MOST_ROWS` of a column's values are below `_TOO_SMALL` times the fit's
# median. They are then probably in another unit: fractions for percentages, or hours for seconds.
_TOO_SMALL, _MOST_ROWS = 0.1, 0.75

# SQL templates that clean a cell's text, which x stands for.
_WITHOUT_A_BOUND = """CASE
    WHEN SUBSTRING(x, 1, 2) IN ('<=', '>=') THEN SUBSTRING(x, 3, LENGTH(x))
    WHEN SUBSTRING(x, 1, 1) IN ('<', '>', at_most, at_least) THEN SUBSTRING(x, 2, LENGTH(x))
    WHEN x LIKE '%_+' THEN SUBSTRING(x, 1, LENGTH(x) - 1)
    ELSE x END"""
_WITHOUT_A_ZONE = """SUBSTRING(x, 1, 10) || ' ' || SUBSTRING(x, 12, 5) ||
    CASE WHEN SUBSTRING(x, 17, 1) = ':' THEN SUBSTRING(x, 17, 3) ELSE ':00' END"""
_WITH_A_MINUS = """CASE
    WHEN x LIKE '(%)' THEN '-' || TRIM(SUBSTRING(x, 2, LENGTH(x) - 2))
    ELSE REPLACE(x, minus, '-') END"""
_WITHOUT_GROUP_MARKS = """CASE
    WHEN SUBSTRING(digits, 1, 4) LIKE '_%,%' AND digits || '.' LIKE '%,___.%' AND NOT (
        digits LIKE '0%' OR x LIKE '%.%,%' OR x LIKE '%,_,%' OR x LIKE '%,_.%')
    THEN REPLACE(x, ',', '') ELSE x END"""


def value_of(stages: Stages, column: ModelColumn, reading: ReadOptions) -> Node:
    """Define a helper column with the cell's number, or days since 1970, or NULL for a gap."""
    if column.written_as == "numbers":
        raise DialectLacks(
            f"The dates of {column.name} are written as numbers, which the query cannot read. "
            "Store them as dates and fit again, or apply the model to a file."
        )
    if (value := typed_value(column, stages.dialect)) is not None:
        if column.missing_values or column.missing_ranges:
            value = stages.define("read", value)
            value = case([(_is_known(value, column, reading), value)])
        return value if isinstance(value, exp.Cast) else stages.define("known", value)
    reader = _Reader(stages, column, reading.decimal)
    if column.order:
        return stages.define("known", reader.place_in_order())
    if column.kind == "date":
        value = reader.days()
    elif column.written_as == "yes_no":
        value = reader.answer()
    else:
        value = reader.seconds() if column.duration else reader.number()
    value = stages.define("read", value)
    return stages.define("known", case([(_is_known(value, column, reading), value)]))


class _Reader:
    def __init__(self, stages: Stages, column: ModelColumn, decimal: str | None) -> None:
        self._stages, self._column, self._decimal = stages, column, decimal
        self._source = cell(column.source_name)

    def answer(self) -> Node:
        words = [word for some in ANSWERS.values() for word in some]
        spelled = Spelled(self._stages, self._source, words)
        return spelled.which((some, double(number)) for number, some in ANSWERS.items())

    def place_in_order(self) -> Node:
        stages, column = self._stages, self._column
        others = other_spellings(column.order, column.spellings)
        answers = [(list(column.missing_values), exp.null())] if column.missing_values else []
        for place, step in enumerate(column.order, 1):
            words = [step, *(other for other, level in others if level == step)]
            answers.append((words, double(place)))
        spelled = Spelled(stages, self._source, (word for words, _ in answers for word in words))
        if spelled.has_codes:
            return spelled.which(answers)
        # The fit saw only words, so fail on a numeric code: its meaning is unknown.
        stop = self._cannot_read(spelled.key, f"Store it as words, as in {column.order[0]}.")
        return spelled.which(answers, case([(exp.not_(is_null(self._plain(spelled.key))), stop)]))

    def days(self) -> Node:
        stages, source = self._stages, self._source
        written = self._text_if(is_text(stages, source, probe="20200101"))
        days = divided_by(self._seconds_since_1970(written), double(SECONDS_PER_DAY))
        stop = self._cannot_read(
            cast_to_text(stages, source), "Store it as a date, as in 2024-04-03."
        )
        # Accept text only as YYYY-MM-DD. For 03/04/2024, the database's settings would decide which
        # is the month.
        return filled_in(
            "CASE WHEN source IS NULL OR is_mark THEN NULL "
            "WHEN x IS NULL OR x LIKE '____-__-__%' THEN COALESCE(days, stop) "
            "WHEN has_digit THEN stop END",
            written,
            source=source,
            is_mark=stages.among(written, self._marks()),
            has_digit=self._has_digit(written),
            days=days,
            stop=stop,
        )

    def _seconds_since_1970(self, written: Node) -> Node:
        """Return SQL for the cell's time in seconds since 1970, on the clock that the fit used.

        `written` is the cell's text, or NULL if the column is not stored as text.
        """
        stages, source, dialect = self._stages, self._source, self._stages.dialect

        def seconds(template: str, value: Node) -> Node:
            return exp.cast(stages.native(template, value), "double")

        in_utc = seconds(dialect.zoned_seconds or dialect.seconds, source)
        of_text = seconds(dialect.seconds, filled_in(_WITHOUT_A_ZONE, written))
        # A column type with a time zone keeps only UTC, so the fit's offset is added to get local
        # time.
        if (offset := self._column.zone_offset) is None:
            advice = "Its time zones differ, so store it as text or as local time."
            of_moment = self._cannot_read(cast_to_text(stages, source), advice)
        else:
            of_moment = filled_in("x + y", in_utc, y=double(60 * offset))
        text_has_zone = filled_in("x LIKE '%:%+%' OR x LIKE '%:%-%'", written)
        branches = [
            (text_has_zone, in_utc if self._column.in_utc else of_text),
            (stages.native(dialect.has_zone, source), of_moment),
        ]
        return case(branches, seconds(dialect.seconds, source))

    def number(self) -> Node:
        if not (ends := self._column.open_ends):
            return self._written_number()
        spelled = Spelled(self._stages, self._source, [text for text, _ in ends])
        answers = (([text], double(value)) for text, value in ends)
        return spelled.which(answers, self._written_number())

    def _written_number(self) -> Node:
        stages, column = self._stages, self._column
        stored_as_text = is_text(stages, self._source)
        stored = stages.native(stages.dialect.cell_as_number, self._source)
        written = bare = self._text_if(stored_as_text)
        if column.written_as == "loose":
            bare = self._without_label(self._rewritten(_WITHOUT_A_BOUND, bare))
        if column.unit:
            bare = self._without_unit(bare)
        if column.unit or column.written_as != "plain" or self._decimal != ".":
            bare = self._without_marks(bare)
        from_text = self._plain(bare)
        if column.unit == "%":
            plain = case(
                [(stored_as_text, self._plain(cast_to_text(stages, self._source)))], stored
            )
            self._require_scale(plain, "Store 39 for 39%, not 0.39.")
            # In a column of percentages, a bare 0.39 may mean 39% or 0.39%, so leave it unread, as
            # the app does.
            from_text = filled_in(
                "CASE WHEN STR_POSITION(written, '%') > 0 OR x = 0 OR ABS(x) > 1 THEN x END",
                from_text,
                written=written,
            )
        stop = self._stop_at(written, "Store it as a plain number.", unless_blank=bare)
        return case([(stored_as_text, exp.Coalesce(this=from_text, expressions=[stop]))], stored)

    def seconds(self) -> Node:
        """Return SQL for a duration in seconds. It parses text, so TIME and INTERVAL work too."""
        stages = self._stages
        written = stages.define("text", lower_text(stages, self._source))
        advice = "Store it in seconds, or as in 1:07:45."
        self._require_scale(self._plain(cast_to_text(stages, self._source)), advice)

        def part(template: str) -> Node:
            return self._plain(filled_in(template, written))

        value = filled_in(
            "CASE WHEN x LIKE '-%:%' THEN NULL "
            "WHEN x LIKE '_%:__:__' THEN hours * 3600 + minutes * 60 + last "
            "WHEN x LIKE '_%:__' THEN (first * 60 + last) * step ELSE plain END",
            written,
            hours=part("SUBSTRING(x, 1, LENGTH(x) - 6)"),
            minutes=part("SUBSTRING(x, LENGTH(x) - 4, 2)"),
            first=part("SUBSTRING(x, 1, LENGTH(x) - 3)"),
            last=part("SUBSTRING(x, LENGTH(x) - 1, 2)"),
            step=exp.Literal.number(60 if self._column.duration == "h:mm" else 1),
            plain=self._plain(written),
        )
        stop = self._stop_at(written, advice)
        return exp.Coalesce(this=value, expressions=[stop])

    def _text_if(self, stored_as_text: Node) -> Node:
        text = case([(stored_as_text, lower_text(self._stages, self._source))])
        return self._stages.define("text", text)

    def _plain(self, written: Node) -> Node:
        return self._stages.native(self._stages.dialect.plain_number, written)

    def _has_digit(self, written: Node) -> Node:
        return self._stages.native(self._stages.dialect.has_digit, written)

    def _rewritten(self, template: str, written: Node, **others: Node) -> Node:
        signs = {"at_most": "≤", "at_least": "≥", "minus": "−", "dash": "–"}
        texts = {name: self._stages.text(sign) for name, sign in signs.items()}
        return self._stages.define("text", filled_in(template, written, None, **texts, **others))

    def _without_label(self, written: Node) -> Node:
        """Return SQL that turns "1 - Never" into "1", and "9 - Don't know" into empty text."""
        stages = self._stages
        rest = self._rewritten("LTRIM(REPLACE(x, dash, '-'), '0123456789 ')", written)
        code = filled_in("TRIM(SUBSTRING(x, 1, LENGTH(x) - LENGTH(rest)))", written, rest=rest)
        label = self._rewritten("RTRIM(LTRIM(x, '-=:( '), ').')", rest)
        no_answer = exp.or_(
            stages.among(label, NO_ANSWER_WORDS),
            *(label.like(stages.text(f"{phrase}%")) for phrase in NO_ANSWER_PHRASES),
        )
        return self._rewritten(
            "CASE WHEN code = '' THEN x WHEN no_answer THEN '' "
            "WHEN (LENGTH(code) = 1 OR code = '10') AND LENGTH(label) > 1 "
            "AND SUBSTRING(rest, 1, 1) IN ('-', '=', ':', '(') AND NOT (starts_with_digit) "
            "THEN code ELSE x END",
            written,
            code=code,
            rest=rest,
            label=label,
            no_answer=no_answer,
            starts_with_digit=self._has_digit(filled_in("SUBSTRING(x, 1, 2)", label)),
        )

    def _without_unit(self, written: Node) -> Node:
        stages, unit = self._stages, self._column.unit.lower()
        key = unit_key(unit)
        branches = []
        for spelling in dict.fromkeys([*([f"{key}s"] if len(key) > 1 else []), unit, key]):
            rest = filled_in("REPLACE(x, unit, '')", written, unit=stages.text(spelling))
            once = filled_in(f"LENGTH(x) - LENGTH(rest) = {len(spelling)}", written, rest=rest)
            # Accounting formats write zero as "$ -".
            zero = filled_in("CASE TRIM(x) WHEN '-' THEN '0' ELSE TRIM(x) END", rest)
            branches.append((once, zero))
        return stages.define("text", case(branches, written))

    def _without_marks(self, written: Node) -> Node:
        """Return SQL that rewrites a number plainly, such as (1,250.5) as -1250.5.

        If the fit read decimal commas, -1.250,5 becomes -1250.5.
        """
        swapped = {
            ".": "x",
            ",": "REPLACE(REPLACE(x, '.', ' '), ',', '.')",
            # Reject both point and comma if the fitted file had no single decimal mark.
            None: "REPLACE(REPLACE(x, '.', '?'), ',', '?')",
        }[self._decimal]
        marked = filled_in(f"REPLACE({swapped}, ' ', ',')", exp.Trim(this=written.copy()))
        signed = self._rewritten(_WITH_A_MINUS, marked)
        digits = filled_in("LTRIM(x, '+-')", signed)
        return self._rewritten(_WITHOUT_GROUP_MARKS, signed, digits=digits)

    def _marks(self) -> list[str]:
        """Return the codes for "missing" that contain a digit. Other words become gaps anyway."""
        marks = (mark.strip().lower() for mark in (*MISSING_WORDS, *self._column.missing_values))
        return [mark for mark in marks if any(letter.isdigit() for letter in mark)]

    def _stop_at(self, written: Node, advice: str, unless_blank: Node = None) -> Node:
        """Return SQL that fails on unreadable text with a digit, unless it is a code for
        "missing"."""
        stages = self._stages
        tests = [self._has_digit(written), exp.not_(stages.among(written, self._marks()))]
        if unless_blank is not None and self._column.written_as == "loose":
            tests.append(unless_blank.neq(exp.Literal.string("")))
        return case([(exp.and_(*tests), self._cannot_read(written, advice))])

    def _cannot_read(self, written: Node, advice: str) -> Node:
        return self._stop(f"{advice} The query cannot read: ", written)

    def _stop(self, words: str, shown: Node) -> Node:
        # The message includes a value from the table, so that the database cannot evaluate the
        # error early as a constant.
        start = self._stages.text(f"Column {self._column.name}: {words}")
        message = filled_in("start || x", shown, start=start)
        return self._stages.native(self._stages.dialect.stop, message)

    def _require_scale(self, bare: Node, advice: str) -> None:
        """Make the query fail if most unitless numbers are far smaller than those of the fit."""
        stages, typical = self._stages, self._column.typical
        if not typical:
            return
        small = filled_in(
            "CASE WHEN ABS(x) >= limit_ THEN 0e0 WHEN x <> 0 THEN 1e0 END",
            bare,
            limit_=double(_TOO_SMALL * typical),
        )
        count = cast_to_text(stages, exp.Count(this=exp.Star()))
        stop = self._stop(f"Its numbers are far smaller than in the fit. {advice} Rows: ", count)
        verdict = case([(exp.Avg(this=small) > double(_MOST_ROWS), stop)])
        stages.require(is_null(exp.select(verdict).from_(stages.table()).subquery()))


def _is_known(value: Node, column: ModelColumn, reading: ReadOptions) -> Node:
    """Return SQL that tests that a value is finite and is not marked as missing.

    The marks are also compared in single precision, as a `real` column would store them.
    """
    tests = [exp.Abs(this=value.copy()) <= double(sys.float_info.max)]
    if marks := [each for mark in marked_values(column, reading) for each in _rounded_too(mark)]:
        tests.append(exp.not_(value.isin(*map(double, dict.fromkeys(marks)))))
    for ends in column.missing_ranges:
        low, high = map(_rounded_too, np.nan_to_num(ends))
        tests.append(exp.not_(value.between(double(min(low)), double(max(high)))))
    return exp.and_(*tests)


def _rounded_too(value: float) -> list[float]:
    with np.errstate(over="ignore"):
        single = float(np.float32(value))
    return [value, single] if np.isfinite(single) else [value]


def marked_values(column: ModelColumn, reading: ReadOptions) -> list[float]:
    """Return the column's codes for "missing" that are numbers or dates, as values."""
    marks = from_texts(column.missing_values)
    own, plain = (
        read_values(
            marks, Style(column.kind, decimal, bool(reading.day_first), duration=column.duration)
        )
        for decimal in (reading.decimal or ".", ".")
    )
    values = np.where(np.isnan(own), plain, own)
    return values[~np.isnan(values)].tolist()
