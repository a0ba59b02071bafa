"""Finds the day that "days since" counts to, both in the fitted file and in a new one."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.notices import Notice
from kmeans_core.base.wording import plural
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.tables.values.display import day_text

# A stray date lies long after the bulk of a file's dates. The bulk is all but the latest row and
# the latest 1% of the rows. "Long" is the largest of a month, a tenth of the fitted period, and ten
# average gaps between rows, which evenly spread dates exceed once in 20,000 files.
ROWS_PER_STRAY = 100
LEAST_GAP_DAYS = 31
GAP_SHARE_OF_PERIOD = 0.1
AVERAGE_GAPS = 10
FEWEST_PERIOD_ROWS = 3  # with fewer rows, no date counts as an outlier


@dataclass(frozen=True)
class Period:
    """A date column's first day, and the day that "days since" counts to, as days since 1970."""

    column: str
    first: float
    last: float


def period_of(column: Column) -> Period:
    """Return the first and the last day of a date column."""
    days = numbers_of(column)
    first, last = (np.floor(end.reduce(days, initial=np.nan)) for end in (np.fmin, np.fmax))
    return Period(column.name, float(first), float(last))


class DayCounts:
    """Counts the rows of each day in a date column, which may come a batch at a time."""

    def __init__(self, name: str, fitted: Period | None) -> None:
        """Start with no rows. `fitted` is the period of the fit, if this is a new file."""
        self._name, self._fitted = name, fitted
        self._rows = Counter[float]()

    def add(self, column: Column) -> None:
        days = numbers_of(column)
        days, rows = np.unique(np.floor(days[~np.isnan(days)]), return_counts=True)
        self._rows.update(dict(zip(days.tolist(), rows.tolist(), strict=True)))

    def period(self) -> Period:
        """Return the period of the rows that have been added.

        A new file that ends within the fitted period is taken for a part of the fitted data, such
        as a few of its customers, and keeps the fit's last day. Any other file counts to its own
        last day, ignoring outliers. `store/sql/last_day.py` does the same in SQL.
        """
        fitted = self._fitted
        first, last = min(self._rows, default=np.nan), max(self._rows, default=np.nan)
        if fitted is None:
            return Period(self._name, first, last)
        limit = self._limit(fitted)
        last = max((day for day in self._rows if day <= limit), default=np.nan)
        if last < fitted.first or last > fitted.last:
            return Period(self._name, min(first, fitted.first), last)
        return fitted

    def notices(self) -> list[Notice]:
        """Return, for a new file, a notice of the day counted to and of any stray dates."""
        if (fitted := self._fitted) is None or np.isnan(day := self.period().last):
            return []
        text = f"Time since a date is counted to {day_text(day)}, as in the fit."
        if day != fitted.last:
            text = (
                f"Time since a date is counted to {day_text(day)}, the last {self._name} "
                f"in this file. The fit counted to {day_text(fitted.last)}."
            )
        notices = [Notice("counted-to", text)]
        if strays := [each for each in self._rows if each > day]:
            rows = plural(sum(self._rows[each] for each in strays), "row")
            text = (
                f"{self._name} lies long after all other dates in {rows}, up to "
                f"{day_text(max(strays))}. Time is not counted to that date. Check it."
            )
            notices.append(Notice("stray-dates", text))
        return notices

    def _limit(self, fitted: Period) -> float:
        """Return the day after which a date is an outlier, such as a mistyped year."""
        if (n_rows := self._rows.total()) < FEWEST_PERIOD_ROWS:
            return np.inf
        days = sorted(self._rows, reverse=True)
        later_rows = np.cumsum([self._rows[day] for day in days])
        end_of_bulk = days[np.searchsorted(later_rows, 2 + n_rows // ROWS_PER_STRAY)]
        share = max(GAP_SHARE_OF_PERIOD, AVERAGE_GAPS / n_rows)
        return end_of_bulk + max(LEAST_GAP_DAYS, share * (fitted.last - fitted.first))
