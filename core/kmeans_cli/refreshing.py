"""The `refresh` command, which applies a saved project's clustering to a newer data file."""

from argparse import Namespace
from typing import Any

from kmeans_cli.arguments import given_input
from kmeans_cli.reporting import write_asked_report
from kmeans_cli.targets import check_saving, check_targets
from kmeans_cli.terminal import TerminalProgress, say, say_grid, say_json, tell_notices
from kmeans_core.api import refresh as refreshed
from kmeans_core.base.notices import UserError
from kmeans_core.insight.moves import NO_CLUSTER
from kmeans_core.present import change_grids
from kmeans_core.run.findings import Findings
from kmeans_core.run.new_data.changes import Changes, changes_of
from kmeans_core.store.export.write import export
from kmeans_core.store.project import Project, origin_in_project, save_project
from kmeans_core.tables.formats.databases.access import not_connected


def refresh(options: Namespace) -> None:
    progress = TerminalProgress()
    check_targets(options)
    if options.only_moved and not options.output:
        raise UserError("A list needs a file to go to. Add -o OUT.")
    if not options.files and (earlier := origin_in_project(options.project)[0].database):
        if not options.database:
            raise UserError(
                f"{not_connected(earlier)} To read it again, add --database and that URL."
            )
        if not (options.sheet or options.query):
            options.sheet, options.query = earlier.options.sheet, earlier.query
    result = refreshed(
        options.project, given_input(options), id=options.id, ids=options.ids, refit=options.refit,
        append=options.append, join=options.join, progress=progress,
    )  # fmt: skip
    check_saving(options, result)
    changes = changes_of(result, progress)
    notices = [*result.source.notices, *result.notices]
    if options.output:
        notices += export(
            result, options.output, guard_formulas=options.guard_formulas,
            overwrite_source=options.overwrite_source, label_source=options.label_source,
            row_scores=options.row_scores, only_moved=options.only_moved, progress=progress,
        )  # fmt: skip
    if options.save:
        project = Project(result.source, result.recipe, result, earlier=result.earlier)
        save_project(project, options.save, progress)
    write_asked_report(options, Findings(result), progress)
    tell_notices(notices)
    if options.json:
        say_json(_record(changes), notices)
    else:
        _describe(changes)


def _describe(changes: Changes) -> None:
    say(change_grids.changes_in_words(changes), change_grids.fit_in_words(changes))
    if changes.moves:
        say(f"Rows are matched by {changes.earlier.id_column}. Lines are the earlier clusters.")
        say_grid(change_grids.moves_table(changes, changes.moves).grid)
    else:
        say("To see who moved, name the column that identifies a row with --id.")
    say_grid(change_grids.shares_grid(changes))
    say_grid(change_grids.drift_grid(changes))


def _record(changes: Changes) -> dict[str, Any]:
    """Return as JSON data how rows moved between clusters and columns drifted in a newer file.

    A move's cluster is null for rows without one. `new` and `gone` are null without an id column.
    """
    moves, result = changes.moves, changes.result

    def places(k: int) -> list[tuple[int, int | None]]:
        return [*((cluster, cluster + 1) for cluster in range(k)), (NO_CLUSTER, None)]

    counted = [
        {"from": before, "to": now, "rows": int(moves.counts[start, end])}
        for start, before in places(changes.earlier.model.k)
        for end, now in places(result.k)
        if moves and moves.counts[start, end]
    ]
    drifts = [
        {"column": each.column.name, "index": each.index, "level": each.level}
        for each in changes.drifts
    ]
    return {
        "moves": counted,
        "new": moves.new if moves else None,
        "gone": moves.gone if moves else None,
        "id": changes.earlier.id_column,
        "rows": result.table.n_rows,
        "sizes": result.sizes,
        "drift": drifts,
        "time_to_refit": bool(changes.reasons_to_refit),
    }
