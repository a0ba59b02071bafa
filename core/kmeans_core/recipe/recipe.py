"""Every choice that goes into a clustering. The same table and recipe give the same labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Literal, Self, get_args

from kmeans_core.base.notices import Fix, UserError
from kmeans_core.tables.options import Kind

Transform = Literal["none", "log", "sqrt"]
Scale = Literal["zscore", "robust", "range", "none"]
Missing = Literal["skip", "fill"]
Distance = Literal["plain", "decorrelated", "learned"]
Method = Literal["kmeans", "mixture", "bayesian", "spectral"]

# What each choice is called wherever a user meets it.
CHOICE_NAMES: dict[str, dict[str, str]] = {
    "transform": {"none": "None", "log": "Log", "sqrt": "Square root"},
    "scale": {"zscore": "Z-score", "robust": "Robust", "range": "Range", "none": "None"},
    "missing": {"skip": "Leave the row out", "fill": "Fill with the median"},
    "distance": {"plain": "Plain", "decorrelated": "Decorrelated", "learned": "Learned"},
    "method": {
        "kmeans": "K-means",
        "mixture": "Gaussian mixture",
        "bayesian": "Bayesian mixture",
        "spectral": "Spectral",
    },
}
SETTING_NAMES = {
    "scale": "Scaling",
    "missing": "Missing values",
    "distance": "Distance",
    "method": "Method",
    "k": "Number of clusters",
    "k_max": "Most clusters to try",
    "seed": "Seed",
    "excluded_rows": "Rows set aside",
    "columns": "Columns",
}
MAX_K_TO_TRY = 100
MAX_SEED = 2**31 - 1
MAX_WEIGHT = 1_000_000


def _check_choice(setting: str, value: str) -> None:
    if value not in CHOICE_NAMES[setting]:
        known = ", ".join(CHOICE_NAMES[setting])
        raise UserError(f'"{value}" is no choice for {setting}. Choose from {known}.')


@dataclass(frozen=True)
class ColumnChoice:
    """What is done with one column of the table."""

    name: str
    used: bool = False
    transform: Transform = "none"
    weight: float = 1.0  # multiplies the scaled column
    kind: Kind | None = None  # None keeps the kind that the reader found
    missing_values: tuple[str, ...] = ()  # values that stand for "unknown", such as 999

    def __post_init__(self) -> None:
        _check_choice("transform", self.transform)
        if self.kind not in (None, *get_args(Kind)):
            raise UserError(f'"{self.kind}" is no kind. Choose from {", ".join(get_args(Kind))}.')
        if not (math.isfinite(self.weight) and 0 < self.weight <= MAX_WEIGHT):
            raise UserError(
                f"The weight of {self.name} is {self.weight:g}. "
                f"Give a number above 0 and up to {MAX_WEIGHT:,}."
            )


@dataclass(frozen=True)
class Recipe:
    """The set-up of one run. `columns` has an entry for each column of the table, in its order."""

    columns: tuple[ColumnChoice, ...]
    k: int | None = None  # None is Auto
    k_max: int = 10
    scale: Scale = "zscore"
    missing: Missing = "skip"
    distance: Distance = "plain"
    method: Method = "kmeans"
    seed: int = 0
    excluded_rows: tuple[int, ...] = ()  # set aside by the user, counted from 0

    def __post_init__(self) -> None:
        for setting in ("scale", "missing", "distance", "method"):
            _check_choice(setting, getattr(self, setting))
        for setting, value in ("k", self.k or 0), ("k_max", self.k_max), ("seed", self.seed):
            if not isinstance(value, Integral):
                raise UserError(f"{setting} is {value!r}. Give a whole number.")
        if self.k is not None and self.k < 1:
            raise UserError(f"The number of clusters is {self.k}. Ask for at least 1.")
        if not 2 <= self.k_max <= MAX_K_TO_TRY:
            raise UserError(
                f"The most clusters to try is {self.k_max}. Choose from 2 to {MAX_K_TO_TRY}."
            )
        if not 0 <= self.seed <= MAX_SEED:
            raise UserError(f"The seed is {self.seed}. Choose from 0 to {MAX_SEED:,}.")

    @property
    def used(self) -> tuple[ColumnChoice, ...]:
        return tuple(choice for choice in self.columns if choice.used)

    @property
    def is_mixture(self) -> bool:
        return self.method in ("mixture", "bayesian")

    @property
    def distance_in_effect(self) -> Distance:
        """A mixture learns each cluster's shape itself, so it takes no distance."""
        return "plain" if self.is_mixture else self.distance

    @property
    def advanced_choices(self) -> list[str]:
        """The method and the distance, where they are not those of plain k-means."""
        return [c for c in (self.method, self.distance_in_effect) if c not in ("kmeans", "plain")]

    @property
    def why_no_weights(self) -> str | None:
        """The reason that column weights have no effect, if they have none."""
        if self.is_mixture:
            return "A mixture measures each column by its spread inside the clusters."
        if self.distance != "plain":
            return f"The {self.distance} distance sets the columns' weights itself."
        return None

    def choice(self, name: str) -> ColumnChoice:
        return next(choice for choice in self.columns if choice.name == name)

    def with_columns(self, *names: str, **changes: Any) -> Self:
        """This recipe with the same changes made to each named column."""
        chosen = set(names)
        columns = (replace(c, **changes) if c.name in chosen else c for c in self.columns)
        return replace(self, columns=tuple(columns))

    def fix(self, label: str, *names: str, **changes: Any) -> Fix:
        """A notice's button that makes the same changes to each named column."""
        return Fix(label, "recipe", {"columns": self.with_columns(*names, **changes).columns})

    def setting_aside(self, rows: Sequence[int]) -> Fix:
        excluded = tuple(sorted({*self.excluded_rows, *rows}))
        return Fix(
            f"Leave {'it' if len(rows) == 1 else 'them'} out", "recipe", {"excluded_rows": excluded}
        )

    def raw(self) -> Self:
        """The same columns as they stand in the table: no transform, scaling or weights."""
        names = (choice.name for choice in self.used)
        plain = self.with_columns(*names, transform="none", weight=1.0)
        return replace(plain, scale="none", distance="plain")
