"""Defines the result of one finished run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.wording import plural
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.profile import Profile
from kmeans_core.methods.k_scores import Suggestion
from kmeans_core.methods.labeller import Assignment
from kmeans_core.methods.mixture.fit import Mixture
from kmeans_core.methods.mixture.statistics import FitStatistics
from kmeans_core.numerics.distances import apply_metric
from kmeans_core.numerics.weights import unweighted
from kmeans_core.prepare.preparation import Prepared
from kmeans_core.prepare.row_word import counted, default_row_word
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.earlier import Earlier
from kmeans_core.run.looks import Look, colors_of
from kmeans_core.run.model import Model
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.shape.working import Working
from kmeans_core.tables.table import Table


@dataclass(frozen=True, eq=False)
class Result:
    """Holds a run's table, settings, model and labels. Clusters count from 0, and for users 1."""

    # The table after the steps, read with the recipe's column kinds and codes for "missing".
    table: Table
    recipe: Recipe
    model: Model
    prepared: Prepared
    assignment: Assignment  # the cluster of each row in `prepared.rows`
    notices: tuple[Notice, ...] = ()
    suggestion: Suggestion | None = None  # how Auto chose k
    # The names, notes and colours that the user gave, by cluster.
    given: Mapping[int, Look] = field(default_factory=dict)
    profiles: Sequence[Profile] = ()  # the used columns' profiles, if naming has computed them
    # The previous file and its clusters, after the "New data" command.
    earlier: Earlier | None = None
    title: str = ""  # the name that the user gave a pinned run
    # Slow extra figures, set only by `cluster(details=True)` and never saved.
    details: Mapping[str, Any] | None = None
    fit_notices: tuple[Notice, ...] = ()  # the fitting method's notices, which are not saved
    # The source table, with a cache of what steps make of it.
    working_tables: WorkingTables = field(kw_only=True)
    working: Working = field(kw_only=True)  # what the recipe's steps did to the source table

    @property
    def source(self) -> Table:
        """Return the table as it was read, before any steps."""
        return self.working_tables.source

    @property
    def k(self) -> int:
        return self.model.k

    @property
    def fitted_k(self) -> int:
        """Return the number of clusters before any edit."""
        return len(self.model.labeller.centers)

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.model.sizes

    @property
    def shares(self) -> tuple[float, ...]:
        """Return each cluster's share of the clustered rows, by weight if rows are weighted."""
        return tuple(self.groups.shares[:-1].tolist())

    @property
    def rows_used(self) -> int:
        return len(self.prepared.rows)

    @cached_property
    def rows_are(self) -> str:
        """Return the plural by which sentences call the rows, such as "customers" or "rows"."""
        return self.recipe.rows_are or default_row_word(self.table, self.working.steps)

    def counted(self, n_rows: int) -> str:
        """Return a number of rows in words, such as "312 customers" or "1 customer"."""
        return counted(n_rows, self.rows_are)

    @cached_property
    def looks(self) -> tuple[Look, ...]:
        """Return each cluster's given name, note and colour. Every one has a colour."""
        given = [self.given.get(cluster, Look()) for cluster in range(self.k)]
        pairs = zip(given, colors_of(given), strict=True)
        return tuple(replace(look, color=color) for look, color in pairs)

    @property
    def colors(self) -> tuple[int, ...]:
        """Return the index of each cluster's colour in the palette."""
        return colors_of(self.looks)

    @cached_property
    def given_names(self) -> dict[int, str]:
        """Return the names that the user typed, by cluster."""
        return {cluster: look.name for cluster, look in enumerate(self.looks) if look.name}

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.given_names.get(i, name) for i, name in enumerate(self.model.names))

    @cached_property
    def cost(self) -> float:
        """Return the weighted sum of squared distances from the rows to their centres."""
        squares, weights = self.assignment.squared_distances, self.prepared.weights
        return float(squares.sum() if weights is None else squares @ weights)

    @cached_property
    def labels(self) -> Ints:
        """Return the cluster of each row of the table, or -1 for a row left out."""
        return self.prepared.for_all_rows(self.assignment.labels, -1)

    @cached_property
    def groups(self) -> Groups:
        return Groups(self.labels, self.k, self.prepared.table_weights)

    @cached_property
    def distances(self) -> Floats:
        """Return each table row's distance to its centre, or NaN for a row left out."""
        return self.prepared.for_all_rows(np.sqrt(self.assignment.squared_distances), np.nan)

    @property
    def fit(self) -> FitStatistics | None:
        """Return the likelihood and criteria of a mixture as it was fitted, before any edit."""
        labeller = self.model.labeller
        return labeller.statistics if isinstance(labeller, Mixture) else None

    @cached_property
    def memberships(self) -> Floats | None:
        """Return each table row's probability of each cluster, if the method gives them.

        The shape is (rows, k), with NaN for a row left out.
        """
        prepared, assignment = self.prepared, self.assignment
        if assignment.probabilities is None:
            return None
        if assignment.memberships is None:  # place the rows again, as projects store no memberships
            prepared, assignment = self.model.place(prepared)
        every = np.full((self.table.n_rows, self.k), np.nan)
        every[prepared.rows] = assignment.memberships
        return every

    @cached_property
    def points(self) -> Floats:
        """Return the clustered rows in the space where the method measured them."""
        return apply_metric(self.prepared.points, self.model.metric)

    @cached_property
    def unweighted(self) -> tuple[Floats, Ints]:
        """Return the points and labels repeated by weight, for scores that take no weights."""
        weights = self.prepared.weights
        return unweighted(self.points, weights), unweighted(self.assignment.labels, weights)

    @property
    def named_model(self) -> Model:
        """Return the model with the user's names in place of the automatic ones."""
        return replace(self.model, names=self.names)

    def with_k_written(self, recipe: Recipe) -> Recipe:
        """Return the settings with this result's k filled in, if k was left automatic."""
        is_open = recipe.k is None and self.recipe.k is None
        return replace(recipe, k=self.suggestion.k) if is_open and self.suggestion else recipe

    def renamed(self, given_names: Mapping[int, str]) -> Self:
        """Return the result with these names in place of all given ones."""
        looks = enumerate(self.looks)
        return self.with_looks([replace(look, name=given_names.get(i, "")) for i, look in looks])

    def with_names(self, names: Mapping[int, str]) -> Self:
        """Return the result with new names by cluster number, from 1. Refuse unknown numbers."""
        if unknown := [number for number in names if number not in range(1, self.k + 1)]:
            has = plural(self.k, "cluster")
            raise UserError(f"There is no cluster {unknown[0]} to name: the run has {has}.")
        return self.renamed({number - 1: " ".join(name.split()) for number, name in names.items()})

    def with_looks(self, looks: Sequence[Look]) -> Self:
        return replace(self, given=dict(enumerate(looks)))
