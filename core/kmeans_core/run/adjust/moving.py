"""Puts the rows that the user moved by hand in the clusters that they chose."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import plural
from kmeans_core.methods.labeller import Assignment
from kmeans_core.numerics.distances import apply_metric
from kmeans_core.prepare.preparation import Prepared
from kmeans_core.recipe.hand_moves import HandMove
from kmeans_core.run.model import Model
from kmeans_core.shape.working import Working
from kmeans_core.tables.ids import shared_codes, with_texts
from kmeans_core.tables.values.arrow_buffers import from_texts

MOVED_NOTE = "Moved by hand"
NOT_IN_A_SAMPLE = "Rows of a sample cannot be moved by hand. Open the whole file."
PUT_BACK = Fix("Undo the moves by hand", "recipe", {"moves": ()})


def move_of_each_row(moves: Sequence[HandMove], working: Working) -> Ints:
    """Return for each row the index of the user's manual move that applies to it, or -1."""
    table = working.table
    found = np.full(table.n_rows, -1)
    for name, rule in dict.fromkeys((move.column, move.rule) for move in moves):
        own = np.array([i for i, m in enumerate(moves) if (m.column, m.rule) == (name, rule)])
        ids = [moves[index].id for index in own]
        if not name:
            places = working.row_of_source
            for index, number in zip(own, map(int, ids), strict=True):
                if 0 < number <= len(places) and places[number - 1] >= 0:
                    found[places[number - 1]] = index
        elif any(column.name == name for column in table.columns):
            column = table.column(name)
            codes, wanted = shared_codes([column, with_texts(column, from_texts(ids))], rule)
            move_of_code = np.full(max(codes.max(), wanted.max()) + 2, -1)
            move_of_code[wanted] = own
            move_of_code[-1] = -1  # a blank id names no row
            found = np.maximum(found, move_of_code[codes])
    return found


def place_with_moves(
    model: Model,
    prepared: Prepared,
    found: Assignment | None,
    moves: Sequence[HandMove],
    working: Working,
    progress: Progress,
) -> tuple[Prepared, Assignment, list[Notice]]:
    """Assign rows to clusters, apply the user's manual moves, and report any that were not made.

    A move waits while its row is filtered out, set aside or too incomplete to be measured.
    """
    placed, assignment = model.place(prepared, progress, found)
    if not moves:
        return placed, assignment, []
    if working.table.source_rows:
        raise UserError(NOT_IN_A_SAMPLE, PUT_BACK)
    if unknown := [move.cluster + 1 for move in moves if not 0 <= move.cluster < model.k]:
        has = plural(model.k, "cluster")
        raise UserError(
            f"There is no cluster {unknown[0]} to move a row to: the run has {has}.", PUT_BACK
        )
    move_of_point = move_of_each_row(moves, working)[prepared.rows]
    points = np.flatnonzero(move_of_point >= 0)
    rows = prepared.rows[points]
    targets = np.array([move.cluster for move in moves])[move_of_point[points]]

    labels = placed.for_all_rows(assignment.labels, -1).copy()
    labels[rows] = targets
    squares = placed.for_all_rows(assignment.squared_distances, np.nan).copy()
    offsets = apply_metric(prepared.points[points], model.metric) - model.centers[targets]
    squares[rows] = (offsets**2).sum(axis=1)
    # A moved row has a cluster even if the one that the model gave it was left out.
    kept = placed
    if (labels >= 0).sum() > len(placed.rows):
        kept = replace(prepared.without(labels[prepared.rows] < 0, ""), notes=placed.notes)
    memberships = None
    if assignment.memberships is not None:
        memberships = np.full((len(kept.rows), assignment.memberships.shape[1]), np.nan)
        memberships[np.searchsorted(kept.rows, placed.rows)] = assignment.memberships
    moved = Assignment.of(labels[kept.rows], squares[kept.rows], memberships)
    waiting = len(moves) - len(np.unique(move_of_point[points]))
    text = f"Moved by hand, but not among the clustered rows: {plural(waiting, 'row')}."
    return _noted(kept, rows), moved, [Notice("moves-waiting", text)] if waiting else []


def with_move_notes(prepared: Prepared, moves: Sequence[HandMove], working: Working) -> Prepared:
    """Return the prepared rows with a note on each moved by hand, for a reopened project."""
    if not moves:
        return prepared
    return _noted(prepared, prepared.rows[move_of_each_row(moves, working)[prepared.rows] >= 0])


def _noted(prepared: Prepared, rows: Ints) -> Prepared:
    is_moved = np.zeros(len(prepared.notes.codes), bool)
    is_moved[rows] = True
    notes = prepared.notes.cleared(is_moved)
    notes.add(is_moved, MOVED_NOTE)
    return replace(prepared, notes=notes)
