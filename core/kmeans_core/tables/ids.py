"""Decides when two ids are the same, for summaries, refresh, applying and SQL alike.

`choose_rule` picks a rule once, from the values, and the run's settings store it. `id_codes`
numbers the ids of one column under it, and `shared_codes` those of two tables. Spaces around an id
never count.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, assert_never

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.memo import memoize
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.tables.table import Column, Table, numbers_of
from kmeans_core.tables.values.arrow_buffers import (
    from_numpy,
    from_texts,
    matches_pattern,
    scalar,
    to_numpy,
)
from kmeans_core.tables.values.cells import as_text, take
from kmeans_core.tables.values.parse import level_keys, read_spellings
from kmeans_core.vocabulary.folding import words_in
from kmeans_core.vocabulary.orders import IDENTIFIERS

# The rule for when two ids are the same. "exact" compares them as written, so c8x and C8X differ,
# and so do 1.1 and 1.10. "number" also treats the whole numbers 007, 7 and 7.0 as one id. "loose"
# ignores case in text, and compares numbers by value.
IdRule = Literal["exact", "number", "loose"]
# A column of ids as a pair: each row's index among the distinct ids (-1 if missing), and a key for
# each distinct id that is the same in every file.
IdCodes = tuple[Ints, pa.Array]

_WHOLE_NUMBER = r"^0*(\d+)(?:\.0*)?$"
_FRACTION = r"^\d+\.\d*[1-9]"
_EMAIL = r"^[^@\s]+@[^@\s]+\.[^@\s]+$"
# Matches a code: one word with a digit, or with a capital after a small letter.
_CODE = r"^\S*(\d|\p{Ll}\p{Lu})\S*$"
MOST_CATEGORIES = 20  # a column with at most this many values lists types rather than individuals
_EXACT_BELOW = 2**53  # from this size on, a float loses an id's last digits


def choose_rule(column: Column) -> IdRule:
    """Return the rule for when two ids in a column are the same: "exact", unless another is safe.

    E-mail addresses ignore case. Whole numbers ignore zeros, which spreadsheets add and drop,
    unless leading zeros tell two of them apart.
    """
    if column.kind == "date" or not len(texts := spellings_of(column)[1]):
        return "exact"
    if matches_pattern(texts, _EMAIL).mean() > 0.5:
        return "loose"
    if (
        matches_pattern(texts, _WHOLE_NUMBER).mean() <= 0.5
        or matches_pattern(texts, _FRACTION).any()
    ):
        return "exact"
    if not matches_pattern(texts, r"^0\d").any():
        return "number"
    padded = pc.replace_substring_regex(texts, r"^(\d+)\.0*$", r"\1")
    return "number" if len(padded.unique()) == len(_bare_numbers(texts).unique()) else "exact"


def rule_for_values(column: Column) -> IdRule:
    """Return the rule for when two values are the same, in a column of either ids or categories.

    Ids are codes, such as A17 or xKq, and there are many of them. Where the codes are few, or are
    read as numbers, the column's name breaks the tie. All other columns get "loose".
    """
    words = words_in(column.name)
    is_named = bool(words) and words[-1] in IDENTIFIERS
    if column.kind == "date" or column.style.computed:
        return "loose"
    if column.kind == "number":
        return "exact" if is_named and choose_rule(column) == "exact" else "loose"
    texts = spellings_of(column)[1]
    are_codes = len(texts) and matches_pattern(texts, _CODE).mean() > 0.5
    is_id = are_codes and not column.style.labels and (is_named or len(texts) > MOST_CATEGORIES)
    return choose_rule(column) if is_id else "loose"


def id_codes(
    column: Column, rule: IdRule, progress: Progress = SILENT, *, is_part: bool = False
) -> IdCodes:
    """Return a number for each row's id, equal for equal ids. Dates always match by value.

    Set `is_part` if the keys will be compared with those of another batch or file.
    """
    column.parse(progress)
    if column.kind == "date":
        return _distinct_numbers(numbers_of(column))
    match rule:
        case "exact":
            return spellings_of(column)
        case "number":
            codes, texts = spellings_of(column)
            return _merged(codes, _bare_numbers(texts))
        case "loose":
            return _loose_codes(column, is_part)
        case _:
            assert_never(rule)


def shared_codes(columns: Sequence[Column], rule: IdRule) -> list[Ints]:
    """Return, for each column's rows, numbers that are equal for the same id, and -1 for none."""
    found = [id_codes(column, rule, is_part=True) for column in columns]
    keys = pa.concat_arrays([keys.cast(pa.large_string()) for _, keys in found])
    ends = np.cumsum([len(keys) for _, keys in found])
    numbers = np.split(to_numpy(keys.dictionary_encode().indices), ends[:-1])
    return [np.append(own, -1)[codes] for own, (codes, _) in zip(numbers, found, strict=True)]


@memoize
def spellings_of(column: Column) -> IdCodes:
    """Return the column's ids as they are written."""
    if not len(column.cells):
        return np.empty(0, np.int32), from_texts([])
    cells = pa.chunked_array([as_text(chunk) for chunk in column.cells.chunks if len(chunk)])
    encoded = cells.dictionary_encode()
    codes = np.concatenate([to_numpy(chunk.indices) for chunk in encoded.chunks])
    written = encoded.chunks[-1].dictionary
    texts = pc.utf8_trim_whitespace(pc.replace_substring(written, "\u00a0", " "))
    blank = read_spellings(pa.chunked_array([written]), _as_category(column).style)[0] < 0
    return _merged(codes, texts.take(from_numpy(np.arange(len(texts)), blank)))


def row_texts(table: Table, names: Sequence[str], rows: Ints) -> pa.Array:
    """Return a text key for each of these rows, made by joining its cells in the named columns."""
    cells = (as_text(take(table.column(name).cells, rows)) for name in names)
    return pc.binary_join_element_wise(*cells, scalar("\N{INFORMATION SEPARATOR ONE}"))


def with_texts(column: Column, texts: pa.Array) -> Column:
    """Return a copy of the column with these texts as its cells, parsed in the same way."""
    return replace(column, cells=pa.chunked_array([texts.cast(pa.string())]))


def _loose_codes(column: Column, is_part: bool) -> IdCodes:
    if column.kind != "number":
        codes, names = _as_category(column).levels()
        return codes, level_keys(names)
    numbers = numbers_of(column)
    if not len(column.strays()) and not (np.abs(numbers) >= _EXACT_BELOW).any():
        return _distinct_numbers(numbers)
    # Compare the cells as text, so that an id such as C536 among numeric ones is not lost.
    codes, names = _as_category(column).levels()
    keys = level_keys(names).cast(pa.string())
    if is_part:  # Key numeric ids by their value, to match batches in which all ids are numbers.
        values = numbers_of(with_texts(column, names)) + 0.0
        is_exact = from_numpy(np.abs(values) < _EXACT_BELOW)
        keys = pc.if_else(is_exact, as_text(from_numpy(np.nan_to_num(values))), keys)
    return _merged(codes, keys)


def _as_category(column: Column) -> Column:
    """Return a column of ids read as categories, in which words such as NULL and N/A are blanks."""
    if column.kind == "text":
        return replace(column, style=replace(column.style, otherwise_numbers=True))
    return column.reread("category")


def _bare_numbers(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, _WHOLE_NUMBER, r"\1")


def _merged(codes: Ints, keys: pa.Array) -> IdCodes:
    """Renumber ids so that those with equal keys share a number. A null key becomes -1."""
    encoded = keys.dictionary_encode()
    return np.append(to_numpy(encoded.indices, -1), np.int32(-1))[codes], encoded.dictionary


def _distinct_numbers(numbers: Floats) -> IdCodes:
    # Adding 0.0 turns -0 into 0, so that both are one id.
    encoded = from_numpy(numbers + 0.0, np.isnan(numbers)).dictionary_encode()
    return to_numpy(encoded.indices, -1), as_text(encoded.dictionary)
