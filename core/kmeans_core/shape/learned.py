"""The statistics that steps take from the fitted table. A model reuses them on new files."""

from dataclasses import dataclass

from kmeans_core.shape.formula.fields import Field
from kmeans_core.shape.periods import Period
from kmeans_core.shape.steps import Step, group_keys
from kmeans_core.tables.ids import IdRule


@dataclass(frozen=True)
class GroupScales:
    """The means and standard deviations of one `zscore` call."""

    keys: tuple[tuple[str, ...], ...]  # for each group, its value in each grouping column
    means: tuple[float, ...]
    spreads: tuple[float, ...]
    mean: float  # of all rows, which serves for a group that is not listed
    spread: float

    def fits(self, n_columns: int) -> bool:
        """Return whether every group has a mean, a standard deviation and a key of `n_columns`."""
        is_whole = len(self.keys) == len(self.means) == len(self.spreads)
        return is_whole and all(len(key) == n_columns for key in self.keys)


@dataclass(frozen=True)
class Shaping:
    """A model's steps, with the columns and statistics that they need on another file."""

    steps: tuple[Step, ...] = ()  # without lists of selected rows, which fit only one file
    fields: tuple[Field, ...] = ()  # the source's columns that the steps read
    periods: tuple[Period, ...] = ()
    scales: tuple[GroupScales, ...] = ()
    # The rule of each column that `distinct` or `zscore` compares. One that is not listed is loose.
    id_rules: tuple[tuple[str, IdRule], ...] = ()

    @property
    def has_learned(self) -> bool:
        """Return whether the steps use statistics of the whole table, such as its last date."""
        return bool(self.periods or self.scales or self.id_rules)

    def period(self, column: str) -> Period | None:
        return next((period for period in self.periods if period.column == column), None)

    @property
    def summarises(self) -> bool:
        """Return whether any step groups rows."""
        return bool(group_keys(self.steps))
