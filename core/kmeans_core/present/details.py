"""The slow figures of a result, as plain data for `--details` and `cluster(details=True)`."""

import math
from typing import Any

import numpy as np

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.present.summary.evidence import Evidence
from kmeans_core.run.findings import Findings


def details_of(findings: Findings, progress: Progress = SILENT) -> dict[str, Any]:
    """Return each cluster's stability and sum of squares, and the tests of the unused columns.

    The figures are those of the window. The tests are those of its table of means.
    """
    result = findings.result
    squares, weights = result.assignment.squared_distances, result.prepared.weights
    weighted = squares if weights is None else squares * weights
    within = np.bincount(result.assignment.labels, weighted, result.k).tolist()
    stabilities = findings.stability(progress).per_cluster
    evidence = Evidence.of(findings, None, progress)
    return {
        "clusters": [
            # A kept cluster that got no new rows has no stability.
            {"stability": None if math.isnan(stability) else stability, "within": own}
            for stability, own in zip(stabilities, within, strict=True)
        ],
        "tests": {
            name: {"p": test.p, "p_corrected": test.p_corrected}
            for name, test in evidence.tests(evidence.others).items()
            if not math.isnan(test.p)
        },
    }
