"""Converts the dates and times of SPSS, Stata and SAS: numbers with a date display format."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Floats
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.tables.values.arrow_buffers import from_numpy
from kmeans_core.tables.values.dates import FIRST_DAY, LAST_DAY
from kmeans_core.tables.values.durations import DurationForm

SPSS_1970 = 141_428 * SECONDS_PER_DAY  # SPSS counts seconds from 14 October 1582
DAYS_1960 = 3_653  # days from 1960, where Stata and SAS count from, to 1970
# The longest duration in seconds, about three years. A larger value in a time format is really a
# date and time.
_LONGEST_TIME = 1e8
# The months that began after a leap second, from the IERS list. Stata's %tC counts them.
_LEAP_MONTHS = (
    "1972-07 1973-01 1974-01 1975-01 1976-01 1977-01 1978-01 1979-01 1980-01 1981-07 1982-07 "
    "1983-07 1985-07 1988-01 1990-01 1991-01 1992-07 1993-07 1994-07 1996-01 1997-07 1999-01 "
    "2006-01 2009-01 2012-07 2015-07 2017-01"
)


@dataclass(frozen=True)
class TimeFormat:
    kind: Literal["date", "moment", "duration"]
    # Converts stored numbers to seconds (since 1970, for dates).
    seconds: Callable[[Floats], Floats]
    duration: DurationForm = "h:mm:ss"
    elapsed: bool = False  # whether the format always means a duration, never a time of day

    def cells(self, values: Floats) -> pa.Array:
        """Return the stored numbers as dates or durations, null outside the years 1 to 9999."""
        seconds = self.seconds(np.nan_to_num(values).clip(-1e16, 1e16))
        gaps = (
            np.isnan(values)
            | (seconds < FIRST_DAY * SECONDS_PER_DAY)
            | (seconds >= (LAST_DAY + 1) * SECONDS_PER_DAY)
        )
        fraction, whole = np.modf(np.where(gaps, 0, seconds))
        if self.kind == "date":
            return from_numpy((whole // SECONDS_PER_DAY).astype(np.int32), gaps).view(pa.date32())
        # Round to 10 microseconds: SPSS's timestamps are so large that a float holds no more.
        ticks = whole.astype(np.int64) * 10**6 + np.round(fraction * 1e5).astype(np.int64) * 10
        kind = pa.timestamp("us") if self.kind == "moment" else pa.duration("us")
        return from_numpy(ticks, gaps).view(kind)


def _scaled(factor: float, origin: float) -> Callable[[Floats], Floats]:
    return lambda values: values * factor - origin


def _months(length: int, first_year: int, values: Floats) -> Floats:
    months = np.floor(values.clip(-1e6, 1e6)).astype(np.int64) * length + 12 * (first_year - 1970)
    return months.astype("M8[M]").astype("M8[s]").astype(float)


def _weeks(values: Floats) -> Floats:
    """Convert Stata's weeks to seconds. Its year has 52 weeks, starting on 1 January."""
    years, weeks = np.divmod(np.floor(values), 52)
    return _months(12, 1960, years) + weeks * 7 * SECONDS_PER_DAY


def _without_leap_seconds(values: Floats) -> Floats:
    leaps = np.array(_LEAP_MONTHS.split(), "M8[M]").astype("M8[s]").astype(float)
    seconds = _milliseconds(values)
    return seconds - np.searchsorted(leaps + np.arange(len(leaps)), seconds, "right")


_as_stored = _scaled(1, 0)
_days = _scaled(SECONDS_PER_DAY, DAYS_1960 * SECONDS_PER_DAY)
_milliseconds = _scaled(1e-3, DAYS_1960 * SECONDS_PER_DAY)
_SAS_MOMENT = TimeFormat("moment", _scaled(1, DAYS_1960 * SECONDS_PER_DAY))

# For each program, patterns of display formats without their widths. The first match is used.
_FORMATS = {
    "SPSS": {
        "[AEJS]?DATE|QYR|MOYR|WKYR": TimeFormat("date", _scaled(1, SPSS_1970)),
        "DATETIME|YMDHMS": TimeFormat("moment", _scaled(1, SPSS_1970)),
        "TIME": TimeFormat("duration", _as_stored),
        "DTIME": TimeFormat("duration", _as_stored, elapsed=True),
        "MTIME": TimeFormat("duration", _as_stored, "m:ss", elapsed=True),
    },
    "Stata": {
        r"%-?t[cC]([Hh][Hh]|MM|mm|SS|ss|[AaPp]\.?[Mm]|[s.:_]|!.)+": TimeFormat(
            "duration", _scaled(1e-3, 0)
        ),
        "%-?tc.*": TimeFormat("moment", _milliseconds),
        "%-?tC.*": TimeFormat("moment", _without_leap_seconds),
        "%-?t?d.*": TimeFormat("date", _days),
        "%-?tw.*": TimeFormat("date", _weeks),
        "%-?tm.*": TimeFormat("date", partial(_months, 1, 1960)),
        "%-?tq.*": TimeFormat("date", partial(_months, 3, 1960)),
        "%-?th.*": TimeFormat("date", partial(_months, 6, 1960)),
        "%-?ty.*": TimeFormat("date", partial(_months, 12, 0)),
    },
    "SAS": {
        "DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|WEEKV|YEAR|YYQC)|NLDATM[A-Z]*|[A-Z]{3}DFDT"
        "|(B|E|IS)8601(D[NTXZ]|LX)": _SAS_MOMENT,
        "DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPSZ]?|DOWNAME|JULDAY|JULIAN|PDJUL[GI]"
        "|MONNAME|MONTH|MONYY|YYMON|QTRR?|(WEEK|WORD)DAT[EX]|WEEKDAY|(YY)?WEEK[UVW]|YEAR|NENGO"
        "|MINGUO|H(EB)?DATE|NLDATE[A-Z]*|[A-Z]{3}DF(D[DEN]|DWN|M[NY]|W[DK]X)"
        "|(B|E|IS)8601DA": TimeFormat("date", _days),
        "TIME(AMPM)?|TOD|HHMM|HOUR|NLTIM(E|AP)|(B|E|IS)8601(T[MXZ]|LZ)": TimeFormat(
            "duration", _as_stored
        ),
        "MMSS": TimeFormat("duration", _as_stored, "m:ss", elapsed=True),
    },
}


def time_format(form: str, display: str, some: Floats) -> TimeFormat | None:
    """Return how a display format stores time, or None if it is for plain numbers.

    `some` are the variable's first values.
    """
    program = form.split()[0]
    name = display if program == "Stata" else re.sub(r"\d*\.?\d*$", "", display.upper())
    found = next((t for known, t in _FORMATS[program].items() if re.fullmatch(known, name)), None)
    if not found or found.kind != "duration" or program == "SPSS":
        return found
    if (np.abs(found.seconds(some)) > _LONGEST_TIME).any():
        return _SAS_MOMENT if program == "SAS" else time_format(form, display + "CCYY", some)
    return found
