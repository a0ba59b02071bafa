"""Where a document comes from, and how it is loaded. All but the constructors run on a worker."""

from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from kmeans_core.prepare.suggest import Advice, advise, default_recipe
from kmeans_core.progress import Progress
from kmeans_core.store.project import PROJECT_SUFFIX, Project, load_project
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import preview, read_table, read_text
from kmeans_core.tables.table import Table

APP_NAME = "K-Means Studio"


def resource(name: str) -> Path:
    return Path(str(files("kmeans_resources"))) / name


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

    def load(self, progress: Progress) -> tuple[Project, dict[str, Advice]]:
        if self.path and self.is_project:
            project = load_project(self.path, progress)
            return project, advise(project.table, progress)
        if isinstance(self.origin, Path):
            table = read_table(self.origin, self.options, progress)
        else:
            table = read_text(self.origin, self.options, progress)
        advice = advise(table, progress)
        return Project(table, default_recipe(advice), None), advice

    def preview(self) -> Table:
        if isinstance(self.origin, Path):
            return preview(self.origin, self.options)
        return read_text(self.origin, self.options)


@dataclass(frozen=True)
class Sample:
    file: str
    title: str
    about: str
    credit: str

    @property
    def path(self) -> Path:
        return resource("samples") / self.file


SAMPLES = (
    Sample(
        "penguins.csv",
        "Penguins",
        "Four body measurements of 344 birds. Do the clusters match the species?",
        "K. Gorman, Palmer Station LTER. CC0.",
    ),
    Sample(
        "donors_synthetic.csv",
        "Donors",
        "Skewed gifts from 2,400 donors. Compare with the raw values to see what a log does.",
        "Synthetic: generated, no real people.",
    ),
    Sample(
        "diabetes.csv",
        "Diabetes patients",
        "Ten baseline measures of 442 patients, and their disease a year later.",
        "Efron et al. 2004, by way of scikit-learn.",
    ),
    Sample(
        "patients_synthetic.csv",
        "Undiagnosed patients",
        "Few of 3,000 patients have a diagnosis. Find the group that resembles them.",
        "Synthetic: generated, no real people.",
    ),
    Sample(
        "tilted_synthetic.csv",
        "Tilted groups",
        "Plain k-means cuts across these groups. One click on Decorrelate mends it.",
        "Synthetic: generated.",
    ),
)
