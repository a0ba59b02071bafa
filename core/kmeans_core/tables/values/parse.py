"""Parses cells into numbers, dates or category levels, once their notation has been decided."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import zip_longest
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.sql_dialects import SqlType
from kmeans_core.base.threads import parallel_map
from kmeans_core.tables.options import Kind
from kmeans_core.tables.values import dates
from kmeans_core.tables.values.arrow_buffers import (
    from_numpy,
    from_texts,
    is_among,
    matches_pattern,
    to_floats,
    to_numpy,
    whole,
)
from kmeans_core.tables.values.cells import (
    MIXED,
    Cells,
    CellType,
    as_text,
    cell_types,
    format_places,
    is_date_type,
    is_number_type,
    pieces,
    windows,
)
from kmeans_core.tables.values.durations import DurationForm, read_durations
from kmeans_core.tables.values.notations import Notation, split_endings, without_flags
from kmeans_core.tables.values.numerals import OTHER_MARK, multiplied, numeral, read_numbers
from kmeans_core.vocabulary.cells import ANSWERS, MISSING_WORDS, NO_ANSWER

_FULL_STOP = r"([^.])\.$"
_AROUND_A_NUMBER = r"^\s*(?:[<>≤≥]=?(.+)|(.*\d)\+\s*|(\d|10)\s*[-–=:(]\s*\pL{2}.*)$"


@dataclass(frozen=True)
class Variant:
    """Says how one of several stacked files writes a column. None means the column's usual way."""

    decimal: str | None = None
    day_first: bool | None = None
    prefix: str | None = None
    suffix: str | None = None
    from_numbers: bool | None = None
    notation: Notation | None = None
    duration: DurationForm | None = None
    multiplier: float | None = None


@dataclass(frozen=True)
class Style:
    """Says how to read a column's cells, so that every batch of a file is read the same way."""

    kind: Kind
    decimal: str = "."
    day_first: bool = False
    prefix: str = ""
    suffix: str = ""
    yes_no: bool = False  # whether yes/no words are read as 1 and 0
    # Whether the categories are numeric codes, so that "NA" is missing.
    otherwise_numbers: bool = False
    loose: bool = False  # whether to also read the numbers in "<5", "4+" and "1 - Never"
    # Answers such as "more than 4", in lower case, with their values.
    open_ends: tuple[tuple[str, float], ...] = ()
    from_numbers: bool = False  # whether the dates are written as numbers
    last_short_year: int | None = None  # the latest year that a two-digit year can mean
    # Whether times with a zone are converted to UTC, as in projects saved in file format 2.
    in_utc: bool = False
    # A name shared by the columns that a step made as one series, such as one for each month.
    series: str = ""
    spread: bool = False  # whether a summary made this column for one value of another column
    # Whether a summary copied this column unchanged, since all rows of an id have the same value.
    trait: bool = False
    missing_values: tuple[str, ...] = ()
    missing_ranges: tuple[tuple[float, float], ...] = ()
    labels: tuple[tuple[str, str], ...] = ()  # pairs of a code and its value label
    notation: Notation = ""  # the numbers' endings, such as K for thousands, or CR
    # How durations are written, if the cells are durations (in seconds).
    duration: DurationForm = ""
    # Converts a stored number to the one the user sees: 100 where 0.428 shows as 42.8%, and 86,400
    # for a duration stored in days. It does not apply to text cells.
    multiplier: float = 1.0
    number_format: str = ""  # the workbook's format, such as "0.0%", kept for an xlsx export
    other_formats: tuple[str, ...] = ()  # formats of the cells that differ from `number_format`
    description: str = ""  # the variable's label in SPSS, Stata or SAS, which an export keeps
    order: tuple[str, ...] = ()  # rating words from low to high, read as 1, 2 and so on
    computed: bool = False  # whether a formula made the column, so that -1 or 99 is no "unknown"
    # If stacked files write the column in several ways, how to read each way, one for each of
    # `other_formats`. This lets every cell stay as it was written.
    variants: tuple[Variant, ...] = ()
    sql_type: SqlType | None = None  # the column's type in the database that it was read from
    # Whether stacking added this column, to name each row's file or sheet.
    names_source: bool = False


def styles_by_place(style: Style) -> list[Style]:
    """Return the parsing settings for each number format or notation that a column's cells use."""
    styles = [plain := replace(style, variants=(), other_formats=())]
    for code, variant in zip_longest(style.other_formats, style.variants):
        changes = {k: v for k, v in vars(variant or Variant()).items() if v is not None}
        styles.append(replace(plain, number_format=code or "", **changes))
    return styles


def by_variant(read: Callable[[pa.Array, Style], Floats], cells: pa.Array, style: Style) -> Floats:
    """Parse a column of stacked files with `read`, each cell in the notation of its own file."""
    if not style.variants:
        return read(cells, style)
    places, values = format_places(cells), np.full(len(cells), np.nan)
    for place, own in enumerate(styles_by_place(style)):
        if (chosen := places == place).any():
            values[chosen] = read(cells.filter(from_numpy(chosen)), own)
    return values


def folded(texts: pa.Array) -> pa.Array:
    """Return the texts trimmed and in lower case."""
    return pc.utf8_lower(pc.utf8_trim_whitespace(texts))


def read_values(cells: pa.Array, style: Style) -> Floats:
    """Return the cells as numbers, or days since 1970, with NaN if missing or unreadable."""
    if style.variants:
        return by_variant(read_values, cells, style)
    if style.order and style.kind == "number":
        return _read_places(cells, style)
    values = _read_days(cells, style) if style.kind == "date" else _read_numbers(cells, style)
    unusable = np.isinf(values)
    if style.missing_values or style.missing_ranges:
        unusable |= _is_marked(cells, style)
    return np.where(unusable, np.nan, values) if unusable.any() else values


def is_stray(cells: pa.Array, style: Style) -> Mask:
    """Given cells that gave no value, return which are unreadable rather than missing."""
    return ~(says_missing(cells) | _is_marked(cells, style))


def says_missing(cells: pa.Array) -> Mask:
    """Return a mask of the cells that are empty, or hold a word such as "NA"."""
    return is_among(without_flags(folded(as_text(cells))), MISSING_WORDS)


def level_key(level: str) -> str:
    """Return a level's key for comparing: case-folded, and without a final full stop."""
    return re.sub(_FULL_STOP, r"\1", level.casefold())


def labelled(texts: pa.Array, style: Style) -> pa.Array:
    """Replace each code that has a value label by that label."""
    if not style.labels:
        return texts
    codes, labels = map(from_texts, zip(*style.labels, strict=True))
    places = pc.coalesce(pc.index_in(texts, codes), pc.index_in(folded(texts), codes))
    return pc.coalesce(labels.take(places), texts)


def read_levels(cells: Cells, style: Style) -> tuple[Ints, pa.Array]:
    """Return each row's level index (-1 for a gap), and the sorted levels.

    A level that is spelled in several ways is named by its commonest spelling.
    """
    if not len(cells):
        return np.empty(0, np.int32), from_texts([])
    encoded = _encoded_pieces(cells)
    met = pa.concat_arrays([piece.dictionary.cast(pa.large_string()) for piece in encoded])
    spelling_of_met, spellings = to_numpy((met := met.dictionary_encode()).indices), met.dictionary
    uses = np.concatenate([np.bincount(to_numpy(piece.indices)) for piece in encoded])

    parts = [spellings[rows] for rows in windows(len(spellings), spellings.nbytes)]
    named = parallel_map(lambda part: _level_names(part.cast(pa.string()), style), parts)
    names = pa.concat_arrays([part.cast(pa.large_string()) for part in named])
    keys = level_keys(names).dictionary_encode()
    order = _natural_order(keys.dictionary)
    rank = np.full(len(order) + 1, -1, np.int32)
    rank[order] = np.arange(len(order))
    level_of_spelling = rank[to_numpy(keys.indices, -1)]

    by_use = np.lexsort((-np.bincount(spelling_of_met, uses), level_of_spelling))
    commonest = by_use[np.searchsorted(level_of_spelling[by_use], np.arange(len(order)))]
    starts = np.cumsum([len(piece.dictionary) for piece in encoded])
    by_piece = zip(np.split(level_of_spelling[spelling_of_met], starts), encoded, strict=False)
    codes, row = np.empty(len(cells), np.int32), 0
    for levels, piece in by_piece:
        codes[row : row + len(piece)] = levels.take(to_numpy(piece.indices))
        row += len(piece)
    return codes, names.take(from_numpy(commonest))


def read_spellings(cells: Cells, style: Style) -> tuple[Ints, pa.Array]:
    """Return codes and texts like `read_levels`, but without merging different spellings.

    The same text may be listed more than once.
    """
    codes, texts, start = [np.empty(0, np.int32)], [from_texts([]).cast(pa.large_string())], 0
    for piece in _encoded_pieces(cells) if len(cells) else ():
        names = _level_names(piece.dictionary, style)
        places = np.arange(start, start := start + len(names), dtype=np.int32)
        codes.append(np.where(to_numpy(names.is_null()), -1, places)[to_numpy(piece.indices)])
        texts.append(as_text(names).cast(pa.large_string()))
    return np.concatenate(codes), pa.concat_arrays(texts)


def count_without_level(cells: Cells, style: Style) -> int:
    """Count the missing cells of a category column, without building its levels."""

    def count(rows: slice) -> int:
        return int(np.count_nonzero(_has_no_level(as_text(whole(cells[rows])), style)))

    return sum(parallel_map(count, windows(len(cells), cells.nbytes)))


def _encoded_pieces(cells: Cells) -> list[pa.DictionaryArray]:
    """Dictionary-encode the cells in parallel pieces, unless their values hardly repeat."""
    start = as_text(next(pieces(cells))[1][:10_000])
    repeats = len(start.unique()) < 0.9 * len(start)

    def encode(rows: slice) -> pa.DictionaryArray:
        texts = as_text(whole(cells[rows]))
        if repeats:
            return texts.dictionary_encode()
        return pa.DictionaryArray.from_arrays(from_numpy(np.arange(len(texts))), texts)

    return parallel_map(encode, windows(len(cells), cells.nbytes))


def level_keys(names: pa.Array) -> pa.Array:
    """Return each text case-folded and without a final full stop, as a key for comparing."""
    keys = pc.utf8_lower(names)
    for letter in "ßς":
        keys = pc.replace_substring(keys, letter, letter.casefold())
    return pc.replace_substring_regex(keys, _FULL_STOP, r"\1")


def _level_names(spellings: pa.Array, style: Style) -> pa.Array:
    """Return each spelling's level name, or null if it means "missing"."""
    names = pc.utf8_trim_whitespace(labelled(spellings, style))
    if not pc.all(pc.string_is_ascii(names)).as_py():
        names = pc.utf8_normalize(names, "NFKC")
    if style.otherwise_numbers:
        names = pc.replace_substring_regex(names, rf"^(-?\d+)[{style.decimal}]0+$", r"\1")
    return names.take(from_numpy(np.arange(len(names)), _has_no_level(spellings, style)))


def _has_no_level(texts: pa.Array, style: Style) -> Mask:
    words = MISSING_WORDS if style.otherwise_numbers else [""]
    return is_among(folded(texts), words) | _is_marked(texts, style)


def _natural_order(keys: pa.Array) -> Ints:
    """Return the order that sorts the keys: by value if all are numbers, else alphabetically."""
    try:
        keys[:16].cast(pa.float64())
        keys = keys.cast(pa.float64())
    except pa.ArrowInvalid:
        pass
    return to_numpy(pc.sort_indices(keys)).astype(np.intp)


def _read_places(cells: pa.Array, style: Style) -> Floats:
    places = {level_key(normalize("NFKC", each.strip())): at for at, each in enumerate(style.order)}
    distinct = as_text(cells).dictionary_encode()
    names = _level_names(distinct.dictionary, replace(style, otherwise_numbers=False)).to_pylist()
    found = [places.get(level_key(name or ""), np.nan) + 1 for name in names]
    return np.array(found, float)[to_numpy(distinct.indices)]


def _read_numbers(cells: pa.Array, style: Style) -> Floats:
    if pa.types.is_integer(cells.type) or cells.type == pa.float64():
        return multiplied(to_floats(cells), style.multiplier)
    # Convert numbers by way of text, so that a 4-byte 5.1 stays 5.1.
    if is_number_type(cells.type):
        return multiplied(to_floats(cells.cast(pa.string())), style.multiplier)
    if pa.types.is_duration(cells.type):
        return to_floats(cells.cast(pa.int64())) / dates.TICKS_A_SECOND[cells.type.unit]
    texts = as_text(cells)
    values = _read_written(texts, style)
    if cells.type == MIXED and not style.yes_no and _stored_numbers_differ(style):
        stored = multiplied(read_numbers(texts, "."), style.multiplier)
        values = np.where(cell_types(cells) == CellType.NUMBER, stored, values)
    return values


def _stored_numbers_differ(style: Style) -> bool:
    """Return whether a workbook's number cell must be read differently from its text."""
    return style.decimal != "." or style.multiplier != 1


def _read_written(texts: pa.Array, style: Style) -> Floats:
    if style.yes_no:
        words = folded(texts)
        return np.select([is_among(words, some) for some in ANSWERS.values()], [*ANSWERS], np.nan)
    if style.duration:
        return read_durations(texts, style.duration)
    written = texts
    texts, factors = split_endings(texts, style.notation)
    values = read_numbers(texts, style.decimal, style.prefix, style.suffix)
    if style.loose and np.isnan(values).any():
        inner = pc.replace_substring_regex(texts, _AROUND_A_NUMBER, r"\1\2\3")
        answered = ~matches_pattern(texts, r"^\s*\d" + NO_ANSWER)
        for decimal in (style.decimal, OTHER_MARK[style.decimal]):
            again = read_numbers(inner, decimal, style.prefix, style.suffix)
            values = np.where(np.isnan(values) & answered, again, values)
    if style.suffix.strip() == "%" and (small := (values != 0) & (np.abs(values) <= 1)).any():
        # In a column of percentages, a bare 0.32 may mean 32% or 0.32%, so leave it unread.
        values = np.where(small & ~matches_pattern(texts, "[%％]"), np.nan, values)
    values = multiplied(values, factors)
    for text, value in style.open_ends:
        values = np.where(is_among(folded(written), [text]), value, values)
    return values


def _read_days(cells: pa.Array, style: Style) -> Floats:
    has_zone = pa.types.is_timestamp(cells.type) and cells.type.tz not in (None, "UTC")
    if is_date_type(cells.type) and (style.in_utc or not has_zone):
        days = dates.days_of(cells)
    elif style.from_numbers:
        days = dates.numbers_as_dates(_read_numbers(cells, style))
    else:
        days = dates.read_dates(
            as_text(cells), style.day_first, style.last_short_year, in_utc=style.in_utc
        )
    return np.where((days >= dates.FIRST_DAY) & (days < dates.LAST_DAY + 1), days, np.nan)


def _is_marked(cells: pa.Array, style: Style) -> Mask:
    """Return a mask of the cells that the user or the file marked as missing. 0 matches 0.0."""
    marked = np.zeros(len(cells), bool)
    ranges, words = list(style.missing_ranges), []
    for mark in style.missing_values:
        readings = ((numeral(mark, decimal), decimal) for decimal in (style.decimal, "."))
        value = next((found.value(decimal) for found, decimal in readings if found), None)
        if value is not None:
            ranges.append((value, value))
        if value is None or style.labels or style.order or style.kind != "number":
            words.append(mark.strip().lower())
    if words:
        texts = as_text(whole(cells))
        marked |= is_among(folded(texts), words) | is_among(folded(labelled(texts, style)), words)
    if ranges:
        values = by_variant(_read_numbers, cells, style)
        for low, high in ranges:
            marked |= (values >= low) & (values <= high)
    return marked
