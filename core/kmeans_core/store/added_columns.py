"""Builds the columns that an export adds to each row: its cluster, distance and note."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.rounding import round_significant
from kmeans_core.base.threads import parallel_map
from kmeans_core.methods.labeller import Assignment
from kmeans_core.prepare.preparation import Prepared
from kmeans_core.prepare.transforms import ArrayFunction
from kmeans_core.run.new_data.changes import moves_of
from kmeans_core.run.result import Result
from kmeans_core.run.row_scores import scores_of_rows
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.arrow_buffers import from_numpy, from_texts
from kmeans_core.tables.values.cells import windows
from kmeans_core.vocabulary.columns import ADDED_ENDINGS

_FIGURES = 6  # significant figures of an exported distance or probability
_DECIMALS = 4  # decimals of an exported separation score


def free_stem(table: Table) -> str:
    """Return a name for the cluster column that the table lacks: "cluster", "cluster_2", ..."""
    taken = {column.name.casefold() for column in table.columns}
    stems = ("cluster" if number == 1 else f"cluster_{number}" for number in count(1))
    return next(stem for stem in stems if taken.isdisjoint(stem + end for end in ADDED_ENDINGS))


def added_columns(
    table: Table, prepared: Prepared, assignment: Assignment, names: Sequence[str]
) -> dict[str, pa.Array]:
    """Return the cluster, name, distance, any probabilities, and note of each row of `table`.

    A row that was left out has only a note.
    """
    stem = free_stem(table)
    labels = prepared.for_all_rows(assignment.labels.astype(np.int32, copy=False), -1)
    left_out, memberships = labels < 0, assignment.memberships

    def measure(values: Floats, shown_as: ArrayFunction = np.asarray) -> pa.Array:
        rounded = np.empty(len(values))

        def round_off(rows: slice) -> None:
            rounded[rows] = round_significant(shown_as(values[rows]), _FIGURES)

        parallel_map(round_off, windows(len(values)))
        every = prepared.for_all_rows(rounded, np.nan)
        return from_numpy(every, np.isnan(every))

    added = {
        stem: from_numpy(labels + 1, left_out),
        f"{stem}_name": _texts(labels, names),
        f"{stem}_distance": measure(assignment.squared_distances, np.sqrt),
    }
    if assignment.probabilities is not None:
        added[f"{stem}_probability"] = measure(assignment.probabilities)
    for cluster, own in enumerate(() if memberships is None else memberships.T, 1):
        added[f"{stem}_probability_{cluster}"] = measure(own, lambda p: p.round(_FIGURES))
    return added | {f"{stem}_note": _texts(prepared.notes.codes, prepared.notes.texts)}


def result_columns(
    result: Result, *, row_scores: bool = False, progress: Progress = SILENT
) -> dict[str, pa.Array]:
    """Return the columns that an export adds, with any earlier clusters and row scores."""
    assignment = result.assignment
    # A result read from a project has no membership probabilities in its assignment, so add them.
    if assignment.memberships is None and result.memberships is not None:
        assignment = replace(assignment, memberships=result.memberships[result.prepared.rows])
    added = added_columns(result.table, result.prepared, assignment, result.names)
    stem, *_, note = added
    if (moves := moves_of(result)) and result.earlier:
        added[f"{stem}_previous"] = from_numpy(moves.previous + 1, moves.previous < 0)
        added[f"{stem}_previous_name"] = _texts(moves.previous, result.earlier.model.names)
    if row_scores:
        scores = scores_of_rows(result, progress)
        unknown = np.isnan(scores.separation)
        # Adding 0.0 turns -0.0 into 0.0.
        rounded = np.nan_to_num(scores.separation).round(_DECIMALS) + 0.0
        added[f"{stem}_separation"] = from_numpy(rounded, unknown)
        added[f"{stem}_second"] = from_numpy(scores.second + 1, scores.second < 0)
    added[note] = added.pop(note)  # move the note to the last column
    return added


def _texts(codes: Ints, texts: Sequence[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(from_numpy(codes, codes < 0), from_texts(texts))
