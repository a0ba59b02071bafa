"""Draws a grid as a PDF table, whose header repeats on each new page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

from PySide6.QtCore import QRectF

from kmeans_core.present.grid import Grid, Heading
from kmeans_core.present.report.blocks import Report, column_widths
from kmeans_gui.report.ink import PAPER, cluster_fill, shade_fill
from kmeans_gui.report.pdf.strip import (
    CELL,
    NOTE,
    PDF_CHIP_SIZE,
    TEXT_CENTER,
    TEXT_RIGHT,
    Strip,
    Type,
)

_ROWS_KEPT_TOGETHER = 3  # the fewest rows of a table that a page break may leave on either side


class PdfTables:
    def __init__(self, report: Report, width: float) -> None:
        self._width, self._fill = width, partial(cluster_fill, report)

    def strips(self, grid: Grid, plain: Type = CELL) -> Iterator[Strip]:
        strong, muted = replace(plain, bold=True), replace(plain, color=PAPER.muted)
        width, count, rows = self._width, len(grid.headings), list[Strip]()
        wanted = max(plain.width_of(row.label) for row in grid.rows if row.cell) + 30
        labels = min(wanted, (0.26 if count < 7 else 0.2) * width) if count > 4 else 0.4 * width
        widths = column_widths(grid, width - labels)
        lefts = [*accumulate(widths[:-1], initial=labels)]
        for row in grid.rows:
            strip, x = Strip(), 12 if row.minor else 0
            if row.cell is None:
                strip.keeps_with_next = True
                strip.text(row.label, 0, 9, width, strong)
            else:
                if row.cluster is not None:
                    strip.chip(row.cluster, self._fill(row.cluster), 0, 2)
                    x = PDF_CHIP_SIZE + 6
                kind = muted if row.minor else plain
                strip.text(row.label, x, 2.5, labels - x - 6, kind, most_lines=4)
                cells = list(zip(lefts, widths, grid.cells(row), strict=True))
                for left, across, cell in cells:
                    strip.text(
                        cell.text,
                        left + 2,
                        2.5,
                        across - 7,
                        plain if cell.shade else kind,
                        TEXT_RIGHT,
                        most_lines=4,
                    )
                strip.keeps_with_next = not any(cell.text for *_, cell in cells)
                for left, across, cell in cells:
                    if cell.shade:
                        box = QRectF(left, 0, across, strip.height + 2.5)
                        strip.box(box, shade_fill(cell.shade), behind=True)
            strip.rule(0, strip.reach(strip.height + 2.5), width)
            if row.minor and rows and not grid.rows[len(rows) - 1].minor:
                rows[-1].keeps_with_next = True
            rows.append(strip)
        header = self.header(grid.headings, labels, widths)
        yield from with_repeated_header(header, rows, whole=len(rows) <= 14)

    def header(
        self,
        headings: Sequence[Heading],
        x: float,
        widths: Sequence[float],
        *,
        centered: bool = False,
    ) -> Strip:
        strip, align = Strip(space_before=16), TEXT_CENTER if centered else TEXT_RIGHT
        top = PDF_CHIP_SIZE + 3 if any(heading.number is not None for heading in headings) else 0
        plain = []
        for heading, width in zip(headings, widths, strict=True):
            if heading.number is None:
                plain.append((heading.text, x, width))
            else:
                at = x + (width - PDF_CHIP_SIZE) / 2 if centered else x + width - PDF_CHIP_SIZE - 5
                strip.chip(heading.number, self._fill(heading.color), at, 0)
                strip.text(heading.text, x + 4, top, width - 9, NOTE, align, most_lines=4)
            x += width
        bottom = max(strip.height, NOTE.line)
        # Align the headings of columns other than clusters at the bottom.
        for text, x, width in plain:
            height = Strip().text(text, 0, 0, width - 9, NOTE)
            strip.text(text, x + 4, max(0, bottom - height), width - 9, NOTE, align)
        strip.rule(0, strip.reach(strip.height + 5), self._width, PAPER.faint)
        return strip


def with_repeated_header(header: Strip, rows: list[Strip], *, whole: bool = False) -> list[Strip]:
    """Return a table's strips, marked so that no page gets only its first or last two rows.

    With `whole`, all rows stay on one page.
    """
    header.keeps_with_next = True
    for place, row in enumerate(rows):
        row.header = header
        near_an_end = place < _ROWS_KEPT_TOGETHER - 1 or place >= len(rows) - _ROWS_KEPT_TOGETHER
        row.keeps_with_next |= (whole or near_an_end) and row is not rows[-1]
    return [header, *rows]
