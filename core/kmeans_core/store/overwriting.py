"""Refuses outputs that would overwrite a file that the user still needs.

An output may replace an earlier output, so that a script can run twice. It may not replace a source
file, or a file of another kind. Each function raises `WouldOverwriteSource`.
"""

from pathlib import Path

from kmeans_core.run.result import Result
from kmeans_core.store.project import PROJECT_SUFFIX, files_of_project
from kmeans_core.tables.formats.catalog import READ_SUFFIXES
from kmeans_core.tables.write import refuse_overwrite

_KINDS = dict.fromkeys(READ_SUFFIXES, "table") | {PROJECT_SUFFIX: "project", ".kmodel": "model"}
_EARLIER_FILE = "the file that the earlier clusters came from"


def protect_sources(result: Result, target: Path) -> None:
    """Refuse to overwrite any file that a result came from, including joined and earlier files."""
    refuse_overwrite(result.source.input.files, target)
    for table in result.working_tables.joined_by(result.recipe).values():
        refuse_overwrite(table.input.files, target, "a file that is joined to the table")
    if earlier := result.earlier:
        refuse_overwrite(earlier.table.input.files, target, _EARLIER_FILE)
        if earlier.project:
            refuse_overwrite(
                [earlier.project], target, "the project that holds the earlier clusters"
            )


def protect_fitted_file(model: Result | Path, target: Path) -> None:
    """Refuse to overwrite the file that a result or a project was fitted on.

    A model file does not record its source, so nothing is refused for one.
    """
    if isinstance(model, Result):
        protect_sources(model, target)
    elif model.suffix.lower() == PROJECT_SUFFIX and target.is_file():
        refuse_overwrite(files_of_project(model), target, _EARLIER_FILE)


def protect_before_saving(result: Result, target: Path, kind: str) -> None:
    """Refuse to save a "project" or "model" over a source file, or a file of another kind."""
    protect_sources(result, target)
    if (found := _KINDS.get(target.suffix.lower(), kind)) != kind:
        refuse_overwrite([target], target, f"named as a {found}, and would become a {kind}")
