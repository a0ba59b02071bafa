"""Writes the sentences about a result that the window, command line and reports share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import join_names, percent, plural
from kmeans_core.insight.rules.explain import Rule
from kmeans_core.insight.stability import STEADY
from kmeans_core.prepare.row_word import counted
from kmeans_core.run.compare.two_runs import Comparison
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.tables.table import Table

if TYPE_CHECKING:
    from kmeans_core.store.apply import Applied


def table_title(table: Table) -> str:
    """Return the table's file name, with the sheet's name if the file has several sheets."""
    if table.input.database:
        return table.name
    if table.reading.all_sheets and len(table.input.files) == 1:
        return f"{table.name} (all sheets)"
    has_several = len(table.sheets) > 1 and table.reading.sheet
    return f"{table.name} ({table.reading.sheet})" if has_several else table.name


def rows_in_words(result: Result) -> str:
    """Return a phrase on the rows used, such as "1,135 of 1,494 rows, 359 left out"."""
    table, left_out = result.table, result.table.n_rows - result.rows_used
    words = f"All {result.counted(table.n_rows)}"
    if left_out:
        words = f"{result.rows_used:,} of {result.counted(table.n_rows)}"
    # Add only the most important remark, such as "weighted", to keep the phrase short.
    if result.recipe.kept_from:
        words += ", weighted, locked" if result.recipe.row_weight else ", locked"
    elif result.recipe.row_weight:
        words += ", weighted"
    elif left_out:
        words += f", {left_out:,} left out"
    elif result.recipe.steps:
        words += f" after {plural(len(result.recipe.steps), 'step')}"
    return words + (f", a sample of {table.source_rows:,}" if table.source_rows else "")


def trust_in_words(findings: Findings, progress: Progress = SILENT) -> str:
    """Say how far to trust the clusters: which of them are unsteady, and then the verdict."""
    verdict, scores = findings.verdict(progress), findings.stability(progress).per_cluster
    unsteady = {i + 1: score for i, score in enumerate(scores) if round(score, 2) < STEADY}
    if not unsteady:
        noun = findings.result.rows_are
        usable = f" The clusters are steady, so they are still a usable way to divide the {noun}."
        return verdict.text + usable * (verdict.level == "none" and len(scores) > 1)
    subject = f"Clusters {join_names([*map(str, unsteady)], 6)} are"
    if len(unsteady) == len(scores):
        subject = "The clusters are"
    elif len(unsteady) == 1:
        subject = f"Cluster {min(unsteady)} is"
    ends = f"{min(unsteady.values()):.2f}", f"{max(unsteady.values()):.2f}"
    return f"{subject} unsteady (stability {' to '.join(dict.fromkeys(ends))}). {verdict.text}"


def rules_in_words(rules: Sequence[Rule], rows_are: str) -> list[tuple[str, str]]:
    """Return (rule, accuracy in words) for each rule of one cluster."""
    return [
        (
            f"or {rule.text}" if place else rule.text,
            f"Covers {percent(rule.coverage)} of the cluster; "
            f"{percent(rule.precision)} right on {counted(rule.matched, rows_are)}.",
        )
        for place, rule in enumerate(rules)
    ] or [
        ("No short rule picks this cluster out", f"Its {rows_are} differ a little in many columns.")
    ]


def other_run_title(pin: int | None) -> str:
    """Return the name of the run that is compared with, such as "pin 2" or "raw values"."""
    return "raw values" if pin is None else f"pin {pin + 1}"


def pin_title(run: Result, place: int) -> str:
    return run.title or other_run_title(place).capitalize()


def settings_in_words(comparison: Comparison, other_title: str) -> str:
    """Return sentences that name the settings in which two runs differ."""
    differences = [
        f"{name}: {here} here, {there} in {other_title}."
        for name, here, there in comparison.settings
    ]
    return " ".join(differences) or "The settings are the same. Change one to see what it does."


def applied_in_words(applied: "Applied") -> str:
    """Return a sentence that counts a new file's rows: labelled, not labelled, and outlying."""
    return (
        f"Of {plural(applied.rows, 'row')}, {applied.rows - applied.unplaced:,} got a cluster and "
        f"{applied.unplaced:,} could not be placed. Far from every centre: {applied.far:,}."
    )
