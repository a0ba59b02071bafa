"""Reads and writes durations and paces, such as 1:07:45 and 5:06, as seconds."""

from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Floats
from kmeans_core.tables.values.arrow_buffers import scalar, to_numpy
from kmeans_core.tables.values.numerals import read_numbers

# Three parts are always hours, minutes and seconds. Two are minutes and seconds, but for "h:mm".
DurationForm = Literal["", "h:mm:ss", "m:ss", "h:mm"]

DURATION = (
    r"^\s*(?P<sign>-)?(?:(?P<days>\d+) days?,? )?(?P<first>\d{1,6}):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d))?(?:[.,](?P<fraction>\d+))?(?: ?(?:min)?/(?:km|mi))?\s*$"
)


def read_durations(texts: pa.Array, form: DurationForm) -> Floats:
    """NaN where a cell is no duration."""
    found = pc.extract_regex(texts, DURATION)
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
    return np.where(np.isnan(days), sign * seconds, sign * days * 86_400 + seconds)


def duration_text(seconds: float, form: DurationForm, decimals: int = 0) -> str:
    """As in 1:07:45, or 67:45 in the form "m:ss"."""
    if form == "h:mm":
        seconds, decimals = seconds / 60, 0
    size = round(abs(seconds), decimals)
    minutes, rest = divmod(size, 60)
    last = f"{rest:0{3 + decimals if decimals else 2}.{decimals}f}"
    hours, past = divmod(int(minutes), 60)
    first = f"{hours}:{past:02}" if form == "h:mm:ss" else f"{minutes:.0f}"
    return f"{'-' if seconds < 0 and size else ''}{first}:{last}"
