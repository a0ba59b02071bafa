"""The other ways in which a file or a database may write a category's levels."""

import pyarrow.compute as pc

from kmeans_core.prepare.steps import CategoryStep
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.arrow_buffers import to_numpy
from kmeans_core.tables.values.cells import as_text, pieces
from kmeans_core.tables.values.parse import ANSWERS

Spellings = tuple[tuple[str, str], ...]  # a cell's text in lower case, and its level


def spellings_in(column: Column) -> Spellings:
    """The cells that differ from their level in more than case: SPSS's codes, or "North."."""
    codes, levels = column.categories()
    found: dict[str, str] = {}
    for rows, piece in pieces(column.cells):
        texts = as_text(piece)
        cells = texts.unique()
        own = codes[rows][to_numpy(pc.index_in(cells, texts))].tolist()
        pairs = zip(cells.to_pylist(), own, strict=True)
        found |= {cell.strip(" ").lower(): levels[code] for cell, code in pairs if code >= 0}
    return tuple(sorted(pair for pair in found.items() if pair[0] != pair[1].lower()))


def other_spellings(step: CategoryStep, seen: Spellings) -> Spellings:
    """Those `seen` in the fit, TRUE for Yes, and 731 for the 00731 that a spreadsheet has cut."""
    levels = [level for level in (*step.levels, *step.pooled) if level]
    found = {level.lstrip("0"): level for level in levels if level.isdigit() and level.strip("0")}
    answers = [
        (words, level) for level in levels for words in ANSWERS.values() if level.lower() in words
    ]
    if len(answers) == len(levels):
        found |= {word: level for words, level in answers for word in words}
    found |= {f"{cell}.0": level for cell, level in seen if cell.isdigit()}
    for level in levels:
        found |= dict.fromkeys((level.lower().removesuffix("."), f"{level.lower()}."), level)
    own = {"", *(level.lower() for level in levels)}
    return tuple(pair for pair in (found | dict(seen)).items() if pair[0] not in own)
