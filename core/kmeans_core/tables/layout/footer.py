"""Finds the totals and notes under a table. In doubt, a row is data."""

import re

import numpy as np

from kmeans_core.base.arrays import Mask
from kmeans_core.tables.layout.edge_rows import Rows

TAIL_ROWS = 100

SUM_WORDS = (
    r"(?:grand |sub-?|sous-|overall )?total(?:s| général| general| geral)?|sum|(?:eind)?totaal"
    r"|(?:zwischen|gesamt)?summe|(?:gesamt)?ergebnis|(?:ins)?gesamt|totales?(?: complessivo)?"
    r"|somme|summ?a|razem|celkem|итого|всего|合计|合計|总计"
)
_TOTAL = re.compile(rf"(?:{SUM_WORDS})\b", re.IGNORECASE)
_ONLY_TOTAL = re.compile(rf"\W*(?:{SUM_WORDS})\W*", re.IGNORECASE)
_STATISTIC = re.compile(
    r"(?:average|avg|mean|median|(?:min|max)(?:imum)?|count|std|stdev|mittelwert|moyenne)\W*",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"(?:(?:foot)?notes?|sources?|quelle|fuente|generated|exported|printed|end of)\b"
    r"|\(?\d+ (?:rows|records)|[-=_`\x1a]+$|(?:\S+\s+){5}",
    re.IGNORECASE,
)


def footer_start(rows: Rows, used: Mask, valued: Mask) -> int:
    """The first of a table's last `rows` that is no longer data, or their count."""
    start = len(rows)
    counts = rows.filled.sum(axis=1)
    has_values = (rows.values & valued).sum(axis=1)
    few = max(used.sum() / 2, 2 if used.sum() > 2 and valued.any() else 1)
    for row in range(len(rows) - 1, 0, -1):
        if not counts[row] or _is_total(rows, row, valued) or _is_note(rows, row, valued, few):
            start = row
        elif has_values[row] or counts[row] > few or used.sum() == 1:
            break
        elif start == row + 1 < len(rows) and _leads_scattered_notes(rows, row):
            start = row
    return start


def _is_note(rows: Rows, row: int, valued: Mask, few: float) -> bool:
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


def _leads_scattered_notes(rows: Rows, row: int) -> bool:
    return bool(rows.filled[row + 1].any() and not rows.filled[row + 1, 0])


def _is_total(rows: Rows, row: int, valued: Mask) -> bool:
    """A label alone is not enough: Total is also an oil company."""
    labels = [rows.texts[row][column].strip() for column in np.flatnonzero(rows.words[row])]
    label = labels[0] if labels else ""
    if _STATISTIC.fullmatch(label):
        # Max and Min are also people, unless they stand under another such row.
        firsts = [rows.cells(above)[:1] for above in range(max(row - 6, 0), row)]
        in_a_block = any(_TOTAL.match(c) or _STATISTIC.fullmatch(c) for f in firsts for c in f)
        if label[:3].lower() in ("min", "max") and not in_a_block:
            return False
        return len(labels) == 1 and not any(label in texts for texts in rows.texts[:row])
    if label and sum(label in texts for texts in rows.texts[:row]) >= 3:
        return False  # a category, or the last of many subtotals, which are judged together
    unlabelled = not labels and (rows.filled[:row].all(axis=0) & ~rows.filled[row]).any()
    if not (_TOTAL.match(label) or (unlabelled and row > 2)):
        return False
    columns = valued & rows.numbers[row]
    if not columns.any():
        return bool(_ONLY_TOTAL.fullmatch(label)) and len(labels) == 1
    parts = [above for above in range(row) if not any(map(_TOTAL.match, rows.cells(above)[:1]))]
    for decimal in ".,":
        total = rows.amounts(row, columns, decimal)
        amounts = np.array([rows.amounts(above, columns, decimal) for above in parts], ndmin=2)
        if not amounts.size:
            return False
        sums = np.nansum(amounts, axis=0)
        adds_up = np.isclose(total, sums, rtol=1e-3) & (sums != 0)
        # These may be only the last rows of many, so a total may be more than their sum.
        covers = adds_up | ((total > sums) & (sums > 0) & (len(rows) >= TAIL_ROWS))
        largest = np.nan_to_num(amounts).max(axis=0)
        too_small = (total < largest).all() and not (amounts < 0).any()
        if unlabelled:
            if covers.all() and (adds_up.all() or (len(total) > 1 and (total > sums).all())):
                return True
        elif covers.any() or (
            _ONLY_TOTAL.fullmatch(label) and len(set(labels)) == 1 and not too_small
        ):
            return True
    return False
