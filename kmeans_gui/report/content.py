"""All that a report says, worked out on a worker. It holds no row of the table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kmeans_core.base.progress import Progress
from kmeans_core.insight.rules.explain import Explanation
from kmeans_core.insight.verdict.structure import Verdict
from kmeans_core.methods.kmeans.choose_k import Suggestion
from kmeans_core.present.grid import Grid
from kmeans_core.present.map_axes import Space
from kmeans_core.present.privacy import (
    discreet,
    discreet_axis,
    discreet_explanation,
    fit_to_share,
    with_discreet_names,
)
from kmeans_core.present.result_grids import firmness_rows, profile_grid
from kmeans_core.present.sentences import other_run_title
from kmeans_core.run.comparison import Comparison, compare, raw_run
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.store.view_state import ViewState
from kmeans_core.tables.table import Table
from kmeans_gui.plots.map_picture import MapPicture, map_picture

MOST_COLUMNS = 50  # of those used, and of the others


@dataclass(frozen=True, eq=False)
class Content:
    result: Result
    verdict: Verdict
    profiles: Grid
    columns_not_shown: int
    explanation: Explanation
    map: MapPicture
    curve: dict[int, float]
    suggestion: Suggestion
    stability_by_k: dict[int, float]
    comparison: Comparison | None
    other_title: str


def gather(
    source: Table, result: Result, findings: Findings, pinned: Sequence[Result],
    view: ViewState, progress: Progress,
) -> Content:  # fmt: skip
    """`view` is the document's: the report shows the axes and the comparison that the user sees."""
    clusterer = findings.clusterer(progress)
    result = with_discreet_names(result)
    used = [discreet(found) for found in findings.used_profiles(progress)[:MOST_COLUMNS]]
    others = fit_to_share(findings.other_profiles(progress))[:MOST_COLUMNS]
    grid = profile_grid(result, used, others)
    rows = [*grid.rows, *firmness_rows(findings, progress)]
    space = Space.of(result)
    x, y = (discreet_axis(space.axis(key), result) for key in space.chosen_axes(view))
    pin = view.compare
    other = pinned[pin] if pin is not None and pinned[pin].recipe != result.recipe else None
    if other is None and (pinned or "Compare" in view.tabs):
        pin, other = None, raw_run(source, result, progress)
    return Content(
        result,
        findings.verdict(progress),
        replace(grid, rows=rows),
        len(result.table.columns) - len(used) - len(others),
        discreet_explanation(findings.explanation(progress), result),
        map_picture((x, y), result.labels, outlined=result.recipe.algorithm.learns_shapes),
        dict(clusterer.curve(progress)),
        result.suggestion or clusterer.suggestion(progress),
        clusterer.stability_by_k(progress),
        _discreet_comparison(compare(result, other, progress)) if other else None,
        other_run_title(pin),
    )


def _discreet_comparison(comparison: Comparison) -> Comparison:
    pairs = comparison.profiles[:MOST_COLUMNS]
    profiles = [(discreet(here), discreet(there)) for here, there in pairs]
    return replace(comparison, other=with_discreet_names(comparison.other), profiles=profiles)
