"""Brings the JSON of a project or model in an older format up to the current one.

Version 1 has a subset of the keys of version 2, so the same migrations serve both.
"""

from collections.abc import Callable
from typing import Any

from kmeans_core.base.records import BadRecord
from kmeans_core.store.records.formula_migration import upgrade_formulas

Json = dict[str, Any]


def _keep_date_readings(record: Json) -> None:
    """Make an old file keep reading zoned times as UTC, and two-digit years as 1950 to 2049."""
    tables = [owner["table"] for owner in (record, *runs_in(record)) if "table" in owner]
    columns = [column["style"] for table in tables for column in table["columns"]]
    for model in models_in(record):
        columns += [*model["columns"], *model.get("source_columns", ())]
    for column in columns:
        column.update(in_utc=True, last_short_year=2049)


def _spell_out_formulas(record: Json) -> None:
    """Rewrite each formula whose meaning has changed, so that it keeps its values."""
    if "table" not in record:
        upgrade_formulas(record, None, record.get("shaping", {}))
        return
    shown = record["result"]["model"].get("shaping", {}) if record["result"] else {}
    upgrade_formulas(record["recipe"], record["table"], shown)
    for run in runs_in(record):
        # A run with its own table is the previous file's, and its model is stored without steps.
        is_earlier = "table" in run
        shaping = shown if is_earlier else run["model"].get("shaping", {})
        upgrade_formulas(run, run.get("table", record["table"]), shaping)


def _spell_out_id_rules(record: Json) -> None:
    """Add to an old file's JSON the rule by which its version decided that two ids are equal."""
    owners = [*recipes_in(record), *(run.get("summary") or {} for run in runs_in(record))]
    owners += [model.get("shaping", {}) for model in models_in(record)]
    for step in (step for owner in owners for step in owner.get("steps", ())):
        if step["type"] == "summarise":
            step["ids"] = "loose"
    if earlier := record.get("earlier"):
        kinds = {
            column["style"]["kind"]
            for table in (earlier["table"], record["table"])
            for column in table["columns"]
            if column["name"] == earlier["id_column"]
        }
        for recipe in recipes_in(record):
            recipe["match_ids"] = "number" if "number" in kinds or len(kinds) > 1 else "exact"


# The migrations to format 3, in the order in which they run. Each changes the JSON of a whole
# project or model file in place. A new key needs none if its default does what the older versions
# did.
TO_VERSION_3: list[Callable[[Json], None]] = [
    _keep_date_readings,
    _spell_out_formulas,
    _spell_out_id_rules,
]


def migrate(record: Json) -> None:
    """Change the JSON of a file to the current format, in place."""
    if record["version"] >= 3:
        return
    try:
        for migration in TO_VERSION_3:
            migration(record)
    except (AttributeError, LookupError, TypeError) as error:
        # Types are checked only after the migrations, so a damaged file can fail here first.
        raise BadRecord("A key is missing or has the wrong type") from error


def runs_in(record: Json) -> list[Json]:
    """Return the JSON of each run in a project: current, pinned and earlier. A model has none."""
    runs = [record.get("result"), *record.get("pinned", ()), record.get("earlier")]
    return [run for run in runs if run]


def recipes_in(record: Json) -> list[Json]:
    """Return the JSON of all settings in a project: the current ones, and those of each run."""
    return [owner["recipe"] for owner in (record, *runs_in(record)) if "recipe" in owner]


def models_in(record: Json) -> list[Json]:
    """Return the model of each run of a project, or a model file's own record."""
    return [run["model"] for run in runs_in(record)] if "table" in record else [record]
