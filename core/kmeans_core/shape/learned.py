"""What steps took from the fitted table. A model keeps it, to treat a new file in the same way."""

from dataclasses import dataclass

from kmeans_core.shape.formula.fields import Field
from kmeans_core.shape.periods import Period
from kmeans_core.shape.steps import Step, group_keys


@dataclass(frozen=True)
class GroupScales:
    """The means and standard deviations of one `zscore` call."""

    keys: tuple[tuple[str, ...], ...]  # for each group, its value in each grouping column
    means: tuple[float, ...]
    spreads: tuple[float, ...]
    mean: float  # of all rows, which serves for a group that is not listed
    spread: float

    def fits(self, n_columns: int) -> bool:
        """Whether each group has its figures, and a value in each of so many grouping columns."""
        is_whole = len(self.keys) == len(self.means) == len(self.spreads)
        return is_whole and all(len(key) == n_columns for key in self.keys)


@dataclass(frozen=True)
class Shaping:
    steps: tuple[Step, ...] = ()  # without rows picked by hand, which belong to one file
    fields: tuple[Field, ...] = ()  # the source's columns that the steps read
    periods: tuple[Period, ...] = ()
    scales: tuple[GroupScales, ...] = ()

    @property
    def has_learned(self) -> bool:
        """Whether a row's values depend on the other rows of the fitted table."""
        return bool(self.periods or self.scales)

    def period(self, column: str) -> Period | None:
        return next((period for period in self.periods if period.column == column), None)

    @property
    def summarises(self) -> bool:
        return bool(group_keys(self.steps))
