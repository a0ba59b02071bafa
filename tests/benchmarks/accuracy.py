"""Whether the groups that are there are found with no settings, beside scikit-learn's answers.

A score is the adjusted Rand index with the truth. Rows left out count as one more cluster, and a
refusal scores 0.
"""

import warnings
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import kmeans_core
from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import UserError
from tests.benchmarks.accuracy_families import FAMILIES, generate
from tests.benchmarks.accuracy_peers import PEERS, helped
from tests.benchmarks.harness import best_of, print_header, print_row, seconds, shared_file

TRUTHS = ("group", "group_2")  # where a table has a coarser truth too, the better score counts
SIZES = ((40, 2), (150, 3), (400, 2), (600, 4), (1_000, 6), (3_000, 9), (3_000, 14), (5_000, 20))
SEEDS = (3_000, 3_001, 3_002)  # Auto was tuned on lower ones
PEERS_K_MAX = 8


def score(truths: Iterable[Ints], labels: Ints) -> float:
    from sklearn.metrics import adjusted_rand_score

    return max(adjusted_rand_score(truth, labels) for truth in truths)


def our_labels(frame: pd.DataFrame) -> Ints:
    try:
        return kmeans_core.cluster(frame).labels
    except UserError:
        return np.zeros(len(frame), int)


def peer_scores(frame: pd.DataFrame, truths: Sequence[Ints], k_max: int) -> list[float]:
    with warnings.catch_warnings(action="ignore"):
        return [score(truths, peer(helped(frame), k_max)) for peer in PEERS.values()]


def read_known(path: Path) -> tuple[pd.DataFrame, list[Ints]]:
    """A table without its truths, and the truths."""
    frame = pd.read_csv(path)
    return frame, [pd.factorize(frame.pop(name))[0] for name in TRUTHS if name in frame]


def known_groups() -> None:
    """All of these tables had a part in tuning Auto."""
    print_header("Table", "Clusters", "Ours", *PEERS)
    scores = []
    for path in sorted(shared_file("known_groups").iterdir()):
        frame, truths = read_known(path)
        labels = our_labels(frame)
        scores.append([score(truths, labels), *peer_scores(frame, truths, PEERS_K_MAX)])
        print_row(path.name.split(".")[0], labels.max() + 1, *_shown(scores[-1]))
    print_row("**Mean**", "", *_shown(np.mean(scores, axis=0)))


def families() -> None:
    """The mean over `SIZES` and `SEEDS`. The peers may try two clusters too many."""
    print_header("Family", "Ours, lowest", "Ours", *PEERS)
    for family in FAMILIES:
        scores = []
        for (rows, groups), seed in product(SIZES, SEEDS):
            frame, truth = generate(family, rows, groups, seed)
            peers = peer_scores(frame, [truth], max(PEERS_K_MAX, groups + 2))
            scores.append([score([truth], our_labels(frame)), *peers])
        print_row(family, *_shown([min(scores)[0], *np.mean(scores, axis=0)]))


def large_families() -> None:
    """A million rows in 5 groups, from the data frame to the labels."""
    print_header("Family", "Ours", "Time")
    for family in FAMILIES:
        frame, truth = generate(family, 1_000_000, 5, SEEDS[0])
        time, labels = best_of(lambda frame=frame: our_labels(frame), repeats=1)
        print_row(family, *_shown([score([truth], labels)]), seconds(time))


def _shown(scores: Iterable[float]) -> list[str]:
    return [f"{value:.2f}" for value in scores]


BENCHMARKS = {"known_groups": known_groups, "families": families, "large_families": large_families}
