"""The other ways in which a file or a database may write a category's levels."""

import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.prepare.preparation import CategoryStep
from kmeans_core.tables.cells import as_text, pieces
from kmeans_core.tables.table import Column
from kmeans_core.tables.values import NO_WORDS, YES_WORDS, level_key, read_levels

Spellings = tuple[tuple[str, str], ...]  # a cell's text in lower case, and its level

_ANSWERS = (*YES_WORDS, "1"), (*NO_WORDS, "0")


def spellings_in(column: Column) -> Spellings:
    """The cells that differ from their level in more than case: SPSS's codes, or "North."."""
    distinct = pc.unique(pa.chunked_array([as_text(piece) for _, piece in pieces(column.cells)]))
    codes, names = read_levels(pa.chunked_array([distinct]), column.style)
    levels = {level_key(level): level for level in column.categories()[1]}
    found = {
        cell.strip(" ").lower(): levels[level_key(names[code].as_py())]
        for cell, code in zip(distinct.to_pylist(), codes.tolist(), strict=True)
        if code >= 0
    }
    return tuple(sorted(pair for pair in found.items() if pair[0] != pair[1].lower()))


def other_spellings(step: CategoryStep, seen: Spellings) -> Spellings:
    """Those `seen` in the fit, TRUE for Yes, and 731 for the 00731 that a spreadsheet has cut."""
    levels = [level for level in (*step.levels, *step.pooled) if level]
    found = {level.lstrip("0"): level for level in levels if level.isdigit() and level.strip("0")}
    answers = [(words, level) for level in levels for words in _ANSWERS if level.lower() in words]
    if len(answers) == len(levels):
        found |= {word: level for words, level in answers for word in words}
    own = {level.lower() for level in levels}
    return tuple(pair for pair in (found | dict(seen)).items() if pair[0] not in own)
