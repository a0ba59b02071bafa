"""Loads a document from an input, which may be a table or a project. Call it on a worker."""

from dataclasses import dataclass
from pathlib import Path

from kmeans_core.base.progress import Progress
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.baseline import Baseline
from kmeans_core.run.default_steps import default_steps
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.store.project import PROJECT_SUFFIX, Project, load_project
from kmeans_core.tables.inputs import Input
from kmeans_core.tables.read import read_table

Stamp = tuple[int, int]


def stamp_of(path: Path) -> Stamp | None:
    """Return a file's time of change and its size, or None if it is gone."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def stem_of(name: str) -> str:
    """Return a file's name without its endings, to name other files after."""
    return Path(name.removesuffix(".gz")).stem


def stamps_of(input: Input) -> dict[Path, Stamp | None]:
    return {file: stamp_of(file) for file in input.files}


def project_file(input: Input) -> Path | None:
    """Return the input's file if that is a project, and not a table."""
    return next((file for file in input.files if file.suffix.lower() == PROJECT_SUFFIX), None)


@dataclass(frozen=True, eq=False)
class Loaded:
    input: Input
    stamps: dict[Path, Stamp | None]  # identifies the version of each file that was read
    project: Project
    baseline: Baseline


def load_input(input: Input, progress: Progress) -> Loaded:
    # Note the files' versions before reading, so that no change is missed.
    stamps = stamps_of(input)
    if path := project_file(input):
        project = load_project(path, progress)
        baseline = Baseline.of(project.working_tables.get(project.recipe, progress), progress)
        return Loaded(input, stamps, project, baseline.without_auto())
    table = read_table(input, progress=progress)
    tables = WorkingTables(table)
    working = tables.get(Recipe((), steps=default_steps(tables, progress)), progress)
    baseline = Baseline.of(working, progress)
    project = Project(table, baseline.recipe, None)
    project.working_tables.put(baseline.recipe, working)
    return Loaded(input, stamps, project, baseline)
