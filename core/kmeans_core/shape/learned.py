"""The statistics that steps take from the fitted table. A model reuses them on new files."""

from dataclasses import dataclass
from typing import NamedTuple

from kmeans_core.shape.formula.fields import Field
from kmeans_core.shape.periods import Period
from kmeans_core.shape.steps import Join, Step, group_keys, joins_in
from kmeans_core.tables.ids import IdRule


@dataclass(frozen=True)
class GroupScales:
    """The means and standard deviations of one `zscore` call."""

    # Each group's values in the grouping columns.
    keys: tuple[tuple[str, ...], ...]
    means: tuple[float, ...]
    spreads: tuple[float, ...]
    mean: float  # the mean of all rows, which serves for a group that is not listed
    spread: float

    def fits(self, n_columns: int) -> bool:
        """Return whether every group has a mean, a standard deviation and a key of `n_columns`."""
        is_whole = len(self.keys) == len(self.means) == len(self.spreads)
        return is_whole and all(len(key) == n_columns for key in self.keys)


class CutPoints(NamedTuple):
    """Holds where the bands of one `ntile` call begin.

    It is a tuple, so that a saved file can tell it from the `GroupScales` in the same list.
    """

    cuts: tuple[float, ...]  # the values at which bands begin, from low to high
    bands: tuple[int, ...]  # the band below each cut, and then the one above the last

    def fits(self, n_columns: int) -> bool:
        """Return whether the cut points are sorted, one fewer than the bands, and ungrouped."""
        is_sorted = list(self.cuts) == sorted(self.cuts)
        return not n_columns and is_sorted and len(self.bands) == len(self.cuts) + 1


Scales = GroupScales | CutPoints


@dataclass(frozen=True)
class JoinShaping:
    """What a model knows of a joined table. It holds none of its rows."""

    fields: tuple[Field, ...]  # the columns that the join adds
    # What the joined table's summary learned, if that table is first summarised for each key.
    summary: "Shaping | None" = None
    # The counts and totals, which are 0 for a key without rows.
    zero_if_absent: tuple[str, ...] = ()


@dataclass(frozen=True)
class Shaping:
    """A model's steps, with the columns and statistics that they need on another file."""

    # The steps, without lists of selected rows, which fit only one file.
    steps: tuple[Step, ...] = ()
    fields: tuple[Field, ...] = ()  # the source's columns that the steps read
    periods: tuple[Period, ...] = ()
    scales: tuple[Scales, ...] = ()  # the statistics learned by each `zscore` or `ntile`, in order
    # How ids are compared in each column that `distinct` or `zscore` uses. The default rule is
    # "loose".
    id_rules: tuple[tuple[str, IdRule], ...] = ()
    joins: tuple[JoinShaping, ...] = ()  # what each step that joins a table learned

    @property
    def has_learned(self) -> bool:
        """Return whether the steps use statistics of the whole table, such as its last date."""
        in_joins = (join.summary.has_learned for join in self.joins if join.summary)
        return bool(self.periods or self.scales or self.id_rules or any(in_joins))

    def joined(self, step: Join) -> JoinShaping | None:
        """Return the statistics saved for a join with the same keys and aggregates, or None."""
        pairs = zip(joins_in(self.steps), self.joins, strict=False)
        alike = (
            join for own, join in pairs if (own.on, own.summaries) == (step.on, step.summaries)
        )
        return next(alike, None)

    def period(self, column: str) -> Period | None:
        return next((period for period in self.periods if period.column == column), None)

    @property
    def summarises(self) -> bool:
        """Return whether any step groups rows."""
        return bool(group_keys(self.steps))
