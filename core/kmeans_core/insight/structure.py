"""Whether the table has groups at all."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kmeans_core.arrays import Floats, sample_rows
from kmeans_core.insight.choose_k import suggest_k
from kmeans_core.progress import SILENT, Progress


@dataclass(frozen=True)
class Verdict:
    level: Literal["clear", "weak", "none"]
    text: str


def judge_structure(points: Floats, k_max: int, seed: int, progress: Progress = SILENT) -> Verdict:
    sample = points[sample_rows(len(points), 1_000, seed)]
    sizes = np.linalg.svd(sample - sample.mean(axis=0), compute_uv=False)
    noise = np.random.default_rng(seed).random((len(sample), len(sizes))) * sizes
    found, chance = (suggest_k(p, k_max, seed, progress).silhouettes for p in (sample, noise))
    lead = max((found[k] - chance[k] for k in found if k in chance), default=0)
    if lead > 0.08:
        return Verdict("clear", "The rows fall into clear groups.")
    if lead > 0.04:
        return Verdict("weak", "The groups overlap.")
    return Verdict("none", "No natural groups. The clusters are still a usable, even split.")
