"""Computes the slower figures that `--details` and `cluster(details=True)` add to a result."""

import math
from typing import Any

import numpy as np

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.present.command_line import options_to_reach
from kmeans_core.present.summary.evidence import ColumnTest, Evidence
from kmeans_core.run.alternatives.find import find_alternatives
from kmeans_core.run.findings import Findings


def details_of(findings: Findings, progress: Progress = SILENT) -> dict[str, Any]:
    """Return each cluster's stability and sum of squares, the tests and the alternatives.

    The figures are those of the window. The tests are those of its table of means, for the unused
    columns. An edited result has no alternatives, since no added option could take an edit back.
    """
    result = findings.result
    squares, weights = result.assignment.squared_distances, result.prepared.weights
    weighted = squares if weights is None else squares * weights
    within = np.bincount(result.assignment.labels, weighted, result.k).tolist()
    stabilities = findings.stability(progress).per_cluster
    evidence = Evidence.of(findings, None, progress)
    tests = {n: t for n, t in evidence.tests(evidence.others).items() if not math.isnan(t.p)}
    is_edited = result.recipe.edits or result.recipe.moves
    others = () if is_edited else find_alternatives(findings, progress)
    return {
        "clusters": [
            # After New data, a cluster that got no rows has no stability.
            {"stability": None if math.isnan(stability) else stability, "within": own}
            for stability, own in zip(stabilities, within, strict=True)
        ],
        "tests": {name: {"p": t.p, "p_corrected": t.p_corrected} for name, t in tests.items()},
        "statistics": {name: _statistic_record(test) for name, test in tests.items()},
        "alternatives": [
            {"title": other.title, "k": other.k, "options": options_to_reach(result, other.recipe)}
            for other in others
        ],
    }


def _statistic_record(test: ColumnTest) -> dict[str, Any]:
    return {
        "symbol": test.overall.symbol,
        "statistic": test.overall.statistic,
        "df": [*test.overall.freedom],
        "pairs": [
            {"clusters": [i + 1, j + 1], "p_corrected": p} for (i, j), p in test.pairs.items()
        ],
    }
