"""Records what the window shows of a project, apart from its settings and results."""

from dataclasses import dataclass
from typing import Literal

from kmeans_core.run.compare.replication import Discovery

AxisKey = str | int  # a column's name, or a key of `present.map_axes.SPECIAL_AXES`
Statistic = Literal["mean", "median", "center", "z"]
TableStyle = Literal["plain", "mean", "median"]


@dataclass(frozen=True)
class ViewState:
    """Holds the view's choices, which are saved with a project but are not part of Undo.

    To save another choice, add a field with a default. Its panel sets it through
    `Document.change_view`, and reads it when a table opens.
    """

    x: AxisKey | None = None  # the map's axes; None leaves the choice to the app
    y: AxisKey | None = None
    color: str | None = None  # the column that colours the map; None colours it by cluster
    # The titles of the open plot tab and the open table tab.
    tabs: tuple[str, str] = ("Map", "Clusters")
    # The outcome column, against which each number of clusters is scored.
    outcome: str | None = None
    statistic: Statistic = "mean"
    compare: int | None = None  # the index of the pinned run to compare with; None uses raw values
    compare_column: str | None = None  # a column to compare with, in place of a run
    # The rows that a replication check fits first; None if no check is wanted.
    discovery: Discovery | None = None
    # Whether the Compare tab shows the replication check, in place of a run or a column.
    shows_replication: bool = False
    page: str = "Explore"  # the title of the open page
    amount: str | None = None  # the column that the summary totals; None picks one, "" means none
    table_style: TableStyle = "plain"  # how the Summary page's table shows numbers
    # The columns of the Summary page's table, in order; None shows the default ones.
    table_columns: tuple[str, ...] | None = None
    report_title: str = ""
    # The keys of the sections to put in a report; None takes the usual ones for its format.
    report_sections: tuple[str, ...] | None = None

    @property
    def compares_runs(self) -> bool:
        """Return whether the Compare tab is open, and is not showing a replication check."""
        return "Compare" in self.tabs and not self.shows_replication

    @property
    def authored(self) -> tuple[object, ...]:
        """Return the view settings whose change is unsaved work, such as the report's title."""
        summary = self.outcome, self.amount, self.table_style, self.table_columns
        return *summary, self.discovery, self.report_title, self.report_sections
