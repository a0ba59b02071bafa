"""Computes the slower figures that `--details` and `cluster(details=True)` add to a result."""

import math
from typing import Any

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.profiles.profile import NumberProfile
from kmeans_core.present.centers import sums_of_squares, z_centers
from kmeans_core.present.command_line import options_to_reach
from kmeans_core.present.summary.evidence import ColumnTest, Evidence
from kmeans_core.run.alternatives.find import find_alternatives
from kmeans_core.run.findings import Findings


def details_of(findings: Findings, progress: Progress = SILENT) -> dict[str, Any]:
    """Return each cluster's stability and sum of squares, tests, and alternative clusterings.

    The tests compare the clusters in the unused columns, as the window's table of means does. An
    edited result has no alternatives, since no added option could take an edit back.
    """
    result = findings.result
    squares = sums_of_squares(result)
    stabilities = findings.stability(progress).per_cluster
    evidence = Evidence.of(findings, None, progress)
    tests = {n: t for n, t in evidence.tests(evidence.others).items() if not math.isnan(t.p)}
    is_edited = result.recipe.edits or result.recipe.moves
    numbers = (found for found in evidence.used if isinstance(found, NumberProfile))
    in_z = {found.column.name: z_centers(found, result).tolist() for found in numbers}
    others = () if is_edited else find_alternatives(findings, progress)
    return {
        "clusters": [
            {"stability": _or_none(stability), "within": float(squares.within[cluster])}
            for cluster, stability in enumerate(stabilities)
        ],
        "between_share": squares.between_share,
        "z_centers": {name: [*map(_or_none, own[:-1])] for name, own in in_z.items()},
        "tests": {name: {"p": t.p, "p_corrected": t.p_corrected} for name, t in tests.items()},
        "statistics": {name: _statistic_record(test) for name, test in tests.items()},
        "alternatives": [
            {"title": other.title, "k": other.k, "options": options_to_reach(result, other.recipe)}
            for other in others
        ],
    }


def _or_none(value: float) -> float | None:
    """Return None in place of NaN, which JSON lacks. A cluster without rows has such figures."""
    return None if math.isnan(value) else value


def _statistic_record(test: ColumnTest) -> dict[str, Any]:
    return {
        "symbol": test.overall.symbol,
        "statistic": test.overall.statistic,
        "df": [*test.overall.freedom],
        "pairs": [
            {"clusters": [i + 1, j + 1], "p_corrected": p} for (i, j), p in test.pairs.items()
        ],
    }
