"""The small interface behind which every method labels rows."""

from dataclasses import dataclass
from typing import Protocol, Self

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.records import Record


@dataclass(frozen=True, eq=False)
class Assignment:
    """Where rows belong. Each array has one entry a row."""

    labels: Ints  # from 0
    squared_distances: Floats  # to the centre of the row's own cluster
    probabilities: Floats | None = None  # of that cluster; mixtures only


class Assigner(Protocol):
    def assign(self, points: Floats, progress: Progress = SILENT) -> Assignment:
        """Label prepared rows of shape (n, d). A row's label never depends on the other rows."""


class Labeller(Assigner, Protocol):
    """A fitted method: a frozen dataclass of arrays, which is all that a saved model holds."""

    @property
    def centers(self) -> Floats:
        """Shape (k, d), in the prepared space."""

    def reordered(self, order: Ints) -> Self:
        """The same clusters renumbered: new cluster `i` is old cluster `order[i]`.

        A cluster that `order` leaves out is dropped.
        """

    def record(self) -> Record:
        """What a model file holds beside the centres."""

    @classmethod
    def from_record(cls, centers: Floats, record: Record) -> Self:
        """From the whole record of a model. Raises `BadRecord` if it does not hold together."""


@dataclass(frozen=True, eq=False)
class Fit:
    """What a method found. No cluster is empty, and `labeller.assign` repeats `assignment`."""

    labeller: Labeller
    assignment: Assignment
    notices: tuple[Notice, ...] = ()
