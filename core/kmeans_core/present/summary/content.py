"""Builds the summary of a result, which the Summary page and every report format draw."""

from collections.abc import Mapping
from dataclasses import dataclass

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.contrasts.amounts import can_be_totalled, main_amount
from kmeans_core.insight.profiles.profile import NumberProfile
from kmeans_core.methods.size_limits.limit import EqualTotal
from kmeans_core.present.summary.answers import AnswerPanel, answer_panels
from kmeans_core.present.summary.cards import Card, cards_of
from kmeans_core.present.summary.curves import Curves, curves_of
from kmeans_core.present.summary.evidence import Evidence, Screen
from kmeans_core.present.summary.highlights import (
    AmountTotals,
    Outcome,
    ProfileLine,
    outcome_of,
    profile_lines,
    totals_of,
)
from kmeans_core.present.summary.table import SummaryTable, table_of
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.store.view_state import ViewState


@dataclass(frozen=True, eq=False)
class Summary:
    """Holds a result's summary: cards, totals, outcome, profile chart and table."""

    noun: str  # the word for the table's rows: "customers", or just "rows"
    overview: str  # the summary's opening line, such as "3,921 customers in 4 clusters"
    is_weighted: bool
    cards: tuple[Card, ...]
    totals: AmountTotals | None
    outcome: Outcome | None
    profile: tuple[ProfileLine, ...]
    table: SummaryTable
    columns: Mapping[str, str]  # the title of each column that the table can show, by name
    amounts: tuple[str, ...]  # the names of the columns that can be totalled
    evidence: Evidence  # the column profiles that the summary's figures were made from
    curves: tuple[Curves, ...] = ()  # one chart for each series over time
    answers: tuple[AnswerPanel, ...] = ()  # the profile plot of latent classes

    @property
    def needs_profile(self) -> bool:
        """Return whether the profile chart has a column that no other plot shows."""
        drawn = {name for curves in self.curves for name in curves.columns}
        drawn |= {name for panel in self.answers for name in panel.columns}
        return any(line.column not in drawn for line in self.profile)

    @property
    def headline(self) -> str:
        """Return a line such as "8% of customers make 53% of spend", or "" if none stands out."""
        return self.totals.headline if self.totals else ""


def summarise(
    result: Result, findings: Findings, view: ViewState, progress: Progress = SILENT,
    screen: Screen | None = None, table_lines: int | None = None,
) -> Summary:  # fmt: skip
    """Build the summary, with the outcome, amount and table style that `view` chooses.

    All figures come from the profiles that `screen` returns, so a cluster or level that it removes
    is in no total, quartile, interval or test.
    """
    evidence, noun = Evidence.of(findings, screen, progress), result.rows_are
    profiles = [*evidence.used, *evidence.others]
    amount = evidence.named(view.amount)
    limit = result.recipe.size_limit
    held = evidence.named(limit.column) if isinstance(limit, EqualTotal) else None
    amount = amount or (held if view.amount != "" else None)
    if amount is None and view.amount != "":
        points = {name for names in result.recipe.series for name in names}
        single = [found for found in profiles if found.column.name not in points]
        amount = main_amount(single, result.working.steps)
    totals = None
    if isinstance(amount, NumberProfile) and can_be_totalled(amount):
        totals = totals_of(amount, evidence.label(amount), result.groups.shares, noun)
        totals = totals.held_equal() if amount is held else totals
    chosen = evidence.named(view.outcome)
    outcome = outcome_of(chosen, evidence) if chosen else None
    clusters = "one cluster" if result.k == 1 else f"{result.k} clusters"
    return Summary(
        noun,
        f"{result.counted(result.rows_used)} in {clusters}",
        result.recipe.row_weight is not None,
        cards_of(result, evidence, noun, totals, outcome),
        totals,
        outcome,
        profile_lines(evidence),
        table_of(result, evidence, view, totals, outcome, table_lines),
        {found.column.name: found.column.title for found in (*evidence.others, *evidence.used)},
        tuple(found.column.name for found in profiles if can_be_totalled(found)),
        evidence,
        tuple(curves_of(evidence)),
        answer_panels(evidence, is_private=screen is not None),
    )
