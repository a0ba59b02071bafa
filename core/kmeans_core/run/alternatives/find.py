"""Finds up to three other ways to group a result's rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress, Unreported
from kmeans_core.insight.profiles.naming import without_copies
from kmeans_core.insight.profiles.short_labels import labels_of
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.alternatives.bench import Bench, Candidate
from kmeans_core.run.alternatives.choose import MOST_SHOWN, next_to_show
from kmeans_core.run.alternatives.sources import SOURCES
from kmeans_core.run.clusterer import Clusterer
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result

_STAGE = "Finding other ways to group the rows"
_MOST_FITS = 5  # the most alternatives that are fitted on the whole table
_MOST_COLUMNS_NAMED = 3


@dataclass(frozen=True)
class Alternative:
    """Holds another grouping of the rows, with the settings that give exactly these clusters."""

    recipe: Recipe
    title: str  # the alternative's title, such as "2 broader groups"
    reason: str  # a sentence on how this clustering is found
    names: tuple[str, ...]  # the clusters' names, largest first, as in `sizes` and `shares`
    sizes: tuple[int, ...]
    shares: tuple[float, ...]
    parted_by: tuple[str, ...]  # the short labels of the columns in which the clusters differ most
    # The share of the result's clustered rows that this alternative leaves out, as noise or for
    # missing values.
    left_out: float

    @property
    def k(self) -> int:
        return len(self.sizes)


def find_alternatives(findings: Findings, progress: Progress = SILENT) -> Iterator[Alternative]:
    """Yield each alternative as soon as it is ready. Locked clusters get none.

    Candidates are compared on a sample. The chosen ones are then run on the whole table, since a
    card must show what a click on it gives.
    """
    result = findings.result
    if result.recipe.kept_from:
        return
    progress.report(_STAGE)
    bench = Bench(findings, progress)
    try:
        candidates = [*dict.fromkeys(each for source in SOURCES for each in source(bench))]
    except UserError:  # the sample holds too little to cluster
        return
    shown: list[Candidate] = []
    for _ in range(_MOST_FITS):
        chosen = next_to_show(candidates, shown, bench.labels, result.recipe)
        if chosen is None or len(shown) == MOST_SHOWN:
            return
        progress.report(_STAGE, (1 + len(shown)) / (1 + MOST_SHOWN))
        candidates.remove(chosen)
        if whole := _run_on_all_rows(findings, chosen.recipe, Unreported(progress)):
            # The whole table may split differently from its sample, so test the alternative again.
            chosen = replace(chosen, labels=whole.labels[bench.rows])
            if next_to_show([chosen], shown, bench.labels, result.recipe):
                shown.append(chosen)
                yield _describe(chosen, whole, result)


def _run_on_all_rows(findings: Findings, recipe: Recipe, progress: Progress) -> Result | None:
    try:
        clusterer = Clusterer(
            findings.result.working_tables, recipe, progress, findings.clusterer(progress)
        )
        return clusterer.result(recipe, progress)
    except UserError:
        return None


def _describe(candidate: Candidate, result: Result, present: Result) -> Alternative:
    ranked = Findings(result).used_profiles()
    telling = [found for found in ranked if found.strength >= ranked[0].strength / 2]
    labels = labels_of([found.column for found in ranked])
    return Alternative(
        candidate.recipe,
        candidate.title.format(result.k),
        candidate.reason,
        result.names,
        result.sizes,
        result.shares,
        tuple(labels[found.column.name] for found in without_copies(telling, _MOST_COLUMNS_NAMED)),
        max(0.0, 1 - sum(result.sizes) / sum(present.sizes)),
    )
