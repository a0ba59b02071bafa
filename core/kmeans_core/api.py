"""Provides the public Python functions that docs/python.md describes."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.profiles.profile import Profile
from kmeans_core.insight.rules.explain import Rule
from kmeans_core.insight.verdict.structure import Verdict
from kmeans_core.methods.mixture.statistics import FitStatistics
from kmeans_core.present.details import details_of
from kmeans_core.run.alternatives.find import find_alternatives
from kmeans_core.run.clusterer import run
from kmeans_core.run.compare import fit_table as fits
from kmeans_core.run.compare import replication
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.run.set_up import place_in_locked, recipe_for
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.store import project
from kmeans_core.store.joined_tables import JoinedFiles, read_joined_again
from kmeans_core.store.model_file import (
    joined_tables_of,
    load_model,
    notices_of_moves,
    sql_for,
)
from kmeans_core.store.overwriting import protect_before_saving, protect_fitted_file
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.given_input import input_of, names_input
from kmeans_core.tables.ids import IdRule
from kmeans_core.tables.inputs import File, Files, Input
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import from_dataframe, read_table
from kmeans_core.tables.table import Table

if TYPE_CHECKING:
    from pandas import DataFrame

    from kmeans_core.store.apply import Applied
    from kmeans_core.store.typing_tool.short_forms import Version
    from kmeans_core.store.typing_tool.versions import QuestionCount


def cluster(
    data: "Input | Files | DataFrame",
    k: int | None = None,
    *,
    reading: ReadOptions | None = None,
    names: Mapping[int, str] | None = None,
    details: bool = False,
    typing_tool: File | None = None,
    questions: "QuestionCount" = None,
    progress: Progress = SILENT,
    **settings: Any,
) -> Result:
    """Read, prepare and cluster a file, a list of files, a folder, a `database` or a data frame.

    `settings` are keywords such as `k` and `scale`, as `recipe_for` takes them.
    """
    if names_input(data):
        table = read_table(input_of(data, reading), progress=progress)
    else:
        table = _from_frame(data)
    tables = WorkingTables(table)
    if hasattr(settings.get("join"), "columns"):  # the table to join was given as a data frame
        settings["join"] = tables.add_joined(_from_frame(settings["join"]))
    result = run(tables, recipe_for(tables, k=k, progress=progress, **settings), progress)
    if details:
        result = replace(result, details=details_of(Findings(result), progress))
    result = result.with_names(names) if names else result
    if typing_tool is not None:
        _typing_tool(result, typing_tool, questions, progress=progress)
    return result


def lock(result: Result, *, progress: Progress = SILENT, **changes: Any) -> Result:
    """Fix the result's clusters, and assign all rows of its file to them without a new fit.

    `changes` are steps such as `where`, which replace the result's own, and edits and moves.
    """
    return place_in_locked(result, progress, **changes)


def verdict(result: Result) -> Verdict:
    """Return the verdict on whether the rows fall into real groups: clear, weak or none."""
    return Findings(result).verdict()


def alternatives(result: Result) -> list[Result]:
    """Return up to three other ways to group the same rows. Each result has a `title`."""
    return [
        replace(run(result.working_tables, other.recipe), title=other.title)
        for other in find_alternatives(Findings(result))
    ]


def replicate(
    result: Result, column: str | None = None, value: object = "", progress: Progress = SILENT
) -> replication.Replication:
    """Fit the rows with `value` in `column`, or else a random half, and test on the others."""
    discovery = replication.Discovery(column, "" if column is None else str(value))
    return replication.replicate(Findings(result), discovery, progress)


def fit_table(
    result: Result, *, bootstrap: bool = False, progress: Progress = SILENT
) -> list[FitStatistics]:
    """Return a mixture's fit for each k. `bootstrap` adds the bootstrap likelihood-ratio test."""
    return fits.fit_table(Findings(result), progress, bootstrap=bootstrap)


def rules(result: Result) -> tuple[tuple[Rule, ...], ...]:
    """Return up to three short rules for each cluster, the one covering most rows first."""
    return Findings(result).explanation().rules


def profiles(result: Result) -> dict[str, Profile]:
    """Return each column's figures by cluster, in its own units. Clustered columns come first."""
    used, others = Findings(result).with_quartiles()
    return {found.column.name: found for found in (*used, *others)}


def save(result: Result, path: File, *, overwrite_source: bool = False) -> None:
    """Save the result as a project, which the window can open."""
    if not overwrite_source:
        protect_before_saving(result, Path(path), "project")
    project.save_project(project.Project(result.source, result.recipe, result), path)


def load(path: File) -> Result:
    """Return the result that a project holds, without fitting again."""
    result = project.load_project(path).result
    if result is None:
        raise UserError(f"{Path(path).name} holds no clusters yet. Open it, cluster, and save it.")
    return result


def apply(
    model: Result | File,
    source: Input | Files,
    target: File,
    reading: ReadOptions | None = None,
    *,
    join: JoinedFiles = None,
    overwrite_source: bool = False,
) -> "Applied":
    """Label the rows of a file of any size, using a result, a project or a model file."""
    from kmeans_core.store.apply import apply_to_file

    saved = _saved_model(model)
    if not overwrite_source:
        protect_fitted_file(model if isinstance(model, Result) else Path(model), Path(target))
    applied = apply_to_file(
        saved,
        source,
        target,
        reading,
        overwrite_source=overwrite_source,
        join=join,
        held=joined_tables_of(model),
    )
    return replace(applied, notices=(*notices_of_moves(model), *applied.notices))


def sql(
    model: Result | File,
    table: str | None = None,
    dialect: str | None = None,
    *,
    private: bool = False,
    join: JoinedFiles = None,
    view: str | None = None,
) -> str:
    """Return an SQL query that labels the rows of a database table, or with `view` CREATE VIEW.

    By default the table and the dialect are those that the rows were read from.
    """
    return sql_for(model, table, dialect, private=private, join=join, view=view)


def typing_tool(
    result: Result, path: File, questions: "QuestionCount" = None, *, progress: Progress = SILENT
) -> "tuple[Version, ...]":
    """Write a workbook that assigns new people to segments from their answers to a few questions.

    Return a version of the questionnaire for each length. `questions` is a number, "all", or None
    for the fewest that reproduce the segments.
    """
    from kmeans_core.present.typing_workbook import write_typing_tool
    from kmeans_core.store.typing_tool.versions import find_versions

    versions = find_versions(result, progress)
    write_typing_tool(versions, versions.with_questions(questions), Path(path), progress)
    return versions.all


# An alias for use inside `cluster`, whose keyword `typing_tool` hides the function.
_typing_tool = typing_tool


def _saved_model(model: Result | File) -> SavedModel:
    return SavedModel.of(model) if isinstance(model, Result) else load_model(model)


def refresh(
    earlier: File | Result,
    data: "Input | Files | DataFrame",
    *,
    id: str | None = None,
    ids: IdRule | None = None,
    refit: bool = False,
    append: bool = False,
    join: JoinedFiles = None,
    reading: ReadOptions | None = None,
    progress: Progress = SILENT,
) -> Result:
    """Apply an earlier result or project to new data, or with `refit` find its clusters again.

    `id` is the column that matches the rows. None takes the suggested one, and "" takes none. `ids`
    is the rule for when two ids are the same. None chooses it from the values. With `append`, the
    new rows go under the earlier ones.
    """
    from kmeans_core.run.new_data.ids import possible_ids, suggested_id
    from kmeans_core.store.project import load_project
    from kmeans_core.store.refresh import follows_on, read_like, refresh_result, with_earlier_rows

    if ids not in (None, *get_args(IdRule)):
        raise UserError(f"ids must be one of {', '.join(get_args(IdRule))}.")
    before, project = earlier, None
    if not isinstance(before, Result):
        project = Path(before).absolute()
        if (saved := load_project(project, progress).result) is None:
            raise UserError(f"{project.name} holds no clusters yet. Open it, cluster, and save it.")
        before = saved
    if names_input(data):
        table = read_like(before, input_of(data, reading), progress)
    else:
        table = _from_frame(data)
    if append:
        table = with_earlier_rows(before, table, progress)
    elif follows_on(before, table):
        text = (
            f"{table.name} starts where the earlier rows end, and replaced them. "
            "To keep both, use --append."
        )
        table = replace(table, notices=(*table.notices, Notice("follows-on", text)))
    if id is None:
        id = suggested_id(before, table, possible_ids(before, table))
    held = joined_tables_of(before)
    joined = read_joined_again(SavedModel.of(before), held, table.input, join, progress)
    return refresh_result(
        before,
        table,
        id or None,
        ids=ids,
        refit=refit,
        joined=joined,
        project=project,
        progress=progress,
    )


def _from_frame(data: "DataFrame") -> Table:
    from pandas import DataFrame

    try:
        frame = data if isinstance(data, DataFrame) else DataFrame(data)
    except (TypeError, ValueError):
        raise UserError("Give a file's path, a data frame or an array of rows.") from None
    return from_dataframe(frame)
