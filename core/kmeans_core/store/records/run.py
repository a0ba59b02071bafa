"""Defines the JSON of a finished run. Its labels are stored separately, in Parquet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self, get_type_hints

from msgspec import Meta

from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.records import BadRecord, from_record
from kmeans_core.methods.k_scores import Suggestion
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.looks import Look
from kmeans_core.store.records.file_summary import StoredSummary

_RECIPE_TYPES = get_type_hints(Recipe)


@dataclass(frozen=True)
class StoredNotice:
    """Mirrors the JSON of a notice. The rows that it points at are stored in Parquet."""

    name: str
    text: str
    fixes: tuple[Fix, ...]

    @classmethod
    def of(cls, notice: Notice) -> Self:
        return cls(notice.name, notice.text, notice.fixes)

    def with_rows(self, rows: Sequence[int]) -> Notice:
        return Notice(self.name, self.text, tuple(map(_typed, self.fixes)), rows)


@dataclass(frozen=True)
class StoredRun:
    """Mirrors the JSON of one run in a project."""

    folder: str  # the folder of the zip that holds this run's Parquet files
    recipe: Recipe
    model: dict[str, Any]
    automatic_names: tuple[str, ...]
    given_names: dict[int, str]
    notices: list[StoredNotice]
    suggestion: Suggestion | None
    notes: tuple[str, ...] = ()  # the user's note on each cluster
    colors: tuple[Annotated[int, Meta(ge=0)], ...] = ()
    summary: StoredSummary | None = None
    title: str = ""

    @property
    def given(self) -> dict[int, Look]:
        """Return the name, note and colour that were saved for each cluster."""
        # Format 1 stores no colours, so a cluster's colour defaults to its own index.
        notes, colors = dict(enumerate(self.notes)), dict(enumerate(self.colors))
        return {
            i: Look(self.given_names.get(i, ""), notes.get(i, ""), colors.get(i, i))
            for i in range(len(self.automatic_names))
        }


def _typed(fix: Fix) -> Fix:
    """Return a notice's suggested change of settings, with JSON values in their proper types."""
    if fix.target != "recipe":
        return fix
    if not fix.changes.keys() <= _RECIPE_TYPES.keys():
        raise BadRecord("notices: A button changes a setting that does not exist")
    changes = {key: from_record(new, _RECIPE_TYPES[key], key) for key, new in fix.changes.items()}
    return replace(fix, changes=changes)
