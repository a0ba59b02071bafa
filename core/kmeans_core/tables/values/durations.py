"""Reads and writes durations and paces, such as 1:07:45 and 5:06, as seconds."""

from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Floats
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.tables.values.arrow_buffers import matches_pattern, scalar, to_numpy
from kmeans_core.tables.values.numerals import read_numbers
from kmeans_core.vocabulary.dates import DURATION_WORDS, HOURS_WORDS, TIME_OF_DAY_WORDS
from kmeans_core.vocabulary.folding import words_in

# How a duration is written, or "" if the column is not one. The form decides whether 5:06 is
# minutes and seconds, or hours and minutes.
DurationForm = Literal["", "h:mm:ss", "m:ss", "h:mm"]

DURATION_PATTERN = (
    r"^\s*(?P<sign>-)?(?:(?P<days>\d+) days?,? )?(?P<first>\d{1,6}):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d))?(?:[.,](?P<fraction>\d+))?(?: ?(?:min)?/(?:km|mi))?\s*$"
)
_TIME_OF_DAY = r"^([01]?\d|2[0-4]):\d\d(:\d\d([.,]\d+)?)?$"
_AFTERNOON = r"^(1[2-9]|2[0-4]):"
_THREE_PARTS = r":\d\d:"
# A column like 1:10 and 16:10 with at most this many distinct values may hold ratios, not times.
_MOST_RATIOS = 7


def duration_form(texts: pa.Array, name: str) -> tuple[DurationForm, bool]:
    """Return whether cells such as 5:06 are h:mm or m:ss, and whether they are durations at all.

    Times of day and ratios look the same, and are no measurement to cluster on.
    """
    words = set(words_in(name))
    three_parts = matches_pattern(texts, _THREE_PARTS).any()
    named = bool(words & DURATION_WORDS)
    on_the_clock = is_on_the_clock(texts, name)
    measures = not on_the_clock and (named or three_parts or len(pc.unique(texts)) > _MOST_RATIOS)
    if three_parts:
        return "h:mm:ss", bool(measures)
    return "h:mm" if on_the_clock or words & HOURS_WORDS else "m:ss", bool(measures)


def is_on_the_clock(texts: pa.Array, name: str) -> bool:
    """Return whether a column's cells, such as 23:10:10, are times of day."""
    words = set(words_in(name))
    return bool(
        not words & DURATION_WORDS
        and matches_pattern(texts, _TIME_OF_DAY).sum()
        >= matches_pattern(texts, DURATION_PATTERN).sum()
        and (words & TIME_OF_DAY_WORDS or matches_pattern(texts, _AFTERNOON).any())
    )


def read_durations(texts: pa.Array, form: DurationForm) -> Floats:
    """Return the cells as seconds, with NaN where a cell is no duration."""
    found = pc.extract_regex(texts, DURATION_PATTERN)
    part = {
        field.name: pc.coalesce(text, scalar(""))
        for field, text in zip(found.type, found.flatten(), strict=True)
    }
    days, first, second, third, fraction = (
        read_numbers(part[name], ".") for name in ("days", "first", "second", "third", "fraction")
    )
    two_parts = (first * 60 + second) * (60 if form == "h:mm" else 1)
    seconds = np.where(np.isnan(third), two_parts, first * 3600 + second * 60 + third)
    seconds += np.nan_to_num(fraction) / 10.0 ** to_numpy(pc.binary_length(part["fraction"]))
    sign = np.where(to_numpy(pc.binary_length(part["sign"])), -1, 1)
    # Python writes minus one hour as "-1 day, 23:00:00": the sign belongs to the days alone.
    return np.where(np.isnan(days), sign * seconds, sign * days * SECONDS_PER_DAY + seconds)


def duration_text(seconds: float, form: DurationForm, decimals: int = 0) -> str:
    """Return seconds as text: 1:07:45, or 67:45 in the form "m:ss"."""
    if form == "h:mm":
        seconds, decimals = seconds / 60, 0
    size = round(abs(seconds), decimals)
    minutes, rest = divmod(size, 60)
    last = f"{rest:0{3 + decimals if decimals else 2}.{decimals}f}"
    hours, past = divmod(int(minutes), 60)
    first = f"{hours}:{past:02}" if form == "h:mm:ss" else f"{minutes:.0f}"
    return f"{'-' if seconds < 0 and size else ''}{first}:{last}"
