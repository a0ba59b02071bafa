"""Records the user's moves of rows to another cluster, naming the rows by their ids."""

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import UserError
from kmeans_core.recipe.hand_moves import MOST_HAND_MOVES, TOO_MANY_MOVES, HandMove
from kmeans_core.run.adjust.moving import NOT_IN_A_SAMPLE, move_of_each_row
from kmeans_core.run.new_data.ids import matching_rule, possible_ids, suggested_id
from kmeans_core.run.result import Result
from kmeans_core.run.working_table import names_of
from kmeans_core.shape.steps import group_keys
from kmeans_core.shape.working import ROWS_OF_DATABASE
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.ids import spellings_of


def moves_with(result: Result, rows: Ints, cluster: int | None) -> tuple[HandMove, ...]:
    """Return the manual moves, with these rows put in `cluster`. None undoes their moves."""
    ended = set(move_of_each_row(result.recipe.moves, result.working)[rows].tolist())
    moves = tuple(move for index, move in enumerate(result.recipe.moves) if index not in ended)
    if cluster is None:
        return moves
    # A sample's export labels the whole file by the model alone, so it would lose moves by hand.
    if result.table.source_rows:
        raise UserError(NOT_IN_A_SAMPLE)
    if len(moves) + len(rows) > MOST_HAND_MOVES:
        raise UserError(TOO_MANY_MOVES)
    labels = result.labels.copy()
    labels[rows] = cluster
    if not result.recipe.kept_from and len(np.unique(labels[labels >= 0])) < result.k:
        raise UserError("That would leave a cluster without rows. Merge it with the other instead.")
    return tuple(dict.fromkeys([*moves, *_moves_of(result, rows, cluster)]))


def _moves_of(result: Result, rows: Ints, cluster: int) -> list[HandMove]:
    """Return a move for each row: by its id, or by its number in the file if it has none."""
    moves, unnamed = [], rows
    if name := _id_column(result):
        codes, texts = spellings_of(result.working.table.column(name))
        rule = matching_rule(result, result.source, name)
        named, unnamed = rows[codes[rows] >= 0], rows[codes[rows] < 0]
        moves = [HandMove(name, texts[code].as_py(), cluster, rule) for code in codes[named]]
    if len(unnamed) and result.working.is_from_database:
        raise UserError(ROWS_OF_DATABASE)
    numbers = result.working.sources_of(unnamed) + 1
    return [*moves, *(HandMove("", str(number), cluster) for number in numbers)]


def _id_column(result: Result) -> str | None:
    """Return the id column by which rows would be matched with those of a newer file."""
    if keys := group_keys(result.working.steps):
        return next(iter(names_alike(keys[-1].column, names_of(result.table))), None)
    return suggested_id(result, result.source, possible_ids(result, result.source))
