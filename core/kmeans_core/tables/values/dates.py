"""Reads dates in their usual spellings, as days since 1970."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.tables.values.arrow_buffers import (
    from_numpy,
    from_texts,
    matches_pattern,
    to_bytes,
    to_floats,
    to_numpy,
)
from kmeans_core.tables.values.cells import Cells, as_text, pieces
from kmeans_core.tables.values.numerals import plain_numbers
from kmeans_core.vocabulary.dates import MONTHS

_PART = r"\d{1,4}|[a-zà-ÿ]{3,10}"
_GAP = r"(?:st|nd|rd|th)?(?:[-/.,年月]\s?|\.-|\s?['’]|\.,\s|\s+(?:de\s|of\s)?)"
_DATE = (
    r"^\s*(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s)?"
    rf"(?P<a>{_PART})(?P<gap>{_GAP})(?P<b>{_PART})(?:{_GAP}(?P<c>\d{{1,4}})[.日]?)?"
    r"(?:(?:t|,?\s+)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r"\s?(?P<half>[ap]m)?\s?(?:z|utc|gmt)?(?:(?P<zone>[-+]\d\d):?(?P<zone_minutes>\d\d)?)?)?\s*$"
)
# Matches a date without separators, such as SAS's 15JAN2020:10:20:00.
_UNSPACED = r"^\s*(\d\d?)([a-z]{3})(\d{4}|\d\d)(?::|\b)"
# Matches a date whose day and month are numbers, in either order.
DAY_AND_MONTH = r"(^|\s)\d\d?[-/.] ?\d\d?[-/.] ?\d\d"
LAST_SHORT_YEAR = 2049  # by default, the year 49 is 2049 and 50 is 1950
TICKS_A_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_TICKS_A_DAY = {unit: SECONDS_PER_DAY * ticks for unit, ticks in TICKS_A_SECOND.items()}
EXCEL_1970 = 25_569
# The first and last day of the years 1 to 9999, in days since 1970.
FIRST_DAY, LAST_DAY = -719_162, 2_932_896


def days_of(moments: pa.Array) -> Floats:
    """Convert Arrow's dates or timestamps to days since 1970."""
    if pa.types.is_date(moments.type):
        moments = moments.cast(pa.timestamp("ms"))
    return to_floats(moments.cast(pa.int64())) / _TICKS_A_DAY[moments.type.unit]


def read_dates(
    texts: pa.Array, day_first: bool, last_short_year: int | None = None, *, in_utc: bool = False
) -> Floats:
    """Return each cell's days since 1970, or NaN where it is no date.

    A two-digit year falls in the hundred years up to `last_short_year`. A time with a zone keeps
    the day and hour that were written, unless `in_utc`.
    """
    distinct = texts.dictionary_encode()
    spellings = distinct.dictionary
    try:
        # Try Arrow's date parser on a few cells first, since failing on a whole column is slow.
        spellings[:16].cast(pa.timestamp("us"))
        days = days_of(spellings.cast(pa.timestamp("us")))
    except pa.ArrowInvalid:
        days = _read_spelled(spellings, day_first, last_short_year or LAST_SHORT_YEAR, in_utc)
    return days[to_numpy(distinct.indices)]


def depends_on_day_order(cells: Cells) -> bool:
    """Return whether a column's first dates are like 03/04/2021, where the order matters."""
    texts = (as_text(piece) for _, piece in pieces(cells))
    first = next((some for some in texts if matches_pattern(some, r"\d").any()), None)
    return first is not None and bool(matches_pattern(first, DAY_AND_MONTH).any())


def zone_offset(cells: Cells) -> int | None:
    """Return the minutes by which a column's times are ahead of UTC, or None if they differ."""
    offsets: set[int] = set()
    has_no_zone = pa.types.is_timestamp(cells.type) and not cells.type.tz
    for _, piece in () if has_no_zone or pa.types.is_date(cells.type) else pieces(cells):
        texts = as_text(piece)
        zoned = texts.filter(from_numpy(matches_pattern(texts, r"(?i):\d\d.*(z|utc|gmt|[-+]\d\d)")))
        ahead = read_dates(zoned, True) - read_dates(zoned, True, in_utc=True)
        offsets.update(np.rint(ahead[~np.isnan(ahead)] * 24 * 60).astype(int).tolist())
    return None if len(offsets) > 1 else next(iter(offsets), 0)


def are_days_without_a_year(texts: pa.Array) -> bool:
    """Return whether the numbers in cells such as Jan-24 look like days and not like years."""
    if not matches_pattern(texts, r"^\D+-[0-3]\d$").all():
        return False
    numbers = _digits(pc.utf8_slice_codeunits(texts, -2))
    return bool(1 <= numbers.min() <= 3 and 28 <= numbers.max() <= 31)


def numbers_as_dates(values: Floats) -> Floats:
    """Convert numbers to days since 1970, taking each by its size for one kind of date.

    The kinds are a year, a spreadsheet's day number, digits such as 20240131, and a Unix time.
    """
    digits = np.where((values >= 1) & (values < 1e8), values, 0).astype(np.int64)
    one = np.ones_like(digits)
    readings = {
        1e3: np.full(len(values), np.nan),
        2200: _days(digits, one, one),
        1e5: values - EXCEL_1970,
        1e8: _days(digits // 10_000, digits // 100 % 100, digits % 100),
        1e11: values / _TICKS_A_DAY["s"],
        1e14: values / _TICKS_A_DAY["ms"],
    }
    return np.select([values < limit for limit in readings], list(readings.values()), np.nan)


def _read_spelled(texts: pa.Array, day_first: bool, last_short_year: int, in_utc: bool) -> Floats:
    lower = pc.replace_substring_regex(pc.utf8_lower(texts), _UNSPACED, r"\1 \2 \3 ")
    found = pc.extract_regex(lower, _DATE)
    part = dict(zip((field.name for field in found.type), found.flatten(), strict=True))
    part = {name: pc.coalesce(text, from_texts([""])[0]) for name, text in part.items()}
    (a, a_width, a_named), (b, b_width, b_named), (c, c_width, _) = (
        _number_or_month(part[name]) for name in "abc"
    )
    dotted, one = matches_pattern(part["gap"], r"^\.$"), np.ones_like(a)
    spaced = matches_pattern(part["gap"], r"^[ ,]+$")
    three = c_width > 0
    ends_in_year = (c_width == 4) | (c_width == 2)
    # Do not take a version such as 1.2.10, or a number such as 2024.5, for a date.
    in_digits = ~spaced & ends_in_year & (~dotted | (c_width == 4) | (a_width + b_width == 4))
    # Read Jan-24 as January 2024, as spreadsheets write it. "Jan 24" is more likely a day.
    short_month = ~three & a_named & (b_width == 2) & matches_pattern(part["gap"], "[-/'’]")
    # Each entry is a mask of the cells written in one order, then their year, month and day.
    orders = [
        (short_month, b, a, one),
        (three & (a_width == 4), a, b, c),
        (ends_in_year & a_named & ~b_named, c, a, b),
        (ends_in_year & b_named & ~a_named, c, b, a),
        (in_digits & ~a_named, c, *((b, a) if day_first else (a, b))),
        (~three & (a_width == 4) & (b_named | (b_width == 2) & ~dotted & ~spaced), a, b, one),
        (~three & (b_width == 4) & (a_named | ~dotted & ~spaced), b, a, one),
    ]
    holds, *choices = zip(*orders, strict=True)
    year, month, day = (np.select(holds, choice, -1) for choice in choices)
    short = (year >= 0) & (year < 100) & (short_month | (c_width == 2) & (a_width < 4))
    year = np.where(short, last_short_year - (last_short_year - year) % 100, year)
    # Reject unlikely years in dates without a day: 4711-01 is probably a part number.
    year[~three & ((year < 1800) | (year > 2100)) | (year < 1000)] = -1
    return _days(year, month, day) + _time_of_day(part, in_utc)


def _time_of_day(part: dict[str, pa.Array], in_utc: bool) -> Floats:
    hour, minute, second, zone, zone_minutes = (
        _digits(part[name]) for name in ("hour", "minute", "second", "zone", "zone_minutes")
    )
    valid = (hour <= 24) & (minute < 60) & (second < 61)
    hour = np.where(
        matches_pattern(part["half"], "m"),
        hour % 12 + 12 * matches_pattern(part["half"], "p"),
        hour,
    )
    minutes = hour * 60 + minute - in_utc * (zone * 60 + np.copysign(zone_minutes, zone))
    return np.where(valid, (minutes * 60 + second) / _TICKS_A_DAY["s"], np.nan)


def _digits(texts: pa.Array) -> Floats:
    if not len(to_bytes(texts)[1]):
        return np.zeros(len(texts))
    return np.nan_to_num(np.asarray(plain_numbers(texts)))


def _number_or_month(texts: pa.Array) -> tuple[Ints, Ints, Mask]:
    """Parse date parts into their values, their counts of digits, and whether each is a word.

    A month's name gives its number, and an unknown word gives 0.
    """
    place = to_numpy(pc.index_in(texts, from_texts(list(MONTHS))), -1)
    month = np.array([*MONTHS.values(), 0])[place]
    is_number = pc.ascii_is_decimal(texts)
    digits = pc.if_else(is_number, texts, from_texts([""])[0])
    width = np.diff(to_bytes(digits)[0])
    return _digits(digits).astype(np.int64) + month, width, width == 0


def _days(year: Ints, month: Ints, day: Ints) -> Floats:
    months = (year - 1970) * 12 + month - 1
    first, following = (
        (months + step).astype("M8[M]").astype("M8[D]").astype(np.int64) for step in (0, 1)
    )
    valid = (year > 0) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(valid, first + day - 1, np.nan)
