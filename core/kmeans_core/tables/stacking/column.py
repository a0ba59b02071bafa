"""Makes one column of the like-named columns of several files, without changing a cell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.tables.assemble import not_numbers_notice
from kmeans_core.tables.formats.source import grid_of
from kmeans_core.tables.stacking.part import Part
from kmeans_core.tables.survey import Survey, SurveyedColumn
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.arrow_buffers import from_numpy, matches_pattern
from kmeans_core.tables.values.cells import (
    MIXED,
    MOST_FORMATS,
    Cells,
    as_text,
    format_places,
    with_formats,
)
from kmeans_core.tables.values.guess import ColumnSample
from kmeans_core.tables.values.parse import Style, Variant, read_values, styles_by_place

# The cells sampled from all stacked files to guess a column's kind, as many as for a single file.
_POOLED_CELLS = 1_000


class Member(NamedTuple):
    """Refers to one column of one of the stacked files."""

    part: Part
    place: int

    @property
    def column(self) -> Column:
        return self.part.table.columns[self.place]

    @property
    def sample(self) -> pa.Array:
        return self.part.samples[self.place]


@dataclass(frozen=True)
class StackedColumn:
    """Says how the like-named columns of the stacked files are combined into one."""

    template: Column  # the column's name, style and cell type, without cells
    # The column in each stacked file that has it, by the file's index.
    members: Mapping[int, Member]
    # For each stacked file, a map from its own indices of cell formats to those of the stacked
    # column.
    places: Mapping[int, Ints]
    notices: tuple[Notice, ...]

    @classmethod
    def of(cls, members: Mapping[int, Member]) -> "StackedColumn":
        every = list(members.values())
        filled = [member for member in every if len(member.sample)] or every[:1]
        style, places = _with_variants(_common_style(filled), members)
        types = {member.column.cells.type for member in every}
        is_plain = len(types) == 1 and not style.other_formats
        cells = pa.chunked_array([], types.pop() if is_plain else MIXED)
        template = replace(every[0].column, cells=cells, style=style)
        return cls(
            template,
            members,
            places,
            (*_unit_notices(template, filled), *_text_notices(template, filled)),
        )

    def cells_from(self, index: int, columns: Sequence[Column]) -> Cells:
        """Return one stacked file's cells for this column, or nulls if the file lacks it."""
        kind = self.template.cells.type
        if index in self.members:
            cells, places = columns[self.members[index].place].cells, self.places[index]
        else:
            gaps = pa.nulls(len(columns[0].cells), pa.string() if kind == MIXED else kind)
            cells, places = pa.chunked_array([gaps]), np.zeros(1, np.int8)
        if kind != MIXED:
            return cells
        chunks = [with_formats(chunk, places[format_places(chunk)]) for chunk in cells.chunks]
        return pa.chunked_array(chunks, MIXED)


def _common_style(members: Sequence[Member]) -> Style:
    """Return how to parse a column of stacked files: as in the first, plus what the others add."""
    styles = [member.column.style for member in members]
    fixed = (m.column.style for m in members if m.part.is_settled or m.column.style.labels)
    is_agreed = {style.kind for style in styles} in ({"number"}, {"date"})
    style = next(fixed, None) or (styles[0] if is_agreed else _pooled_style(members))
    if not members[0].part.is_settled:
        unit = next((s for s in styles if s.kind == style.kind and _unit(s)), style)
        style = replace(style, prefix=unit.prefix, suffix=unit.suffix)
    return replace(
        style,
        loose=any(s.loose for s in styles),
        open_ends=tuple(dict(end for s in reversed(styles) for end in s.open_ends).items()),
        last_short_year=max((s.last_short_year or 0) for s in styles) or None,
        missing_values=tuple(dict.fromkeys(mark for s in styles for mark in s.missing_values)),
        missing_ranges=tuple(dict.fromkeys(span for s in styles for span in s.missing_ranges)),
        labels=_labels(members),
    )


def _pooled_style(members: Sequence[Member]) -> Style:
    """Guess a column's type from cells of all the stacked files, as if they were one file."""
    own = [member.column.style for member in members]
    first = next((style for style in own if style.kind in ("number", "date")), own[0])
    total, pool = sum(member.part.n_rows for member in members), []
    for member, style in zip(members, own, strict=True):
        cells = member.sample
        count = min(len(cells), 1 + _POOLED_CELLS * member.part.n_rows // total)
        cells = cells.take(from_numpy(np.arange(count) * len(cells) // max(count, 1)))
        if style.kind == "number" and style.decimal != first.decimal:
            cells = from_numpy(read_values(cells, style))
        pool.append(with_formats(cells, np.zeros(count, np.int8)))
    if not sum(map(len, pool)):
        return first
    name = members[0].column.name
    pooled = _guesser(name, pa.concat_arrays(pool)).style(name, first.decimal, first.day_first)
    return next((style for style in own if style.kind == pooled.kind != "category"), pooled)


def _guesser(name: str, cells: pa.Array) -> ColumnSample:
    """Return an object that guesses a column's type from these cells."""
    survey = Survey([name])
    survey.add(grid := grid_of([cells]))
    return ColumnSample(SurveyedColumn(survey, grid, 0))


def _labels(members: Sequence[Member]) -> tuple[tuple[str, str], ...]:
    """Return the value labels of all the stacked files. Refuse a code that means two things."""
    found: dict[str, tuple[str, str]] = {}
    for member in members:
        for code, label in member.column.style.labels:
            known, file = found.setdefault(code, (label, member.part.label))
            if known.casefold().split() != label.casefold().split():
                raise UserError(
                    f'In {member.column.name}, {code} means "{known}" in {file} but "{label}" in '
                    f"{member.part.label}. Give the files the same codes, or rename one column."
                )
    return tuple((code, label) for code, (label, _) in found.items())


def _with_variants(style: Style, members: Mapping[int, Member]) -> tuple[Style, dict[int, Ints]]:
    """Return a column's style with all the stacked files' notations, and each file's indices.

    Workbooks' number formats are in the same list. They are given up if there are too many.
    """
    for keeps_formats in (True, False):
        ways, places = {(Variant(), style.number_format): 0}, {}
        for index, member in members.items():
            found = []
            for own in styles_by_place(member.column.style):
                code = own.number_format if keeps_formats else style.number_format
                found.append(ways.setdefault((_variant(own, style, member), code), len(ways)))
            places[index] = np.array(found)
        if len(ways) <= MOST_FORMATS:
            variants, codes = (tuple(each[1:]) for each in zip(*ways, strict=True))
            if all(variant == Variant() for variant in variants):
                variants = ()
            return replace(style, variants=variants, other_formats=codes), places
    raise UserError(
        f"The files write {next(iter(members.values())).column.name} in over {MOST_FORMATS} ways. "
        "Save them alike, or open fewer of them."
    )


def _variant(own: Style, common: Style, member: Member) -> Variant:
    """Return how one file writes a column unlike the others, such as with a decimal comma."""
    names = {field.name for field in fields(Variant)}
    if common.kind == "number":
        names.remove("day_first")
    elif common.kind == "date":
        names -= set() if own.from_numbers else {"decimal"}
    elif matches_pattern(as_text(member.sample), r"^\W*\d+[.,/-]\d").any():
        # Keep the file's decimal mark and date order, since the user may yet read this text as
        # numbers or dates.
        names = {"decimal", "day_first"}
    else:
        return Variant()
    if own.kind != common.kind:
        names &= {"decimal", "day_first"}
    if _unit(own) != _unit(common):  # cells in another unit must not be read as if in this one
        names -= {"prefix", "suffix"}
    if not len(member.sample) and not member.column.style.variants:
        return Variant()
    values = {name: getattr(own, name) for name in names}
    return Variant(**{name: v for name, v in values.items() if v != getattr(common, name)})


def _unit(style: Style) -> str:
    return (style.prefix + style.suffix).strip()


def _text_notices(column: Column, members: Sequence[Member]) -> tuple[Notice, ...]:
    """Return a notice naming a file whose odd cells keep a stacked column from being numbers.

    If most files hold codes or words there, the column is rightly text and nothing is said.
    """
    if column.kind not in ("text", "category"):
        return ()
    strays = {
        member.part.label: cell
        for member in members
        if member.column.kind in ("text", "category") and len(member.sample)
        if (
            cell := _guesser(member.column.name, member.sample).unreadable_number(
                member.column.style
            )
        )
    }
    n_numbers = sum(member.column.kind == "number" for member in members)
    if not strays or 2 * (len(strays) + n_numbers) < len(members):
        return ()
    file, cell = next(iter(strays.items()))
    notice = not_numbers_notice(column.name, cell)
    return (replace(notice, text=f"{file}: {notice.text}"),)


def _unit_notices(column: Column, members: Sequence[Member]) -> tuple[Notice, ...]:
    numbers = [member for member in members if member.column.kind == "number"]
    files = {_unit(member.column.style): member.part.label for member in reversed(numbers)}
    if column.kind != "number" or len(files) < 2:
        return ()
    said = ", and ".join(f"{unit or 'no unit'} in {file}" for unit, file in reversed(files.items()))
    return (Notice("mixed-units", f"{column.name} has {said}. Nothing was converted."),)
