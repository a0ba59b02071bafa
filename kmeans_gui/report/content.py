"""All that a report says, worked out on a worker. It holds no row of the table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kmeans_core.comparison import Comparison, compare, raw_run
from kmeans_core.findings import Findings
from kmeans_core.insight.choose_k import Suggestion
from kmeans_core.insight.rules import Explanation
from kmeans_core.insight.structure import Verdict
from kmeans_core.progress import Progress
from kmeans_core.result import Result
from kmeans_core.tables.table import Table
from kmeans_gui.grids import Grid, firmness_rows, other_run_title, profile_grid
from kmeans_gui.plots.map_picture import MapPicture, map_picture
from kmeans_gui.space import Space

MOST_PROFILE_ROWS = 150


@dataclass(frozen=True, eq=False)
class Content:
    result: Result
    verdict: Verdict
    profiles: Grid
    explanation: Explanation
    map: MapPicture
    curve: dict[int, float]
    suggestion: Suggestion
    stability_by_k: dict[int, float]
    comparison: Comparison | None
    other_title: str


def gather(
    source: Table, result: Result, findings: Findings, pinned: Sequence[Result],
    view: Mapping[str, Any], progress: Progress,
) -> Content:  # fmt: skip
    """`view` is the document's: the report shows the axes and the comparison that the user sees."""
    clusterer = findings.clusterer(progress)
    grid = profile_grid(result, findings, progress=progress)
    rows = [*grid.rows[:MOST_PROFILE_ROWS], *firmness_rows(findings, progress)]
    space = Space(result.table, result.model.preparation, result.prepared)
    x, y = (space.axis(key) for key in space.chosen_axes(view))
    pin = view.get("compare")
    other = pinned[pin] if pin is not None and pinned[pin].recipe != result.recipe else None
    if other is None and (pinned or "Compare" in view.get("tabs", ())):
        pin, other = None, raw_run(source, result, progress)
    return Content(
        result,
        findings.verdict(progress),
        replace(grid, rows=rows),
        findings.explanation(progress),
        map_picture((x, y), result.labels, outlined=result.recipe.is_mixture),
        dict(clusterer.curve(progress)),
        result.suggestion or clusterer.suggestion(progress),
        clusterer.stability_by_k(progress) if result.recipe.method == "kmeans" else {},
        compare(result, other, progress) if other else None,
        other_run_title(pin),
    )
