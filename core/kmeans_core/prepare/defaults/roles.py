"""Tells measurements from the number columns that only name, date or flag a row.

A name only raises the question; the values have to bear it out.
"""

import re
from typing import Literal

import numpy as np

from kmeans_core.base.arrays import Floats

Role = Literal["measurement", "flag", "label", "outcome", "year", "time", "survey", "code", "id"]

_ADDED_BY_EXPORT = re.compile(r"cluster(_\d+)?(_(name|distance|probability|note))?")
_HUMP = re.compile(r"(?<=[a-zà-ÿ])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-zà-ÿ])")
_WORD = re.compile(r"[^\W\d_]+")
_SURVEY_DESIGN = re.compile(
    r"wt(int|mec|saf|dr)\w*|sdmv\w*|fnlwgt|[pa]weight|(per|hh)wt|wgt|psu|strat(a|um)"
    r"|(sampl|survey|design|poststrat)\w*(weights?|wgt|wt)"
)
_THINGS = (
    "acc(oun)?t|case|client|cust(omer)?|donor|employee|flight|invoice|manager|member|order|patient"
    "|record|respondent|row|store|subject|ticket|user"
)
_ID_NAME = re.compile(rf"({_THINGS})(id)?|(emp|item|person|product)id|unnamed|index|seqn|rownames")
_ID_WORDS = {"id", "uid", "uuid", "mrn", "ssn", "matricule", "matricola"}
# These also head counts, as in "Children (no.)" and "Number of visits".
_NUMBER_WORDS = {"key", "no", "nr", "num", "number", "numero", "número", "numéro", "номер"}
_NUMBER_ENDINGS = re.compile(rf"(nummer|nr|编号|編號|番号|번호|({_THINGS})(key|no|num|number))$")
_CODE_WORDS = {
    *("code", "codice", "codigo", "código", "ean", "fax", "fips", "plz", "postcode"),
    *("postleitzahl", "sku", "zip", "zipcode", "код"),
}
_LONG_CODE_WORDS = {"cell", "cep", "mobile", "phone", "postal", "tel", "telefon", "telephone"}
_LABEL_ENDINGS = {
    *("branch", "category", "channel", "class", "cluster", "country", "county", "cultivar"),
    *("department", "dept", "diagnosis", "district", "ethnicity", "gender", "group", "label"),
    *("outcome", "race", "region", "segment", "sex", "site", "species", "state", "status"),
    *("target", "team", "type", "variety", "zone"),
}
_YEAR_WORDS = {"year", "yr", "yob", "born", "birth", "birthyear", "jahr", "année", "año"}
_CALENDAR = {
    "quarter": 4, "month": 12, "week": 52, "weekday": 7, "dayofweek": 7, "day": 31, "hour": 24,
    "minute": 60,
}  # fmt: skip
_MOST_CLASSES = 60


def added_by_export(name: str) -> bool:
    return _ADDED_BY_EXPORT.fullmatch(name) is not None


def words_in(name: str) -> list[str]:
    """As "customer" and "id" are in "CustomerID_2"."""
    return _WORD.findall(_HUMP.sub(" ", name).lower())


def names_a_year(name: str) -> bool:
    return not _YEAR_WORDS.isdisjoint(words_in(name))


def role_of(name: str, values: Floats, n_known: int) -> Role:
    """`values` are the column's known values, or a sample of the `n_known`, in table order."""
    words = words_in(name) or [""]
    if _SURVEY_DESIGN.fullmatch("".join(words)):
        return "survey"
    is_outcome = words[-1] == "outcome" or words == ["target"]
    if is_outcome and len(np.unique(values)) > _MOST_CLASSES:  # with fewer it is a label
        return "outcome"
    if not np.array_equal(values, np.floor(values)):
        return "measurement"
    distinct = np.unique(values)
    if distinct.tolist() in ([0, 1], [1, 2], [-1, 1]):
        return "flag"
    if _is_year(words, distinct) and not _ID_WORDS.intersection(words):
        return "year"
    if _is_time(words, distinct):
        return "time"
    if _is_id(words, values, distinct, n_known):
        return "id"
    ends = {words[0], words[-1]}
    if ends & _CODE_WORDS or (ends & _LONG_CODE_WORDS and _has_one_width(distinct, 4)):
        return "code"
    if words[-1] in _LABEL_ENDINGS and len(distinct) <= _MOST_CLASSES and distinct[-1] < 1_000:
        return "label"
    return "measurement"


def _has_one_width(distinct: Floats, digits: int) -> bool:
    """Whether all have the same number of digits, and at least that many."""
    low, high = distinct[0], distinct[-1]
    return bool(low >= 10 ** (digits - 1) and int(np.log10(low)) == int(np.log10(high)))


def _is_id(words: list[str], values: Floats, distinct: Floats, n_known: int) -> bool:
    ends, joined = {words[0], words[-1]}, "".join(words)
    if ends & _ID_WORDS or _ID_NAME.fullmatch(joined) or _NUMBER_ENDINGS.search(joined):
        return True
    unique = len(distinct) == len(values)
    numbered = ends & _NUMBER_WORDS and "of" not in words
    if numbered and (_has_one_width(distinct, 4) or (unique and len(values) >= 20)):
        return True
    # Amounts of eight digits are rounded, or crowd at the low end; phone numbers do neither.
    if len(distinct) >= 20 and _has_one_width(distinct, 8) and (distinct % 100 == 0).mean() < 0.2:
        evenly = np.linspace(distinct[0], distinct[-1], len(distinct))
        if np.abs(distinct - evenly).mean() < 0.1 * np.ptp(distinct):
            return True
    counts_the_rows = len(values) >= 10 and bool((np.diff(values) == 1).all())
    shuffled_count = unique and len(values) >= 100 and np.ptp(distinct) < 1.2 * n_known
    return bool(counts_the_rows or shuffled_count)


def _is_year(words: list[str], distinct: Floats) -> bool:
    first, last = (1800, 2100) if _YEAR_WORDS.intersection(words) else (1900, 2040)
    return bool(first <= distinct[0] and distinct[-1] <= last)


def _is_time(words: list[str], distinct: Floats) -> bool:
    """A part of the calendar, 1745 for 17:45, 202401, 20240131, or seconds since 1970."""
    low, high, last_two = distinct[0], distinct[-1], distinct % 100
    joined = "".join(words)
    if joined in _CALENDAR:
        return True
    if len(distinct) == _CALENDAR.get(words[-1]) == high - low + 1 and "per" not in words:
        return bool(low == (words[-1] not in ("hour", "minute")))
    if re.search("time|date|epoch", joined) and any(
        5e8 * n < low < high < 5e9 * n for n in (1, 1_000)
    ):
        return True
    if "time" in words and len(distinct) > 100:
        return bool(low >= 0 and high <= 2400 and (last_two < 60).all())
    if low >= 1900_01 and high <= 2100_12:
        return bool(((last_two >= 1) & (last_two <= 12)).all())
    in_range = low >= 1900_01_01 and high <= 2100_12_31
    return bool(in_range and (last_two <= 31).all() and (distinct // 100 % 100 <= 12).all())
