"""Finds the separator and the options of a column whose cells list several ticked answers.

The limits here are judgements. Nothing depends on the column's name or on the order of its rows.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.base.notices import UserError
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.arrow_buffers import from_numpy

_SEPARATORS = (";", "|", "\n", ",")  # the comma is last, since options may hold commas
_RARE_SEPARATORS = ("/", " ")  # separators that are never guessed, as ordinary text has them too
_MOST_OPTIONS = 60
# An answer that fewer rows give, or a smaller share of them, was written in under "Other".
_FEWEST_ROWS, _LEAST_SHARE = 5, 0.005
# The listed options must make up this share of all answers. Free text has far less.
_LEAST_COVERED = 0.8
_LEAST_SEVERAL = 0.05  # the share of the filled cells that must have several answers
_GLANCED_ROWS, _MOST_CELLS = 1_000, 50_000

Answers = Counter[tuple[str, ...]]  # the number of rows that give each list of answers


@dataclass(frozen=True)
class TickedOptions:
    """The options found in a column of ticked answers, with their separator and counts."""

    separator: str
    rows: dict[str, int]  # for each option, the rows that ticked it; the commonest comes first
    is_certain: bool  # whether the options combine freely, unlike the parts of an address or a name


def _option_key(option: str) -> str:
    """Return what the spellings of one option share. Case and spaces do not count."""
    return option.lower().replace(" ", "")


def _some_cells(column: Column) -> Counter[str]:
    return Counter(filter(None, column.texts(sample_rows(len(column.cells), _GLANCED_ROWS))))


def _separators_in(column: Column) -> list[str]:
    """Return the separators that a sample of the column's cells holds."""
    cells = _some_cells(column) if column.kind in ("text", "category") else ()
    return [separator for separator in _SEPARATORS if any(separator in cell for cell in cells)]


def options_in(column: Column, separator: str = "") -> TickedOptions:
    """Return the options that the cells list, or raise `UserError`. Any `separator` is used."""
    found = _split(_cell_counts(column), separator) if separator else find_options(column)
    if found is None:
        between = f"“{separator}”" if separator else "commas, semicolons, bars or line breaks"
        raise UserError(
            f"Split at {between}, the cells of {column.name} list no options that "
            f"{_FEWEST_ROWS} or more rows share. Give another separator."
        )
    return found


def options_in_counts(cells: Column, rows: Floats, separator: str) -> TickedOptions | None:
    """Return the options that these distinct cells list, given the number of rows with each."""
    common = np.argsort(-rows, kind="stable")[:_MOST_CELLS]
    counts = zip(cells.texts(common), rows[common].astype(int).tolist(), strict=True)
    return _split(dict(counts), separator)


def options_by_separator(column: Column) -> dict[str, TickedOptions]:
    """Return the options that each usable separator gives, with the likeliest first."""
    cells, separators = _cell_counts(column), (*_SEPARATORS, *_RARE_SEPARATORS)
    found = filter(None, (_split(cells, separator) for separator in separators))
    ranked = sorted(found, key=lambda o: (o.separator in _RARE_SEPARATORS, not o.is_certain))
    return {options.separator: options for options in ranked}


def unlisted_options(column: Column, separator: str, listed: Iterable[str]) -> int:
    """Count the ticked options in a column that are not yet listed, as a later file may have."""
    found = _split(_cell_counts(column), separator)
    return len({*map(_option_key, found.rows if found else ())} - {*map(_option_key, listed)})


def _cell_counts(column: Column) -> dict[str, int]:
    """Return the number of rows that hold each of the commonest texts."""
    codes, levels = (column if column.kind == "text" else column.reread("category")).levels()
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    common = np.argsort(-counts, kind="stable")[:_MOST_CELLS]
    texts = levels.take(from_numpy(common)).to_pylist()
    return dict(zip(texts, counts[common].tolist(), strict=True))


def find_options(column: Column, *, only_certain: bool = False) -> TickedOptions | None:
    """Return the options that the column's cells list, or None if they list none."""
    likely = _separators_in(column)
    # Try a few cells first, which spares most columns of a large table a count of all their values.
    if only_certain:
        likely = [separator for separator in likely if _split(_some_cells(column), separator)]
    if not likely:
        return None
    cells = _cell_counts(column)
    found = [each for separator in likely if (each := _split(cells, separator))]
    certain = [each for each in found if each.is_certain]
    return next(iter(certain if certain or only_certain else found), None)


def _split(cells: Mapping[str, int], separator: str) -> TickedOptions | None:
    """Return the options that this separator gives. `cells` has the rows that hold each text."""
    answers, spellings = Answers(), Counter[str]()
    for cell, count in cells.items():
        pieces = [*filter(None, (piece.strip(" \r") for piece in cell.split(separator)))]
        answers[tuple(map(_option_key, pieces))] += count
        spellings.update(dict.fromkeys(pieces, count))
    by_use = sorted(spellings, key=lambda piece: (spellings[piece], piece))
    names = {_option_key(piece): piece for piece in by_use}  # the commonest spelling wins
    fewest = max(_FEWEST_ROWS, _LEAST_SHARE * answers.total())
    answers = _with_whole_options(answers, separator, fewest)
    rows = _rows_by_answer(answers)
    options = sorted((key for key in rows if rows[key] >= fewest), key=lambda k: (-rows[k], k))
    several = sum(count for listed, count in answers.items() if len(listed) > 1)
    if len(options) < 2 or several < _LEAST_SEVERAL * answers.total():
        return None
    is_covered = sum(rows[key] for key in options[:_MOST_OPTIONS]) >= _LEAST_COVERED * rows.total()

    def name(key: str) -> str:
        pattern = rf" *{re.escape(separator)} *".join(
            re.escape(names[piece]) for piece in key.split(separator)
        )
        written = (found[0] for cell in sorted(cells) if (found := re.search(pattern, cell)))
        return next(written, key) if separator in key else names[key]

    return TickedOptions(
        separator,
        {name(key): rows[key] for key in options[:_MOST_OPTIONS]},
        is_covered and len(options) <= _MOST_OPTIONS and _combine_freely(answers, options),
    )


def _rows_by_answer(answers: Answers) -> Counter[str]:
    rows = Counter[str]()
    for listed, count in answers.items():
        rows.update(dict.fromkeys(listed, count))
    return rows


def _with_whole_options(answers: Answers, separator: str, fewest: float) -> Answers:
    """Join the pieces that only ever occur side by side, as in "Bus, tram or train"."""
    rows, pairs = _rows_by_answer(answers), Counter[tuple[str, str]]()
    for listed, count in answers.items():
        pairs.update(dict.fromkeys(pairwise(listed), count))
    joined = {(a, b) for (a, b), n in pairs.items() if rows[a] == n == rows[b] and n >= fewest}
    whole = Answers()
    for listed, count in answers.items():
        options = list(listed[:1])
        for pair in pairwise(listed):
            options.append(options.pop() + separator + pair[1] if pair in joined else pair[1])
        whole[tuple(options)] += count
    return whole


def _combine_freely(answers: Answers, options: Iterable[str]) -> bool:
    """Return whether the pieces of the cells combine freely, as ticked options do.

    In "Town, County" or "Yes, often" each piece keeps its position. A path such as
    "Home|Garden|Tools" has no more combinations than pieces, and a sequence of events repeats its
    pieces.
    """
    known = set(options)
    lists = [[key for key in listed if key in known] for listed in answers]
    first, later = {key for each in lists for key in each[:1]}, set[str]()
    for each in lists:
        later.update(each[1:])
    repeats = sum(count for listed, count in answers.items() if len(set(listed)) < len(listed))
    return (
        2 * len(first & later) >= len(known) >= 3
        and len({frozenset(each) for each in lists if each}) > len(known)
        and repeats < _LEAST_SEVERAL * answers.total()
    )
