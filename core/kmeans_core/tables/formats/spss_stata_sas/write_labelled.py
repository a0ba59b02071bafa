"""Writes SPSS and Stata files, with the labels of their variables and codes."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Floats
from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.base.wording import join_names
from kmeans_core.tables.formats.isolated import LibraryFailed, run_isolated
from kmeans_core.tables.formats.outgoing import Batch, Target
from kmeans_core.tables.formats.spss_stata_sas.library import NumberColumn, Variable, write_rows
from kmeans_core.tables.formats.spss_stata_sas.time_formats import DAYS_1960, SPSS_1970
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.tables.values.arrow_buffers import (
    from_numpy,
    from_texts,
    matches_pattern,
    to_bytes,
)
from kmeans_core.tables.values.cells import Cells, as_text, is_number_type, pieces, take
from kmeans_core.tables.values.number_formats import shown
from kmeans_core.tables.values.numerals import NOT_AN_AMOUNT
from kmeans_core.tables.values.parse import Style

_RESERVED = {
    "SPSS": "(?i)all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with",
    "Stata": r"byte|double|float|if|in|int|long|str[L\d].*|using|with",
}
_NAME_BYTES = {"SPSS": 64, "Stata": 32}
_DESCRIPTION_BYTES = {"SPSS": 255, "Stata": 80}
_LABEL_BYTES = {"SPSS": 120, "Stata": 32_000}
_MISSING_CODES = 3  # the most codes for "missing" that SPSS allows; a range counts as two
_SPSS_TEXT_BYTES, _MISSING_TEXT_BYTES = 32_767, 8
# Answers such as "Don't know" get codes from this one on, as in surveys.
_FIRST_OFF_SCALE_CODE = 91
_WEIGHT_INDEX = slice(76, 80)  # the header bytes that name the weight (PSPP, "System File Format")
_AS_CSV = Fix("Export as CSV", "action", {"name": "export-csv"})
_BYTES_A_CELL = 40  # memory for one cell as a Python object in pyreadstat


def write_labelled(form: str, batches: Iterable[Batch], target: Target) -> list[Notice]:
    """Write an SPSS or Stata file. All batches are gathered first, as pyreadstat needs that."""
    batches = list(batches)
    columns = [_rating_as_codes(form, column) for column in _gathered(batches)]
    names = _names(form, [column.name for column in columns])
    variables, data = [], []
    for column, name in zip(columns, names, strict=True):
        target.progress.check()
        variable, values = _variable(form, name, column, target.progress)
        variables.append(variable)
        data.append(values)
    size = sum(_BYTES_A_CELL * len(column.cells) + column.cells.nbytes for column in columns)
    target.progress.report("Writing")
    try:
        with run_isolated(size, target.progress) as child:
            child.call(write_rows, form, target.path.absolute(), variables, data)
    except LibraryFailed as error:
        cause = str(error).rstrip(".") or "its library stopped, or ran out of time or memory"
        text = f"This table cannot be written for {form}: {cause}. Export it as CSV."
        raise UserError(text, _AS_CSV) from None

    notices = []
    pairs = list(zip(columns, variables, strict=True))
    if renamed := [f"{c.name} is {v.name}" for c, v in pairs if c.name != v.name]:
        text = f"Some names were changed to suit {form}: {join_names(renamed)}."
        notices.append(Notice("names-changed", text))
    if undeclared := [c.name for c, v in pairs if _has_undeclared(form, c.style, v)]:
        text = (
            f"{form} cannot mark all the missing codes of {join_names(undeclared)}. They are kept."
        )
        notices.append(Notice("codes-undeclared", text))
    if unlabelled := [c.name for c, v in pairs if len(c.style.labels) > len(v.labels)]:
        text = f"{form} cannot hold all the labels of {join_names(unlabelled)}."
        notices.append(Notice("labels-left-out", text))
    if shortened := [c.name for c in columns if _has_long_labels(form, c.style)]:
        text = f"Labels of {join_names(shortened)} were cut to the length that {form} allows."
        notices.append(Notice("labels-cut", text))
    if source := next(filter(_is_weighted_in_spss, batches[0].table.input.files), None):
        text = (
            f"{source.name} has weighting turned on (WEIGHT BY), and the export does not. "
            f"Turn it on again in {form}."
        )
        notices.append(Notice("weighting-off", text))
    return notices


def _has_undeclared(form: str, style: Style, variable: Variable) -> bool:
    """Return whether the export writes some missing-value codes as ordinary values."""
    is_spss_text = form == "SPSS" and variable.type == "string"
    codes = style.missing_values if is_spss_text else style.missing_ranges
    return len(codes) > len(variable.missing)


def _has_long_labels(form: str, style: Style) -> bool:
    too_long = (_cut(label, _LABEL_BYTES[form]) != label for _, label in style.labels)
    return any(too_long) or _cut(style.description, _DESCRIPTION_BYTES[form]) != style.description


def _is_weighted_in_spss(path: Path) -> bool:
    """Return whether an SPSS file names a weight, which pyreadstat neither reads nor writes."""
    with suppress(OSError), path.open("rb") as file:  # a project's source file may be gone
        header = file.read(_WEIGHT_INDEX.stop)
        return header.startswith((b"$FL2", b"$FL3")) and any(header[_WEIGHT_INDEX])
    return False


def _rating_as_codes(form: str, column: Column) -> Column:
    """Return a rating in words as labelled codes from 1, and any other column as it is.

    Answers off the scale, such as "Don't know", get missing codes: from 91 in SPSS, from .a in
    Stata.
    """
    style = column.style
    if style.labels or style.otherwise_numbers or not (style.order and style.kind == "number"):
        return column
    places, answers = replace(column, style=Style("category")).categories()
    # Each answer's code; the last entry is for missing values, whose index is -1.
    steps = np.full(len(answers) + 1, np.nan)
    steps[places] = numbers_of(column)
    off_scale = np.flatnonzero(np.isnan(steps[:-1])).tolist()
    first = max(_FIRST_OFF_SCALE_CODE, len(style.order) + 1)
    missing = [str(first + n) if form == "SPSS" else f".{a}" for n, a in enumerate(ascii_lowercase)]
    if len(off_scale) > len(missing):
        return column  # too many other answers: keep the column as text
    codes = ["" if np.isnan(step) else f"{step:.0f}" for step in steps]
    labels = [(str(step), answer) for step, answer in enumerate(style.order, 1)]
    for place, code in zip(off_scale, missing, strict=False):
        codes[place] = code
        labels.append((code, answers[place]))
    ranges = ((first, first + len(off_scale) - 1),) if off_scale and form == "SPSS" else ()
    coded = Style(
        "number", missing_ranges=ranges, labels=tuple(labels), description=style.description
    )
    cells = from_texts(codes).take(from_numpy(places % len(codes)))
    return replace(column, cells=pa.chunked_array([cells]), style=coded)


def _gathered(batches: list[Batch]) -> list[Column]:
    first = batches[0]
    every = zip(*(batch.columns for batch in batches), strict=True)
    cells: list[Cells] = [
        pa.chunked_array([chunk for part in parts for chunk in part[:].chunks], parts[0].type)
        for parts in every
    ]
    width = len(first.table.columns)
    own = (replace(column, cells=cells[at]) for at, column in enumerate(first.table.columns))
    added = (
        Column(name, name, some, Style("number" if is_number_type(some.type) else "text"))
        for name, some in zip(first.added, cells[width:], strict=True)
    )
    return [*own, *added]


def _names(form: str, wanted: Sequence[str]) -> list[str]:
    """Return valid variable names: letters, digits and underscores, starting with a letter.

    They are distinct even when case is ignored.
    """
    names: dict[str, str] = {}
    for name in wanted:
        allowed = "0123456789_." if form == "SPSS" else "0123456789_"
        stem = re.sub(" +", "_", "".join(c if c.isalpha() or c in allowed else " " for c in name))
        if not stem[0].isalpha() or re.fullmatch(_RESERVED[form], stem):
            stem = f"v_{stem.lstrip('_')}"
        endings = ("" if number == 1 else f"_{number}" for number in count(1))
        tries = (_cut(stem, _NAME_BYTES[form] - len(end)).rstrip("._") + end for end in endings)
        fresh = next(each for each in tries if each.casefold() not in names)
        names[fresh.casefold()] = fresh
    return list(names.values())


def _variable(
    form: str, name: str, column: Column, progress: Progress
) -> tuple[Variable, NumberColumn | list[str]]:
    style = column.style
    description = style.description or (column.name if column.name != name else "")
    variable = Variable(name, "double", "", _cut(description, _DESCRIPTION_BYTES[form]), {}, [])
    labels = {code: _cut(label, _LABEL_BYTES[form]) for code, label in style.labels}
    numbers = _numbers(column, progress)
    if numbers is None:
        parts = (shown(piece, style, exact=True) for _, piece in pieces(column.cells))
        texts = [text for part in parts for text in part.to_pylist()]
        if form == "SPSS":
            _check_length(texts, column.name)
            short = [c for c in style.missing_values if len(c.encode()) <= _MISSING_TEXT_BYTES]
            marks = [(code, code) for code in short[:_MISSING_CODES]]
            variable = replace(
                variable, type="string", labels=labels, missing=marks, measure="nominal"
            )
        return variable, texts

    display, values = _stored(form, style, numbers)
    gaps = np.flatnonzero(np.isnan(values))
    written = as_text(take(column.cells, gaps))
    if style.kind == "date" and style.missing_ranges:  # keep missing codes as plain numbers
        values[gaps] = numbers_of(Column(name, name, pa.chunked_array([written]), Style("number")))
    letters = np.zeros(len(values), np.uint8)
    is_lettered = matches_pattern(written, r"^\.[a-zA-Z]$")
    dots_and_letters = to_bytes(pc.ascii_lower(written.filter(from_numpy(is_lettered))))[1]
    letters[gaps[is_lettered]] = dots_and_letters[1::2]
    by_code = _by_code(form, labels)
    has_letters = letters.any() or any(isinstance(code, str) for code in by_code)
    measure = _measure(style, values)
    missing = _declarable(style.missing_ranges) if form == "SPSS" else []
    variable = replace(variable, display=display, labels=by_code, missing=missing, measure=measure)
    return variable, NumberColumn(values, letters if has_letters else None)


def _check_length(texts: Sequence[str], name: str) -> None:
    if any(len(text.encode()) > _SPSS_TEXT_BYTES for text in texts):
        raise UserError(
            f"A cell of {name} has over {_SPSS_TEXT_BYTES:,} bytes, more than SPSS holds. "
            "Leave that column out, or export the table as CSV.",
            _AS_CSV,
        )


def _numbers(column: Column, progress: Progress) -> Floats | None:
    """Return a column as numbers, with its missing codes, or None if that would lose anything."""
    style = column.style
    is_coded = style.otherwise_numbers and bool(style.labels)
    has_numbers = style.kind in ("number", "date") or is_number_type(column.cells.type)
    # Durations are written as numbers. Times of day are stored as durations too.
    has_numbers |= pa.types.is_duration(column.cells.type)
    if style.loose or style.notation or style.open_ends or not (has_numbers or is_coded):
        return None
    if style.kind != "date":
        style = replace(style, kind="number", missing_values=(), missing_ranges=(), order=())
    plain = replace(column, style=style)
    numbers = plain.parse(progress)
    if numbers is None or len(plain.strays()):
        return None
    if style.kind == "date" or style.duration or pa.types.is_floating(column.cells.type):
        return numbers
    texts = (as_text(piece) for _, piece in pieces(column.cells))
    return None if any(matches_pattern(some, NOT_AN_AMOUNT).any() for some in texts) else numbers


def _stored(form: str, style: Style, numbers: Floats) -> tuple[str, Floats]:
    """Return a column's display format, and its numbers in the units of SPSS or Stata."""
    known = numbers[~np.isnan(numbers)]
    is_whole = not (known % 1).any()
    if style.kind == "date":
        seconds = np.round(numbers * SECONDS_PER_DAY, 3)
        if form == "SPSS":
            return "DATE11" if is_whole else "DATETIME20", seconds + SPSS_1970
        if is_whole:
            return "%td", numbers + DAYS_1960
        return "%tc", np.round((seconds + DAYS_1960 * SECONDS_PER_DAY) * 1_000)
    if style.duration:
        return ("TIME11", numbers) if form == "SPSS" else ("%tcHH:MM:SS", numbers * 1_000)
    if form == "Stata":
        return "", numbers
    width = min(max(len(f"{np.abs(known).max(initial=0):.0f}") + 4, 8), 40)
    name = "PCT" if style.suffix.strip() == "%" else "F"
    return f"{name}{width}.{0 if is_whole else 2}", numbers


def _by_code(form: str, labels: dict[str, str]) -> dict[Any, str]:
    """Return the value labels that the format can store, by code.

    SPSS has no codes such as .a, and Stata labels only those and whole numbers.
    """
    found: dict[Any, str] = {}
    for code, label in labels.items():
        if re.fullmatch(r"\.[a-z]", code):
            found |= {code[1]: label} if form == "Stata" else {}
        elif form == "SPSS" or (not float(code) % 1 and abs(float(code)) < 2**31):
            found[float(code)] = label
    return found


def _measure(style: Style, values: Floats) -> str:
    """Return the column's measurement level for SPSS: nominal, ordinal or scale."""
    if style.kind == "category":
        return "nominal"
    labelled = list(_by_code("SPSS", dict(style.labels)))
    return "ordinal" if labelled and np.isin(values[~np.isnan(values)], labelled).all() else "scale"


def _declarable(ranges: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    room = np.cumsum([1 if low == high else 2 for low, high in ranges])
    return [
        (float(low), float(high)) for low, high in ranges[: int((room <= _MISSING_CODES).sum())]
    ]


def _cut(text: str, size: int) -> str:
    return text.encode(errors="replace")[:size].decode(errors="ignore")
