"""The other ways in which a file or a database may write a category's levels."""

import re

import pyarrow.compute as pc

from kmeans_core.prepare.steps import CategoryStep
from kmeans_core.tables.formats.text.formula_guard import guard_text
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.arrow_buffers import to_numpy
from kmeans_core.tables.values.cells import as_text, is_number_type, pieces
from kmeans_core.vocabulary.cells import ANSWERS

Spellings = tuple[tuple[str, str], ...]  # a cell's text in lower case, and its level

_PADDING_OF_A_WHOLE_NUMBER = re.compile(r"^(-?\d+)[.,]0+$")
_ANY_PADDING = re.compile(r"^(-?\d+(?=\.0+$)|-?\d+\.\d*[1-9])\.?0+$")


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
    """Those `seen` in the fit, TRUE for Yes, 731 for 00731, and '-A as an export writes -A."""
    levels = [level for level in (*step.levels, *step.pooled) if level]
    found = {level.lstrip("0"): level for level in levels if level.isdigit() and level.strip("0")}
    answers = [
        (words, level) for level in levels for words in ANSWERS.values() if level.lower() in words
    ]
    if len(answers) == len(levels):
        found |= {word: level for words, level in answers for word in words}
    for level in levels:
        found |= dict.fromkeys((level.lower().removesuffix("."), f"{level.lower()}."), level)
        if not level[0].isalnum():
            found[guard_text(level).lower()] = level
    own = {"", *(level.lower() for level in levels)}
    return tuple(pair for pair in (found | dict(seen)).items() if pair[0] not in own)


def padded_codes(column: Column, step: CategoryStep, others: Spellings) -> Spellings:
    """The column's cells that are a known code with more zeros, as 1.0000 is 1."""
    known = {level.lower(): level for level in (*step.levels, *step.pooled)} | dict(others)
    if not any(spelling[-1:].isdigit() for spelling in known):
        return ()
    # In text, 1.10 may be another level than 1.1.
    padding = _ANY_PADDING if is_number_type(column.cells.type) else _PADDING_OF_A_WHOLE_NUMBER
    cells = {
        cell for _, piece in pieces(column.cells) for cell in as_text(piece).unique().to_pylist()
    }
    bare = {cell: padding.sub(r"\1", cell.strip()) for cell in cells if cell.strip() not in known}
    return tuple((cell, known[code]) for cell, code in sorted(bare.items()) if code in known)
