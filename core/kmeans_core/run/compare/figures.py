"""Computes the figures of the table that compares the runs which the user has kept (pinned)."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.agreement import overlap
from kmeans_core.methods.labeller import Assignment
from kmeans_core.run.compare.two_runs import aligned_labels
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.run.working_table import names_of

# Caches each pinned run's separation and stability, which later runs do not change.
_firmness = WeakKeyDictionary[Assignment, tuple[float, float]]()


@dataclass(frozen=True)
class RunFigures:
    """Holds one run's figures. NaN stands for a figure that the run does not have."""

    separation: float
    stability: float
    outcome: float  # the share of the outcome's variation that lies between the clusters
    agreement: float  # the adjusted Rand index with the current run


def run_figures(
    findings: Findings, current: Result, outcome: str | None, progress: Progress = SILENT
) -> RunFigures:
    run = findings.result
    if (firmness := _firmness.get(run.assignment)) is None:
        firmness = np.nan, np.nan
        if run.k > 1:
            firmness = findings.silhouette(progress).overall, findings.stability(progress).overall
        _firmness[run.assignment] = firmness
    explained = None
    if outcome is not None and outcome in names_of(run.table):
        explained = findings.outcome_share(outcome)
    labels, weights = aligned_labels(current, run), current.groups.weights
    agreement = overlap(current.labels, current.k, labels, run.k, weights).agreement
    return RunFigures(*firmness, np.nan if explained is None else explained, agreement)
