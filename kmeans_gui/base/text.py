"""Keeps users' text as text. Qt reads tooltips and plot titles as HTML, and `&` as a shortcut."""

import csv
import html
import io
from collections.abc import Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

from kmeans_core.base.wording import shortened


def literal(text: str) -> str:
    """HTML that reads exactly as `text`."""
    return html.escape(text).replace("\n", "<br>")


def tip(*lines: str) -> str:
    """A tooltip that wraps. With nothing to say it is empty, so that none shows."""
    said = "\n".join(line for line in lines if line)
    return f"<qt>{literal(said)}</qt>" if said else ""


def caption(text: str, limit: int = 40) -> str:
    """For a button or a menu item."""
    return shortened(text, limit).replace("&", "&&")


def elided(name: str, others: Iterable[str], metrics: QFontMetrics, width: int) -> str:
    """Cut at its end, which reads best, unless one of the `others` starts with the same words."""
    start = metrics.elidedText(name, Qt.TextElideMode.ElideRight, width)
    if any(other.startswith(start.removesuffix("…")) for other in others):
        return elided_in_the_middle(name, metrics, width)
    return start


def elided_in_the_middle(words: str, metrics: QFontMetrics, width: int) -> str:
    """It keeps the last words whole, since a label often ends in its answer."""
    advance = metrics.horizontalAdvance
    if advance(words) > width:
        first = len(words) - width  # a letter takes a pixel at least, so no earlier one can fit
        for place in (at for at, letter in enumerate(words) if letter == " " and at > first):
            if (taken := advance(words[place:])) <= width / 2:
                start = metrics.elidedText(words, Qt.TextElideMode.ElideRight, width - taken)
                return start + words[place:]
    return metrics.elidedText(words, Qt.TextElideMode.ElideMiddle, width)


def tab_separated(rows: Iterable[Sequence[str]]) -> str:
    """For the clipboard, with any cell that a spreadsheet would run made harmless."""
    from kmeans_core.tables.formats.text.formula_guard import guard_text

    out = io.StringIO()
    csv.writer(out, "excel-tab", lineterminator="\n").writerows(
        map(guard_text, row) for row in rows
    )
    return out.getvalue()
