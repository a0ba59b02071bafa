"""Stacks several files into one table, matching their columns by name."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.wording import join_names, plural
from kmeans_core.tables import limits
from kmeans_core.tables.assemble import NOT_NUMBERS
from kmeans_core.tables.column_names import free_name, name_key
from kmeans_core.tables.formats.source import grid_of
from kmeans_core.tables.inputs import Input
from kmeans_core.tables.stacking.column import Member, StackedColumn
from kmeans_core.tables.stacking.part import Part, with_doubts_settled
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.arrow_buffers import scalar
from kmeans_core.tables.values.cells import WINDOW_ROWS, Cells
from kmeans_core.tables.values.parse import Style

SOURCE = "Source"
# The most notices of one kind to show for stacked files. The rest are summed up in one more.
_MOST_ALIKE = 3


class Stack:
    """Holds how the columns of several files line up when they are stacked into one table."""

    def __init__(self, parts: Sequence[Part], name: str, input: Input) -> None:
        strangers = _strangers(parts)
        self.parts = {
            index: part
            for index, part in enumerate(with_doubts_settled(parts, input.options))
            if index not in strangers
        }
        self._columns = [StackedColumn.of(members) for members in _matched(self.parts)]
        if len(self._columns) > limits.COLUMNS:
            raise limits.too_wide(name)
        columns = [column.template for column in self._columns]
        source = free_name(SOURCE, [column.name for column in columns])
        no_cells = pa.chunked_array([], pa.string())
        columns.append(Column(source, source, no_cells, Style("category", names_source=True)))
        tables = [part.table for part in self.parts.values()]
        found = next((table for table in tables if table.reading.separator), tables[0]).reading
        options = input.options
        reading = replace(
            found, sheet=options.sheet, all_sheets=options.all_sheets, sample=options.sample
        )
        notices = (
            *left_out_notice([parts[index].label for index in strangers], "for other columns"),
            *self._lacking_notices(),
            *(notice for column in self._columns for notice in column.notices),
            *self._own_notices(),
        )
        sheets = dict.fromkeys(sheet for table in tables for sheet in table.sheets)
        self.template = Table(tuple(columns), name, input, reading, tuple(sheets), notices)

    @property
    def common_names(self) -> list[str]:
        """Return the names of the columns that all the stacked files have."""
        return [c.template.name for c in self._columns if len(c.members) == len(self.parts)]

    def grid(self, index: int, rows: Table) -> pa.Table:
        """Return some rows of one file, rearranged into the columns of the combined table."""
        cells = [column.cells_from(index, rows.columns) for column in self._columns]
        own = source_column(rows)
        labels = own.cells if own else _repeated(self.parts[index].label, rows.n_rows)
        return grid_of([*cells, labels])

    def table(self, grid: pa.Table) -> Table:
        pairs = zip(self.template.columns, grid.columns, strict=True)
        return replace(self.template, columns=tuple(replace(c, cells=cells) for c, cells in pairs))

    def whole(self, tables: Sequence[Table]) -> Table:
        """Return the combined table, given the rows of each of the stacked files."""
        return self.table(pa.concat_tables(self.grid(at, tables[at]) for at in self.parts))

    def _lacking_notices(self) -> Iterator[Notice]:
        lacking: dict[tuple[str, ...], list[str]] = {}
        for column in self._columns:
            if files := tuple(p.label for i, p in self.parts.items() if i not in column.members):
                lacking.setdefault(files, []).append(column.template.name)
        said = []
        for files, names in lacking.items():
            others = [part.label for part in self.parts.values() if part.label not in files]
            where = f"only in {join_names(others)}"
            if len(files) < len(others):
                where = f"not in {join_names(files)}"
            said.append(f"{join_names(names, 6)} {'is' if len(names) == 1 else 'are'} {where}.")
        if rest := [name for names in [*lacking.values()][_MOST_ALIKE:] for name in names]:
            said[_MOST_ALIKE:] = [f"Some also lack {join_names(rest, 6)}."]
        if said:
            yield Notice("some-columns", " ".join([*said, "The other rows have gaps there."]))

    def _own_notices(self) -> Iterator[Notice]:
        """Yield the notices from reading each stacked file, with identical ones merged.

        Whether a column looks like numbers is left out, since that is judged from all the files.
        """
        found: dict[str, dict[str, list[tuple[str, Notice]]]] = {}
        start = 0
        for part in self.parts.values():
            for notice in (n for n in part.table.notices if n.name != NOT_NUMBERS):
                moved = replace(notice, rows=[start + row for row in notice.rows])
                by_text = found.setdefault(notice.name, {})
                by_text.setdefault(notice.text, []).append((part.label, moved))
            start += part.n_rows
        for by_text in found.values():
            for place, (text, alike) in enumerate(by_text.items()):
                if place == _MOST_ALIKE:
                    alike = [pair for some in [*by_text.values()][place:] for pair in some]
                    text = "Much the same holds here. Open one alone to see more."
                files = join_names([*dict.fromkeys(label for label, _ in alike)])
                rows = tuple(row for _, notice in alike for row in notice.rows)
                yield replace(alike[0][1], text=f"{files}: {text}", rows=rows)
                if place == _MOST_ALIKE:
                    break


def source_column(table: Table) -> Column | None:
    """Return the added column that names each row's file, or None if no files were stacked."""
    return next((column for column in table.columns if column.style.names_source), None)


def left_out_notice(sheets: Sequence[str], reason: str) -> list[Notice]:
    text = f"{plural(len(sheets), 'sheet')} left out, {reason}: {join_names(sheets, 9)}."
    return [Notice("sheets-left-out", text)] if sheets else []


def _places(part: Part) -> dict[str, int]:
    """Return the index of each of a file's columns by name, but for the column of file names."""
    return {c.name: at for at, c in enumerate(part.table.columns) if not c.style.names_source}


def _matched(parts: dict[int, Part]) -> list[dict[int, Member]]:
    """Group the stacked files' columns by name, in the order in which the names first appear.

    Equal names match first, so that "x" and "X" stay apart where one file has both.
    """
    columns: dict[str, dict[int, Member]] = {}
    for index, part in parts.items():
        places = _places(part)
        spare = {name_key(name): name for name in columns if name not in places}
        for name, place in places.items():
            known = name if name in columns else spare.pop(name_key(name), name)
            columns.setdefault(known, {})[index] = Member(part, place)
    return list(columns.values())


def _strangers(parts: Sequence[Part]) -> list[int]:
    """Return the sheets whose columns differ too much to be stacked, and refuse such a file.

    A sheet or file belongs if it has at least half of the usual columns, or no others.
    """
    keys = [frozenset(map(name_key, _places(part))) for part in parts]
    counts = Counter(keys)
    main = max(
        range(len(parts)), key=lambda i: (parts[i].is_settled, counts[keys[i]], parts[i].n_rows)
    )
    usual = keys[main]
    found = [i for i, own in enumerate(keys) if 2 * len(own & usual) < len(usual) and own - usual]
    for part in (parts[index] for index in found if not parts[index].is_sheet):
        own, others = ([c.name for c in each.table.columns] for each in (part, parts[main]))
        raise UserError(
            f"{part.label} cannot be stacked: it has {join_names(own)}, where {parts[main].label} "
            f"has {join_names(others)}. Leave it out, or give its columns the same names."
        )
    return found


def _repeated(text: str, count: int) -> Cells:
    """Return `count` cells of one text, as chunks that share their memory."""
    chunk = pa.repeat(scalar(text), min(count, WINDOW_ROWS))
    chunks = [chunk[: count - start] for start in range(0, count, WINDOW_ROWS)]
    return pa.chunked_array(chunks, pa.string())
