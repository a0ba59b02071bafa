"""Escapes and shortens users' text for display.

Qt reads tooltips and plot titles as HTML, and `&` in a button or menu as a keyboard shortcut.
"""

import csv
import html
import io
from collections.abc import Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

from kmeans_core.base.wording import shortened


def literal(text: str) -> str:
    """Return `text` escaped as HTML, with its line breaks kept."""
    return html.escape(text).replace("\n", "<br>")


def tip(*lines: str) -> str:
    """Return the lines as an escaped tooltip that wraps, or "" (no tooltip) if all are empty."""
    said = "\n".join(line for line in lines if line)
    return f"<qt>{literal(said)}</qt>" if said else ""


def caption(text: str, limit: int = 40) -> str:
    """Return `text` shortened for a button or menu item, with `&` escaped."""
    return shortened(text, limit).replace("&", "&&")


def elided(name: str, others: Iterable[str], metrics: QFontMetrics, width: int) -> str:
    """Return `name` shortened with "…" to `width` pixels.

    The end is cut, unless one of the `others` would then look the same. In that case the middle is,
    as it is where the name ends in brackets, which tell it from a namesake.
    """
    start = metrics.elidedText(name, Qt.TextElideMode.ElideRight, width)
    if name.endswith(")") or any(other.startswith(start.removesuffix("…")) for other in others):
        return elided_in_the_middle(name, metrics, width)
    return start


def elided_in_the_middle(words: str, metrics: QFontMetrics, width: int) -> str:
    """Return `words` with the middle cut out, to fit `width` pixels.

    The last words stay whole, since a label often ends in the answer to a survey question.
    """
    advance = metrics.horizontalAdvance
    if advance(words) > width:
        # Limit the search for an ending to keep: a letter is at least one pixel wide, so no more
        # than `width` of them fit.
        first = len(words) - width
        for place in (at for at, letter in enumerate(words) if letter == " " and at > first):
            if (taken := advance(words[place:])) <= width / 2:
                start = metrics.elidedText(words, Qt.TextElideMode.ElideRight, width - taken)
                return start + words[place:]
    return metrics.elidedText(words, Qt.TextElideMode.ElideMiddle, width)


def fitted_lines(words: str, metrics: QFontMetrics, width: int, most: int) -> list[str]:
    """Return `words` wrapped into at most `most` lines of `width` pixels, cut with "…" to fit."""
    lines = [""]
    for word in words.split():
        longer = f"{lines[-1]} {word}".lstrip()
        stays = not lines[-1] or len(lines) == most or metrics.horizontalAdvance(longer) <= width
        lines[-1:] = [longer] if stays else [lines[-1], word]
    return [metrics.elidedText(line, Qt.TextElideMode.ElideRight, width + 1) for line in lines]


def tab_separated(rows: Iterable[Sequence[str]]) -> str:
    """Return the rows as tab-separated text, escaping cells that a spreadsheet would run."""
    from kmeans_core.tables.formats.text.formula_guard import guard_text

    out = io.StringIO()
    csv.writer(out, "excel-tab", lineterminator="\n").writerows(
        map(guard_text, row) for row in rows
    )
    return out.getvalue()
