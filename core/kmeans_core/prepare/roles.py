"""Tells measurements from the number columns that only name, date or flag a row."""

import re

import numpy as np

from kmeans_core.arrays import Floats

_WORDS = re.compile(r"[A-Z]+(?![a-zà-ÿ])|[A-Z]?[a-zà-ÿ]+|\d+")
_ADDED_BY_EXPORT = re.compile(r"cluster(_\d+)?(_(name|distance|probability|note))?")
_THINGS = "account|case|client|cust|customer|donor|employee|flight|invoice|member|order|patient"
_ID_NAME = re.compile(
    rf"({_THINGS}|record|respondent|row|store|subject|ticket|user)(id|key|no|nr|num|number)?"
    rf"|(emp|item|person|product)(id|key|no|nr|num|number)|unnamed\d*|index|seqn|rownames"
)
_SURVEY_DESIGN = re.compile(
    r"wt(int|mec|saf|dr)\w*|sdmv\w*|fnlwgt|[pa]weight|(per|hh)wt|wgt|psu|strat(a|um)"
    r"|(sampl|survey|design|poststrat)\w*(weights?|wgt|wt)"
)
_ID_ENDINGS = {"id", "uid", "uuid", "key", "no", "nr"}
_CODE_ENDINGS = {"code", "zip", "zipcode", "postcode", "plz", "fips", "phone", "sku", "ean", "ssn"}
_LABEL_ENDINGS = {
    *("branch", "category", "channel", "class", "cluster", "country", "county", "cultivar"),
    *("department", "diagnosis", "district", "ethnicity", "gender", "group", "label", "outcome"),
    *("race", "region", "segment", "sex", "site", "species", "state", "status", "target", "type"),
    *("variety", "zone"),
}
_YEAR_WORDS = {"year", "yr", "yob", "born", "birth", "birthyear", "jahr", "année", "año"}
_CALENDAR_PARTS = {"quarter", "month", "week", "weekday", "dayofweek", "day", "hour", "minute"}
_MOST_CLASSES = 60
LOOKS_LIKE_ID = "It looks like an id: near numbers do not mean similar rows."


def added_by_export(name: str) -> bool:
    return _ADDED_BY_EXPORT.fullmatch(name) is not None


def why_no_measurement(name: str, values: Floats, n_known: int) -> str | None:
    """The reason not to cluster on a number column, or None if it looks like a measurement.

    `values` are the column's known values, or a sample of the `n_known`, in the table's order.
    """
    words = [word.lower() for word in _WORDS.findall(name)]
    joined = "".join(words)
    if _SURVEY_DESIGN.fullmatch(joined):
        return "It describes how the survey was sampled, not who answered."
    if not np.array_equal(values, np.floor(values)):
        return None
    distinct = np.unique(values)
    ending = next((word for word in reversed(words) if not word.isdigit()), "")
    if distinct.tolist() in ([0, 1], [1, 2], [-1, 1]):
        return "It holds a yes/no flag or one of two codes, and would split the rows by itself."
    if _is_id(words, ending, values, distinct, n_known):
        return LOOKS_LIKE_ID
    if ending in _CODE_ENDINGS or (ending in _LABEL_ENDINGS and len(distinct) <= _MOST_CLASSES):
        return "It looks like a code or a class label: its numbers are names, not amounts."
    if _is_year(words, distinct):
        return "It holds years, which say when and not what."
    if joined in _CALENDAR_PARTS or _is_clock_or_date(words, distinct):
        return "It is a date or a time of day, written as a number."
    return None


def _is_id(words: list[str], ending: str, values: Floats, distinct: Floats, n_known: int) -> bool:
    if ending in _ID_ENDINGS or words[:1] == ["id"] or _ID_NAME.fullmatch("".join(words)):
        return True
    if len(distinct) < len(values):
        return False
    if ending in ("number", "num") and len(values) >= 20:
        return True
    counts_the_rows = len(values) >= 10 and bool((np.diff(values) == 1).all())
    shuffled_count = len(values) >= 100 and distinct[-1] - distinct[0] < 1.2 * n_known
    return counts_the_rows or shuffled_count


def _is_year(words: list[str], distinct: Floats) -> bool:
    first, last = (1800, 2100) if _YEAR_WORDS.intersection(words) else (1900, 2040)
    return bool(first <= distinct[0] and distinct[-1] <= last)


def _is_clock_or_date(words: list[str], distinct: Floats) -> bool:
    """Whether the values read as 1745 for a quarter to six, or as 20240131."""
    last_two = distinct % 100
    if "time" in words and len(distinct) > 100:
        return bool(distinct[0] >= 0 and distinct[-1] <= 2400 and (last_two < 60).all())
    in_range = distinct[0] >= 1900_01_01 and distinct[-1] <= 2100_12_31
    return bool(in_range and (last_two <= 31).all() and (distinct // 100 % 100 <= 12).all())
