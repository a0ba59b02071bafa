"""Finds the keys by which two tables can be joined, from their values.

A foreign key shares its values with the other table's key, and that key is unique (Rostin and
others 2009, "A machine learning approach to foreign key discovery").
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Ints, sample_rows
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.shape.frame import Frame, View
from kmeans_core.shape.steps.join import JoinKey
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.ids import IdRule, choose_rule, id_codes
from kmeans_core.tables.table import Column, Table, numbers_of
from kmeans_core.tables.values.arrow_buffers import to_numpy

_MOST_ROWS = 200_000  # the most rows of each table that are searched for join keys
# How many of the likeliest pairs of columns are combined, and the most pairs in one key.
_MOST_PAIRS, _MOST_KEYS = 8, 3
# Score factors that break ties between join keys: one for columns of different names, and one for
# each further key column.
_OTHER_NAME, _FURTHER_KEY = 0.8, 0.9
# Join keys with this share of the best quality are offered too. A shared name is enough to settle a
# tie.
_NEARLY = 0.85


class _Candidate(NamedTuple):
    name: str
    codes: Ints  # for each row, a number that is the same for the same value in any column, or -1
    values: Ints  # the distinct values of `codes`
    counts_rows: bool  # whether the column holds numbers that rise from row to row


_Pair = tuple[_Candidate, _Candidate]


def likely_keys(
    frame: Frame, theirs: Table, progress: Progress = SILENT
) -> list[tuple[JoinKey, ...]]:
    """Return the likeliest keys, and then any others that fit nearly as well.

    The list is empty if the tables share no values.
    """
    sides = [_samples(each, progress) for each in (frame, Frame.of(theirs.columns))]
    if not all(sides):
        return []
    candidates, n_values = _with_shared_codes([*sides[0], *sides[1]], progress)
    scored = []
    for own in candidates[: len(sides[0])]:
        progress.check()
        is_own = np.zeros(n_values, bool)
        is_own[own.values] = True
        for other in candidates[len(sides[0]) :]:
            if shared := np.count_nonzero(is_own[other.values]):
                overlap = shared / np.sqrt(len(own.values) * len(other.values))
                # Score a pair of columns by the log of its shared values too, so that yes/no
                # columns, which always overlap, do not crowd ids out.
                scored.append((overlap * np.log1p(shared) * _by_name((own, other)), (own, other)))
    pairs = [pair for _, pair in sorted(scored, key=lambda entry: -entry[0])[:_MOST_PAIRS]]
    rated = {
        tuple(JoinKey(own.name, other.name) for own, other in keys): _quality(keys)
        for keys in _combinations(pairs, progress)
    }
    ranked = sorted(rated, key=rated.__getitem__, reverse=True)
    rivals = (keys for keys in ranked if rated[keys] >= _NEARLY * rated[ranked[0]])
    return ranked[:1] + [keys for keys in rivals if not set(ranked[0]) <= set(keys)]


def rule_for_both(own: Column, theirs: Column) -> IdRule:
    """Return a rule for when two ids are the same that is safe for both key columns of a join."""
    rules = {choose_rule(own), choose_rule(theirs)}
    return "loose" if "loose" in rules else "number" if rules == {"number"} else "exact"


def _samples(frame: Frame, progress: Progress) -> list[Column]:
    """Return some rows of each column that could be a key, which excludes most fractions."""
    rows = sample_rows(frame.n_rows, _MOST_ROWS)

    def sampled(view: View) -> Column:
        progress.check()
        if len(rows) == frame.n_rows:
            return view.copied()
        return replace(view.column, cells=pa.chunked_array([view.cells_at(rows)]))

    columns = map(sampled, frame.views.values())
    return [c for c in columns if c.kind != "number" or not _has_fractions(c)]


def _has_fractions(column: Column) -> bool:
    return bool(np.mean(np.nan_to_num(numbers_of(column), posinf=0, neginf=0) % 1 > 0) > 0.5)


def _rises(column: Column) -> bool:
    return column.kind == "number" and bool((np.diff(numbers_of(column)) > 0).all())


def _with_shared_codes(
    columns: Sequence[Column], progress: Progress
) -> tuple[list[_Candidate], int]:
    """Give equal values the same number in all columns, ignoring case, and count the values."""
    found = [id_codes(column, "number", progress, is_part=True) for column in columns]
    texts = pa.concat_arrays([pc.utf8_lower(ids).cast(pa.large_string()) for _, ids in found])
    encoded, ends = texts.dictionary_encode(), np.cumsum([len(ids) for _, ids in found])
    numbers = np.split(to_numpy(encoded.indices), ends[:-1])
    candidates = [
        _Candidate(column.name, np.append(own, -1)[codes], np.unique(own), _rises(column))
        for column, own, (codes, _) in zip(columns, numbers, found, strict=True)
    ]
    return candidates, len(encoded.dictionary)


def _combinations(pairs: Sequence[_Pair], progress: Progress) -> Iterator[tuple[_Pair, ...]]:
    """Yield the sets of column pairs that could be a join's key; single pairs if one fits."""
    for size in range(1, _MOST_KEYS + 1):
        for keys in combinations(pairs, size):
            progress.check()
            if all(len({pair[side].name for pair in keys}) == size for side in (0, 1)):
                yield keys
        if size == 1 and pairs and _quality(pairs[:1]) >= _FURTHER_KEY:
            return


def _quality(keys: Sequence[_Pair]) -> float:
    """Return how well the keys fit, up to 1: they overlap, and are unique in one of the tables."""
    different, uniqueness = [], []
    for side in 0, 1:
        codes = np.array([pair[side].codes for pair in keys], np.int64)
        codes = codes[:, (codes >= 0).all(axis=0)]
        # Hash each row's key columns into one number. It may overflow, but a rare collision changes
        # only a score.
        hashed = (codes * np.int64(2_654_435_761) ** np.arange(len(keys))[:, None]).sum(axis=0)
        different.append(np.unique(hashed))
        uniqueness.append(len(different[-1]) / max(len(hashed), 1))
    shared = len(np.intersect1d(different[0], different[1], assume_unique=True))
    overlap = shared / np.sqrt(max(len(different[0]) * len(different[1]), 1))
    by_names = min(map(_by_name, keys))
    return float(overlap * max(uniqueness) ** 2 * by_names * _FURTHER_KEY ** (len(keys) - 1))


def _by_name(pair: _Pair) -> float:
    # Give no credit for a shared name to columns that only number the rows, since those agree in
    # any two files.
    is_same = names_alike(pair[0].name, [pair[1].name]) and not all(c.counts_rows for c in pair)
    return 1.0 if is_same else _OTHER_NAME
