"""Writes a report's tables as native PowerPoint tables, over as many slides as they need."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kmeans_core.base.wording import shortened, trait_by_trait
from kmeans_core.present.grid import Grid, Heading
from kmeans_core.present.report import blocks
from kmeans_core.present.report.blocks import Section
from kmeans_gui.report.ink import PAPER
from kmeans_gui.report.slides.deck import Deck
from kmeans_gui.report.slides.layouts import Box
from kmeans_gui.report.slides.text import Color, Words, small

_ROWS_KEPT_TOGETHER = 8
_STRONGEST_SHADE = 0.6  # the opacity of the shading in the cell that differs most from all rows
# Times the font's mean letter width, this gives the points that a table needs for each character of
# its cells. It includes an allowance for the row labels.
_POINTS_A_CHARACTER = 15


def under_lead(deck: Deck, lead: str, slide: Any = None) -> Box:
    """Return the area below a section's opening paragraph, and write that on any given slide."""
    if not lead:
        return deck.body
    words = Words(lead, 14 if len(lead) <= 240 else 11, muted=True)
    height = deck.setter.height([words], deck.body.width)
    if slide is not None:
        deck.text(slide, deck.body._replace(height=height), [words])
    return deck.body.inset(top=height + 10)


def split_to_fit(heights: Sequence[float], room: float) -> list[range]:
    """Split items into the fewest consecutive groups that each fit in `room`, evenly filled."""

    def runs(limit: float) -> list[range]:
        starts, used = [0], 0.0
        for place, height in enumerate(heights):
            if used and used + height > limit:
                starts.append(place)
                used = 0
            used += height
        return [range(*ends) for ends in zip(starts, [*starts[1:], len(heights)], strict=True)]

    fewest = len(runs(room))
    tighter = (runs(share * room) for share in (0.5, 0.6, 0.7, 0.8, 0.9, 1))
    return next(found for found in tighter if len(found) == fewest)


def add_table(deck: Deck, section: Section, block: blocks.TableBlock) -> None:
    width = deck.body.width
    for grid in block.parts(round(width / (_POINTS_A_CHARACTER * deck.setter.letter)), 6):
        size = 14 if len(grid.rows) <= 13 and len(grid.headings) <= 6 else 11
        labels = width * (0.25 if len(grid.headings) > 4 else 0.4)
        widths = [labels, *blocks.column_widths(grid, width - labels)]
        header = [small(""), *map(partial(_heading, deck), grid.headings, widths[1:])]
        numbers = [h.number + 1 for h in grid.headings if h.number is not None]
        title = section.title
        if 1 < len(numbers) < sum(h.number is not None for h in block.grid.headings):
            title += f", clusters {numbers[0]} to {numbers[-1]}"
        rows, notes = [*_grid_rows(grid, size)], " ".join(block.notes)
        _add_rows(deck, replace(section, title=title), widths, header, rows, notes)


def _heading(deck: Deck, heading: Heading, width: float) -> Words:
    if heading.number is None:
        return small(heading.text, "r")
    fill = deck.color(heading.color)
    words = Words("", 11, bold=True, align="r", color=deck.ink_on(fill), fill=fill)
    across = deck.setter.letters_in(words, width - 12)
    return replace(words, text=trait_by_trait(shortened(heading.plain, 56), across))


def _add_rows(
    deck: Deck, section: Section, widths: Sequence[float], header: list[Words],
    rows: list[list[Words]], notes: str,
) -> None:  # fmt: skip
    """Add a table over as many slides as it needs, repeating the header. Notes go on the last.

    Rows grow to fill a slide, up to three times their font size.
    """
    area, note = under_lead(deck, section.lead), Words(notes, 9 if rows[6:] else 12, muted=True)
    below = deck.setter.height([note], area.width) + 8 if notes else 0
    groups, top = _kept_together(rows), deck.row_height(header, widths) + 2
    heights = [[deck.row_height(row, widths) + 2 for row in group] for group in groups]
    runs = split_to_fit([*map(sum, heights[:-1]), sum(heights[-1]) + below], area.height - top)
    for number, run in enumerate(runs, 1):
        slide = deck.slide(section.title + f" ({number} of {len(runs)})" * (len(runs) > 1))
        under_lead(deck, section.lead, slide)
        own = np.concatenate([heights[place] for place in run])
        room = area.height - top - below * (run is runs[-1])
        taller = (np.maximum(own, least) for least in np.arange(3 * rows[0][0].size, 0, -1))
        own = next((each for each in taller if each.sum() <= room), own)
        shown = [header, *(row for place in run for row in groups[place])]
        deck.table(slide, area[:2], widths, shown, [top, *own], section.title)
        if notes and run is runs[-1]:
            place = area._replace(top=area.top + top + own.sum() + 8, height=below - 8)
            deck.text(slide, place, [note])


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
        style = Words("", size, muted=row.minor, align="r")
        cells = [replace(style, text=cell.text) for cell in grid.cells(row)]
        for place, cell in enumerate(grid.cells(row)):
            if cell.shade:
                full = Color(PAPER.above if cell.shade > 0 else PAPER.below)
                fill = full.faded(_STRONGEST_SHADE * abs(cell.shade))
                cells[place] = replace(cells[place], muted=False, fill=fill)
        label = Words(shortened(row.plain, 160), size, muted=row.minor, indent=12 * row.minor)
        yield [label, *cells]
