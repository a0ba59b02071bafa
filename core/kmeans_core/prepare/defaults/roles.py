"""Tells measurements from the number columns that only name, place, date or flag a row.

A name only raises the question; the values have to bear it out. The limits here are judgements of
what such columns look like, and none was fitted to data.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.vocabulary import columns as vocabulary
from kmeans_core.vocabulary.folding import words_in

Role = Literal[
    "measurement", "flag", "label", "outcome", "year", "time", "survey", "code", "id", "rank",
    "coordinate",
]  # fmt: skip

_ADDED_BY_EXPORT = re.compile(rf"cluster(_\d+)?({'|'.join(vocabulary.ADDED_ENDINGS)})")
_THING_AND_NUMBER = re.compile(
    rf"({'|'.join(vocabulary.NUMBERED_THINGS)})(id|key|no|nr|num|number)"
)
_SHORT_FOR_WEIGHT = re.compile(vocabulary.SHORT_FOR_WEIGHT)
_SAMPLING_UNIT = re.compile(vocabulary.SAMPLING_UNIT)
_MOST_CLASSES = 60  # the states of a country, or its departments
_MOST_RANKED_ITEMS = 12  # a ranking question; a league table has more places
_FEWEST_FOR_A_PATTERN = 20  # fewer values are all different, or in order, by chance


@dataclass(frozen=True)
class Name:
    """The folded words of a column's name."""

    words: tuple[str, ...]
    subject: tuple[str, ...]  # the words before the first preposition, without lone letters
    in_a_series: bool  # it ends in a number, as "item_3" does

    @property
    def head(self) -> str:
        """The word that says what is held: "hours" in "Total hours on site"."""
        return self.subject[-1]

    @property
    def ends(self) -> set[str]:
        """English puts the head last, and the Romance languages first: "código postal"."""
        return {self.subject[0], self.head}

    @property
    def joined(self) -> str:
        return "".join(self.words)

    def has(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.words)


@lru_cache(maxsize=1_024)
def parsed(name: str) -> Name:
    words = words_in(re.sub("(?i)\\bn[°º]", "no ", name)) or [""]
    stops = (at for at, word in enumerate(words) if at and word in vocabulary.PREPOSITIONS)
    subject = words[: next(stops, len(words))]
    return Name(
        tuple(words),
        tuple([word for word in subject if len(word) > 1] or subject),
        name[-1:].isdigit(),
    )


def added_by_export(name: str) -> bool:
    return _ADDED_BY_EXPORT.fullmatch(name) is not None


def names_a_year(name: str) -> bool:
    return parsed(name).has(vocabulary.YEARS)


def names_an_outcome(name: str) -> bool:
    """As "Churn" and "TARGET_B" do. A "Sales target" is an amount."""
    found = parsed(name)
    return found.head in vocabulary.OUTCOMES and (found.head != "target" or len(found.subject) == 1)


def names_a_class(name: str) -> bool:
    return parsed(name).head in vocabulary.GROUPINGS or names_an_outcome(name)


def role_of(name: str, values: Floats, n_known: int, opening: Floats) -> Role:
    """`values` are the column's `n_known` known values, or a sample of them, in table order.

    `opening` are its first values with none skipped, in which a count of lines shows.
    """
    said = parsed(name)
    if is_sampling_weight(said, values):
        return "survey"
    if _is_coordinate(said, values):
        return "coordinate"
    is_outcome = names_an_outcome(name) and said.head in ("target", "outcome")
    if not np.array_equal(values, np.floor(values)):
        return "outcome" if is_outcome else "measurement"
    distinct = np.unique(values)
    if _SAMPLING_UNIT.fullmatch(said.joined) and _is_dense(distinct):
        return "survey"
    if len(distinct) == 2 and distinct.tolist() in ([0, 1], [1, 2], [-1, 1]):
        return "flag"
    if _is_year(said, distinct) and not said.has(vocabulary.IDS):
        return "year"
    if _is_time(said, distinct):
        return "time"
    if _is_rank(said, distinct):
        return "rank"
    if _counts_rows(values, distinct, n_known, opening):
        return "id"
    if said.has(vocabulary.AMOUNTS):
        return "measurement"
    if _is_id(said, values, distinct):
        return "id"
    if _is_code(said, distinct):
        return "code"
    if _is_label(names_a_class(name), values, distinct):
        return "label"
    return "outcome" if is_outcome else "measurement"


def _has_one_width(distinct: Floats, digits: int) -> bool:
    """Whether all have the same number of digits, and at least that many."""
    low, high = distinct[0], distinct[-1]
    return bool(low >= 10 ** (digits - 1) and int(np.log10(low)) == int(np.log10(high)))


def _is_dense(distinct: Floats) -> bool:
    """Whether most whole numbers between the lowest and the highest occur."""
    return bool(len(distinct) >= 0.8 * (distinct[-1] - distinct[0] + 1))


def names_a_weight(name: Name) -> bool:
    return bool(_SHORT_FOR_WEIGHT.fullmatch(name.joined)) or name.head in vocabulary.WEIGHTS


def is_sampling_weight(name: Name, values: Floats) -> bool:
    """Such weights average 1, or say how many people a row stands for, which varies widely."""
    is_short = _SHORT_FOR_WEIGHT.fullmatch(name.joined) is not None
    if not names_a_weight(name) or values.min() < 0:
        return False
    if len(name.words) > 1 and name.words[0] in vocabulary.SAMPLING - {"sample"}:
        return True
    mean = values.mean()
    return bool(0.9 < mean < 1.1 or (is_short and mean > 100 and (values / mean).std() > 0.45))


def _is_coordinate(name: Name, values: Floats) -> bool:
    if name.has(vocabulary.GRID_COORDINATES):
        return True
    spelt_out = name.has(vocabulary.COORDINATES)
    if not (spelt_out or name.ends & vocabulary.SHORT_COORDINATES) or np.abs(values).max() > 360:
        return False
    # "Long jump" and "longitud" (a length) are not written to a ten-thousandth.
    is_fine = bool((np.abs(values * 100 - np.round(values * 100)) > 1e-6).any())
    return is_fine or (name.head != "longitud" and (spelt_out or len(name.words) == 1))


def _is_rank(name: Name, distinct: Floats) -> bool:
    if not name.ends & vocabulary.RANKS or distinct[0] < 1 or len(distinct) <= _MOST_RANKED_ITEMS:
        return False
    return name.head in vocabulary.RANKS or _is_even(distinct)  # "Position size" is an amount


def _counts_rows(values: Floats, distinct: Floats, n_known: int, opening: Floats) -> bool:
    """Row numbers, also shuffled or thinned; one number for every few rows; lines of an order."""
    if len(distinct) == len(values):
        span, steps = distinct[-1] - distinct[0] + 1, np.diff(values)
        if len(values) >= 10 and (steps == 1).all():
            return True
        if len(values) >= _FEWEST_FOR_A_PATTERN:
            return bool(span < (2 if (steps > 0).all() else 1.2) * n_known)
    if len(opening) < _FEWEST_FOR_A_PATTERN or distinct[0] not in (0, 1) or len(distinct) < 4:
        return False
    if len(distinct) >= _FEWEST_FOR_A_PATTERN and np.isin(np.diff(values), (0, 1)).all():
        return bool(np.bincount(values.astype(int)).max() <= 3 * len(values) / len(distinct))
    goes_on = opening[1:] == opening[:-1] + 1
    return bool((goes_on | (opening[1:] == distinct[0])).all() and goes_on.mean() > 0.3)


def names_an_id(name: Name) -> bool:
    """As "Customer ID", "OrderNo" and "Kundennummer" do, whatever their values."""
    if name.ends & vocabulary.IDS or name.words[-1] in vocabulary.IDS:
        return True
    joined = name.joined
    return bool(_THING_AND_NUMBER.fullmatch(joined)) or joined.endswith(vocabulary.NUMBER_ENDINGS)


def _is_id(name: Name, values: Floats, distinct: Floats) -> bool:
    if distinct[0] < 0:
        return False
    if names_an_id(name):
        return True
    unique = len(distinct) == len(values) >= _FEWEST_FOR_A_PATTERN
    if name.joined in vocabulary.NUMBERED_THINGS and not name.in_a_series:
        return bool(unique or distinct[0] >= 1)  # a count of such things would have zeros
    if name.joined in vocabulary.ROW_NUMBERS:
        return unique
    numbered = name.ends & vocabulary.NUMBERS or name.joined.endswith(("nr", "id"))
    if numbered and "of" not in name.words:
        spread_evenly = unique and _is_even(distinct)
        if spread_evenly or (_has_one_width(distinct, 4) and name.ends & vocabulary.NUMBERS):
            return True
    # Amounts of seven digits are rounded or vary widely, and crowd at the low end.
    if len(distinct) < _FEWEST_FOR_A_PATTERN or not _has_one_width(distinct, 7):
        return False
    in_one_block = unique and distinct[-1] < 1.05 * distinct[0]
    like_phone_numbers = _has_one_width(distinct, 8) and _is_even(distinct)
    return bool((in_one_block or like_phone_numbers) and (distinct % 100 == 0).mean() < 0.2)


def _is_even(distinct: Floats) -> bool:
    evenly = np.linspace(distinct[0], distinct[-1], len(distinct))
    return bool(np.abs(distinct - evenly).mean() < 0.1 * np.ptp(distinct))


def _is_code(name: Name, distinct: Floats) -> bool:
    if name.head in vocabulary.CODES:
        return bool(distinct[0] >= 0)
    if name.ends & vocabulary.CODES or name.ends & vocabulary.LONG_CODES:
        return _has_one_width(distinct, 4) and (name.head != "cap" or len(name.words) == 1)
    return False


def _is_label(is_named: bool, values: Floats, distinct: Floats) -> bool:
    """Few codes, each used again and again."""
    if len(distinct) > min(_MOST_CLASSES, len(values) / 2) or distinct[0] < 0:
        return False
    from_the_start = distinct[0] <= 1 and _is_dense(distinct)
    if is_named:
        return bool(from_the_start or (len(distinct) <= 12 and distinct[-1] < 1_000))
    if not from_the_start or len(values) < _FEWEST_FOR_A_PATTERN or len(distinct) > 12:
        return False
    # With no name to go by: the table comes in one block of rows for each code, or there are
    # three codes that do not thin out as a count of 1, 2 and 3 does.
    if np.count_nonzero(np.diff(values)) == len(distinct) - 1:
        return True
    return distinct.tolist() == [1, 2, 3] and (values == 3).sum() > (values == 2).sum() / 2


def _is_year(name: Name, distinct: Floats) -> bool:
    first, last = (1800, 2100) if name.has(vocabulary.YEARS) else (1900, 2040)
    if name.joined in vocabulary.YEARS:
        first = 1000
    return bool(first <= distinct[0] and distinct[-1] <= last)


def _is_time(name: Name, distinct: Floats) -> bool:
    """A part of the calendar, 1745 for 17:45, 202401, 20240131, or seconds since 1970."""
    low, high = distinct[0], distinct[-1]
    if name.joined in vocabulary.CALENDAR:
        return bool(low >= 0 and high <= vocabulary.CALENDAR[name.joined] + 1)
    if len(distinct) == vocabulary.CALENDAR.get(name.head) == high - low + 1:
        return bool(low == (name.head not in ("hour", "minute")))
    if re.search("time|date|epoch", name.joined) and any(
        5e8 * n < low < high < 5e9 * n for n in (1, 1_000)
    ):
        return True
    if "time" in name.words and len(distinct) > 100:
        return bool(low >= 0 and high <= 2400 and (distinct % 100 < 60).all())
    if low >= 1900_01 and high <= 2100_12:
        return bool(((distinct % 100 >= 1) & (distinct % 100 <= 12)).all())
    in_range = low >= 1900_01_01 and high <= 2100_12_31
    return bool(in_range and (distinct % 100 <= 31).all() and (distinct // 100 % 100 <= 12).all())
