"""Defines `Grid`, a table of shaded text that the window, command line and reports all draw.

Cells are computed only when asked for, since a wide table has far more than fit on a screen.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.wording import decimals_for
from kmeans_core.tables.values.display import DATE_FORMAT, DURATION_FORMAT

FULL_SHADE = 1.5  # the effect, in standard deviations, that gets the strongest shade


def shade_of(effect: float) -> float:
    """Convert an effect in standard deviations to a cell's shade, from -1 to 1."""
    return float(np.clip(effect / FULL_SHADE, -1, 1))


@dataclass(frozen=True)
class NumberCell:
    """Holds a number as display text and as a spreadsheet value, such as "31%" and 0.31."""

    text: str
    value: float  # the cell's number; NaN if it has none
    format: str = "General"  # the spreadsheet number format that displays `value` as `text`

    @property
    def bare(self) -> str:
        """Return the number without units or separators, for pasting into a spreadsheet."""
        if np.isnan(self.value):
            return ""
        if self.format in (DATE_FORMAT, DURATION_FORMAT):
            return self.text
        value, unit = (100 * self.value, "%") if self.format.endswith("%") else (self.value, "")
        if 0 < abs(value) < 1e-6:
            return f"{value:.3E}{unit}"
        return np.format_float_positional(value, max(2, decimals_for(value, 4)), trim="-") + unit


@dataclass(frozen=True)
class Cell:
    text: str = ""
    shade: float = 0.0  # the cell's shading, from -1 (far below average) to 1 (far above)
    tip: str = ""
    # The numbers in the cell's text, for export to a spreadsheet.
    figures: tuple[NumberCell, ...] = ()


@dataclass(frozen=True)
class Heading:
    text: str
    number: int | None = None  # the cluster's index from 0, if the column is a cluster
    color: int | None = None  # the cluster whose colour the heading takes

    @property
    def plain(self) -> str:
        return self.text if self.number is None else f"{self.number + 1} {self.text}"


@dataclass(frozen=True)
class Row:
    """Holds a row's label, and a function that returns its cell for a column's index."""

    label: str
    # Gives the row's cell in each column. None makes the row a section's title.
    cell: Callable[[int], Cell] | None = None
    tip: str = ""
    minor: bool = False
    cluster: int | None = None  # the cluster's index, if the row is a cluster
    parts: tuple[str, ...] = ()  # names for the numbers in each cell, such as ("mean", "SD")

    @property
    def plain(self) -> str:
        return Heading(self.label, self.cluster).plain

    def picking(self, places: Sequence[int | None]) -> "Row":
        """Return this row with only the cells at these indexes, and an empty cell for each None."""

        def picked(index: int) -> Cell:
            place = places[index]
            return Cell() if place is None or self.cell is None else self.cell(place)

        return replace(self, cell=picked) if self.cell else self


@dataclass(frozen=True)
class Grid:
    """Holds a table for display: a heading for each column, and labelled rows."""

    headings: Sequence[Heading] = ()
    rows: Sequence[Row] = ()

    def cells(self, row: Row) -> list[Cell]:
        return [row.cell(i) if row.cell else Cell() for i in range(len(self.headings))]

    def in_parts(self, most: int) -> Iterator["Grid"]:
        """Split the grid evenly into grids of at most `most` columns, to fit on a page."""
        parts = -(-len(self.headings) // most)
        for part in np.array_split(np.arange(len(self.headings)), parts):
            places = part.tolist()
            rows = [row.picking(places) for row in self.rows]
            yield Grid([self.headings[place] for place in places], rows)

    def one_number_a_cell(self) -> "Grid":
        """Return the grid with a row such as "mean (SD)" split in two, for a spreadsheet."""

        def part(row: Row, place: int) -> Row:
            cells = []
            for cell in self.cells(row):
                if own := cell.figures[place : place + 1]:
                    cells.append(Cell(own[0].text, cell.shade, cell.tip, own))
                else:
                    cells.append(Cell() if place else cell)
            label = f"{row.label}, {row.parts[place]}" if row.parts else row.label
            return replace(row, label=label, cell=cells.__getitem__, parts=())

        rows = [
            part(row, place) if row.cell else row
            for row in self.rows
            for place in range(len(row.parts) or 1)
        ]
        return Grid(self.headings, rows)

    def as_text(self) -> list[list[str]]:
        """Return the headings and rows as lists of plain strings."""
        body = [[row.plain, *(cell.text for cell in self.cells(row))] for row in self.rows]
        return [["", *(heading.plain for heading in self.headings)], *body]
