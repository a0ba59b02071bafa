"""Every choice that goes into a clustering. The same table and choices give the same labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, Self, get_args

from kmeans_core.base.notices import Fix, UserError
from kmeans_core.methods.catalog import METHODS
from kmeans_core.methods.kmeans.engine import MAX_K
from kmeans_core.methods.method import Method
from kmeans_core.methods.size_limits.limit import EqualTotal, SizeLimit
from kmeans_core.recipe import choices
from kmeans_core.recipe.coordinates import Coordinates
from kmeans_core.recipe.edits import Edit, Edits, regrouping
from kmeans_core.recipe.formats import Formats, RowWord
from kmeans_core.recipe.hand_moves import HandMove, HandMoves
from kmeans_core.recipe.labels import Labels
from kmeans_core.recipe.setting import (
    ChoiceSetting,
    ColumnSets,
    OneColumn,
    RowNumbers,
    SeriesSets,
    Setting,
    WholeNumber,
)
from kmeans_core.recipe.size_limit import SizeLimits
from kmeans_core.recipe.steps import Steps
from kmeans_core.shape.learned import Shaping
from kmeans_core.shape.steps import Step
from kmeans_core.tables.ids import IdRule
from kmeans_core.tables.options import Kind

Transform = Literal["none", "log", "sqrt"]

MAX_WEIGHT = 1_000_000


@dataclass(frozen=True)
class ColumnChoice:
    """The settings of one column: whether it is used, and how it is read and weighted."""

    name: str
    used: bool = False
    transform: Transform = "none"
    weight: float = 1.0  # the factor by which the scaled column is multiplied
    kind: Kind | None = None  # the kind that the user chose; None keeps the detected one
    missing_values: tuple[str, ...] = ()  # values that stand for "unknown", such as 999
    order: tuple[str, ...] = ()  # levels from low to high, which are then read as 1, 2, 3 and so on

    def __post_init__(self) -> None:
        if self.transform not in choices.TRANSFORMS:
            known = ", ".join(choices.TRANSFORMS)
            raise UserError(f'"{self.transform}" is no transform. Choose from {known}.')
        if self.kind not in (None, *get_args(Kind)):
            raise UserError(f'"{self.kind}" is no kind. Choose from {", ".join(get_args(Kind))}.')
        if not (math.isfinite(self.weight) and 0 < self.weight <= MAX_WEIGHT):
            raise UserError(
                f"The weight of {self.name} is {self.weight:g}. "
                f"Give a number above 0 and up to {MAX_WEIGHT:,}."
            )

    @property
    def rereads(self) -> bool:
        """Return whether these settings change the column's kind, missing values or order."""
        return bool(self.kind or self.missing_values or self.order)


@dataclass(frozen=True)
class FittedRows:
    """Records which rows the clusters were fitted on, once the user has frozen them as a model."""

    steps: tuple[Step, ...]
    excluded_rows: tuple[int, ...]
    n_edits: int  # how many of the recipe's edits were made before the lock


def _declared(default: Any, setting: Setting) -> Any:
    return field(default=default, metadata={"setting": setting})


@dataclass(frozen=True)
class Recipe:
    """The set-up of one run. A field's name is its key in saved files and its Python keyword."""

    # The choices for each column. A column that is not listed is not used.
    columns: tuple[ColumnChoice, ...]
    steps: tuple[Step, ...] = _declared(
        (),
        Steps(title="Steps", flag="--where", about="What turns the file into the working table."),
    )
    scale: str = _declared(
        "zscore",
        ChoiceSetting(
            title="Scaling",
            flag="--scale",
            about="How columns in different units are made comparable.",
            label="Scaling",
            place="basic",
            choices=choices.SCALES,
        ),
    )
    missing: str = _declared(
        "partial",
        ChoiceSetting(
            title="Missing values",
            flag="--missing",
            about="What becomes of a row with gaps.",
            label="Gaps",
            place="basic",
            choices=choices.GAPS,
        ),
    )
    k: int | None = _declared(
        None,
        WholeNumber(
            title="Number of clusters",
            flag="-k",
            about="k: how many groups to split the rows into.",
            label="Clusters",
            place="basic",
            least=1,
            most=MAX_K,
            when_none="Auto",
        ),
    )
    method: str = _declared(
        "kmeans",
        ChoiceSetting(
            title="Method",
            flag="--method",
            about="How the clusters are found.",
            label="Method",
            choices=choices.METHOD_CHOICES,
        ),
    )
    distance: str = _declared(
        "plain",
        ChoiceSetting(
            title="Distance",
            flag="--distance",
            about="How the difference between two rows is measured.",
            label="Distance",
            choices=choices.DISTANCES,
            synonyms={"learned": "adapted"},
        ),
    )
    covariance: str = _declared(
        "usual",
        ChoiceSetting(
            title="Covariance",
            flag="--covariance",
            about="The shape that a mixture's clusters may have in the number columns.",
            label="Shape",
            choices=choices.COVARIANCES,
        ),
    )
    size_limit: SizeLimit | None = _declared(  # noqa: RUF009
        None,
        SizeLimits(
            title="Cluster sizes",
            flag="--min-share",
            about="Holds the clusters to sizes that a team can serve. For k-means.",
            label="Sizes",
        ),
    )
    k_max: int = _declared(
        10,
        WholeNumber(
            title="Most clusters to try",
            flag="--k-max",
            about="How far Auto and the elbow look.",
            label="Try up to",
            least=2,
            most=100,
        ),
    )
    seed: int = _declared(
        0,
        WholeNumber(
            title="Seed",
            flag="--seed",
            about="The same seed gives the same clusters.",
            label="Seed",
            least=0,
            most=2**31 - 1,
        ),
    )
    excluded_rows: tuple[int, ...] = _declared(
        (),
        RowNumbers(
            title="Rows set aside", flag="--set-aside", about="Rows to leave out, counted from 1."
        ),
    )
    batteries: tuple[tuple[str, ...], ...] = _declared(
        (),
        ColumnSets(
            title="Batteries",
            flag="--battery",
            about="Ratings that share one scale. Without names, no ratings do.",
        ),
    )
    rating_level: str = _declared(
        "keep",
        ChoiceSetting(
            title="Each person's level",
            flag="--rating-level",
            about="Whether each person's average over a battery counts.",
            choices=choices.RATING_LEVELS,
        ),
    )
    one_answer: str = _declared(
        "keep",
        ChoiceSetting(
            title="Rows with one answer",
            flag="--one-answer",
            about="What becomes of people who gave one answer throughout the batteries.",
            choices=choices.ONE_ANSWER,
        ),
    )
    series: tuple[tuple[str, ...], ...] = _declared(
        (),
        SeriesSets(
            title="Series",
            flag="--series",
            about="Columns that hold one measure over time, in order. Without names, none do.",
        ),
    )
    series_by: str = _declared(
        "level",
        ChoiceSetting(
            title="Series clustered by",
            flag="--series-by",
            about="Whether rows are alike by the level of a series, or by its shape.",
            choices=choices.SERIES_BY,
        ),
    )
    coordinates: tuple[tuple[str, ...], ...] = _declared(
        (),
        Coordinates(
            title="Coordinates",
            flag="--coordinates",
            about="A latitude and a longitude, to measure on the ground. Without names, none are.",
        ),
    )
    row_weight: str | None = _declared(
        None,
        OneColumn(
            title="Row weight",
            flag="--row-weight",
            about="A column that says how many people each row stands for.",
            says="Cases were weighted by {} in the fit and in all estimates.",
        ),
    )
    strata: str | None = _declared(
        None,
        OneColumn(
            title="Strata",
            flag="--strata",
            about="A column with each row's stratum in a survey, for intervals and tests.",
        ),
    )
    psu: str | None = _declared(
        None,
        OneColumn(
            title="Sampling units",
            flag="--psu",
            about="A column with each row's primary sampling unit (PSU), for intervals and tests.",
        ),
    )
    short_labels: tuple[tuple[str, str], ...] = _declared(
        (),
        Labels(
            title="Short labels",
            flag="--short-label",
            about="What views, names, rules and reports call a column. Exports keep its name.",
        ),
    )
    formats: tuple[tuple[str, str], ...] = _declared(
        (),
        Formats(
            title="Formats",
            flag="--format",
            about="How a column's figures are written: percent, currency, a sign as £, or number.",
        ),
    )
    rows_are: str = _declared(
        "",
        RowWord(
            title="Rows are", flag="--rows-are", about="What reports call the rows, in plural."
        ),
    )
    edits: tuple[Edit, ...] = _declared(
        (), Edits(title="Edits", flag="--merge", about="What is done to the clusters of the fit.")
    )
    moves: tuple[HandMove, ...] = _declared(
        (),
        HandMoves(
            title="Rows moved by hand",
            flag="--move",
            about="Put the row with this id, or this row number, in cluster N after any edits.",
        ),
    )
    # The file in which locked clusters were found. Empty if they are not locked, and so are fitted.
    kept_from: str = ""
    # What the steps learned from the file of the locked clusters, such as a z-score's means.
    kept_shaping: Shaping | None = None
    # Describes the rows that locked clusters were fitted on; set only if their file is the open
    # one.
    locked_on: FittedRows | None = None
    match_ids: IdRule = "exact"  # the rule by which rows' ids are matched to the earlier file's

    def __post_init__(self) -> None:
        for name, setting in SETTINGS.items():
            object.__setattr__(self, name, setting.canonical(getattr(self, name)))
            setting.check(getattr(self, name))
        if not self.kept_from:
            object.__setattr__(self, "locked_on", None)

    @cached_property
    def used(self) -> tuple[ColumnChoice, ...]:
        return tuple(choice for choice in self.columns if choice.used)

    @property
    def design_columns(self) -> tuple[str, ...]:
        """Return the names of the row weight, the strata and the sampling units that are set."""
        return tuple(filter(None, (self.row_weight, self.strata, self.psu)))

    @property
    def algorithm(self) -> type[Method]:
        """Return the class of the clustering method."""
        return METHODS[self.method]

    @property
    def distance_in_effect(self) -> str:
        return self.distance if self.algorithm.uses_distance else "plain"

    @property
    def advanced_choices(self) -> list[str]:
        """Return words for the method, distance and size limit, where not the defaults."""
        method, distance = self.algorithm, choices.DISTANCES[self.distance_in_effect]
        chosen = [
            method.title * (self.method != Recipe.method),
            distance.everyday_title.lower() * (self.distance_in_effect != Recipe.distance),
        ]
        limit = SETTINGS["size_limit"].words(self.size_limit)
        return [*filter(None, chosen), *[limit[0].lower() + limit[1:]] * bool(self.size_limit)]

    @property
    def why_no_weights(self) -> str | None:
        """Return why column weights have no effect with these settings, or None if they have."""
        if not self.algorithm.uses_column_weights:
            return "This method measures each column by its spread inside the clusters."
        if self.distance != "plain":
            return f"The {self.distance} distance sets the columns' weights itself."
        return None

    def in_effect(self, setting: str) -> Any:
        """Return a setting's value, or its default if other settings make it irrelevant."""
        if setting == "distance":
            return self.distance_in_effect
        if setting == "covariance":
            if not self.algorithm.maximizes_likelihood:
                return Recipe.covariance
            is_named = self.covariance != Recipe.covariance
            return self.covariance if is_named else self.algorithm.usual_covariance
        if setting == "coordinates":
            plain = {choice.name for choice in self.used if choice.transform == "none"}
            return tuple(pair for pair in self.coordinates if plain.issuperset(pair))
        if setting == "edits":
            return regrouping(self.edits)
        idle = setting in ("rating_level", "one_answer") and not self.batteries
        idle = idle or (setting == "series_by" and not self.series)
        idle = idle or (setting in ("scale", "rating_level") and self.algorithm.models_answers)
        return getattr(Recipe if idle else self, setting)

    def choice(self, name: str) -> ColumnChoice:
        return self._by_name.get(name) or ColumnChoice(name)

    def title(self, name: str) -> str:
        """Return a column's short label, or its name if it has none."""
        return next((label for own, label in self.short_labels if own == name), name)

    def with_columns(self, *names: str, **changes: Any) -> Self:
        """Return these settings with the same changes made to each named column."""
        changed = {name: replace(self.choice(name), **changes) for name in names}
        return replace(self, columns=tuple((self._by_name | changed).values()))

    def weighted_by(self, name: str | None) -> Self:
        """Return the settings with this column as the row weight, and no longer clustered on."""
        recipe = self.with_columns(name, used=False, missing_values=()) if name else self
        return replace(recipe, row_weight=name)

    def as_territories(self, name: str) -> Self:
        """Return settings that give each cluster an equal total of this column, as for territories.

        The column is no longer clustered on. If the table has a latitude and longitude that are not
        used yet, the clusters go by location alone.
        """
        recipe = replace(self, size_limit=EqualTotal(name))
        if self.coordinates and not self.in_effect("coordinates"):
            recipe = recipe.with_columns(*(choice.name for choice in self.used), used=False)
            recipe = recipe.with_columns(*self.coordinates[0], used=True, transform="none")
            return replace(recipe, distance="plain")
        return recipe.with_columns(name, used=False) if len(self.used) > 1 else recipe

    def fix(self, label: str, *names: str, **changes: Any) -> Fix:
        """Return a button for a notice that makes the same changes to each named column."""
        return Fix(label, "recipe", {"columns": self.with_columns(*names, **changes).columns})

    def setting_aside(self, rows: Sequence[int]) -> Fix:
        """Return a button for a notice that leaves these rows out of the fit."""
        excluded = tuple(sorted({*self.excluded_rows, *rows}))
        return Fix(
            f"Leave {'it' if len(rows) == 1 else 'them'} out", "recipe", {"excluded_rows": excluded}
        )

    def raw(self) -> Self:
        """Return the settings with the same columns, but no transform, scaling, weight or edit."""
        names = (choice.name for choice in self.used)
        plain = self.with_columns(*names, transform="none", weight=1.0)
        plain = replace(plain, series_by="level")
        return replace(
            plain, scale="none", distance="plain", rating_level="keep", edits=(), moves=()
        )

    @cached_property
    def _by_name(self) -> dict[str, ColumnChoice]:
        return {choice.name: choice for choice in self.columns}


SETTINGS: dict[str, Setting] = {f.name: f.metadata["setting"] for f in fields(Recipe) if f.metadata}
