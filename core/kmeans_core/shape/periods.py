"""Finds the day that "days since" counts to, both in the fitted file and in a new one."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats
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
# The fewest rows in which a fit looks for stray late dates, having no earlier period to compare
# with.
_FEWEST_FITTED_ROWS = 10


@dataclass(frozen=True)
class Period:
    """A date column's first day, and the day that "days since" counts to, as days since 1970."""

    column: str
    first: float
    last: float


class DayCounts:
    """Counts the rows of each day in a date column, which may come a batch at a time."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._rows = Counter[float]()

    @classmethod
    def of(cls, column: Column) -> "DayCounts":
        """Count the rows of each day in a whole date column."""
        days = cls(column.name)
        days.add(column)
        return days

    @classmethod
    def of_counts(cls, name: str, days: Floats, rows: Floats) -> "DayCounts":
        """Build the counts of rows by day from a database's answer. NaN stands for no date."""
        counts, known = cls(name), ~np.isnan(days)
        counts._rows.update(dict(zip(days[known].tolist(), map(int, rows[known]), strict=True)))
        return counts

    def add(self, column: Column) -> None:
        days = numbers_of(column)
        days, rows = np.unique(np.floor(days[~np.isnan(days)]), return_counts=True)
        self._rows.update(dict(zip(days.tolist(), rows.tolist(), strict=True)))

    def period(self, fitted: Period | None) -> Period:
        """Return the first date so far, and the day that "days since" counts to.

        For a new file, `fitted` holds those of the fitted file. A new file that ends between them
        is taken for a subset of the fitted data, such as a few of its customers, and keeps the
        fit's last day. Any other file counts to its own last day, ignoring outliers.
        `run/sql/last_day.py` does the same in SQL.
        """
        first = min(self._rows, default=np.nan)
        if fitted is None:
            return Period(self._name, first, self._last_before_gap(first))
        limit = np.inf
        if self._rows.total() >= FEWEST_PERIOD_ROWS:
            limit = self._end_of_bulk() + self._long_gap(fitted.last - fitted.first)
        last = max((day for day in self._rows if day <= limit), default=np.nan)
        if last < fitted.first or last > fitted.last:
            return Period(self._name, min(first, fitted.first), last)
        return fitted

    def notices(self, fitted: Period | None) -> list[Notice]:
        """Return a notice of any outlying dates and, for a new file, one of the day counted to."""
        if np.isnan(day := self.period(fitted).last):
            return []
        text = f"Time since a date is counted to {day_text(day)}, as in the fit."
        if fitted and day != fitted.last:
            text = (
                f"Time since a date is counted to {day_text(day)}, the last {self._name} "
                f"in this file. The fit counted to {day_text(fitted.last)}."
            )
        notices = [Notice("counted-to", text)] if fitted else []
        if strays := [each for each in self._rows if each > day]:
            rows = plural(sum(self._rows[each] for each in strays), "row")
            text = (
                f"{self._name} lies long after all other dates in {rows}, up to "
                f"{day_text(max(strays))}. Time is counted to {day_text(day)}. Check that date."
            )
            notices.append(Notice("stray-dates", text))
        return notices

    def _last_before_gap(self, first: float) -> float:
        """Return the last date in a column, ignoring dates that follow a long gap after the bulk.

        Going from date to date keeps a tail that only thins out, as the dates of leaving do.
        """
        if self._rows.total() < _FEWEST_FITTED_ROWS:
            return max(self._rows, default=np.nan)
        last = self._end_of_bulk()
        for day in sorted(day for day in self._rows if day > last):
            if day - last > self._long_gap(last - first):
                break
            last = day
        return last

    def _end_of_bulk(self) -> float:
        days = sorted(self._rows, reverse=True)
        later_rows = np.cumsum([self._rows[day] for day in days])
        return days[np.searchsorted(later_rows, 2 + self._rows.total() // ROWS_PER_STRAY)]

    def _long_gap(self, period_days: float) -> float:
        """Return the number of days beyond which a date is an outlier, such as a mistyped year."""
        share = max(GAP_SHARE_OF_PERIOD, AVERAGE_GAPS / self._rows.total())
        return max(LEAST_GAP_DAYS, share * period_days)
