"""Finds the notes under a table. In doubt, a row is data."""

import re

from kmeans_core.base.arrays import Mask
from kmeans_core.tables.layout.edge_rows import EdgeRows
from kmeans_core.vocabulary.totals import NOTE_WORDS

TAIL_ROWS = 100

_NOTE = re.compile(
    rf"(?:{NOTE_WORDS})\b"
    r"|\(?\d+ (?:rows|records)|[-=_`\x1a]+$|(?:\S+\s+){5}",
    re.IGNORECASE,
)


def footer_start(rows: EdgeRows, used: Mask, valued: Mask) -> int:
    """Return the index in `rows` at which the notes under the table begin, or `len(rows)`."""
    start = len(rows)
    counts = rows.filled.sum(axis=1)
    has_values = (rows.values & valued).sum(axis=1)
    few = max(used.sum() / 2, 2 if used.sum() > 2 and valued.any() else 1)
    for row in range(len(rows) - 1, 0, -1):
        if not counts[row] or _is_note(rows, row, valued, few):
            start = row
        elif has_values[row] or counts[row] > few or used.sum() == 1:
            break
        elif start == row + 1 < len(rows) and _leads_scattered_notes(rows, row):
            start = row
    return start


def _is_note(rows: EdgeRows, row: int, valued: Mask, few: float) -> bool:
    cells = rows.cells(row)
    if len(cells) > few and not cells[0].startswith(("#", "//")):
        return False
    first = int(rows.filled[row].argmax())
    above = [texts[first] for texts in rows.texts[: max(row // 2, 1)]]

    def like_a_note(text: str) -> bool:
        return bool(_NOTE.match(text.strip()))

    has_values = (rows.values[row] & valued).any()
    if rows.is_remark(row) and not (has_values and cells[0].startswith("*")):
        return not rows.is_remark(0)
    if has_values:
        return False
    if like_a_note(cells[0]) and not any(map(like_a_note, above)):
        return True
    words_for_numbers = rows.words[row, first] and valued[first] and len(valued) > 1
    return bool(words_for_numbers or (first > 0 and rows.filled[: row // 2 + 1, 0].all()))


def _leads_scattered_notes(rows: EdgeRows, row: int) -> bool:
    return bool(rows.filled[row + 1].any() and not rows.filled[row + 1, 0])
