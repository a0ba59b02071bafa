"""The interfaces through which a fitted method labels rows."""

from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.records import Record
from kmeans_core.methods.columns import Gaps


@dataclass(frozen=True, eq=False)
class Assignment:
    """The cluster of each of n rows, and how well the row fits it."""

    labels: Ints  # each row's cluster, counted from 0
    squared_distances: Floats  # each row's squared distance to its own cluster's centre
    # Each row's probability of its own cluster, if the method gives probabilities.
    probabilities: Floats | None = None
    # Each row's probability of each cluster, shape (n, k). Projects do not save these, since
    # `Model.place` gives them again.
    memberships: Floats | None = None

    @classmethod
    def of(cls, labels: Ints, squared_distances: Floats, memberships: Floats | None) -> Self:
        """Return an assignment whose `probabilities` are read from `memberships`, if given."""
        if memberships is None:
            return cls(labels, squared_distances)
        own = np.take_along_axis(memberships, labels[:, None], axis=1)[:, 0]
        return cls(labels, squared_distances, own, memberships)


class Assigner(Protocol):
    """Anything that gives rows a cluster."""

    def assign(self, points: Floats, progress: Progress = SILENT) -> Assignment:
        """Label prepared rows of shape (n, d). A row's label never depends on the other rows."""


@runtime_checkable
class GapAssigner(Protocol):
    """A fitted model that gives rows with missing values their memberships, and may label them."""

    @property
    def places_gaps(self) -> bool:
        """Whether this model labels rows with missing values. If not, the nearest mean does."""

    def assign_with_gaps(
        self, points: Floats, gaps: Mask, progress: Progress = SILENT
    ) -> Assignment:
        """Label rows of shape (n, d), ignoring the missing cells that `gaps` marks.

        It is never called with a learned distance, which mixes the columns.
        """


@runtime_checkable
class NoiseFinder(Protocol):
    """A fitted model that leaves some rows in no cluster. `assign` gives those the nearest one."""

    def noise(self, points: Floats, gaps: Gaps | None, progress: Progress = SILENT) -> Mask:
        """Return which rows belong to no cluster. It is never called with a learned distance."""


class Labeller(Assigner, Protocol):
    """A fitted method: a frozen dataclass of arrays, which is all that a saved model holds."""

    @property
    def centers(self) -> Floats:
        """The clusters' centres, with shape (k, d), in the space that the method was fitted in."""

    def reordered(self, order: Ints) -> Self:
        """Return the same clusters renumbered: new cluster `i` is old cluster `order[i]`.

        A cluster that `order` leaves out is dropped.
        """

    def record(self) -> Record:
        """Return what a model file holds beside the centres."""

    @classmethod
    def from_record(cls, centers: Floats, record: Record) -> Self:
        """Rebuild the fitted method from a saved model. Raise `BadRecord` if it is invalid."""


@dataclass(frozen=True, eq=False)
class Fit:
    """Holds a method's result: each row's cluster, and a model that gives the same labels again.

    No cluster is empty.
    """

    labeller: Labeller
    assignment: Assignment
    notices: tuple[Notice, ...] = ()
