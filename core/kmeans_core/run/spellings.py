"""Lists the other ways in which a file or a database may spell a category's levels."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pyarrow.compute as pc

from kmeans_core.tables.formats.text.formula_guard import guard_text
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.arrow_buffers import to_numpy
from kmeans_core.tables.values.cells import as_text, is_number_type, pieces
from kmeans_core.tables.values.parse import level_key
from kmeans_core.vocabulary.cells import ANSWERS

# Pairs of a cell's text in lower case and the level it means.
Spellings = tuple[tuple[str, str], ...]

_PADDED_WHOLE_NUMBER = re.compile(r"^(-?\d+)[.,]0+$")
_PADDED_NUMBER = re.compile(r"^(-?\d+(?=\.0+$)|-?\d+\.\d*[1-9])\.?0+$")
_LEADING_ZEROS = re.compile(r"^0+(?=\d+$)")


def spellings_in(column: Column) -> Spellings:
    """Return (cell, level) for each cell that differs from its level in more than case.

    Examples are the SPSS code 1 for "Male", and "North." for "North".
    """
    if order := column.style.order:
        as_words = replace(column.style, kind="category", order=(), otherwise_numbers=False)
        steps = {level_key(step): step for step in order}
        pairs = (
            (cell, level_key(level))
            for cell, level in spellings_in(replace(column, style=as_words))
        )
        return tuple((cell, steps[key]) for cell, key in pairs if key in steps)
    if column.numbers is not None:
        return ()
    codes, levels = column.categories()
    found: dict[str, str] = {}
    for rows, piece in pieces(column.cells):
        texts = as_text(piece)
        cells = texts.unique()
        own = codes[rows][to_numpy(pc.index_in(cells, texts))].tolist()
        coded = zip(cells.to_pylist(), own, strict=True)
        found |= {cell.strip(" ").lower(): levels[code] for cell, code in coded if code >= 0}
    return tuple(sorted(pair for pair in found.items() if pair[0] != pair[1].lower()))


def other_spellings(levels: Sequence[str], seen: Spellings) -> Spellings:
    """Return (spelling, level) pairs that a new file may use, including those `seen` in the fit.

    Examples are TRUE for Yes, 731 for 00731, and '-A, which is how a CSV export escapes -A.
    """
    levels = [level for level in levels if level]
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


def padded_codes(column: Column, levels: Sequence[str], others: Spellings) -> Spellings:
    """Return (cell, level) for each known code that is padded with zeros, like 007 or 1.00."""
    known = {level.lower(): level for level in levels} | dict(others)
    if not any(spelling[-1:].isdigit() for spelling in known):
        return ()
    # Strip zeros after a fraction only in numeric cells. As text, 1.10 and 1.1 may be different
    # levels.
    padded = _PADDED_NUMBER if is_number_type(column.cells.type) else _PADDED_WHOLE_NUMBER
    cells = {
        cell for _, piece in pieces(column.cells) for cell in as_text(piece).unique().to_pylist()
    }
    bare = {cell: padded.sub(r"\1", cell.strip()) for cell in cells if cell.strip() not in known}
    bare = {
        cell: code if code in known else _LEADING_ZEROS.sub("", code) for cell, code in bare.items()
    }
    return tuple((cell, known[code]) for cell, code in sorted(bare.items()) if code in known)
