"""Where a document comes from, and how it is loaded. Load and preview on a worker."""

from dataclasses import dataclass, field
from pathlib import Path

from kmeans_core.base.progress import Progress
from kmeans_core.run.baseline import Baseline
from kmeans_core.run.working_table import worked
from kmeans_core.shape.shaped import shaped
from kmeans_core.store.project import PROJECT_SUFFIX, Project, load_project
from kmeans_core.tables.inputs import FileInput, PastedInput
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import preview, read_table, read_text
from kmeans_core.tables.table import Table

Stamp = tuple[int, int]


def stamp_of(path: Path) -> Stamp | None:
    """A file's time of change and size, to notice a later change. None if it is gone."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def stem_of(name: str) -> str:
    """A file's name without its endings, to name other files after."""
    return Path(name.removesuffix(".gz")).stem


@dataclass(frozen=True)
class Source:
    """A file, or pasted text."""

    origin: Path | str
    options: ReadOptions = field(default_factory=ReadOptions)

    @property
    def path(self) -> Path | None:
        return self.origin if isinstance(self.origin, Path) else None

    @property
    def is_project(self) -> bool:
        return self.path is not None and self.path.suffix.lower() == PROJECT_SUFFIX

    def load(self, progress: Progress) -> "Loaded":
        stamp = stamp_of(self.path) if self.path else None  # first, so that no change is missed
        if self.path and self.is_project:
            project = load_project(self.path, progress)
            baseline = Baseline.of(worked(project.table, project.recipe, progress), progress)
            return Loaded(self, stamp, project, baseline.without_auto())
        if isinstance(self.origin, Path):
            table = read_table(self.origin, self.options, progress)
        else:
            table = read_table(PastedInput(self.origin), self.options, progress)
        baseline = Baseline.of(shaped(table, ()), progress)
        return Loaded(self, stamp, Project(table, baseline.recipe, None), baseline)

    def preview(self) -> Table:
        if isinstance(self.origin, Path):
            return preview(FileInput(self.origin, options=self.options))
        return read_text(self.origin, self.options)


@dataclass(frozen=True, eq=False)
class Loaded:
    source: Source
    stamp: Stamp | None
    project: Project
    baseline: Baseline
