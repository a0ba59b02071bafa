"""Turns raw cells into columns: names them, decides how to parse them, and warns of doubts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import join_names, plural, shortened
from kmeans_core.tables.formats.source import Source
from kmeans_core.tables.options import ReadOptions, read_again
from kmeans_core.tables.survey import SurveyedColumn
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.centuries import with_centuries
from kmeans_core.tables.values.guess import (
    ColumnSample,
    ReadingVotes,
    counts_days,
    settle,
    style_guesser,
)
from kmeans_core.tables.values.numerals import numeral
from kmeans_core.tables.values.parse import Style
from kmeans_core.vocabulary.dates import DATE_NAME

NOT_NUMBERS = "not-numbers"  # the name of the notice about a column that was read as text
_MOST_STRAY_NOTICES = 3
_DATE_NAME = re.compile(DATE_NAME)


def unique_names(headers: Sequence[str], source: Source) -> list[str]:
    """Return a name for each column, numbering the blank and the repeated ones."""
    wanted = [" ".join(header.replace("\ufeff", "").split()) for header in headers]
    reserved, taken = set(wanted), set[str]()
    names, repeated = [], []
    for place, name in enumerate(wanted, 1):
        if not name or name in taken:
            stem = name or f"Column {place}"
            tries = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
            fresh = next(each for each in tries if each not in reserved and each not in taken)
            repeated += [fresh] if name else []
            name = fresh
        taken.add(name)
        names.append(name)
    if repeated:
        text = f"Some columns share a name, so they are shown as {join_names(repeated)}."
        source.note(Notice("same-names", text))
    return names


def find_styles(
    names: Sequence[str],
    columns: Sequence[SurveyedColumn],
    source: Source,
    options: ReadOptions,
    progress: Progress,
) -> list[Style]:
    """Return how to parse each column, and record a warning for the user where that is in doubt."""
    samples, on_point, on_day = [], [], []
    for column in columns:
        progress.check()
        samples.append(sample := style_guesser(column, options.decimal))
        on_point.append(sample.on_decimal_point())
        on_day.append(sample.on_day_first())
    # Spreadsheets separate with semicolons where the decimal mark is a comma, so assume that for
    # such a file.
    asked = None if options.decimal is None else options.decimal == "."
    usual = source.found.separator != ";"
    point, points = settle(on_point, asked, usual)
    dotted = any(entry.doubtful[:6].count(".") == 2 for entry in on_day)
    day_first, orders = settle(on_day, options.day_first, usual=dotted or not point)
    source.found = replace(source.found, decimal="." if point else ",", day_first=day_first)

    styles = []
    for place, sample in enumerate(samples):
        progress.check()
        style = sample.style(names[place], "." if points[place] else ",", orders[place])
        if (
            style.kind == "number"
            and _DATE_NAME.search(names[place])
            and counts_days(sample.cells, style)
        ):
            style = replace(style, kind="date", from_numbers=True)
        styles.append(replace(style, **source.declared.get(columns[place].place, {})))
        if isinstance(sample, ColumnSample) and source.headers is None:
            _note_reading(names[place], sample, styles[-1], source)
    if options.decimal is None and (doubt := _in_doubt(on_point, styles, "number", point == usual)):
        source.note(_decimal_notice(doubt[0], doubt[1].decimal == "."))
    if options.day_first is None and (doubt := _in_doubt(on_day, styles, "date", True)):
        cell = doubt[0]
        taken, other = ("day", "month") if day_first else ("month", "day")
        text = f"Dates such as {cell} can be read two ways. They were read with the {taken} first."
        fix = read_again(f"Read the {other} first", day_first=not day_first)
        source.note(Notice("date-order", text, (fix,)))
    styles, notices = with_centuries(names, [sample.cells for sample in samples], styles)
    for notice in notices:
        source.note(notice)
    return styles


def stray_notices(columns: Sequence[Column], progress: Progress) -> list[Notice]:
    """Return notices about the cells that could not be read as their column's kind."""
    found = []
    for column in columns:
        progress.check()
        if len(rows := column.strays()):
            found.append((column, rows))
    own = found if len(found) <= _MOST_STRAY_NOTICES else found[: _MOST_STRAY_NOTICES - 1]
    notices = []
    for column, rows in own:
        example = f'"{shortened(column.texts(rows[:1])[0])}" in row {rows[0] + 1:,}'
        text = (
            f"{column.name}: {example} is not a {column.kind} and counts as missing."
            if len(rows) == 1
            else f"{column.name}: {plural(len(rows), 'cell')} are not {column.kind}s and count "
            f"as missing, such as {example}."
        )
        notices.append(Notice("stray-cells", text, (), tuple(rows.tolist())))
    if rest := found[len(own) :]:
        every = np.concatenate([rows for _, rows in rest])
        text = (
            f"{join_names([column.name for column, _ in rest])}: {plural(len(every), 'cell')} "
            "could not be read and count as missing."
        )
        notices.append(Notice("stray-cells", text, (), tuple(np.unique(every).tolist())))
    return notices


def not_numbers_notice(name: str, cell: str) -> Notice:
    text = (
        f'{name} looks like numbers, but cells such as "{shortened(cell)}" are not, so it was '
        "read as text. Mend them in the file, or change its kind to count them as missing."
    )
    return Notice(NOT_NUMBERS, text)


def _note_reading(name: str, sample: ColumnSample, style: Style, source: Source) -> None:
    """Add a notice on how a column's unusual cells were read, or why they were not."""
    if style.kind == "number" and style.open_ends:
        ends = [f'"{shortened(text)}" counts as {value:.15g}' for text, value in style.open_ends]
        source.notices.append(Notice("open-ends", f"{name}: {join_names(ends)}."))
    if style.kind == "number" and (style.loose or style.notation):
        if (unusual := sample.unusual_cell(style)) is None:
            return
        cell, value = unusual
        plain = np.format_float_positional(value, trim="-")
        text = f'{name}: cells such as "{shortened(cell)}" count as {plain}.'
        if cell.replace(",", ".").replace(".", "", 1).isdigit():
            text = f"{name} has both decimal points and decimal commas. Both were read."
        notice = Notice("loose-numbers", text)
    elif style.kind in ("text", "category") and (cell := sample.unreadable_number(style)):
        notice = not_numbers_notice(name, cell)
    else:
        return
    if sum(known.name == notice.name for known in source.notices) < _MOST_STRAY_NOTICES:
        source.notices.append(notice)


def _in_doubt(
    evidence: Sequence[ReadingVotes], styles: Sequence[Style], kind: str, as_usual: bool
) -> tuple[str, Style] | None:
    """Return an ambiguous cell, such as 1,250, and its column's style, or None if none is left.

    An unusual notation needs two columns to prove it, since 1,3 may also list two ticked boxes.
    """
    proofs = [entry.verdict for entry in evidence if entry.first != entry.second]
    agreed = len({entry.verdict for entry in evidence} - {None}) == 1
    if agreed and len(proofs) >= (1 if as_usual else 2):
        return None
    doubts = (
        (entry.doubtful, style)
        for entry, style in zip(evidence, styles, strict=True)
        if style.kind == kind and entry.doubtful and entry.first == entry.second
    )
    return next(doubts, None)


def _decimal_notice(cell: str, point: bool) -> Notice:
    marks = ".," if point else ",."
    taken, other = (
        np.format_float_positional(found.value(mark), trim="-")
        for mark in marks
        if (found := numeral(cell, mark))
    )
    text = f"Numbers such as {cell} can be read two ways. This one was read as {taken}."
    return Notice("decimal-mark", text, (read_again(f"Read it as {other}", decimal=marks[1]),))
