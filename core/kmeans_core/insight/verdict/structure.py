"""Whether the table has groups at all, judged against like tables that have none."""

from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.insight.verdict.better_method import suggest_remedy
from kmeans_core.insight.verdict.reference_tables import evenly_filled, one_humped
from kmeans_core.methods.kmeans.fit import quick_fit
from kmeans_core.numerics.covariance import covariance, whitening
from kmeans_core.numerics.distances import distinct_rows
from kmeans_core.numerics.neighbours import crossing_share, nearest_neighbours
from kmeans_core.numerics.silhouette import row_silhouettes
from kmeans_core.numerics.smoothing import smoothed

SAMPLE, FEWEST_ROWS = 1_000, 12
_HUMPED_TABLES, _EVEN_TABLES = 6, 3
_USUAL_KS = (2, 3, 5, 8)
# Leads in silhouette over the tables without groups.
_LEAST_LEAD, _CLEAR_LEAD, _WIDE_LEAD = 0.015, 0.06, 0.17
_THIN_BORDER = 0.65  # neighbours parted, over those parted in the tables without groups


@dataclass(frozen=True)
class Verdict:
    level: Literal["clear", "weak", "none"]
    short: str
    text: str


_USABLE = "The clusters are still a usable, even split of the rows."
CLEAR = Verdict(
    "clear", "clear groups", "Clear groups: they stand much further apart than random data's would."
)
NOT_ROUND = Verdict(
    "clear",
    "groups, not round",
    "Clear groups, but not round ones: plain k-means cuts across them.",
)
WEAK = Verdict(
    "weak",
    "overlapping groups",
    "Overlapping groups: more than random data shows, but with no clean border.",
)
NONE = Verdict(
    "none",
    "no natural groups",
    f"No natural groups: random data of this shape splits as well. {_USABLE}",
)
TOO_FEW = Verdict(
    "none", "too few rows to tell", f"Too few different rows to tell groups from chance. {_USABLE}"
)


@one_blas_thread()
def judge_structure(
    points: Floats,
    k_max: int,
    seed: int,
    progress: Progress = SILENT,
    *,
    decorrelate: bool = False,
) -> Verdict:
    """With `decorrelate`, pass the points before decorrelation, whose steps can still be seen."""
    progress.report("Comparing with random data")
    sample = points[sample_rows(len(points), SAMPLE, seed)]
    if len(sample) < FEWEST_ROWS or len(distinct_rows(sample)) == 1:
        return TOO_FEW
    verdict = _against_noise(
        smoothed(sample, seed, progress)[1], k_max, seed, progress, decorrelate
    )
    if verdict is not CLEAR and suggest_remedy(sample, np.zeros(len(sample), int), seed, progress):
        return NOT_ROUND
    return verdict


def _against_noise(
    sample: Floats, k_max: int, seed: int, progress: Progress, decorrelate: bool
) -> Verdict:

    def scores(table: Floats, ks: list[int]) -> Floats:
        if decorrelate:
            table = table @ whitening(covariance(table))
        return _scores(table, ks, seed, progress)

    tried = list(range(2, min(max(k_max, *_USUAL_KS), len(sample) // 4) + 1))
    found = scores(sample, tried)
    best = np.array(tried)[np.argsort(-found[0])[:2]].tolist()
    ks = [k for k in tried if k in (*best, *_USUAL_KS)]
    silhouettes, crossings = found[:, np.array(ks) - 2]

    humped = np.array([scores(t, ks) for t in islice(one_humped(sample, seed), _HUMPED_TABLES)])
    even = np.array([scores(t, ks) for t in islice(evenly_filled(sample, seed), _EVEN_TABLES)])
    references = np.array([humped.mean(axis=0), even.mean(axis=0)])
    lead = silhouettes - references[:, 0].max(axis=0)
    # No reference has the table's exact outline, and a small table has lumps by chance.
    luck = silhouettes * min(0.06 + 1.2 / len(sample) ** 0.5, 0.22)
    real = lead > np.maximum(np.maximum(luck, _LEAST_LEAD), 4 * humped[:, 0].std(axis=0))
    usual = references[:, 1].min(axis=0)
    thin = crossings <= _THIN_BORDER * usual
    wide = (lead > _WIDE_LEAD) & (crossings <= usual)
    if (real & (lead > _CLEAR_LEAD) & (thin | wide)).any():
        return CLEAR
    # Many small groups, or groups in many columns, show in thin borders before any silhouette.
    beyond_luck = (usual - crossings) * len(sample) > 3 * np.sqrt(usual * len(sample))
    return WEAK if (real | (thin & beyond_luck)).any() else NONE


def _scores(table: Floats, ks: list[int], seed: int, progress: Progress) -> Floats:
    """Shape (2, len(ks)): the silhouette of k-means, and the share of neighbours that it parts."""
    clusterings = [quick_fit(table, k, seed, progress=progress).labels for k in ks]
    widths = row_silhouettes(table, clusterings, np.ones(len(table)), progress)
    neighbours = nearest_neighbours(table, progress)
    crossings = [crossing_share(neighbours, labels) for labels in clusterings]
    return np.array([np.mean(widths, axis=1), crossings])
