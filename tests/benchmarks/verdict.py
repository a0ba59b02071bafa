"""Whether the verdict finds groups and stays silent on noise, and whether its offers help.

Every table goes through the defaults, so what Auto chooses is part of the measure.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

import kmeans_core
from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import UserError
from kmeans_core.run.clusterer import run
from kmeans_core.run.findings import Findings
from tests.benchmarks.accuracy import read_known, score
from tests.benchmarks.accuracy_families import FAMILIES, generate
from tests.benchmarks.harness import print_header, print_row, shared_file
from tests.benchmarks.verdict_noise import TUNED_ON, UNSEEN, noise

SEEDS = range(1_000, 1_005)  # the verdict was tuned on seeds below 100
NOISE_ROWS = (40, 100, 300, 1_500)
GROUPED = ((40, 2), (150, 3), (600, 5), (3_000, 12))
LEVELS = ("clear", "weak", "none", "refused")


def level_of(frame: pd.DataFrame) -> str:
    try:
        return Findings(kmeans_core.cluster(frame)).clusterer().verdict().level
    except UserError:
        return "refused"


def verdict_on_noise() -> None:
    for title, families in ("Tuned on, new seeds", TUNED_ON), ("No part in tuning", UNSEEN):
        _print_levels(
            title,
            (
                (family, [noise(family, rows, seed) for rows in NOISE_ROWS for seed in SEEDS])
                for family in families
            ),
        )


def verdict_on_groups() -> None:
    _print_levels(
        "Well separated groups",
        (
            (family, [generate(family, *size, seed)[0] for size in GROUPED for seed in SEEDS[:2]])
            for family in FAMILIES
        ),
    )


def verdict_on_known_groups() -> None:
    print_header("Table", "Score of the clusters", "Verdict")
    for name, frame, truths in _known("known_groups"):
        result = kmeans_core.cluster(frame)
        print_row(name, f"{score(truths, result.labels):.2f}", Findings(result).verdict().short)


def offers() -> None:
    """Each button that changes the recipe, with the adjusted Rand index before and after it."""
    print_header("Table", "Notice", "Button", "Before", "After")
    for name, frame, truths in (*_known("shapes"), *_known("known_groups")):
        result = kmeans_core.cluster(frame)
        for notice in result.notices:
            for fix in notice.fixes:
                if fix.target != "recipe" or "steps" in fix.changes:  # steps give other rows
                    continue
                after = run(result.source, replace(result.recipe, **fix.changes))
                scores = (f"{score(truths, each.labels):.2f}" for each in (result, after))
                print_row(name, notice.name, fix.label, *scores)


def _known(folder: str) -> Iterator[tuple[str, pd.DataFrame, list[Ints]]]:
    for path in sorted(shared_file(folder).iterdir()):
        yield path.name.split(".")[0], *read_known(path)


def _print_levels(title: str, families: Iterable[tuple[str, list[pd.DataFrame]]]) -> None:
    print_header(title, *LEVELS)
    total: Counter[str] = Counter()
    for family, frames in families:
        found = Counter(map(level_of, frames))
        print_row(family, *(found[level] for level in LEVELS))
        total += found
    print_row("**All**", *(f"{total[level] / total.total():.1%}" for level in LEVELS))
    print()


BENCHMARKS = {
    "verdict_on_noise": verdict_on_noise,
    "verdict_on_groups": verdict_on_groups,
    "verdict_on_known_groups": verdict_on_known_groups,
    "offers": offers,
}
