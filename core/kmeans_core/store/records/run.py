"""Recipes, notices and suggestions as the JSON of docs/projects.md.

Every key is spelled out, so that renaming a field of a class cannot change the format.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from kmeans_core.base.notices import Fix, Notice
from kmeans_core.methods.kmeans.choose_k import Suggestion
from kmeans_core.recipe.recipe import ColumnChoice, Recipe
from kmeans_core.store.records.container import Record

# A key in the file, and the field of `Recipe` that it fills.
_SETTINGS = {
    "k": "k",
    "k_max": "k_max",
    "scale": "scale",
    "missing": "missing",
    "distance": "distance",
    "method": "method",
    "seed": "seed",
    "excluded_rows": "excluded_rows",
    "columns": "columns",
}


def recipe_record(recipe: Recipe) -> Record:
    return _settings_record(vars(recipe))


def recipe_from(record: Record) -> Recipe:
    return Recipe(**_settings_from(record))


def _settings_record(settings: Mapping[str, Any]) -> Record:
    """All the fields of a recipe, or the few that a fix changes."""
    record = {key: settings[field] for key, field in _SETTINGS.items() if field in settings}
    if "excluded_rows" in record:
        record["excluded_rows"] = [int(row) for row in record["excluded_rows"]]
    if "columns" in record:
        record["columns"] = [
            {
                "name": choice.name,
                "used": choice.used,
                "transform": choice.transform,
                "weight": choice.weight,
                "kind": choice.kind,
                "missing_values": choice.missing_values,
            }
            for choice in record["columns"]
        ]
    return record


def _settings_from(record: Record) -> dict[str, Any]:
    settings = {_SETTINGS[key]: value for key, value in record.items()}
    if "excluded_rows" in record:
        settings["excluded_rows"] = tuple(record["excluded_rows"])
    if "columns" in record:
        settings["columns"] = tuple(
            ColumnChoice(
                name=column["name"],
                used=column["used"],
                transform=column["transform"],
                weight=column["weight"],
                kind=column["kind"],
                missing_values=tuple(column["missing_values"]),
            )
            for column in record["columns"]
        )
    return settings


def notice_record(notice: Notice) -> Record:
    """All but the rows, which can be too many for JSON."""
    fixes = [
        {
            "label": fix.label,
            "target": fix.target,
            "changes": _settings_record(fix.changes) if fix.target == "recipe" else {**fix.changes},
        }
        for fix in notice.fixes
    ]
    return {"name": notice.name, "text": notice.text, "fixes": fixes}


def notice_from(record: Record, rows: Sequence[int]) -> Notice:
    fixes = (
        Fix(
            fix["label"],
            fix["target"],
            _settings_from(fix["changes"]) if fix["target"] == "recipe" else fix["changes"],
        )
        for fix in record["fixes"]
    )
    return Notice(record["name"], record["text"], tuple(fixes), rows)


def suggestion_record(suggestion: Suggestion) -> Record:
    return {
        "k": int(suggestion.k),
        "reason": suggestion.reason,
        "silhouettes": {str(k): float(score) for k, score in suggestion.silhouettes.items()},
        "sample_size": int(suggestion.sample_size),
    }


def suggestion_from(record: Record) -> Suggestion:
    return Suggestion(
        k=record["k"],
        reason=record["reason"],
        silhouettes={int(k): score for k, score in record["silhouettes"].items()},
        sample_size=record["sample_size"],
    )
