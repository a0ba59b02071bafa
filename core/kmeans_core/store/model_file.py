"""Saves and loads model files: readable JSON with what a run learned and none of its rows."""

from os import PathLike
from pathlib import Path

from kmeans_core.base.atomic import atomic_write
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.recipe.hand_moves import moves_not_in_model
from kmeans_core.run.result import Result
from kmeans_core.store.joined_tables import JoinedFiles
from kmeans_core.store.overwriting import protect_before_saving
from kmeans_core.store.privacy.shared_model import saved_to_share
from kmeans_core.store.project import (
    joined_in_project,
    load_project,
    model_in_project,
    origin_in_project,
    recipe_in_project,
)
from kmeans_core.store.records import container
from kmeans_core.store.records.migrations import migrate
from kmeans_core.store.records.model import model_from, model_record
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.store.sql.scoring import scoring_sql, source_dialect
from kmeans_core.tables.inputs import Input, MemoryInput
from kmeans_core.tables.table import Table

__all__ = [
    "MODEL_SUFFIX",
    "SavedModel",
    "joined_tables_of",
    "load_model",
    "model_for_query",
    "notices_of_moves",
    "save_model",
    "sql_for",
]

MODEL_SUFFIX = ".kmodel"


def save_model(
    result: Result, path: str | PathLike[str], *, overwrite_source: bool = False
) -> None:
    """Save the result's model, or raise `UserError` if it would reveal individual rows."""
    if not overwrite_source:
        protect_before_saving(result, Path(path), "model")
    record = container.stamp("model") | model_record(saved_to_share(result))
    with atomic_write(Path(path)) as temporary:
        temporary.write_bytes(container.json_bytes(record))


def model_for_query(model: Result | str | PathLike[str], *, private: bool = False) -> SavedModel:
    """Return the model from which to write SQL, given a result, a project or a model file.

    A query is shared like a model file, so the same privacy checks apply unless it is `private`.
    """
    if not isinstance(model, Result):
        is_project = container.first_bytes(Path(model)) == container.ZIP_START
        if private or not is_project or (result := load_project(model).result) is None:
            return load_model(model)
        model = result
    if private:
        return SavedModel.of(model)
    return saved_to_share(model, "make a private query (--private), to be kept like the table")


def sql_for(
    model: Result | str | PathLike[str],
    table: str | None = None,
    dialect: str | None = None,
    *,
    private: bool = False,
    label_column: str | None = None,
    join: JoinedFiles = None,
    view: str | None = None,
) -> str:
    """Return `scoring_sql` for a result or a saved file, by default on the table that it read."""
    saved, query = model_for_query(model, private=private), ""
    if not table:
        input, sheet = _origin_of(model)
        query = input.database.query if input.database else ""
        # Keep the user's own SQL out of a shared query: it may name people, and no check can tell.
        if query and not private:
            raise UserError(
                "These rows came from your own query, which only a private query (--private) "
                "repeats. Ask for that, or name a table."
            )
        table = sheet if source_dialect(saved) else None
        if not (table or query):
            raise UserError("Give the table's name, as in customers or sales.customers (--table).")
    return scoring_sql(saved, table or "", dialect, label_column, join, view=view, query=query)


def notices_of_moves(model: Result | str | PathLike[str]) -> list[Notice]:
    """Return a warning that the saved model ignores rows moved between clusters by hand, if any."""
    if isinstance(model, Result):
        return moves_not_in_model(model.recipe.moves)
    is_project = container.first_bytes(Path(model)) == container.ZIP_START
    return moves_not_in_model(recipe_in_project(Path(model)).moves) if is_project else []


def joined_tables_of(model: Result | str | PathLike[str]) -> dict[str, Table]:
    """Return the joined tables that a result or a project holds. A model file holds none."""
    if isinstance(model, Result):
        return model.working_tables.joined_by(model.recipe)
    is_project = container.first_bytes(Path(model)) == container.ZIP_START
    return joined_in_project(Path(model)) if is_project else {}


def _origin_of(model: Result | str | PathLike[str]) -> tuple[Input, str | None]:
    """Return where a result's or a project's rows came from, and their table or sheet there."""
    if isinstance(model, Result):
        return model.source.input, model.source.reading.sheet
    is_project = container.first_bytes(Path(model)) == container.ZIP_START
    return origin_in_project(Path(model)) if is_project else (MemoryInput(), None)


def load_model(path: str | PathLike[str]) -> SavedModel:
    """Load the model from a model file or a project."""
    file = Path(path)
    start = container.first_bytes(file)
    if start == container.ZIP_START:
        return model_in_project(file)
    if start and not start.startswith(b"{"):
        raise container.wrong_kind_error(file, "model")
    with container.damage_reported(file):
        record = container.read_json(file.read_bytes())
        container.check_stamp(record, "model", file)
        migrate(record)
        return model_from(record)
