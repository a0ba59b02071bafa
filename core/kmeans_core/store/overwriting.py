"""Decides which files an output may not replace unasked.

An output may replace an earlier output, so that a script can run twice. It may not replace a file
that the work rests on, or a file of another kind. Each function raises `WouldOverwriteSource`.
"""

from pathlib import Path

from kmeans_core.run.result import Result
from kmeans_core.store.project import PROJECT_SUFFIX, input_of_project
from kmeans_core.tables.formats.catalog import READ_SUFFIXES
from kmeans_core.tables.write import refuse_overwrite

_KINDS = dict.fromkeys(READ_SUFFIXES, "table") | {PROJECT_SUFFIX: "project", ".kmodel": "model"}
_EARLIER_FILE = "the file that the earlier clusters came from"


def spare_sources(result: Result, target: Path) -> None:
    """Refuse the result's own file and, after new data, the earlier file and its project."""
    refuse_overwrite(result.source.input.files, target)
    if earlier := result.earlier:
        refuse_overwrite(earlier.table.input.files, target, _EARLIER_FILE)
        if earlier.project:
            refuse_overwrite(
                [earlier.project], target, "the project that holds the earlier clusters"
            )


def spare_fitted_file(model: Result | Path, target: Path) -> None:
    """Refuse the file that a result or a project was fitted on. A model file names none."""
    if isinstance(model, Result):
        spare_sources(model, target)
    elif model.suffix.lower() == PROJECT_SUFFIX and target.is_file():
        refuse_overwrite(input_of_project(model).files, target, _EARLIER_FILE)


def spare_before_saving(result: Result, target: Path, kind: str) -> None:
    """Refuse the sources, and a file whose ending is not that of `kind`: "project" or "model"."""
    spare_sources(result, target)
    if (found := _KINDS.get(target.suffix.lower(), kind)) != kind:
        refuse_overwrite([target], target, f"named as a {found}, and would become a {kind}")
