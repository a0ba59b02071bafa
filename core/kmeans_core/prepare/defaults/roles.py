"""Decides whether a column of numbers holds amounts, or ids, codes, dates and the like.

The values decide where they can. The name is asked only where they fit two roles: 1 to 6 may be
six teams or the years spent in one. The limits are judgements, unless a comment says otherwise.
"""

import re
from typing import Literal

import numpy as np

from kmeans_core.prepare.defaults import patterns
from kmeans_core.prepare.defaults.patterns import Tally
from kmeans_core.vocabulary import columns as vocabulary
from kmeans_core.vocabulary.names import Name, names_a_class, names_an_id, names_an_outcome, parsed

Role = Literal[
    "amount",  # a measurement or a count
    "rating",  # an answer on an ordered scale
    "category",  # text with a few distinct values
    "label",  # one of a few numbers that stand for words
    "flag",  # yes or no, as two numbers
    "outcome",  # an amount that the clusters are to be compared with
    "time",  # a date, a year or a part of the calendar
    "rank",
    "coordinate",
    "id",  # identifies a row or a thing, or numbers the lines within an order
    "code",  # one of many numbers that stand for things, such as postcodes
    "weight",  # how many people a survey's row stands for
    "design",  # a survey's strata and sampling units
    "text",
    "constant",  # a column with one value throughout, or none
    "exported",  # a column added by the export of an earlier clustering
    "source",  # names the file or sheet of a stacked row
]

# The most distinct numbers that can be labels for groups; enough for the states of a country.
_MOST_CLASSES = 60
# The most items that a survey asks people to rank. A rank with more values is a place in a league
# table.
_MOST_RANKED_ITEMS = 12
# The fewest values from which an id is recognised, since fewer may all differ by chance.
_FEWEST_FOR_A_PATTERN = 20
# The range of numbers read as Unix times: seconds since 1970, from late 1999 to 2039.
_UNIX_TIMES = 9.4e8, 2.2e9
_CALENDAR_CYCLES = (1, 12), (1, 31), (1, 52), (1, 53), (0, 23), (0, 59)


def role_of(name: str, tally: Tally) -> Role:
    """Return the role of a number column that has at least two different values."""
    return _role_by_values(tally) or _role_with_name(name, tally)


def _role_by_values(tally: Tally) -> Role | None:
    """Return "time" or "rank" if the values show it beyond doubt, whatever the column is called."""
    if _is_unix_time(tally):
        return "time"
    if patterns.are_ranks(tally):
        return "rank"
    if tally.is_whole and (_is_date_in_digits(tally) or _is_clock_time(tally)):
        return "time"
    return None


def _role_with_name(name: str, tally: Tally) -> Role:
    said = parsed(name)
    if _is_sampling_weight(said, tally):
        return "weight"
    if _is_coordinate(said, tally):
        return "coordinate"
    is_outcome = names_an_outcome(name) and said.head in ("target", "outcome")
    otherwise: Role = "outcome" if is_outcome else "amount"
    if not tally.is_whole:
        return otherwise
    if re.fullmatch(vocabulary.SAMPLING_UNIT, said.joined) and tally.is_dense:
        return "design"
    if tally.values[:3].tolist() in ([0, 1], [1, 2], [-1, 1]):
        return "flag"
    if _is_year(said, tally) or _is_calendar_part(said, tally):
        return "time"
    if _is_named_rank(said, tally):
        return "rank"
    if patterns.never_repeats(tally) or patterns.are_positions(tally):
        return "id"
    if said.has(vocabulary.AMOUNTS):
        return "amount"
    if _is_id(name, tally):
        return "id"
    if _is_code(said, tally):
        return "code"
    return "label" if _is_label(name, tally) else otherwise


def _is_sampling_weight(name: Name, tally: Tally) -> bool:
    """Return whether a column's name and values both suggest a survey's sampling weight."""
    is_abbreviated = re.fullmatch(vocabulary.SHORT_FOR_WEIGHT, name.joined) is not None
    if not (is_abbreviated or name.head in vocabulary.WEIGHTS) or tally.low < 0:
        return False
    if len(name.words) > 1 and name.words[0] in vocabulary.SAMPLING - {"sample"}:
        return True
    mean = np.average(tally.values, weights=tally.counts)
    spread = np.sqrt(np.average((tally.values / mean - 1) ** 2, weights=tally.counts))
    return bool(0.9 < mean < 1.1 or (is_abbreviated and mean > 100 and spread > 0.45))


def _is_coordinate(name: Name, tally: Tally) -> bool:
    if name.has(vocabulary.GRID_COORDINATES):
        return True
    spelt_out = name.has(vocabulary.COORDINATES)
    is_named = spelt_out or name.ends & vocabulary.SHORT_COORDINATES
    if not is_named or max(-tally.low, tally.high) > 360:
        return False
    # Coordinates usually have more than two decimals, which tells them from a "Long jump" or a
    # "longitud" (Spanish for length).
    hundredths = tally.values * 100
    is_fine = bool((np.abs(hundredths - np.round(hundredths)) > 1e-6).any())
    return is_fine or (name.head != "longitud" and (spelt_out or len(name.words) == 1))


def _is_named_rank(name: Name, tally: Tally) -> bool:
    if not name.ends & vocabulary.RANKS or tally.low < 1 or len(tally.values) <= _MOST_RANKED_ITEMS:
        return False
    # A name that only mentions a rank, as "Position size" does, needs evenly spaced values too.
    return name.head in vocabulary.RANKS or tally.is_evenly_spaced


def _is_id(name: str, tally: Tally) -> bool:
    said, values = parsed(name), tally.values
    if tally.low < 0:
        return False
    if names_an_id(name) or (len(values) > _MOST_CLASSES and patterns.is_balanced(tally)):
        return True
    unique = len(values) == tally.n_rows >= _FEWEST_FOR_A_PATTERN
    if said.joined in vocabulary.NUMBERED_THINGS and not said.in_a_series:
        # A column such as "Store" is an id unless it has zeros and repeats, as a count of stores
        # would.
        return unique or tally.low >= 1
    if said.joined in vocabulary.ROW_NUMBERS:
        return unique
    says_number = bool(said.ends & vocabulary.NUMBERS) or said.joined.endswith("number")
    if (says_number or said.joined.endswith(("nr", "id"))) and "of" not in said.words:
        if (unique and tally.is_evenly_spaced) or (says_number and tally.has_one_width(4)):
            return True
        is_reused = len(values) <= tally.n_rows / 2 and (values % 50 != 0).any()
        if said.joined.endswith("id") and is_reused and tally.has_one_width(4):
            return True
        if said.joined.endswith("number") and tally.low == 1 and patterns.thins_out(tally):
            return True
    # Long ids fill one narrow block, or spread evenly as phone numbers do. Amounts of seven digits
    # or more are rounded, or crowd at their low end.
    if len(values) < _FEWEST_FOR_A_PATTERN or not tally.has_one_width(7):
        return False
    in_one_block = unique and tally.high < 1.05 * tally.low
    like_phone_numbers = tally.has_one_width(8) and tally.is_evenly_spaced
    return bool((in_one_block or like_phone_numbers) and (values % 10 == 0).mean() < 0.5)


def _is_code(name: Name, tally: Tally) -> bool:
    if name.head in vocabulary.CODES:
        return tally.low >= 0
    if name.ends & vocabulary.CODES or name.ends & vocabulary.LONG_CODES:
        return tally.has_one_width(4) and (name.head != "cap" or len(name.words) == 1)
    return False


def _is_label(name: str, tally: Tally) -> bool:
    """Return whether the values are a few codes for groups, each of which is used repeatedly."""
    n_values = len(tally.values)
    if n_values > min(_MOST_CLASSES, tally.n_rows / 2) or tally.low < 0:
        return False
    from_the_start = tally.low <= 1 and tally.is_dense
    if names_a_class(name):
        return from_the_start or (n_values <= 12 and tally.high < 1_000)
    if not from_the_start or tally.n_rows < _FEWEST_FOR_A_PATTERN:
        return False
    # The values 1, 2 and 3 are codes if 3 is common, since a count would have few 3s.
    three_codes = tally.values.tolist() == [1, 2, 3] and tally.counts[2] > tally.counts[1] / 2
    return bool(three_codes) or patterns.is_balanced(tally) or patterns.is_jagged(tally)


def _is_year(name: Name, tally: Tally) -> bool:
    first, last = (1800, 2100) if name.has(vocabulary.YEARS) else (1900, 2040)
    if name.joined in vocabulary.YEARS:
        first = 0  # a column named just "Year" may hold two-digit years
    return first <= tally.low and tally.high <= last and not name.has(vocabulary.IDS)


def _is_calendar_part(name: Name, tally: Tally) -> bool:
    """Return whether the values are months, days of the month, hours or the like."""
    if name.joined in vocabulary.CALENDAR:
        return tally.low >= 0 and tally.high <= vocabulary.CALENDAR[name.joined] + 1
    if len(tally.values) != tally.high - tally.low + 1:
        return False
    if len(tally.values) == vocabulary.CALENDAR.get(name.head):
        return tally.low == (name.head not in ("hour", "minute"))
    says_amount = name.has(vocabulary.AMOUNTS) or "per" in name.words
    fills_a_cycle = (tally.low, tally.high) in _CALENDAR_CYCLES and patterns.is_flat(tally)
    return fills_a_cycle and not says_amount


def _is_unix_time(tally: Tally) -> bool:
    """Return whether all values are recent times in seconds since 1970, or in a smaller unit.

    A 0 may stand for "never". Amounts of that size are rounded to thousands, and times are not.
    """
    values = tally.values[1:] if tally.low == 0 else tally.values
    first, last = _UNIX_TIMES
    for unit in (1, 1e3, 1e6, 1e9):
        if first * unit < values[0] and values[-1] < last * unit:
            seconds = values[:1_000] / unit
            return bool((seconds % 1_000 != 0).any() or (seconds % 3_600 == 0).all())
    return False


def _is_clock_time(tally: Tally) -> bool:
    """Return whether the values are times such as 1745 for 17:45, whose minutes stay under 60."""
    in_range = tally.low >= 0 and 600 < tally.high <= 2400 and len(tally.values) >= 50
    return in_range and len(np.unique(tally.values // 100)) > 5 and (tally.values % 100).max() < 60


def _is_date_in_digits(tally: Tally) -> bool:
    """Return whether the values are months such as 202401, or days such as 20240131."""
    values = tally.values
    if tally.low >= 1900_01 and tally.high <= 2100_12:
        return bool(((values % 100 >= 1) & (values % 100 <= 12)).all())
    if tally.low < 1900_01_01 or tally.high > 2100_12_31:
        return False
    days, months = values % 100, values // 100 % 100
    return bool(((days >= 1) & (days <= 31) & (months >= 1) & (months <= 12)).all())
