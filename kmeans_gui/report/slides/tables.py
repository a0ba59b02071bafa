"""Writes a report's tables as native PowerPoint tables, over as many slides as they need."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from pptx.enum.text import PP_ALIGN

from kmeans_core.base.wording import shortened, trait_by_trait
from kmeans_core.present.grid import Grid, Heading
from kmeans_core.present.report import blocks
from kmeans_core.present.report.blocks import Report, Section
from kmeans_gui.report.ink import PAPER, cluster_fill, shade_fill, text_color_on
from kmeans_gui.report.slides.deck import (
    BODY_BOTTOM,
    BODY_LEFT,
    BODY_WIDTH,
    Deck,
    Words,
    row_height,
    small,
    split_to_fit,
    under_lead,
)

_ROWS_KEPT_TOGETHER = 8


class SlideTables:
    def __init__(self, deck: Deck, report: Report) -> None:
        self.deck, self._fill = deck, partial(cluster_fill, report)

    def number(self, number: int, color: int | None, size: float) -> Words:
        fill = self._fill(color)
        return Words(
            str(number + 1), size, text_color_on(fill), True, align=PP_ALIGN.CENTER, fill=fill
        )

    def add(self, section: Section, block: blocks.TableBlock) -> None:
        for grid in block.parts(120, 6):
            size = 14 if len(grid.rows) <= 13 and len(grid.headings) <= 6 else 11
            labels = BODY_WIDTH * (0.25 if len(grid.headings) > 4 else 0.4)
            widths = [labels, *blocks.column_widths(grid, BODY_WIDTH - labels)]
            header = [small(""), *map(self._heading, grid.headings, widths[1:])]
            rows = [*_grid_rows(grid, size)]
            numbers = [h.number + 1 for h in grid.headings if h.number is not None]
            title = section.title
            if 1 < len(numbers) < sum(h.number is not None for h in block.grid.headings):
                title += f", clusters {numbers[0]} to {numbers[-1]}"
            self.add_rows(
                replace(section, title=title), widths, header, rows, " ".join(block.notes), 3 * size
            )

    def _heading(self, heading: Heading, width: float) -> Words:
        if heading.number is None:
            return small(heading.text, PP_ALIGN.RIGHT)
        words = self.number(heading.number, heading.color, 11)
        name = trait_by_trait(shortened(heading.plain, 56), words.letters_in(width - 12))
        return replace(words, text=name, align=PP_ALIGN.RIGHT)

    def add_rows(
        self, section: Section, widths: Sequence[float], header: list[Words],
        rows: list[list[Words]], notes: str = "", tallest: float = 0,
    ) -> None:  # fmt: skip
        """Add a table over as many slides as it needs, repeating the header. Notes go on the last.

        Rows grow to fill a slide, up to the height `tallest`.
        """
        note, top = Words(notes, 9 if len(rows) > 6 else 12, PAPER.muted), under_lead(section.lead)
        below = note.height(BODY_WIDTH) + 8 if notes else 0
        groups = _kept_together(rows)
        heights = [
            [row_height(row, widths if row[1:] else [BODY_WIDTH]) for row in group]
            for group in groups
        ]
        whole = BODY_BOTTOM + 4 - top - row_height(header, widths)
        runs = split_to_fit([*map(sum, heights[:-1]), sum(heights[-1]) + below], whole)
        for number, run in enumerate(runs, 1):
            of_all = f" ({number} of {len(runs)})" if len(runs) > 1 else ""
            slide = self.deck.slide(section.title + of_all, section.lead)
            shown = [header, *(row for place in run for row in groups[place])]
            own, room = (
                np.concatenate([heights[place] for place in run]),
                whole - below * (run is runs[-1]),
            )
            fitting = (h for h in np.arange(tallest, 0, -1) if np.maximum(own, h).sum() <= room)
            y = self.deck.table(slide, BODY_LEFT, top, widths, shown, next(fitting, 0))
            if notes and run is runs[-1]:
                self.deck.text(slide, (BODY_LEFT, y + 8, BODY_WIDTH, below - 8), [note])


def _kept_together(rows: list[list[Words]]) -> list[list[list[Words]]]:
    """Group the rows that must share a slide: a title and its next row, a row and its sub-rows."""
    groups: list[list[list[Words]]] = []
    for row in rows:
        after_title = groups and not any(cell.text for cell in groups[-1][-1][1:])
        if after_title or (groups and row[0].indent and len(groups[-1]) < _ROWS_KEPT_TOGETHER):
            groups[-1].append(row)
        else:
            groups.append([row])
    return groups


def _grid_rows(grid: Grid, size: float) -> Iterator[list[Words]]:
    for row in grid.rows:
        if row.cell is None:
            yield [Words(row.label, size, bold=True)]
            continue
        color = PAPER.muted if row.minor else PAPER.text
        cells = (
            Words(
                cell.text,
                size,
                PAPER.text if cell.shade else color,
                align=PP_ALIGN.RIGHT,
                fill=shade_fill(cell.shade) if cell.shade else "",
            )
            for cell in grid.cells(row)
        )
        yield [Words(shortened(row.plain, 160), size, color, indent=12 * row.minor), *cells]
