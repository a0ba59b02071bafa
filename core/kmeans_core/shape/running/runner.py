"""Evaluates compiled formulas on a whole table, or on one batch of a file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from sqlglot import exp

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.progress import Progress
from kmeans_core.base.sql_nodes import Node, double
from kmeans_core.base.threads import parallel_map
from kmeans_core.shape.formula.context import ScalingCall
from kmeans_core.shape.formula.fields import Placeholder
from kmeans_core.shape.formula.outputs import Grouping, Output
from kmeans_core.shape.formula.terms import inputs_of
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.learned import CutPoints, GroupScales, Scales
from kmeans_core.shape.running import engine, pivot
from kmeans_core.shape.running.computed import computed_column
from kmeans_core.shape.running.group_scaling import crossed, learn_scales, scales_by_row
from kmeans_core.shape.running.quantile_bands import bands_by_row, learn_cut_points
from kmeans_core.tables.ids import with_texts
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.arrow_buffers import (
    from_numpy,
    from_texts,
    to_floats,
    to_numpy,
    whole,
)


class Grouped(NamedTuple):
    frame: Frame  # the summarised table, with one row for each id
    groups: Ints  # for each row that was summarised, its row in `frame`, or -1 if it has no id
    spellings: Column | None  # each way in which an id is written, once; None if no row has an id
    rows_not_fetched: int = 0  # the rows without an id that a database counted but did not send


class Runner:
    """Supplies the values for each placeholder in a formula, and has DuckDB evaluate it."""

    def __init__(
        self,
        scalings: Sequence[ScalingCall],
        last_days: dict[str, float],
        scales: Sequence[Scales],
        progress: Progress,
    ) -> None:
        """Take the statistics that formulas need. `last_days` has the end date of each date column.

        A call of `zscore` or `ntile` without an entry in `scales` learns from the first rows it
        gets.
        """
        self._scalings, self.last_days, self.progress = scalings, last_days, progress
        self.scales = dict(enumerate(scales))
        self._first_batch: dict[str, Column] = {}

    def learned_scales(self) -> tuple[Scales, ...]:
        """Return the statistics of the `zscore` and `ntile` calls so far, in their order."""
        return tuple(scales for _, scales in sorted(self.scales.items()))

    def learn_from(self, frame: Frame) -> None:
        """Learn from these rows the statistics of each `zscore` and `ntile` that has none yet."""
        for index, call in enumerate(self._scalings):
            if index not in self.scales:
                (self._bands if call.n_bands else self._scales)(index, frame)

    def learn_bands_from(self, sample: Frame, frames: Callable[[], Iterable[Frame]]) -> None:
        """Learn new `ntile` cut points from all batches, and new z-scores from the sample."""
        for index, call in enumerate(self._scalings):
            if index in self.scales:
                continue
            if not call.n_bands:
                self._scales(index, sample)
                continue
            batches = (self._evaluated(call.value, frame) for frame in frames() if frame.n_rows)
            counted = [np.unique(to_floats(whole(each)), return_counts=True) for each in batches]
            values, rows = map(np.concatenate, zip(*counted, strict=True))
            self.scales[index] = learn_cut_points(values, call.n_bands, rows)

    def test_rows(self, test: Node, frame: Frame) -> Mask:
        """Return, for each row, whether it meets the condition."""
        return to_numpy(self._evaluated(test, frame)) if frame.n_rows else np.empty(0, bool)

    def add_column(self, output: Output, frame: Frame) -> Frame:
        """Return the table with one more computed column."""
        field, node = output
        column = computed_column(
            field, self._evaluated(node, frame), self._first_batch.get(field.name)
        )
        if frame.n_rows:
            self._first_batch.setdefault(field.name, replace(column, cells=column.cells[:0]))
        return frame.adding(column)

    def group_rows(self, grouping: Grouping, frame: Frame) -> Grouped:
        """Return one row for each id, in the order of their first rows."""
        per = frame.views[grouping.per.name]
        codes, keys = per.ids(grouping.ids, self.progress)
        groups, first_rows = _in_order_met(codes, len(keys))
        if not len(first_rows):
            return Grouped(Frame({}, 0), groups, None)
        arrays = self._arrays(grouping.aggregates, frame) | {engine.ROW: from_numpy(groups)}
        aggregates = pivot.aggregated(grouping, arrays, self._constants(), self.progress)
        ids = replace(per.column, cells=pa.chunked_array([per.cells_at(first_rows)]))
        spellings = with_texts(per.column, per.written_ids(self.progress))
        return Grouped(self.summarised(grouping, ids, aggregates), groups, spellings)

    def group_batches(self, grouping: Grouping, frames: Iterable[Frame]) -> Grouped:
        """Group batches of rows by id, holding in memory only the ids and four bytes a row."""
        numbers: dict[str, int] = {}
        groups: list[Ints] = []
        ids: list[Column] = []
        spellings: dict[str, None] = {}

        def batches() -> Iterator[engine.Arrays]:
            for frame in frames:
                per, before = frame.views[grouping.per.name], len(numbers)
                codes, keys = per.ids(grouping.ids, self.progress, is_part=True)
                spellings.update(dict.fromkeys(per.written_ids(self.progress).to_pylist()))
                local, first_rows = _in_order_met(codes, len(keys))
                met = keys.take(from_numpy(codes[first_rows])).to_pylist()
                overall = np.array(
                    [*(numbers.setdefault(k, len(numbers)) for k in met), -1], np.int32
                )
                groups.append(overall[local])
                _, new = np.unique(overall[:-1], return_index=True)
                cells = per.cells_at(first_rows[new[overall[new] >= before]])
                ids.append(replace(per.column, cells=pa.chunked_array([cells])))
                arrays = self._arrays(grouping.aggregates, frame, in_batches=True)
                yield arrays | {engine.ROW: from_numpy(groups[-1])}

        aggregates = engine.aggregated_on_disk(
            grouping.aggregates or [exp.Count(this=exp.Star())],
            batches(),
            self._constants(),
            self.progress,
        )
        if not numbers:
            return Grouped(Frame({}, 0), np.concatenate(groups), None)
        column = replace(ids[0], cells=pa.chunked_array([whole(column.cells) for column in ids]))
        written = with_texts(column, from_texts(list(spellings)))
        return Grouped(
            self.summarised(grouping, column, aggregates), np.concatenate(groups), written
        )

    def summarised(
        self, grouping: Grouping, ids: Column, aggregates: list[pa.ChunkedArray]
    ) -> Frame:
        """Return the summary's table: the ids, and the columns computed from the aggregates."""
        frame = Frame.of([ids])
        arrays = {Placeholder("aggregate", index=i): values for i, values in enumerate(aggregates)}
        arrays[engine.ROW] = pa.nulls(frame.n_rows, pa.int8())
        nodes = [node for _, node in grouping.outputs]
        answers = engine.evaluated(nodes, arrays, self._constants(), self.progress)
        for (field, _), values in zip(grouping.outputs, answers, strict=True):
            frame = frame.adding(computed_column(field, values))
        return frame

    def _evaluated(self, node: Node, frame: Frame) -> pa.ChunkedArray:
        arrays = self._arrays([node], frame) or {engine.ROW: pa.nulls(frame.n_rows, pa.int8())}
        return engine.evaluated([node], arrays, self._constants(), self.progress)[0]

    def _constants(self) -> dict[Placeholder, Node]:
        return {
            Placeholder("latest", name): exp.cast(exp.null(), "double")
            if np.isnan(day)
            else double(day)
            for name, day in self.last_days.items()
        }

    def _arrays(
        self, nodes: Sequence[Node], frame: Frame, *, in_batches: bool = False
    ) -> dict[Placeholder, pa.Array]:
        """Return the values for each placeholder in the expressions, but for the constants."""

        def arrays_for(wanted: Placeholder) -> dict[Placeholder, pa.Array]:
            self.progress.check()
            if wanted.view == "number":
                return {wanted: _doubles(frame.views[wanted.name].numbers(self.progress))}
            if wanted.view == "text":
                return {wanted: _texts(*frame.views[wanted.name].spellings())}
            if wanted.view == "commonest":
                return {wanted: _texts(*frame.views[wanted.name].levels())}
            if wanted.view == "written":
                return {wanted: _texts(*frame.views[wanted.name].unmarked().spellings())}
            if wanted.view == "identity":
                view = frame.views[wanted.name]
                codes, keys = view.ids(wanted.rule, self.progress, is_part=in_batches)
                return {wanted: _texts(codes, keys) if in_batches else from_numpy(codes, codes < 0)}
            if wanted.view == "mean":
                means, spreads = self._scales(wanted.index, frame)
                return {wanted: _doubles(means), replace(wanted, view="spread"): _doubles(spreads)}
            if wanted.view == "band":
                return {wanted: _doubles(self._bands(wanted.index, frame))}
            return {}

        return reduce(or_, parallel_map(arrays_for, inputs_of(nodes)), {})

    def _scales(self, index: int, frame: Frame) -> tuple[Floats, Floats]:
        scaling = self._scalings[index]
        columns = [frame.views[key.name].ids(key.rule, self.progress) for key in scaling.keys]
        groups = crossed(columns, frame.n_rows)
        if index not in self.scales:
            values = to_floats(whole(self._evaluated(scaling.value, frame)))
            self.scales[index] = learn_scales(values, groups)
        scales = self.scales[index]
        assert isinstance(scales, GroupScales)
        return scales_by_row(scales, groups)

    def _bands(self, index: int, frame: Frame) -> Floats:
        call = self._scalings[index]
        values = to_floats(whole(self._evaluated(call.value, frame)))
        if index not in self.scales:
            self.scales[index] = learn_cut_points(values, call.n_bands)
        points = self.scales[index]
        assert isinstance(points, CutPoints)
        return bands_by_row(points, values)


def _doubles(values: Floats) -> pa.Array:
    return from_numpy(values, np.isnan(values))


def _texts(codes: Ints, levels: pa.Array) -> pa.Array:
    indices = from_numpy(codes.astype(np.int32, copy=False), codes < 0)
    return pa.DictionaryArray.from_arrays(indices, levels.cast(pa.large_string()), safe=False)


def _in_order_met(codes: Ints, n_levels: int) -> tuple[Ints, Ints]:
    """Renumber codes by first appearance. Return the new codes, and the first row of each."""
    # The extra slot takes the code -1, for blanks.
    first = np.full(n_levels + 1, len(codes), np.int32)
    np.minimum.at(first, codes, np.arange(len(codes), dtype=np.int32))
    met = np.argsort(first[:-1], kind="stable")[: np.count_nonzero(first[:-1] < len(codes))]
    numbers = np.full(n_levels + 1, -1, np.int32)
    numbers[met] = np.arange(len(met))
    return numbers[codes], first[met]
