"""All that a report says, worked out on a worker. It holds no row of the table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kmeans_core.base.progress import Progress
from kmeans_core.insight.rules.explain import Explanation
from kmeans_core.insight.verdict.structure import Verdict
from kmeans_core.methods.kmeans.choose_k import Suggestion
from kmeans_core.present.grid import Grid
from kmeans_core.present.privacy import (
    discreet,
    discreet_axes,
    discreet_explanation,
    discreet_notices,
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
    result = with_discreet_names(result, findings.used_profiles(progress))
    result = replace(result, notices=tuple(discreet_notices(result)))
    all_used = [*filter(None, (discreet(p, result) for p in findings.used_profiles(progress)))]
    all_others = [*fit_to_share(findings.other_profiles(progress), result)]
    used, others = all_used[:MOST_COLUMNS], all_others[:MOST_COLUMNS]
    grid = profile_grid(result, used, others)
    rows = [*grid.rows, *firmness_rows(findings, progress)]
    axes = discreet_axes(result, view, [*all_used, *all_others])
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
        map_picture(axes, result.labels, outlined=result.recipe.algorithm.learns_shapes),
        dict(clusterer.curve(progress)),
        result.suggestion or clusterer.suggestion(progress),
        clusterer.stability_by_k(progress),
        _discreet_comparison(compare(result, other, progress), progress) if other else None,
        other_run_title(pin),
    )


def _discreet_comparison(comparison: Comparison, progress: Progress) -> Comparison:
    this, other = comparison.this, comparison.other
    pairs = ((discreet(here, this), discreet(there, other)) for here, there in comparison.profiles)
    profiles = [(here, there) for here, there in pairs if here and there]
    # That a column drives a run would tell that its rare value has a cluster of its own.
    shown = {here.column.name for here, _ in profiles}
    ours, theirs = (
        {name: share for name, share in shares.items() if name in shown}
        for shares in comparison.drivers
    )
    return replace(
        comparison,
        other=with_discreet_names(other, Findings(other).used_profiles(progress)),
        profiles=profiles[:MOST_COLUMNS],
        drivers=(ours, theirs),
    )
